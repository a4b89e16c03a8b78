"""Making `docs/<site>/` match the manifest, whatever was left there.

The ETags of each document that was written or read here are remembered. While the listing shows
the same ones, the document is known to be right, so 500 unchanged pages cost one request.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from shared.corpus.document import read_sidecar
from shared.corpus.manifest import Manifest
from shared.corpus.published import NOTHING, ETags, Published, publish, read_own, read_published
from shared.corpus.sync_state import owe_sync
from shared.corpus.versions import load_version
from shared.errors import SitekbError
from shared.store import codec
from shared.store.base import ABSENT, Store, in_parallel
from shared.store.keys import SIDECAR_SUFFIX, SiteKeys, is_document_key

_BATCH_PAGES = 200


@dataclass(frozen=True, slots=True)
class _Document:
    key: str
    version: str  # its name
    etags: ETags


@dataclass(frozen=True)
class _Listing:
    right: list[_Document]
    unknown: list[_Document]  # with the version that each should hold
    unwanted: list[str]


def apply_manifest(store: Store, manifest: Manifest, may_go_on: Callable[[], bool]) -> bool:
    """Work in batches while `may_go_on`, and tell whether `docs/` now matches."""
    site, note = manifest.site, SiteKeys(manifest.site).repair
    if etag := store.get_with_etag(note)[1]:
        store.delete_if(note, etag)  # before the listing, which then shows the write that left it
    listing = _list(store, manifest)
    if listing.unwanted:
        owe_sync(store, site)
        store.delete(listing.unwanted)  # before their sidecars, which prove whose they are
        store.delete([key + SIDECAR_SUFFIX for key in listing.unwanted])
    right, lost, is_done = listing.right, [], True
    for start in range(0, len(listing.unknown), _BATCH_PAGES):
        if not (is_done := not start or may_go_on()):
            break
        batch = listing.unknown[start : start + _BATCH_PAGES]
        for wanted, etags in zip(batch, _repair(store, site, batch), strict=True):
            if etags:
                right.append(_Document(wanted.key, wanted.version, etags))
            else:
                lost.append(SiteKeys(site).versions + wanted.version)
    if listing.unknown or listing.unwanted:
        store.put(SiteKeys(site).etags, codec.pack([codec.Stored(), *right]))
    if lost:
        store.delete(lost)  # so that the next run knows to fetch them whole
        raise SitekbError(f"Stored text is missing or damaged, as in {lost[0]}: run {site} again.")
    return is_done


def matches_manifest(store: Store, manifest: Manifest) -> bool:
    listing = _list(store, manifest)
    checks = in_parallel(store, lambda each: _holds(_read(store, each), each), listing.unknown)
    return all(checks) and not listing.unwanted


def _list(store: Store, manifest: Manifest) -> _Listing:
    keys = SiteKeys(manifest.site)
    listed, remembered = store.etags(keys.docs), _remembered(store, keys.etags)
    right: list[_Document] = []
    unknown: list[_Document] = []
    for url, version in manifest.documents():
        key = keys.document(url)
        etags = listed.pop(key, ABSENT), listed.pop(key + SIDECAR_SUFFIX, ABSENT)
        document = _Document(key, version.name, etags)
        (right if hash(document) in remembered else unknown).append(document)

    others = sorted(filter(is_document_key, {key.removesuffix(SIDECAR_SUFFIX) for key in listed}))
    named = set(map(keys.document, manifest.entries)) if others else set()
    ours = in_parallel(
        store, lambda key: key in named or _is_ours(store, manifest.site, key), others
    )
    return _Listing(right, unknown, [key for key, own in zip(others, ours, strict=True) if own])


def _remembered(store: Store, key: str) -> set[int]:
    """Return hashes, which take a tenth of the memory. Without them, each document is read once."""
    if file := store.open(key):
        with suppress(codec.Damaged), codec.lines(file, key) as lines:
            codec.decode(next(lines), codec.Stored)
            return {hash(codec.decode(line, _Document)) for line in lines}
    return set()


def _repair(store: Store, site: str, batch: list[_Document]) -> list[ETags | None]:
    """Return each document's ETags once it is right, or None if its version cannot be read."""
    pairs = list(
        zip(in_parallel(store, lambda each: _read(store, each), batch), batch, strict=True)
    )
    if not all(_holds(found, wanted) for found, wanted in pairs):
        owe_sync(store, site)

    def repair(pair: tuple[Published, _Document]) -> ETags | None:
        found, wanted = pair
        if _holds(found, wanted):
            return found.etags
        files = load_version(store, site, wanted.version)
        return publish(store, wanted.key, files, found) if files else None

    return in_parallel(store, repair, pairs)


def _read(store: Store, document: _Document) -> Published:
    return NOTHING if document.etags == NOTHING.etags else read_published(store, document.key)


def _holds(found: Published, wanted: _Document) -> bool:
    return found.files.version_name() == wanted.version


def _is_ours(store: Store, site: str, key: str) -> bool:
    """A sidecar of ours beside no document is what an interrupted write or deletion leaves."""
    attributes = read_sidecar(store.get(key + SIDECAR_SUFFIX) or b"")
    if not attributes or attributes["site"] != site:
        return False
    if SiteKeys(site).document(attributes["source_url"]) == key:
        return True
    return store.get(key) is None or read_own(store, site, key) is not None
