"""Reading and replacing one document under `docs/`, with its sidecar."""

from dataclasses import dataclass

from shared.corpus.document import DocumentFiles, full_url, read_sidecar
from shared.store.base import ABSENT, Store
from shared.store.keys import SIDECAR_SUFFIX, SiteKeys
from shared.urls import identity

ETags = tuple[str, str]  # of a document and its sidecar


@dataclass(frozen=True)
class Published:
    files: DocumentFiles
    etags: ETags


NOTHING = Published(DocumentFiles(b"", b""), (ABSENT, ABSENT))


def read_published(store: Store, key: str) -> Published:
    document, document_etag = store.get_with_etag(key)
    sidecar, sidecar_etag = store.get_with_etag(key + SIDECAR_SUFFIX)
    return Published(DocumentFiles(document or b"", sidecar or b""), (document_etag, sidecar_etag))


def publish(store: Store, key: str, files: DocumentFiles, replacing: Published) -> ETags:
    """Write the files that differ. Raises Conflict if someone wrote since `replacing` was read.

    The sidecar goes first, so that no document is ever indexed without one.
    """
    document_etag, sidecar_etag = replacing.etags
    if replacing.files.sidecar != files.sidecar:
        sidecar_etag = store.put(key + SIDECAR_SUFFIX, files.sidecar, expect=sidecar_etag)
    if replacing.files.document != files.document:
        document_etag = store.put(key, files.document, expect=document_etag)
    return document_etag, sidecar_etag


def read_own(store: Store, site: str, key: str) -> tuple[str, DocumentFiles, int] | None:
    """Return the address, files and date at a key, if sitekb wrote it for this site."""
    files = read_published(store, key).files
    attributes = read_sidecar(files.sidecar)
    if not (files.document and attributes and attributes["site"] == site):
        return None
    url = full_url(attributes["source_url"], files.document.decode(errors="replace"))
    for each in (url, identity(url) or url):  # a citation may be another spelling
        if SiteKeys(site).document(each) == key:
            return each, files, attributes["scraped_date"]
    return None
