"""What an address has given, in this run or an earlier one, as far as the frontier cares. Pure."""

from enum import StrEnum, auto

from shared.clean.extract import CLEANER_VERSION
from shared.codes import Code
from shared.corpus.manifest import Entry, Outcome
from shared.corpus.receipt import Observation
from shared.corpus.signs import EMPTY_LISTING, Kind
from shared.site.settings import Site
from shared.urls import short_hash


class Gave(StrEnum):
    PAGE = auto()
    LINKS = auto()  # nothing to store, but links to follow: a listing, or a noindex page
    ALIAS = auto()  # another address's page, as a redirect, a duplicate or a view
    NOTHING = auto()  # a login, a form, a file
    DEAD = auto()  # which says little of the other addresses of its shape
    FAILED = auto()


_BY_CODE = {
    Code.STORED: Gave.PAGE,
    **dict.fromkeys([Code.LISTING, Code.FOLLOW_ONLY, Code.NOINDEX, Code.EMPTY], Gave.LINKS),
    **dict.fromkeys([Code.REDIRECT, Code.DUPLICATE, Code.NEAR_DUPLICATE], Gave.ALIAS),
    **dict.fromkeys([Code.CANONICAL, Code.VIEW], Gave.ALIAS),
    **dict.fromkeys([Code.TOOL, Code.LOGIN, Code.LOCKED, Code.NOT_A_PAGE], Gave.NOTHING),
    **dict.fromkeys([Code.DEAD_PAGE, Code.NOT_FOUND, Code.MOVED_AWAY], Gave.DEAD),
}
# The other signs are too weak to go by until reconcile has confirmed them.
_BY_SIGN = {Kind.LISTING: Gave.LINKS, Kind.TOOL: Gave.LINKS, Kind.VIEW: Gave.ALIAS}
_CHANGE_NO_ANSWER = {
    *("name", "max_pages", "rate", "refresh", "every", "metadata", "golden", "min_hit_rate"),
    *("grace_runs", "max_stale_days", "max_removal_share", "max_removal_floor"),
    *("graph", "company", "crawlbase_usd_per_1000"),
}


def settings_name(site: Site) -> str:
    """Name all that decides what an address gives, besides the site itself."""
    settings = site.model_dump_json(exclude=_CHANGE_NO_ANSWER, exclude_defaults=True)
    return short_hash(f"{CLEANER_VERSION}{settings}", 6)


def gave_before(stored: Entry, settings: str) -> Gave | None:
    """Return None if it has to be fetched to know."""
    if stored.published:
        return Gave.PAGE
    if stored.fetched_with != settings or stored.doubt or stored.outcome is Outcome.PAGE:
        return None
    gave = _gave(stored)
    return None if gave is Gave.FAILED else gave


def gave_now(seen: Observation) -> Gave:
    """Judge one answer. Whether it is a duplicate shows only beside the others."""
    kinds = [sign.kind for sign in seen.version.signs] if seen.version else seen.draft_signs
    return next((_BY_SIGN[kind] for kind in kinds if kind in _BY_SIGN), _gave(seen))


def is_like_before(stored: Entry | None, seen: Observation) -> bool:
    """Tell whether a page has the same text, or the same signs, as when it was last judged."""
    if not stored or not (old := stored.version) or seen.outcome is not Outcome.PAGE:
        return False
    new = seen.version or old
    has_same_signs = [sign.kind for sign in old.signs] == [sign.kind for sign in new.signs]
    return new.digest == old.digest or (stored.outcome is Outcome.VIEW and has_same_signs)


def _gave(answer: Entry | Observation) -> Gave:
    if answer.reason.detail == EMPTY_LISTING:
        return Gave.LINKS
    gave = _BY_CODE.get(answer.reason.code, Gave.FAILED)
    return Gave.NOTHING if gave is Gave.LINKS and answer.is_dead_end else gave
