"""Reconcile: from the last manifest and a run's evidence to the next manifest. Pure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from shared.codes import Code, Reason
from shared.corpus.manifest import INCONCLUSIVE, MISSING, Entries, Entry, Outcome
from shared.corpus.receipt import Observation
from shared.corpus.reports import Change
from shared.discover.frontier_entry import FrontierEntry
from shared.reconcile.disguised_failures import reject_disguised_failures
from shared.reconcile.duplicates import elect
from shared.reconcile.evidence import Evidence, weigh
from shared.reconcile.removal_limits import failure, is_mass_removal
from shared.site.settings import Site


@dataclass(frozen=True)
class Plan:
    entries: Entries
    error: str = ""  # why the run counts as failed


def make_plan(before: Entries, evidence: Evidence, site: Site) -> Plan:
    seen = evidence.seen.best | reject_disguised_failures(before, evidence.seen.best)
    seen = _failures_of_redirect_targets(before, seen) | seen
    error = evidence.error or failure(before, seen, evidence)

    entries = {}
    for url in before.keys() | seen.keys() | evidence.frontier.keys():
        old = before.get(url) or Entry(url, Outcome.QUEUED, Reason(Code.QUEUED))
        entry = _judge(old, seen.get(url), evidence, site, counting=not error)
        if old.version or url in seen or not _is_forgotten(url, evidence):
            entries[url] = entry

    entries = elect(before, entries, near=site.near_duplicates)
    removed = [url for url, old in before.items() if old.published and not entries[url].published]
    if error or is_mass_removal(before, evidence, removed, site):
        entries |= {url: _spared(before[url], entries[url], held=not error) for url in removed}
    return Plan(entries, error)


def partial_ingest(before: Entries, evidence: Evidence, site: Site) -> Entries:
    """Take only the new and changed pages from a plan. Nothing loses its document."""
    if not evidence.seen.best:
        return before
    planned = make_plan(before, evidence, site).entries
    return before | {
        url: planned[url]
        for url in evidence.seen.best
        if planned[url].outcome is Outcome.PAGE
        or (
            planned[url].outcome is Outcome.DUPLICATE
            and not (url in before and before[url].published)
        )
    }


def _failures_of_redirect_targets(
    known: Entries, seen: Mapping[str, Observation]
) -> dict[str, Observation]:
    """A page that is fetched through a redirect has failed, not vanished, when that fails."""
    return {
        entry.stands_for: replace(observation, url=entry.stands_for, version=None)
        for url, observation in seen.items()
        if observation.outcome in INCONCLUSIVE
        if (entry := known.get(url)) and not entry.version and entry.stands_for in known
    }


def _judge(
    entry: Entry, seen: Observation | None, evidence: Evidence, site: Site, *, counting: bool
) -> Entry:
    entry = replace(entry, held=False) if entry.held else entry
    planned = evidence.frontier.get(entry.url)
    if planned:
        entry = replace(entry, depth=planned.depth, escalated_to=planned.escalated_to)
    if seen:
        entry = _stamped(entry, seen, planned, evidence)
    if planned and planned.state == "refused":
        seen = Observation(entry.url, Outcome.SKIPPED, planned.reason)
    elif planned and planned.state == "queued" and not entry.fetched_at and not entry.version:
        return replace(entry, outcome=Outcome.QUEUED, reason=Reason(Code.QUEUED))
    elif not seen and evidence.whole_site and entry.version:
        seen = Observation(entry.url, Outcome.GONE, Reason(Code.ABSENT))

    if not seen:
        return entry
    if not counting and entry.version and seen.outcome in MISSING:
        return replace(entry, lastmod="")  # so that the next run looks again
    weighed = weigh(entry, seen, recipe=evidence.recipe, grace_runs=site.grace_runs)
    if not counting and seen.outcome in INCONCLUSIVE:
        # A failed run neither advances a countdown nor, by failing, restarts one.
        weighed = replace(weighed, strikes=entry.strikes)
    if evidence.fetched_at is None and entry.version and weighed.version:
        # Reading an old record again says nothing of whether the page can be fetched now.
        return replace(weighed, outcome=entry.outcome, reason=entry.reason)
    return weighed


def _stamped(
    entry: Entry, seen: Observation, planned: FrontierEntry | None, evidence: Evidence
) -> Entry:
    """Record on an entry that it was looked at, and which texts of it are not worth writing."""
    if (now := evidence.fetched_at) is None:
        return entry
    rejected_digests = evidence.seen.digests(entry.url)
    if seen.version and seen.reason.code is Code.NOTICE:
        rejected_digests.add(seen.version.notice_hash or seen.version.digest)
    elif seen.version and not (planned and planned.state == "refused"):
        rejected_digests.discard(seen.version.digest)
    return replace(
        entry,
        rejected_digests=tuple(sorted(rejected_digests)),
        fetched_at=now,
        good_at=now if seen.outcome is Outcome.PAGE else entry.good_at if entry.version else 0,
        lastmod=planned.lastmod if planned and seen.outcome not in INCONCLUSIVE else entry.lastmod,
    )


def _is_forgotten(url: str, evidence: Evidence) -> bool:
    planned = evidence.frontier.get(url)
    return evidence.whole_site or (evidence.every_link and not (planned and planned.discovered))


def _spared(old: Entry, new: Entry, *, held: bool) -> Entry:
    """Keep a document that the plan would remove. Its next fetch must bring the whole text."""
    kept = replace(new, version=old.version, source=old.source, published=True, held=held)
    return replace(kept, recipe="", lastmod="")


def approved(entries: Entries, site: Site) -> Entries:
    """Carry out the removals that the latest run held."""
    released = {
        url: replace(entry, version=None, held=False, good_at=0) if entry.held else entry
        for url, entry in entries.items()
    }
    return elect(entries, released, near=site.near_duplicates)


def changes(before: Entries, after: Entries) -> Iterator[Change]:
    """List what differs in `docs/` between two manifests, and what is held."""
    for url in sorted(before.keys() | after.keys()):
        entry = after.get(url)
        old, new = before[url].document if url in before else None, entry and entry.document
        if new and not old:
            yield Change("add", url, Reason(Code.ADDED), after=new.name)
        elif old and not new:
            yield Change("remove", url, entry.reason if entry else Reason(Code.UNKNOWN), old.name)
        elif entry and entry.held:
            yield Change("hold", url, entry.reason)
        elif old and new and old.name != new.name:
            what = Code.METADATA_CHANGED if old.text_hash == new.text_hash else Code.TEXT_CHANGED
            yield Change("change", url, Reason(what), old.name, new.name)
