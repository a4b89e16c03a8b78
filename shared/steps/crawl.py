"""The crawl: survey the site, then fetch it in waves until no new address turns up."""

from contextlib import suppress
from itertools import count

from shared.corpus import rows
from shared.corpus.receipt import read_observations, read_receipt
from shared.discovery.frontier import Frontier, Leads
from shared.discovery.survey import survey as survey_site
from shared.errors import SitekbError
from shared.fetch.wave import Progress, Target, Wave
from shared.steps.fetchers import PAID, Access, reserve
from shared.steps.files import Targets, load_leads, load_targets, normalize_missing, wave_files
from shared.steps.run import Context, Phase

# Step Functions fails an execution at 25,000 events, and a call costs nine.
LAST_CALL_FOR_NEW_WAVES = 1500
LAST_CALL_FOR_FETCHING = 1700

_POLLS_FOR_RECEIPTS = 7  # about five minutes, as S3 events can be a minute late and are retried
# A page is fetched whole again before its record expires, so that it can always be reprocessed.
_VALIDATOR_SECONDS = 21 * 86400


def survey(context: Context) -> None:
    run = context.run
    context.services.on_progress("Reading robots.txt and sitemaps", 0, 0)
    access = Access(context, {})
    found = survey_site(run.site, access.web, access.unblock, run.seeds)
    run.seeds = found.seeds
    run.report.note(*found.problems)
    frontier = _frontier(context, Leads(robots=found.robots))
    frontier.open(found.seeds, found.listed)
    _next_wave(context, frontier)


def fetch(context: Context) -> float | None:
    run = context.run
    if run.calls >= LAST_CALL_FOR_FETCHING:
        cancel_wave(context)
        run.progress.error = "Fetching took more steps than one execution has."
        run.enter(Phase.COLLECT)
        return None

    def save(progress: Progress) -> None:
        run.progress = progress
        context.save()

    wave = load_targets(context, run.wave)
    done, total = count(wave.fetches_before + run.progress.rows), wave.fetches_expected

    def show_progress() -> None:
        context.services.on_progress("Fetching", next(done), total)

    show_progress()
    fetcher = Access(context, wave.robots).fetcher(run.via, show_progress)
    landing = run.keys.wave_landing(run.wave)
    run.progress = fetcher.advance(
        Wave(wave.targets, landing, save, context.out_of_time), run.progress
    )
    if not run.progress.done:
        return run.progress.wait_seconds
    run.enter(Phase.COLLECT)
    return None


def collect(context: Context) -> float | None:
    """Wait until receipts account for every row of the wave, then plan the next one."""
    run, store = context.run, context.store
    files = wave_files(context, run.wave)
    if context.services.hosted and run.polls < _POLLS_FOR_RECEIPTS:
        written = set(store.keys(run.keys.wave_receipts(run.wave)))
        if any(file.receipt not in written for file in files):
            return context.poll_again()
    if not normalize_missing(context, files, run.wave):
        return None

    frontier = _frontier(context, load_leads(context))
    seen = (each for file in files for each in read_observations(store, file.receipt))
    frontier.absorb(run.via, load_targets(context, run.wave).depths, seen)
    scope, rows_read = run.scope, 0
    for file in files:
        receipt = read_receipt(store, file.receipt)
        rows_read += receipt.rows
        new = {
            u: link for u, link in receipt.links.items() if u in frontier.leads or scope.is_near(u)
        }
        frontier.follow(new)
    short = rows_read < run.progress.rows and not run.progress.error
    if short and (again := Access(context, {}).fetcher(run.via).land_again(run.progress)):
        run.progress = again
        run.enter(Phase.FETCH)
        return None

    if run.via in PAID:
        context.budget.settle(_purpose(context, run.wave), run.progress.billed)
        run.report.paid_requests += run.progress.billed
    if run.progress.error:
        run.report.fail(run.progress.error)
    _next_wave(context, frontier)
    return None


def refetch(context: Context, urls: list[str]) -> None:
    """Go back to fetching, for pages whose text is needed after all."""
    frontier = _frontier(context, load_leads(context))
    frontier.requeue(urls)
    frontier.state.fetches -= len(urls)  # their answers were only "not modified"
    _next_wave(context, frontier)


def cancel_wave(context: Context) -> None:
    with suppress(SitekbError):
        Access(context, {}).fetcher(context.run.via).cancel(context.run.progress)


def _frontier(context: Context, leads: Leads) -> Frontier:
    site = context.run.site
    return Frontier(
        leads,
        site,
        context.manifest.entries,
        refusal=Access(context, leads.robots).refusal,
        fetcher=site.fetcher or "direct",
        can_unlock=bool(context.services.unlocker_zone),
    )


def _next_wave(context: Context, frontier: Frontier) -> None:
    run, wave = context.run, context.run.wave + 1
    via, urls = frontier.next_wave()
    if run.report.error or "BudgetReached" in run.report.alerts:
        urls = []
    elif urls and run.calls >= LAST_CALL_FOR_NEW_WAVES:
        run.report.note("The site is too deep for one execution: the next run continues from here.")
        urls = []
    elif urls and via in PAID:
        affordable = reserve(context, _purpose(context, wave), len(urls))
        if affordable < len(urls):
            run.report.alerts["BudgetReached"] = context.budget.exhausted_message
        urls = urls[:affordable]

    fetches_before = frontier.state.fetches
    frontier.submit(urls)
    waiting = sum(lead.state == "queued" for lead in frontier.leads.values())
    if waiting and not urls and frontier.state.fetches >= run.site.max_pages:
        run.report.note(
            f"Stopped at max_pages ({run.site.max_pages}) with {waiting} pages not fetched: "
            "later runs reach them, or raise the limit."
        )
    targets = Targets(
        targets=_targets(context, frontier, urls),
        depths={url: frontier.depth(url) for url in urls},
        robots=frontier.state.robots,
        fetches_before=fetches_before,
        fetches_expected=min(run.site.max_pages, frontier.state.fetches + waiting),
    )
    rows.save(context.store, run.keys.targets(wave), targets)
    rows.save(context.store, run.keys.frontier(wave), frontier.state)
    run.wave, run.via, run.progress = wave, via, Progress()
    run.enter(Phase.FETCH if urls else Phase.GATHER)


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
    return f"{context.run.site.name}/{context.run.id}/{wave}"
