"""Counting what a plan does, for its report. Pure."""

from collections import Counter

from shared.codes import Code, Reason
from shared.corpus.fates import Fate, fate
from shared.corpus.manifest import INCONCLUSIVE, Entries, Entry, Outcome
from shared.corpus.reports import Change, Refreshed, Report
from shared.discover.frontier import differs
from shared.fetch.choosing import chosen_kind
from shared.prices import embedding_usd
from shared.reconcile.evidence import Evidence
from shared.reconcile.staleness import expiry_warning, is_expiring
from shared.site.settings import Site


def count_changes(report: Report, changes: list[Change], after: Entries) -> None:
    actions: Counter[str] = Counter()
    written_bytes = 0
    for change in changes:
        actions[change.action] += 1
        if change.after and (version := after[change.url].version):
            written_bytes += version.size_bytes
    report.added, report.changed = actions["add"], actions["change"]
    report.removed, report.held = actions["remove"], actions["hold"]
    report.embedding_usd = embedding_usd(written_bytes)
    report.documents = sum(entry.published for entry in after.values())
    report.stale = sum(entry.stale for entry in after.values())
    report.pending_removal = sum(entry.pending_removal for entry in after.values())
    if report.held and report.action != "sync":
        report.status = "held"
        report.alerts["RunsHeld"] = (
            f"{report.held} of {report.documents} pages would lose their text, and keep it for now."
        )


def count_records(
    report: Report, before: Entries, after: Entries, evidence: Evidence, site: Site
) -> None:
    seen, frontier = evidence.seen.best, evidence.frontier
    # A failed run leaves a gone page's entry as it was, and so does reprocessing a rejected one.
    outcome_of = {
        url: each.outcome
        if each.outcome in (Outcome.GONE, Outcome.REJECTED)
        else after[url].outcome
        for url, each in seen.items()
    }
    outcomes = Counter(outcome_of.values())
    report.fetched = len(seen) - outcomes[Outcome.REDIRECT] + evidence.seen.repeats
    report.duplicates = outcomes[Outcome.DUPLICATE] + evidence.seen.repeats
    report.listings, report.views = outcomes[Outcome.LISTING], outcomes[Outcome.VIEW]
    report.rejected = outcomes[Outcome.REJECTED] + outcomes[Outcome.NOINDEX]
    report.noindex = outcomes[Outcome.NOINDEX]
    report.unusable = sum(
        outcome is Outcome.REJECTED and fate(after[url]) is not Fate.LEFT_OUT
        for url, outcome in outcome_of.items()
    )
    report.failed, report.gone = outcomes[Outcome.FAILED], outcomes[Outcome.GONE]
    report.unchanged = sum(
        entry.outcome is Outcome.PAGE and old.document.name == entry.document.name
        for url, entry in after.items()
        if (url in seen and seen[url].outcome is Outcome.PAGE)
        or (url in frontier and frontier[url].state == "deferred")
        if (old := before.get(url)) and old.document and entry.document
    )
    report.skipped = sum(
        (entry.outcome is Outcome.SKIPPED and (url in seen or url in frontier))
        or (url in frontier and frontier[url].state == "resting")
        for url, entry in after.items()
    )
    report.queued = sum(planned.is_left for planned in frontier.values())

    spared = [url for url, planned in frontier.items() if planned.same_date and not planned.audit]
    if site.refresh == "changed":
        report.changed_saves_fetches = sum(frontier[url].state == "deferred" for url in spared)
    else:
        report.changed_saves_fetches = sum(url in seen for url in spared)
    report.changed_misses = sum(
        differs(before.get(url), seen[url]) for url in spared if url in seen
    )
    report.changed_saves_usd = chosen_kind(site).price(report.changed_saves_fetches, site)

    expiring = [after[url] for url in seen if is_expiring(after[url], site, evidence.now)]
    if expiring and report.action != "reprocess":
        report.alerts["StalePages"] = expiry_warning(expiring)
    if report.action == "refresh":
        report.pages = [
            _refreshed(before.get(url), after[url], is_answered=planned.state != "queued")
            for url, planned in frontier.items()
            if url in after
        ]
        report.incomplete |= any(page.result == "not taken" for page in report.pages)


def _refreshed(old: Entry | None, entry: Entry, *, is_answered: bool) -> Refreshed:
    """A page is taken if the corpus now says of it what the site does."""
    was, now = old and old.document, entry.document
    page = Refreshed(url=entry.url, result="not taken", reason=str(entry.reason))
    if not is_answered:
        page.reason = str(Reason(Code.QUEUED))
    elif entry.held:
        page.result = "held"
    elif now and entry.outcome is Outcome.PAGE and not entry.doubt:
        page.result = "added" if not was else "unchanged" if was.name == now.name else "changed"
    elif was and not now:
        page.result = "removed"
    elif not now and entry.outcome not in (*INCONCLUSIVE, Outcome.SKIPPED):
        page.result = "no document"
    return page
