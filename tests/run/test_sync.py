"""When a sync is owed, and when it has succeeded."""

from dataclasses import replace

import pytest

from shared.corpus.change_feed import digests, is_behind
from shared.corpus.manifest import load_manifest
from shared.index.base import Query
from shared.index.keyword import KeywordIndex
from shared.index.knowledge_base import Failure, Job
from shared.store.folder import FolderStore
from shared.store.keys import SiteKeys
from tests.standins.corpus import BASE, Corpus, page, pages

P1 = SiteKeys("site").document(f"{BASE}/p1")


def test_a_conflict_is_waited_out(corpus):
    corpus.index.busy_for = 5
    assert corpus.ingest(pages(2)).sync == "ok"


@pytest.mark.parametrize(("busy", "result"), [(61, Job("complete")), (0, Job("failed"))])
def test_after_a_failed_sync_the_next_run_syncs_with_nothing_changed(either, busy, result):
    either.index.busy_for, either.index.result = busy, result
    report = either.ingest(pages(2))
    assert (report.status, list(report.alerts)) == ("failed", ["SyncsFailed"])
    either.index.result = Job("complete")
    assert either.ingest(pages(2)).sync == "ok"
    assert either.is_indexed


def test_a_complete_job_whose_reasons_name_our_page_has_failed(corpus):
    corpus.index.result = Job("complete", (Failure("Too many tokens", (P1,)),))
    report = corpus.ingest(pages(3))
    assert report.sync == "failed"
    assert f"{BASE}/p1 (Too many tokens)" in report.error


def test_failures_of_other_sites_are_not_ours(corpus):
    corpus.index.result = Job("complete", (Failure("Bad", ("docs/site2/a.md",)), Failure("Odd")))
    assert corpus.ingest(pages(3)).sync == "ok"


def test_a_document_refused_twice_is_reported_and_owes_nothing_until_it_changes(corpus):
    corpus.index.drops = {P1}
    reports = [corpus.ingest(pages(3)) for _ in range(3)]
    assert [report.sync for report in reports] == ["failed", "ok", "not needed"]
    assert f"{BASE}/p1" in reports[1].problems[0]
    assert corpus.ingest([page("/p0"), page("/p1", "Shorter."), page("/p2")]).sync == "failed"


def test_a_removed_page_that_is_still_indexed_fails_the_sync(corpus, monkeypatch):
    corpus.ingest(pages(3))
    corpus.ingest(pages(2))
    monkeypatch.setattr(corpus.index, "start_job", lambda *_: next(iter(corpus.index.jobs)))
    assert f"{BASE}/p2 (removed, but still indexed)" in corpus.ingest(pages(2)).error


def test_a_replaced_data_source_is_owed_a_sync(corpus):
    corpus.ingest(pages(2))
    corpus.index.name, corpus.index.held = "second", {}
    assert corpus.ingest(pages(2)).sync == "ok"
    assert corpus.is_indexed


def test_a_write_during_the_job_stays_owed(corpus, monkeypatch):
    job = corpus.index.job
    monkeypatch.setattr(
        corpus.index, "job", lambda id: corpus.drop_loose("x.jsonl", [page("/x")]) and job(id)
    )
    corpus.ingest(pages(2))
    assert not corpus.is_indexed
    assert corpus.ingest(pages(2)).sync == "ok"
    assert corpus.is_indexed


def test_a_golden_set_is_run_after_each_sync_and_names_the_rollback(tmp_path):
    store = FolderStore(tmp_path)
    corpus = Corpus(store, KeywordIndex(store))
    corpus.configure(golden=[{"question": "descaling vinegar", "expect": [f"{BASE}/care/"]}])
    report = corpus.ingest([*pages(2), page("/care", "Descaling needs vinegar.")])
    assert (report.hit_rate, report.alerts) == (1, {})
    report = corpus.ingest([*pages(2), page("/care", "Nothing of use.")])
    assert "sitekb rollback site" in report.advised_alerts("")["EvaluationsFailed"]


def test_an_index_that_takes_next_to_nothing_stays_owed(corpus):
    corpus.index.drops = {SiteKeys("site").document(f"{BASE}/p{n}") for n in range(9)}
    assert [corpus.ingest(pages(10)).sync for _ in range(3)] == ["failed"] * 3


def test_one_consumers_failure_holds_up_no_other(tmp_path):
    corpus = Corpus(store := FolderStore(tmp_path))
    keyword = KeywordIndex(store)
    corpus.services = replace(corpus.services, consumers=[*corpus.services.consumers, keyword])
    corpus.index.result = Job("failed")
    assert corpus.ingest(pages(2)).sync == "failed"
    manifest = load_manifest(store, "site")
    assert [is_behind(store, manifest, each) for each in corpus.services.consumers] == [True, False]
    assert keyword.applied("site") == digests(manifest)


def test_the_run_builds_the_local_index_so_a_search_reads_no_document(tmp_path, monkeypatch):
    corpus = Corpus(store := FolderStore(tmp_path), KeywordIndex(store))
    corpus.ingest([page("/a", "Otters."), page("/b", "Beavers.")])
    corpus.ingest([page("/a", "Herons."), page("/b", "Beavers.")])
    monkeypatch.setattr(store, "get", pytest.fail)
    assert [len(corpus.index.search(Query(word))) for word in ("otters", "herons")] == [0, 1]
    monkeypatch.undo()
    corpus.run("rollback")
    assert [len(corpus.index.search(Query(word))) for word in ("otters", "herons")] == [1, 0]


def test_a_commit_that_never_reached_the_documents_counts_as_owed(corpus):
    corpus.ingest(pages(2))
    manifest, [consumer] = load_manifest(corpus.store, "site"), corpus.services.consumers
    assert not is_behind(corpus.store, manifest, consumer)
    assert is_behind(corpus.store, manifest.revised({}), consumer)


def test_a_consumer_that_cannot_say_what_it_holds_fails_only_its_own_sync(tmp_path):
    corpus = Corpus(store := FolderStore(tmp_path))
    corpus.services = replace(
        corpus.services, consumers=[KeywordIndex(store), *corpus.services.consumers]
    )
    corpus.ingest(pages(2))
    (tmp_path / "state/index.sqlite").unlink()
    (tmp_path / "state/index.sqlite").mkdir()
    corpus.index.name, corpus.index.held = "second", {}
    report = corpus.ingest(pages(2))
    assert (report.sync, list(report.alerts), corpus.is_indexed) == (
        "failed",
        ["SyncsFailed"],
        True,
    )
