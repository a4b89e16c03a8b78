"""What a run may believe of a site with a login. Pure.

An expired login looks like locked, missing or shortened pages. So those are evidence only while a
private page answers: one that shows more with the login than without.
"""

from collections.abc import Mapping
from dataclasses import replace

from shared.codes import Code
from shared.corpus.manifest import Entries
from shared.corpus.receipt import Observation
from shared.reconcile.answers import Look
from shared.reconcile.evidence import Evidence, Observations
from shared.site.seeds import is_login
from shared.urls import origin

PRIVATE_SHARE = 0.1  # of a page's words, which only the login shows
MIN_NEW_WORDS = 15  # "your session has expired" is also shown only with a login


def is_much(private_words: int, words: int, *, is_new: bool) -> bool:
    """Does the login show enough of a page to count? `is_new` if that text is not yet stored."""
    return private_words > max(PRIVATE_SHARE * words, MIN_NEW_WORDS if is_new else 0)


def first_lock(before: Entries, looks: Mapping[str, Look]) -> str | None:
    """Return an address that asks for a login, a stored one if there is any."""
    stored = {url for url, entry in before.items() if entry.version}
    locked = (url for url, look in looks.items() if _is_lock(look.seen, is_stored=url in stored))
    return min(locked, key=lambda url: (url not in stored, url), default=None)


def _is_lock(seen: Observation, *, is_stored: bool) -> bool:
    codes = {reason.code for reason in (seen.reason, seen.reason.cause) if reason}
    if Code.LOGIN in codes:  # any site may link to its own login form
        return is_stored or not is_login(origin(seen.url), seen.url)
    is_sent_to_login = bool(seen.target) and is_login(seen.url, seen.target)
    return is_sent_to_login or bool(codes & {Code.LOCKED, Code.BLOCKED})


def without_login(before: Entries, evidence: Evidence) -> Evidence:
    """Return what is left of a run in which no private page answered.

    No address rests on its answer. If the run has failed, any new text may be a teaser.
    """

    def is_new(seen: Observation) -> bool:
        old = before[seen.url].version if seen.url in before else None
        return bool(seen.version and not (old and old.digest == seen.version.digest))

    kept = {url: seen for url, seen in evidence.seen.best.items() if not is_new(seen)}
    return replace(
        evidence, settings="", seen=Observations(kept) if evidence.error else evidence.seen
    )
