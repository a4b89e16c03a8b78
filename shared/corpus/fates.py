"""Telling an address that was rightly left out from one that failed. Pure."""

from enum import StrEnum

from shared.codes import Code
from shared.corpus.manifest import INCONCLUSIVE, Entry, Outcome

# The site answered as it meant to, and there is nothing to store.
_NOTHING_TO_STORE = (Code.NOT_A_PAGE, Code.EMPTY, Code.LOGIN, Code.LOCKED)


class Fate(StrEnum):
    STORED = "stored"
    LEFT_OUT = "left-out"
    FAILED = "failed"  # even if its last good text is still a document
    QUEUED = "queued"


def fate(entry: Entry) -> Fate:
    if entry.outcome in INCONCLUSIVE:
        is_right = entry.outcome is Outcome.REJECTED and entry.reason.code in _NOTHING_TO_STORE
        return Fate.LEFT_OUT if is_right and not entry.published else Fate.FAILED
    if entry.published:
        return Fate.STORED
    return Fate.QUEUED if entry.outcome is Outcome.QUEUED else Fate.LEFT_OUT
