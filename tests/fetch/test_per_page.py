import gzip
import json
import signal
import threading

import pytest

from shared.errors import SitekbError
from shared.fetch import per_page
from shared.fetch.base import Progress, Target, Wave
from shared.fetch.per_page import PerPageFetcher
from shared.store.folder import FolderStore

PREFIX = "landing/s/r/0/"


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(per_page, "RECORDS_PER_FILE", 4)
    monkeypatch.setattr(per_page, "PAID_RECORDS_PER_FILE", 4)
    return FolderStore(tmp_path)


def wave(count, save=lambda _: None, out_of_time=lambda: False):
    return Wave([Target(str(n)) for n in range(count)], PREFIX, save, out_of_time)


def row(target):
    return {"input": {"url": target.url}} | ({"error": "gone"} if target.url == "1" else {})


def landed(store):
    return {
        key.removeprefix(PREFIX): sorted(
            int(json.loads(line)["input"]["url"])
            for line in gzip.decompress(store.get(key)).splitlines()
        )
        for key in store.keys(PREFIX)
    }


@pytest.mark.parametrize(("paid", "billed"), [(True, 5), (False, 0)])
def test_every_target_lands_once(store, paid, billed):
    saved, ticks = [], []
    fetcher = PerPageFetcher(store, row, workers=3, paid=paid, on_row=lambda: ticks.append(1))
    progress = fetcher.advance(wave(6, saved.append), Progress())
    assert progress == Progress(done=True, rows=6, billed=billed)
    assert landed(store) == {"000000.jsonl.gz": [0, 1, 2, 3], "000004.jsonl.gz": [4, 5]}
    assert ([step.rows for step in saved if not step.job], len(ticks)) == ([4, 6], 6)


def test_an_empty_wave_is_done(store):
    assert PerPageFetcher(store, row, workers=3).advance(wave(0), Progress()).done


def test_a_step_without_time_still_advances(store):
    fetcher, late = PerPageFetcher(store, row, workers=3), wave(2, out_of_time=lambda: True)
    first = fetcher.advance(late, Progress())
    assert (first, fetcher.advance(late, first)) == (Progress(rows=1), Progress(done=True, rows=2))
    assert list(landed(store).values()) == [[0], [1]]


def test_a_crash_between_upload_and_save_pays_nothing_twice(store):
    def crash(progress):
        if progress.rows:
            raise OSError("killed")
        saved.append(progress)

    asked, saved = [], []
    fetcher = PerPageFetcher(store, lambda t: asked.append(t) or row(t), workers=3, paid=True)
    with pytest.raises(OSError, match="killed"):
        fetcher.advance(wave(6, crash), Progress())
    assert fetcher.advance(wave(6), saved[-1]) == Progress(done=True, rows=6, billed=5)
    assert len(asked) == 6


def test_a_fatal_error_lands_what_there_is(store):
    def fetch(target):
        if target.url == "2":
            raise SitekbError("The token is wrong.")
        return row(target)

    progress = PerPageFetcher(store, fetch, workers=1).advance(wave(9), Progress())
    assert progress == Progress(done=True, rows=2, error="The token is wrong.")
    assert list(landed(store).values()) == [[0, 1]]


def test_a_bug_is_raised_and_lands_no_file_with_a_gap(store):
    with pytest.raises(ZeroDivisionError):
        PerPageFetcher(store, lambda _: 1 / 0, workers=2).advance(wave(3), Progress())
    assert landed(store) == {}


def test_ctrl_c_lands_what_is_paid_for_and_does_not_wait_for_open_requests(store):
    answer, finished, saved = threading.Event(), [], []

    def fetch(target):
        if target.url == "6":
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            answer.wait(10)
        finished.append(target)
        return row(target)

    fetcher = PerPageFetcher(store, fetch, workers=1, paid=True)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        fetcher.advance(wave(99, saved.append), Progress())
    signal.signal(signal.SIGINT, previous)
    assert (len(finished), list(landed(store).values())) == (6, [[0, 1, 2, 3], [4, 5]])
    # Five pages and the open request. Had it been killed, a whole slice would count.
    assert (saved[-1].billed, saved[-2].billed) == (6, 3 + 4)
    answer.set()
