"""Whether a site owes the index a sync.

Every batch of writes under `docs/` replaces a random token. A sync notes the token before its
job starts and pays off that token alone, so a write during the job stays owed.
"""

from uuid import uuid4

from pydantic import BaseModel

from shared.store import codec
from shared.store.base import Store
from shared.store.keys import SiteKeys


class Refusal(BaseModel, defer_build=True):
    """A document that the index would not take."""

    digest: str
    first_run: str  # that saw this version refused
    reason: str


class Synced(codec.Stored):
    token: str | None = ""  # None after a sync that must be repeated
    index: str = ""
    refused: dict[str, Refusal] = {}


def owe_sync(store: Store, site: str) -> None:
    store.put(SiteKeys(site).owed, uuid4().hex.encode())


def owed_token(store: Store, site: str) -> str:
    return (store.get(SiteKeys(site).owed) or b"").decode()


def load_synced(store: Store, site: str) -> Synced:
    return codec.load(store, SiteKeys(site).synced, Synced) or Synced()


def is_owed(store: Store, site: str, index_identity: str) -> bool:
    synced, token = load_synced(store, site), owed_token(store, site)
    return token != synced.token or (bool(token) and synced.index != index_identity)
