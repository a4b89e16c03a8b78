"""One run per site at a time. A lock has no expiry: it is as alive as its holder."""

from contextlib import suppress

from shared.errors import SiteBusy
from shared.run.services import Services
from shared.run.state import Phase, is_halted, load_run
from shared.store import codec
from shared.store.base import Conflict, Store
from shared.store.keys import SiteKeys

_ATTEMPTS = 3


class Lock(codec.Stored):
    run_id: str
    owner: str  # the execution
    taken_from: str | None = None  # a run that may still need ending, if the step is repeated


def read_lock(store: Store, site: str) -> Lock | None:
    return codec.load(store, SiteKeys(site).lock, Lock)


def holder(store: Store, site: str) -> str | None:
    lock = read_lock(store, site)
    return lock.run_id if lock else None


def acquire(services: Services, site: str, lock: Lock) -> str | None:
    """Take the site's lock. Return the id of the dead or halted run that held it, if any."""
    store, key = services.store, SiteKeys(site).lock
    for _ in range(_ATTEMPTS):
        held, etag = _read(store, key)
        if held and (held.run_id, held.owner) == (lock.run_id, lock.owner):
            return held.taken_from
        if held and is_in_use(services, site, held):
            raise SiteBusy(f"Another run of {site} is in progress ({held.run_id}).")
        lock.taken_from = held.run_id if held and held.run_id != lock.run_id else None
        with suppress(Conflict):
            store.put(key, lock.model_dump_json().encode(), expect=etag)
            return lock.taken_from
    raise SiteBusy(f"Another run of {site} has just started.")


def is_in_use(services: Services, site: str, lock: Lock) -> bool:
    """A run that a pause has halted gives way at once, though its execution may be in a wait."""
    if not services.is_running(lock.owner):
        return False
    run = load_run(services.store, site, lock.run_id)
    return not (run and (run.phase is Phase.DONE or is_halted(services.store, run)))


def release(store: Store, site: str, run_id: str) -> None:
    held, etag = _read(store, key := SiteKeys(site).lock)
    if held and held.run_id == run_id:
        store.delete_if(key, etag)


def _read(store: Store, key: str) -> tuple[Lock | None, str]:
    data, etag = store.get_with_etag(key)
    return None if data is None else codec.parse(data, key, Lock), etag
