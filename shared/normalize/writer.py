"""Writing pages: to their versions always, and to `docs/` as soon as that is safe."""

from collections.abc import Callable
from contextlib import suppress

from shared.corpus.document import DocumentFiles
from shared.corpus.manifest import Manifest, Outcome
from shared.corpus.sync_state import owe_sync
from shared.corpus.versions import Version, save_version
from shared.store.base import ABSENT, Conflict, Store, in_parallel
from shared.store.keys import SIDECAR_SUFFIX, SiteKeys

_BATCH_PAGES = 200
_BATCH_BYTES = 8_000_000

Tags = tuple[str, str]  # of a document and its sidecar
NO_PAIR: Tags = (ABSENT, ABSENT)


def put_pair(
    store: Store, key: str, pair: DocumentFiles, version: Version, replacing: Tags
) -> None:
    """Write the halves that differ, unless someone wrote since `replacing` was read.

    The sidecar goes first, so that no document is ever indexed without one.
    """
    if replacing[1] != version.sidecar_tag:
        store.put(key + SIDECAR_SUFFIX, pair.sidecar, expect=replacing[1])
    if replacing[0] != version.document_tag:
        store.put(key, pair.document, expect=replacing[0])


class PageWriter:
    """Stores changed pages in batches, and publishes those that reconcile would surely publish.

    A wrong guess costs a write and nothing else, because reconcile makes `docs/` match its plan.
    """

    def __init__(
        self, store: Store, manifest: Manifest, may_publish: Callable[[], bool] | None
    ) -> None:
        self.store = store
        self.manifest = manifest
        self.may_publish = may_publish
        self.site = manifest.header.site.name
        self.texts = {v.fingerprint: url for url, v in manifest.documents()} if may_publish else {}
        self.batch: list[tuple[str, Version, DocumentFiles, Tags | None]] = []
        self.batch_bytes = 0

    def add(self, url: str, version: Version, pair: DocumentFiles) -> None:
        replacing = self._replacing(url, version) if self.may_publish else None
        self.batch.append((url, version, pair, replacing))
        self.batch_bytes += version.size_bytes
        if len(self.batch) >= _BATCH_PAGES or self.batch_bytes >= _BATCH_BYTES:
            self.flush()

    def _replacing(self, url: str, version: Version) -> Tags | None:
        """Return the tags of the pair to replace, or None to leave the decision to reconcile."""
        if self.texts.setdefault(version.fingerprint, url) != url:
            return None
        if not (entry := self.manifest.entries.get(url)):
            return NO_PAIR
        if entry.outcome is Outcome.DUPLICATE or {version.digest, version.notice_hash} & {
            *entry.rejected_digests
        }:
            return None
        old = entry.document
        if version.doubtful and entry.version and entry.version.heading != version.heading:
            return None
        return (old.document_tag, old.sidecar_tag) if old else NO_PAIR

    def flush(self) -> None:
        batch, self.batch, self.batch_bytes = self.batch, [], 0
        keys = SiteKeys(self.site)
        publishing = any(tags for *_, tags in batch) and self.may_publish and self.may_publish()

        def write(page: tuple[str, Version, DocumentFiles, Tags | None]) -> None:
            url, version, pair, replacing = page
            save_version(self.store, self.site, version, pair)
            if publishing and replacing:
                with suppress(Conflict):  # newer text is there, or a crashed run's
                    put_pair(self.store, keys.document(url), pair, version, replacing)

        if publishing:
            owe_sync(self.store, self.site)
        in_parallel(self.store, write, batch)
        if publishing:
            owe_sync(self.store, self.site)  # again, in case a sync began in between
