import re
import shlex
import shutil
from datetime import UTC, datetime

import pytest

from shared.corpus.budget import Budget
from shared.corpus.manifest import load_manifest
from shared.corpus.sync_state import Refusal, last_syncs, owe_sync, save_last_sync
from shared.run.lock import Lock
from shared.store import codec
from shared.store.keys import SiteKeys
from sitekb.cli import main
from sitekb.commands.status import ADDRESSES_SHOWN
from tests.cli.history import BASE, NAMES, History, failure, gone, page, pages
from tests.stack.rig import Stack
from tests.standins.website import Website, html

KEYS = SiteKeys("river")


@pytest.fixture
def corpus(tmp_path):
    corpus = History(tmp_path)
    corpus.ingest(pages(), days_ago=2)
    return corpus


def health(corpus, site="river"):
    (summary,) = corpus.cli("status", site, "--json").json["sites"]
    return summary


def test_a_healthy_site_is_one_line(corpus):
    result = corpus.cli("status")
    assert result.code == 0
    assert result.out.splitlines()[1].split()[:6] == ["river", "ok", "8", "0", "0", "ok"]
    assert "ingest ok" in result.out
    assert health(corpus)["concerns"] == []


def test_stale_and_pending_pages_are_listed_with_their_reasons(corpus):
    corpus.ingest(pages(otters=failure("otters"), voles=gone("voles")))
    site = health(corpus)
    assert (site["health"], site["pages"], site["stale"], site["pending_removal"]) == (
        "stale",
        8,
        1,
        1,
    )
    assert site["stale_pages"][0]["reason"] == "The fetch failed: timed out (crawl_error)"
    assert site["pending_pages"] == [
        {
            "url": f"{BASE}/voles",
            "reason": "The page is gone: HTTP 404 (dead_page)",
            "countdown": "removed after 1 more run like this",
        }
    ]
    assert f"{BASE}/otters" in corpus.cli("status", "river").out
    assert f"{BASE}/otters" not in corpus.cli("status").out


def test_a_long_list_is_cut_in_text_and_whole_on_request(corpus):
    names = [f"p{number}" for number in range(ADDRESSES_SHOWN + 5)]
    corpus.ingest(pages(**{name: page(name) for name in names}), days_ago=1)
    corpus.ingest(pages())
    assert "And 5 more: `sitekb status river --all --data" in corpus.cli("status", "river").out
    assert corpus.cli("status", "--all").out.count(f"{BASE}/p") == len(names)
    assert len(health(corpus)["pending_pages"]) == len(names)


@pytest.mark.slow
def test_suggested_commands_work_when_pasted(tmp_path, capsys):
    folder = tmp_path / "Ann's $HOME corpus"
    folder.mkdir()
    corpus = History(folder)
    corpus.config.write_text("")
    corpus.ingest(pages(**{f"p{n}": page(f"p{n}") for n in range(ADDRESSES_SHOWN + 5)}), 2)
    for days_ago in (1, 0):
        corpus.ingest(pages(), days_ago)
    corpus.cli("pause", "river")
    owe_sync(corpus.store, "river")
    shown = corpus.cli("status", "river").out
    commands = {words[1]: words[1:] for words in map(shlex.split, re.findall("`(.*?)`", shown))}
    assert commands.keys() == {"approve", "resume", "status", "sync"}
    for name in ("status", "resume", "approve", "sync"):
        assert commands[name][-4:] == ["--data", str(corpus.data), "--config", str(corpus.config)]
        assert main(commands[name]) == 0, capsys.readouterr().err
    assert health(corpus)["concerns"] == []


def test_a_held_site_names_the_command_that_approves(corpus):
    for days_ago in (1, 0):
        corpus.ingest(pages(**{name: gone(name) for name in NAMES[:5]}), days_ago)
    assert (health(corpus)["health"], health(corpus)["held"]) == ("held", 5)
    assert f"`sitekb approve river --data {corpus.data}`" in corpus.cli("status").out
    corpus.cli("approve", "river")
    assert (health(corpus)["health"], health(corpus)["pages"]) == ("ok", 3)


def test_a_later_sync_does_not_hide_a_failed_run(corpus):
    corpus.ingest([], days_ago=1)
    corpus.cli("sync")
    site = health(corpus)
    assert (site["health"], site["last_run"]["action"]) == ("failed", "sync")


def test_a_sync_is_owed_until_one_succeeds(corpus):
    owe_sync(corpus.store, "river")
    assert health(corpus)["health"] == "sync owed"
    corpus.cli("sync")
    assert not health(corpus)["sync_owed"]


def test_a_lost_index_is_owed_a_sync_and_not_created(corpus):
    (corpus.data / "state/index.sqlite").unlink()
    before = corpus.files()
    assert health(corpus)["sync_owed"]
    assert corpus.files() == before


def test_a_refusal_shows_until_the_document_changes(corpus):
    url = f"{BASE}/eels"
    digest = load_manifest(corpus.store, "river").entries[url].version.digest
    synced = last_syncs(corpus.store, "river")["keyword"]
    synced.refused = {KEYS.document(url): Refusal(digest=digest, first_run="", reason="too big")}
    save_last_sync(corpus.store, "river", "keyword", synced)
    assert health(corpus)["refused_pages"] == [{"url": url, "reason": "too big"}]
    assert corpus.cli("explain", url, "--json").json["refused"] == "too big"
    corpus.ingest(pages(eels=page("eels", "Eels are shorter now.")))
    assert health(corpus)["refused"] == 0


def test_a_paused_site_says_why(corpus):
    corpus.cli("pause", "river")
    assert (health(corpus)["health"], health(corpus)["paused"]) == ("paused", "by hand")


def test_a_live_run_is_told_from_a_killed_one(corpus):
    codec.save(corpus.store, KEYS.lock, Lock(run_id="20270104T030000123-9f2c", owner="x"))
    with corpus.store.exclusively("river"):
        assert health(corpus)["running"] == "20270104T030000123-9f2c"
    assert (health(corpus)["health"], health(corpus)["running"]) == ("interrupted", None)


def test_a_site_that_stopped_refreshing_is_overdue(corpus):
    with Website({"/": html("Pond")}) as website:
        corpus.run(20, site="pond", seed=f"{website.url}/", rate=1000)
    assert health(corpus, "pond")["health"] == "ok"  # nothing schedules it
    corpus.config.write_text(f'[sites.pond]\nseeds = ["{website.url}/"]\nevery = "7d"\n')
    assert health(corpus, "pond")["health"] == "overdue"


def test_sites_without_state_show_too(corpus):
    corpus.config.write_text('[sites.pond]\nseeds = ["https://pond.example/"]\n')
    shutil.rmtree(corpus.data / "state")
    corpus.store.put("docs/Our Own Files/notes.md", b"Not from a crawl.")
    sites = corpus.cli("status", "--json").json["sites"]
    assert [(site["site"], site["health"], site["pages"]) for site in sites] == [
        ("pond", "never run", 0),
        ("river", "state lost", 8),
    ]


def test_one_damaged_site_hides_no_other(corpus):
    corpus.ingest(pages(), site="pond")
    corpus.store.put(KEYS.manifest, b"not gzip")
    result = corpus.cli("status", "--json")
    assert result.code == 1
    assert [site["health"] for site in result.json["sites"]] == ["ok", "unreadable"]
    assert f"{KEYS.manifest} is damaged" in corpus.cli("status").out


def test_the_spend_is_set_against_the_budget(corpus):
    corpus.config.write_text("monthly_budget_usd = 20\n")
    Budget(corpus.store, 20, datetime.now(UTC)).settle("a crawl", 4.5)
    assert "$4.50 of $20.00" in corpus.cli("status").out
    assert corpus.cli("status", "--json").json["spend"]["spent_usd"] == 4.5


def test_a_reason_cannot_drive_the_terminal(corpus):
    corpus.ingest(pages(otters=failure("otters", error="\x1b]0;owned\x07\nriver ok\u202e")))
    text = corpus.cli("status", "river").out
    assert "owned" in text
    assert not any(mark in text for mark in ("\x1b", "\x07", "\u202e", "\nriver ok"))


def test_a_wrong_name_is_told_the_right_ones(corpus):
    result = corpus.cli("status", "rivers")
    assert (result.code, result.err) == (2, "This corpus has no site 'rivers'; it has river.\n")


def test_an_empty_corpus_says_how_to_start_and_stays_empty(tmp_path):
    corpus = History(tmp_path)
    assert "sitekb run URL" in corpus.cli("status").out
    assert corpus.cli("status", "--json").json["sites"] == []
    assert not corpus.data.exists()


def test_reading_commands_write_nothing(corpus):
    before = corpus.files()
    for command in (["status", "river"], ["explain", f"{BASE}/eels"], ["report", "-o", "-"]):
        assert corpus.cli(*command).code == 0
    assert corpus.files() == before


@pytest.mark.slow
def test_an_operator_may_read_all_of_it_from_a_stack():
    with Website({"/": html("Pond")}) as website, Stack(Seeds=website.url) as stack:
        assert stack.cli("status", "--json").json["sites"][0]["health"] == "never run"
        assert stack.cli("run", website.url).code == 0
        (site,) = stack.cli("status", "--json").json["sites"]
        assert (site["health"], site["pages"], site["sync_owed"]) == ("ok", 1, False)
        assert stack.cli("explain", website.url, "--json").json["cuts"] is not None
        assert "1 added" in stack.cli("report", "--output", "-").out
