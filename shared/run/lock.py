"""One run per site at a time. A lock has no expiry: it is as alive as its holder."""

from shared.errors import SitekbError
from shared.run.services import Services
from shared.store import codec
from shared.store.base import Conflict, Store
from shared.store.keys import SiteKeys


class Lock(codec.Stored):
    run_id: str
    owner: str  # the execution


def read_lock(store: Store, site: str) -> Lock | None:
    return codec.load(store, SiteKeys(site).lock, Lock)


def holder(store: Store, site: str) -> str | None:
    lock = read_lock(store, site)
    return lock.run_id if lock else None


def acquire(services: Services, site: str, lock: Lock) -> str | None:
    """Take the site's lock. Return the id of the dead run that still held it, if any."""
    key = SiteKeys(site).lock
    data, etag = services.store.get_with_etag(key)
    held = codec.parse(data, key, Lock) if data is not None else None
    if held == lock:
        return None
    if held and services.is_running(held.owner):
        raise SitekbError(f"Another run of {site} is in progress ({held.run_id}).")
    try:
        services.store.put(key, lock.model_dump_json().encode(), expect=etag)
    except Conflict:
        raise SitekbError(f"Another run of {site} has just started.") from None
    return held.run_id if held else None


def release(store: Store, site: str, run_id: str) -> None:
    if holder(store, site) == run_id:
        store.delete([SiteKeys(site).lock])
