"""What a site's recent runs changed, with as many diffs as its share allows."""

from dataclasses import dataclass
from functools import partial

from shared.corpus.reports import Change, Report, read_changes
from shared.corpus.versions import load_version
from shared.store.base import Store, in_parallel
from sitekb.report.diffs import Diff, compare

RUNS_LISTED = 6
LISTED_PER_ACTION = 40
MAX_COMPARED_BYTES = 2**20

_ORDER = ("hold", "change", "remove", "add")


@dataclass(frozen=True)
class RunChanges:
    run: Report
    totals: dict[str, int]  # by action
    changes: list[Change]  # none once the run's files have expired
    diffs: dict[Change, Diff | str]  # or why there is none
    urls: dict[str, list[str]]  # of all its changes, by action


def recent_changes(store: Store, runs: list[Report], max_diffs: int) -> list[RunChanges]:
    """List the changes of the latest runs that made any. The newest get the diffs."""
    listed = []
    for run in [run for run in runs if _totals(run)][:RUNS_LISTED]:
        changes, urls = _read(store, run)
        edits = [change for change in changes if change.action == "change"][:max_diffs]
        max_diffs -= len(edits)
        diffs = in_parallel(store, partial(_diff, store, run.site), edits)
        by_edit = dict(zip(edits, diffs, strict=True))
        listed.append(RunChanges(run, _totals(run), changes, by_edit, urls))
    return listed


def _totals(run: Report) -> dict[str, int]:
    totals = zip(_ORDER, (run.held, run.changed, run.removed, run.added), strict=True)
    return {action: total for action, total in totals if total}


def _read(store: Store, run: Report) -> tuple[list[Change], dict[str, list[str]]]:
    """Return the first changes of each action, and the addresses of all."""
    urls: dict[str, list[str]] = {action: [] for action in _totals(run)}
    first = []
    for change in read_changes(store, run.site, run.run_id):
        if change.action in urls:
            urls[change.action].append(change.url)
            if len(urls[change.action]) <= LISTED_PER_ACTION:
                first.append(change)
    return sorted(first, key=lambda change: _ORDER.index(change.action)), urls


def _diff(store: Store, site: str, change: Change) -> Diff | str:
    before = load_version(store, site, change.before)
    after = load_version(store, site, change.after) if before else None
    if not (before and after):
        return "that text is no longer kept"
    if max(len(before.document), len(after.document)) > MAX_COMPARED_BYTES:
        return "it is too large to compare"
    diff = compare(before, after)
    return diff if diff.rows else "only in its blank lines"
