"""Rollback, lost state, loose files, reprocessing and expiry."""

import gzip

import pytest

from shared.corpus.pause import paused_because
from shared.errors import SitekbError
from tests.standins.corpus import BASE, Killed, error, page, pages

MANIFEST = "state/sites/site/manifest.jsonl.gz"


def test_rollback_restores_bytes_and_state_syncs_and_pauses(either):
    either.ingest(pages(6))
    either.ingest(pages(5))
    files, entry = either.files(), either.entry("/p5")
    edited = [page("/p0", "Rewritten."), *pages(5, first=1), page("/new")]
    assert either.ingest(edited).removed == 1
    either.ingest(edited)  # changes nothing, so it is not the run to undo
    for _ in range(2):
        assert either.run("rollback").status == "ok"
        assert (either.files(), either.entry("/p5")) == (files, entry)
    assert either.is_indexed
    assert paused_because(either.store, "site").code == "rolled_back"


def test_rollback_after_a_killed_run_undoes_only_that_run(corpus):
    corpus.ingest(pages(3))
    corpus.ingest([page("/p0", "The second text."), *pages(3, first=1)])
    files = corpus.files()
    corpus.drop_loose("bad.jsonl", [page("/p1", "Unwanted.")])
    corpus.run("rollback")
    assert corpus.files() == files
    corpus.ingest([page("/p0", "The second text."), error("/p1", "timeout"), page("/p2")])
    assert corpus.files() == files


def test_rollback_brings_a_retired_site_back(corpus):
    corpus.ingest(pages(3))
    files = corpus.files()
    corpus.run("retire")
    assert corpus.files() == corpus.index.held == {}
    corpus.run("rollback", days_later=20)
    assert corpus.files() == files


def test_what_undo_needs_expires_after_thirty_days_and_nothing_else_does(corpus):
    edited = [page("/p0", "Rewritten."), page("/p1")]
    corpus.ingest(pages(2))
    corpus.ingest(edited)
    corpus.ingest(edited)
    assert len(corpus.files("state/sites/site/versions/")) == 3
    corpus.run("sync", days_later=31)
    corpus.ingest(edited)
    assert len(corpus.files("state/sites/site/versions/")) == 2
    assert len(corpus.files("landing/")) == 1
    assert "30 days" in corpus.run("rollback").error


@pytest.mark.parametrize("lost", ["state/", "state/sites/site/versions/"])
def test_lost_state_is_recovered_with_nothing_rewritten_or_stranded(either, lost):
    long = page("/" + "x" * 1500, "At a very long address.", "Long")
    either.ingest([*pages(6), long])
    either.lose(lost)
    assert either.ingest([*pages(5), long]).unchanged == 6
    assert either.document_writes == []
    assert either.ingest([*pages(5), long]).removed == 1
    either.run("rollback")
    assert len(either.texts()) == 7


def test_a_document_that_someone_deleted_or_edited_is_put_back(either):
    either.ingest(pages(2))
    files = either.files()
    first, *_, last = files
    either.store.delete([first])
    either.store.put(last, b"{}")
    either.ingest(pages(2))
    assert either.files() == files


def test_newer_state_is_refused_and_damaged_state_is_named(corpus):
    corpus.ingest(pages(2))
    files, stored = corpus.files(), gzip.decompress(corpus.store.get(MANIFEST))
    corpus.store.put(MANIFEST, gzip.compress(b'{"format":3,"unheard_of":true}\n'))
    with pytest.raises(SitekbError, match="newer sitekb"):
        corpus.ingest(pages(3))
    corpus.store.put(MANIFEST, gzip.compress(stored)[:-30])
    with pytest.raises(SitekbError, match=r"manifest\.jsonl\.gz is damaged"):
        corpus.ingest(pages(3))
    assert corpus.files() == files


def test_a_loose_file_is_normalized_deletes_nothing_and_is_synced_by_the_next_run(either):
    either.ingest(pages(4))
    twin = page("/p1") | {"input": {"url": f"{BASE}/p2"}, "url": f"{BASE}/p2"}
    either.drop_loose("a b+c.jsonl", [page("/loose"), error("/p0", "dead_page"), twin])
    assert sorted(either.texts()) == ["/loose", "/p0", "/p1", "/p2", "/p3"]
    either.ingest([error("/p0", "dead_page"), page("/p1"), error("/p2", "timeout"), page("/p3")])
    assert sorted(either.texts()) == ["/loose", "/p0", "/p1", "/p2", "/p3"]
    assert either.is_indexed


def test_a_loose_file_needs_no_event_and_a_repeated_one_writes_nothing(corpus):
    corpus.ingest(pages(2))
    corpus.drop_loose("old.jsonl", [page("/loose", "The old text.")], event=False)
    corpus.ingest(pages(2))
    assert "The old text." in corpus.texts()["/loose"]
    corpus.ingest([*pages(2), page("/loose", "The new text.")])
    assert corpus.deliver_event("landing/site/old.jsonl").skipped == "it already has a receipt"
    assert "The new text." in corpus.texts()["/loose"]


@pytest.mark.parametrize(
    "key", ["landing/readme.txt", "landing/site/readme.txt", "landing/site/a/"]
)
def test_a_stray_object_is_skipped_with_a_reason(corpus, key):
    corpus.store.put(key.rstrip("/") + "/x" * key.endswith("/"), b"Just testing the bucket.")
    assert corpus.deliver_event(key).skipped
    assert corpus.files() == {}


def test_reprocessing_rewrites_only_the_pages_that_new_settings_change(either):
    noisy = page("/noisy", 'Useful words. <span class="zq">Noise.</span>')
    either.ingest([*pages(4), noisy])
    either.ingest([*pages(3), error("/p3", "dead_page"), noisy])
    either.configure(drop_selectors=[".zq"])
    report = either.run("reprocess")
    assert (report.changed, report.unchanged, report.removed) == (1, 3, 0)
    assert "Noise" not in either.texts()["/noisy"]
    assert either.entry("/p3").doubt.runs == 1


def test_a_file_that_keeps_killing_its_reader_is_given_up_on(corpus, monkeypatch):
    from shared.normalize.normalizer import Normalizer

    normalize = Normalizer.normalize

    def die_on_the_second_file(self, file, **options):
        if file.key.endswith("1.jsonl"):
            raise Killed
        return normalize(self, file, **options)

    monkeypatch.setattr(Normalizer, "normalize", die_on_the_second_file)
    with pytest.raises(Killed):
        corpus.ingest(pages(2), [page("/poison")])
    [run_id] = corpus.store.folders("landing/site/")
    with pytest.raises(Killed):
        corpus.run("ingest", run_id=run_id)
    report = corpus.run("ingest", run_id=run_id)
    assert (report.added, report.incomplete) == (2, True)
    assert "split it into smaller files" in report.problems[0]


def test_reprocessing_undoes_its_own_mistake_and_leaves_stale_pages_stale(corpus):
    corpus.ingest(pages(4))
    corpus.ingest([error("/p0", "timeout"), *pages(4, first=1)])
    corpus.configure(drop_selectors=["main"])
    assert corpus.run("reprocess").status == "failed"
    corpus.configure(metadata={"team": "docs"})
    report = corpus.run("reprocess")
    assert (report.changed, report.stale) == (4, 1)


def test_a_damaged_version_never_reaches_the_documents(corpus):
    corpus.ingest(pages(2))
    name = corpus.entry("/p0").version.name
    corpus.ingest([page("/p0", "Edited."), page("/p1")])
    files = corpus.files()
    corpus.store.put(f"state/sites/site/versions/{name}", b"")
    assert "damaged" in corpus.run("rollback").error
    corpus.ingest([error("/p0", "timeout"), page("/p1")])
    assert corpus.files() == files


def test_a_loose_file_can_change_and_change_back_and_is_kept_by_a_sync(corpus):
    corpus.ingest(pages(2))
    for text in ("First.", "Second.", "First."):
        corpus.drop_loose("note.jsonl", [page("/note", text)])
        assert corpus.run("sync").documents == 3
        assert text in corpus.texts()["/note"]
    assert corpus.is_indexed


def test_an_old_loose_file_is_not_replayed_after_state_is_lost(corpus):
    corpus.drop_loose("old.jsonl", [page("/p0", "The old text.")])
    corpus.ingest(pages(2))
    corpus.lose("state/")
    corpus.ingest([error("/p0", "timeout"), page("/p1")])
    assert corpus.document_writes == []


def test_reprocessing_takes_in_a_loose_file_whose_event_was_missed(corpus):
    corpus.ingest(pages(2))
    corpus.drop_loose("extra.jsonl", [page("/extra")], event=False)
    assert corpus.run("reprocess").added == 1
