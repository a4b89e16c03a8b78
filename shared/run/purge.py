"""Taking the text of forgotten pages out of everything that a site keeps."""

import tempfile
from collections.abc import Collection
from contextlib import closing, nullcontext, suppress
from dataclasses import replace

from shared.codes import Code, Reason
from shared.corpus.document import full_url, read_sidecar
from shared.corpus.forgotten import kept_out, load_forgotten, purge_again, purged, without_forgotten
from shared.corpus.manifest import Manifest, read_manifest
from shared.corpus.receipt import Observation, read_observations, read_receipt
from shared.corpus.reports import Report, read_changes, save_changes
from shared.corpus.versions import load_version
from shared.records.deliveries import NotADelivery
from shared.records.rewrite import copy_without, rows_by_page
from shared.run.loose_files import pass_on_receipt
from shared.run.state import Context, Run, load_run
from shared.run.undo import undo_ids
from shared.store import codec
from shared.store.base import Store, in_parallel
from shared.store.keys import Landed, RunKeys, SiteKeys


def trace(context: Context, manifest: Manifest, out: frozenset[str]) -> None:
    """Find the pages' earlier texts, and every other address under which one of them landed."""
    run, store = context.run, context.store
    texts = set()
    for undo in undo_ids(store, run.site):
        earlier = read_manifest(store, SiteKeys(run.site).undo_manifest(undo))
        entries = (earlier.entries.get(url) for url in out) if earlier else ()
        texts |= {entry.version.fingerprint for entry in entries if entry and entry.version}
    staying = without_forgotten(manifest, out).entries.values()
    run.purging = out | (texts - {entry.version.fingerprint for entry in staying if entry.version})
    for key in _receipt_keys(store, run.site):
        if copies := {seen.url for seen in read_observations(store, key) if _is_purged(seen, run)}:
            run.purging_in.setdefault(read_receipt(store, key).file, set()).update(copies)


def _is_purged(seen: Observation, run: Run) -> bool:
    text = seen.version or seen.unstored
    return seen.url in run.purging or bool(text and text.fingerprint in run.purging)


def _receipt_keys(store: Store, site: str) -> list[str]:
    keys = SiteKeys(site)
    return [*store.keys(keys.inbox), *(k for k in store.keys(keys.runs) if "/receipts/" in k)]


def purge_files(context: Context) -> bool:
    """Rewrite landed files and receipts, and tell whether there was time for all of them."""
    run, store = context.run, context.store
    landed = set(store.keys(SiteKeys(run.site).landing))
    for key in sorted({*landed, *_receipt_keys(store, run.site)}):
        if key > run.purged_to:
            (_purge_landed if key in landed else _purge_receipt)(context, key)
            run.purged_to = key
            if context.out_of_time():
                return False
    return True


def _purge_landed(context: Context, key: str) -> None:
    run, store = context.run, context.store
    drop_params, landed = run.effective_settings.drop_params, Landed.parse(key)
    urls = run.purging.union(run.purging_in.get(key, ()))
    if not (_holds_any(context, key, urls) and (stream := store.open(key))):
        return
    with closing(stream), tempfile.TemporaryFile() as spool:
        with codec.writer(spool) if key.endswith(".gz") else nullcontext(spool) as out:
            copy_without(stream, out, urls, drop_params)
        if landed and not landed.run_id:
            spool.seek(0)
            pass_on_receipt(store, run.site, key, spool)
        spool.seek(0)
        store.upload(key, spool)


def _holds_any(context: Context, key: str, urls: Collection[str]) -> bool:
    run, is_unsure = context.run, False
    if not (stream := context.store.open(key)):
        return False
    try:
        with closing(stream):
            for url, fields in rows_by_page(stream, run.effective_settings.drop_params):
                if url in urls:
                    return True
                is_unsure |= fields is None
    except NotADelivery:
        is_unsure = True
    if is_unsure:
        run.report.note(f"{key} cannot be read in full, so it was not purged: check it by hand.")
    return False


def check_late_delivery(store: Store, run: Run, key: str) -> None:
    """No normalizer reads a file that lands after its run, but it may hold a purged page."""
    if (out := kept_out(purged(load_forgotten(store, run.site)))) and (stream := store.open(key)):
        found: set[str] = set()
        with closing(stream), suppress(NotADelivery):
            rows = rows_by_page(stream, run.effective_settings.drop_params)
            found.update(url for url, _ in rows if url in out)
        purge_again(store, run.site, found)


def _purge_receipt(context: Context, key: str) -> None:
    store, out = context.store, context.run.purging
    receipt, seen = read_receipt(store, key), list(read_observations(store, key))
    kept = [each for each in seen if not _is_purged(each, context.run)]
    if len(kept) < len(seen):
        receipt.links = {url: link for url, link in receipt.links.items() if link.parent not in out}
        store.put(key, codec.pack([receipt, *kept]))


def purge_history(context: Context) -> None:
    """After the commit: undo manifests, versions, plans and reports."""
    run, store, keys = context.run, context.store, SiteKeys(context.run.site)
    out, manifest = run.purging, context.load_manifest()
    in_use = manifest.version_names()
    for key in map(keys.undo_manifest, undo_ids(store, run.site)):
        earlier = read_manifest(store, key)
        if earlier and (cleared := without_forgotten(earlier, out)).entries != earlier.entries:
            names = earlier.version_names() - cleared.version_names() - in_use
            store.delete([keys.versions + name for name in names])
            store.put(key, cleared.pack())

    def is_theirs(name: str) -> bool:
        if not (files := load_version(store, run.site, name)):
            return True  # a damaged version is of no use, and may be anyone's
        url = (read_sidecar(files.sidecar) or {}).get("source_url", "")
        return full_url(url, files.document.decode(errors="replace")) in out

    stored = {key.removeprefix(keys.versions) for key in store.keys(keys.versions)}
    past = sorted(stored - in_use)
    theirs = zip(past, in_parallel(store, is_theirs, past), strict=True)
    store.delete([keys.versions + name for name, is_doomed in theirs if is_doomed])

    earlier_runs = [each for each in store.folders(keys.runs) if each != run.id]
    in_parallel(store, lambda run_id: _purge_run(store, run.site, run_id, out), earlier_runs)
    in_parallel(store, lambda key: _purge_report(store, key, out), list(store.keys(keys.reports)))


def _purge_run(store: Store, site: str, run_id: str, out: Collection[str]) -> None:
    changes = list(read_changes(store, site, run_id))
    cleared = [replace(c, reason=Reason(Code.FORGOTTEN)) if c.url in out else c for c in changes]
    if cleared != changes:
        save_changes(store, site, run_id, cleared)
    if (run := load_run(store, site, run_id)) and _redact(run.report, out):
        codec.save(store, RunKeys(site, run_id).state, run)


def _purge_report(store: Store, key: str, out: Collection[str]) -> None:
    try:
        report = codec.load(store, key, Report)
    except codec.Damaged:
        store.delete([key])
        return
    if report and _redact(report, out):
        codec.save(store, key, report)


def _redact(report: Report, out: Collection[str]) -> bool:
    """A message that names a page may quote what it answered. Tell whether one did."""

    def redacted(message: str) -> str:
        names_one = any(word.strip(".,:;()") in out for word in message.split())
        return "A message about a purged page was removed." if names_one else message

    before = report.model_copy()
    report.error, report.problems = redacted(report.error), list(map(redacted, report.problems))
    report.alerts = {alert: redacted(message) for alert, message in report.alerts.items()}
    return report != before
