"""Whether a stored page is still confirmed, and how near a doubt is to removing it. Pure."""

from datetime import timedelta

from shared.corpus.doubt import Answer
from shared.corpus.manifest import Entry
from shared.corpus.reports import CLOCK_SKEW
from shared.reconcile.page_state import REFUSED_DAYS, has_lasted
from shared.site.settings import Site

_TIME_TO_RUN = timedelta(hours=12)  # a run that is due must start and end before it confirms


def period(site: Site) -> timedelta:
    """Return how long a confirmation lasts. One does not last for ever, even with no schedule."""
    return site.every or timedelta(days=site.max_stale_days)


def confirmed_at(entry: Entry, now: float) -> float:
    """Return when the text was last confirmed, or 0. A date in the future confirms nothing."""
    return entry.good_at if entry.good_at <= now + CLOCK_SKEW.total_seconds() else 0


def is_unconfirmed(entry: Entry, site: Site, now: float) -> bool:
    lasts = period(site)
    return now - confirmed_at(entry, now) > (lasts + min(lasts, _TIME_TO_RUN)).total_seconds()


def is_in_doubt(entry: Entry) -> bool:
    return bool(entry.doubt) or entry.held or entry.stale


def is_expiring(entry: Entry, site: Site, now: float) -> bool:
    """Tell whether a failing page is halfway to its removal, or the next run could remove it."""
    if not (doubt := entry.doubt) or not entry.published or entry.pending_removal:
        return False
    if has_lasted(site.max_stale_days / 2, doubt.since, now):
        return True
    # With no schedule, the next run is taken to come as late as the first that failed.
    last_gap = max(0, doubt.since - entry.good_at) if entry.good_at else 0
    next_run = now + (site.every.total_seconds() if site.every else last_gap)
    if doubt.runs + 1 < site.grace_runs:
        return False
    is_refused_again = doubt.answer is Answer.REFUSED and doubt.answer_runs > 1
    return has_lasted(site.max_stale_days, doubt.since, next_run) or (
        is_refused_again and has_lasted(REFUSED_DAYS, doubt.answer_since, next_run)
    )


def expiry_warning(expiring: list[Entry]) -> str:
    first = min(expiring, key=lambda entry: (entry.good_at, entry.url))
    return (
        f"Stale pages that will be removed if they go on failing: {len(expiring):,}, "
        f"such as {first.url} ({str(first.reason).rstrip('.')})."
    )
