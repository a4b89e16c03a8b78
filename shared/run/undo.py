"""Earlier manifests, and which of them shows a site as a given run left it.

A run that changes the documents keeps the manifest that it replaces. Every manifest names the run
that last changed the documents, and every run notes that name, so one that changes nothing needs
no copy of its own.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from shared.corpus.manifest import Header, load_manifest
from shared.corpus.reports import Report
from shared.corpus.versions import RETENTION_DAYS
from shared.errors import SettingsError
from shared.run.services import Services
from shared.run.state import load_run
from shared.store import codec
from shared.store.base import Store, in_parallel
from shared.store.keys import RUN_ID, SiteKeys, run_time

_RUNS_NAMED = 10
_DIGEST = re.compile(rb'"digest": ?"(\w+)"')


def has_expired(run_id: str, now: datetime, days: int = RETENTION_DAYS) -> bool:
    return now - run_time(run_id) > timedelta(days=days)


def undo_ids(store: Store, site: str) -> list[str]:
    """Name the runs whose undo manifests are stored, newest first."""
    folder = SiteKeys(site).undo
    found = (re.match(RUN_ID, key.removeprefix(folder)) for key in store.keys(folder))
    return sorted((match[0] for match in found if match), reverse=True)


def digests_in(store: Store, site: str, undo: str) -> set[str]:
    """Scan for the versions that an undo manifest needs: every run asks, and decoding is slow."""
    key = SiteKeys(site).undo_manifest(undo)
    with codec.reader(store.open(key), key) as lines:
        return {digest.decode() for line in lines for digest in _DIGEST.findall(line)}


def restorable_runs(services: Services, site: str) -> Iterator[tuple[Report, str]]:
    """Yield the runs to return to, newest first, each with its undo ("" for the present)."""
    store, keys, now = services.store, SiteKeys(site), services.now()

    def header(undo: str) -> Header:
        with codec.lines(store.open(key := keys.undo_manifest(undo)), key) as lines:
            return codec.decode(next(lines), Header)

    ids = undo_ids(store, site)
    headers = dict(zip(ids, in_parallel(store, header, ids), strict=True))
    if current := load_manifest(store, site):
        headers[""] = current.header
    written_by = {each.run_id: undo for undo, each in headers.items()}
    changed_by = {each.changed_by: undo for undo, each in headers.items() if each.changed_by}
    for run_id in reversed(store.folders(keys.runs)):
        is_recent = re.fullmatch(RUN_ID, run_id) and not has_expired(run_id, now)
        if is_recent and (run := load_run(store, site, run_id)) and not run.report.dry_run:
            undo = written_by.get(run_id, changed_by.get(run.left))
            if undo is not None:
                yield run.report, undo


def undo_for(services: Services, site: str, run_id: str) -> str:
    usable = []
    for report, undo in restorable_runs(services, site):
        if report.run_id == run_id:
            return undo
        usable.append(f"{report.run_id} ({report.action})")
    raise SettingsError(
        f"{site} cannot go back to {run_id!r}, which is not among its runs of the last "
        f"{RETENTION_DAYS} days. The latest that it can go back to: "
        f"{', '.join(usable[:_RUNS_NAMED]) or 'none'}. "
        f"`sitekb rollback {site} --list{services.flags}` shows all."
    )
