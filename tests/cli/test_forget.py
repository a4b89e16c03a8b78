"""`forget`, `rollback --to` and tidying, as commands on a folder."""

import pytest

from tests.cli.history import BASE, History, gone, page, pages
from tests.standins.traces import traces


@pytest.fixture
def corpus(tmp_path):
    return History(tmp_path)


def with_secret(text="The xylqzv recipe."):
    return pages(secret=page("secret", text))


def test_a_purge_reaches_every_byte_of_the_folder_and_says_what_it_cannot_reach(corpus):
    corpus.ingest(with_secret("An old xylqzv text. " * 2000), days_ago=2)
    corpus.ingest(with_secret(), days_ago=1)
    corpus.ingest([{"url": "https://other.test/a", "markdown": "# A\n\nxylqzv"}], site="other")
    corpus.cli("pause", "river")
    urls = "example.com/secret/", "https://other.test/a"
    assert corpus.cli("forget", *urls, "--json").json["removed"] == 2
    assert corpus.cli("search", "xylqzv", "--json").json == []
    assert traces(corpus.files(), "xylqzv")
    result = corpus.cli("forget", *urls, "--purge")
    assert (result.code, traces(corpus.files(), "xylqzv")) == (0, [])
    assert "Bright Data's snapshots" in result.err
    assert corpus.cli("search", "otters", "--json").json


@pytest.mark.slow
def test_a_page_that_is_not_stored_yet_is_kept_out_explained_and_let_back(corpus):
    corpus.ingest(pages(), days_ago=1)
    url = f"{BASE}/secret"
    assert corpus.cli("forget", url, "--json").json["status"] == "ok"
    assert corpus.cli("explain", url, "--json").json["code"] == "forgotten"
    assert corpus.ingest(with_secret()).added == 0
    assert f"sitekb forget --undo {url}" in corpus.cli("explain", url).out
    assert corpus.cli("forget", "--undo", f"{url}/").code == 0
    assert corpus.ingest(with_secret()).added == 1
    for mistake in (["--undo", url], ["ftp://a"], [url, "--undo", "--purge"]):
        assert corpus.cli("forget", *mistake).code == 2


@pytest.mark.slow
def test_during_a_run_the_word_is_recorded_and_the_next_command_carries_it_out(corpus):
    corpus.ingest(with_secret(), days_ago=1)
    with corpus.store.exclusively("river"):
        result = corpus.cli("forget", f"{BASE}/secret", "--purge", "--json")
    assert result.code == 1
    assert "Repeat this command" in result.json["error"]
    corpus.cli("sync")
    assert traces(corpus.files(), "xylqzv") == []


@pytest.mark.slow
def test_rollback_lists_its_runs_and_names_them_after_a_mistake(corpus):
    good = corpus.ingest(pages(), days_ago=2).run_id
    corpus.ingest(with_secret(), days_ago=1)
    assert corpus.cli("rollback", "river", "--list", "--json").json[1]["run_id"] == good
    mistake = corpus.cli("rollback", "river", "--to", "yesterday")
    assert mistake.code == 2
    assert good in mistake.err
    assert corpus.cli("rollback", "river", "--to", good, "--json").json["removed"] == 1


def test_cron_takes_a_retired_site_out_of_the_folder_when_its_undo_expires(corpus):
    corpus.ingest(with_secret(), days_ago=32)
    corpus.run(days_ago=31, action="retire")
    corpus.cli("run")
    assert traces(corpus.files(), "xylqzv") == []


def test_explain_tells_of_a_doubt(corpus):
    corpus.ingest(pages(), days_ago=2)
    corpus.ingest(pages(otters=gone("otters")), days_ago=1)
    story = corpus.cli("explain", f"{BASE}/otters", "--json").json
    assert (story["doubt"]["answer"], story["doubt"]["since"]) == ("gone", story["last_fetched"])
    shown = corpus.cli("explain", f"{BASE}/otters").out
    assert f"In doubt       since {story['last_fetched']}" in shown
    assert story["countdown"] in shown


def test_a_purge_takes_the_file_that_a_kill_left_half_written(corpus):
    corpus.ingest(with_secret())
    (left := corpus.data / "state/partial/0123").write_text("# Secret\n\nThe xylqzv")
    assert corpus.cli("forget", f"{BASE}/secret", "--purge").code == 0
    assert (left.exists(), traces(corpus.files(), "xylqzv")) == (False, [])
