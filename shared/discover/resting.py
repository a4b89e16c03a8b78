"""Which addresses that gave nothing are left unfetched, which are audited, and what wakes them.

Pure.
"""

import math
import re
from collections import defaultdict
from collections.abc import Mapping

from shared.codes import Code
from shared.corpus.manifest import Entry
from shared.discover.address_words import read_address
from shared.discover.frontier_entry import QUEUED, FrontierEntry
from shared.discover.sampling import Entries, Samples, is_listing, leading_to
from shared.discover.shapes import shape
from shared.discover.yields import Gave
from shared.urls import short_hash

MAX_REST_SECONDS = 30 * 86400
MIN_AUDITS = 2
AUDIT_SHARE = 0.05  # of the number of stored pages

_PAGE_ONE = re.compile(r"[?&](?:paged?|pg|start|offset)=[01](?:&|$)|/page/1/?$")


def let_rest(entries: Entries, known: Mapping[str, Entry], now: float) -> None:
    """Take out of the queue what gave nothing last time, unless there is a reason to look."""
    pages = [url for url, entry in entries.items() if entry.is_stored]
    leading = leading_to(entries, pages)
    of_pages = set(map(shape, pages))
    fruitful = of_pages | set(map(shape, leading))
    samples = Samples(entries, leading)
    of_listings = set(map(shape, _listings(entries, pages)))

    def may_rest(url: str, entry: FrontierEntry, stored: Entry) -> bool:
        is_alias = entry.gave is Gave.ALIAS
        if is_alias and stored.version and not _is_sound(known.get(stored.stands_for)):
            return False
        if shape(url) not in of_pages and _is_second_address(entries, url):
            return True
        if shape(url) in fruitful:  # only a path's further tokens are barren in such a shape
            return is_alias and samples.is_barren(url)
        if is_alias:
            return bool(entry.look) or not _is_edition(url, stored.stands_for)
        return shape(url) not in of_listings  # even a dead one, which may only be empty

    for url, stored in known.items():
        entry = entries[url]
        if entry.state != "queued" or not entry.gave or entry.is_wanted or url in leading:
            continue
        is_recent = 0 <= now - stored.fetched_at < MAX_REST_SECONDS
        if (is_recent or samples.is_barren(url)) and may_rest(url, entry, stored):
            entry.state = "resting"
    for entry in entries.values():
        if entry.state == "queued" and entry.gave:
            entry.is_wanted = True


def _listings(entries: Entries, pages: list[str]) -> set[str]:
    """Return the listings that may be alone in linking to a new page.

    Whatever a forum's member has posted is also in its lists of topics.
    """
    lists = {url for url in entries if is_listing(entries, url)}
    of_members = {url for url in lists if read_address(url).is_profile}
    is_forum = of_members and 2 * sum(read_address(url).is_thread for url in pages) > len(pages)
    return lists - of_members if is_forum else lists


def _first_page(url: str) -> str:
    """Return `/blog/` for `/blog/?page=1`, and nothing for an address that names no such page."""
    return read_address(url).first_page if _PAGE_ONE.search(url) else ""


def _is_second_address(entries: Entries, url: str) -> bool:
    """Some sites count their pages from 0, so the two must have had the same text."""
    entry, first = entries[url], entries.get(_first_page(url))
    if not first or not entry.text or entry.text != first.text:
        return False
    return first.state == "queued" and first.gave in (Gave.PAGE, Gave.LINKS)


def _is_sound(stored: Entry | None) -> bool:
    return bool(stored and stored.version and not (stored.doubt or stored.held))


def _is_edition(url: str, original: str) -> bool:
    """`/v2/install` may have the text of `/v1/install` today, and its own tomorrow."""
    (folder, _, name), (other_folder, _, other_name) = (
        each.rstrip("/").rpartition("/") for each in (url, original)
    )
    return name == other_name and folder != other_folder


def audit(entries: Entries, now: float) -> None:
    """Queue a few of the addresses that are left out: shape by shape, the longest unseen first."""
    left_out: dict[str, list[str]] = defaultdict(list)
    for url, entry in entries.items():
        if entry.state == "resting" or entry.reason.code is Code.BARREN_SHAPE:
            left_out[shape(url)].append(url)
    turns, overdue = [], 0
    for urls in left_out.values():
        urls.sort(key=lambda url: (entries[url].fetched_at, short_hash(url)))
        last_seen = entries[urls[-1]].fetched_at
        overdue += 0 < last_seen < now - MAX_REST_SECONDS
        turns += [(turn, last_seen, -len(urls), url) for turn, url in enumerate(urls)]
    share = math.ceil(AUDIT_SHARE * sum(entry.is_stored for entry in entries.values()))
    for *_, url in sorted(turns)[: max(MIN_AUDITS, share, overdue)]:
        _look_at(entries[url])


def wake(entries: Entries, known: Mapping[str, Entry]) -> None:
    """Queue the resting addresses that what the run has seen since casts doubt on."""
    changed = {url: entry for url, entry in entries.items() if entry.has_changed}
    if not changed or not (resting := [u for u, e in entries.items() if e.state == "resting"]):
        return
    new_pages = [url for url, e in changed.items() if e.gave is Gave.PAGE and not e.is_stored]
    alive = {shape(url) for url in (*new_pages, *leading_to(entries, new_pages))}
    for url in resting:
        entry, stored = entries[url], known[url]
        is_outdated_copy = stored.version and (
            stored.stands_for in changed or _first_page(url) in changed
        )
        if shape(url) in alive or is_outdated_copy:
            _look_at(entry)
            entry.gave = None


def _look_at(entry: FrontierEntry) -> None:
    entry.state, entry.reason, entry.is_wanted = "queued", QUEUED, True
