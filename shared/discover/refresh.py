"""Which known pages `refresh = "changed"` leaves unfetched, and which of them it audits."""

import math
from collections.abc import Mapping
from itertools import permutations

from shared.corpus.manifest import INCONCLUSIVE, Entry, Outcome
from shared.discover.frontier_entry import FrontierEntry
from shared.site.settings import Refresh
from shared.urls import short_hash

AUDIT_SHARE = 0.05
_NOT_CONFIRMED = (*INCONCLUSIVE, Outcome.SKIPPED, Outcome.QUEUED)


def skip_unchanged_pages(
    entries: Mapping[str, FrontierEntry], known: Mapping[str, Entry], refresh: Refresh
) -> None:
    """Mark the pages that the sitemap calls unchanged, and those of them to audit."""
    for url, stored in known.items():
        entry = entries[url]
        if entry.state == "queued" and entry.lastmod and entry.lastmod == stored.lastmod:
            entry.same_date = (
                not (stored.doubt or stored.held) and stored.outcome not in _NOT_CONFIRMED
            )
    # A redirect and its target are one page, which is audited and counted as the target.
    redirects = [
        (entries[url], target)
        for url, stored in known.items()
        if stored.outcome is Outcome.REDIRECT and entries[url].same_date
        if (target := entries.get(stored.stands_for)) and target.same_date
    ]
    for source, _ in redirects:
        source.same_date = False
    unchanged = [url for url, entry in entries.items() if entry.same_date]
    unchanged.sort(key=lambda url: (entries[url].fetched_at, short_hash(url), url))
    audited = math.ceil(len(unchanged) * AUDIT_SHARE)
    for place, url in enumerate(unchanged):
        entries[url].audit = place < audited
        if place >= audited and refresh == "changed":
            entries[url].state = "deferred"
    for source, target in redirects:
        source.state = target.state
    if refresh == "changed":
        _skip_other_spellings(entries, known)


def _skip_other_spellings(entries: Mapping[str, FrontierEntry], known: Mapping[str, Entry]) -> None:
    """Where records hide a redirect, `/a` and `/a/` are duplicates, which share one lastmod."""
    for url, stored in known.items():
        is_spelling = url.rstrip("/") == stored.stands_for.rstrip("/")
        if stored.outcome is Outcome.DUPLICATE and is_spelling and stored.stands_for in entries:
            for one, other in permutations([entries[url], entries[stored.stands_for]]):
                if one.same_date and other.state == "queued" and not other.lastmod:
                    other.state = "deferred"
