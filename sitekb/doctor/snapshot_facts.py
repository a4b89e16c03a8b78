"""What one snapshot, of a page and of an address that does not exist, shows of the Crawl API."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property

from shared.fetch.brightdata import snapshots
from shared.fetch.brightdata.client import BrightData
from shared.fetch.brightdata.job import CrawlJob
from shared.records.deliveries import NotADelivery, read_records
from shared.records.record import Record
from shared.store.base import Store
from sitekb.doctor.facts import Facts, settle

_DOWNLOADED = ("part-", "again-")  # how the Crawl API fetcher names what it lands itself


@dataclass(frozen=True)
class LandedSnapshot:
    store: Store
    prefix: str
    job: CrawlJob

    @cached_property
    def files(self) -> dict[str, list[Record]]:
        return {
            key.removeprefix(self.prefix): self._read(key) for key in self.store.keys(self.prefix)
        }

    @property
    def records(self) -> list[Record]:
        return [record for records in self.files.values() for record in records]

    @property
    def was_downloaded(self) -> bool:
        return any(name.startswith(_DOWNLOADED) for name in self.files)

    def facts(self, api: BrightData, missing_url: str) -> Facts:
        facts: Facts = {}
        job, pages = self.job, [record for record in self.records if not record.error_code]
        codes = [r.error_code or "a page" for r in self.records if r.requested == missing_url]
        questions: dict[str, Callable[[], bool | str]] = {
            "A record has final_url": lambda: any(page.has_final_url for page in pages),
            "A missing page comes back as": lambda: api.quote(codes[0]) if codes else "nothing",
            "/snapshots lists the snapshot": lambda: (
                job.snapshot_id in snapshots.created_since(api, job.not_before)[1]
            ),
            "Its /input is what was submitted": lambda: snapshots.has_inputs(
                api, job.snapshot_id, job.inputs_hash, None
            ),
        }
        delivered = {n: rows for n, rows in self.files.items() if not n.startswith(_DOWNLOADED)}
        if delivered:
            questions |= {
                "A delivery writes the files": lambda: self._names(api, list(delivered)),
                "Its status names the files": lambda: self._names(api, self._reported(api)),
                "It has as many rows as /progress counts": lambda: (
                    sum(map(len, delivered.values())) == job.snapshot_rows
                ),
            }
        for question, find_out in questions.items():
            settle(facts, question, find_out)
        return facts

    def _reported(self, api: BrightData) -> list[str]:
        status = api.json(api.send("GET", f"/datasets/v3/delivery/{self.job.delivery_id}"), dict)
        files = status.get("delivery_files") or []
        return [str(file.get("filename") if isinstance(file, dict) else file) for file in files]

    def _names(self, api: BrightData, names: list[str]) -> str:
        listed = ", ".join(sorted(names)).replace(self.prefix, "DIRECTORY/")
        return api.quote(listed.replace(self.job.snapshot_id, "SNAPSHOT")) or "none"

    def _read(self, key: str) -> list[Record]:
        if stream := self.store.open(key):
            with closing(stream), suppress(NotADelivery):
                return [row for row in read_records(stream) if isinstance(row, Record)]
        return []
