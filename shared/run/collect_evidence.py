"""Reading a run's receipts and frontier into the evidence that reconcile weighs."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from shared.codes import Code, Reason
from shared.corpus.manifest import MISSING, Manifest, Outcome
from shared.corpus.receipt import Observation, read_observations, read_receipt
from shared.discover.frontier_entry import FrontierEntry
from shared.discover.yields import settings_name
from shared.reconcile.evidence import Evidence, Observations
from shared.reconcile.private_pages import without_login
from shared.run.run_files import can_reprocess, load_frontier, run_files
from shared.run.state import Context


def gather_evidence(context: Context, before: Manifest) -> Evidence:
    run, report = context.run, context.run.report
    receipts = [file.receipt for file in run_files(context)]
    seen = Observations()
    for _, wave in groupby(receipts, lambda key: key.rpartition("/")[0]):
        seen.add_wave(each for key in wave for each in _observations(context, key, before))
    unread = sum(note_problems(context, key) for key in receipts)

    frontier = load_frontier(context).entries if run.fetches else _refused(context, before)
    for url, planned in frontier.items():
        if (
            planned.state == "queued"
            and planned.escalated_to
            and url in before.entries
            and before.entries[url].version
        ):
            seen.best.pop(
                url, None
            )  # the free try says nothing while the paid one is still to come
    seen.add_wave(
        Observation(url, Outcome.FAILED, planned.reason)
        for url, planned in frontier.items()
        if planned.state == "unreachable" and url not in seen.best
    )
    if report.action == "reprocess":
        expired = sum(
            can_reprocess(e) and url not in seen.best for url, e in before.entries.items()
        )
        if expired:
            report.note(f"{expired} pages have no stored record left: the next crawl renews them.")

    left = any(planned.is_left for planned in frontier.values())
    report.incomplete = bool(unread or left)
    if run.action == "crawl":
        _note_unlinked(seen, frontier, before, is_complete=not (unread or left or report.error))
    deferred = any(planned.state == "deferred" for planned in frontier.values())
    # A stored page that failed, or answered "not modified", did not show its links.
    stored = (
        each for url, each in seen.best.items() if (e := before.entries.get(url)) and e.version
    )
    pages = (each for each in stored if not before.entries[each.url].file)
    read_all = all(each.source if each.version else each.outcome in MISSING for each in pages)
    budget_message = "" if seen.best else report.alerts.get("BudgetReached", "")
    # Of a site that is crawled, a file may hold any part.
    is_crawled = run.seeds and any(entry.depth is not None for entry in before.entries.values())
    evidence = Evidence(
        seen=seen,
        recipe=run.recipe.name,
        settings=settings_name(run.effective_settings) if run.fetches else "",
        action=run.action,
        now=run.started.timestamp(),
        frontier=frontier,
        whole_site=report.action == "ingest" and bool(seen.best) and not (unread or is_crawled),
        every_link=report.action == "crawl" and read_all and not (left or deferred or report.error),
        error=report.error or budget_message,
    )
    is_unproven = run.logs_in and not run.login_works
    return without_login(before.entries, evidence) if is_unproven else evidence


def _note_unlinked(
    seen: Observations, frontier: dict[str, FrontierEntry], before: Manifest, *, is_complete: bool
) -> None:
    """A stored file that no page links to counts as gone, whatever its address answers."""
    for url, planned in frontier.items():
        if not planned.is_file or planned.is_linked or not (entry := before.entries.get(url)):
            continue
        if entry.version and is_complete and planned.state != "refused":
            seen.best[url] = Observation(url, Outcome.GONE, Reason(Code.UNLINKED))
        elif entry.reason.code is Code.UNLINKED:
            seen.best.pop(url, None)  # a run that has not seen every link says nothing either way


def _observations(context: Context, receipt: str, before: Manifest) -> Iterator[Observation]:
    replaying = context.run.action == "reprocess"
    for seen in read_observations(context.store, receipt):
        is_old_redirect = replaying and seen.outcome is Outcome.REDIRECT
        if seen.reason.code is not Code.NO_TWIN and not is_old_redirect:
            # An unchanged page shares its strings with the manifest, which halves what it takes.
            entry = before.entries.get(seen.url)
            is_same = entry and entry.version == seen.version
            yield replace(seen, url=entry.url, version=entry.version) if entry and is_same else seen


def note_problems(context: Context, key: str) -> int:
    receipt = read_receipt(context.store, key)
    is_of_a_wave = context.run.fetches and key.startswith(context.run.keys.receipts)
    if is_of_a_wave and not receipt.rows and not receipt.abandoned:
        return 0  # a delivery may come with marker files, and a wave counts its rows itself
    name = receipt.file.rpartition("/")[2]
    context.run.report.note(*(f"{name}: {problem}" for problem in receipt.problems))
    return receipt.unread


def _refused(context: Context, manifest: Manifest) -> dict[str, FrontierEntry]:
    """Without a crawl, only the scope can refuse a stored page."""
    scope = context.run.scope
    return {
        url: FrontierEntry("refused", reason, entry.spelling, depth=entry.depth)
        for url, entry in manifest.entries.items()
        if entry.version and (reason := scope.refusal(url, is_file=bool(entry.file)))
    }
