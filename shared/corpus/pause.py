"""A paused site is not crawled until someone resumes it."""

from shared.store.base import Store
from shared.store.keys import SiteKeys


def pause(store: Store, site: str, reason: str) -> None:
    store.put(SiteKeys(site).paused, reason.encode())


def resume(store: Store, site: str) -> None:
    store.delete([SiteKeys(site).paused])


def paused_because(store: Store, site: str) -> str | None:
    reason = store.get(SiteKeys(site).paused)
    return None if reason is None else reason.decode(errors="replace") or "by hand"
