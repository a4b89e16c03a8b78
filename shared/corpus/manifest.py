"""The manifest: what a site's documents should be, and what became of every address.

Writing it is a run's commit. `docs/` is then made to match it, however it was left.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache
from itertools import chain
from typing import Any

from shared.clean.boilerplate import Boilerplate
from shared.clean.model import FileFacts, FileLinks
from shared.codes import Code, Reason
from shared.corpus.doubt import Answer, Doubt
from shared.corpus.versions import Version
from shared.site.settings import Site
from shared.store import codec
from shared.store.base import ABSENT, Store
from shared.store.keys import Landed, SiteKeys, run_time


class Outcome(StrEnum):
    PAGE = "page"  # good text
    DUPLICATE = "duplicate"  # good text that another address's document holds
    LISTING = "listing"  # good text that only leads to other pages
    VIEW = "view"  # good text that is a form, a tool or another view of a page
    REDIRECT = "redirect"
    GONE = "gone"
    NOINDEX = "noindex"
    REJECTED = "rejected"  # it answered, but not with content
    FAILED = "failed"
    SKIPPED = "skipped"  # banned, out of scope or not a page
    QUEUED = "queued"  # left for a later run


STORED = Reason(Code.STORED)
GOOD = (Outcome.PAGE, Outcome.DUPLICATE, Outcome.LISTING, Outcome.VIEW)
MISSING = (Outcome.GONE, Outcome.REDIRECT)  # the page is no longer at this address
INCONCLUSIVE = (Outcome.REJECTED, Outcome.FAILED)


@dataclass(frozen=True, slots=True)
class Entry:
    url: str
    outcome: Outcome
    reason: Reason = STORED
    version: Version | None = None  # the last good text
    published: bool = False  # whether that text is a document
    stands_for: str = ""  # the page that this one duplicates, shows or redirects to

    doubt: Doubt | None = None
    held: bool = False  # it would lose its text, but that waits for approval
    lost_at: float = 0  # when it lost its text without approval, for the removal limit

    spelling: str = ""  # the address to request and cite, if that is not `url`
    depth: int | None = None
    found_on: str = ""  # the page that first linked to it, unless a sitemap lists it
    is_dead_end: bool = False  # its page has no link that may be followed
    file_links: FileLinks = ()  # those of its page, when that was last read
    is_file: bool = False  # it is fetched as one
    fetched_with: str = ""  # names the settings of the last attempt
    lastmod: str = ""  # the sitemap's, at the last conclusive fetch
    escalated_to: str | None = None  # the fetcher that it needed, if not the site's own
    fetched_at: float = 0  # the last attempt
    good_at: float = 0  # the last time that its text was confirmed, by a fetch or a trusted lastmod
    recorded_at: float = 0  # when its text was fetched from the site, if that is known

    source: str = ""  # the landed file that its text came from
    file: FileFacts | None = None  # if that text is a file's
    recipe: str = ""  # names the cleaner and settings that made that text
    shaped_by: str = ""  # the same, leaving out what was learned about the site's boilerplate
    etag: str = ""
    last_modified: str = ""

    @property
    def stale(self) -> bool:
        return self.published and self.outcome in INCONCLUSIVE

    @property
    def pending_removal(self) -> bool:
        return self.published and (self.held or self.is_leaving)

    @property
    def is_leaving(self) -> bool:
        return self.doubt is not None and self.doubt.answer is Answer.GONE

    @property
    def versions(self) -> list[Version]:
        """Those that must be kept for it."""
        return [each for each in (self.version, self.doubt and self.doubt.version) if each]

    def is_current(self, recipe: str, *, landed_after: float) -> bool:
        """Tell whether the stored text is good, made by this recipe, and from a recent record."""
        landed = Landed.parse(self.source)
        is_recent = landed and landed.run_id and run_time(landed.run_id).timestamp() > landed_after
        return bool(self.version and self.outcome in GOOD and self.recipe == recipe and is_recent)

    @property
    def document(self) -> Version | None:
        return self.version if self.published else None


Entries = dict[str, Entry]


class Header(codec.Stored):
    site: Site  # the settings last used, without one-off options
    run_id: str = ""  # the run that wrote this manifest
    seeds: tuple[str, ...] = ()  # with the places that they redirect to
    boilerplate: Boilerplate | None = None
    absorbed: tuple[str, ...] = ()  # receipts of loose files that are already counted in
    undo: str = ""  # the run whose undo manifest a plain rollback restores, while it is kept
    changed_by: str = ""  # the last run that changed the documents

    def seeds_for(self, site: Site) -> tuple[str, ...]:
        """Return where the seeds led before, unless the settings now name other seeds."""
        return (self.seeds if self.site.seeds == site.seeds else ()) or site.seeds


@dataclass(frozen=True)
class Manifest:
    header: Header
    entries: Entries = field(default_factory=dict)
    etag: str = ABSENT  # of the stored manifest that this one would replace

    @property
    def site(self) -> str:
        return self.header.site.name

    def documents(self) -> Iterator[tuple[str, Version]]:
        return ((url, e.document) for url, e in self.entries.items() if e.document)

    def version_names(self) -> set[str]:
        return {version.name for entry in self.entries.values() for version in entry.versions}

    def revised(self, entries: Entries, **header: Any) -> "Manifest":
        return replace(self, header=self.header.model_copy(update=header), entries=entries)

    def pack(self) -> bytes:
        return codec.pack(chain([self.header], (self.entries[url] for url in sorted(self.entries))))


def load_manifest(store: Store, site: str) -> Manifest | None:
    return read_manifest(store, SiteKeys(site).manifest)


def read_manifest(store: Store, key: str) -> Manifest | None:
    data, etag = store.get_with_etag(key)
    return None if data is None else replace(_unpack(data, key), etag=etag)


@lru_cache(maxsize=1)  # a warm function reads the same manifest for every file and step of a run
def _unpack(data: bytes, key: str) -> Manifest:
    with codec.lines(io.BytesIO(data), key) as lines:
        header = codec.decode(next(lines), Header)
        entries = (codec.decode(line, Entry) for line in lines)
        return Manifest(header, {entry.url: entry for entry in entries})


def save_manifest(store: Store, manifest: Manifest) -> Manifest:
    """Raises Conflict if the stored manifest is no longer the one that this was made from."""
    key = SiteKeys(manifest.site).manifest
    _unpack.cache_clear()
    return replace(manifest, etag=store.put(key, manifest.pack(), expect=manifest.etag))
