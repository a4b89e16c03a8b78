"""Failures in disguise: pages that look fine alone, and not beside the rest of their run. Pure."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from shared.codes import Code, Reason
from shared.corpus.manifest import INCONCLUSIVE, Entry, Outcome
from shared.corpus.receipt import Observation
from shared.corpus.versions import Version
from shared.site.seeds import is_detour

_NOTICE_PAGES = 3  # stored pages that one short text must replace


def reject_disguised_failures(
    known: Mapping[str, Entry], seen: Mapping[str, Observation]
) -> dict[str, Observation]:
    """Return, as rejections, the pages that turned into junk or a notice, or redirect to junk."""
    rejected = {}
    notices = _notices(known, seen)
    for url, observation in seen.items():
        if observation.outcome is Outcome.SKIPPED:  # out of scope, whatever it shows
            continue
        served = seen.get(observation.target, observation)
        new = _new_text(known.get(url), served)
        if new and not notices.isdisjoint((new.fingerprint, new.notice_hash)):
            reason = Reason(Code.NOTICE)
        elif doubt := _doubt(known.get(url), served):
            reason = doubt if served is observation else replace(observation.reason, cause=doubt)
        elif served is not observation and served.outcome in INCONCLUSIVE:
            reason = replace(observation.reason, cause=served.reason)
        elif served is not observation and new and is_detour(url, served.url):
            reason = Reason(Code.DETOUR, served.url)
        else:
            continue
        rejected[url] = replace(observation, outcome=Outcome.REJECTED, reason=reason)
    return rejected


def _doubt(entry: Entry | None, seen: Observation) -> Reason | None:
    """Say why a doubtful page may not replace a stored one, unless it is the same page still."""
    if not (seen.doubt and entry and (old := entry.version)) or seen.doubt.heading == old.heading:
        return None
    if (
        seen.version and old.notice_hash and seen.version.notice_hash == old.notice_hash
    ):  # only its title is new
        return None
    return Reason(Code.DOUBTFUL, cause=seen.doubt.reason)


def _new_text(entry: Entry | None, seen: Observation) -> Version | None:
    stored = entry.version.fingerprint if entry and entry.version else None
    return seen.version if seen.version and seen.version.fingerprint != stored else None


def _notices(known: Mapping[str, Entry], seen: Mapping[str, Observation]) -> set[str]:
    """Return the hashes of the texts that replaced many different pages."""
    stored = [known[url] for url in seen if url in known and known[url].published]
    most = max(2, len(stored) // 2 + 1)
    replaced: dict[tuple[str, int], set[str]] = defaultdict(set)
    for entry in stored:
        for mark, old, enough in _replacements(entry, known, seen, most):
            replaced[mark, enough].add(old)
    return {mark for (mark, enough), pages in replaced.items() if len(pages) >= enough}


def _replacements(
    entry: Entry, known: Mapping[str, Entry], seen: Mapping[str, Observation], most: int
) -> Iterator[tuple[str, str, int]]:
    """Yield a mark of the page's new text, one of its old text, and how many such make a notice."""
    served = seen.get(seen[entry.url].target, seen[entry.url])
    if not (old := entry.version) or not (new := _new_text(entry, served)):
        return
    if (
        entry.reason.code is Code.NOTICE
        and (new.notice_hash or new.digest) in entry.rejected_digests
    ):
        yield new.fingerprint, entry.url, 1  # it is still one when only a page or two show it
    elif served.url != entry.url:
        # Pages are often merged, or sent to the home page. But most of a site, to a new page?
        if not (served.url in known and known[served.url].published):
            yield new.fingerprint, entry.url, max(most, _NOTICE_PAGES)
    elif new.notice_hash:
        yield new.fingerprint, entry.url, min(most, _NOTICE_PAGES)
        if new.notice_hash != old.notice_hash:
            yield new.notice_hash, old.notice_hash or entry.url, min(most, _NOTICE_PAGES)
    else:
        yield new.fingerprint, entry.url, most
