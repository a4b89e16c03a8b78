"""Where a run stands, as its tasks, its logs, `status` and `run --stack` all show it."""

from dataclasses import dataclass

from shared.corpus.reports import Report
from shared.run.state import Phase, Run

_ACTIVITIES = {
    Phase.PREPARE: "Starting",
    Phase.FORGET: "Forgetting",
    Phase.SURVEY: "Reading robots.txt and sitemaps",
    Phase.FETCH: "Fetching",
    Phase.AWAIT_RECEIPTS: "Normalizing",
    Phase.READ_REMAINING: "Reading the remaining files",
    Phase.LEARN: "Learning the boilerplate",
    Phase.REFETCH: "Choosing pages to fetch again",
    Phase.RECLEAN: "Cleaning",
    Phase.COMMIT: "Reconciling",
    Phase.APPLY: "Writing documents",
    Phase.SYNC: "Indexing",
    Phase.EVALUATE: "Evaluating",
    Phase.FINISH: "Finishing",
    Phase.DONE: "Done",
}
_FROM_REPORT = ("paid_requests", "added", "changed", "removed", "failed")


@dataclass(frozen=True)
class Position:
    phase: Phase
    wave: int | None  # while one is fetched or normalized
    snapshot_id: str | None  # that wave's, at Bright Data
    counts: dict[str, int]

    @staticmethod
    def from_report(phase: Phase, report: Report) -> "Position":
        """Describe a run that has not begun, or has been ended from outside."""
        counts = dict.fromkeys(("fetches", "fetches_expected"), report.fetched)
        return Position(phase, None, None, counts | {n: getattr(report, n) for n in _FROM_REPORT})

    @staticmethod
    def of(run: Run) -> "Position":
        counts = Position.from_report(run.phase, run.report).counts
        counts |= {"fetches": run.fetches_so_far, "fetches_expected": run.fetches_expected}
        if run.phase in (Phase.FETCH, Phase.AWAIT_RECEIPTS):
            return Position(run.phase, run.wave, run.progress.snapshot_id, counts)
        return Position(run.phase, None, None, counts)

    def __str__(self) -> str:
        activity, counts = _ACTIVITIES[self.phase], self.counts
        if self.wave is not None:
            activity += f" wave {self.wave}"
        if self.snapshot_id:
            activity += f", snapshot {self.snapshot_id}"
        parts = [f"{counts[n]:,} {n.replace('_', ' ')}" for n in _FROM_REPORT if counts[n]]
        if self.wave is not None and counts["fetches_expected"]:
            parts.insert(0, f"{counts['fetches']:,} of {counts['fetches_expected']:,} fetched")
        return f"{activity} ({', '.join(parts)})" if parts else activity
