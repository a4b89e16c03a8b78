"""Taking over what a killed or failed run has fetched, so that no page is paid for twice.

Before its survey, a run lands the snapshots that earlier runs left, under those runs, and notes
where their good records are. When the frontier then asks for such a page, it comes in a free wave.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from shared.clean.extract import extract
from shared.codes import Reason
from shared.discover.frontier import Frontier
from shared.errors import SitekbError
from shared.fetch.base import Progress, Wave
from shared.fetch.registry import KINDS
from shared.fetch.taken_over import COPY, landed_records
from shared.records.record import Record
from shared.run.fetch import TIME_FOR_FETCHING, fetchers_for, payer_for
from shared.run.handed_on import HandedOn, load_handed_on, save_handed_on
from shared.run.services import Services
from shared.run.state import Context, Phase, Run, load_run
from shared.store import codec
from shared.store.keys import SiteKeys, new_run_id
from shared.urls import identity

MAX_AGE = timedelta(hours=24)
_FETCH_SETTINGS = {"fetcher", "render", "country", "user_agent_suffix", "markdown_twins"}


def prepare(context: Context) -> float | None:
    """Return None once all that can be taken over is known, or else the seconds to wait."""
    if context.run.logs_in:  # an earlier run's login may have expired, and fetching is free
        return None
    if context.run.action == "refresh" or not (earlier := _earlier_runs(context)):
        return None
    found = load_handed_on(context)
    wait = _gather(context, earlier, found)
    if found.tried or found.read:
        save_handed_on(context, found)
    context.run.takes_over = bool(found.places)
    return wait


def next_wave(context: Context, frontier: Frontier) -> list[str]:
    """Return those of the pages that are next in turn which need no fetch."""
    if not context.run.takes_over:
        return []
    places = load_handed_on(context).places
    return [url for url in frontier.next_wave()[1] if url in places]


def cancel_left_snapshots(services: Services, site: str) -> None:
    """Stop paying for the snapshots that failed runs have left running for the next."""
    store, oldest = services.store, new_run_id(services.now() - TIME_FOR_FETCHING - MAX_AGE, "~")
    for run_id in (each for each in store.folders(SiteKeys(site).runs) if each > oldest):
        with suppress(SitekbError):  # it is damaged, or there is no token
            if (old := load_run(store, site, run_id)) and (left := old.unfinished):
                fetcher = KINDS[left.fetcher].build(fetchers_for(Context(services, old), {}))
                fetcher.cancel(left.progress)


def _earlier_runs(context: Context) -> list[Run]:
    """Return the recent runs that fetched as this one does, oldest first."""
    run, store = context.run, context.store
    oldest = new_run_id(run.started - MAX_AGE, "~")
    runs: list[Run] = []
    for run_id in sorted(store.folders(SiteKeys(run.site).runs)):
        with suppress(SitekbError):  # damaged, or of another version
            if oldest < run_id < run.id and (old := load_run(store, run.site, run_id)):
                if old.action == "rollback" or old.purge:  # it may have undone these very records
                    runs.clear()
                elif old.fetches and _how_fetched(old) == _how_fetched(run):
                    runs.append(old)
    return runs


def _how_fetched(run: Run) -> dict[str, object]:
    return run.effective_settings.model_dump(include=_FETCH_SETTINGS)


def _gather(context: Context, earlier: list[Run], found: HandedOn) -> float | None:
    for old in earlier:
        if old.id not in found.tried and (wait := _land_snapshot(context, old, found)) is not None:
            return wait
        for key in _unweighed_files(context, old):
            if key not in found.read:
                for position, record in landed_records(context.store, key):
                    if url := _usable_for(context, old, record):
                        found.places[url] = key, position
                found.read.add(key)
                if context.out_of_time():
                    return 0
    return None


def _land_snapshot(context: Context, old: Run, found: HandedOn) -> float | None:
    """Finish the wave that a run left unfinished, as far as that costs nothing more."""
    if not (left := old.unfinished):
        return None
    kind = KINDS[left.fetcher]
    fetcher = kind.build(fetchers_for(context, {}))
    if not (progress := found.progress or fetcher.resume(left.progress)):
        return None

    def save(progress: Progress) -> None:
        found.progress = progress
        save_handed_on(context, found)

    context.services.on_progress("Collecting what an earlier run paid for", 0, 0)
    landing = old.keys.wave_landing(left.wave)
    progress = fetcher.advance(Wave([], landing, save, context.out_of_time), progress)
    if not progress.done:
        save(progress)
        return progress.wait_seconds

    # The run that bought the snapshot counted the most that it could cost. Now the bill is known.
    payer = payer_for(Context(context.services, old))
    payer.settle(str(left.wave), kind, progress.billed, counted=left.progress.billed)
    left.progress, left.landed_later = progress, True
    codec.save(context.store, SiteKeys(old.site).report(old.id), old.report)
    codec.save(context.store, old.keys.state, old)
    if progress.error:
        context.run.report.note(f"The snapshot of run {old.id} was of no use: {progress.error}")
    found.progress = None
    found.tried.add(old.id)
    return None


def _unweighed_files(context: Context, old: Run) -> Iterator[str]:
    """Yield a run's own files that no commit has had, in the order of their waves."""
    if not _has_committed(context, old):
        waves = list(range(old.wave + 1))
    else:  # of a run that has committed, only a snapshot that was landed afterwards
        waves = [old.unfinished.wave] if old.unfinished and old.unfinished.landed_later else []
    for wave in waves:
        keys = context.store.keys(old.keys.wave_landing(wave))
        # A copy would pass for younger than it is. Its original is found under the run before.
        yield from sorted(key for key in keys if not key.rpartition("/")[2].startswith(COPY))


def _has_committed(context: Context, old: Run) -> bool:
    phase = old.ended_in if old.phase is Phase.DONE else old.phase
    if phase is Phase.COMMIT:
        return context.load_manifest().header.run_id == old.id  # see also `_usable_for`
    return not phase.is_crawling


def _usable_for(context: Context, old: Run, record: Record) -> str | None:
    """Return the page of a good record, unless the manifest knows of a fetch that is as recent."""
    site, entries = context.run.effective_settings, context.load_manifest().entries
    if record.error_code or record.not_modified or record.may_be_cut:
        return None
    url, served = (identity(each, site.drop_params) for each in (record.requested, record.served))
    known = (entries[each] for each in (url, served) if each and each in entries)
    if any(entry.fetched_at >= old.started.timestamp() for entry in known):
        return None
    return None if isinstance(extract(record, site, crawling=True), Reason) else url
