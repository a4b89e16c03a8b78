"""Reconcile: decide the next manifest, commit it, and make `docs/` match."""

from collections.abc import Callable
from dataclasses import replace

from shared.corpus import plan, rows, tally
from shared.corpus.converge import converge, find_repairs, recover, without_lost_versions
from shared.corpus.layout import SiteKeys
from shared.corpus.manifest import Manifest, load_manifest, read_manifest, save_manifest
from shared.corpus.owed import is_owed, owe_sync
from shared.corpus.pause import pause
from shared.corpus.reports import Action, recent_reports
from shared.errors import SitekbError
from shared.steps import lock
from shared.steps.evidence import gather_evidence, unabsorbed
from shared.steps.finish import RETENTION_DAYS, has_expired
from shared.steps.run import Context, Phase, load_run

_FIRST_PHASE: dict[Action, Phase] = {
    "crawl": Phase.SURVEY,
    "ingest": Phase.GATHER,
    "reprocess": Phase.GATHER,
    "sync": Phase.SYNC,
}


def prepare(context: Context) -> None:
    """See that there is a manifest before anything is written, and that its versions exist."""
    run, store = context.run, context.store
    stored = load_manifest(store, run.site.name)
    if not run.report.dry_run:
        if stored is None:
            manifest = recover(store, run.settings, keep=True)
            if manifest.entries:
                owe_sync(store, run.site.name)
                run.report.note(f"Recovered {len(manifest.entries)} pages from their documents.")
        else:
            manifest = without_lost_versions(store, stored)
        if manifest is not stored:
            save_manifest(store, manifest)
    if stored:
        run.chrome = stored.header.chrome
        run.seeds = stored.header.seeds_for(run.site)
    run.enter(_FIRST_PHASE.get(run.report.action, Phase.COMMIT))


def commit(context: Context) -> None:
    run, store, before = context.run, context.store, context.manifest
    if before.header.run_id == run.id:  # the step is being repeated
        run.enter(Phase.CONVERGE)
        return
    context.services.on_progress("Reconciling", 0, 0)
    after = _DECISIONS.get(run.report.action, _weigh_evidence)(context, before)
    tally.count_changes(run.report, before.entries, after.entries)
    store.put(run.keys.changes, rows.pack(plan.changes(before.entries, after.entries)))
    if run.report.dry_run:
        run.enter(Phase.FINISH)
        return

    undo, report = before.header.undo, run.report
    if report.action != "rollback" and (report.added or report.changed or report.removed):
        undo = run.id
        store.put(SiteKeys(run.site.name).snapshot(undo), before.pack())
    elif undo and has_expired(undo, context.services.now()):
        undo = ""
    context.save()
    save_manifest(
        store, replace(after.revised(after.entries, run_id=run.id, undo=undo), tag=before.tag)
    )
    run.enter(Phase.CONVERGE)


def apply(context: Context) -> None:
    run, store = context.run, context.store

    def may_go_on() -> bool:
        return not context.out_of_time() and lock.holder(store, run.site.name) == run.id

    context.services.on_progress("Writing documents", 0, 0)
    if converge(store, context.manifest, may_go_on):
        run.converged = True
        run.enter(Phase.SYNC)


def _weigh_evidence(context: Context, before: Manifest) -> Manifest:
    run, store = context.run, context.store
    inbox = list(store.keys(SiteKeys(run.site.name).inbox))
    loose = unabsorbed(store, inbox, before)
    if loose and not run.report.dry_run:
        owe_sync(store, run.site.name)
    evidence = gather_evidence(context, before, loose)
    decided = plan.make_plan(before.entries, evidence, run.site)
    if decided.error:
        run.report.fail(decided.error)
    tally.count_records(run.report, before.entries, decided.entries, evidence, run.site)
    if not context.services.unlocker_zone and (pages := tally.needing_unlocker(evidence)):
        run.report.note(
            f"{pages} pages were blocked or need JavaScript: set a Web Unlocker zone "
            "(BRIGHTDATA_UNLOCKER_ZONE, or the stack's UnlockerZone) to fetch them."
        )
    return before.revised(
        decided.entries,
        site=run.settings,
        seeds=run.seeds,
        chrome=run.chrome,
        absorbed=tuple(inbox),
    )


def _approve(context: Context, before: Manifest) -> Manifest:
    site = context.run.site
    if not any(entry.held for entry in before.entries.values()):
        raise SitekbError(f"Nothing is held for {site.name}.")
    reports = recent_reports(context.store, site.name)
    latest = next((report for report in reports if report.action in ("crawl", "ingest")), None)
    if latest and latest.run_id > before.header.run_id:
        raise SitekbError(f"A later run of {site.name} did not finish, so run it again first.")
    return before.revised(plan.approved(before.entries, site))


def _roll_back(context: Context, before: Manifest) -> Manifest:
    store, site = context.store, context.run.site.name
    keys = SiteKeys(site)
    if _has_uncommitted_writes(context, before):
        restored: Manifest | None = before
    else:
        restored = read_manifest(store, keys.snapshot(before.header.undo))
    if restored is None:
        raise SitekbError(
            f"No run of {site} can be rolled back: that is possible for {RETENTION_DAYS} days "
            "after one changes the documents."
        )
    stored = set(store.keys(keys.versions))
    if any(keys.versions + version.name not in stored for _, version in restored.documents()):
        raise SitekbError(f"The earlier text of {site} has been deleted from {keys.versions}.")
    pause(store, site, "it was rolled back")
    # A plan that was held back then rests on old evidence now.
    entries = {url: replace(entry, held=False) for url, entry in restored.entries.items()}
    return restored.revised(entries, absorbed=tuple(store.keys(keys.inbox)))


def _has_uncommitted_writes(context: Context, manifest: Manifest) -> bool:
    """Tell whether the last change came from a killed run or a loose file, and not a commit."""
    store, site = context.store, context.run.site.name
    committed = load_run(store, site, manifest.header.run_id) if manifest.header.run_id else None
    if committed and not committed.converged:
        return False
    return is_owed(store, site, context.services.index.identity()) and bool(
        find_repairs(store, manifest)
    )


def _retire(context: Context, before: Manifest) -> Manifest:
    keys = SiteKeys(context.run.site.name)
    if not context.run.report.dry_run:
        pause(context.store, context.run.site.name, "it was retired")
    return before.revised({}, absorbed=tuple(context.store.keys(keys.inbox)))


_DECISIONS: dict[Action, Callable[[Context, Manifest], Manifest]] = {
    "approve": _approve,
    "rollback": _roll_back,
    "retire": _retire,
}
