"""The crawl: survey the site, then fetch it in waves until no new address turns up."""

from contextlib import suppress
from datetime import timedelta
from itertools import count
from typing import TYPE_CHECKING

from shared.corpus.receipt import read_observations, read_receipt
from shared.discover.frontier import Frontier, FrontierState
from shared.errors import SitekbError
from shared.fetch.base import PAID, Progress, Target, Via, Wave
from shared.normalize.normalizer import File
from shared.run.run_files import Targets, load_frontier, load_targets, normalize_missing, wave_files
from shared.run.state import Context, Phase
from shared.site.seeds import may_adopt, not_adopted
from shared.store import codec
from shared.store.keys import run_time

if TYPE_CHECKING:
    from shared.fetch.fetchers import Fetchers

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
    found = _access(context, {}).survey()
    run.seeds = found.seeds
    run.report.note(*found.problems)
    frontier = _frontier(context, FrontierState(robots=found.robots))
    frontier.open(found.seeds, found.listed)
    _next_wave(context, frontier)


def fetch(context: Context) -> float | None:
    run = context.run
    if _is_past(context, LAST_CALL_FOR_FETCHING, TIME_FOR_FETCHING):
        _access(context, {}).fetcher(run.via).cancel(run.progress)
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
    fetcher = _access(context, wave.robots).fetcher(run.via, show_progress)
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
    if context.services.hosted and run.polls < _POLLS_FOR_RECEIPTS:
        written = set(store.keys(run.keys.wave_receipts(run.wave)))
        if any(file.receipt not in written for file in files):
            return context.poll_again()
    if not normalize_missing(context, files, run.wave):
        return None

    leads, depths = load_frontier(context), load_targets(context, run.wave).depths
    adopted = _adopt_seeds(context, files, depths)
    frontier = _frontier(context, leads)
    if adopted:
        frontier.widen(_access(context, leads.robots).listed_at(adopted))
    seen = (each for file in files for each in read_observations(store, file.receipt))
    frontier.absorb(run.via, depths, seen, is_cut_short=not run.progress.done)
    scope, rows_read = run.scope, 0
    for file in files:
        receipt = read_receipt(store, file.receipt)
        rows_read += receipt.rows
        new = {
            u: link for u, link in receipt.links.items() if u in frontier.leads or scope.is_near(u)
        }
        frontier.follow(new)
    frontier.check_guesses()
    short = run.progress.done and rows_read < run.progress.rows and not run.progress.error
    if short and (again := _access(context, {}).fetcher(run.via).land_again(run.progress)):
        run.progress = again
        run.enter(Phase.FETCH)
        return None

    if run.progress.error:
        run.report.fail(run.progress.error)
    _next_wave(context, frontier)
    return None


def refetch(context: Context, urls: list[str]) -> None:
    """Go back to fetching, for pages whose text is needed after all."""
    frontier = _frontier(context, load_frontier(context))
    frontier.requeue(urls)
    frontier.state.fetches -= len(urls)  # their answers were only "not modified"
    _next_wave(context, frontier)


def cancel_wave(context: Context) -> None:
    """Stop paying, and keep of the wave's reservation only what may have been billed."""
    run = context.run
    billed = run.progress.billed
    with suppress(SitekbError):  # without a token, nothing was started
        billed = _access(context, {}).fetcher(run.via).cancel(run.progress)
    with suppress(SitekbError):
        _settle(context, min(billed, len(load_targets(context, run.wave).targets)))


def _access(context: Context, robots: dict[str, str]) -> "Fetchers":
    from shared.fetch.fetchers import Fetchers

    return Fetchers(context, robots)


def _is_past(context: Context, calls: int, age: timedelta) -> bool:
    run, services = context.run, context.services
    return run.calls >= calls or (services.hosted and services.now() - run_time(run.id) >= age)


def _settle(context: Context, billed: int) -> None:
    run = context.run
    if run.via in PAID and not run.progress.settled:
        context.budget.settle(_purpose(context, run.wave), billed)
        run.report.paid_requests += billed
        run.progress.settled = True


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


def _frontier(context: Context, leads: FrontierState) -> Frontier:
    site = context.run.effective_settings
    return Frontier(
        leads,
        site,
        context.manifest.entries,
        refusal=_access(context, leads.robots).refusal,
        fetcher="render" if site.render else site.fetcher or "direct",
        can_unlock=bool(context.services.unlocker_zone),
        now=run_time(context.run.id).timestamp(),
    )


def _choose(context: Context, frontier: Frontier) -> tuple[Via, list[str]]:
    """Return the next wave, with its cost reserved. Once the budget is spent, free ones go on."""
    run = context.run
    via, urls = frontier.next_wave(can_pay="BudgetReached" not in run.report.alerts)
    if run.report.error or not urls:
        return via, []
    if _is_past(context, LAST_CALL_FOR_NEW_WAVES, TIME_FOR_NEW_WAVES):
        run.report.note("The site is too much for one execution: the next run continues from here.")
        return via, []
    if via in PAID:
        urls = urls[: _access(context, {}).reserve(_purpose(context, run.wave + 1), len(urls))]
    return (via, urls) if urls else frontier.next_wave(can_pay=False)


def _next_wave(context: Context, frontier: Frontier) -> None:
    run, wave = context.run, context.run.wave + 1
    via, urls = _choose(context, frontier)
    fetches_before = frontier.state.fetches
    frontier.submit(urls)
    waiting = sum(lead.state == "queued" for lead in frontier.leads.values())
    if waiting and not urls and frontier.state.fetches >= run.effective_settings.max_pages:
        run.report.note(
            f"Stopped at max_pages ({run.effective_settings.max_pages}) with {waiting} pages not fetched: "
            "later runs reach them, or raise the limit."
        )
    targets = Targets(
        targets=_targets(context, frontier, urls),
        depths={url: frontier.depth(url) for url in urls},
        robots=frontier.state.robots,
        fetches_before=fetches_before,
        fetches_expected=min(run.effective_settings.max_pages, frontier.state.fetches + waiting),
    )
    codec.save(context.store, run.keys.targets(wave), targets)
    codec.save(context.store, run.keys.frontier(wave), frontier.state)
    run.wave, run.via, run.progress = wave, via, Progress()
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


def _purpose(context: Context, wave: int) -> str:
    return f"{context.run.site}/{context.run.id}/{wave}"
