"""What the S3-triggered normalizer does with one key under `landing/`."""

from dataclasses import dataclass, replace

from shared.corpus.forgotten import kept_out, load_forgotten, purge_again, purged
from shared.corpus.receipt import Receipt
from shared.run import lock
from shared.run.loose_files import normalize_loose
from shared.run.purge import check_late_delivery
from shared.run.repair import ask_for_repair
from shared.run.run_files import normalizer_for, run_file
from shared.run.services import Services
from shared.run.state import Context, Run, load_run
from shared.store.keys import Landed, SiteKeys


@dataclass(frozen=True)
class Normalized:
    key: str
    site: str = ""
    run_id: str = ""
    rows: int = 0
    skipped: str = ""  # why nothing was read
    problems: tuple[str, ...] = ()


def normalize_landed(services: Services, key: str) -> Normalized:
    if not (landed := Landed.parse(key)):
        return Normalized(key, skipped="it is not a file under landing/<site>/")
    result = Normalized(key, landed.site, landed.run_id or "")
    before = purged(load_forgotten(services.store, landed.site))
    if landed.run_id:
        outcome = _normalize_for_run(services, key, landed, landed.run_id)
    else:
        outcome = _normalize_loose(services, key, landed.site)
    # A purge that came while the file was read may have ended before these versions were written.
    since = purged(load_forgotten(services.store, landed.site)).keys() - before.keys()
    purge_again(services.store, landed.site, since)
    if isinstance(outcome, str):
        return replace(result, skipped=outcome)
    if not outcome.rows and outcome.problems:
        return replace(result, skipped=outcome.problems[0])
    return replace(result, rows=outcome.rows, problems=tuple(outcome.problems))


def _normalize_loose(services: Services, key: str, site: str) -> Receipt | str:
    """A run that commits while the file is read, such as a rollback, may not see its writes."""
    manifest = SiteKeys(site).manifest
    _, before = services.store.get_with_etag(manifest)
    outcome = normalize_loose(services, key, site)
    if services.store.get_with_etag(manifest)[1] != before:
        ask_for_repair(services, site)
    return outcome


def _normalize_for_run(services: Services, key: str, landed: Landed, run_id: str) -> Receipt | str:
    store, site = services.store, landed.site

    def crawling_run() -> Run | None:
        run = load_run(store, site, run_id)
        is_crawling = run and run.phase.is_crawling and not run.stop_because
        return run if is_crawling and lock.holder(store, site) == run_id else None

    if not (run := crawling_run()):
        if ended := load_run(store, site, run_id):
            check_late_delivery(store, ended, key)
        return "its run has not started, or has stopped fetching"
    if not run.fetches:
        return "its run reads it"
    file = run_file(run, landed.wave, key)
    if file.receipt in store.keys(run.keys.wave_receipts(landed.wave)):
        return "it already has a receipt"
    has_published = False

    def may_publish() -> bool:
        nonlocal has_published
        # The commit would overturn a page that has been forgotten since the run began.
        is_allowed = bool(crawling_run()) and kept_out(load_forgotten(store, site)) <= run.forgotten
        has_published |= is_allowed
        return is_allowed

    def check_again() -> None:
        if has_published and not crawling_run():
            ask_for_repair(services, site)

    normalizer = normalizer_for(Context(services, run), landed.wave)
    if run.logs_in:  # any page may be a teaser, until the login has been checked
        return normalizer.normalize(file)
    return replace(normalizer, may_publish=may_publish, after_writing=check_again).normalize(file)
