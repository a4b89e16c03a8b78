"""Reading lost state back from the documents."""

from dataclasses import replace

from shared.corpus.manifest import Entry, Header, Manifest, Outcome
from shared.corpus.published import read_own
from shared.corpus.versions import Version, save_version
from shared.site.settings import Site
from shared.store.base import Store, in_parallel
from shared.store.keys import SiteKeys, is_document_key


def recover(store: Store, site: Site, *, keep: bool) -> Manifest:
    """Build a manifest from the documents themselves. With `keep`, store their versions too."""

    def adopt(key: str) -> Entry | None:
        if not (found := _version_at(store, site.name, key, keep=keep)):
            return None
        url, version = found
        return Entry(url, Outcome.PAGE, version=version, published=True)

    listed = store.keys(SiteKeys(site.name).docs)
    adopted = in_parallel(store, adopt, [key for key in listed if is_document_key(key)])
    return Manifest(Header(site=site), {entry.url: entry for entry in adopted if entry})


def without_lost_versions(store: Store, manifest: Manifest) -> Manifest:
    """Let a page whose version was deleted fall back on its document, if it has one."""
    keys = SiteKeys(site := manifest.site)
    stored = {key.removeprefix(keys.versions) for key in store.keys(keys.versions)}

    def mend(entry: Entry) -> Entry:
        found = _version_at(store, site, keys.document(entry.url), keep=True)
        version = found[1] if found else None
        return replace(entry, version=version, published=bool(found), lastmod="", recipe="")

    lost = [e for e in manifest.entries.values() if e.version and e.version.name not in stored]
    mended = {entry.url: entry for entry in in_parallel(store, mend, lost)}
    return manifest.revised(manifest.entries | mended) if mended else manifest


def _version_at(store: Store, site: str, key: str, *, keep: bool) -> tuple[str, Version] | None:
    if not (found := read_own(store, site, key)):
        return None
    url, files, date = found
    version = Version.of(files, files.document.decode(errors="replace"), date)
    if keep:
        save_version(store, site, version, files)
    return url, version
