"""Cleaning up in a stack, after a stopped execution or a write to `docs/` that came too late.

Both take an ordinary `sync` run, which a paused site accepts. It ends the dead run whose lock it
takes, makes `docs/` match the manifest, and syncs.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from uuid import uuid4

from shared.errors import SitekbError
from shared.run import lock
from shared.run.request import Request
from shared.run.services import Services
from shared.run.site_settings import find_site
from shared.store.keys import SITES, SiteKeys, new_run_id, run_time
from shared.urls import short_hash


def ask_for_repair(services: Services, site: str) -> None:
    """Call this after writing to `docs/` without the right to. The next `apply` clears the note."""
    services.store.put(SiteKeys(site).repair, new_run_id(services.now(), uuid4().hex).encode())
    start_repair(services, site)


def start_repair(services: Services, site: str) -> None:
    """Start a repair that was asked for. A run that holds the lock calls this when it ends."""
    # The note names the run, so that two who see it start only one.
    run_id = services.store.get(SiteKeys(site).repair)
    if run_id and not lock.holder(services.store, site):
        services.start_run(Request(site=site, action="sync", run_id=run_id.decode()))


def repair_requests(services: Services, now: datetime) -> Iterator[Request]:
    """Yield a run for each site that a dead run still locks, or whose repair never began."""
    store = services.store
    for site in store.folders(SITES):
        with suppress(SitekbError):  # its own run reports that, and the other sites go on
            if held := lock.read_lock(store, site):
                # Asked again, because it may have ended well in the meantime.
                is_dead = not services.is_running(held.owner)
                after = held.run_id if is_dead and lock.read_lock(store, site) == held else ""
            else:
                after = (store.get(SiteKeys(site).repair) or b"").decode()
            if after and find_site(services, site):
                # The id follows from the event, so a repeated event starts nothing new.
                started = max(now, run_time(after) + timedelta(milliseconds=1))
                run_id = new_run_id(started, short_hash(after))
                yield Request(site=site, action="sync", run_id=run_id)
