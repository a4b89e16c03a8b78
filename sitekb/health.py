"""A site's health: the facts that `status` and `report` show, and what needs attention."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from typing import Literal

from shared.codes import Reason
from shared.corpus.change_feed import has_unsynced_writes, is_behind
from shared.corpus.manifest import Entry, Manifest, load_manifest
from shared.corpus.pause import paused_because
from shared.corpus.reports import Alert, Report, recent_reports
from shared.corpus.sync_state import last_syncs
from shared.errors import SitekbError
from shared.run.lock import holder, read_lock
from shared.run.schedule import is_overdue
from shared.run.services import Services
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
    held: int = 0
    runs: list[Report] = field(default_factory=list)  # newest first
    refused: dict[str, str] = field(default_factory=dict)  # the index's reason, by address
    sync_owed: bool = False
    overdue: bool = False
    paused: Reason | None = None
    running: str | None = None  # a run's id
    killed: str | None = None  # the id of a dead run that still holds the lock


@dataclass(frozen=True)
class Concern:
    level: Literal["bad", "warn", "info"]
    label: str
    text: str


def read_health(services: Services, name: str) -> SiteHealth:
    """Read a site's state. Damage is reported in the result, so that it hides no other site."""
    try:
        return _read_health(services, name)
    except SitekbError as error:
        return SiteHealth(Site.model_construct(name=name), "unreadable", str(error))


def _read_health(services: Services, name: str) -> SiteHealth:
    store = services.store
    manifest = load_manifest(store, name)
    remembered = manifest.header.site if manifest else Site.model_construct(name=name)
    site = services.config().sites.get(name, remembered)
    runs = list(islice(recent_reports(store, name), RUNS_READ))
    crawls = [run for run in runs if run.action == "crawl"]
    paused = paused_because(store, name)
    is_scheduled = name in services.config().sites and bool(site.every or services.stack)
    running, killed = _lock_holder(services, name)
    entries = list(manifest.entries.values()) if manifest else []
    if manifest:
        pages = sum(1 for _ in manifest.documents())
    else:
        pages = sum(map(is_document_key, store.keys(SiteKeys(name).docs)))
    return SiteHealth(
        site,
        state="ok" if manifest else "lost" if pages else "never run",
        pages=pages,
        entries=entries,
        stale=[entry for entry in entries if entry.stale],
        pending=[entry for entry in entries if entry.pending_removal],
        held=sum(entry.held for entry in entries),
        runs=runs,
        refused=refusals(store, manifest) if manifest else {},
        sync_owed=any(
            is_behind(store, manifest, each) if manifest else has_unsynced_writes(store, name, each)
            for each in services.consumers
        ),
        overdue=is_scheduled and not paused and is_overdue(crawls, site.every, services.now()),
        paused=paused,
        running=running,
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


def _lock_holder(services: Services, site: str) -> tuple[str | None, str | None]:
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


def concerns(health: SiteHealth, flags: str = "") -> list[Concern]:
    """List what an operator should know, the worst first. `flags` go on suggested commands."""
    name = health.site.name + flags
    return [*_faults(health, name, flags), *_warnings(health, name), *_notes(health, name)]


def _faults(health: SiteHealth, name: str, flags: str) -> Iterator[Concern]:
    if health.state == "unreadable":
        yield Concern("bad", "unreadable", health.error)
    if health.state == "lost":
        text = f"Its state is lost. `sitekb sync {name}` or any run recovers it from the documents."
        yield Concern("bad", "state lost", text)
    if health.killed:
        text = f"Run {health.killed} was stopped before it ended. The next run repairs that."
        yield Concern("bad", "interrupted", text)
    # A later sync or approval says nothing of whether the site can be fetched.
    refreshes = [run for run in health.runs if run.action in ("crawl", "ingest")]
    if text := _alert(refreshes, "RunsFailed"):
        yield Concern("bad", "failed", text)
    if held := health.held:
        text = f"Removing {count(held, 'page')} needs approval: `sitekb approve {name}`."
        yield Concern("bad", "held", text)
    if text := _alert(refreshes, "BudgetReached"):
        yield Concern("bad", "over budget", text)
    synced = [run for run in health.runs if run.sync == "ok"]
    if _alert(synced, "EvaluationsFailed"):
        yield Concern("bad", "poor answers", synced[0].advised_alerts(flags)["EvaluationsFailed"])


def _warnings(health: SiteHealth, name: str) -> Iterator[Concern]:
    if health.sync_owed and not health.running:
        cause = _alert([run for run in health.runs if run.sync != "not needed"], "SyncsFailed")
        text = f"{cause or 'The index is behind the documents.'} Now: `sitekb sync {name}`."
        yield Concern("warn", "sync owed", text)
    if health.overdue:
        yield Concern("warn", "overdue", "It has missed two refreshes.")
    if refused := len(health.refused):
        yield Concern("warn", "refused", f"The index refused {count(refused, 'document')}.")
    if stale := len(health.stale):
        text = f"{count(stale, 'page')} could not be refreshed; the last good text stays."
        yield Concern("warn", "stale", text)


def _notes(health: SiteHealth, name: str) -> Iterator[Concern]:
    if health.running:
        yield Concern("info", "running", f"Run {health.running} is in progress.")
    if health.paused:
        yield Concern("info", "paused", f"Paused ({health.paused}) until `sitekb resume {name}`.")
    if health.state == "never run" and not health.running:
        start = f"run {name}" if health.site.seeds else f"ingest FILE --site {name}"
        yield Concern("info", "never run", f"Start it with `sitekb {start}`.")


def _alert(runs: list[Report], kind: Alert) -> str:
    return runs[0].alerts.get(kind, "") if runs else ""


def countdown(entry: Entry, site: Site) -> str:
    """Say when a page that is pending removal will be removed."""
    if not entry.pending_removal:
        return ""
    if entry.held:
        return "held until approved"
    runs_left = site.grace_runs - (entry.doubt.answer_runs if entry.doubt else 0)
    return f"removed after {count(max(1, runs_left), 'more run')} like this"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def iso_time(timestamp: float) -> str | None:
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%dT%H:%M:%SZ}" if timestamp else None
