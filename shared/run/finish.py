"""The end of a run: delete what has expired, and write the report."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from shared.corpus.manifest import Manifest, read_manifest
from shared.corpus.receipt import read_observations
from shared.run.state import Context, Phase
from shared.store import codec
from shared.store.keys import RUN_ID, Landed, SiteKeys, run_time

RETENTION_DAYS = 30  # for undo, receipts and landed files
REPORT_RETENTION_DAYS = 400


def has_expired(run_id: str, now: datetime, days: int = RETENTION_DAYS) -> bool:
    return now - run_time(run_id) > timedelta(days=days)


def finish(context: Context) -> None:
    expired = list(_expired_run_files(context))
    if not context.run.report.dry_run:
        manifest = context.load_manifest()
        expired += _expired_site_files(context, manifest) + _unused_versions(context, manifest)
    context.store.delete(expired)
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
    expired = [
        key for key in store.keys(keys.undo) if key != keys.undo_manifest(manifest.header.undo)
    ]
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
    store, keys = context.store, SiteKeys(context.run.site)
    # A version's name opens with its date. The newest may belong to a loose file being read.
    yesterday = f"{context.services.now() - timedelta(days=1):%Y%m%d}"
    names = (key.removeprefix(keys.versions) for key in store.keys(keys.versions))
    unused = {name for name in names if name < yesterday} - _version_names(manifest)
    if unused and (undo := read_manifest(store, keys.undo_manifest(manifest.header.undo))):
        unused -= _version_names(undo)
    for receipt in set(store.keys(keys.inbox)).difference(manifest.header.absorbed):
        unused -= {seen.version.name for seen in read_observations(store, receipt) if seen.version}
    return [keys.versions + name for name in unused]


def _version_names(manifest: Manifest) -> set[str]:
    return {version.name for entry in manifest.entries.values() for version in entry.versions}
