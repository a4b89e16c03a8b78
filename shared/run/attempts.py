"""A site's attempts to run, with those that left no report: they were killed, or never began."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from heapq import merge

from shared.corpus.reports import Action, is_future, recent_reports
from shared.errors import SitekbError
from shared.run.lock import holder, read_lock
from shared.run.request import Request
from shared.run.services import Services
from shared.run.state import load_run
from shared.store import codec
from shared.store.base import Store
from shared.store.keys import SiteKeys, run_time

_STARTS_KEPT = 12


class Dispatched(codec.Stored):
    """What has been done for a site unattended."""

    starts: dict[str, Action] = {}  # by run id
    announced_dropped: str = ""  # its last run, when it was said to be no longer configured
    consumers: list[str] = []  # their identities at the last start
    replaced_at: str = ""  # the first run that was started after one of them was replaced


@dataclass(frozen=True)
class Attempt:
    at: datetime
    action: Action
    failed: bool = True
    sync: str = "not needed"
    is_reported: bool = False
    has_begun: bool = True


def load_dispatched(store: Store, site: str) -> Dispatched:
    try:
        return codec.load_or_new(store, SiteKeys(site).dispatched, Dispatched)
    except codec.Damaged:
        return Dispatched()  # it is only history


def note_start(services: Services, request: Request) -> None:
    """Remember a run before it is started, so that it is missed if it never reports."""
    assert request.run_id
    dispatched = load_dispatched(services.store, request.site)
    if _has_new_consumer(services, dispatched):
        dispatched.replaced_at = request.run_id
    dispatched.consumers = [each.identity() for each in services.consumers]
    starts = [*dispatched.starts.items(), (request.run_id, request.action)]
    dispatched.starts = dict(starts[-_STARTS_KEPT:])
    codec.save(services.store, SiteKeys(request.site).dispatched, dispatched)


def replaced_at(services: Services, site: str, now: datetime) -> datetime | None:
    """Return when a consumer, such as a data source, was last found to have been replaced."""
    dispatched = load_dispatched(services.store, site)
    if _has_new_consumer(services, dispatched):
        return now
    return run_time(dispatched.replaced_at) if dispatched.replaced_at else None


def _has_new_consumer(services: Services, dispatched: Dispatched) -> bool:
    return dispatched.consumers not in ([], [each.identity() for each in services.consumers])


def lock_holder(services: Services, site: str) -> tuple[str | None, str | None]:
    """Return the id of the run in progress, or that of a dead run that left its lock behind."""
    if not (lock := read_lock(services.store, site)):
        return None, None
    try:
        with services.exclusively(site):
            alive = services.is_running(lock.owner)
    except SitekbError:
        alive = True
    if alive:
        return lock.run_id, None
    # Asked again, because it may have ended well in the meantime.
    return None, lock.run_id if holder(services.store, site) == lock.run_id else None


def action_of(store: Store, site: str, run_id: str) -> Action | None:
    """Return what a run that holds the lock does, or None for a dry run."""
    run = load_run(store, site, run_id)
    return "crawl" if run is None else None if run.report.dry_run else run.action


def attempts(store: Store, site: str, killed: str | None, now: datetime) -> Iterator[Attempt]:
    """Yield them newest first, reading no more reports than are asked for."""
    keys = SiteKeys(site)
    # A tick that is repeated must start its runs again, so its own starts are left out.
    silent = {
        run_id: Attempt(run_time(run_id), action, has_begun=False)
        for run_id, action in load_dispatched(store, site).starts.items()
        if run_time(run_id) < now
    }
    if killed and not is_future(killed, now) and (action := action_of(store, site, killed)):
        silent[killed] = Attempt(run_time(killed), action)
    written = set(store.keys(keys.reports)) if silent else set()
    missed = [silent[i] for i in sorted(silent, reverse=True) if keys.report(i) not in written]
    reported = (
        Attempt(run_time(r.run_id), r.action, r.failed_to_run, r.sync, is_reported=True)
        for r in recent_reports(store, site, now)
    )
    return merge(missed, reported, key=lambda attempt: attempt.at, reverse=True)
