"""Writing changed pages: as versions always, and to `docs/` if the run cannot overturn them.

All sites share one data source, so another site's job may index `docs/` at any moment.
"""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from shared.corpus.document import DocumentFiles
from shared.corpus.manifest import Manifest, Outcome
from shared.corpus.published import NOTHING, publish, read_published
from shared.corpus.receipt import Observation
from shared.corpus.suspect_text import find_notices, recorded_at, suspicion_of
from shared.corpus.sync_state import owe_sync
from shared.corpus.versions import Version, save_version
from shared.site.patterns import Patterns
from shared.store.base import Conflict, Store, in_parallel
from shared.store.keys import SiteKeys

_BATCH_PAGES = 200
_BATCH_BYTES = 8_000_000


class _Page(NamedTuple):
    seen: Observation
    version: Version
    files: DocumentFiles
    is_safe: bool  # to publish before the commit


@dataclass
class PageWriter:
    store: Store
    manifest: Manifest
    may_publish: Callable[[], bool] | None
    vetted: Collection[str] | None  # in a crawl, the addresses that scope and robots.txt allow
    now: float
    follow_only: Patterns
    batch: list[_Page] = field(default_factory=list)
    batch_bytes: int = 0

    @cached_property
    def texts(self) -> dict[str, str]:
        return {version.fingerprint: url for url, version in self.manifest.documents()}

    def add(self, seen: Observation, version: Version, files: DocumentFiles) -> None:
        is_safe = self.may_publish is not None and self._is_safe(seen, version)
        self.batch.append(_Page(seen, version, files, is_safe))
        self.batch_bytes += version.size_bytes
        if len(self.batch) >= _BATCH_PAGES or self.batch_bytes >= _BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        store, site = self.store, self.manifest.site
        batch, self.batch, self.batch_bytes = self.batch, [], 0
        in_parallel(store, lambda page: save_version(store, site, page.version, page.files), batch)
        notices = find_notices(self.manifest.entries, {page.seen.url: page.seen for page in batch})
        safe = [page for page in batch if page.is_safe and page.seen.url not in notices]
        if safe and self.may_publish and self.may_publish():
            owe_sync(store, site)
            in_parallel(store, self._publish, safe)
            owe_sync(store, site)  # again, in case a sync began in between

    def _is_safe(self, seen: Observation, version: Version) -> bool:
        if version.signs or self.follow_only.match(seen.url):
            return False  # it may turn out to be a listing, a view or a copy
        if self.texts.setdefault(version.fingerprint, seen.url) != seen.url:
            return False
        if self.vetted is not None and seen.url not in self.vetted:
            return False  # a redirect brought it, and robots.txt has not been asked
        entry = self.manifest.entries.get(seen.url)
        if not entry or entry.outcome is Outcome.QUEUED:
            # In a crawl, only the other pages can show whether a short text is a notice.
            return not (seen.suspicion or (version.notice_hash and self.vetted is not None))
        if not (old := entry.document) or entry.doubt or entry.held:
            return False
        is_outdated = self.vetted is None and 0 < recorded_at(seen, self.now) < entry.recorded_at
        return not (is_outdated or suspicion_of(old, version, seen))

    def _publish(self, page: _Page) -> None:
        """Replace only the text that the manifest names: any other is newer, or a crashed run's."""
        key = SiteKeys(self.manifest.site).document(page.seen.url)
        entry = self.manifest.entries.get(page.seen.url)
        old = entry.document if entry else None
        found = read_published(self.store, key) if old else NOTHING
        if not old or (
            found.files.version_name() == old.name
            and (self.vetted is None or _is_edit(found.files, page.files))
        ):
            with suppress(Conflict):
                publish(self.store, key, page.files, found)


def _is_edit(old: DocumentFiles, new: DocumentFiles) -> bool:
    """A text that has lost its heading or half of its words may be a site-wide notice."""
    (heading, _, body), (new_heading, _, new_body) = (
        f.document.partition(b"\n") for f in (old, new)
    )
    words = set(body.split())
    return heading == new_heading and 2 * len(words & set(new_body.split())) >= len(words)
