"""Reconcile: decide the next manifest, commit it, and make `docs/` match."""

from shared.corpus.forgotten import kept_out, load_forgotten, without_forgotten
from shared.corpus.manifest import Manifest, load_manifest
from shared.corpus.reports import save_changes
from shared.corpus.sync_state import owe_sync
from shared.reconcile import counts, plan
from shared.reconcile.apply import apply_manifest
from shared.reconcile.recover import recover, without_lost_versions
from shared.run import lock
from shared.run.actions import ACTIONS
from shared.run.loose_files import loose_files, unread_loose_files
from shared.run.run_files import set_aside
from shared.run.state import Context, Phase
from shared.run.tidy import clear_if_retired
from shared.run.undo import has_expired
from shared.store.keys import SiteKeys


def prepare(context: Context) -> None:
    """See that there is a manifest before anything is written, and that its versions exist."""
    run, store = context.run, context.store
    stored = load_manifest(store, run.site)
    if not run.report.dry_run:
        manifest = without_lost_versions(store, stored) if stored else _recover(context)
        if manifest is not stored:
            context.save_manifest(manifest)
        if run.action in ("retire", "rollback") or run.purge:  # no run will take them over
            from shared.run.take_over import cancel_left_snapshots  # the HTTP stack is slow

            cancel_left_snapshots(context.services, run.site)
        clear_if_retired(context)
    if run.action in ("retire", "rollback"):
        run.unread_loose = {file.key: file.receipt for file in unread_loose_files(store, run.site)}
    run.forgotten = kept_out(load_forgotten(store, run.site))
    if stored:
        run.left = stored.header.changed_by
        run.boilerplate = stored.header.boilerplate
        run.seeds = stored.header.seeds_for(run.effective_settings)
    run.enter(ACTIONS[run.action].first_phase)


def _recover(context: Context) -> Manifest:
    run, store, site = context.run, context.store, context.run.site
    manifest = recover(store, run.saved_settings, keep=True)
    if manifest.entries:
        owe_sync(store, site)
        run.report.note(f"There was no manifest, so it was read back from docs/{site}/.")
        if not any(store.keys(SiteKeys(site).inbox)):
            for file in loose_files(store, site):
                set_aside(store, file, "it may be older than the documents; rename it to use it")
    return manifest


def commit(context: Context) -> None:
    run, store, before = context.run, context.store, context.load_manifest()
    if before.header.run_id == run.id:  # the step is being repeated
        run.enter(Phase.APPLY)
        return
    context.services.on_progress("Reconciling", 0, 0)
    run.forgotten = kept_out(load_forgotten(store, run.site))  # it may have grown during the run
    after = ACTIONS[run.action].decide(context, before)
    after = without_forgotten(after, run.forgotten)
    changes = list(plan.changes(before.entries, after.entries))
    counts.count_changes(run.report, changes, after.entries)
    save_changes(store, run.site, run.id, changes)
    if run.report.dry_run:
        run.enter(Phase.FINISH)
        return

    undo, report = after.header.undo, run.report
    run.left = before.header.changed_by or run.id
    if report.added or report.changed or report.removed:
        store.put(SiteKeys(run.site).undo_manifest(run.id), before.pack())
        run.left = run.id
        if run.action != "rollback":  # so that repeating one changes nothing
            undo = run.id
    if undo and has_expired(undo, context.services.now()):
        undo = ""
    context.save()
    header = {"run_id": run.id, "undo": undo, "changed_by": run.left}
    context.save_manifest(after.revised(after.entries, **header))
    run.enter(Phase.APPLY)


def apply(context: Context) -> None:
    run, store = context.run, context.store

    def may_go_on() -> bool:
        return not context.out_of_time() and lock.holder(store, run.site) == run.id

    context.services.on_progress("Writing documents", 0, 0)
    if apply_manifest(store, context.load_manifest(), may_go_on):
        run.applied = True
        run.enter(Phase.SYNC)
