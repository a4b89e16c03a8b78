"""A function that a retry, a stop or a pause has superseded."""

import threading
from dataclasses import replace

import pytest

from shared.codes import Code
from shared.corpus.budget import Budget
from shared.corpus.pause import pause
from shared.fetch.brightdata import snapshots
from shared.fetch.registry import CRAWL_API
from shared.run import fetch, lock, workflow
from shared.run.request import Request
from shared.store.folder import FolderStore
from tests.run.test_overlap import Interleaved
from tests.standins.corpus import Corpus, page
from tests.standins.memory import MemoryStore
from tests.standins.website import flat, html, sitemap


def in_stack(corpus):
    return replace(corpus.services, stack="test", is_running=lambda owner: True)


def drive(services, execution):
    while (step := workflow.advance(services, execution)).next != "done":
        pass
    return step.report


@pytest.fixture
def paid(vendor, web):
    def build(store):
        web.pages = flat(3) | {"/sitemap.xml": sitemap(web, {})}
        corpus = Corpus(store)
        corpus.use_brightdata(vendor)
        corpus.configure(seeds=[web.url], fetcher="crawl-api")
        return corpus, in_stack(corpus), workflow.Execution(Request(site="site"), "a", corpus.now)

    return build


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 25))]
)
def test_invocations_of_one_execution_side_by_side_pay_once(paid, vendor, monkeypatch, seed):
    # Functions that overlap are separate processes, and share no client.
    monkeypatch.setattr(fetch, "_http_client", fetch._http_client.__wrapped__)
    store = Interleaved(seed)
    corpus, services, execution = paid(store)

    def invoke(times):
        return [workflow.advance(services, execution) for _ in range(times)]

    results = store.side_by_side(lambda: invoke(9), lambda: invoke(9), lambda: invoke(2))
    report = drive(services, execution)

    assert not [step.report.error for steps in results for step in steps if step.report.error]
    assert (report.status, report.added, report.paid_requests, vendor.billed) == ("ok", 4, 4, 4)
    assert Budget(store, 50, corpus.now).spent_usd() == CRAWL_API.price(4)
    assert (corpus.is_indexed, lock.holder(store, "site")) == (True, None)


def test_a_snapshot_that_is_triggered_after_the_stop_is_cancelled(paid, vendor, monkeypatch):
    _, services, execution = paid(MemoryStore())
    trigger = snapshots.trigger

    def slow_trigger(*arguments):
        workflow.abort(services, "site", execution.run_id, "Stopped.")
        return trigger(*arguments)

    monkeypatch.setattr(snapshots, "trigger", slow_trigger)
    step = workflow.advance(services, execution)

    assert (step.next, step.is_news) == ("done", False)
    assert [each.status for each in vendor.snapshots.values()] == ["canceled"]


def test_a_run_can_be_ended_and_its_snapshot_left_running(paid, vendor):
    _, services, execution = paid(MemoryStore())
    workflow.advance(services, execution)

    assert workflow.abort(services, "site", execution.run_id, "Died.", cancel=False).error
    assert [each.canceled for each in vendor.snapshots.values()] == [False]


def test_a_late_release_leaves_the_next_runs_lock(monkeypatch):
    store = MemoryStore()
    services, delete_if = Corpus(store).services, store.delete_if
    lock.acquire(services, "site", lock.Lock(run_id="old", owner="a"))

    def slow_delete(*arguments):
        lock.acquire(services, "site", lock.Lock(run_id="new", owner="b"))
        delete_if(*arguments)

    monkeypatch.setattr(store, "delete_if", slow_delete)
    lock.release(store, "site", "old")

    assert lock.holder(store, "site") == "new"


@pytest.mark.parametrize("stack", ["", "test"])
def test_a_pause_stops_a_wave_and_publishes_nothing(tmp_path, quick_web, monkeypatch, stack):
    monkeypatch.setattr(workflow, "HALT_CHECK_SECONDS", 1e-5)
    corpus = Corpus(FolderStore(tmp_path))
    corpus.services = replace(corpus.services, stack=stack)
    corpus.configure(seeds=[quick_web.url])
    quick_web.pages, paused = flat(200), threading.Event()

    def answer(request):
        if request.path == "/p0":
            pause(corpus.store, "site", Code.BY_HAND)
            paused.set()
        assert paused.wait(10)
        return html(request.path)

    quick_web.pages |= {f"/p{number}": answer for number in range(200)}
    report, url = corpus.run(), f"{quick_web.url}/p0"

    assert (report.error, report.alerts, corpus.files()) == (workflow.PAUSED, {}, {})
    assert len(quick_web.requests) < 40
    assert corpus.ingest([page("/p0") | {"input": {"url": url}, "url": url}]).added == 1


def test_a_pause_cuts_a_wait_short_and_cancels_the_snapshot(paid, vendor, monkeypatch, tmp_path):
    corpus, _, _ = paid(FolderStore(tmp_path))
    corpus.services, slept = replace(corpus.services, poll_seconds=300), []

    class Clock:
        @staticmethod
        def sleep(seconds):
            slept.append(seconds)
            pause(corpus.store, "site", Code.BY_HAND)

    monkeypatch.setattr(workflow, "time", Clock)

    assert (corpus.run().error, slept) == (workflow.PAUSED, [workflow.HALT_CHECK_SECONDS])
    assert [each.status for each in vendor.snapshots.values()] == ["canceled"]


def test_a_dry_run_of_a_paused_site_is_not_stopped(quick_web):
    corpus = Corpus(MemoryStore())
    corpus.configure(seeds=[quick_web.url])
    quick_web.pages = flat(1)
    pause(corpus.store, "site", Code.BY_HAND)

    assert corpus.run(dry_run=True).added == 2


def test_a_loose_file_that_is_written_across_a_commit_asks_for_a_sync(monkeypatch):
    store, started = MemoryStore(), []
    corpus, put = Corpus(store), store.put
    corpus.services = replace(corpus.services, start_run=started.append)
    corpus.ingest([page("/old")])

    def slow_put(key, data, **condition):
        if key.startswith("docs/"):
            monkeypatch.undo()
            corpus.run("rollback")
        return put(key, data, **condition)

    monkeypatch.setattr(store, "put", slow_put)
    corpus.drop_loose("one.jsonl", [page("/new")])

    assert [request.action for request in started] == ["sync"]
