"""Checking what an index found against the manifests, which know what has happened since."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from shared.clean.files.page_marks import page_of
from shared.corpus.manifest import Entry, Header, Manifest, Outcome
from shared.corpus.peek import peek
from shared.errors import SitekbError
from shared.index.base import Hit, Query
from shared.reconcile.staleness import confirmed_at, is_in_doubt, is_unconfirmed
from shared.run.site_settings import with_period
from shared.site.file_types import PDF
from shared.store.keys import SiteKeys
from sitekb.corpus import Corpus
from sitekb.options import MAX_LIMIT
from sitekb.wording import iso_time


def current_hits(corpus: Corpus, find: Callable[[Query], list[Hit]], query: Query) -> list[Hit]:
    """Search, leave out removed pages that the index still holds, and date the others."""
    found = find(query)
    hits = _checked(corpus, found, query)
    if len(hits) < len(found) == query.limit < MAX_LIMIT:
        hits = _checked(corpus, find(replace(query, limit=MAX_LIMIT)), query)
    return hits[: query.limit]


def standing(corpus: Corpus, header: Header, entry: Entry) -> tuple[str | None, bool]:
    """Return when a stored page was last confirmed, and whether it is stale."""
    site, now = header.site, corpus.now().timestamp()
    with suppress(SitekbError):  # a mistake in the settings must not stop a search
        site = with_period(corpus, corpus.config().sites.get(site.name, site))
    is_stale = is_in_doubt(entry) or is_unconfirmed(entry, site, now)
    return iso_time(confirmed_at(entry, now)), is_stale


def _checked(corpus: Corpus, hits: list[Hit], query: Query) -> list[Hit]:
    manifests: dict[str, Manifest | None] = {}
    for site in {hit.site for hit in hits if hit.site}:
        with suppress(SitekbError):  # a damaged manifest confirms no more than a missing one
            urls = {hit.source_url for hit in hits if hit.site == site}
            manifests[site] = peek(corpus.store, site, urls)
    dated = (_dated(corpus, hit, manifests.get(hit.site)) for hit in hits)
    return [_at_its_page(corpus, hit, manifests.get(hit.site), query) for hit in dated if hit]


def _at_its_page(corpus: Corpus, hit: Hit, manifest: Manifest | None, query: Query) -> Hit:
    """Point the address of a passage from a PDF at its page."""
    entry = manifest.entries.get(hit.source_url) if manifest else None
    is_pdf = entry and entry.file and entry.file.media_type == PDF

    def document() -> str:
        stored = corpus.store.get(SiteKeys(hit.site).document(hit.source_url))
        return (stored or b"").decode(errors="replace")

    page = page_of(hit.text, query.text, document) if is_pdf else None
    return replace(hit, source_url=f"{hit.source_url}#page={page}") if page else hit


def _dated(corpus: Corpus, hit: Hit, manifest: Manifest | None) -> Hit | None:
    if not manifest:  # without a site, it is a document that sitekb did not write
        return replace(hit, stale=bool(hit.site))
    entry = manifest.entries.get(hit.source_url)
    if entry and entry.published:
        last_confirmed, stale = standing(corpus, manifest.header, entry)
        return replace(hit, last_confirmed=last_confirmed, stale=stale)
    # A new page is written before its run commits.
    is_new = not entry or entry.outcome is Outcome.QUEUED
    key = SiteKeys(hit.site).document(hit.source_url)
    return hit if is_new and corpus.store.get(key) is not None else None
