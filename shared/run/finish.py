"""The end of a run: delete what has expired, and write the report."""

import re
from collections.abc import Iterator
from datetime import timedelta

from shared.corpus.manifest import Manifest
from shared.corpus.receipt import read_observations
from shared.corpus.versions import RETENTION_DAYS
from shared.run import forget
from shared.run.state import Context, Phase
from shared.run.undo import digests_in, has_expired, undo_ids
from shared.store import codec
from shared.store.keys import RUN_ID, Landed, SiteKeys

REPORT_RETENTION_DAYS = 400


def finish(context: Context) -> None:
    expired = list(_expired_run_files(context))
    if not context.run.report.dry_run:
        manifest = context.load_manifest()
        expired += _expired_site_files(context, manifest) + _unused_versions(context, manifest)
    context.store.delete([key for key in expired if key != context.run.keys.state])
    if context.run.action == "forget":
        forget.end(context)
    close(context)


def close(context: Context) -> None:
    run, report = context.run, context.run.report
    report.seconds = round(max(0, (context.services.now() - run.started).total_seconds()), 1)
    codec.save(context.store, SiteKeys(run.site).report(run.id), report)
    run.enter(Phase.DONE)


def _expired_run_files(context: Context) -> Iterator[str]:
    keys, now = SiteKeys(context.run.site), context.services.now()
    for folder, days in ((keys.runs, RETENTION_DAYS), (keys.reports, REPORT_RETENTION_DAYS)):
        for key in context.store.keys(folder):
            run_id = re.match(RUN_ID, key.removeprefix(folder))
            if run_id and (f"{run_id[0]}/scratch/" in key or has_expired(run_id[0], now, days)):
                yield key


def _expired_site_files(context: Context, manifest: Manifest) -> list[str]:
    store, keys, now = context.store, SiteKeys(context.run.site), context.services.now()
    undos = undo_ids(store, context.run.site)
    expired = [keys.undo_manifest(undo) for undo in undos if has_expired(undo, now)]
    landed = {key: Landed.parse(key) for key in store.keys(keys.landing)}
    # A loose file's receipt outlives the file, or a repeated event would write its text again.
    folders = {keys.loose_receipts(key) for key in landed}
    expired += [
        key for key in manifest.header.absorbed if key[: key.rindex("/") + 1] not in folders
    ]
    if not context.services.stack:
        in_use = {entry.source for entry in manifest.entries.values()}
        expired += [
            key
            for key, place in landed.items()
            if place and place.run_id and has_expired(place.run_id, now) and key not in in_use
        ]
    return expired


def _unused_versions(context: Context, manifest: Manifest) -> list[str]:
    store, site, now = context.store, context.run.site, context.services.now()
    keys = SiteKeys(site)
    # A version's name opens with its date. The newest may belong to a loose file being read.
    yesterday = f"{now - timedelta(days=1):%Y%m%d}"
    names = (key.removeprefix(keys.versions) for key in store.keys(keys.versions))
    unused = {name for name in names if name < yesterday} - manifest.version_names()
    for undo in undo_ids(store, site) if unused else ():
        if unused and not has_expired(undo, now):
            needed = digests_in(store, site, undo)
            unused = {name for name in unused if name.partition("-")[2] not in needed}
    for receipt in set(store.keys(keys.inbox)).difference(manifest.header.absorbed):
        unused -= {seen.version.name for seen in read_observations(store, receipt) if seen.version}
    return [keys.versions + name for name in unused]
