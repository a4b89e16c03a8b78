"""What each kind of run makes of the manifest."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from shared.codes import Code, Reason
from shared.corpus import forgotten
from shared.corpus.change_feed import has_unsynced_writes
from shared.corpus.manifest import Manifest, Outcome, read_manifest
from shared.corpus.pause import pause
from shared.corpus.reports import Action, recent_reports
from shared.corpus.versions import RETENTION_DAYS
from shared.errors import SitekbError
from shared.fetch.choosing import chosen_kind, remedies
from shared.fetch.registry import FILE, KINDS
from shared.normalize.normalizer import File
from shared.reconcile import counts, plan
from shared.reconcile.apply import matches_manifest
from shared.reconcile.evidence import Evidence
from shared.run.collect_evidence import gather_evidence
from shared.run.files import notes_on_files, with_unread_pages
from shared.run.loose_files import with_loose_files
from shared.run.reshape import with_shaped_by
from shared.run.run_files import set_aside
from shared.run.state import Context, Phase, load_run
from shared.run.undo import undo_for
from shared.store.keys import SiteKeys


def _weigh_evidence(context: Context, stored: Manifest) -> Manifest:
    run, site = context.run, context.run.effective_settings
    # Forgotten pages go first, so that they count toward no removal limit.
    before = forgotten.without_forgotten(with_loose_files(context, stored), run.forgotten)
    evidence = gather_evidence(context, before)
    decided = plan.make_plan(before.entries, evidence, site)
    if decided.error:
        run.report.fail(decided.error)
    if decided.outdated:
        run.report.note(f"Records left out, as the stored text is newer: {decided.outdated}.")
    counts.count_records(run.report, stored.entries, decided.entries, evidence, site)
    _suggest_fetchers(context, evidence)
    entries = with_unread_pages(with_shaped_by(decided.entries, run.recipe))
    run.report.note(*notes_on_files(before.entries, entries))
    return before.revised(
        entries, site=run.saved_settings, seeds=run.seeds, boilerplate=run.boilerplate
    )


def _suggest_fetchers(context: Context, evidence: Evidence) -> None:
    site, accounts = context.run.effective_settings, context.services.accounts
    own = chosen_kind(site)
    used = {
        url: entry.escalated_to or (FILE.name if entry.is_file else "")
        for url, entry in evidence.frontier.items()
    }
    failures = Counter(
        (used.get(url, ""), seen.reason.code) for url, seen in evidence.seen.best.items()
    )
    ways: list[str] = []
    pages = 0
    for (name, code), count in failures.items():
        if found := remedies(KINDS.get(name, own), code, accounts, site):
            ways, pages = ways + found, pages + count
    if pages:
        problem = f"Pages that were blocked or need JavaScript: {pages}."
        context.run.report.note(f"{problem} To fetch them, {', or '.join(dict.fromkeys(ways))}.")


def _approve(context: Context, before: Manifest) -> Manifest:
    site = context.run.effective_settings
    if not any(entry.held for entry in before.entries.values()):
        raise SitekbError(f"Nothing is held for {site.name}.")
    reports = recent_reports(context.store, site.name, context.run.started)
    latest = next((r for r in reports if ACTIONS[r.action].decide is _weigh_evidence), None)
    if latest and not latest.held:
        raise SitekbError(f"A later run of {site.name} did not finish, so run it again first.")
    current = with_loose_files(context, before)
    return current.revised(plan.approved(current.entries, site))


def _roll_back(context: Context, before: Manifest) -> Manifest:
    store, site = context.store, context.run.site
    keys, undo = SiteKeys(site), before.header.undo
    if to_run := context.run.to_run:
        undo = undo_for(context.services, site, to_run)
    is_present = not undo if to_run else _has_uncommitted_writes(context, before)
    if is_present:
        undo = context.run.id
        store.put(keys.undo_manifest(undo), before.pack())
    if (restored := read_manifest(store, keys.undo_manifest(undo))) is None:
        raise SitekbError(
            f"No run of {site} can be rolled back: that is possible for {RETENTION_DAYS} days "
            "after one changes the documents."
        )
    restored = forgotten.without_forgotten(restored, context.run.forgotten)
    stored = set(store.keys(keys.versions))
    if any(keys.versions + version.name not in stored for _, version in restored.documents()):
        raise SitekbError(f"The earlier text of {site} has been deleted from {keys.versions}.")
    pause(store, site, Code.ROLLED_BACK)
    # A plan that was held back then rests on old evidence now.
    entries = {url: replace(entry, held=False) for url, entry in restored.entries.items()}
    inbox = _discard_loose_files(context)
    return replace(restored, etag=before.etag).revised(entries, absorbed=inbox, undo=undo)


def _has_uncommitted_writes(context: Context, manifest: Manifest) -> bool:
    """Tell whether the last change came from a killed run or a loose file, and not a commit."""
    store, site = context.store, context.run.site
    committed = load_run(store, site, manifest.header.run_id) if manifest.header.run_id else None
    if committed and not committed.applied:
        return False
    # With no sync owed, what differs was edited by hand.
    is_ours = any(has_unsynced_writes(store, site, each) for each in context.services.consumers)
    return is_ours and not matches_manifest(store, manifest)


def _retire(context: Context, before: Manifest) -> Manifest:
    if context.run.report.dry_run:
        return before.revised({})
    pause(context.store, context.run.site, Code.RETIRED)
    return before.revised({}, absorbed=_discard_loose_files(context))


def _discard_loose_files(context: Context) -> tuple[str, ...]:
    """Return receipts for all loose files so far, so that no late event or later run reads one."""
    run, why = context.run, f"it landed before the {context.run.action}; rename it to use it"
    for key, receipt in run.unread_loose.items():
        set_aside(context.store, File(key, receipt), why)
        run.report.note(f"{key} was not read: {why}.")
    return tuple(context.store.keys(SiteKeys(run.site).inbox))


def _unforget(context: Context, before: Manifest) -> Manifest:
    run, store = context.run, context.store
    listed = forgotten.load_forgotten(store, run.site)
    named = forgotten.covering(listed, run.urls, run.effective_settings.drop_params)
    if not run.report.dry_run:
        forgotten.let_back(store, run.site, named)
    run.forgotten = forgotten.kept_out({url: listed[url] for url in listed.keys() - named})
    queued = {
        url: replace(entry, outcome=Outcome.QUEUED, reason=Reason(Code.QUEUED))
        for url, entry in before.entries.items()
        if entry.reason.code is Code.FORGOTTEN and url not in run.forgotten
    }
    return with_loose_files(context, before.revised(before.entries | queued))


class Handling(NamedTuple):
    first_phase: Phase  # after `prepare`
    decide: Callable[[Context, Manifest], Manifest]


ACTIONS: dict[Action, Handling] = {
    "crawl": Handling(Phase.SURVEY, _weigh_evidence),
    "second-look": Handling(Phase.SURVEY, _weigh_evidence),
    "refresh": Handling(Phase.SURVEY, _weigh_evidence),
    "ingest": Handling(Phase.READ_REMAINING, _weigh_evidence),
    "reprocess": Handling(Phase.READ_REMAINING, _weigh_evidence),
    "sync": Handling(Phase.COMMIT, with_loose_files),
    "approve": Handling(Phase.COMMIT, _approve),
    "rollback": Handling(Phase.COMMIT, _roll_back),
    "forget": Handling(Phase.FORGET, with_loose_files),
    "unforget": Handling(Phase.COMMIT, _unforget),
    "retire": Handling(Phase.COMMIT, _retire),
}
