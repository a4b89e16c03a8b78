"""When a run's word is not enough: the site is failing, or too many pages would go. Pure."""

from collections.abc import Collection, Mapping

from shared.codes import Code
from shared.corpus.doubt import Answer
from shared.corpus.manifest import Entries
from shared.reconcile.answers import ERROR_PAGES, Look
from shared.reconcile.evidence import Evidence
from shared.reconcile.page_state import has_lasted
from shared.site.settings import Site

REMOVAL_WINDOW_DAYS = 7
_FEW_PAGES = 3
_FAILING = (Answer.FAILED, Answer.REFUSED)
_OF_A_WHOLE_SITE = (*ERROR_PAGES, Code.NOTICE, Code.LOCKED, Code.LOGIN, Code.NOT_A_PAGE)


def outage(before: Entries, looks: Mapping[str, Look], evidence: Evidence) -> str:
    """Say how the site has failed as a whole, if it has. Such a run is no evidence."""
    if evidence.action == "refresh":
        return ""
    if evidence.action == "second-look":
        healthy = _healthy(before, looks)
        if 2 * len(failed := [url for url in healthy if _is_down(looks[url])]) > len(healthy):
            return _failures(failed, len(healthy), looks)
    looks = _of_pages(before, looks, evidence)
    if any(look.answer is Answer.GOOD for look in looks.values()):
        return ""
    stored = [look for url, look in looks.items() if url in before and before[url].published]
    if evidence.action == "reprocess":
        stored = [look for look in stored if look.answer is Answer.WITHDRAWN]
    if not all(map(_is_down, stored)):
        return ""  # stored pages are gone, banned or hollow, which the removal limit judges
    if fetched := sorted(looks.keys() & evidence.seen.best.keys()):
        first = looks[next((url for url in fetched if _is_down(looks[url])), fetched[0])].seen
        return f"No page had usable content: {first.url} gave “{str(first.reason).rstrip('.')}”."
    if looks:
        return f"Nothing may be fetched: {min(looks)} is {looks[min(looks)].seen.reason}."
    if evidence.action == "reprocess":
        return "No stored record is left to process: crawl the site again."
    return "The delivery holds no records."


def mass_failure(before: Entries, looks: Mapping[str, Look], evidence: Evidence) -> str:
    """Say that most pages have newly failed, if so. Such a run counts, but removes nothing."""
    # Addresses that never had content, such as links into a members' area, may fail for ever.
    has_documents = any(entry.published for entry in before.values())
    looks = _of_pages(before, looks, evidence)
    judged = _healthy(before, looks) if has_documents else looks.keys() & evidence.seen.best.keys()
    failed = [url for url in judged if looks[url].answer in _FAILING]
    return _failures(failed, len(judged), looks) if _is_most(failed, len(judged)) else ""


def to_hold(
    before: Entries, after: Entries, losing: set[str], evidence: Evidence, site: Site
) -> set[str]:
    """Return the stored pages that must wait for approval. `losing` would lose their text now."""
    documents = [url for url, entry in before.items() if entry.published]
    earlier = [url for url in before if url not in losing and _counts_still(url, before, evidence)]
    total = len({*documents, *earlier})
    limit = max(site.max_removal_floor, site.max_removal_share * total)

    def is_too_many(urls: Collection[str], besides: int = 0) -> bool:
        return bool(urls) and (len(urls) + besides > limit or len(urls) == len(documents))

    doubts = {url: doubt for url in documents if (doubt := after[url].doubt)}
    runs = max(2, site.grace_runs)
    failing = {url for url, d in doubts.items() if d.answer in _FAILING and d.runs >= runs}
    if not (_is_most(failing, len(documents)) and is_too_many(failing)):
        failing = set()
    hollow = {url for url in doubts if after[url].reason.code in (Code.HOLLOW, Code.EMPTY)}
    hollow = hollow if is_too_many(hollow) else set()
    others = losing - failing - hollow
    besides = len(set(earlier) - failing - hollow)
    return failing | hollow | (others if is_too_many(others, besides) else set())


def _counts_still(url: str, before: Entries, evidence: Evidence) -> bool:
    """Tell whether an earlier run's removal or hold counts toward this run's limit.

    A run that `max_pages` cuts short sees a wipe only a slice at a time. So a removal counts for
    seven days, and also until a run has come round to its address again.
    """
    entry, is_seen = before[url], url in evidence.seen.best
    if not entry.lost_at:
        return entry.held and not is_seen
    planned = evidence.frontier.get(url)
    is_waiting = planned is not None and planned.state == "queued" and not is_seen
    return is_waiting or not has_lasted(REMOVAL_WINDOW_DAYS, entry.lost_at, evidence.now)


def _of_pages(before: Entries, looks: Mapping[str, Look], evidence: Evidence) -> Mapping[str, Look]:
    """A crawl is judged by its pages, if it has any: files often come from another server."""
    files = {url for url, planned in evidence.frontier.items() if planned.is_file}
    if evidence.action != "crawl" or not files:
        return looks
    pages = {url: look for url, look in looks.items() if url not in files}
    has_good = any(look.answer is Answer.GOOD for look in pages.values())
    return pages if has_good or _healthy(before, pages) else looks


def _healthy(before: Entries, looks: Mapping[str, Look]) -> list[str]:
    return [
        url for url in looks if url in before and before[url].published and not before[url].doubt
    ]


def _is_down(look: Look) -> bool:
    reason = look.seen.reason
    code = reason.cause.code if reason.code is Code.REDIRECT and reason.cause else reason.code
    return look.answer in _FAILING or code in _OF_A_WHOLE_SITE


def _is_most(failed: Collection[str], pages: int) -> bool:
    return len(failed) > max(_FEW_PAGES, pages // 2)


def _failures(failed: list[str], pages: int, looks: Mapping[str, Look]) -> str:
    first = looks[min(failed)].seen
    return f"{len(failed)} of {pages} pages failed, such as {first.url} ({first.reason})."
