"""What the S3-triggered normalizer does with one key under `landing/`."""

from dataclasses import dataclass, replace
from itertools import islice

from shared.clean import boilerplate
from shared.corpus.manifest import Header, Manifest, load_manifest
from shared.corpus.receipt import Receipt
from shared.normalize.normalizer import File, Normalizer
from shared.normalize.observe import Recipe
from shared.normalize.writer import PageWriter
from shared.run import lock
from shared.run.request import find_site
from shared.run.run_files import load_targets, loose_file, normalizer_for, run_file
from shared.run.services import Services
from shared.run.state import Context, load_run
from shared.site.scope import Scope
from shared.site.settings import Site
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
    if landed.run_id:
        outcome = _normalize_for_run(services, key, landed, landed.run_id)
    else:
        outcome = _normalize_loose(services, key, landed.site)
    if isinstance(outcome, str):
        return replace(result, skipped=outcome)
    if not outcome.rows and outcome.problems:
        return replace(result, skipped=outcome.problems[0])
    return replace(result, rows=outcome.rows, problems=tuple(outcome.problems))


def _normalize_for_run(services: Services, key: str, landed: Landed, run_id: str) -> Receipt | str:
    store, site = services.store, landed.site
    if not (run := load_run(store, site, run_id)):
        return "its run has not started, or has expired"
    if run.report.action != "crawl":
        return "its run reads it"
    file = run_file(run, landed.wave, key)
    if file.receipt in store.keys(run.keys.wave_receipts(landed.wave)):
        return "it already has a receipt"

    def is_crawling() -> bool:
        now = load_run(store, site, run_id)
        return bool(now and now.phase.is_crawling) and lock.holder(store, site) == run_id

    context = Context(services, run)
    manifest = load_manifest(store, site) or Manifest(Header(site=run.saved_settings))
    # After state was lost, pages finished without the site's boilerplate would all look changed.
    can_compare = run.boilerplate is not None or not any(manifest.documents())
    depths = load_targets(context, landed.wave).depths
    normalizer = normalizer_for(context, manifest, depths, is_crawling if can_compare else None)
    if is_crawling():
        return normalizer.normalize(file)
    late = file.receipt.replace(run.keys.receipts, run.keys.late)
    return replace(normalizer, writer=None).normalize(File(key, late))


def _normalize_loose(services: Services, key: str, name: str) -> Receipt | str:
    store = services.store
    if not (file := loose_file(store, name, key)):
        return "it does not exist"
    if file.receipt in store.keys(SiteKeys(name).inbox):
        return "it already has a receipt"
    site = find_site(services, name) or Site(name=name)
    manifest = load_manifest(store, name) or Manifest(Header(site=site))
    header = manifest.header
    scope = Scope(site, header.seeds_for(site))
    normalizer = Normalizer(
        store,
        Recipe(site, scope, header.boilerplate or boilerplate.Boilerplate()),
        manifest.entries,
        date=int(f"{services.now():%Y%m%d}"),
        writer=lambda: PageWriter(store, manifest, may_publish=lambda: True),
    )
    if header.boilerplate is None:
        drafts = (draft for _, draft in normalizer.read(Receipt(file=key)) if draft)
        learned = boilerplate.learn(islice(drafts, boilerplate.SAMPLE_PAGES), None)
        normalizer = replace(normalizer, recipe=Recipe(site, scope, learned))
    return normalizer.normalize(file)
