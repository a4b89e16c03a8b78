"""Copies of each page's text, named by content.

A version is stored before any manifest or receipt names it. That one rule is what lets a run
restore text after a crash or a site-wide notice, promote a duplicate, roll back, and show diffs.
"""

import hashlib
from dataclasses import dataclass, replace

from shared.clean.hashes import body_hash, fingerprint, heading_hash, notice_hash
from shared.corpus.document import DocumentFiles
from shared.corpus.signs import Kind, Sign
from shared.store.base import Store
from shared.store.keys import SiteKeys

RETENTION_DAYS = 30  # for undo, and the receipts, landed files and replies that go with it

_SEPARATOR = b"\n\0\n"  # neither JSON nor a document holds a NUL


@dataclass(frozen=True, slots=True)
class Version:
    digest: str  # of the text and metadata, not the date
    date: int
    fingerprint: str  # of the text that its duplicates share
    text_hash: str  # of the document alone, to tell a change of text from one of metadata
    size_bytes: int
    heading: str = ""  # a hash
    doubtful: bool = False  # it may be an error page
    body_hash: str = ""  # like the next, only for a page short enough to be a notice
    notice_hash: str = ""
    minhash: str = ""  # only for sites that remove near-duplicates
    language: str = ""  # that the page states
    outline: str = ""  # hashes of its first lines
    signs: tuple[Sign, ...] = ()  # that it may not be content

    @staticmethod
    def of(files: DocumentFiles, body: str, date: int) -> "Version":
        return Version(
            digest=files.digest(),
            date=date,
            fingerprint=fingerprint(body),
            text_hash=hashlib.md5(files.document, usedforsecurity=False).hexdigest(),
            size_bytes=len(files.document),
            heading=heading_hash(files.document),
            body_hash=body_hash(body),
            notice_hash=notice_hash(body),
        )

    def if_unchanged(self, stored: "Version | None") -> "Version | None":
        """If this is the stored text, return it with its stored date."""
        if stored is None or stored.digest != self.digest:
            return None
        return replace(self, date=stored.date)

    def has_sign(self, *kinds: Kind) -> bool:
        return any(sign.kind in kinds for sign in self.signs)

    @property
    def may_stand_in(self) -> bool:
        """Tell whether it is a document only for as long as some other pages are not."""
        return self.has_sign(Kind.LISTING, Kind.VIEW, Kind.LIKELY_VIEW)

    @property
    def name(self) -> str:
        return f"{self.date}-{self.digest}"


def save_version(store: Store, site: str, version: Version, files: DocumentFiles) -> None:
    parts = files.sidecar, files.document, *filter(None, [files.linked_data])
    store.put(SiteKeys(site).versions + version.name, _SEPARATOR.join(parts))


def load_version(store: Store, site: str, name: str) -> DocumentFiles | None:
    """Return a version's files, or None if it is missing or damaged."""
    sidecar, _, rest = (store.get(SiteKeys(site).versions + name) or b"").partition(_SEPARATOR)
    document, _, linked_data = rest.partition(_SEPARATOR)
    files = DocumentFiles(document, sidecar, linked_data)
    return files if name.endswith(files.digest()) else None
