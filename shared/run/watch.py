"""What no run reports: sites and pages that have stopped refreshing, and sites left behind."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from shared.corpus.manifest import load_manifest
from shared.corpus.pause import paused_because
from shared.corpus.reports import Report, recent_reports
from shared.errors import SitekbError
from shared.reconcile.staleness import is_expiring
from shared.run.attempts import load_dispatched
from shared.run.services import Services
from shared.run.site_settings import dropped_after, has_documents, with_period
from shared.site.settings import Site
from shared.store import codec
from shared.store.base import Store
from shared.store.keys import SITES, SiteKeys, run_time


@dataclass(frozen=True)
class Freshness:
    overdue: bool
    expiring_pages: int


def check_freshness(services: Services, now: datetime) -> dict[str, Freshness]:
    sites = (with_period(services, site) for site in services.config().sites.values())
    return {site.name: _freshness(services.store, site, now) for site in sites}


def _freshness(store: Store, site: Site, now: datetime) -> Freshness:
    try:
        if not site.seeds or paused_because(store, site.name):
            return Freshness(False, 0)
        manifest = load_manifest(store, site.name)
    except SitekbError:
        return Freshness(True, 0)  # it cannot run, and must not hide the other sites
    entries = manifest.entries.values() if manifest else ()
    return Freshness(
        is_overdue(recent_reports(store, site.name, now), site.every, now),
        sum(is_expiring(entry, site, now.timestamp()) for entry in entries),
    )


def is_overdue(reports: Iterable[Report], every: timedelta | None, now: datetime) -> bool:
    """Tell whether a site has missed two refreshes, given its runs, newest first."""
    if not every:
        return False
    for crawl in (report for report in reports if report.action == "crawl"):
        if now - run_time(crawl.run_id) > 2 * every + timedelta(hours=12):
            return True
        if crawl.status != "failed":
            break
    return False


def dropped_message(name: str, flags: str) -> str:
    return (
        f"{name} is no longer configured, but its documents are still served, and nothing "
        f"refreshes them. Put it back in the settings, or `sitekb retire {name} --yes{flags}`."
    )


def newly_dropped(services: Services, now: datetime) -> Iterator[str]:
    """Name each site that has left the settings with its documents in place, but only once."""
    store = services.store
    for name in store.folders(SITES):
        if name in services.config().sites:
            continue
        try:
            last_run = has_documents(store, name) and dropped_after(services, name, now)
        except SitekbError:
            continue  # `status` reports damage
        dispatched = load_dispatched(store, name)
        if last_run and dispatched.announced_dropped != last_run:
            yield name
            dispatched.announced_dropped = last_run
            codec.save(store, SiteKeys(name).dispatched, dispatched)
