"""How far each consumer of the change feed has come with a site.

Every batch of writes under `docs/` replaces a random token. A sync notes the token before it
starts and is credited with that token alone, so a write during the sync is still owed. Digests
could not show that: a document may be written, indexed, and then put back as it was.
"""

from uuid import uuid4

from pydantic import BaseModel

from shared.store import codec
from shared.store.base import Store
from shared.store.keys import SiteKeys


class Refusal(BaseModel, defer_build=True):
    """A document that a consumer would not take."""

    digest: str
    first_run: str  # that saw this version refused
    reason: str  # in the consumer's own words


class LastSync(BaseModel, defer_build=True):
    token: str | None = ""  # None after a sync that must be repeated
    identity: str = ""
    has_digests: bool = True  # whether the consumer knows which versions it holds
    refused: dict[str, Refusal] = {}  # by document key


class SyncState(codec.Stored):
    consumers: dict[str, LastSync] = {}


def owe_sync(store: Store, site: str) -> None:
    store.put(SiteKeys(site).owed, uuid4().hex.encode())


def owed_token(store: Store, site: str) -> str:
    return (store.get(SiteKeys(site).owed) or b"").decode()


def last_syncs(store: Store, site: str) -> dict[str, LastSync]:
    return codec.load_or_new(store, SiteKeys(site).synced, SyncState).consumers


def save_last_sync(store: Store, site: str, consumer: str, last: LastSync) -> None:
    consumers = last_syncs(store, site) | {consumer: last}
    codec.save(store, SiteKeys(site).synced, SyncState(consumers=consumers))
