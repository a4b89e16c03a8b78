"""Wiring a run to the web: its robots rules and the fetcher for each kind of wave."""

from collections.abc import Callable
from functools import lru_cache, partial

from shared.discovery.robots import Robots
from shared.discovery.scope import non_page_reason
from shared.discovery.survey import Unblock, robots_reader
from shared.errors import SitekbError
from shared.fetch.blocked_files import fetch_file
from shared.fetch.crawl_api import CrawlApiFetcher
from shared.fetch.direct import fetch_page
from shared.fetch.sliced import SlicedFetcher
from shared.fetch.twin import fetch_twin
from shared.fetch.unlocker import MAX_IN_FLIGHT, unlock_page
from shared.fetch.wave import Fetcher, Via
from shared.fetch.web import Web
from shared.settings import Site
from shared.steps.run import Context
from shared.urls import short_hash

PAID: tuple[Via, ...] = ("crawl-api", "unlocker", "render")

_DIRECT_WORKERS = 6


@lru_cache(maxsize=1)
def _web(site_json: str, run_id: str) -> Web:
    """Keep one client for a whole run, so that its rate limit holds from wave to wave."""
    return Web(Site.model_validate_json(site_json))


def reserve(context: Context, purpose: str, requests: int) -> int:
    """Say how many paid requests a run may make. Its first waits for the free checks."""
    if not context.run.report.paid_requests:
        context.services.preflight()
    return context.budget.reserve(purpose, requests)


class Access:
    """What a run may request, and by which means."""

    def __init__(self, context: Context, robots_texts: dict[str, str]) -> None:
        self.context = context
        self.scope = context.run.scope
        self.web = _web(context.run.site.model_dump_json(), context.run.id)
        self.robots = Robots(robots_texts, robots_reader(self.web, self.unblock))
        self.web.obey(self.robots.crawl_delay)

    def refusal(self, url: str) -> str | None:
        """Say why an address must not be fetched. Raises if its robots.txt cannot be read."""
        return self.scope.refusal(url) or non_page_reason(url) or self.ban(url)

    def ban(self, url: str) -> str | None:
        return None if self.robots.allows(url) else "banned by robots.txt"

    @property
    def unblock(self) -> Unblock | None:
        paying = self.context.run.site.fetcher != "direct" or self.context.services.unlocker_zone
        return self._buy_file if paying else None

    def _buy_file(self, url: str) -> bytes | None:
        services, run, budget = self.context.services, self.context.run, self.context.budget
        api, purpose = services.brightdata(), f"{run.site.name}/{run.id}/{short_hash(url, 8)}"
        if not reserve(self.context, purpose, 1):
            run.report.alerts["BudgetReached"] = budget.exhausted_message
            raise SitekbError(budget.exhausted_message)
        run.report.paid_requests += 1
        return fetch_file(api, url, services.poll_seconds)

    def fetcher(self, via: Via, on_row: Callable[[], None] = lambda: None) -> Fetcher:
        services, country = self.context.services, self.context.run.site.country
        sliced = partial(SlicedFetcher, services.store, on_row=on_row)
        if via == "crawl-api":
            return CrawlApiFetcher(
                services.brightdata(),
                services.store,
                country=country,
                destination=services.destination,
                poll_seconds=services.poll_seconds,
            )
        if via in PAID:
            render = via == "render" or self.context.run.site.render
            unlock = partial(unlock_page, services.brightdata(), render=render, country=country)
            return sliced(unlock, workers=MAX_IN_FLIGHT, paid=True)
        if via == "twin":
            return sliced(
                partial(fetch_twin, self.web, self._twin_refusal), workers=_DIRECT_WORKERS
            )
        return sliced(partial(fetch_page, self.web, self.refusal), workers=_DIRECT_WORKERS)

    def _twin_refusal(self, url: str) -> str | None:
        return self.scope.refusal(url.removesuffix(".md")) or self.ban(url)
