import shutil
from datetime import UTC, datetime, timedelta

import pytest

from tests.cli.history import BASE, History, failure, gone, page, pages
from tests.standins.website import Website, html, redirect


@pytest.fixture
def corpus(tmp_path):
    corpus = History(tmp_path)
    corpus.ingest(pages(), days_ago=2)
    return corpus


def explain(corpus, path, *options):
    return corpus.cli("explain", f"{BASE}/{path}", "--json", *options).json


def with_advert(advert, text="Otters hold hands as they sleep."):
    return page("otters", text, f'<span class="advert">{advert}</span>')


def test_a_stored_page_names_its_document_and_dates(corpus):
    corpus.ingest(pages())
    story, now = explain(corpus, "otters"), datetime.now(UTC)
    assert (story["outcome"], story["site"], story["title"]) == ("page", "river", "Otters")
    assert (corpus.data / story["document"]).read_text().startswith("# Otters")
    assert story["changed"] == f"{now - timedelta(days=2):%Y-%m-%d}"
    assert story["last_good"] == story["last_fetched"] > f"{now - timedelta(days=1):%Y-%m-%d}"
    assert story["document"] in corpus.cli("explain", f"{BASE}/otters").out


@pytest.mark.parametrize(
    "typed", ["example.com/otters", " http://www.example.com/otters/?utm_source=a#top"]
)
def test_any_spelling_finds_the_page(corpus, typed):
    assert corpus.cli("explain", typed, "--json").json["url"] == f"{BASE}/otters"


def test_duplicates_and_redirects_name_their_page(corpus):
    copy = page("eels") | {"url": f"{BASE}/fish/eels"}
    moved = page("toads") | {"input": {"url": f"{BASE}/frogs"}}
    corpus.ingest(pages(copy=copy, toads=moved))
    duplicate, redirected = explain(corpus, "fish/eels"), explain(corpus, "frogs")
    assert (duplicate["duplicate_of"], duplicate["document"]) == (f"{BASE}/eels", None)
    assert (redirected["redirects_to"], redirected["duplicate_of"]) == (f"{BASE}/toads", None)


def test_a_failed_page_is_stale_and_a_gone_one_counts_down(corpus):
    corpus.ingest(pages(otters=failure("otters"), voles=gone("voles")), days_ago=1)
    stale = explain(corpus, "otters")
    assert (stale["stale"], stale["reason"]) == (True, "The fetch failed: timed out (crawl_error)")
    assert stale["last_good"] < stale["last_fetched"]
    assert explain(corpus, "voles")["countdown"] == "removed after 1 more run like this"
    corpus.ingest(pages(voles=gone("voles")))
    assert (explain(corpus, "voles")["outcome"], explain(corpus, "voles")["document"]) == (
        "gone",
        None,
    )


def test_cuts_follow_the_settings_that_made_the_document(corpus):
    corpus.config.write_text('[sites.river]\ndrop_selectors = [".advert"]\n')
    corpus.ingest(pages(otters=with_advert("Buy a raft")))
    corpus.config.unlink()
    story = explain(corpus, "otters")
    (cut,) = [cut for cut in story["cuts"] if cut["text"] == "Buy a raft"]
    assert story["cuts_note"] is None
    lines = corpus.cli("explain", f"{BASE}/otters").out.splitlines()
    assert any(cut["rule"] in line and "Buy a raft" in line for line in lines)


@pytest.mark.parametrize("order", [1, -1])
def test_cuts_come_from_the_record_that_won(corpus, order):
    corpus.config.write_text('[sites.river]\ndrop_selectors = [".advert"]\n')
    early = with_advert("Buy a raft", "Old text.") | {"timestamp": "2026-01-01"}
    late = with_advert("Buy a canoe", "New text.") | {"timestamp": "2026-02-01"}
    corpus.ingest([early, late][::order] + pages()[1:])
    cuts = [cut["text"] for cut in explain(corpus, "otters")["cuts"]]
    assert "Buy a canoe" in cuts
    assert "Buy a raft" not in cuts


def test_an_expired_file_is_said_to_be(corpus):
    shutil.rmtree(corpus.data / "landing")
    result = corpus.cli("explain", f"{BASE}/otters")
    assert result.code == 0
    assert "landed file has expired" in result.out
    assert explain(corpus, "otters")["cuts"] is None


def test_a_file_that_was_overwritten_is_said_to_be(corpus):
    corpus.store.put(explain(corpus, "otters")["record"], b"%PDF-1.7")
    assert "no longer holds its record" in explain(corpus, "otters")["cuts_note"]


def test_a_crawl_explains_what_it_fetched_and_what_it_did_not(tmp_path):
    corpus = History(tmp_path)
    served = {
        "/robots.txt": "User-agent: *\nDisallow: /docs/a/",
        "/docs/": html("Home", links=["/docs/a", "/docs/a/", "/docs/old"]),
        "/docs/a": html("A"),
        "/docs/old": redirect("/docs/a"),
    }
    with Website(served) as website:
        corpus.run(site="docs", seed=f"{website.url}/docs/", rate=1000)
    fetched, banned = (
        corpus.cli("explain", website.url + path, "--json").json for path in ("/docs/a", "/docs/a/")
    )
    assert (fetched["fetcher"], fetched["depth"]) == ("direct", 1)
    assert (banned["outcome"], banned["fetcher"]) == ("skipped", None)
    assert "robots.txt" in banned["reason"]


@pytest.mark.parametrize(
    ("url", "why"),
    [
        ("https://pond.example/blog/a", "outside the site's path (/docs/)"),
        ("https://pond.example/docs/private/a", "excluded by the pattern 'private'"),
        ("https://pond.example/docs/a.pdf", "no page links to"),
        ("https://pond.example/docs/a.png", "an image"),
        ("https://pond.example/docs/a", "pond has no recorded run"),
        ("https://lake.example/", "outside the site's hosts (lake.example)"),
        (f"{BASE}/pike", "no delivery of river held it"),
    ],
)
def test_an_address_that_no_run_met_gets_the_scopes_reason(corpus, url, why):
    corpus.config.write_text('[sites.pond]\nseeds = "pond.example/docs/"\nexclude = "private"\n')
    result = corpus.cli("explain", url, "--json")
    assert (result.code, result.json["outcome"]) == (1, "unknown")
    assert why in result.json["reason"]


def test_the_site_option_chooses_among_sites(corpus):
    corpus.ingest(pages(), site="pond")
    assert [explain(corpus, "eels", "--site", s)["site"] for s in ("pond", "river")] == [
        "pond",
        "river",
    ]
    assert corpus.cli("explain", BASE, "--site", "lake").code == 2


@pytest.mark.parametrize("typed", ["", "ftp://example.com/", "not an address"])
def test_what_is_no_address_gets_one_sentence(corpus, typed):
    result = corpus.cli("explain", typed)
    assert result.code == 2
    assert "is not a web address" in result.err


def test_a_page_cannot_drive_the_terminal(corpus):
    corpus.ingest(pages(otters=failure("otters", error="\x1b[2J\x9b2J\nDocument none")))
    text = corpus.cli("explain", f"{BASE}/otters").out
    assert not any(mark in text for mark in ("\x1b", "\x9b", "\nDocument"))


def test_a_page_whose_sites_state_is_lost_still_names_its_document(corpus):
    document = explain(corpus, "eels")["document"]
    shutil.rmtree(corpus.data / "state")
    assert f"{document}, but the state of river is lost" in explain(corpus, "eels")["reason"]
