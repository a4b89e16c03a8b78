"""The crawl: survey the site, then fetch it in waves until no new address turns up."""

from dataclasses import replace

from shared.corpus.manifest import Outcome
from shared.corpus.receipt import Link, read_observations, read_receipt
from shared.discover.adoption import Adoption, SeedMoves
from shared.discover.files import is_textless, listed_before, may_have_unseen_link
from shared.discover.frontier import Frontier, FrontierState
from shared.discover.frontier_entry import Listing
from shared.discover.shapes import look_of
from shared.discover.sitemap_walk import SitemapWalk
from shared.discover.survey import survey as survey_site
from shared.discover.yields import settings_name
from shared.fetch.base import Progress, Target
from shared.fetch.choosing import chosen_kind, fallbacks
from shared.fetch.registry import KINDS, TAKEN_OVER, FetcherKind
from shared.normalize.normalizer import File
from shared.run import take_over
from shared.run.check_login import check_login
from shared.run.fetch import (
    LAST_CALL_FOR_NEW_WAVES,
    TIME_FOR_NEW_WAVES,
    fetch,
    fetchers_for,
    is_past,
    payer_for,
    wave_fetcher,
)
from shared.run.files import leave_to_other_sites
from shared.run.look_ahead import submit_wave
from shared.run.reshape import without_outdated_dates
from shared.run.run_files import (
    Targets,
    load_frontier,
    load_targets,
    normalize_missing,
    run_files,
    wave_files,
)
from shared.run.state import Context, Phase
from shared.store import codec
from shared.store.keys import SiteKeys
from shared.urls import origin

_POLLS_FOR_RECEIPTS = 7  # about five minutes, as S3 events can be a minute late and are retried
# A page is fetched whole again before its record expires, so that it can always be reprocessed.
_VALIDATOR_SECONDS = 21 * 86400


def survey(context: Context) -> float | None:
    run = context.run
    if (wait := take_over.prepare(context)) is not None:
        return wait
    context.services.on_progress("Reading robots.txt and sitemaps", 0, 0)
    fetchers = fetchers_for(context, {})
    if run.action != "crawl":
        frontier = _frontier(context, FrontierState(robots=fetchers.robots_texts, is_partial=True))
        frontier.open_only(run.urls)
        _next_wave(context, frontier)
        return None
    adoption = _adoption(context)
    found = survey_site(fetchers, adoption)
    run.seeds = found.seeds
    run.report.note(*found.problems)
    state = FrontierState(robots=fetchers.robots_texts, seed_moves=adoption.moves(found.seeds))
    frontier = _frontier(context, state)
    frontier.known = without_outdated_dates(frontier.known, run.recipe)
    remembered = listed_before(frontier.known) if found.sitemap_failed else {}
    frontier.open(found.seeds, remembered | found.listed)
    _next_wave(context, frontier)
    return None


def await_receipts(context: Context) -> float | None:
    """Wait until receipts account for every row of the wave, then plan the next one."""
    run, store = context.run, context.store
    run.first_job = run.first_job or run.progress.job
    files = wave_files(context, run.wave)
    if context.services.stack and run.polls < _POLLS_FOR_RECEIPTS:
        written = set(store.keys(run.keys.wave_receipts(run.wave)))
        if any(file.receipt not in written for file in files):
            return context.poll_again()
    if not normalize_missing(context, files, run.wave):
        return None

    state, depths = load_frontier(context), load_targets(context, run.wave).depths
    adopted = [] if state.is_partial else _adopt_seeds(context, state, files, depths)
    frontier = _frontier(context, state)
    if adopted:
        frontier.widen(_sitemaps_of(context, adopted, state.robots))
    seen = (each for file in files for each in read_observations(store, file.receipt))
    is_cut_short = not run.progress.done or bool(run.progress.error)
    frontier.absorb(KINDS[run.fetcher], depths, seen, is_cut_short=is_cut_short)
    scope, rows_read = run.scope, 0
    links: dict[str, Link] = {}
    for file in files:
        receipt = read_receipt(store, file.receipt)
        rows_read += receipt.rows
        for url, link in receipt.links.items():
            is_better = url not in links or _is_better(link, links[url])
            if is_better and (url in frontier.entries or scope.is_near(url)):
                links[url] = link
    frontier.follow(links)
    frontier.check_guesses()
    short = run.progress.done and rows_read < run.progress.rows and not run.progress.error
    if short and (again := wave_fetcher(context).land_again(run.progress)):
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
    Phase.CHECK_LOGIN: check_login,
}


def _is_better(link: Link, other: Link) -> bool:
    def rank(each: Link) -> tuple[bool, int, int]:
        return bool(each.unless_found), each.depth, look_of(each.parent)

    return rank(link) < rank(other)


def _sitemaps_of(context: Context, seeds: list[str], robots: dict[str, str]) -> dict[str, Listing]:
    """Read the sitemaps of seeds that were adopted after the survey."""
    fetchers, origins = fetchers_for(context, robots), set(map(origin, seeds))
    walk = SitemapWalk(fetchers)
    already_read = [url for url in fetchers.site.seeds if origin(url) in origins]
    walk.collect(seeds, fetchers.scope, already_read)
    context.run.report.note(*walk.problems)
    return walk.listed


def _adoption(context: Context) -> Adoption:
    moves = codec.load_or_new(context.store, SiteKeys(context.run.site).seed_moves, SeedMoves)
    return Adoption(context.run.seeds, moves, any(context.load_manifest().documents()))


def _adopt_seeds(
    context: Context, state: FrontierState, files: list[File], depths: dict[str, int]
) -> list[str]:
    """Follow the seeds' records out of scope, where the survey could not see them lead."""
    run, scope = context.run, context.run.scope
    if 0 not in depths.values():
        return []
    seen = {
        each.url: (each.target, each.is_temporary)
        for file in files
        for each in read_observations(context.store, file.receipt)
    }
    adoption, adopted = _adoption(context), []
    adoption.led_to = state.seed_moves.led_to
    for seed, (target, is_temporary) in seen.items():
        if seed in run.seeds and target and scope.refusal(target):
            # A vendor's record hides whether a redirect was permanent. A meta refresh counts as
            # such, and is the only kind that comes without the page that it leads to.
            permanent = target not in seen and not is_temporary
            if adoption.accepts(seed, seed, target, permanent=permanent):
                adopted.append(target)
    run.report.note(*adoption.notes)
    run.seeds = tuple(dict.fromkeys([*run.seeds, *adopted]))
    return adopted


def _frontier(context: Context, state: FrontierState) -> Frontier:
    site, fetchers = context.run.effective_settings, fetchers_for(context, state.robots)
    return Frontier(
        state,
        site,
        context.load_manifest().entries,
        refusal=fetchers.scope.page_refusal,
        file_refusal=fetchers.scope.file_refusal,
        ban=fetchers.ban,
        fetcher=chosen_kind(site),
        fallbacks=fallbacks(context.services.accounts, site),
        now=context.run.started.timestamp(),
    )


def _choose(context: Context, frontier: Frontier) -> tuple[FetcherKind, list[str]]:
    """Return the next wave, with its cost reserved. Once the budget is spent, free ones go on."""
    run = context.run
    kind, urls = frontier.next_wave(can_pay="BudgetReached" not in run.report.alerts)
    if run.report.error or run.turned_away:
        return kind, []
    if taken_over := take_over.next_wave(context, frontier):
        return TAKEN_OVER, taken_over
    if not urls:
        return kind, []
    if is_past(context, LAST_CALL_FOR_NEW_WAVES, TIME_FOR_NEW_WAVES):
        run.report.note("The site is too much for one execution: the next run continues from here.")
        return kind, []
    urls = urls[: payer_for(context).reserve(str(run.wave + 1), kind, len(urls))]
    return (kind, urls) if urls else frontier.next_wave(can_pay=False)


def _next_wave(context: Context, frontier: Frontier) -> None:
    run, wave = context.run, context.run.wave + 1
    frontier.review()
    leave_to_other_sites(context, frontier)
    kind, urls = _choose(context, frontier)
    fetches_before, max_pages = frontier.state.fetches, run.effective_settings.max_pages
    urls = submit_wave(context, frontier, kind, urls)
    waiting = sum(entry.is_left for entry in frontier.entries.values())
    if waiting and not urls and frontier.state.fetches >= max_pages:
        run.report.note(
            f"Stopped at max_pages ({max_pages}) with {waiting} pages not fetched: "
            "later runs reach them, or raise the limit."
        )
    if not urls:
        _end_crawl(context, frontier)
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


def _end_crawl(context: Context, frontier: Frontier) -> None:
    run, moves = context.run, frontier.state.seed_moves
    if advice := frontier.dead_end():
        run.report.note(advice)
    is_crawl = not (frontier.state.is_partial or run.report.dry_run)
    if is_crawl and moves.led_to != _adoption(context).before.led_to:
        codec.save(context.store, SiteKeys(run.site).seed_moves, moves)


def _targets(context: Context, frontier: Frontier, urls: list[str]) -> list[Target]:
    """Let a page answer "not modified" only if its stored text is what a fetch would give."""
    recipe = context.run.recipe.name
    oldest = context.services.now().timestamp() - _VALIDATOR_SECONDS
    settings = settings_name(frontier.site)  # which decide what links to files are remembered
    needs_links = any(map(may_have_unseen_link, frontier.known.values()))

    def target(url: str) -> Target:
        entry, planned = frontier.known.get(url), frontier.entries[url]
        link_text = planned.link_text if planned.is_file else ""
        whole = Target(url, spelling=planned.spelling, link_text=link_text)
        if entry and is_textless(entry) and entry.fetched_with == settings:
            validators = entry.etag, entry.last_modified
            return Target(url, *validators, planned.spelling, link_text, entry.reason.code)
        if not entry or needs_links or not entry.is_current(recipe, landed_after=oldest):
            return whole
        then = entry.spelling, entry.fetched_with, entry.file.link_text if entry.file else ""
        if then != (planned.spelling, settings, link_text):
            return whole
        return replace(whole, etag=entry.etag, last_modified=entry.last_modified)

    return [target(url) for url in urls]
