"""Which sites are due to run, and which have stopped refreshing."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice, pairwise

from shared.corpus.manifest import load_manifest
from shared.corpus.pause import paused_because
from shared.corpus.reports import Report, recent_reports
from shared.errors import SitekbError
from shared.run.lock import read_lock
from shared.run.request import Request
from shared.run.services import Services
from shared.site.settings import Site
from shared.store.base import Store
from shared.store.keys import new_run_id, run_time
from shared.urls import short_hash

LONG_STALE = timedelta(days=21)

# Without it, an hourly check would make every run an hour later than the last.
_SLACK = timedelta(minutes=30)
_WEEK = timedelta(days=7)
_REPORTS_READ = 30


@dataclass(frozen=True)
class Freshness:
    overdue: bool
    long_stale_pages: int


def is_due(store: Store, site: Site, now: datetime) -> bool:
    """Tell whether an unattended run should start. A site with no `every` runs when asked."""
    if not site.seeds or paused_because(store, site.name):
        return False
    last = next((r for r in recent_reports(store, site.name) if r.action == "crawl"), None)
    return not (site.every and last) or now - run_time(last.run_id) >= site.every - _SLACK


def due_requests(services: Services, now: datetime, *, hourly: bool) -> list[Request]:
    """Ask hourly for the sites with their own `every`, and on the schedule for the others."""
    store = services.store

    def is_busy(site: Site) -> bool:
        try:
            lock = read_lock(store, site.name)
        except SitekbError:
            return False  # its own run reports that, and the other sites go on
        return lock is not None and services.is_running(lock.owner)

    return [
        # The id follows from the tick, so a repeated tick starts nothing new.
        Request(site=site.name, run_id=new_run_id(now, short_hash(site.name)))
        for site in services.config().sites.values()
        if bool(site.every) == hourly and is_due(store, site, now) and not is_busy(site)
    ]


def check_freshness(services: Services, now: datetime) -> dict[str, Freshness]:
    sites = services.config().sites
    return {name: freshness(services.store, site, now) for name, site in sites.items()}


def freshness(store: Store, site: Site, now: datetime) -> Freshness:
    if not site.seeds or paused_because(store, site.name):
        return Freshness(False, 0)
    reports = islice(recent_reports(store, site.name), _REPORTS_READ)
    try:
        manifest = load_manifest(store, site.name)
    except SitekbError:
        return Freshness(True, 0)  # it cannot run, and must not hide the other sites
    since = (now - LONG_STALE).timestamp()
    entries = manifest.entries.values() if manifest else ()
    return Freshness(
        is_overdue([report for report in reports if report.action == "crawl"], site.every, now),
        sum(entry.stale and entry.good_at < since for entry in entries),
    )


def is_overdue(crawls: list[Report], every: timedelta | None, now: datetime) -> bool:
    """Tell whether a site has missed two refreshes, given its crawls, newest first."""
    if not crawls:
        return False
    times = [run_time(report.run_id) for report in crawls]
    # The stack's schedule is any cron expression, so its period is judged by the runs that it made.
    period = every or max([_WEEK, *(a - b for a, b in pairwise(times[:5]))])
    good = (at for at, report in zip(times, crawls, strict=True) if report.status != "failed")
    return now - next(good, times[-1]) > 2 * period + timedelta(hours=12)
