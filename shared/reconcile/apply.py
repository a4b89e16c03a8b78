"""Making `docs/<site>/` match the manifest, and reading a lost manifest back from it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from shared.corpus.document import DocumentFiles, full_url, read_sidecar
from shared.corpus.manifest import Entry, Header, Manifest, Outcome
from shared.corpus.sync_state import owe_sync
from shared.corpus.versions import Version, load_version, save_version
from shared.errors import SitekbError
from shared.normalize.writer import Tags, put_pair
from shared.site.settings import Site
from shared.store.base import ABSENT, Store, in_parallel
from shared.store.keys import SIDECAR_SUFFIX, SiteKeys, is_document_key

_BATCH_PAGES = 500


@dataclass(frozen=True, slots=True)
class Repair:
    """A pair that differs from the manifest. Without a version, it should not be there."""

    key: str
    found: Tags
    version: Version | None = None


def find_repairs(store: Store, manifest: Manifest) -> list[Repair]:
    """Compare the listing with the manifest. It costs one request for 500 unchanged pages."""
    site = manifest.header.site.name
    keys = SiteKeys(site)
    tags = store.tags(keys.docs)

    def take(key: str) -> Tags:
        return tags.pop(key, ABSENT), tags.pop(key + SIDECAR_SUFFIX, ABSENT)

    repairs = []
    for url, version in manifest.documents():
        found = take(key := keys.document(url))
        if found != (version.document_tag, version.sidecar_tag):
            repairs.append(Repair(key, found, version))

    others = _document_keys(tags)
    named = set(map(keys.document, manifest.entries)) if others else set()
    ours = in_parallel(store, lambda key: key in named or _is_ours(store, site, key), others)
    return repairs + [Repair(key, take(key)) for key, own in zip(others, ours, strict=True) if own]


def converge(store: Store, manifest: Manifest, may_go_on: Callable[[], bool]) -> bool:
    """Repair in batches while `may_go_on`, and tell whether `docs/` now matches."""
    site = manifest.header.site.name
    repairs = find_repairs(store, manifest)
    lost: list[str] = []
    for start in range(0, len(repairs), _BATCH_PAGES):
        if start and not may_go_on():
            return False
        batch = repairs[start : start + _BATCH_PAGES]
        owe_sync(store, site)
        lost += filter(None, in_parallel(store, partial(_restore, store, site), batch))
        # Documents go before their sidecars, which prove whose they are.
        unwanted = [repair.key for repair in batch if not repair.version]
        store.delete(unwanted)
        store.delete([key + SIDECAR_SUFFIX for key in unwanted])
    if lost:
        store.delete(lost)  # so that the next run knows to fetch them whole
        raise SitekbError(f"Stored text is missing or damaged, as in {lost[0]}: run {site} again.")
    return True


def _restore(store: Store, site: str, repair: Repair) -> str | None:
    """Write a pair from its version, or return the key of the version if it cannot be read."""
    if not repair.version:
        return None
    if not (pair := load_version(store, site, repair.version.name)):
        return SiteKeys(site).versions + repair.version.name
    put_pair(store, repair.key, pair, repair.version, repair.found)
    return None


def recover(store: Store, site: Site, *, keep: bool) -> Manifest:
    """Build a manifest from the documents themselves. With `keep`, store their versions too."""

    def adopt(key: str) -> Entry | None:
        if not (found := _adopt(store, site.name, key, keep=keep)):
            return None
        url, version = found
        return Entry(url, Outcome.PAGE, version=version, published=True)

    listed = store.keys(SiteKeys(site.name).docs)
    adopted = in_parallel(store, adopt, [key for key in listed if is_document_key(key)])
    return Manifest(Header(site=site), {entry.url: entry for entry in adopted if entry})


def without_lost_versions(store: Store, manifest: Manifest) -> Manifest:
    """Let a page whose version was deleted fall back on its document, if it has one."""
    keys = SiteKeys(site := manifest.header.site.name)
    stored = {key.removeprefix(keys.versions) for key in store.keys(keys.versions)}

    def mend(entry: Entry) -> Entry:
        found = _adopt(store, site, keys.document(entry.url), keep=True)
        version = found[1] if found else None
        return replace(entry, version=version, published=bool(found), lastmod="", recipe="")

    lost = [e for e in manifest.entries.values() if e.version and e.version.name not in stored]
    mended = {entry.url: entry for entry in in_parallel(store, mend, lost)}
    return manifest.revised(manifest.entries | mended) if mended else manifest


def _document_keys(keys: dict[str, str]) -> list[str]:
    return sorted(filter(is_document_key, {key.removesuffix(SIDECAR_SUFFIX) for key in keys}))


def _is_ours(store: Store, site: str, key: str) -> bool:
    """A sidecar of ours beside no document is what an interrupted write or deletion leaves."""
    attributes = read_sidecar(store.get(key + SIDECAR_SUFFIX) or b"")
    if not attributes or attributes["site"] != site:
        return False
    if SiteKeys(site).document(attributes["source_url"]) == key:
        return True
    return store.get(key) is None or _read(store, site, key) is not None


def _adopt(store: Store, site: str, key: str, *, keep: bool) -> tuple[str, Version] | None:
    if not (found := _read(store, site, key)):
        return None
    url, pair, date = found
    version = Version.of(pair, pair.document.decode(errors="replace"), date)
    if keep:
        save_version(store, site, version, pair)
    return url, version


def _read(store: Store, site: str, key: str) -> tuple[str, DocumentFiles, int] | None:
    """Return the address, pair and date at a key, if sitekb wrote it for this site."""
    sidecar, document = store.get(key + SIDECAR_SUFFIX), store.get(key)
    attributes = read_sidecar(sidecar or b"")
    if not (sidecar and document and attributes and attributes["site"] == site):
        return None
    url = full_url(attributes["source_url"], document.decode(errors="replace"))
    if SiteKeys(site).document(url) != key:
        return None
    return url, DocumentFiles(document, sidecar), attributes["scraped_date"]
