"""A Fetcher that requests nothing: it lands again the records that an earlier run landed."""

import gzip
import json
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from tempfile import TemporaryFile

from shared.fetch.base import Progress, Row, Wave
from shared.records.deliveries import NotADelivery, read_records
from shared.records.record import Record
from shared.store.base import Store

COPY = "taken-over-"  # opens the name of each file that it lands


@dataclass(frozen=True)
class TakenOverFetcher:
    store: Store
    places: Mapping[str, tuple[str, int]]  # each page's landed file, and its record's position

    def advance(self, wave: Wave, progress: Progress) -> Progress:
        wanted: dict[str, dict[int, str]] = {}
        for target in wave.targets:
            if place := self.places.get(target.url):
                wanted.setdefault(place[0], {})[place[1]] = target.url
        for number, key in list(enumerate(sorted(wanted)))[progress.job.get("files", 0) :]:
            rows = self._copy(key, wanted[key], f"{wave.prefix}{COPY}{number:04}.jsonl.gz")
            progress = Progress(rows=progress.rows + rows, job={"files": number + 1})
            if wave.out_of_time():
                return progress
        return progress.model_copy(update={"done": True})

    def land_again(self, progress: Progress) -> Progress | None:
        return None

    def resume(self, progress: Progress) -> Progress | None:
        return None

    def cancel(self, progress: Progress) -> None:
        """Nothing runs between calls."""

    def _copy(self, key: str, urls: Mapping[int, str], to: str) -> int:
        rows = 0
        with TemporaryFile() as spool:
            with gzip.GzipFile("", "wb", compresslevel=3, fileobj=spool) as lines:
                for position, record in landed_records(self.store, key):
                    if position in urls:
                        lines.write(json.dumps(_row(urls[position], record)).encode() + b"\n")
                        rows += 1
            if rows:
                spool.seek(0)
                self.store.upload(to, spool)
        return rows


def landed_records(store: Store, key: str) -> Iterator[tuple[int, Record]]:
    """Yield the records of a file that can be read, with their positions."""
    if file := store.open(key):
        with closing(file), suppress(NotADelivery):
            rows = enumerate(read_records(file))
            yield from ((position, row) for position, row in rows if isinstance(row, Record))


def _row(url: str, record: Record) -> Row:
    return record.model_dump(exclude={"requested", "served", "has_final_url", "html", "title"}) | {
        "input": {"url": url},
        "final_url" if record.has_final_url else "url": record.served,
        "page_html": record.html,
        "page_title": record.title,
    }
