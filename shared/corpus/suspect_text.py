"""Whether a new text may replace a stored one at once. Pure."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from shared.clean.hashes import body_hash
from shared.codes import Code, Reason
from shared.corpus.manifest import Entries
from shared.corpus.receipt import Observation
from shared.corpus.versions import Version

_HOLLOW_SHARE = 1 / 3  # of the stored text's size
_MIN_BYTES_TO_HOLLOW = 200
_ONLY_A_HEADING = body_hash("")
_NOTICE_PAGES = 3  # different stored pages that one short text must replace
_CLOCK_SLACK_SECONDS = 300


def suspicion_of(old: Version, new: Version, seen: Observation) -> Reason | None:
    if new.fingerprint == old.fingerprint:
        return None
    has_shrunk = (
        old.size_bytes >= _MIN_BYTES_TO_HOLLOW and new.size_bytes < old.size_bytes * _HOLLOW_SHARE
    )
    is_emptied = new.body_hash == _ONLY_A_HEADING != old.body_hash
    # A page about errors reads like one in every edition.
    reads_like_error = seen.suspicion and not (old.doubtful and old.heading == new.heading)
    if reads_like_error and old.heading != new.heading:
        return seen.suspicion
    if has_shrunk or is_emptied:
        return Reason(Code.HOLLOW)
    return seen.suspicion if reads_like_error else None


def find_notices(before: Entries, seen: Mapping[str, Observation]) -> set[str]:
    """Return the addresses that show one text which has replaced many different pages."""
    stored = [url for url in seen if url in before and before[url].published]
    most = max(2, len(stored) // 2 + 1)
    showing: dict[str, list[str]] = defaultdict(list)
    replaced: dict[str, set[str]] = defaultdict(set)
    enough: dict[str, int] = {}
    for url, each in seen.items():
        old, new = before[url].version if url in before else None, each.version or each.unstored
        if new and not (old and _is_same_wording(old, new)):
            for name, old_name in zip(_names(new, old), _names(old or new, new), strict=True):
                showing[name].append(url)
                replaced[name].update([old_name] if old and old_name != name else [])
                enough[name] = min(most, _NOTICE_PAGES) if new.notice_hash else most
    found = {
        url for name in showing if len(replaced[name]) >= enough[name] for url in showing[name]
    }
    # Pages are often merged, or sent to the home page. But most of a site, to a new page?
    for target, pages in Counter(seen[url].target for url in stored).items():
        if pages >= max(most, _NOTICE_PAGES) and not (
            target in before and before[target].published
        ):
            found.add(target)
    return found


def _is_same_wording(old: Version, new: Version) -> bool:
    """Tell whether at most a page's figures have changed, as when prices are made equal."""
    has_figures = new.body_hash != new.notice_hash
    is_same_form = (old.heading, old.notice_hash) == (new.heading, new.notice_hash)
    return old.fingerprint == new.fingerprint or (has_figures and is_same_form)


def _names(text: Version, other: Version | None) -> Iterator[str]:
    """Name a text in the two ways in which a notice is the same from page to page."""
    # Word for word, under whatever heading.
    yield text.body_hash or text.fingerprint
    # Or but for ids and times, under one heading or under the page's own.
    heading = "" if other and other.heading == text.heading else text.heading
    yield f"{text.notice_hash or text.fingerprint}/{heading}"


def recorded_at(seen: Observation, now: float) -> float:
    """Return when a record was fetched, or 0 if it does not say so believably."""
    try:
        date = datetime.fromisoformat(seen.timestamp)
        when = date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return 0
    return when if 0 < when <= now + _CLOCK_SLACK_SECONDS else 0
