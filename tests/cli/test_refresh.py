"""`refresh`, the runs that should have been one, and what a search says of a page's age."""

import shlex

import pytest

from shared.store.keys import SiteKeys
from sitekb.cli import main
from sitekb.commands.mcp import read_part
from sitekb.options import connect
from tests.cli.history import BASE, History, failure, page, pages
from tests.standins.memory import MemoryWebsite
from tests.standins.website import Reply, fetched, html, redirect

URL = MemoryWebsite.url


@pytest.fixture
def web(monkeypatch):
    web = MemoryWebsite(monkeypatch)
    for site in ("a", "b"):
        paths = [f"/{site}/p{number}" for number in range(5)]
        web.pages |= {f"/{site}/": html(site, links=paths)} | {p: html(p) for p in paths}
    web.pages["/"] = html("Home", links=["/a/", "/b/"])
    return web


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "my corpus").mkdir()
    return History(tmp_path / "my corpus")


@pytest.fixture
def sites(corpus, web):
    table = '[sites.{0}]\nseeds = ["{1}/{0}/"]\nrate = 9999\nevery = "7d"\n'
    corpus.config.write_text(table.format("a", URL) + table.format("b", URL))
    assert corpus.cli("run").code == 0
    fetched(web)
    return corpus


def results(reply):
    return reply.code, {p["url"].removeprefix(URL): p["result"] for p in reply.json["pages"]}


def test_pages_of_several_sites_are_taken_in_any_spelling(sites, web):
    web.pages |= {"/a/p0": html("Edited"), "/a/new": html("New", links=["/a/p3"])}
    del web.pages["/b/p1"]
    typed = ["127.0.0.1:9/a/p0/?utm_source=cms#top", "HTTPS://127.0.0.1:9/a/new", f"{URL}/b/p1"]
    taken = {"/a/p0": "changed", "/a/new": "added", "/b/p1": "removed"}
    assert results(sites.cli("refresh", *typed, "--json")) == (0, taken)
    assert sorted(fetched(web)) == sorted(taken)
    assert sites.cli("run", "--json").json == []


@pytest.mark.slow
def test_the_exit_status_says_what_was_not_taken(sites, web):
    web.pages["/a/p0"] = Reply("Down", 500)
    reply = sites.cli("refresh", f"{URL}/a/p0", f"{URL}/a/p1", "--json")
    assert results(reply) == (1, {"/a/p0": "not taken", "/a/p1": "unchanged"})

    gone = [f"/b/p{number}" for number in range(4)]
    web.pages |= dict.fromkeys(gone, Reply("Gone", 410))
    reply = sites.cli("refresh", *(URL + path for path in gone), "--json")
    assert results(reply) == (3, dict.fromkeys(gone, "held"))
    assert sites.cli("refresh", f"{URL}/b/p4").code == 0
    (site,) = sites.cli("status", "b", "--json").json["sites"]
    assert site["health"] == "held"
    assert main(shlex.split(site["concerns"][0]["text"].split("`")[1])[1:]) == 0


@pytest.mark.parametrize(
    ("url", "cause"), [(f"{URL}/c/", "not in the scope of a"), ("localhost/a/", "in no site")]
)
@pytest.mark.slow
def test_one_wrong_address_stops_all(sites, web, url, cause):
    reply = sites.cli("refresh", f"{URL}/a/p0", url)
    assert (reply.code, cause in reply.err, web.requests) == (2, True, [])


@pytest.mark.slow
def test_a_refresh_waits_for_the_lock_or_says_why_not(sites, monkeypatch):
    lock = sites.store.exclusively("a")
    lock.__enter__()
    reply = sites.cli("refresh", f"{URL}/a/p0", "--wait", 0)
    assert (reply.code, "in progress" in reply.err) == (1, True)
    monkeypatch.setattr("time.sleep", lambda _: lock.__exit__(None, None, None))
    assert sites.cli("refresh", f"{URL}/a/p0").code == 0


@pytest.mark.parametrize("options", [[], ["--site", "a"]])
@pytest.mark.parametrize("path", ["/a/p0", "/a/p0.html"])
@pytest.mark.slow
def test_a_page_never_becomes_its_sites_seed(corpus, web, path, options):
    web.pages |= {"/a/p0": web.pages["/a/"], "/a/": redirect("/a/p0")}
    corpus.cli("run", f"{URL}/a/", "--site", "a", "--rate", 9999)
    before = corpus.store.etags("state/sites/")
    reply = corpus.cli("run", URL + path, *options)
    assert (reply.code, f"sitekb refresh {URL}{path} --data" in reply.err) == (2, True)
    assert corpus.store.etags("state/sites/") == before


@pytest.mark.parametrize(("first", "second"), [("/", "/a/"), ("/a/", "/")])
@pytest.mark.slow
def test_sites_may_not_overlap_unless_one_is_retired(corpus, web, first, second):
    name = corpus.cli("run", URL + first, "--rate", 9999, "--json").json["site"]
    reply = corpus.cli("run", URL + second)
    assert (reply.code, "overlaps" in reply.err) == (2, True)
    corpus.cli("retire", name, "--yes")
    assert corpus.cli("run", URL + second, "--rate", 9999).code == 0


@pytest.mark.slow
def test_sites_that_already_overlap_go_on_running(corpus, web, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr("shared.run.site_settings._refuse_overlap", lambda *_: None)
        for path in ("/a/", "/"):
            corpus.cli("run", URL + path, "--rate", 9999)
    assert [corpus.cli("run", URL + path, "--rate", 9999).code for path in ("/a", "/")] == [0, 0]
    assert len(corpus.cli("refresh", f"{URL}/a/p0", "--json").json["runs"]) == 2


@pytest.mark.slow
def test_nothing_paid_is_advised_for_a_lock(sites, web):
    web.pages["/a/p0"] = Reply("Log in", 401)
    replies = [sites.cli("run", "a"), sites.cli("status", "a"), sites.cli("report", "-o", "-")]
    replies.append(sites.cli("render-check", f"{URL}/a/p0"))
    assert all("locked" in reply.out for reply in replies[1:])
    assert "unlocker" not in str(replies).lower()


@pytest.mark.slow
def test_leaving_out_config_is_not_leaving_the_settings(sites, capsys):
    def health():
        main(["status", "a", "--data", str(sites.data)])
        return capsys.readouterr().out

    assert "not configured" not in health()
    sites.config.unlink()
    assert "not configured" in health()


def test_a_hit_says_when_it_was_confirmed_and_whether_it_is_stale(corpus):
    def standing(name):
        (hit,) = corpus.cli("search", name, "--json").json
        part = read_part(connect(data=corpus.data), f"{BASE}/{name}", 0)
        assert (part.last_confirmed, part.stale) == (hit["last_confirmed"], hit["stale"])
        return bool(hit["last_confirmed"]), hit["stale"]

    corpus.ingest(pages(), days_ago=40)
    assert standing("voles") == (True, True)
    corpus.ingest(pages(otters=failure("otters")))
    assert (standing("voles"), standing("otters")) == ((True, False), (True, True))
    assert "[stale: last confirmed 20" in corpus.cli("search", "otters").out
    corpus.store.delete([SiteKeys("river").manifest])
    assert standing("voles") == (False, True)


def test_a_removed_page_is_no_hit_while_the_index_lags(corpus):
    corpus.ingest(pages(), days_ago=1)
    index = corpus.store.get("state/index.sqlite")
    hidden = page("otters") | {
        "page_html": html("Otters", head="<meta name=robots content=noindex>")
    }
    assert corpus.ingest(pages(otters=hidden)).removed == 1
    corpus.store.put("state/index.sqlite", index)
    hits = corpus.cli("search", "otters voles otters", "--limit", 1, "--json").json
    assert [hit["title"] for hit in hits] == ["Voles"]


def test_a_read_only_corpus_is_searched_without_its_index(corpus, monkeypatch):
    corpus.ingest(pages())
    corpus.store.delete(["state/index.sqlite"])
    before, path_open = corpus.files(), type(corpus.data).open

    def read_only(path, mode="r", *rest, **options):  # permissions do not bind root
        if "r" not in mode and path.is_relative_to(corpus.data):
            raise PermissionError
        return path_open(path, mode, *rest, **options)

    monkeypatch.setattr(type(corpus.data), "open", read_only)
    assert len(corpus.cli("search", "otters", "--json").json) == 1
    assert corpus.files() == before
