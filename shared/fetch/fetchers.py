"""Wiring a run to the web: its robots rules and the fetcher for each kind of wave."""

from collections.abc import Callable
from functools import lru_cache, partial

from shared.codes import Code, Reason
from shared.discover.sitemap_walk import SitemapWalk
from shared.discover.survey import Survey, Unblock, robots_reader, survey
from shared.errors import SitekbError
from shared.fetch.base import PAID, Fetcher, Via
from shared.fetch.brightdata.blocked_files import fetch_file
from shared.fetch.brightdata.client import BrightDataError
from shared.fetch.brightdata.crawl_api import CrawlApiFetcher
from shared.fetch.brightdata.unlocker import MAX_IN_FLIGHT, unlock_page
from shared.fetch.direct import fetch_page
from shared.fetch.http.client import HttpClient
from shared.fetch.markdown_twin import fetch_twin
from shared.fetch.per_page import PerPageFetcher
from shared.fetch.robots import Robots
from shared.run.state import Context
from shared.site.extensions import non_page_reason
from shared.site.settings import Site
from shared.urls import origin, short_hash

_DIRECT_WORKERS = 6


@lru_cache(maxsize=1)
def _web(site_json: str, run_id: str) -> HttpClient:
    """Keep one client for a whole run, so that its rate limit holds from wave to wave."""
    return HttpClient(Site.model_validate_json(site_json))


class Fetchers:
    """What a run may request, and by which means."""

    def __init__(self, context: Context, robots_texts: dict[str, str]) -> None:
        self.context = context
        self.scope = context.run.scope
        self.web = _web(context.run.effective_settings.model_dump_json(), context.run.id)
        self.robots = Robots(robots_texts, robots_reader(self.web, self.unblock))

    def survey(self) -> Survey:
        return survey(
            self.context.run.effective_settings, self.web, self.unblock, self.context.run.seeds
        )

    def listed_at(self, seeds: list[str]) -> dict[str, str]:
        """Read the sitemaps of seeds that were adopted after the survey."""
        self.web.obey(self.robots.crawl_delay)
        origins = set(map(origin, seeds))
        listing = SitemapWalk(
            self.context.run.effective_settings, self.web, self.robots, self.unblock
        )
        listing.pass_over(
            [url for url in self.context.run.effective_settings.seeds if origin(url) in origins]
        )
        listing.collect(seeds, self.scope)
        self.context.run.report.note(*listing.problems)
        return listing.listed

    def reserve(self, purpose: str, requests: int) -> int:
        """Say how many paid requests a run may make. Its first waits for the free checks."""
        report, budget = self.context.run.report, self.context.budget
        if not report.paid_requests:
            self.context.services.preflight()
        if (allowed := budget.reserve(purpose, requests)) < requests:
            report.alerts["BudgetReached"] = budget.exhausted_message
        return allowed

    def refusal(self, url: str) -> Reason | None:
        """Say why an address must not be fetched. Raises if its robots.txt cannot be read."""
        return self.scope.refusal(url) or non_page_reason(url) or self.ban(url)

    def ban(self, url: str) -> Reason | None:
        return None if self.robots.allows(url) else Reason(Code.BANNED)

    @property
    def unblock(self) -> Unblock | None:
        paying = (
            self.context.run.effective_settings.fetcher != "direct"
            or self.context.services.unlocker_zone
        )
        return self._buy_file if paying else None

    def _buy_file(self, url: str) -> bytes | None:
        services, run, budget = self.context.services, self.context.run, self.context.budget
        api, purpose = services.brightdata(), f"{run.site}/{run.id}/{short_hash(url, 8)}"
        if not self.reserve(purpose, 1):
            raise SitekbError(budget.exhausted_message)
        billed = 1
        try:
            file = fetch_file(api, url, services.poll_seconds)
            billed = int(file is not None)
        except BrightDataError:
            billed = 0
            raise
        finally:
            budget.settle(purpose, billed)
            run.report.paid_requests += billed
        return file

    def fetcher(self, via: Via, on_row: Callable[[], None] = lambda: None) -> Fetcher:
        services, country = self.context.services, self.context.run.effective_settings.country
        sliced = partial(PerPageFetcher, services.store, on_row=on_row)
        if via == "crawl-api":
            return CrawlApiFetcher(
                services.brightdata(),
                services.store,
                country=country,
                destination=services.destination,
                poll_seconds=services.poll_seconds,
            )
        if via in PAID:
            render = via == "render"
            unlock = partial(unlock_page, services.brightdata(), render=render, country=country)
            return sliced(unlock, workers=MAX_IN_FLIGHT, paid=True)
        self.web.obey(self.robots.crawl_delay)
        if via == "twin":
            return sliced(
                partial(fetch_twin, self.web, self._twin_refusal), workers=_DIRECT_WORKERS
            )
        return sliced(partial(fetch_page, self.web, self.refusal), workers=_DIRECT_WORKERS)

    def _twin_refusal(self, url: str) -> Reason | None:
        return self.scope.refusal(url.removesuffix(".md")) or self.ban(url)
