"""What each run did, kept for status, charts and alarms."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import BaseModel

from shared.codes import Reason
from shared.store import codec
from shared.store.base import Store
from shared.store.keys import RunKeys, SiteKeys, run_time

Action = Literal[
    "crawl",
    "second-look",
    "refresh",
    "ingest",
    "reprocess",
    "approve",
    "rollback",
    "forget",
    "unforget",
    "retire",
    "sync",
]
FETCHING: tuple[Action, ...] = ("crawl", "second-look", "refresh")
Alert = Literal[
    "RunsFailed", "RunsHeld", "SyncsFailed", "BudgetReached", "EvaluationsFailed", "StalePages"
]

CLOCK_SKEW = timedelta(hours=1)  # a date that is further ahead came from a wrong clock

_MAX_PROBLEMS = 50
_ADVICE: dict[Alert, str] = {
    "RunsHeld": " If that is right: sitekb approve {}",
    "SyncsFailed": " To try again now: sitekb sync {}",
    "EvaluationsFailed": " To undo the last change: sitekb rollback {}",
    "StalePages": " To see which, and when: sitekb status {}",
}


@dataclass(frozen=True, slots=True)
class Change:
    action: Literal["add", "change", "remove", "hold"]
    url: str
    reason: Reason
    before: str = ""  # names of versions
    after: str = ""


class Refreshed(BaseModel, defer_build=True):
    """What a refresh made of one address."""

    url: str
    result: Literal["added", "changed", "unchanged", "removed", "no document", "held", "not taken"]
    reason: str


class Report(codec.Stored):
    run_id: str = ""
    site: str = ""
    action: Action = "crawl"
    dry_run: bool = False
    status: Literal["ok", "held", "failed"] = "ok"
    error: str = ""
    seconds: float = 0
    # The `settings_source` that named the site: empty if none did, and None in format 1.
    configured_in: str | None = None

    # What became of this run's records.
    fetched: int = 0
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    duplicates: int = 0
    listings: int = 0
    views: int = 0
    rejected: int = 0
    noindex: int = 0  # of the rejected, as are the unusable. The rest had nothing to store.
    unusable: int = 0
    failed: int = 0
    gone: int = 0
    skipped: int = 0
    incomplete: bool = False  # some records could not be read, or some pages were left for later
    pages: list[Refreshed] = []  # of a refresh

    # How the site stands afterwards.
    documents: int = 0
    stale: int = 0
    pending_removal: int = 0
    held: int = 0
    queued: int = 0

    sync: Literal["not needed", "ok", "failed"] = "not needed"
    hit_rate: float | None = None

    paid_requests: int = 0
    fetching_usd: float = 0
    model_usd: float = 0  # for extracting the graph's facts
    embedding_usd: float = 0
    # What `refresh = "changed"` saved, or would have saved and missed.
    changed_saves_fetches: int = 0
    changed_saves_usd: float = 0
    changed_misses: int = 0

    problems: list[str] = []
    alerts: dict[Alert, str] = {}

    @property
    def failed_to_run(self) -> bool:
        """It failed, and not only in its sync."""
        return self.status == "failed" and ("RunsFailed" in self.alerts or self.sync != "failed")

    def fail(self, error: str) -> None:
        """Record the first cause, which is the one that a reader needs."""
        self.status, self.error = "failed", self.error or error
        self.alerts["RunsFailed"] = self.error

    @classmethod
    def of_failure(cls, site: str, error: str) -> "Report":
        """Describe a run that could not even start."""
        report = cls(site=site)
        report.fail(error)
        return report

    def advised_alerts(self, flags: str) -> dict[Alert, str]:
        """Return each alert with the command that deals with it. `flags` select the corpus."""
        advice = _ADVICE if self.hit_rate is not None else _ADVICE | {"EvaluationsFailed": ""}
        return {
            alert: text + advice.get(alert, "").format(self.site + flags)
            for alert, text in self.alerts.items()
        }

    def for_display(self, flags: str) -> dict[str, Any]:
        shown = self.model_dump(exclude={"format", "configured_in"})
        return shown | {"alerts": self.advised_alerts(flags)}

    def note(self, *problems: str) -> None:
        self.problems = list(dict.fromkeys([*self.problems, *problems]))[:_MAX_PROBLEMS]


def is_future(run_id: str, now: datetime) -> bool:
    return bool(run_id) and run_time(run_id) > now + CLOCK_SKEW


def recent_reports(store: Store, site: str, now: datetime | None = None) -> Iterator[Report]:
    """Yield a site's runs, newest first, without its dry runs and those dated after `now`."""
    for key in sorted(store.keys(SiteKeys(site).reports), reverse=True):
        try:
            report = codec.load(store, key, Report)
        except codec.Damaged:
            continue  # it is only history
        if report and not report.dry_run and not (now and is_future(report.run_id, now)):
            yield report


def save_changes(store: Store, site: str, run_id: str, changes: list[Change]) -> None:
    store.put(RunKeys(site, run_id).changes, codec.pack([codec.Stored(), *changes]))


def read_changes(store: Store, site: str, run_id: str) -> Iterator[Change]:
    """Yield a run's plan. Nothing is left of it once the run's files have expired."""
    key = RunKeys(site, run_id).changes
    if file := store.open(key):
        with codec.lines(file, key) as lines:
            codec.decode(next(lines), codec.Stored)
            yield from (codec.decode(line, Change) for line in lines)
