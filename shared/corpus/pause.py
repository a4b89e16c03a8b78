"""A paused site is not crawled until someone resumes it."""

from shared.codes import Code, Reason
from shared.store import codec
from shared.store.base import Store
from shared.store.keys import SiteKeys


class Pause(codec.Stored):
    reason: Reason


def pause(store: Store, site: str, why: Code) -> None:
    codec.save(store, SiteKeys(site).paused, Pause(reason=Reason(why)))


def resume(store: Store, site: str) -> None:
    store.delete([SiteKeys(site).paused])


def paused_because(store: Store, site: str) -> Reason | None:
    paused = codec.load(store, SiteKeys(site).paused, Pause)
    return paused.reason if paused else None
