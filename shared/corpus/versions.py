"""Copies of each page's text, named by content.

A version is stored before any manifest or receipt names it. That one rule is what lets a run
restore text after a crash or a site-wide notice, promote a duplicate, roll back, and show diffs.
"""

from dataclasses import dataclass, replace

from shared.corpus.layout import SiteKeys
from shared.corpus.store import Store, tag_of
from shared.pages.document import Pair, fingerprint, gist, heading_hash

_SEPARATOR = b"\n\0\n"  # JSON holds no NUL


@dataclass(frozen=True, slots=True)
class Version:
    digest: str  # of the text and metadata, not the date
    date: int
    fingerprint: str  # of the text that its duplicates share
    document_tag: str
    sidecar_tag: str
    size_bytes: int
    heading: str = ""  # a hash
    doubtful: bool = False  # it may be a stand-in
    gist: str = ""  # only for a page short enough to be a notice
    minhash: str = ""  # only for sites that remove near-duplicates

    @staticmethod
    def of(pair: Pair, body: str, date: int) -> "Version":
        return Version(
            digest=pair.digest(),
            date=date,
            fingerprint=fingerprint(body),
            document_tag=tag_of(pair.document),
            sidecar_tag=tag_of(pair.sidecar),
            size_bytes=len(pair.document),
            heading=heading_hash(pair.document),
            gist=gist(body),
        )

    def as_stored(self, stored: "Version | None") -> "Version | None":
        """Return the stored version if this one is no change, so that its date stays."""
        if stored is None or stored.digest != self.digest:
            return None
        return replace(self, date=stored.date, sidecar_tag=stored.sidecar_tag)

    @property
    def name(self) -> str:
        return f"{self.date}-{self.digest}"


def stash(store: Store, site: str, version: Version, pair: Pair) -> None:
    store.put(SiteKeys(site).versions + version.name, pair.sidecar + _SEPARATOR + pair.document)


def retrieve(store: Store, site: str, name: str) -> Pair | None:
    """Return a version's pair, or None if it is missing or damaged."""
    sidecar, _, document = (store.get(SiteKeys(site).versions + name) or b"").partition(_SEPARATOR)
    pair = Pair(document, sidecar)
    return pair if name.endswith(pair.digest()) else None
