"""What each observation means, beside the stored page and the rest of its run. Pure."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from shared.codes import Code, Reason
from shared.corpus.doubt import Answer
from shared.corpus.manifest import INCONCLUSIVE, Entries, Entry, Outcome
from shared.corpus.receipt import Observation
from shared.corpus.suspect_text import find_notices, suspicion_of
from shared.site.seeds import is_login

ERROR_PAGES = (Code.SERVER_ERROR, Code.MAINTENANCE, Code.SHELL)
_ANSWERS = {
    **dict.fromkeys([Code.DEAD_PAGE, Code.NOT_FOUND, Code.MOVED_AWAY, Code.ABSENT], Answer.GONE),
    **dict.fromkeys([Code.LOCKED, Code.LOGIN, Code.UNLINKED], Answer.GONE),
    **dict.fromkeys([Code.BLOCKED, Code.MOVED_FOR_NOW, Code.FILE_HOST], Answer.REFUSED),
    **dict.fromkeys([*ERROR_PAGES, Code.EMPTY, Code.NOT_A_PAGE], Answer.SUSPECT),
    **dict.fromkeys([Code.DOUBTFUL, Code.CUT_OFF, Code.HOLLOW, Code.NOTICE], Answer.SUSPECT),
    **dict.fromkeys([Code.SCAN, Code.NEEDS_PASSWORD, Code.NO_TEXT, Code.WEB_PAGE], Answer.SUSPECT),
}


@dataclass(frozen=True, slots=True)
class Look:
    answer: Answer
    seen: Observation


def interpret(before: Entries, seen: Mapping[str, Observation]) -> dict[str, Look]:
    notices = find_notices(before, seen)
    looks = {
        url: _look(before.get(url), each, url in notices)
        for url, each in seen.items()
        if each.outcome is not Outcome.REDIRECT
    }
    for url, each in seen.items():
        entry = before.get(url)
        led_to = entry.stands_for if entry and not entry.version else ""
        if each.outcome is Outcome.REDIRECT:
            looks[url] = _redirect(entry, each, looks.get(each.target), before.get(each.target))
        elif each.outcome in INCONCLUSIVE and led_to in before and _is_unfetched(seen.get(led_to)):
            # A page that is fetched through a redirect shares the failure of that fetch.
            looks[led_to] = _look(None, replace(each, url=led_to), is_notice=False)
    return looks


def _answer(code: Code, *, is_temporary: bool) -> Answer:
    """What lies behind a temporary redirect does not speak for the page, unless it is a login."""
    answer = _ANSWERS.get(code, Answer.FAILED)
    is_weak = is_temporary and answer is not Answer.FAILED and code is not Code.LOGIN
    return Answer.REFUSED if is_weak else answer


def _is_unfetched(seen: Observation | None) -> bool:
    return seen is None or seen.reason.code is Code.ABSENT


def _look(entry: Entry | None, seen: Observation, is_notice: bool) -> Look:
    if seen.outcome in (*INCONCLUSIVE, Outcome.GONE):
        return Look(_answer(seen.reason.code, is_temporary=seen.is_temporary), seen)
    old, new = entry and entry.version, seen.version or seen.unstored
    if seen.outcome is Outcome.PAGE and not (old or new):
        return Look(
            Answer.FAILED, replace(seen, outcome=Outcome.FAILED, reason=Reason(Code.NOT_MODIFIED))
        )
    if new and seen.outcome is not Outcome.SKIPPED:
        is_still_listing = entry and entry.outcome is Outcome.LISTING and new.signs  # of any length
        reason = suspicion_of(old, new, seen) if old and not is_still_listing else None
        earlier = entry and entry.doubt and entry.doubt.version
        if is_notice:
            reason = Reason(Code.HOLLOW if old and old.heading == new.heading else Code.NOTICE)
        elif earlier and new.notice_hash and earlier.notice_hash == new.notice_hash:
            # It is still one when only a page or two show it.
            reason = reason or Reason(Code.NOTICE)
        if reason:
            cause = seen.suspicion and seen.suspicion.cause
            is_lock = cause and cause.code is Code.LOGIN  # which stays one, whatever else varies
            return _suspect(seen, reason, Code.LOGIN.value if is_lock else new.fingerprint)
    return Look(Answer.GOOD if seen.outcome is Outcome.PAGE else Answer.WITHDRAWN, seen)


def _suspect(seen: Observation, reason: Reason, text_hash: str) -> Look:
    return Look(
        Answer.SUSPECT, replace(seen, outcome=Outcome.REJECTED, reason=reason, text_hash=text_hash)
    )


def _redirect(
    entry: Entry | None, seen: Observation, served: Look | None, target: Entry | None
) -> Look:
    """`served` is what the redirect's target answered, if it was fetched."""
    shown = served.seen if served else seen
    old, new = (
        entry and entry.version,
        shown.version or shown.unstored or (target and target.version),
    )
    is_same_text = old and new and old.fingerprint == new.fingerprint
    if is_same_text and served and served.answer is Answer.GOOD:
        return Look(Answer.REFUSED if seen.is_temporary else Answer.RENAMED, seen)
    if is_login(seen.url, seen.target):
        return Look(Answer.GONE, seen)
    if shown.outcome in INCONCLUSIVE:
        reason = replace(seen.reason, cause=shown.reason)
        rejected = replace(seen, outcome=Outcome.REJECTED, reason=reason, text_hash=shown.text_hash)
        return Look(_answer(shown.reason.code, is_temporary=seen.is_temporary), rejected)
    if seen.is_temporary:
        return Look(Answer.REFUSED, seen)
    if shown.suspicion and new:
        return _suspect(seen, replace(seen.reason, cause=shown.suspicion), new.fingerprint)
    return Look(Answer.GONE, seen)
