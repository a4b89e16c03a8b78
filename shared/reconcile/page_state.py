"""The state machine of one page: good, in doubt, or without text. Pure.

One bad answer only raises a doubt. What a page goes on answering ends it:

    GONE       after `grace_runs` runs in a row, it loses its text
    REFUSED    the same, once that has also lasted seven days
    SUSPECT    after `grace_runs` runs with the same text, that is taken as a fresh crawl takes it
    anything   after `max_stale_days` and `grace_runs` with no good answer, it loses its text
"""

from dataclasses import replace

from shared.corpus.doubt import Answer, Doubt
from shared.corpus.manifest import INCONCLUSIVE, STORED, Entry, Outcome
from shared.reconcile.answers import Look
from shared.site.settings import Site

REFUSED_DAYS = 7
_SLACK_SECONDS = 1800  # a weekly run does not start at the same second each week


def has_lasted(days: float, since: float, now: float) -> bool:
    return now - since >= days * 86400 - _SLACK_SECONDS


def after_look(entry: Entry, look: Look, now: float, recipe: str) -> Entry:
    seen = look.seen
    stands_for = entry.stands_for if seen.outcome in INCONCLUSIVE else seen.target
    entry = replace(entry, outcome=seen.outcome, reason=seen.reason, stands_for=stands_for)
    if look.answer in (Answer.WITHDRAWN, Answer.RENAMED) or not (entry.version or seen.version):
        entry = replace(entry, etag=seen.etag, last_modified=seen.last_modified)
        return replace(entry, version=None, file=None, doubt=None, source=seen.source)
    if look.answer is not Answer.GOOD:
        return replace(entry, doubt=_deepened(entry.doubt, look, now), file=seen.file or entry.file)
    if not seen.version:  # not modified
        return replace(entry, doubt=None)
    unchanged = seen.version.if_unchanged(entry.version)
    return replace(
        entry,
        version=unchanged or seen.version,
        doubt=None,
        lost_at=entry.lost_at if unchanged else 0,
        source=seen.source,
        file=seen.file,
        recipe=recipe,
        etag=seen.etag,
        last_modified=seen.last_modified,
    )


def _deepened(doubt: Doubt | None, look: Look, now: float) -> Doubt:
    seen = look.seen
    text_hash = seen.text_hash if look.answer is Answer.SUSPECT else ""
    first = Doubt(now, 1, look.answer, now, 1, text_hash, seen.version, seen.source)
    if not doubt:
        return first
    later = replace(first, since=doubt.since, runs=doubt.runs + 1)
    if (doubt.answer, doubt.text_hash) != (look.answer, text_hash):
        return later
    return replace(later, answer_since=doubt.answer_since, answer_runs=doubt.answer_runs + 1)


def is_confirmed(doubt: Doubt, now: float, site: Site) -> bool:
    if doubt.answer is Answer.FAILED or doubt.answer_runs < site.grace_runs:
        return False
    return doubt.answer is not Answer.REFUSED or has_lasted(REFUSED_DAYS, doubt.answer_since, now)


def is_expired(doubt: Doubt, now: float, site: Site) -> bool:
    return doubt.runs >= site.grace_runs and has_lasted(site.max_stale_days, doubt.since, now)


def end_doubt(entry: Entry, *, believed: bool) -> Entry:
    """Give up the stored text. If the latest answer is `believed`, its text takes that place."""
    doubt = entry.doubt
    entry = replace(entry, doubt=None, held=False, recipe="", source=doubt.source if doubt else "")
    if believed and doubt and doubt.version:
        good = replace(entry, outcome=Outcome.PAGE, reason=STORED, good_at=entry.fetched_at)
        return replace(good, version=doubt.version)
    return replace(entry, version=None, etag="", last_modified="")  # which were those of that text
