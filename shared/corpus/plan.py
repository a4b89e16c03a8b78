"""Reconcile: from the last manifest and a run's evidence to the next manifest. Pure."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from shared.corpus.duplicates import elect
from shared.corpus.evidence import Sightings, reject_disguised_failures, weigh
from shared.corpus.manifest import INCONCLUSIVE, Entry, Outcome
from shared.corpus.receipt import Observation
from shared.discovery.lead import Lead
from shared.settings import Site

_FEW_FAILED_PAGES = 3
_COUNTED = (Outcome.GONE, Outcome.REDIRECT)

Entries = dict[str, Entry]


@dataclass(frozen=True)
class Evidence:
    """All that one run learned."""

    seen: Sightings
    recipe: str = ""
    fetched_at: float | None = None  # None when stored deliveries were only read again
    leads: Mapping[str, Lead] = field(default_factory=dict)  # the addresses that it met
    loose: Sightings = field(default_factory=Sightings)  # from files outside any run
    whole_site: bool = False  # a complete ingest, so absence from it is evidence
    every_link: bool = False  # it read every page, so what it did not meet is linked no more
    error: str = ""


@dataclass(frozen=True, slots=True)
class Change:
    action: Literal["add", "change", "remove", "hold"]
    url: str
    reason: str
    before: str = ""  # names of versions
    after: str = ""


@dataclass(frozen=True)
class Plan:
    entries: Entries
    error: str = ""  # why the run counts as failed


def make_plan(before: Entries, evidence: Evidence, site: Site) -> Plan:
    known = _with_loose_files(before, evidence, site)
    seen = evidence.seen.best | reject_disguised_failures(known, evidence.seen.best)
    error = evidence.error or _failure(known, seen, evidence)

    entries = {}
    for url in known.keys() | seen.keys() | evidence.leads.keys():
        old = known.get(url) or Entry(url, Outcome.QUEUED, "not fetched yet")
        entry = _judge(old, seen.get(url), evidence, site, counting=not error)
        if old.version or url in seen or not _is_forgotten(url, evidence):
            entries[url] = entry

    entries = elect(before, entries, near=site.near_duplicates)
    removed = [url for url in _published(before) if not entries[url].published]
    if error or _is_mass_removal(before, entries, removed, site):
        entries |= {url: _spared(before[url], entries[url], held=not error) for url in removed}
    return Plan(entries, error)


def _judge(
    entry: Entry, seen: Observation | None, evidence: Evidence, site: Site, *, counting: bool
) -> Entry:
    entry = replace(entry, held=False) if entry.held else entry
    lead = evidence.leads.get(entry.url)
    if lead:
        entry = replace(entry, depth=lead.depth, via=lead.escalated)
    if seen:
        entry = _stamped(entry, seen, lead, evidence)
    if lead and lead.state == "refused":
        seen = Observation(entry.url, Outcome.SKIPPED, lead.reason)
    elif lead and lead.state == "queued" and not entry.fetched_at and not entry.version:
        return replace(entry, outcome=Outcome.QUEUED, reason="left for a later run")
    elif not seen and evidence.whole_site and entry.version:
        seen = Observation(entry.url, Outcome.GONE, "absent from a complete delivery")

    if not seen:
        return entry
    if not counting and entry.version and seen.outcome in _COUNTED:
        return replace(entry, lastmod="")  # so that the next run looks again
    weighed = weigh(entry, seen, recipe=evidence.recipe, grace_runs=site.grace_runs)
    if not counting and seen.outcome in INCONCLUSIVE:
        # A failed run neither advances a countdown nor, by failing, restarts one.
        return replace(weighed, strikes=entry.strikes)
    return weighed


def _stamped(entry: Entry, seen: Observation, lead: Lead | None, evidence: Evidence) -> Entry:
    """Record on an entry that it was looked at, and which texts of it are not worth writing."""
    accepted = seen.version.digest if seen.version and seen.outcome is Outcome.PAGE else ""
    refused = lead is not None and lead.state == "refused"
    digests = evidence.seen.digests(entry.url) - (set() if refused else {accepted})
    now = evidence.fetched_at
    return replace(
        entry,
        passed_over=tuple(sorted(digests)),
        fetched_at=now or entry.fetched_at,
        good_at=now if now and seen.outcome is Outcome.PAGE else entry.good_at,
        lastmod=lead.lastmod if lead and seen.outcome not in INCONCLUSIVE else entry.lastmod,
    )


def _is_forgotten(url: str, evidence: Evidence) -> bool:
    lead = evidence.leads.get(url)
    return evidence.whole_site or (evidence.every_link and not (lead and lead.met))


def _with_loose_files(before: Entries, evidence: Evidence, site: Site) -> Entries:
    """Take in the pages of loose files, except any that would cost a page its document."""
    pages = {url: seen for url, seen in evidence.loose.best.items() if seen.version}
    if not pages:
        return before
    texts = {(url, e.version.fingerprint) for url, e in before.items() if e.version}
    texts |= {(url, seen.version.fingerprint) for url, seen in pages.items() if seen.version}
    copies = Counter(fingerprint for _, fingerprint in texts)
    notices = reject_disguised_failures(before, pages)
    known = dict(before)
    for url, seen in pages.items():
        entry = before.get(url) or Entry(url, Outcome.QUEUED, "")
        shared = seen.version is not None and copies[seen.version.fingerprint] > 1
        if url not in notices and not (entry.published and shared):
            known[url] = weigh(entry, seen, recipe="", grace_runs=site.grace_runs)
    return known


def _failure(known: Entries, seen: Mapping[str, Observation], evidence: Evidence) -> str:
    """Say why this run cannot be trusted to remove anything, if it cannot."""
    bad = sorted(url for url, each in seen.items() if each.outcome in INCONCLUSIVE)
    refused = sorted(url for url, lead in evidence.leads.items() if lead.state == "refused")
    failed = [url for url in bad if seen[url].outcome is Outcome.FAILED]
    if len(failed) > max(_FEW_FAILED_PAGES, len(seen) // 2):
        first = seen[failed[0]]
        return f"{len(failed)} of {len(seen)} pages failed, such as {first.url} ({first.reason})."
    if any(each.outcome is Outcome.PAGE for each in seen.values()):
        return ""
    stored = set(_published(known))
    if (stored & seen.keys()).difference(bad) or (not seen and stored.intersection(refused)):
        return ""  # pages that we hold are gone or banned: the removal guard judges that
    if seen:
        first = seen[bad[0] if bad else min(seen)]
        return f"No page had usable content: {first.url} gave “{first.reason}”."
    if refused:
        return f"Nothing may be fetched: {refused[0]} is {evidence.leads[refused[0]].reason}."
    return "The delivery holds no records."


def _published(entries: Entries) -> Iterator[str]:
    return (url for url, entry in entries.items() if entry.published)


def _is_mass_removal(before: Entries, after: Entries, removed: list[str], site: Site) -> bool:
    total = sum(1 for _ in _published(before))
    limit = max(site.max_removal_floor, site.max_removal_share * total)
    return bool(removed) and (len(removed) > limit or len(removed) == total)


def _spared(old: Entry, new: Entry, *, held: bool) -> Entry:
    """Keep a document that the plan would remove. Its next fetch must bring the whole text."""
    kept = replace(new, version=old.version, source=old.source, published=True, held=held)
    return replace(kept, recipe="", lastmod="")


def approved(entries: Entries, site: Site) -> Entries:
    """Carry out the removals that the latest run held."""
    released = {
        url: replace(entry, version=None, held=False) if entry.held else entry
        for url, entry in entries.items()
    }
    return elect(entries, released, near=site.near_duplicates)


def changes(before: Entries, after: Entries) -> Iterator[Change]:
    """List what differs in `docs/` between two manifests, and what is held."""
    for url in sorted(before.keys() | after.keys()):
        entry = after.get(url)
        old, new = before[url].document if url in before else None, entry and entry.document
        if new and not old:
            yield Change("add", url, "new page", after=new.name)
        elif old and not new:
            yield Change("remove", url, entry.reason if entry else "no longer known", old.name)
        elif entry and entry.held:
            yield Change("hold", url, entry.reason)
        elif old and new and old.name != new.name:
            what = "metadata" if old.document_tag == new.document_tag else "text"
            yield Change("change", url, f"its {what} changed", old.name, new.name)
