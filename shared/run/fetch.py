"""Fetching one wave, and paying for it."""

from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from itertools import count

from shared.errors import SitekbError
from shared.fetch.base import Fetcher, Progress, Wave
from shared.fetch.fetchers import Fetchers
from shared.fetch.http.client import HttpClient
from shared.fetch.paying import Payer
from shared.fetch.registry import KINDS
from shared.fetch.robots import LastRules
from shared.run.run_files import (
    load_targets,
)
from shared.run.state import Context, Phase
from shared.site.settings import Site

# Step Functions fails an execution at 25,000 events, and a call costs nine.
LAST_CALL_FOR_NEW_WAVES = 1500
LAST_CALL_FOR_FETCHING = 1700
# And it ends one after five days.
TIME_FOR_NEW_WAVES = timedelta(days=3)
TIME_FOR_FETCHING = timedelta(days=3, hours=8)  # enough for a snapshot that is paid for


def fetch(context: Context) -> float | None:
    run = context.run
    if is_past(context, LAST_CALL_FOR_FETCHING, TIME_FOR_FETCHING):
        wave_fetcher(context).cancel(run.progress)
        _settle(context, run.progress.billed)
        run.enter(Phase.AWAIT_RECEIPTS)
        return None

    def save(progress: Progress) -> None:
        run.progress = progress
        context.save()

    wave = load_targets(context, run.wave)
    done, total = count(wave.fetches_before + run.progress.rows), wave.fetches_expected

    def show_progress() -> None:
        context.services.on_progress("Fetching", next(done), total)

    show_progress()
    fetchers = fetchers_for(context, wave.robots)
    fetchers.on_row = show_progress
    fetcher = KINDS[run.fetcher].build(fetchers)
    landing = run.keys.wave_landing(run.wave)
    run.progress = fetcher.advance(
        Wave(wave.targets, landing, save, context.out_of_time), run.progress
    )
    if not run.progress.done:
        return run.progress.wait_seconds
    _settle(context, run.progress.billed)
    run.enter(Phase.AWAIT_RECEIPTS)
    return None


def cancel_wave(context: Context) -> None:
    """Stop paying, and keep of the wave's reservation only what may have been billed."""
    run = context.run
    billed = run.progress.billed
    with suppress(SitekbError):  # without a token, nothing was started
        billed = wave_fetcher(context).cancel(run.progress)
    with suppress(SitekbError):
        _settle(context, min(billed, len(load_targets(context, run.wave).targets)))


@lru_cache(maxsize=1)
def _http_client(site_json: str, run_id: str) -> HttpClient:
    """Keep one client for a whole run, so that its rate limit holds from wave to wave."""
    return HttpClient(Site.model_validate_json(site_json))


def fetchers_for(context: Context, robots_texts: dict[str, str]) -> Fetchers:
    run, services, site = context.run, context.services, context.run.effective_settings
    http = _http_client(site.model_dump_json(), run.id)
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
    return Payer(budget, f"{run.site}/{run.id}", run.report, services.preflight)


def _settle(context: Context, billed: int) -> None:
    run = context.run
    if not run.progress.settled:
        payer_for(context).settle(str(run.wave), KINDS[run.fetcher], billed)
        run.progress.settled = True


def is_past(context: Context, calls: int, age: timedelta) -> bool:
    run, services = context.run, context.services
    return run.calls >= calls or (bool(services.stack) and services.now() - run.started >= age)
