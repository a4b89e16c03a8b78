"""The Crawl API as a Fetcher: trigger a snapshot, follow it, and get its rows into `landing/`."""

import json
import logging
import math
from contextlib import suppress
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO

from shared.codes import Code
from shared.fetch.base import RECORDS_PER_FILE, Progress, Wave, failure
from shared.fetch.brightdata import backoff, snapshots
from shared.fetch.brightdata.account import Destination
from shared.fetch.brightdata.client import BrightData, BrightDataError, Throttled, Unavailable
from shared.fetch.brightdata.job import CrawlJob, Stage
from shared.fetch.brightdata.snapshots import Empty, InvalidInput, NotReady
from shared.records.deliveries import BadRow, NotADelivery, read_records
from shared.store.base import Store

_MAX_RETRY_AFTER_SECONDS = 3600
_MAX_LOST_TRIGGERS = 3
_MAX_REFUSED_INPUTS = 200


@dataclass
class CrawlApiFetcher:
    api: BrightData
    store: Store
    country: str | None
    destination: Destination | None
    poll_seconds: float

    def advance(self, wave: Wave, progress: Progress) -> Progress:
        if progress.done:
            return progress
        progress = progress.model_copy(update={"wait_seconds": 0})
        job = CrawlJob.model_validate(progress.job)
        stages = {
            "trigger": self._trigger,
            "find": self._find,
            "collect": self._collect,
            "deliver": self._deliver,
            "await": self._await_delivery,
            "download": self._download,
        }
        while not (progress.done or progress.wait_seconds):
            try:
                stages[job.stage](wave, progress, job)
                job.failures = job.throttles = 0
            except NotReady:
                self._wait(progress, job)
            except Unavailable as error:
                self._on_transient_error(error, progress, job)
            except BrightDataError as error:
                self._give_up(str(error), progress, job)
            if wave.out_of_time():
                break
        if progress.done:
            self._land_refusals(wave, progress, job)
        return _with_job(progress, job)

    def land_again(self, progress: Progress) -> Progress | None:
        job = CrawlJob.model_validate(progress.job)
        if not job.snapshot_id or job.landing_again or progress.error:
            return None
        kept = job.model_dump(include={"snapshot_id", "snapshot_rows", "refused"})
        again = CrawlJob(stage="download", landing_again=True, **kept)
        return _with_job(Progress(billed=progress.billed, settled=progress.settled), again)

    def resume(self, progress: Progress) -> Progress | None:
        job = CrawlJob.model_validate(progress.job)
        if job.stage == "trigger" or (progress.done and not progress.error) or job.has_failed:
            return None
        kept = {"inputs_hash", "not_before", "older_snapshots", "snapshot_id", "snapshot_rows"}
        stage = job.stage if job.stage in ("find", "collect") else "download"
        again = CrawlJob(stage=stage, landing_again=True, **job.model_dump(include=kept))
        return _with_job(Progress(billed=progress.billed), again)

    def cancel(self, progress: Progress) -> None:
        job = CrawlJob.model_validate(progress.job)
        if not progress.done and job.stage in ("find", "collect"):
            with suppress(BrightDataError):
                if snapshot_id := job.snapshot_id or self._look_for_snapshot(job):
                    snapshots.cancel(self.api, snapshot_id)

    def _trigger(self, wave: Wave, progress: Progress, job: CrawlJob) -> None:
        positions = {t.address: at for at, t in enumerate(wave.targets) if at not in job.refused}
        if not (urls := list(positions)):
            progress.done = True
            return
        job.not_before, job.older_snapshots = snapshots.created_since(self.api, None)
        job.inputs_hash = snapshots.inputs_hash(urls, self.country)
        try:
            try:
                self._start_snapshot(urls, wave, progress, job)
            except InvalidInput as error:
                if len(job.refused) >= _MAX_REFUSED_INPUTS:
                    raise
                if invalid := self._invalid_url(error, urls, wave, progress, job):
                    job.refused[positions[invalid]] = error.reason
        except Throttled:
            raise
        except Unavailable as error:
            job.triggers += 1
            self._wait(progress, job)
            progress.wait_seconds = max(progress.wait_seconds, math.ceil(error.wait_seconds))

    def _start_snapshot(
        self, urls: list[str], wave: Wave, progress: Progress, job: CrawlJob
    ) -> None:
        # A trigger has no idempotency key. From here on, unless Bright Data plainly refuses it,
        # it counts as paid for and its snapshot is looked for before another is started.
        _enter(job, "find")
        progress.billed = len(urls)
        wave.save(_with_job(progress, job))
        try:
            job.snapshot_id = snapshots.trigger(self.api, urls, self.country)
        except BrightDataError as error:
            if isinstance(error, Throttled) or not isinstance(error, Unavailable):
                job.stage, progress.billed = "trigger", 0
            raise
        _enter(job, "collect")
        self._wait(progress, job)

    def _invalid_url(
        self, error: InvalidInput, urls: list[str], wave: Wave, progress: Progress, job: CrawlJob
    ) -> str | None:
        """Return the address that made Bright Data refuse them all."""
        if error.url or len(urls) == 1:
            return error.url or urls[0]
        if (index := error.index) is None or not 0 <= index <= len(urls):
            raise error
        if index in (0, len(urls)):
            return urls[max(0, index - 1)]
        # The index may count from 0 or from 1. A refusal is free, so swap the two and ask again.
        swapped = [*urls[: index - 1], urls[index], urls[index - 1], *urls[index + 1 :]]
        try:
            self._start_snapshot(swapped, wave, progress, job)
        except InvalidInput as second:
            return urls[index] if second.index == index - 1 else urls[index - 1]
        return None

    def _find(self, wave: Wave, progress: Progress, job: CrawlJob) -> None:
        if snapshot_id := self._look_for_snapshot(job):
            job.snapshot_id = snapshot_id
            _enter(job, "collect")
        elif backoff.after_poll(job, self.poll_seconds):
            self._wait(progress, job)
        else:
            progress.billed = 0
            _enter(job, "trigger")
            if job.triggers >= _MAX_LOST_TRIGGERS:
                raise BrightDataError(
                    f"Bright Data failed to start a job {job.triggers} times; run again later."
                )

    def _look_for_snapshot(self, job: CrawlJob) -> str | None:
        _, names = snapshots.created_since(self.api, job.not_before)
        for name in (name for name in names if name not in job.older_snapshots):
            if snapshots.has_inputs(self.api, name, job.inputs_hash, self.country):
                return name
        return None

    def _collect(self, wave: Wave, progress: Progress, job: CrawlJob) -> None:
        status = snapshots.status(self.api, job.snapshot_id)
        if status.state == "running":
            self._wait(progress, job)
            return
        if status.records is not None:
            # Bright Data's own pages differ on whether an error row is free.
            progress.billed = status.records + status.errors
        if status.state == "failed":
            progress.done = job.has_failed = True
            progress.error = (
                f"Bright Data's snapshot {job.snapshot_id} failed ({status.message}); "
                "look at it in the control panel and run again."
            )
        elif status.records is None:
            _enter(job, "download")  # a delivery could not be checked against a count
        else:
            job.snapshot_rows = status.records + status.errors
            progress.done = not job.snapshot_rows
            _enter(job, "deliver")

    def _deliver(self, wave: Wave, progress: Progress, job: CrawlJob) -> None:
        if self.destination and not job.landing_again:
            with suppress(Empty):  # perhaps it has only error rows, which a download still gives
                job.delivery_id = snapshots.deliver(
                    self.api, job.snapshot_id, self.destination, wave.prefix
                )
        _enter(job, "await" if job.delivery_id else "download")
        if job.delivery_id:
            self._wait(progress, job)

    def _await_delivery(self, wave: Wave, progress: Progress, job: CrawlJob) -> None:
        if snapshots.is_delivered(self.api, job.delivery_id):
            progress.done, progress.rows = True, job.snapshot_rows or 0
        else:
            self._wait(progress, job)

    def _download(self, wave: Wave, progress: Progress, job: CrawlJob) -> None:
        """Land one part."""
        is_small = job.snapshot_rows is not None and job.snapshot_rows <= RECORDS_PER_FILE
        part = job.parts_landed + 1
        try:
            if job.parts is None:
                job.parts = 0 if is_small else snapshots.count_parts(self.api, job.snapshot_id)
            with TemporaryFile() as file:
                snapshots.download(self.api, job.snapshot_id, part if job.parts else None, file)
                name = f"{'again' if job.landing_again else 'part'}-{part:04}.jsonl"
                rows = self._land(file, wave.prefix + name)
                if not rows and job.snapshot_rows and progress.billed:
                    raise Unavailable("Bright Data's downloads are empty; run again later.")
        except Empty:
            progress.done, progress.rows = True, job.rows_landed
            return
        job.parts_landed = part
        job.rows_landed = progress.rows = job.rows_landed + rows
        if part >= job.parts:
            progress.done, progress.rows = True, job.snapshot_rows or job.rows_landed
        else:
            wave.save(_with_job(progress, job))

    def _land(self, file: IO[bytes], key: str) -> int:
        """Store a downloaded file if it is whole, and return its number of rows."""
        rows, is_whole = 0, True
        try:
            for row in read_records(file):
                rows, is_whole = rows + 1, not (isinstance(row, BadRow) and row.cut_off)
        except NotADelivery:  # such as "still building" under HTTP 200
            is_whole = False
        if not is_whole:
            raise Unavailable("Bright Data's downloads keep breaking off; run again later.")
        if rows:
            file.seek(0)
            suffix = ".gz" if file.read(2) == b"\x1f\x8b" else ""
            file.seek(0)
            self.store.upload(key + suffix, file)
        return rows

    def _land_refusals(self, wave: Wave, progress: Progress, job: CrawlJob) -> None:
        rows = [failure(wave.targets[at], Code.BAD_INPUT, why) for at, why in job.refused.items()]
        if rows:
            lines = "".join(json.dumps(row) + "\n" for row in rows)
            self.store.put(wave.prefix + "refused.jsonl", lines.encode())
            progress.rows += len(rows)

    def _wait(self, progress: Progress, job: CrawlJob) -> None:
        if wait := backoff.after_poll(job, self.poll_seconds):
            progress.wait_seconds = wait
            job.waits += 1
        else:
            if job.stage == "collect":
                snapshots.cancel(self.api, job.snapshot_id)
            reason = f"Bright Data did not finish the snapshot {job.snapshot_id} in time"
            self._give_up(f"{reason}; run again later.", progress, job)

    def _on_transient_error(self, error: Unavailable, progress: Progress, job: CrawlJob) -> None:
        if isinstance(error, Throttled):
            in_window, in_stack = len(self.api.recent_throttles()), self.destination is not None
            wait = backoff.after_throttle(job, self.poll_seconds, in_window, in_stack=in_stack)
            job.throttles += 1
        else:
            wait = backoff.after_failure(job, self.poll_seconds)
            job.failures += 1
        if not wait or error.wait_seconds > _MAX_RETRY_AFTER_SECONDS:
            self._give_up(str(error), progress, job)
        if not progress.done:
            progress.wait_seconds = max(wait, math.ceil(error.wait_seconds))

    def _give_up(self, reason: str, progress: Progress, job: CrawlJob) -> None:
        if job.stage in ("deliver", "await"):
            logging.getLogger(__name__).warning("Downloading, as delivery failed: %s", reason)
            _enter(job, "download")
            return
        progress.done, progress.error = True, reason


def _with_job(progress: Progress, job: CrawlJob) -> Progress:
    return progress.model_copy(update={"job": job.model_dump(mode="json")})


def _enter(job: CrawlJob, stage: Stage) -> None:
    job.stage, job.waits, job.failures = stage, 0, 0
