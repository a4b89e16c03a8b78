"""A Fetcher for pages that are fetched one by one, one file of rows at a time."""

import gzip
import json
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from tempfile import TemporaryFile
from threading import Lock, Thread
from typing import IO

from shared.errors import SitekbError
from shared.fetch.base import RECORDS_PER_FILE, Progress, PutOff, Row, Target, Wave
from shared.records.record import NO_PAGE
from shared.store.base import Store

MAX_DELIVERY_BYTES = 64 * 2**20  # gzipped; Lambda's /tmp holds 512 MB
PAID_RECORDS_PER_FILE = 64  # the most that a killed process can have paid for and lost


@dataclass
class _Landed:
    """What one file holds."""

    urls: set[str] = field(default_factory=set)
    billed: int = 0
    error: str = ""
    was_put_off: bool = False


@dataclass(frozen=True)
class PerPageFetcher:
    """Lands one row for each target, in files that are named by the number of rows before them.

    Its job has `put_off`, the positions of the targets that were passed over, and `open`, the
    requests of the file in hand, which count as billed until that file has landed.
    """

    store: Store
    fetch: Callable[[Target], Row]
    workers: int = 6
    paid: bool = False
    on_row: Callable[[], None] = lambda: None
    close: Callable[[], None] = lambda: None  # frees what `fetch` has started, such as a browser

    def advance(self, wave: Wave, progress: Progress) -> Progress:
        with closing(self):
            return self._advance(wave, progress)

    def _advance(self, wave: Wave, progress: Progress) -> Progress:
        while waiting := _waiting(wave, progress):
            key = f"{wave.prefix}{progress.rows:06}.jsonl.gz"
            if not (landed := self._landed_before(key)):
                if not (size := self._file_size(wave, progress, len(waiting))):
                    return progress.model_copy(update={"out_of_money": True})
                if self.paid:
                    # What a killed call left open stays billed, and is now paid for again.
                    job = progress.job | {"open": size}
                    progress = Progress(rows=progress.rows, billed=progress.billed + size, job=job)
                    wave.save(progress)
                landed = self._land(key, wave, progress, waiting[:size])
            progress = self._after(wave, progress, landed)
            wave.save(progress)
            if progress.done or landed.was_put_off or wave.out_of_time():
                return progress
        return progress.model_copy(update={"done": True})

    def land_again(self, progress: Progress) -> Progress | None:
        return None  # the landed files were the only copy

    def resume(self, progress: Progress) -> Progress | None:
        return None

    def cancel(self, progress: Progress) -> None:
        """Nothing runs between calls."""

    def _file_size(self, wave: Wave, progress: Progress, waiting: int) -> int:
        if not self.paid:
            return RECORDS_PER_FILE
        needed = progress.billed + waiting
        allowed = wave.reserve(needed) if needed > len(wave.targets) else needed
        return max(0, min(PAID_RECORDS_PER_FILE, allowed - progress.billed))

    def _after(self, wave: Wave, progress: Progress, landed: _Landed) -> Progress:
        rows = progress.rows + len(landed.urls)
        done = rows == len(wave.targets) or bool(landed.error)
        billed = progress.billed - progress.job.get("open", 0) + landed.billed if self.paid else 0
        job = {"put_off": put_off} if (put_off := _passed_over(wave, progress, landed.urls)) else {}
        return Progress(done=done, rows=rows, billed=billed, error=landed.error, job=job)

    def _landed_before(self, key: str) -> _Landed | None:
        """Count a file that was uploaded just before a crash, so that it is not fetched twice."""
        if (file := self.store.open(key)) is None:
            return None
        with file, gzip.open(file) as lines:
            billed = {row["input"]["url"]: is_billed(row) for row in map(json.loads, lines)}
        return _Landed(set(billed), sum(billed.values()))

    def _land(self, key: str, wave: Wave, progress: Progress, positions: list[int]) -> _Landed:
        with TemporaryFile() as spool:
            file = _FileWriter(self, wave, [wave.targets[at] for at in positions], spool)
            try:
                file.fill()
            except KeyboardInterrupt:
                file.upload(key)
                wave.save(self._after(wave, progress, file.interrupted()))
                raise
            file.upload(key)
        return file.landed


def _waiting(wave: Wave, progress: Progress) -> list[int]:
    """Return the positions of the targets that have no row yet."""
    put_off = progress.job.get("put_off", [])
    return [*put_off, *range(progress.rows + len(put_off), len(wave.targets))]


def _passed_over(wave: Wave, progress: Progress, landed: Collection[str]) -> list[int]:
    waiting = _waiting(wave, progress)
    reached = [at for at in waiting if wave.targets[at].url in landed]
    last = max([*reached, progress.rows + len(progress.job.get("put_off", [])) - 1])
    return [at for at in waiting if at <= last and wave.targets[at].url not in landed]


class _FileWriter:
    """Fills one file with rows. Threads take targets in order, until one fails or is put off."""

    def __init__(
        self, fetcher: PerPageFetcher, wave: Wave, targets: Sequence[Target], spool: IO[bytes]
    ) -> None:
        self._fetcher = fetcher
        self._wave = wave
        self._targets = targets
        self._next, self._end = 0, len(targets)
        self._spool = spool
        self._lines = gzip.GzipFile("", "wb", compresslevel=3, fileobj=spool)
        self._lock = Lock()
        self.landed = _Landed()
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
        if self.landed.urls:
            self._spool.seek(0)
            self._fetcher.store.upload(key, self._spool)

    def interrupted(self) -> _Landed:
        """Count the requests that are still open as billed."""
        still_open = self._next - len(self.landed.urls)
        return _Landed(
            self.landed.urls, self.landed.billed + still_open, "The run was interrupted."
        )

    def _work(self) -> None:
        try:
            while target := self._take():
                self._write(target, self._fetcher.fetch(target))
        except BaseException as error:
            with self._lock:
                self._end = self._next
                if isinstance(error, PutOff):
                    self.landed.was_put_off = True
                elif isinstance(error, SitekbError):
                    self.landed.error = self.landed.error or str(error)
                else:
                    self._crash = error

    def _take(self) -> Target | None:
        with self._lock:
            if self._next == self._end or self._spool.tell() > MAX_DELIVERY_BYTES:
                return None
            if self._next and self._wave.out_of_time():
                return None
            self._next += 1
            return self._targets[self._next - 1]

    def _write(self, target: Target, row: Row) -> None:
        line = json.dumps(row).encode() + b"\n"
        with self._lock:
            self._lines.write(line)
            self.landed.urls.add(target.url)
            self.landed.billed += is_billed(row)
            self._fetcher.on_row()


def is_billed(row: Row) -> bool:
    """A failure is free unless its row says that it was billed."""
    code = row.get("error_code")
    return code in NO_PAGE or bool(row.get("billed")) or not (code or row.get("error"))
