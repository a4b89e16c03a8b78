"""A corpus that 05be5bc wrote opens whole. write_format_1.py made it, for a folder and a stack."""

import json
import tarfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

from shared.codes import Code, Reason
from shared.corpus.change_feed import is_behind
from shared.corpus.manifest import load_manifest
from shared.corpus.pause import paused_because
from shared.corpus.reports import read_changes, recent_reports
from shared.errors import SitekbError
from shared.run.lock import holder
from shared.run.request import Request
from shared.run.workflow import Execution, advance
from shared.store import codec, migration
from shared.store.keys import SiteKeys
from tests.cli.history import History
from tests.standins.brightdata import BrightDataStandIn
from tests.standins.corpus import Corpus, Killed, pages
from tests.standins.memory import MemoryStore, MemoryWebsite
from tests.standins.website import Reply

SHOP = MemoryWebsite.url


@pytest.fixture
def unpacked(tmp_path):
    with tarfile.open(Path(__file__).with_name("format_1.tar.gz")) as archive:
        archive.extractall(tmp_path / "old", filter="data")
    return tmp_path / "old"


@pytest.fixture
def opened(unpacked, monkeypatch):
    """Return a function that puts the stack's corpus in a store, beside its unchanged shop."""
    shop = json.loads((unpacked / "shop.json").read_text())
    web = MemoryWebsite(monkeypatch)
    web.pages = {
        path: Reply(body, status, headers) for path, (status, headers, body) in shop.items()
    }

    def open_in(store):
        for path in (unpacked / "stack").rglob("*"):
            if path.is_file():
                store.put(path.relative_to(unpacked / "stack").as_posix(), path.read_bytes())
        corpus = Corpus(store)
        corpus.now, corpus.index.name = datetime(2027, 1, 20, tzinfo=UTC), "bedrock:KB/SOURCE"
        corpus.configure("shop", seeds=[SHOP])
        return corpus

    return open_in


@pytest.fixture
def old(opened):
    return opened(MemoryStore())


@pytest.fixture
def local(unpacked):
    history = History(unpacked)
    (unpacked / "local").rename(history.data)
    return history


def test_status_says_what_it_said_and_writes_nothing(local, unpacked, monkeypatch):
    clock = SimpleNamespace(now=lambda zone: datetime(2027, 1, 20, tzinfo=zone))
    monkeypatch.setattr("shared.run.services.datetime", clock)
    before = local.files()
    for site, said in json.loads((unpacked / "status.json").read_text()).items():
        [says] = local.cli("status", site, "--json").json["sites"]
        for field in ("health", "pages", "stale", "pending_removal", "held", "sync_owed", "paused"):
            assert says[field] == said[field], (site, field)
        for field in ("stale_pages", "pending_pages"):
            assert [(p["url"], p["reason"]) for p in says[field]] == [
                (p["url"], p["reason"]) for p in said[field]
            ]
        for field, value in (said["last_run"] or {}).items():
            assert field == "alerts" or says["last_run"][field] == value
    assert local.cli("report", "-o", "-").code == 0
    assert local.files() == before


def test_a_local_corpus_is_searched_and_refreshed_with_no_sync(local):
    assert local.cli("search", "kettles", "--json").json[0]["source_url"] == f"{SHOP}/b"
    report = local.run(-30, pages(2), site="paused")
    assert (report.unchanged, report.sync) == (2, "not needed")
    assert local.run(-31, pages(3), site="paused").sync == "ok"
    assert len(local.cli("search", "everything", "--site", "paused", "--json").json) == 3


def test_an_unchanged_site_costs_no_write_and_no_job(opened, either_store):
    corpus = opened(either_store)
    report = corpus.ingest(pages(2), site="paused")
    assert (report.unchanged, report.sync) == (2, "not needed")
    assert (corpus.document_writes, corpus.index.jobs) == ([], {})
    assert json.loads(corpus.store.get(SiteKeys("paused").report(report.run_id)))["format"] == 2


def test_every_reason_gets_its_code(old):
    entries = load_manifest(old.store, "shop").entries
    assert {url.removeprefix(SHOP): entry.reason.code for url, entry in entries.items()} == {
        **dict.fromkeys(["/", "/a", "/b"], Code.STORED),
        "/gone": Code.DEAD_PAGE,
        "/blocked": Code.BLOCKED,
        "/login": Code.CHALLENGE,
        "/copy": Code.DUPLICATE,
        "/moved": Code.REDIRECT,
        "/hidden": Code.NOINDEX,
        "/file": Code.NOT_A_PAGE,
        "/private": Code.BANNED,
        "/x.png": Code.FILE_EXTENSION,
    }
    [change] = read_changes(old.store, "shop", next(recent_reports(old.store, "shop")).run_id)
    assert (change.url, change.reason.code) == (f"{SHOP}/b", Code.TEXT_CHANGED)


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("The fetch failed: timed out (timeout)", Reason(Code.CRAWL_ERROR, "timed out (timeout)")),
        ("The fetch failed: HTTP 400 (bad_input)", Reason(Code.BAD_INPUT, "HTTP 400 (bad_input)")),
        ("The page is too big (page_too_big)", Reason(Code.PAGE_TOO_BIG, "(page_too_big)")),
        (
            "The address serves a file or a feed, not a web page (not_a_page)",
            Reason(Code.NOT_A_PAGE),
        ),
        ("part of an endless calendar", Reason(Code.CALENDAR)),
        ("part of a path that repeats without end", Reason(Code.REPEATING_PATH)),
        ("linked only from pages that repeat the same text", Reason(Code.REPEATED_TEXT)),
        ("the same notice replaced many pages", Reason(Code.NOTICE)),
        ("outside the site's path (/docs/)", Reason(Code.OTHER_PATH, "/docs/")),
        (
            'redirects to https://a.example/in: The server sent a login form ("Sign in") in place '
            "of the page.",
            Reason(Code.REDIRECT, "https://a.example/in", Reason(Code.LOGIN, "Sign in")),
        ),
        (
            "The page reads like an error page. The stored page has another heading.",
            Reason(Code.DOUBTFUL, cause=Reason(Code.ERROR_PAGE)),
        ),
        ("something\nelse", Reason(Code.OTHER, "something\nelse")),
    ],
)
def test_the_reasons_that_the_corpus_lacks(sentence, reason):
    upgraded = json.loads(migration.upgrade("state/sites/a/paused", sentence.encode()))
    assert codec.decode(json.dumps(upgraded["reason"]).encode(), Reason) == reason


def test_a_pending_removal_goes_on_counting(old):
    report = old.run(site="shop")
    assert (report.added, report.changed, report.removed, report.stale) == (0, 0, 1, 2)
    assert "/gone" not in old.texts("shop")


def test_held_removals_can_be_approved(old):
    assert old.run("approve", "held").removed == 8
    assert sorted(old.texts("held")) == ["/p0", "/p1"]


def test_the_last_change_can_be_undone(old):
    assert old.run("rollback", "shop").changed == 1
    assert "Kettles" not in old.texts("shop")["/b"]


def test_a_pause_and_the_months_spend_stay(old):
    assert paused_because(old.store, "paused") == Reason(Code.BY_HAND)
    # Three pages were paid for, and three more are reserved by the run that is in flight.
    assert old.services.budget().spent_usd() == 0.009
    old.services.budget().settle("more", 1)
    assert old.services.budget().spent_usd() == 1.009


def test_an_owed_sync_stays_owed_until_it_is_done(old):
    [consumer] = old.services.consumers
    owing = [
        s
        for s in ("shop", "held", "owed")
        if is_behind(old.store, load_manifest(old.store, s), consumer)
    ]
    assert owing == ["owed"]
    assert [old.ingest(pages(3), site="owed").sync for _ in range(2)] == ["ok", "not needed"]


def test_a_loose_file_that_no_run_had_taken_is_kept(old):
    assert old.run("sync").added == 1
    assert ("/extra" in old.texts(), old.document_writes) == (True, [])


def resume(corpus, site):
    request = Request(site=site, run_id=holder(corpus.store, site))
    return advance(corpus.services, Execution(request, "execution", corpus.now))


def test_a_run_that_had_not_committed_is_ended_and_its_snapshot_cancelled(old, monkeypatch):
    cancelled = []
    monkeypatch.setattr(
        "shared.fetch.brightdata.snapshots.cancel", lambda _, id: cancelled.append(id)
    )
    with BrightDataStandIn() as vendor:
        old.use_brightdata(vendor)
        step = resume(old, "paid")
    assert (step.next, "upgraded" in step.report.error, len(cancelled)) == ("done", True, 1)
    assert (holder(old.store, "paid"), len(old.texts("paid"))) == (None, 3)


def test_a_run_that_had_committed_finishes_its_job(old):
    run_id = holder(old.store, "syncing")
    old.index.start_job("syncing", f"syncing-{run_id}")
    assert (resume(old, "syncing").report.sync, len(old.index.jobs)) == ("ok", 1)


@pytest.mark.slow
def test_a_kill_at_any_write_of_the_first_run_loses_nothing(opened):
    whole = opened(MemoryStore())
    whole.run(site="shop")
    for at in range(len(whole.store.writes)):
        corpus = opened(MemoryStore())
        corpus.store.die_at = at
        with suppress(Killed):
            corpus.run(site="shop")
        corpus.store.die_at = None
        assert corpus.run(site="shop").status == "ok"
        assert corpus.files() == whole.files(), at


@pytest.mark.parametrize("data", [b'{"format":1,"requests":7}', b"[]", b'{"format":1'])
def test_damage_is_reported_as_damage(old, data):
    old.store.put("state/spend/2027-01.json", data)
    with pytest.raises(SitekbError, match="damaged"):
        old.services.budget().spent_usd()
