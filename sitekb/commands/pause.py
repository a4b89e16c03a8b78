"""Pausing a site, which also stops its crawl, and resuming it."""

import time
from contextlib import suppress

from shared.codes import Code
from shared.corpus import pause as pausing
from shared.errors import SitekbError
from shared.run import lock
from shared.run.request import Request
from shared.run.site_settings import saved_settings
from shared.run.state import Phase, is_halted, load_run
from shared.site.config import check_site_name
from sitekb.corpus import Corpus
from sitekb.options import Json, SiteName
from sitekb.output import print_json, say, warn

_POLLS, _POLL_SECONDS = 50, 0.1  # to see whether a run in another process has stopped
_OUTCOMES = {
    "stopped": "The run {} was stopped. It changed no document, so there is nothing to roll back.",
    "stopping": "The run {} will stop when its open requests end, and publish nothing.",
    "finishing": "The run {} is not a crawl that can still be stopped, so it finishes.",
    "ended": "The run {} had already ended.",
}


def pause(corpus: Corpus, site: SiteName, as_json: Json = False) -> None:
    """Stop a site's crawl, and start no other until `resume`. Its snapshot is cancelled."""
    from shared.run.take_over import cancel_left_snapshots  # the HTTP stack is slow to import

    sync = _sync_request(corpus, site)
    before = lock.read_lock(corpus.store, site)  # which a run gives up as soon as it sees the pause
    pausing.pause(corpus.store, site, Code.BY_HAND)
    held = before or lock.read_lock(corpus.store, site)
    outcome = _stop(corpus, sync, held) if held else None
    cancel_left_snapshots(corpus, site)
    if as_json:
        run = {"run_id": held.run_id, "outcome": outcome} if held else None
        print_json({"status": "ok", "site": site, "paused": True, "run": run})
        return
    say(f"{site} is paused.")
    if held and outcome:
        say(_OUTCOMES[outcome].format(held.run_id))


def resume(corpus: Corpus, site: SiteName, as_json: Json = False) -> None:
    """Let a paused site be crawled again."""
    _sync_request(corpus, site)
    pausing.resume(corpus.store, site)
    if as_json:
        print_json({"status": "ok", "site": site, "paused": False})
    else:
        say(f"{site} is resumed.")


def _sync_request(corpus: Corpus, site: str) -> Request:
    request = Request(site=check_site_name(site), action="sync")
    saved_settings(corpus, request)  # refuses a site that is not known
    return request


def _stop(corpus: Corpus, sync: Request, held: lock.Lock) -> str:
    store, site = corpus.store, sync.site
    run = load_run(store, site, held.run_id)
    will_stop = not run or bool(run.stop_because) or is_halted(store, run)
    if corpus.stack:
        if lock.is_in_use(corpus, site, held) and not (run and will_stop):
            return "stopping" if will_stop else "finishing"
    elif not _has_exited(corpus, site, _POLLS if will_stop else 1):
        return "stopping" if will_stop else "finishing"

    # A sync ends the run whose lock it takes, and puts back what a stack's normalizer has written.
    if corpus.stack or lock.holder(store, site) == held.run_id:
        report = corpus.execute(sync)
        if report.error:
            warn(f"{report.error} To try again: sitekb sync {site}{corpus.flags}")
    run = load_run(store, site, held.run_id)
    if run and run.phase is not Phase.DONE:
        return "stopping" if is_halted(store, run) else "finishing"
    return "stopped" if not run or (will_stop and run.stop_because) else "ended"


def _has_exited(corpus: Corpus, site: str, polls: int) -> bool:
    for _ in range(polls):
        with suppress(SitekbError), corpus.exclusively(site):
            return True
        time.sleep(_POLL_SECONDS)
    return False
