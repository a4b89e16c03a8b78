"""Where a run stands, as its tasks, its logs, `status` and `run --stack` all show it."""

from dataclasses import dataclass, field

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
    Phase.CHECK_LOGIN: "Checking the login",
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
    wave: int | None = None  # while one is fetched or normalized
    snapshot_id: str | None = None  # that wave's, at Bright Data
    counts: dict[str, int] = field(default_factory=dict)  # empty if the run has not begun

    @staticmethod
    def of(run: Run) -> "Position":
        counts = {"fetches": run.fetches_so_far, "fetches_expected": run.fetches_expected}
        counts |= {name: getattr(run.report, name) for name in _FROM_REPORT}
        if run.phase in (Phase.FETCH, Phase.AWAIT_RECEIPTS):
            return Position(run.phase, run.wave, run.progress.snapshot_id, counts)
        return Position(run.phase, counts=counts)

    def __str__(self) -> str:
        activity, counts = _ACTIVITIES[self.phase], self.counts
        if self.wave is not None:
            activity += f" wave {self.wave}"
        if self.snapshot_id:
            activity += f", snapshot {self.snapshot_id}"
        parts = [f"{counts[n]:,} {n.replace('_', ' ')}" for n in _FROM_REPORT if counts.get(n)]
        if self.wave is not None and counts["fetches_expected"]:
            parts.insert(0, f"{counts['fetches']:,} of {counts['fetches_expected']:,} fetched")
        return f"{activity} ({', '.join(parts)})" if parts else activity
