"""Which runs are due: crawls, new tries of what failed, second looks, and owed syncs."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from itertools import islice, takewhile, tee
from typing import Literal

from shared.corpus.change_feed import has_unsynced_writes
from shared.corpus.manifest import load_manifest
from shared.corpus.pause import paused_because
from shared.corpus.peek import peek
from shared.corpus.reports import Action, is_future
from shared.errors import SitekbError
from shared.run.attempts import Attempt, action_of, attempts, lock_holder, replaced_at
from shared.run.chosen_pages import second_look_times
from shared.run.consumers import consumers_of
from shared.run.request import Request
from shared.run.services import Services
from shared.run.site_settings import dropped_after, with_period
from shared.site.settings import Site
from shared.store.keys import SITES

Trigger = Literal["schedule", "hourly", "cron"]  # a stack's two ticks, and `sitekb run` alone
History = Callable[[], Iterator[Attempt]]  # newest first

RETRIES = 3
RETRY_AFTER = timedelta(hours=20)  # so that a check every few hours still comes within a day

# Without it, an hourly check would make every run an hour later than the last.
_SLACK = timedelta(minutes=30)
_SERIES_GAP = timedelta(days=3)  # a failure that comes later than this is not a retry's


def due_requests(services: Services, now: datetime, trigger: Trigger) -> list[Request]:
    """List what should start unattended: at most one run for each site."""
    configured, requests = services.config().sites, []
    for name in dict.fromkeys([*configured, *services.store.folders(SITES)]):
        site = configured.get(name)
        try:
            action = _due_fetch(services, name, now, trigger)
            if not action and trigger != "schedule" and _is_sync_due(services, name, now):
                action = "sync"
        except SitekbError:
            # Its state is damaged. Its own run reports that, and the other sites go on.
            history = _replayable(attempts(services.store, name, None, now))
            is_due = site and site.seeds and _is_crawl_due(site, history, now, trigger)
            action = "crawl" if is_due else None
        if action:
            requests.append(Request(site=name, action=action))
    return requests


def _due_fetch(services: Services, name: str, now: datetime, trigger: Trigger) -> Action | None:
    store, configured = services.store, services.config().sites.get(name)
    header = manifest.header if (manifest := peek(store, name)) else None
    site = configured or (header and header.site)
    if not site or not site.seeds or paused_because(store, name):
        return None
    running, killed = lock_holder(services, name)
    if trigger == "schedule":
        # This tick does not come again soon, so its crawl waits for any other kind of run.
        is_crawling = running and action_of(store, name, running) == "crawl"
        return "crawl" if configured and not site.every and not is_crawling else None
    if running or dropped_after(services, name, now):
        return None

    history = _replayable(attempts(store, name, killed, now))
    last = next(_of("crawl", history()), None)
    if configured:
        if _is_crawl_due(site, history, now, trigger):
            return "crawl"
        if last and _is_retry_left(_failures(site, history)):
            return None
        if not (last and last.failed) and header and is_future(header.run_id, now):
            return "crawl"  # a wrong clock made the last run, so its dates confirm nothing
    every = with_period(services, site).every if configured else None
    is_crawled_daily = every and every <= timedelta(days=1)
    if last and not is_crawled_daily and _is_second_look_due(services, name, history, now):
        return "second-look"
    return None


def _is_crawl_due(site: Site, history: History, now: datetime, trigger: Trigger) -> bool:
    if not site.every and trigger != "hourly":
        return True
    if trigger == "schedule":
        return False
    last = next(_of("crawl", history()), None)
    if site.every and (not last or now - last.at >= site.every - _SLACK):
        return True
    return _is_retry_due(_failures(site, history), now)


def _failures(site: Site, history: History) -> list[Attempt]:
    crawls = takewhile(lambda attempt: attempt.failed, _of("crawl", history()))
    return _series(crawls, site.every - _SLACK if site.every else _SERIES_GAP)


def _series(failures: Iterable[Attempt], gap: timedelta) -> list[Attempt]:
    """Return the latest failure, and those that it was a retry of."""
    series: list[Attempt] = []
    for failure in islice(failures, RETRIES + 1):
        if series and series[-1].at - failure.at >= gap:
            break
        series.append(failure)
    return series


def _is_retry_left(series: list[Attempt]) -> bool:
    return 0 < len(series) <= RETRIES


def _is_retry_due(series: list[Attempt], now: datetime) -> bool:
    if not _is_retry_left(series):
        return False
    last = series[0]
    if len(series) > 1 or last.is_reported:
        return now - last.at >= RETRY_AFTER
    # The site is not at fault, so there is nothing to wait for, unless the run is about to begin.
    return last.has_begun or now - last.at >= _SLACK


def _is_second_look_due(services: Services, name: str, history: History, now: datetime) -> bool:
    manifest = load_manifest(services.store, name)
    times = set(second_look_times(manifest.entries).values()) if manifest else set()
    if not (ripe := [time for time in times if time <= now]):
        return False
    earliest = min(ripe)
    recent = takewhile(lambda attempt: attempt.at >= earliest, history())
    looks = list(islice(_of("second-look", recent), RETRIES + 1))
    # A doubt that still wants its look after one was made has had a failed one.
    tries = ([look for look in looks if look.at >= time] for time in ripe)
    return any(not series or _is_retry_due(series, now) for series in tries)


def _is_sync_due(services: Services, name: str, now: datetime) -> bool:
    """An owed sync is tried at the next few checks, and then on a few more days.

    That holds for a paused or ingested site too, since a sync fetches nothing.
    """
    store = services.store
    if not any(has_unsynced_writes(store, name, each) for each in consumers_of(services, name)):
        return False
    running, killed = lock_holder(services, name)
    if running or not (name in services.config().sites or peek(store, name)):
        return False
    since = replaced_at(services, name, now)  # a new data source gets all of the tries
    history = takewhile(lambda a: not since or a.at >= since, attempts(store, name, killed, now))
    syncs = (each for each in history if each.action == "sync" or each.sync != "not needed")
    failed = takewhile(lambda each: each.action == "sync" and each.sync != "ok", syncs)
    tries = list(islice(failed, 2 * RETRIES))
    if not tries:
        return True
    waited = now - tries[0].at
    if len(tries) < RETRIES:
        return waited > (timedelta() if tries[0].has_begun else _SLACK)
    return len(tries) < 2 * RETRIES and waited >= RETRY_AFTER


def _replayable(history: Iterator[Attempt]) -> History:
    """Let each question start from the newest attempt, while a report is read only once."""
    (start,) = tee(history, 1)
    return lambda: tee(start)[1]


def _of(action: Action, history: Iterable[Attempt]) -> Iterator[Attempt]:
    return (attempt for attempt in history if attempt.action == action)
