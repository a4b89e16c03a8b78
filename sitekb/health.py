"""A site's health: what `status` and `report` read from its state."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from shared.codes import Reason
from shared.corpus.change_feed import has_unsynced_writes, is_behind
from shared.corpus.manifest import Entry, Manifest, Outcome, load_manifest
from shared.corpus.pause import paused_because
from shared.corpus.reports import Report, recent_reports
from shared.corpus.sync_state import last_syncs
from shared.errors import SitekbError
from shared.reconcile.staleness import (
    is_expiring,
    is_in_doubt,
    is_unconfirmed,
)
from shared.run.attempts import lock_holder
from shared.run.consumers import consumers_of
from shared.run.position import Position
from shared.run.services import Services
from shared.run.site_settings import dropped_after, with_period
from shared.run.state import load_run
from shared.run.watch import is_overdue
from shared.site.settings import Site
from shared.store.base import Store
from shared.store.keys import SiteKeys, is_document_key

RUNS_READ = 40


@dataclass(frozen=True)
class SiteHealth:
    site: Site
    state: Literal["ok", "never run", "lost", "unreadable"] = "ok"
    error: str = ""  # why the state is unreadable
    pages: int = 0
    entries: list[Entry] = field(default_factory=list)
    stale: list[Entry] = field(default_factory=list)
    pending: list[Entry] = field(default_factory=list)  # to be removed
    expiring: list[Entry] = field(default_factory=list)  # stale, and near their removal
    unconfirmed: list[Entry] = field(default_factory=list)  # in no doubt, but not fetched in time
    held: int = 0
    queued: int = 0
    runs: list[Report] = field(default_factory=list)  # newest first
    last_whole: Report | None = None  # the last crawl or ingest: no other run speaks for the site
    dropped: bool = False  # from the settings, with its documents in place
    refused: dict[str, str] = field(default_factory=dict)  # the index's reason, by address
    sync_owed: bool = False
    overdue: bool = False
    paused: Reason | None = None
    running: str | None = None  # a run's id
    position: Position | None = None  # that run's
    phase_began: float = 0
    killed: str | None = None  # the id of a dead run that still holds the lock


def read_health(services: Services, name: str) -> SiteHealth:
    """Read a site's state. Damage is reported in the result, so that it hides no other site."""
    try:
        return _read_health(services, name)
    except SitekbError as error:
        return SiteHealth(Site.model_construct(name=name), "unreadable", str(error))


def _read_health(services: Services, name: str) -> SiteHealth:
    store, now = services.store, services.now()
    manifest = load_manifest(store, name)
    remembered = manifest.header.site if manifest else Site.model_construct(name=name)
    site = with_period(services, services.config().sites.get(name, remembered))
    # Runs that are dated in the future are shown only if there is no other.
    until = now if any(recent_reports(store, name, now)) else None
    runs = list(islice(recent_reports(store, name, until), RUNS_READ))
    whole = (run for run in recent_reports(store, name, until) if run.action in ("crawl", "ingest"))
    last_whole = next(whole, None)
    paused = paused_because(store, name)
    is_scheduled = name in services.config().sites and not paused
    running, killed = lock_holder(services, name)
    run = load_run(store, name, running) if running else None
    entries = list(manifest.entries.values()) if manifest else []
    documents = [entry for entry in entries if entry.published]
    stale = [entry for entry in documents if entry.stale or (entry.doubt and not entry.is_leaving)]
    queued = sum(entry.outcome is Outcome.QUEUED for entry in entries)
    if manifest:
        pages = len(documents)
    else:
        pages = sum(map(is_document_key, store.keys(SiteKeys(name).docs)))
    return SiteHealth(
        site,
        state="ok" if manifest else "lost" if pages else "never run",
        pages=pages,
        entries=entries,
        stale=stale,
        expiring=[entry for entry in stale if is_expiring(entry, site, now.timestamp())],
        unconfirmed=[
            entry
            for entry in documents
            if not is_in_doubt(entry) and is_unconfirmed(entry, site, now.timestamp())
        ],
        queued=max(queued, last_whole.queued if last_whole and documents else 0),
        last_whole=last_whole,
        dropped=bool(pages and dropped_after(services, name, now)),
        pending=[entry for entry in entries if entry.pending_removal],
        held=sum(entry.held for entry in entries),
        runs=runs,
        refused=refusals(store, manifest) if manifest else {},
        sync_owed=any(
            is_behind(store, manifest, each) if manifest else has_unsynced_writes(store, name, each)
            for each in consumers_of(services, name)
        ),
        overdue=is_scheduled and is_overdue(recent_reports(store, name, now), site.every, now),
        paused=paused,
        running=running,
        position=Position.of(run) if run else None,
        phase_began=(run.phase_began or run.started.timestamp()) if run else 0,
        killed=killed,
    )


def refusals(store: Store, manifest: Manifest) -> dict[str, str]:
    """Map the addresses whose present documents the index refused to its reasons."""
    name = manifest.site
    keys, syncs = SiteKeys(name), last_syncs(store, name).values()
    refused = {key: refusal for last in syncs for key, refusal in last.refused.items()}
    digests = {refusal.digest for refusal in refused.values()}
    return {
        url: refusal.reason
        for url, version in manifest.documents()
        if version.digest in digests and (refusal := refused.get(keys.document(url)))
    }
