"""Which known pages `refresh = "changed"` leaves unfetched, and which of them it audits."""

import math
from collections.abc import Mapping
from itertools import permutations

from shared.corpus.manifest import INCONCLUSIVE, Entry, Outcome
from shared.discover.frontier_entry import FrontierEntry
from shared.site.settings import Refresh
from shared.urls import short_hash

_UNSETTLED = (*INCONCLUSIVE, Outcome.SKIPPED, Outcome.QUEUED)


def rest_quiet_pages(
    leads: Mapping[str, FrontierEntry],
    known: Mapping[str, Entry],
    refresh: Refresh,
    audit_share: float,
) -> None:
    """Mark the pages that the sitemap calls unchanged, and those of them to audit."""
    for url, entry in known.items():
        lead = leads[url]
        if lead.state == "queued" and lead.lastmod and lead.lastmod == entry.lastmod:
            lead.quiet = not entry.pending_removal and entry.outcome not in _UNSETTLED
    # A redirect and its target are one page, which is audited and counted as the target.
    redirects = [
        (leads[url], target)
        for url, entry in known.items()
        if entry.outcome is Outcome.REDIRECT and leads[url].quiet
        if (target := leads.get(entry.stands_for)) and target.quiet
    ]
    for source, _ in redirects:
        source.quiet = False
    quiet = sorted(
        (lead.fetched_at, short_hash(url), url) for url, lead in leads.items() if lead.quiet
    )
    audited = math.ceil(len(quiet) * audit_share)
    for place, (*_, url) in enumerate(quiet):
        leads[url].audit = place < audited
        if place >= audited and refresh == "changed":
            leads[url].state = "resting"
    for source, target in redirects:
        source.state = target.state
    if refresh == "changed":
        _rest_other_spellings(leads, known)


def _rest_other_spellings(leads: Mapping[str, FrontierEntry], known: Mapping[str, Entry]) -> None:
    """Where records hide a redirect, `/a` and `/a/` are duplicates, and one date is both's."""
    for url, entry in known.items():
        is_spelling = url.rstrip("/") == entry.stands_for.rstrip("/")
        if entry.outcome is Outcome.DUPLICATE and is_spelling and entry.stands_for in leads:
            for one, other in permutations([leads[url], leads[entry.stands_for]]):
                if one.quiet and other.state == "queued" and not other.lastmod:
                    other.state = "resting"
