"""What must be done for a site even if no crawl comes: expiry, and an unfinished `forget`."""

from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime, timedelta
from itertools import takewhile

from shared.corpus.forgotten import load_forgotten
from shared.corpus.pause import paused_because
from shared.corpus.reports import recent_reports
from shared.errors import SitekbError
from shared.run.lock import read_lock
from shared.run.request import Request
from shared.run.services import Services
from shared.run.state import Context
from shared.run.undo import has_expired, undo_ids
from shared.store.base import Store
from shared.store.keys import SITES, Landed, SiteKeys, run_time

_AFTER_A_FAILURE = timedelta(days=1)


def tidy_requests(services: Services, now: datetime) -> list[Request]:
    """Return one request for each site that needs it, whether it is configured or not."""
    requests = []
    for site in services.store.folders(SITES):
        with suppress(SitekbError):  # one site's damaged state must not stop the others
            request = _needed(services, site, now)
            if request and _may_start(services, request, now):
                requests.append(request)
    return requests


def _needed(services: Services, site: str, now: datetime) -> Request | None:
    store = services.store
    pending = {url: page for url, page in load_forgotten(store, site).items() if page.pending}
    if to_purge := tuple(url for url, page in pending.items() if page.purge):
        return Request(site=site, action="forget", urls=to_purge, purge=True)
    if pending:
        return Request(site=site, action="forget", urls=tuple(pending))
    settings = services.config().sites.get(site)
    if settings and settings.seeds and not paused_because(store, site):
        return None  # every run ends by deleting what has expired
    is_due = any(has_expired(undo, now) for undo in undo_ids(store, site))
    return Request(site=site, action="sync") if is_due else None


def _may_start(services: Services, request: Request, now: datetime) -> bool:
    lock = read_lock(services.store, request.site)
    if lock and services.is_running(lock.owner):
        return False
    last = next(recent_reports(services.store, request.site, now), None)
    if last and (last.action, last.status) == (request.action, "failed"):
        return now - run_time(last.run_id) >= _AFTER_A_FAILURE
    return True


def clear_if_retired(context: Context) -> None:
    """Take a retired site's text out of `landing/` and the index's files, once its undo expires."""
    store, site, now = context.store, context.run.site, context.services.now()
    retired = _retired_by(store, site)
    if not (retired and has_expired(retired, now)):
        return
    context.run.purge = True
    in_use = {entry.source for entry in context.load_manifest().entries.values()}
    unused = [key for key in _already_read(store, site, now) if key not in in_use]
    if not context.services.stack:
        store.delete(unused)
        return
    # No function may delete there. The bucket's own rule has taken all but the rewritten ones.
    for key in unused:
        if stream := store.open(key):
            with closing(stream):
                if stream.read(1):
                    store.put(key, b"")


def _retired_by(store: Store, site: str) -> str | None:
    """Name the run that retired a site, unless a later one has brought it back."""
    turns = (
        report
        for report in recent_reports(store, site)
        if report.action in ("retire", "rollback", "crawl", "ingest")
        if report.status != "failed" or report.added or report.removed
    )
    retirements = takewhile(lambda report: report.action == "retire", turns)
    return min((report.run_id for report in retirements), default=None)


def _already_read(store: Store, site: str, now: datetime) -> Iterator[str]:
    keys = SiteKeys(site)
    for key in store.keys(keys.landing):
        if not (landed := Landed.parse(key)):
            continue
        if landed.run_id:
            if has_expired(landed.run_id, now):
                yield key
        elif any(store.keys(keys.loose_receipts(key))):
            yield key
