"""The change feed: how everything that is derived from the documents follows the manifest.

A consumer, such as an index, keeps the digests that it last applied and asks what differs. So
there is no log to trim or replay, and a removal, a rollback or a missed run needs no special care.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from pydantic import BaseModel

from shared.corpus.manifest import Manifest
from shared.corpus.sync_state import LastSync, Refusal, last_syncs, owed_token
from shared.store.base import Store
from shared.store.keys import SiteKeys

Digests = Mapping[str, str]  # from a document's key to the name of its version


@dataclass(frozen=True)
class Difference:
    written: list[str]  # the keys of those that are new or changed
    removed: list[str]


class SyncJob(BaseModel, defer_build=True):
    """One consumer's sync within one run. It is stored between steps."""

    token: str  # what was owed when it began
    purge: bool = False  # what was removed must leave no trace in the consumer's files
    id: str = ""  # the consumer's name for work that it has started
    polls: int = 0
    checks: int = 0  # of the result, after the work has ended
    done: bool = False


class SyncProgress(NamedTuple):
    activity: str
    done: int
    total: int


@dataclass(frozen=True)
class SyncResult:
    refused: dict[str, Refusal] = field(default_factory=dict)
    lingering: Sequence[str] = ()  # still held, though removed from the corpus
    still_owed: Sequence[str] = ()  # those of both kinds that another sync may put right
    unfinished: SyncProgress | None = None  # one slice of long work is done: call again at once
    note: str = ""  # for the run's report, like the next
    model_usd: float = 0


class Consumer(Protocol):
    name: str
    keeps_traces: bool  # of removed text, so that a purge needs it even when it is up to date

    def identity(self) -> str:
        """Name this copy of the data. A new name means that every site owes it a sync."""

    def applied(self, site: str) -> Digests: ...

    def apply(self, site: str, wanted: Digests, job: SyncJob, run_id: str) -> SyncResult:
        """Catch up, or raise Busy to be called again with the same job. A repeat does no harm."""


def digests(manifest: Manifest) -> Digests:
    keys = SiteKeys(manifest.site)
    return {keys.document(url): version.name for url, version in manifest.documents()}


def difference(wanted: Digests, applied: Digests) -> Difference:
    written = sorted(key for key, name in wanted.items() if applied.get(key) != name)
    return Difference(written, sorted(applied.keys() - wanted.keys()))


def has_unsynced_writes(store: Store, site: str, consumer: Consumer) -> bool:
    last, token = last_syncs(store, site).get(consumer.name, LastSync()), owed_token(store, site)
    return token != last.token or (bool(token) and last.identity != consumer.identity())


def is_behind(store: Store, manifest: Manifest, consumer: Consumer) -> bool:
    if has_unsynced_writes(store, manifest.site, consumer):
        return True
    if not last_syncs(store, manifest.site).get(consumer.name, LastSync()).has_digests:
        return False
    found = difference(digests(manifest), consumer.applied(manifest.site))
    return bool(found.written or found.removed)
