"""A site's health: the facts that `status` and `report` show, and what needs attention."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from typing import Literal

from shared.codes import Reason
from shared.corpus.change_feed import has_unsynced_writes, is_behind
from shared.corpus.doubt import Answer
from shared.corpus.manifest import Entry, Manifest, Outcome, load_manifest
from shared.corpus.pause import paused_because
from shared.corpus.reports import Alert, Report, recent_reports
from shared.corpus.sync_state import last_syncs
from shared.errors import SitekbError
from shared.reconcile.page_state import REFUSED_DAYS
from shared.reconcile.staleness import (
    expiry_warning,
    is_expiring,
    is_in_doubt,
    is_unconfirmed,
    period,
)
from shared.run.attempts import lock_holder
from shared.run.consumers import consumers_of
from shared.run.position import Position
from shared.run.services import Services
from shared.run.site_settings import dropped_after, with_period
from shared.run.state import load_run
from shared.run.watch import dropped_message, is_overdue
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


def concerns(health: SiteHealth, flags: str = "") -> list[Concern]:
    """List what an operator should know, the worst first. `flags` go on suggested commands."""
    name = health.site.name + flags
    warnings = [*_warnings(health, name, flags), *_page_warnings(health, name)]
    return [*_faults(health, name, flags), *warnings, *_notes(health, name)]


def _faults(health: SiteHealth, name: str, flags: str) -> Iterator[Concern]:
    if health.state == "unreadable":
        yield Concern("bad", "unreadable", health.error)
    if health.state == "lost":
        text = f"Its state is lost. `sitekb sync {name}` or any run recovers it from the documents."
        yield Concern("bad", "state lost", text)
    if health.killed:
        text = f"Run {health.killed} was stopped before it ended. The next run repairs that."
        yield Concern("bad", "interrupted", text)
    whole = [health.last_whole] if health.last_whole else []
    if text := _alert(whole, "RunsFailed"):
        yield Concern("bad", "failed", f"{text} To try again: {_next_run(health, name)}.")
    if held := health.held:
        text = f"Removing {count(held, 'page')} needs approval: `sitekb approve {name}`."
        yield Concern("bad", "held", text)
    if text := _alert(whole, "BudgetReached"):
        yield Concern("bad", "over budget", text)
    synced = [run for run in health.runs if run.sync == "ok"]
    if _alert(synced, "EvaluationsFailed"):
        yield Concern("bad", "poor answers", synced[0].advised_alerts(flags)["EvaluationsFailed"])


def _warnings(health: SiteHealth, name: str, flags: str) -> Iterator[Concern]:
    if health.dropped:
        yield Concern("warn", "not configured", dropped_message(health.site.name, flags))
    if health.sync_owed and not health.running:
        cause = _alert([run for run in health.runs if run.sync != "not needed"], "SyncsFailed")
        text = f"{cause or 'The index is behind the documents.'} Now: `sitekb sync {name}`."
        yield Concern("warn", "sync owed", text)
    if health.overdue:
        yield Concern("warn", "overdue", f"It has missed two refreshes: `sitekb run {name}`.")
    if refused := len(health.refused):
        yield Concern("warn", "refused", f"The index refused {count(refused, 'document')}.")


def _page_warnings(health: SiteHealth, name: str) -> Iterator[Concern]:
    which, run = f"`sitekb status {name}` lists them", _next_run(health, name)
    if stale := len(health.stale):
        text = f"{count(stale, 'page')} could not be refreshed; the last good text stays for now."
        alert = f" {expiry_warning(health.expiring)}" if health.expiring else ""
        yield Concern("warn", "stale", f"{text}{alert} {which}.")
    if leaving := sum(not entry.held for entry in health.pending):
        text = (
            f"{leaving:,} of {count(health.pages, 'page')} seemed gone at the last look. If that "
            f"goes on, they are removed or held for approval. {which}; to look again now: {run}."
        )
        yield Concern("warn", "pending removal", text)
    if health.paused:  # which is why nothing is fetched
        return
    if unconfirmed := len(health.unconfirmed):
        hours = round(period(health.site).total_seconds() / 3600)
        within = count(hours, "hour") if hours % 24 else count(hours // 24, "day")
        text = f"Not confirmed within {within}: {count(unconfirmed, 'page')}. Now: {run}."
        yield Concern("warn", "unconfirmed", text)
    if health.queued and health.site.seeds:
        enough = max(2 * health.site.max_pages, len(health.entries))
        text = (
            f"The last crawl left {count(health.queued, 'page')} queued. Later runs go on from "
            f"there, or raise max_pages: `sitekb run {name} --max-pages {enough}`."
        )
        yield Concern("warn", "incomplete", text)


def _next_run(health: SiteHealth, name: str) -> str:
    if not health.site.seeds:
        return f"`sitekb ingest FILE --site {name}`"
    return f"{f'`sitekb resume {name}`, then ' if health.paused else ''}`sitekb run {name}`"


def _notes(health: SiteHealth, name: str) -> Iterator[Concern]:
    if health.running:
        text = f"Run {health.running} is in progress."
        if health.position:
            text += f" {health.position}, since {iso_time(health.phase_began)}."
        yield Concern("info", "running", text)
    if health.paused:
        yield Concern("info", "paused", f"Paused ({health.paused}) until `sitekb resume {name}`.")
    if health.state == "never run" and not health.running:
        yield Concern("info", "never run", f"Start it with {_next_run(health, name)}.")


def _alert(runs: list[Report], kind: Alert) -> str:
    return runs[0].alerts.get(kind, "") if runs else ""


def countdown(entry: Entry, site: Site) -> str:
    """Say when a page that is in doubt or held will lose its text."""
    if entry.held:
        return "held until approved"
    if not (doubt := entry.doubt) or not entry.published:
        return ""

    def runs_left(so_far: int) -> str:
        return count(max(1, site.grace_runs - so_far), "more run")

    def day(since: float, days: int) -> str:
        return f"{datetime.fromtimestamp(since + days * 86400, UTC):%Y-%m-%d}"

    if doubt.answer in (Answer.GONE, Answer.SUSPECT):
        fate = "replaced by its new text" if doubt.version else "removed"
        text = f"{fate} after {runs_left(doubt.answer_runs)} like this"
        if doubt.answer is Answer.GONE or doubt.runs == doubt.answer_runs:
            return text
        return f"{text}; if it keeps changing, removed from {day(doubt.since, site.max_stale_days)}"
    first_day, runs = day(doubt.since, site.max_stale_days), doubt.runs
    if doubt.answer is Answer.REFUSED and day(doubt.answer_since, REFUSED_DAYS) < first_day:
        first_day, runs = day(doubt.answer_since, REFUSED_DAYS), doubt.answer_runs
    least = f", and after {runs_left(runs)} at least" if site.grace_runs - runs > 1 else ""
    return f"removed if it still fails in a run on or after {first_day}{least}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def iso_time(timestamp: float) -> str | None:
    return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%dT%H:%M:%SZ}" if timestamp else None
