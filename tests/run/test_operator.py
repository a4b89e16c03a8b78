"""The operator's word: forget, purge, rollback to a run, retirement and changed settings."""

import gzip
import json
from dataclasses import replace
from datetime import timedelta

import pytest

from shared.corpus import forgotten
from shared.corpus.manifest import load_manifest
from shared.corpus.pause import paused_because
from shared.run.request import Request
from shared.run.tidy import tidy_requests
from shared.run.workflow import Execution, advance, run_here
from tests.standins.corpus import BASE, Corpus, Killed, error, ndjson, page, pages
from tests.standins.memory import MemoryStore
from tests.standins.traces import traces
from tests.standins.website import fetched, flat, html, redirect, sitemap

SECRET = "The xylqzv recipe is known to three people."
URLS = (f"{BASE}/secret",)


@pytest.fixture
def corpus():
    return Corpus(MemoryStore())


def secret(path="/secret", text=SECRET):
    return page(path, text, "Secret")


def test_a_forgotten_text_comes_back_by_no_way_until_it_is_let_back(corpus):
    records = [*pages(2), secret(), secret("/secret/"), secret("/copy")]
    first = corpus.ingest(records)
    assert corpus.run("forget", urls=("http://www.example.com/secret?utm_source=x",)).removed == 1
    moved = secret(text="Another xylqzv text.") | {"input": {"url": f"{BASE}/old"}}
    for attempt in (
        lambda: corpus.ingest([*records, secret("/new-copy"), moved]),
        lambda: corpus.run("reprocess"),
        lambda: corpus.drop_loose("late.jsonl", [moved, secret("/loose-copy")]),
        lambda: corpus.run("sync"),
        lambda: corpus.run("rollback", to_run=first.run_id),
        lambda: corpus.store.delete(["state/sites/site/manifest.jsonl.gz"]),
        lambda: corpus.ingest(records),
    ):
        assert getattr(attempt(), "status", "ok") == "ok"
        assert sorted(corpus.texts()) == ["/p0", "/p1"]
    assert corpus.is_indexed
    corpus.run("unforget", urls=URLS)
    assert corpus.ingest(records).added == 1


def test_forgetting_is_outside_the_removal_limit_and_uses_none_of_it(corpus):
    corpus.ingest(pages(12))
    corpus.ingest([*pages(11), error("/p11", "dead_page")])
    report = corpus.run("forget", urls=tuple(f"{BASE}/p{number}" for number in range(8)))
    assert (report.status, report.removed) == ("ok", 8)
    report = corpus.ingest([*pages(11), error("/p11", "dead_page")])
    assert (report.status, report.removed, report.documents) == ("ok", 1, 3)


@pytest.mark.slow
def test_a_crawl_fetches_no_forgotten_page_and_obeys_a_word_given_while_it_runs(corpus, quick_web):
    web = quick_web
    web.pages = flat(4) | {"/p3": redirect("/p0")}
    corpus.configure(seeds=[web.url])
    corpus.run("forget", urls=(f"{web.url}/p0",))
    corpus.run()

    def forget_meanwhile(request):
        manifest = load_manifest(corpus.store, "site")
        forgotten.forget(corpus.store, manifest, [f"{web.url}/p1"], 0, purge=True)
        return html("/p2")

    web.pages["/p2"] = forget_meanwhile
    assert corpus.run().status == "ok"
    assert sorted(corpus.texts()) == ["/", "/p2"]
    assert "/p0" not in fetched(web)
    [request] = tidy_requests(corpus.services, corpus.now + timedelta(hours=1))
    assert (request.action, request.urls, request.purge) == ("forget", (f"{web.url}/p1",), True)
    run_here(corpus.services, request)
    assert tidy_requests(corpus.services, corpus.now) == []


def leave_traces(corpus):
    """Spread a page's texts over versions, a doubt, other addresses and loose files."""
    old = "An earlier xylqzv text."
    first = corpus.ingest([*pages(3), secret(text=old), secret("/was-a-copy", old)])
    table = f"url,markdown\n{BASE}/secret,A xylqzv cell.\n{BASE}/p0,A text from a table.\n"
    corpus.store.put("landing/site/table.csv", table.encode())
    array = json.dumps([secret(), page("/kept")], indent=1).encode()
    corpus.store.put("landing/site/array.json.gz", gzip.compress(array))
    corpus.store.put("landing/site/cut.jsonl", ndjson([page("/p1"), secret()])[:-9])
    corpus.run("sync")
    corpus.run("reprocess")
    rest = [*pages(3), page("/kept"), page("/was-a-copy")]
    corpus.ingest([*rest, secret()])
    corpus.ingest([*rest, page("/secret", "Sorry, xylqzv was not found.", "Page not found")])
    return first


def test_a_purge_leaves_no_byte_and_the_other_pages_keep_their_past(corpus):
    first = leave_traces(corpus)
    others = {path: text for path, text in corpus.texts().items() if path != "/secret"}
    corpus.normalize_on_landing()
    assert corpus.run("forget", urls=URLS, purge=True).status == "ok"
    assert traces(corpus.files(""), "xylqzv") == []
    assert traces(corpus.files("landing/"), "from a table") == ["landing/site/table.csv"]
    assert corpus.run("reprocess").unchanged == len(others)
    assert corpus.texts() == others  # a rewritten loose file is not taken for a new one
    assert corpus.run("rollback", to_run=first.run_id).status == "ok"
    assert sorted(corpus.texts()) == ["/p0", "/p1", "/p2"]


@pytest.mark.slow
def test_a_purge_goes_on_from_slice_to_slice(corpus, monkeypatch):
    leave_traces(corpus)
    monkeypatch.setattr("shared.run.workflow.SLICE_SECONDS", -1)
    request = Request(site="site", action="forget", urls=URLS, purge=True)
    execution = Execution(request, "owner", corpus.now + timedelta(hours=1))
    services = replace(corpus.services, stack="stack")
    assert any(advance(services, execution).next == "done" for _ in range(40))
    assert traces(corpus.files(""), "xylqzv") == []


@pytest.mark.slow
def test_a_purge_that_is_killed_at_any_write_can_be_repeated(corpus):
    leave_traces(corpus)
    restore = corpus.checkpoint()
    corpus.run("forget", urls=URLS, purge=True)
    texts = corpus.texts()
    for write in range(len(corpus.store.writes)):
        restore()
        corpus.store.die_at = write
        with pytest.raises(Killed):
            corpus.run("forget", urls=URLS, purge=True)
        corpus.store.die_at = None
        assert corpus.run("forget", urls=URLS, purge=True).status == "ok"
        corpus.run("reprocess")
        assert (traces(corpus.files(""), "xylqzv"), corpus.texts()) == ([], texts), write


def test_rollback_returns_to_any_run_and_forward_again(corpus):
    left = {}
    for records in (
        pages(3),
        pages(3),
        [page("/p0", "Bad text."), *pages(3, first=1)],
        [page("/p0", "Bad text."), page("/p1", "Edited."), page("/p2")],
        [page("/p0", "Bad text."), page("/p1", "Edited."), page("/p2")],
    ):
        run_id = corpus.ingest(records).run_id
        left[run_id] = corpus.files()
    assert len(corpus.files("state/sites/site/undo/")) == 3
    ids = list(left)
    for run_id in (ids[4], ids[1], ids[3], ids[0], ids[2], ids[4]):
        report = corpus.run("rollback", to_run=run_id)
        assert (report.status, corpus.files()) == ("ok", left[run_id])
        assert corpus.run("rollback").changed == 0
    assert corpus.is_indexed


def test_a_run_that_is_unknown_or_too_old_is_refused_with_those_that_are_not(corpus):
    old = corpus.ingest(pages(2))
    corpus.now += timedelta(days=20)
    recent = corpus.ingest([page("/p0", "Edited."), page("/p1")])
    corpus.now += timedelta(days=10)
    for run_id in (old.run_id, "20270104T030000123-9f2c"):
        assert recent.run_id in corpus.run("rollback", to_run=run_id).error
    assert not paused_because(corpus.store, "site")


@pytest.mark.parametrize("action", ["retire", "rollback"])
def test_a_loose_file_from_before_is_never_published_and_a_later_one_is(corpus, action):
    corpus.ingest(pages(2))
    corpus.ingest(pages(3))
    corpus.drop_loose("early.jsonl", [page("/early")], event=False)
    assert "early.jsonl" in corpus.run(action).problems[0]
    files = corpus.files()
    corpus.deliver_event("landing/site/early.jsonl")
    assert corpus.files() == files
    corpus.run("sync")
    corpus.run("reprocess")
    assert corpus.files() == files
    corpus.drop_loose("later.jsonl", [page("/later")])
    corpus.run("sync")
    assert "/later" in corpus.texts()


@pytest.mark.slow
def test_a_retired_site_is_tidied_once_when_its_undo_expires(corpus):
    corpus.drop_loose("loose.jsonl", [secret("/loose")])
    corpus.ingest([*pages(2), secret(text="Another xylqzv text.")])
    corpus.run("retire", days_later=0.01)
    assert tidy_requests(corpus.services, corpus.now + timedelta(days=29)) == []
    corpus.now += timedelta(days=31)
    [request] = tidy_requests(corpus.services, corpus.now)
    assert run_here(corpus.services, request).status == "ok"
    assert traces(corpus.files(""), "xylqzv") == []
    assert tidy_requests(corpus.services, corpus.now + timedelta(days=99)) == []


@pytest.fixture
def dated(corpus, quick_web):
    """Eight pages with a sitemap that never changes."""
    noise = '<span class="zq">Noise.</span>'
    paths = ["/", *(f"/p{number}" for number in range(7))]
    quick_web.pages = {path: html(path, f"Words of {path}. {noise}") for path in paths}
    quick_web.pages["/sitemap.xml"] = sitemap(quick_web, dict.fromkeys(paths, "2026-01-01"))
    settings = {"seeds": [quick_web.url], "refresh": "changed"}
    corpus.configure(**settings)
    corpus.run()
    return settings


@pytest.mark.parametrize(("max_pages", "runs"), [(100, 1), (3, 3)])
def test_changed_settings_reach_pages_that_the_sitemap_calls_unchanged(
    corpus, quick_web, dated, max_pages, runs
):
    corpus.configure(**dated, drop_selectors=[".zq"], max_pages=max_pages)
    assert sum(corpus.run().changed for _ in range(runs)) == 8
    assert traces(corpus.files(), "noise") == []
    assert corpus.run().fetched == 1  # the audit


@pytest.mark.slow
def test_a_new_cleaner_refetches_every_page_and_new_boilerplate_does_not(
    corpus, dated, monkeypatch
):
    manifest = load_manifest(corpus.store, "site")
    [template] = (known := manifest.header.boilerplate).templates
    learned = known.model_copy(update={"templates": (template.model_copy(update={"pages": 9}),)})
    data = manifest.revised(manifest.entries, boilerplate=learned).pack()
    corpus.store.put("state/sites/site/manifest.jsonl.gz", data)
    assert corpus.run().fetched == 1
    monkeypatch.setattr("shared.normalize.observe.CLEANER_VERSION", "next")
    assert corpus.run().fetched == 8


@pytest.mark.parametrize("way", ["ingest", "loose file", "redirect", "copy", "rejected"])
def test_a_purged_page_that_lands_again_is_purged_again(corpus, way):
    corpus.ingest([*pages(2), secret()])
    corpus.run("forget", urls=URLS, purge=True)
    corpus.run("forget", urls=URLS)
    record = {
        "redirect": secret(text="Another xylqzv text.") | {"input": {"url": f"{BASE}/old"}},
        "copy": secret("/copy"),
        "rejected": page("/secret", "Sorry, xylqzv was not found.", "Page not found"),
    }.get(way, secret(text="Another xylqzv text."))
    for _ in range(2):
        if way == "loose file":
            corpus.drop_loose("late.jsonl", [record])
        else:
            corpus.ingest([*pages(2), record])
        [request] = tidy_requests(corpus.services, corpus.now)
        assert corpus.run(request.action, urls=request.urls, purge=True).sync == "not needed"
        assert traces(corpus.files(""), "xylqzv") == []
        assert tidy_requests(corpus.services, corpus.now) == []
    assert sorted(corpus.texts()) == ["/p0", "/p1"]


def test_a_page_that_was_only_forgotten_may_land(corpus):
    corpus.ingest([*pages(2), secret()])
    corpus.run("forget", urls=URLS)
    corpus.ingest([*pages(2), secret()])
    assert tidy_requests(corpus.services, corpus.now) == []
