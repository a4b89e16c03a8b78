"""Which executions wait for a site's lock, where the others are refused."""

from datetime import datetime

from shared.run.attempts import action_of
from shared.run.lock import read_lock
from shared.run.request import Request
from shared.run.services import Services

_POLLS_BETWEEN_TRIES, _TRIES = 6, 60  # a minute, and an hour in all
_MIN_PATIENCE_SECONDS = 20


def wait_for_turn(services: Services, request: Request, owner: str, started: datetime) -> float:
    """Return the seconds until an execution should ask again, or 0 if it should try to begin.

    Nobody repeats a hook's refresh, or a scheduled crawl that a shorter run is in the way of.
    """
    if not services.stack or request.action not in ("refresh", "crawl"):
        return 0
    wait = services.poll_seconds * _POLLS_BETWEEN_TRIES
    if (services.now() - started).total_seconds() > max(wait * _TRIES, _MIN_PATIENCE_SECONDS):
        return 0
    lock = read_lock(services.store, request.site)
    if not lock or lock.owner == owner or not services.is_running(lock.owner):
        return 0
    ahead = action_of(services.store, request.site, lock.run_id)
    return 0 if request.action == ahead == "crawl" else wait
