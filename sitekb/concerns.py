"""What in a site's health needs attention, each with its next step. Pure."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from shared.corpus.reports import Alert, Report
from shared.reconcile.staleness import (
    expiry_warning,
    period,
)
from shared.run.watch import dropped_message
from sitekb.health import SiteHealth
from sitekb.wording import count, iso_time


@dataclass(frozen=True)
class Concern:
    level: Literal["bad", "warn", "info"]
    label: str
    text: str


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
