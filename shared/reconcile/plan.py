"""Reconcile: from the last manifest and a run's evidence to the next manifest. Pure."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from shared.codes import Code, Reason
from shared.corpus.manifest import INCONCLUSIVE, STRIKING, Entries, Entry, Outcome
from shared.corpus.receipt import Observation
from shared.corpus.reports import Change
from shared.discover.frontier_entry import FrontierEntry
from shared.reconcile.disguised_failures import reject_disguised_failures
from shared.reconcile.duplicates import elect
from shared.reconcile.evidence import Evidence, Observations, weigh
from shared.reconcile.removal_limits import failure, is_mass_removal
from shared.site.settings import Site


@dataclass(frozen=True)
class Plan:
    entries: Entries
    error: str = ""  # why the run counts as failed


def make_plan(before: Entries, evidence: Evidence, site: Site) -> Plan:
    known = _with_loose_files(before, evidence.loose, site)
    seen = evidence.seen.best | reject_disguised_failures(known, evidence.seen.best)
    seen = _failures_of_redirect_targets(known, seen) | seen
    error = evidence.error or failure(known, seen, evidence)

    entries = {}
    for url in known.keys() | seen.keys() | evidence.leads.keys():
        old = known.get(url) or Entry(url, Outcome.QUEUED, Reason(Code.QUEUED))
        entry = _judge(old, seen.get(url), evidence, site, counting=not error)
        if old.version or url in seen or not _is_forgotten(url, evidence):
            entries[url] = entry

    entries = elect(before, entries, near=site.near_duplicates)
    removed = [url for url, old in before.items() if old.published and not entries[url].published]
    if error or is_mass_removal(before, evidence, removed, site):
        entries |= {url: _spared(before[url], entries[url], held=not error) for url in removed}
    return Plan(entries, error)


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
    lead = evidence.leads.get(entry.url)
    if lead:
        entry = replace(entry, depth=lead.depth, via=lead.escalated)
    if seen:
        entry = _stamped(entry, seen, lead, evidence)
    if lead and lead.state == "refused":
        seen = Observation(entry.url, Outcome.SKIPPED, lead.reason)
    elif lead and lead.state == "queued" and not entry.fetched_at and not entry.version:
        return replace(entry, outcome=Outcome.QUEUED, reason=Reason(Code.QUEUED))
    elif not seen and evidence.whole_site and entry.version:
        seen = Observation(entry.url, Outcome.GONE, Reason(Code.ABSENT))

    if not seen:
        return entry
    if not counting and entry.version and seen.outcome in STRIKING:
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
    entry: Entry, seen: Observation, lead: FrontierEntry | None, evidence: Evidence
) -> Entry:
    """Record on an entry that it was looked at, and which texts of it are not worth writing."""
    if (now := evidence.fetched_at) is None:
        return entry
    rejected_digests = evidence.seen.digests(entry.url)
    if seen.version and seen.reason.code is Code.NOTICE:
        rejected_digests.add(seen.version.notice_hash or seen.version.digest)
    elif seen.version and not (lead and lead.state == "refused"):
        rejected_digests.discard(seen.version.digest)
    return replace(
        entry,
        rejected_digests=tuple(sorted(rejected_digests)),
        fetched_at=now,
        good_at=now if seen.outcome is Outcome.PAGE else entry.good_at if entry.version else 0,
        lastmod=lead.lastmod if lead and seen.outcome not in INCONCLUSIVE else entry.lastmod,
    )


def _is_forgotten(url: str, evidence: Evidence) -> bool:
    lead = evidence.leads.get(url)
    return evidence.whole_site or (evidence.every_link and not (lead and lead.met))


def _with_loose_files(before: Entries, loose: Observations, site: Site) -> Entries:
    """Take in the pages of loose files, except any that would cost a page its document."""
    pages = {url: seen for url, seen in loose.best.items() if seen.version}
    if not pages:
        return before
    texts = {(url, e.version.fingerprint) for url, e in before.items() if e.version}
    texts |= {(url, seen.version.fingerprint) for url, seen in pages.items() if seen.version}
    copies = Counter(fingerprint for _, fingerprint in texts)
    notices = reject_disguised_failures(before, pages)
    known = dict(before)
    for url, seen in pages.items():
        entry = before.get(url) or Entry(url, Outcome.QUEUED)
        shared = seen.version is not None and copies[seen.version.fingerprint] > 1
        if url not in notices and not (entry.published and shared):
            known[url] = weigh(entry, seen, recipe="", grace_runs=site.grace_runs)
    return known


def _spared(old: Entry, new: Entry, *, held: bool) -> Entry:
    """Keep a document that the plan would remove. Its next fetch must bring the whole text."""
    kept = replace(new, version=old.version, source=old.source, published=True, held=held)
    return replace(kept, recipe="", lastmod="")


def absorbed(entries: Entries, loose: Observations, site: Site) -> Entries:
    """Take in loose files, and change nothing else."""
    known = _with_loose_files(entries, loose, site)
    elected = elect(entries, known, near=site.near_duplicates)
    return entries | {url: elected[url] for url in known if known[url] is not entries.get(url)}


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
            what = (
                Code.METADATA_CHANGED if old.document_tag == new.document_tag else Code.TEXT_CHANGED
            )
            yield Change("change", url, Reason(what), old.name, new.name)
