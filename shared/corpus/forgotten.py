"""The pages that an operator has taken out of a site.

The list lies beside the manifest, so that it outlasts a rollback and the manifest's loss, and can
be changed while a run holds the site's lock. Every commit obeys it.
"""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from pydantic import BaseModel

from shared.codes import Code, Reason
from shared.corpus.lookup import spellings
from shared.corpus.manifest import Entry, Manifest, Outcome
from shared.store import codec
from shared.store.base import Conflict, Store
from shared.store.keys import SiteKeys


class ForgottenPage(BaseModel, frozen=True, defer_build=True):
    since: float
    duplicates: frozenset[str] = frozenset()  # other addresses that had its text
    fingerprints: frozenset[str] = frozenset()  # of that text, which no address may bring back
    purge: bool = False
    pending: bool = True  # no run has finished removing, or purging, it yet
    landings: int = 0  # since its first purge, so that one during a purge leaves it pending


Pages = dict[str, ForgottenPage]  # by address


class _List(codec.Stored):
    pages: Pages = {}


def load_forgotten(store: Store, site: str) -> Pages:
    return codec.load_or_new(store, SiteKeys(site).forgotten, _List).pages


def kept_out(pages: Pages) -> frozenset[str]:
    """Return every spelling of the pages' addresses, and the fingerprints of their texts."""
    return frozenset(
        each
        for url, page in pages.items()
        for each in (*spellings(url), *page.duplicates, *page.fingerprints)
    )


def covering(pages: Pages, urls: Iterable[str], drop_params: tuple[str, ...] = ()) -> Pages:
    """Return the pages that keep out any of these addresses."""
    asked = {spelling for url in urls for spelling in spellings(url, drop_params)}
    return {url: page for url, page in pages.items() if asked & kept_out({url: page})}


def forget(
    store: Store, manifest: Manifest, urls: Iterable[str], now: float, *, purge: bool
) -> None:
    """Put pages on the list, each with the duplicates that the manifest knows."""
    drop_params = manifest.header.site.drop_params
    with_text = {url: entry.version for url, entry in manifest.entries.items() if entry.version}

    def listed(url: str, known: ForgottenPage) -> ForgottenPage:
        texts = {with_text[each].fingerprint for each in spellings(url) if each in with_text}
        same = {each for each, version in with_text.items() if version.fingerprint in texts}
        near = {
            each
            for each, entry in manifest.entries.items()
            if entry.outcome in (Outcome.DUPLICATE, Outcome.VIEW) and entry.stands_for in same
        }
        return ForgottenPage(
            since=known.since,
            duplicates=known.duplicates | (same | near) - {url},
            fingerprints=known.fingerprints | texts,
            purge=purge or known.purge,
            landings=known.landings,
        )

    def add(pages: Pages) -> Pages:
        exact = filter(None, (next(spellings(url, drop_params), None) for url in urls))
        return pages | {url: listed(url, pages.get(url, ForgottenPage(since=now))) for url in exact}

    _update(store, manifest.site, add)


def purged(pages: Pages) -> Pages:
    return {url: page for url, page in pages.items() if page.purge}


def purge_again(store: Store, site: str, landed: set[str]) -> None:
    """Make a purge pending again if any of its addresses or fingerprints is in a new delivery."""

    def reopened(pages: Pages) -> Pages:
        return {
            url: page.model_copy(update={"pending": True, "landings": page.landings + 1})
            for url, page in purged(pages).items()
            if landed & kept_out({url: page})
        }

    if landed and reopened(load_forgotten(store, site)):
        _update(store, site, lambda pages: pages | reopened(pages))


def let_back(store: Store, site: str, urls: Collection[str]) -> None:
    _update(store, site, lambda pages: {url: pages[url] for url in pages if url not in urls})


def mark_done(store: Store, site: str, done: Pages) -> None:
    """A page of which more has been asked in the meantime stays pending."""

    def mark(pages: Pages) -> Pages:
        same = (url for url, page in pages.items() if done.get(url) == page)
        return pages | {url: pages[url].model_copy(update={"pending": False}) for url in same}

    _update(store, site, mark)


def _update(store: Store, site: str, change: Callable[[Pages], Pages]) -> None:
    key = SiteKeys(site).forgotten
    while True:
        data, etag = store.get_with_etag(key)
        pages = change({} if data is None else codec.parse(data, key, _List).pages)
        with suppress(Conflict):
            store.put(key, _List(pages=pages).model_dump_json().encode(), expect=etag)
            return


def without_forgotten(manifest: Manifest, out: Collection[str]) -> Manifest:
    """Take the text from each entry whose address or fingerprint is `out`."""
    emptied = {
        url: Entry(url, Outcome.SKIPPED, Reason(Code.FORGOTTEN), depth=entry.depth)
        for url, entry in manifest.entries.items()
        if url in out or (entry.version and entry.version.fingerprint in out)
    }
    return manifest.revised(manifest.entries | emptied) if emptied else manifest
