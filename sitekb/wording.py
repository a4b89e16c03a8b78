"""Phrases that several commands show. Pure."""

from datetime import UTC, datetime

from shared.corpus.doubt import Answer
from shared.corpus.manifest import Entry
from shared.reconcile.page_state import REFUSED_DAYS
from shared.site.settings import Site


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
