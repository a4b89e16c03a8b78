"""A Fetcher for pages that are fetched one by one, one file of rows at a time."""

import gzip
import json
from collections.abc import Callable
from dataclasses import dataclass
from tempfile import TemporaryFile
from threading import Lock, Thread
from typing import IO

from shared.errors import SitekbError
from shared.fetch.base import RECORDS_PER_FILE, Progress, Row, Target, Wave
from shared.records.record import NO_PAGE
from shared.store.base import Store

MAX_FILE_BYTES = 64 * 2**20  # gzipped; Lambda's /tmp holds 512 MB
PAID_RECORDS_PER_FILE = 64  # the most that a killed process can have paid for and lost


@dataclass(frozen=True)
class PerPageFetcher:
    """Lands one row for each target. A file holds consecutive targets and is named by its first."""

    store: Store
    fetch: Callable[[Target], Row]
    workers: int = 6
    paid: bool = False
    on_row: Callable[[], None] = lambda: None

    def advance(self, wave: Wave, progress: Progress) -> Progress:
        while progress.rows < len(wave.targets):
            key = f"{wave.prefix}{progress.rows:06}.jsonl.gz"
            landed = self._landed_before(key) or self._land(key, wave, progress)
            progress = self._after(wave, progress, landed)
            wave.save(progress)
            if progress.done or wave.out_of_time():
                return progress
        return progress.model_copy(update={"done": True})

    def land_again(self, progress: Progress) -> Progress | None:
        return None  # the landed files were the only copy

    def cancel(self, progress: Progress) -> int:
        """Nothing runs between calls, but a killed one may have paid for a file it never landed."""
        return progress.billed + (PAID_RECORDS_PER_FILE if self.paid and not progress.done else 0)

    def _after(self, wave: Wave, progress: Progress, landed: Progress) -> Progress:
        rows = progress.rows + landed.rows
        done = rows == len(wave.targets) or bool(landed.error)
        billed = progress.billed + (landed.billed if self.paid else 0)
        return Progress(done=done, rows=rows, billed=billed, error=landed.error)

    def _landed_before(self, key: str) -> Progress | None:
        """Count a file that was uploaded just before a crash, so that it is not fetched twice."""
        if (file := self.store.open(key)) is None:
            return None
        with file, gzip.open(file) as lines:
            billed = [is_billed(json.loads(line)) for line in lines]
        return Progress(rows=len(billed), billed=sum(billed))

    def _land(self, key: str, wave: Wave, progress: Progress) -> Progress:
        with TemporaryFile() as spool:
            file = _FileWriter(self, wave, progress.rows, spool)
            try:
                file.fill()
            except KeyboardInterrupt:
                file.upload(key)
                wave.save(self._after(wave, progress, file.interrupted()))
                raise
            file.upload(key)
        return file.landed


class _FileWriter:
    """Fills one file with rows. Threads take targets in order and finish each that they take."""

    def __init__(self, fetcher: PerPageFetcher, wave: Wave, first: int, spool: IO[bytes]) -> None:
        size = PAID_RECORDS_PER_FILE if fetcher.paid else RECORDS_PER_FILE
        self._fetcher = fetcher
        self._wave = wave
        self._first = self._next = first
        self._end = min(first + size, len(wave.targets))
        self._spool = spool
        self._lines = gzip.GzipFile("", "wb", compresslevel=3, fileobj=spool)
        self._lock = Lock()
        self.landed = Progress()
        self._crash: BaseException | None = None

    def fill(self) -> None:
        # Daemon threads and not a pool, which would make Ctrl-C wait for every open request.
        threads = [Thread(target=self._work, daemon=True) for _ in range(self._fetcher.workers)]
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

    def upload(self, key: str) -> None:
        if self.landed.rows:
            self._spool.seek(0)
            self._fetcher.store.upload(key, self._spool)

    def interrupted(self) -> Progress:
        """Count the requests that are still open as billed."""
        still_open = self._next - self._first - self.landed.rows
        billed = self.landed.billed + still_open
        return Progress(rows=self.landed.rows, billed=billed, error="The run was interrupted.")

    def _work(self) -> None:
        try:
            while target := self._take():
                self._write(self._fetcher.fetch(target))
        except BaseException as error:
            with self._lock:
                self._end = self._next
                if isinstance(error, SitekbError):
                    self.landed.error = self.landed.error or str(error)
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
            self.landed.rows += 1
            self.landed.billed += is_billed(row)
            self._fetcher.on_row()


def is_billed(row: Row) -> bool:
    code = row.get("error_code")
    return code in NO_PAGE or not (code or row.get("error"))
