"""The two reasons for a run to remove nothing: it has failed, or it would remove too much. Pure."""

from collections.abc import Mapping

from shared.corpus.manifest import INCONCLUSIVE, Entries, Outcome
from shared.corpus.receipt import Observation
from shared.reconcile.evidence import Evidence
from shared.site.settings import Site

_FEW_FAILED_PAGES = 3


def failure(known: Entries, seen: Mapping[str, Observation], evidence: Evidence) -> str:
    """Say why this run cannot be trusted to remove anything, if it cannot."""
    stored = {url for url, entry in known.items() if entry.published}
    # Addresses that never had content, such as links into a members' area, may fail for ever.
    judged = stored & seen.keys() or seen.keys()
    failed = sorted(url for url in judged if seen[url].outcome is Outcome.FAILED)
    if len(failed) > max(_FEW_FAILED_PAGES, len(judged) // 2):
        first = seen[failed[0]]
        return f"{len(failed)} of {len(judged)} pages failed, such as {first.url} ({first.reason})."
    if any(each.outcome is Outcome.PAGE for each in seen.values()):
        return ""

    bad = sorted(url for url, each in seen.items() if each.outcome in INCONCLUSIVE)
    refused = sorted(
        url for url, planned in evidence.frontier.items() if planned.state == "refused"
    )
    if (stored & seen.keys()).difference(bad) or (not seen and stored.intersection(refused)):
        return ""  # pages that we hold are gone or banned, which is for the removal limit to judge
    if seen:
        first = seen[bad[0] if bad else min(seen)]
        return f"No page had usable content: {first.url} gave “{str(first.reason).rstrip('.')}”."
    if refused:
        return f"Nothing may be fetched: {refused[0]} is {evidence.frontier[refused[0]].reason}."
    if evidence.fetched_at is None:
        return "No stored record is left to process: crawl the site again."
    return "The delivery holds no records."


def is_mass_removal(before: Entries, evidence: Evidence, removed: list[str], site: Site) -> bool:
    """Tell whether removing these documents would be too many.

    A run that `max_pages` cuts short sees a wipe only a slice at a time. So the pages that earlier
    runs removed or held count too, until a run has come round to them again.
    """
    documents = sum(entry.published for entry in before.values())
    earlier = [
        entry
        for url, entry in before.items()
        if entry.strikes >= site.grace_runs and entry.good_at and url not in evidence.seen.best
        if (planned := evidence.frontier.get(url)) and planned.state == "queued"
    ]
    total = documents + sum(not entry.published for entry in earlier)
    limit = max(site.max_removal_floor, site.max_removal_share * total)
    return bool(removed) and (len(removed) + len(earlier) > limit or len(removed) == documents)
