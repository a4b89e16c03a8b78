"""Reconcile: from the last manifest and a run's evidence to the next manifest. Pure."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from shared.codes import Code, Reason
from shared.corpus.doubt import Answer
from shared.corpus.manifest import GOOD, INCONCLUSIVE, MISSING, Entries, Entry, Outcome
from shared.corpus.receipt import Observation
from shared.corpus.reports import CLOCK_SKEW, Change
from shared.corpus.suspect_text import recorded_at
from shared.reconcile import removal_limits
from shared.reconcile.answers import Look, interpret
from shared.reconcile.duplicates import elect
from shared.reconcile.evidence import Evidence
from shared.reconcile.left_out import find_left_out
from shared.reconcile.page_state import after_look, end_doubt, has_lasted, is_confirmed, is_expired
from shared.site.settings import Site


@dataclass(frozen=True)
class Plan:
    entries: Entries
    error: str = ""  # why the run counts as failed
    outdated: int = 0  # records that were older than the stored text


def make_plan(before: Entries, evidence: Evidence, site: Site) -> Plan:
    before = {url: _not_dated_ahead(entry, evidence.now) for url, entry in before.items()}
    outdated = _outdated(before, evidence)
    # When old records are cleaned again, what has changed is the settings, and not the site.
    compared = {} if evidence.action == "reprocess" else before
    looks = interpret(compared, _observations(before, evidence, outdated))
    outage = evidence.error or ("" if outdated else removal_limits.outage(before, looks, evidence))
    error = outage or removal_limits.mass_failure(before, looks, evidence)

    weighed = {}
    for url in before.keys() | looks.keys() | evidence.frontier.keys():
        old = before.get(url) or Entry(url, Outcome.QUEUED, Reason(Code.QUEUED))
        if old.version or url in evidence.seen.best or _is_worth_keeping(old, evidence):
            weighed[url] = _weigh(old, looks.get(url), evidence, is_outage=bool(outage))

    is_news = not error and evidence.action != "reprocess"
    ended = dict(_ended_doubts(before, weighed, looks, evidence, site)) if is_news else {}
    weighed |= _outdated_duplicates(before, weighed | ended, evidence)
    entries = elect(before, weighed | ended, site)
    losing = {
        url
        for url, old in before.items()
        if old.published and (url in ended or not entries[url].published)
        if url not in looks or looks[url].answer is not Answer.RENAMED
        if not _was_standing_in(old, entries[url])
    }
    held = set() if outage else removal_limits.to_hold(before, weighed, losing, evidence, site)
    kept = held | (losing if error else set())
    for url in kept:
        entries[url] = _kept(before[url], weighed[url], entries[url], held=url in held)
    for url in losing - kept:
        entries[url] = replace(entries[url], lost_at=evidence.now)
    if kept & losing:  # nor may a duplicate or a new page bring in the text that was not believed
        entries |= {url: weighed[url] for url in ended.keys() - losing if ended[url].version}
        left_out = find_left_out(entries, site)  # nor does a listing return while its pages stay
        entries |= {u: e for u, e in left_out.items() if not (u in before and before[u].published)}
    return Plan(entries, error, len(outdated))


def _was_standing_in(old: Entry, new: Entry) -> bool:
    """A listing that was stored only until its pages were takes nothing with it when it goes."""
    is_replaced = new.reason.code in (Code.LISTING, Code.VIEW, Code.CANONICAL)
    return is_replaced and bool(old.version and old.version.may_stand_in) and not old.held


def _not_dated_ahead(entry: Entry, now: float) -> Entry:
    """Let the waits that a wrong clock began start now, and its dates protect no text."""
    latest = now + CLOCK_SKEW.total_seconds()
    if (doubt := entry.doubt) and doubt.answer_since > latest:
        entry = replace(entry, doubt=replace(doubt, since=min(doubt.since, now), answer_since=now))
    if max(entry.lost_at, entry.fetched_at, entry.recorded_at) <= latest:
        return entry
    return replace(
        entry,
        lost_at=min(entry.lost_at, now),
        fetched_at=min(entry.fetched_at, now),
        recorded_at=entry.recorded_at if entry.recorded_at <= latest else 0,
    )


def _outdated(before: Entries, evidence: Evidence) -> set[str]:
    if evidence.action != "ingest":
        return set()
    return {
        url
        for url, seen in evidence.seen.best.items()
        if url in before and 0 < recorded_at(seen, evidence.now) < before[url].recorded_at
    }


def _observations(
    before: Entries, evidence: Evidence, outdated: set[str]
) -> dict[str, Observation]:
    """Add to the records what the run learned without one."""
    best = evidence.seen.best
    seen = {url: each for url, each in best.items() if url not in outdated}
    if evidence.whole_site:
        absent = (url for url, entry in before.items() if entry.version and url not in best)
        seen |= {url: Observation(url, Outcome.GONE, Reason(Code.ABSENT)) for url in absent}
    refused = (
        (url, planned) for url, planned in evidence.frontier.items() if planned.state == "refused"
    )
    return seen | {
        url: Observation(url, Outcome.SKIPPED, planned.reason) for url, planned in refused
    }


def _is_worth_keeping(entry: Entry, evidence: Evidence) -> bool:
    """An address with no text is dropped once a run has seen all of the site without meeting it."""
    planned = evidence.frontier.get(entry.url)
    is_unmet = evidence.whole_site or (evidence.every_link and not (planned and planned.discovered))
    days = removal_limits.REMOVAL_WINDOW_DAYS
    return not is_unmet or not has_lasted(days, entry.lost_at, evidence.now)


def _weigh(old: Entry, look: Look | None, evidence: Evidence, *, is_outage: bool) -> Entry:
    entry, planned, now = old, evidence.frontier.get(old.url), evidence.now
    if entry.held and (look or is_outage):  # so that approval never acts on old evidence
        entry = replace(entry, held=False)
    if planned:
        confirmed = now if planned.state == "deferred" and entry.version else entry.good_at
        entry = replace(
            entry,
            spelling=planned.spelling,
            depth=planned.depth,
            found_on=planned.found_on,
            escalated_to=planned.escalated_to,
            good_at=confirmed,
            is_file=planned.is_file,
            file_links=entry.file_links if is_outage else planned.file_links,
        )
    if not look:
        is_waiting = planned and planned.is_left and not (entry.fetched_at or entry.version)
        return (
            replace(entry, outcome=Outcome.QUEUED, reason=Reason(Code.QUEUED))
            if is_waiting
            else entry
        )

    after = after_look(entry, look, now, evidence.recipe)
    if evidence.action == "reprocess":  # an old record says nothing of how the page answers now
        as_fetched = replace(after, outcome=entry.outcome, reason=entry.reason, doubt=entry.doubt)
        return as_fetched if entry.version and after.version else after
    if is_outage and entry.version and look.seen.outcome in MISSING:
        return replace(entry, lastmod="")  # so that the next run looks again
    if after.doubt and (is_outage or (evidence.action == "refresh" and entry.doubt)):
        after = replace(after, doubt=entry.doubt)
    return _dated(after, look, evidence) if entry.url in evidence.seen.best else after


def _dated(entry: Entry, look: Look, evidence: Evidence) -> Entry:
    now, planned = evidence.now, evidence.frontier.get(entry.url)
    lastmod = (
        planned.lastmod if planned and look.seen.outcome not in INCONCLUSIVE else entry.lastmod
    )
    entry = replace(entry, is_dead_end=look.seen.is_dead_end, fetched_with=evidence.settings)
    if look.answer is not Answer.GOOD:
        return replace(entry, fetched_at=now, lastmod=lastmod)
    recorded = recorded_at(look.seen, now) if evidence.action == "ingest" else int(now)
    return replace(entry, fetched_at=now, lastmod=lastmod, good_at=now, recorded_at=recorded)


def _ended_doubts(
    before: Entries, weighed: Entries, looks: dict[str, Look], evidence: Evidence, site: Site
) -> Iterator[tuple[str, Entry]]:
    for url, look in looks.items():
        if url not in weighed or not (doubt := weighed[url].doubt):
            continue
        if evidence.action == "refresh" and not (url in before and before[url].held):
            is_over, believed = look.seen.reason.code is Code.DEAD_PAGE, False
        else:
            believed = is_confirmed(doubt, evidence.now, site)
            is_over = believed or is_expired(doubt, evidence.now, site)
        if is_over:
            yield url, end_doubt(weighed[url], believed=believed)


def _outdated_duplicates(before: Entries, after: Entries, evidence: Evidence) -> Entries:
    """Queue anew the duplicates of an edited page that the run did not reach.

    They have most likely changed with it, and would each bring its old text back as a document.
    """
    outdated = {}
    for url, planned in evidence.frontier.items():
        entry = after.get(url) if planned.state in ("queued", "resting") else None
        if not entry or entry.outcome is not Outcome.DUPLICATE or url in evidence.seen.best:
            continue
        if _is_edited(before.get(entry.stands_for), after.get(entry.stands_for)):
            queued = Entry(url, Outcome.QUEUED, Reason(Code.QUEUED))
            outdated[url] = replace(queued, spelling=entry.spelling, depth=entry.depth)
    return outdated


def _is_edited(before: Entry | None, after: Entry | None) -> bool:
    old, new = before and before.version, after and after.version
    return bool(old and new and old.fingerprint != new.fingerprint)


def _kept(old: Entry, weighed: Entry, planned: Entry, *, held: bool) -> Entry:
    """Keep a document that the plan would take. Its next fetch must bring the whole text."""
    entry = weighed if weighed.doubt else planned
    kept = replace(entry, version=old.version, source=old.source, published=True, held=held)
    return replace(kept, recipe="", lastmod="")


def partial_ingest(before: Entries, evidence: Evidence, site: Site) -> Entries:
    """Take only the new and changed pages from a plan. Nothing loses its document."""
    if not evidence.seen.best:
        return before
    planned = make_plan(before, evidence, site).entries
    taken = {url: planned[url] for url in evidence.seen.best if planned[url].outcome in GOOD}
    return before | {
        url: entry
        for url, entry in taken.items()
        if entry.outcome is Outcome.PAGE or not (url in before and before[url].published)
    }


def approved(entries: Entries, site: Site) -> Entries:
    """Let the held pages lose their text, and start the count of removals anew."""
    released = {
        url: end_doubt(entry, believed=True) if entry.held else replace(entry, lost_at=0)
        for url, entry in entries.items()
    }
    return elect(entries, released, site)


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
