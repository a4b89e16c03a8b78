"""The crawl: survey the site, then fetch it in waves until no new address turns up."""

from contextlib import suppress
from datetime import timedelta
from functools import lru_cache
from itertools import count

from shared.corpus.manifest import Outcome
from shared.corpus.receipt import read_observations, read_receipt
from shared.discover.frontier import Frontier, FrontierState
from shared.discover.sitemap_walk import SitemapWalk
from shared.discover.survey import survey as survey_site
from shared.errors import SitekbError
from shared.fetch.base import Fetcher, Progress, Target, Wave
from shared.fetch.fetchers import Fetchers
from shared.fetch.http.client import HttpClient
from shared.fetch.paying import Payer
from shared.fetch.registry import KINDS, FetcherKind, chosen_kind, fallbacks
from shared.normalize.normalizer import File
from shared.run.run_files import (
    Targets,
    load_frontier,
    load_targets,
    normalize_missing,
    run_files,
    wave_files,
)
from shared.run.state import Context, Phase
from shared.site.seeds import may_adopt, not_adopted
from shared.site.settings import Site
from shared.store import codec
from shared.urls import origin

# Step Functions fails an execution at 25,000 events, and a call costs nine.
LAST_CALL_FOR_NEW_WAVES = 1500
LAST_CALL_FOR_FETCHING = 1700
# And it ends one after five days.
TIME_FOR_NEW_WAVES = timedelta(days=3)
TIME_FOR_FETCHING = timedelta(days=3, hours=8)  # enough for a snapshot that is paid for

_POLLS_FOR_RECEIPTS = 7  # about five minutes, as S3 events can be a minute late and are retried
# A page is fetched whole again before its record expires, so that it can always be reprocessed.
_VALIDATOR_SECONDS = 21 * 86400


def survey(context: Context) -> None:
    run = context.run
    context.services.on_progress("Reading robots.txt and sitemaps", 0, 0)
    fetchers = _fetchers(context, {})
    found = survey_site(fetchers, run.seeds)
    run.seeds = found.seeds
    run.report.note(*found.problems)
    frontier = _frontier(context, FrontierState(robots=fetchers.robots_texts))
    frontier.open(found.seeds, found.listed)
    _next_wave(context, frontier)


def fetch(context: Context) -> float | None:
    run = context.run
    if _is_past(context, LAST_CALL_FOR_FETCHING, TIME_FOR_FETCHING):
        _wave_fetcher(context).cancel(run.progress)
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
    fetchers = _fetchers(context, wave.robots)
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


def await_receipts(context: Context) -> float | None:
    """Wait until receipts account for every row of the wave, then plan the next one."""
    run, store = context.run, context.store
    files = wave_files(context, run.wave)
    if context.services.stack and run.polls < _POLLS_FOR_RECEIPTS:
        written = set(store.keys(run.keys.wave_receipts(run.wave)))
        if any(file.receipt not in written for file in files):
            return context.poll_again()
    if not normalize_missing(context, files, run.wave):
        return None

    state, depths = load_frontier(context), load_targets(context, run.wave).depths
    adopted = _adopt_seeds(context, files, depths)
    frontier = _frontier(context, state)
    if adopted:
        frontier.widen(_sitemaps_of(context, adopted, state.robots))
    seen = (each for file in files for each in read_observations(store, file.receipt))
    frontier.absorb(KINDS[run.fetcher], depths, seen, is_cut_short=not run.progress.done)
    scope, rows_read = run.scope, 0
    for file in files:
        receipt = read_receipt(store, file.receipt)
        rows_read += receipt.rows
        new = {
            u: link
            for u, link in receipt.links.items()
            if u in frontier.entries or scope.is_near(u)
        }
        frontier.follow(new)
    frontier.check_guesses()
    short = run.progress.done and rows_read < run.progress.rows and not run.progress.error
    if short and (again := _wave_fetcher(context).land_again(run.progress)):
        run.progress = again
        run.enter(Phase.FETCH)
        return None

    if run.progress.error:
        run.report.fail(run.progress.error)
    _next_wave(context, frontier)
    return None


def refetch(context: Context) -> None:
    """The boilerplate has changed, so pages that answered "not modified" are needed whole."""
    urls = [
        seen.url
        for file in run_files(context)
        for seen in read_observations(context.store, file.receipt)
        if seen.outcome is Outcome.PAGE and not seen.source
    ]
    context.run.refetched = True
    frontier = _frontier(context, load_frontier(context))
    frontier.requeue(urls)
    frontier.state.fetches -= len(urls)  # their first fetches do not count toward `max_pages`
    _next_wave(context, frontier)


PHASES = {
    Phase.SURVEY: survey,
    Phase.FETCH: fetch,
    Phase.AWAIT_RECEIPTS: await_receipts,
    Phase.REFETCH: refetch,
}


def cancel_wave(context: Context) -> None:
    """Stop paying, and keep of the wave's reservation only what may have been billed."""
    run = context.run
    billed = run.progress.billed
    with suppress(SitekbError):  # without a token, nothing was started
        billed = _wave_fetcher(context).cancel(run.progress)
    with suppress(SitekbError):
        _settle(context, min(billed, len(load_targets(context, run.wave).targets)))


@lru_cache(maxsize=1)
def _http_client(site_json: str, run_id: str) -> HttpClient:
    """Keep one client for a whole run, so that its rate limit holds from wave to wave."""
    return HttpClient(Site.model_validate_json(site_json))


def _fetchers(context: Context, robots_texts: dict[str, str]) -> Fetchers:
    run, services, site = context.run, context.services, context.run.effective_settings
    http = _http_client(site.model_dump_json(), run.id)
    return Fetchers(
        site,
        run.scope,
        http,
        services.accounts,
        _payer(context),
        services.poll_seconds,
        robots_texts,
    )


def _wave_fetcher(context: Context) -> Fetcher:
    return KINDS[context.run.fetcher].build(_fetchers(context, {}))


def _payer(context: Context) -> Payer:
    run, services = context.run, context.services
    budget = services.budget(run.started)
    return Payer(budget, f"{run.site}/{run.id}", run.report, services.preflight)


def _settle(context: Context, billed: int) -> None:
    run = context.run
    if not run.progress.settled:
        _payer(context).settle(str(run.wave), KINDS[run.fetcher], billed)
        run.progress.settled = True


def _sitemaps_of(context: Context, seeds: list[str], robots: dict[str, str]) -> dict[str, str]:
    """Read the sitemaps of seeds that were adopted after the survey."""
    fetchers, origins = _fetchers(context, robots), set(map(origin, seeds))
    walk = SitemapWalk(fetchers)
    already_read = [url for url in fetchers.site.seeds if origin(url) in origins]
    walk.collect(seeds, fetchers.scope, already_read)
    context.run.report.note(*walk.problems)
    return walk.listed


def _is_past(context: Context, calls: int, age: timedelta) -> bool:
    run, services = context.run, context.services
    return run.calls >= calls or (bool(services.stack) and services.now() - run.started >= age)


def _adopt_seeds(context: Context, files: list[File], depths: dict[str, int]) -> list[str]:
    """Follow the seeds' records out of scope, where the site has kept the survey from doing so."""
    run, scope = context.run, context.run.scope
    if 0 not in depths.values():
        return []
    moves = {
        seen.url: seen.target
        for file in files
        for seen in read_observations(context.store, file.receipt)
        if depths.get(seen.url) == 0 and seen.target and scope.refusal(seen.target)
    }
    # A record does not say whether its redirect was permanent.
    adopted = [url for seed, url in moves.items() if may_adopt(seed, url, permanent=False)]
    run.report.note(*(not_adopted(seed, url) for seed, url in moves.items() if url not in adopted))
    run.seeds = tuple(dict.fromkeys([*run.seeds, *adopted]))
    return adopted


def _frontier(context: Context, state: FrontierState) -> Frontier:
    site = context.run.effective_settings
    return Frontier(
        state,
        site,
        context.load_manifest().entries,
        refusal=_fetchers(context, state.robots).refusal,
        fetcher=chosen_kind(site),
        fallbacks=fallbacks(context.services.accounts),
        now=context.run.started.timestamp(),
    )


def _choose(context: Context, frontier: Frontier) -> tuple[FetcherKind, list[str]]:
    """Return the next wave, with its cost reserved. Once the budget is spent, free ones go on."""
    run = context.run
    kind, urls = frontier.next_wave(can_pay="BudgetReached" not in run.report.alerts)
    if run.report.error or not urls:
        return kind, []
    if _is_past(context, LAST_CALL_FOR_NEW_WAVES, TIME_FOR_NEW_WAVES):
        run.report.note("The site is too much for one execution: the next run continues from here.")
        return kind, []
    urls = urls[: _payer(context).reserve(str(run.wave + 1), kind, len(urls))]
    return (kind, urls) if urls else frontier.next_wave(can_pay=False)


def _next_wave(context: Context, frontier: Frontier) -> None:
    run, wave = context.run, context.run.wave + 1
    kind, urls = _choose(context, frontier)
    fetches_before, max_pages = frontier.state.fetches, run.effective_settings.max_pages
    frontier.submit(urls)
    waiting = sum(entry.state == "queued" for entry in frontier.entries.values())
    if waiting and not urls and frontier.state.fetches >= max_pages:
        run.report.note(
            f"Stopped at max_pages ({max_pages}) with {waiting} pages not fetched: "
            "later runs reach them, or raise the limit."
        )
    targets = Targets(
        targets=_targets(context, frontier, urls),
        depths={url: frontier.depth(url) for url in urls},
        robots=frontier.state.robots,
        fetches_before=fetches_before,
        fetches_expected=min(max_pages, frontier.state.fetches + waiting),
    )
    codec.save(context.store, run.keys.targets(wave), targets)
    codec.save(context.store, run.keys.frontier(wave), frontier.state)
    run.wave, run.fetcher, run.progress = wave, kind.name, Progress()
    run.enter(Phase.FETCH if urls else Phase.READ_REMAINING)


def _targets(context: Context, frontier: Frontier, urls: list[str]) -> list[Target]:
    """Let a page answer "not modified" only if its stored text is what a fetch would give."""
    recipe = context.run.recipe.name
    oldest = context.services.now().timestamp() - _VALIDATOR_SECONDS

    def target(url: str) -> Target:
        entry = frontier.known.get(url)
        if entry and entry.is_current(recipe, landed_after=oldest):
            return Target(url, entry.etag, entry.last_modified)
        return Target(url)

    return [target(url) for url in urls]
