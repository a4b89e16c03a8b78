"""Which queued addresses go first, when `max_pages` may not be enough for all."""

import math
from collections.abc import Callable, Mapping

from shared.corpus.manifest import Entry, Outcome
from shared.discover.frontier_entry import (
    DUE,
    IN_DOUBT,
    KNOWN,
    MISSED,
    REDIRECT_TARGET,
    FrontierEntry,
)

_KNOWN_SHARE = 1 / 2  # of `max_pages`, which new pages cannot take
_DOUBT_SHARE = 1 / 4  # of `max_pages`, within that half
_ENDLESS_RUNS = 4  # with new pages waiting for more runs than this, a site may have no end


def next_in_turn(queued: Mapping[str, FrontierEntry], room: int) -> list[str]:
    """Return at most `room` addresses, in order of need."""
    if not queued or room <= 0:
        return []
    ranked = sorted(
        (entry.priority, entry.fetched_at, entry.depth or 0, url) for url, entry in queued.items()
    )
    # When not all fit, known pages beyond their share wait until new ones stop leading to more.
    up_to = max(ranked[0][0], KNOWN if len(ranked) <= room else DUE)
    spare = max(0, room - sum(priority == DUE for priority, *_ in ranked))
    urls = [url for priority, *_, url in ranked if priority < DUE][:spare]
    return [*urls, *(url for priority, *_, url in ranked if DUE <= priority <= up_to)][:room]


def put_redirect_targets_last(
    entries: Mapping[str, FrontierEntry], known: Mapping[str, Entry]
) -> None:
    """Fetch a page through the address that redirects to it, rather than pay for both."""
    for url, stored in known.items():
        source, target = entries[url], entries.get(stored.stands_for)
        if stored.outcome is Outcome.REDIRECT and source.state == "queued" and target:
            target.priority = REDIRECT_TARGET if target.priority == KNOWN else target.priority
            target.lastmod = target.lastmod or source.lastmod


def set_shares_aside(
    entries: Mapping[str, FrontierEntry],
    known: Mapping[str, Entry],
    max_pages: int,
    depth: Callable[[str], int],
) -> None:
    """Put some pages in doubt first, and keep room for the known pages fetched longest ago."""
    oldest = sorted(
        (entry.fetched_at, entry.depth or 0, url)
        for url, entry in entries.items()
        if entry.state == "queued" and entry.priority == KNOWN
    )
    in_doubt = [url for *_, url in oldest if _needs_another_look(known[url])]
    in_doubt = in_doubt[: math.ceil(max_pages * _DOUBT_SHARE)]
    for url in in_doubt:
        entries[url].priority = IN_DOUBT
    rest = [url for *_, url in oldest if entries[url].priority == KNOWN]
    share = max(0, int(max_pages * _KNOWN_SHARE) - len(in_doubt))
    waiting = sum(each.state == "queued" and each.priority == MISSED for each in entries.values())
    if waiting > max_pages:  # a token on every link makes duplicates without end
        rest.sort(key=lambda url: known[url].outcome is Outcome.DUPLICATE)
    if waiting > _ENDLESS_RUNS * max_pages:  # a turn would come ever more seldom
        documents = (url for url in rest if known[url].published)
        rest = list(dict.fromkeys([*sorted(documents, key=depth)[: share // 2], *rest]))
    for url in rest[:share]:
        entries[url].priority = DUE


def _needs_another_look(stored: Entry) -> bool:
    return bool(stored.doubt) or stored.held or stored.outcome is Outcome.FAILED
