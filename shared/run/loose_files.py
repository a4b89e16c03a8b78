"""Loose files: deliveries that someone put under `landing/<site>/`, outside any run.

Each is normalized when it lands, and its receipt waits in the site's inbox. The next run takes
the inbox as a partial ingest, which adds and changes pages and removes none.
"""

import hashlib
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import IO

from shared.clean import boilerplate
from shared.corpus.forgotten import kept_out, load_forgotten
from shared.corpus.manifest import Header, Manifest, load_manifest
from shared.corpus.receipt import Receipt, read_observations, read_receipt
from shared.normalize.normalizer import File, Normalizer
from shared.normalize.observe import Recipe
from shared.reconcile.evidence import Evidence, Observations
from shared.reconcile.plan import partial_ingest
from shared.run.collect_evidence import note_problems
from shared.run.services import Services
from shared.run.site_settings import find_site
from shared.run.state import Context
from shared.site.scope import Scope
from shared.site.settings import Site
from shared.store import codec
from shared.store.base import Store
from shared.store.keys import Landed, SiteKeys


def loose_file(store: Store, site: str, key: str) -> File | None:
    """Name a loose file's receipt after its content, so that only new content is read again."""
    if (stream := store.open(key)) is None:
        return None
    with closing(stream):
        name = _receipt_name(key, stream)
    folder = SiteKeys(site).loose_receipts(key)
    earlier = sorted(store.keys(folder))
    is_repeat = bool(earlier) and earlier[-1].endswith(name)
    return File(key, earlier[-1] if is_repeat else f"{folder}{len(earlier):06}-{name}")


def _receipt_name(key: str, content: IO[bytes]) -> str:
    digest = hashlib.sha256(key.encode())
    while block := content.read(2**20):
        digest.update(block)
    return f"{digest.hexdigest()[:16]}.jsonl.gz"


def pass_on_receipt(store: Store, site: str, key: str, rewritten: IO[bytes]) -> None:
    """If a file has been read, let its rewritten content count as read too: it is nothing new."""
    folder, file = SiteKeys(site).loose_receipts(key), loose_file(store, site, key)
    earlier = list(store.keys(folder))
    if file and any(each.endswith(file.receipt.rpartition("-")[2]) for each in earlier):
        name = f"{folder}{len(earlier):06}-{_receipt_name(key, rewritten)}"
        store.put(name, codec.pack([Receipt(file=key)]))


def unread_loose_files(store: Store, site: str) -> list[File]:
    inbox = set(store.keys(SiteKeys(site).inbox))
    return [file for file in loose_files(store, site) if file.receipt not in inbox]


def loose_files(store: Store, site: str) -> list[File]:
    landed = ((key, Landed.parse(key)) for key in store.keys(SiteKeys(site).landing))
    files = (loose_file(store, site, key) for key, place in landed if place and not place.run_id)
    return [file for file in files if file]


def normalize_loose(services: Services, key: str, name: str) -> Receipt | str:
    store = services.store
    if not (file := loose_file(store, name, key)):
        return "it does not exist"

    def is_unread() -> bool:
        return file.receipt not in store.keys(SiteKeys(name).loose_receipts(key))

    def may_publish() -> bool:
        """While the file is read, a rollback may set it aside, or a page be forgotten."""
        return is_unread() and load_forgotten(store, name) == forgotten

    forgotten = load_forgotten(store, name)
    if not is_unread():
        return "it already has a receipt"
    site = find_site(services, name) or Site(name=name)
    manifest = load_manifest(store, name) or Manifest(Header(site=site))
    known = manifest.header.boilerplate
    scope = Scope(site, manifest.header.seeds_for(site), kept_out(forgotten))
    recipe = Recipe(site, scope, known or boilerplate.Boilerplate())
    normalizer = Normalizer(store, recipe, manifest, services.now(), may_publish=may_publish)
    if known is None:
        drafts = (draft for _, draft in normalizer.read(Receipt(file=key)) if draft)
        learned = boilerplate.learn(islice(drafts, boilerplate.SAMPLE_PAGES), None)
        normalizer = replace(normalizer, recipe=replace(recipe, boilerplate=learned))
    return normalizer.normalize(file)


def with_loose_files(context: Context, manifest: Manifest) -> Manifest:
    run, store = context.run, context.store
    inbox, seen = tuple(store.keys(SiteKeys(run.site).inbox)), Observations()
    new = set(inbox).difference(manifest.header.absorbed)
    for key in sorted(new, key=lambda key: read_receipt(store, key).written_at):
        seen.add_wave(read_observations(store, key))
        note_problems(context, key)
    pages = Observations({url: each for url, each in seen.best.items() if each.version})
    evidence = Evidence(pages, "ingest", run.started.timestamp())
    entries = partial_ingest(manifest.entries, evidence, run.effective_settings)
    return manifest.revised(entries, absorbed=inbox)
