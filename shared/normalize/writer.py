"""Writing changed pages: as versions always, and to `docs/` if reconcile is sure to agree."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from shared.corpus.document import DocumentFiles
from shared.corpus.manifest import Manifest, Outcome
from shared.corpus.published import NOTHING, publish, read_published
from shared.corpus.sync_state import owe_sync
from shared.corpus.versions import Version, save_version
from shared.store.base import Conflict, Store, in_parallel
from shared.store.keys import SiteKeys

_BATCH_PAGES = 200
_BATCH_BYTES = 8_000_000


class _Page(NamedTuple):
    url: str
    version: Version
    files: DocumentFiles
    is_safe: bool  # to publish before the commit


class PageWriter:
    """A wrong guess costs a write and nothing else, as reconcile makes `docs/` match its plan."""

    def __init__(
        self, store: Store, manifest: Manifest, may_publish: Callable[[], bool] | None
    ) -> None:
        self.store = store
        self.manifest = manifest
        self.may_publish = may_publish
        self.texts = {v.fingerprint: url for url, v in manifest.documents()} if may_publish else {}
        self.batch: list[_Page] = []
        self.batch_bytes = 0

    def add(self, url: str, version: Version, files: DocumentFiles) -> None:
        is_safe = self.may_publish is not None and self._is_safe(url, version)
        self.batch.append(_Page(url, version, files, is_safe))
        self.batch_bytes += version.size_bytes
        if len(self.batch) >= _BATCH_PAGES or self.batch_bytes >= _BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        store, site = self.store, self.manifest.site
        batch, self.batch, self.batch_bytes = self.batch, [], 0
        in_parallel(store, lambda page: save_version(store, site, page.version, page.files), batch)
        safe = [page for page in batch if page.is_safe]
        if safe and self.may_publish and self.may_publish():
            owe_sync(store, site)
            in_parallel(store, self._publish, safe)
            owe_sync(store, site)  # again, in case a sync began in between

    def _is_safe(self, url: str, version: Version) -> bool:
        if self.texts.setdefault(version.fingerprint, url) != url:
            return False
        if not (entry := self.manifest.entries.get(url)):
            return True
        was_rejected = {version.digest, version.notice_hash} & set(entry.rejected_digests)
        is_suspect = version.doubtful and entry.version and entry.version.heading != version.heading
        return not (entry.outcome is Outcome.DUPLICATE or was_rejected or is_suspect)

    def _publish(self, page: _Page) -> None:
        """Replace only the text that the manifest names: any other is newer, or a crashed run's."""
        key = SiteKeys(self.manifest.site).document(page.url)
        entry = self.manifest.entries.get(page.url)
        old = entry.document if entry else None
        found = read_published(self.store, key) if old else NOTHING
        if not old or found.files.version_name() == old.name:
            with suppress(Conflict):
                publish(self.store, key, page.files, found)
