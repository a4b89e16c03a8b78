"""Fetching one wave, and paying for it."""

import math
from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from itertools import count

from shared.errors import SitekbError
from shared.fetch.base import Fetcher, Progress, UnfinishedWave, Wave
from shared.fetch.fetchers import Fetchers
from shared.fetch.http.client import (
    MAX_CRAWL_DELAY_SECONDS,
    MAX_PAUSE_SECONDS,
    HttpClient,
    too_slow,
)
from shared.fetch.login import Login
from shared.fetch.paying import Payer
from shared.fetch.registry import KINDS, TAKEN_OVER
from shared.fetch.robots import LastRules
from shared.run.handed_on import load_handed_on, save_handed_on
from shared.run.run_files import Targets, load_targets
from shared.run.state import Context, Phase
from shared.site.settings import Site
from shared.urls import origin

# Step Functions fails an execution at 25,000 events, and a call costs nine.
LAST_CALL_FOR_NEW_WAVES = 1500
LAST_CALL_FOR_FETCHING = 1700
# And it ends one after five days.
TIME_FOR_NEW_WAVES = timedelta(days=3)
TIME_FOR_FETCHING = timedelta(days=3, hours=8)  # enough for a snapshot that is paid for
MAX_PAUSES_IN_A_ROW = 3


def fetch(context: Context) -> float | None:
    run = context.run
    if is_past(context, LAST_CALL_FOR_FETCHING, TIME_FOR_FETCHING):
        wave_fetcher(context).cancel(run.progress)
        _end_wave(context)
        return None
    wave = load_targets(context, run.wave)
    run.fetches_expected = wave.fetches_expected
    fetchers = fetchers_for(context, wave.robots)
    if KINDS[run.fetcher].is_paced:
        _check_crawl_delay(fetchers, wave)
    # A pause may be left from the survey. A wave that has begun has had its pauses taken.
    if not (pause := _take_pause(context, fetchers.http, wave)):
        _advance(context, fetchers, wave)
        pause = _take_pause(context, fetchers.http, wave)
    if sum(run.pauses) > MAX_PAUSE_SECONDS or len(run.pauses) > MAX_PAUSES_IN_A_ROW:
        run.report.note(
            f"The site asked for a pause of {run.pauses[-1]} seconds, and sitekb waits at most "
            f"{MAX_PAUSES_IN_A_ROW} times and {MAX_PAUSE_SECONDS} seconds in a row. The next run "
            "starts with the pages that were left; a lower `rate` may avoid this."
        )
        run.turned_away = True
        _end_wave(context)
        return None
    if pause:
        context.services.on_progress(f"Waiting {pause} seconds, as the site asks", 0, 0)
    if run.progress.done or run.progress.out_of_money:
        _end_wave(context)
        return pause
    return max(pause, run.progress.wait_seconds)


def _advance(context: Context, fetchers: Fetchers, wave: Targets) -> None:
    run, kind = context.run, KINDS[context.run.fetcher]
    done, has_a_row = count(wave.fetches_before + run.progress.rows), False

    def note(progress: Progress) -> None:
        run.progress, run.fetches_so_far = progress, wave.fetches_before + progress.rows

    def save(progress: Progress) -> None:
        note(progress)
        context.save()

    def reserve(requests: int) -> int:
        return payer_for(context).reserve(str(run.wave), kind, requests)

    def on_row() -> None:
        nonlocal has_a_row
        has_a_row = True
        context.services.on_progress("Fetching", next(done), wave.fetches_expected)

    context.services.on_progress("Fetching", next(done), wave.fetches_expected)
    fetchers.on_row = on_row
    if handed_on := load_handed_on(context) if kind is TAKEN_OVER else None:
        fetchers.handed_on = handed_on.places
    work = Wave(wave.targets, run.keys.wave_landing(run.wave), save, context.out_of_time, reserve)
    with fetchers.http.in_wave(lambda: has_a_row and context.out_of_time()):
        note(kind.build(fetchers).advance(work, run.progress))
    if handed_on and run.progress.done:
        for target in wave.targets:  # a page that comes up again needs a real fetch
            handed_on.places.pop(target.url, None)
        save_handed_on(context, handed_on)


def _check_crawl_delay(fetchers: Fetchers, wave: Targets) -> None:
    for host in {origin(target.url) for target in wave.targets}:
        if (delay := fetchers.robots.crawl_delay(host)) > MAX_CRAWL_DELAY_SECONDS:
            raise SitekbError(
                f"{host} was not fetched: its {too_slow(delay)}. Ask the site for a shorter "
                "Crawl-delay for sitekb."
            )


def _take_pause(context: Context, http: HttpClient, wave: Targets) -> int:
    """Return the seconds for which the wave's hosts want no request, and count that pause."""
    if not (paused := http.paused(target.url for target in wave.targets)):
        return 0
    earlier = [] if all(host.has_answered for host in paused) else context.run.pauses
    context.run.pauses = [*earlier, max(host.paused_in_a_row for host in paused)]
    return math.ceil(max(host.take_pause() for host in paused))


def _end_wave(context: Context) -> None:
    _settle(context)
    context.run.enter(Phase.AWAIT_RECEIPTS)


def leave_wave(context: Context) -> None:
    """Keep of the wave's reservation only what may have been billed. Its snapshot goes on."""
    with suppress(SitekbError):
        _settle(context)


def cancel_wave(context: Context) -> None:
    """Leave the wave, and stop paying for it."""
    with suppress(SitekbError):  # without a token, nothing was started
        wave_fetcher(context).cancel(context.run.progress)
    leave_wave(context)


@lru_cache(maxsize=1)
def _http_client(site_json: str, login: Login, run_id: str) -> HttpClient:
    """Keep one client for a whole run, so that its rate limit holds from wave to wave."""
    return HttpClient(Site.model_validate_json(site_json), login)


def fetchers_for(context: Context, robots_texts: dict[str, str]) -> Fetchers:
    run, services, site = context.run, context.services, context.run.effective_settings
    http = _http_client(site.model_dump_json(), Login.of(site, services.accounts.secrets), run.id)
    if services.stack:
        http.assume_just_asked()
    return Fetchers(
        site,
        run.scope,
        http,
        services.accounts,
        payer_for(context),
        services.poll_seconds,
        robots_texts,
        last_rules=LastRules(context.store, run.site, run.started.timestamp(), run.report.dry_run),
    )


def wave_fetcher(context: Context) -> Fetcher:
    return KINDS[context.run.fetcher].build(fetchers_for(context, {}))


def payer_for(context: Context) -> Payer:
    run, services = context.run, context.services
    budget = services.budget(run.started)
    return Payer(
        budget, f"{run.site}/{run.id}", run.report, services.preflight, run.effective_settings
    )


def _settle(context: Context) -> None:
    run, progress = context.run, context.run.progress
    if not progress.settled:
        payer_for(context).settle(str(run.wave), KINDS[run.fetcher], progress.billed)
        progress.settled = True
    if progress.billed and (progress.error or not progress.done):
        run.unfinished = UnfinishedWave(wave=run.wave, fetcher=run.fetcher, progress=progress)


def is_past(context: Context, calls: int, age: timedelta) -> bool:
    run, services = context.run, context.services
    return run.calls >= calls or (bool(services.stack) and services.now() - run.started >= age)
