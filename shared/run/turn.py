"""Which executions wait for a site's lock, where the others are refused."""

from datetime import datetime

from shared.run.lock import holder
from shared.run.request import Request
from shared.run.services import Services
from shared.run.state import load_run

_POLLS_BETWEEN_TRIES, _TRIES = 6, 60  # a minute, and an hour in all
_MIN_PATIENCE_SECONDS = 20


def wait_for_turn(services: Services, request: Request, started: datetime) -> float:
    """Return the seconds until an execution that found its site busy tries again, or 0 to refuse.

    Nobody repeats a hook's refresh, or a scheduled crawl that a shorter run is in the way of.
    """
    if not services.stack or request.action not in ("refresh", "crawl"):
        return 0
    wait = services.poll_seconds * _POLLS_BETWEEN_TRIES
    if (services.now() - started).total_seconds() > max(wait * _TRIES, _MIN_PATIENCE_SECONDS):
        return 0
    run_id = holder(services.store, request.site)
    ahead = load_run(services.store, request.site, run_id) if run_id else None
    is_repeat = ahead and request.action == ahead.action == "crawl" and not ahead.report.dry_run
    return 0 if is_repeat else wait
