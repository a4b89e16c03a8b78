"""A Fetcher for pages that are fetched one by one, in slices that fit a Lambda call."""

import gzip
import json
import threading
from collections.abc import Callable
from tempfile import TemporaryFile
from typing import IO, Any

from shared.corpus.store import Store
from shared.errors import SitekbError
from shared.fetch.wave import RECORDS_PER_FILE, Progress, Target, Wave

Row = dict[str, Any]

MAX_FILE_BYTES = 64 * 2**20  # gzipped; Lambda's /tmp holds 512 MB


class SlicedFetcher:
    """Lands one row for each target. A file holds consecutive targets and is named by its first."""

    def __init__(
        self,
        store: Store,
        fetch: Callable[[Target], Row],
        *,
        workers: int,
        paid: bool = False,
        on_row: Callable[[], None] = lambda: None,
    ) -> None:
        self._store = store
        self._fetch = fetch
        self._workers = workers
        self._paid = paid
        self._on_row = on_row

    def advance(self, wave: Wave, progress: Progress) -> Progress:
        while progress.rows < len(wave.targets):
            key = f"{wave.prefix}{progress.rows:06}.jsonl.gz"
            landed = self._landed_before(key) or self._land(key, wave, progress.rows)
            rows = progress.rows + landed.rows
            progress = Progress(
                done=rows == len(wave.targets) or bool(landed.error),
                rows=rows,
                billed=progress.billed + (landed.billed if self._paid else 0),
                error=landed.error,
            )
            wave.save(progress)
            if progress.done or wave.out_of_time():
                return progress
        return progress.model_copy(update={"done": True})

    def land_again(self, progress: Progress) -> Progress | None:
        return None  # the landed files were the only copy

    def cancel(self, progress: Progress) -> None:
        """Nothing goes on between calls."""

    def _landed_before(self, key: str) -> Progress | None:
        """Count a file that was uploaded just before a crash, so that it is not fetched twice."""
        if (file := self._store.open(key)) is None:
            return None
        with file, gzip.open(file) as lines:
            succeeded = [_succeeded(json.loads(line)) for line in lines]
        return Progress(rows=len(succeeded), billed=sum(succeeded))

    def _land(self, key: str, wave: Wave, first: int) -> Progress:
        with TemporaryFile() as spool:
            landed = _Slice(wave, first, self._fetch, self._on_row, spool).fill(self._workers)
            if landed.rows:
                spool.seek(0)
                self._store.upload(key, spool)
        return landed


class _Slice:
    """One file in the making. Threads take targets in order and finish each one that they take."""

    def __init__(
        self,
        wave: Wave,
        first: int,
        fetch: Callable[[Target], Row],
        on_row: Callable[[], None],
        spool: IO[bytes],
    ) -> None:
        self._wave = wave
        self._first = self._next = first
        self._end = min(first + RECORDS_PER_FILE, len(wave.targets))
        self._fetch = fetch
        self._on_row = on_row
        self._spool = spool
        self._lines = gzip.GzipFile("", "wb", compresslevel=3, fileobj=spool)
        self._lock = threading.Lock()
        self._landed = Progress()
        self._crash: BaseException | None = None

    def fill(self, workers: int) -> Progress:
        # Daemon threads and not a pool, which would make Ctrl-C wait for every open request.
        threads = [threading.Thread(target=self._work, daemon=True) for _ in range(workers)]
        try:
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
        finally:
            with self._lock:
                self._end = self._next
                self._lines.close()
        if self._crash:
            raise self._crash
        return self._landed

    def _work(self) -> None:
        try:
            while target := self._take():
                self._write(self._fetch(target))
        except BaseException as error:
            with self._lock:
                self._end = self._next
                if isinstance(error, SitekbError):
                    self._landed.error = self._landed.error or str(error)
                else:
                    self._crash = error

    def _take(self) -> Target | None:
        with self._lock:
            if self._next == self._end or self._spool.tell() > MAX_FILE_BYTES:
                return None
            if self._next > self._first and self._wave.out_of_time():
                return None
            self._next += 1
            return self._wave.targets[self._next - 1]

    def _write(self, row: Row) -> None:
        line = json.dumps(row).encode() + b"\n"
        with self._lock:
            self._lines.write(line)
            self._landed.rows += 1
            self._landed.billed += _succeeded(row)
            self._on_row()


def _succeeded(row: Row) -> bool:
    return not (row.get("error") or row.get("error_code"))
