"""What a site would cost through a paid fetcher, judged by its sitemaps. Pure."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from shared.discover.refresh import AUDIT_SHARE
from shared.fetch.choosing import chosen_kind
from shared.fetch.registry import CRAWL_API
from shared.prices import TYPICAL_DOCUMENT_BYTES, embedding_usd
from shared.site.settings import Refresh, Site

ASSUMED_CHANGE_SHARE = 0.02  # of a site's pages, between two runs
ASSUMED_PERIOD = timedelta(days=7)  # a stack's default schedule

_MONTH = timedelta(days=365.25 / 12)
_MANY_DATES = 10
_SIZE_UNKNOWN = (
    "No sitemap that could be read lists a page to fetch, so the size is unknown: a run finds "
    "pages by their links."
)


@dataclass(frozen=True)
class Cost:
    fetches: int
    usd: float


@dataclass(frozen=True)
class Prices:
    first_run: Cost
    embedding_usd: float  # for the first run
    extraction_usd: float  # likewise, if the site has a graph
    refresh: dict[Refresh, Cost]
    monthly_usd: dict[Refresh, float]


@dataclass(frozen=True)
class Estimate:
    pages: int | None  # None if no sitemap lists any, and then there are no prices either
    with_lastmod: int
    max_pages: int
    most_per_run_usd: float
    extraction_per_page_usd: float
    runs_per_month: float
    budget_usd: float
    spent_usd: float
    prices: Prices | None
    notes: tuple[str, ...]


def estimate_site(
    site: Site,
    lastmods: Sequence[str] | None,
    budget_usd: float,
    spent_usd: float,
    extraction_per_page_usd: float = 0,
) -> Estimate:
    """`lastmods` has an entry for each page that a run would fetch: its date, or ""."""
    runs = _MONTH / (site.every or ASSUMED_PERIOD)
    dates = list(filter(None, lastmods or ()))
    prices, notes = None, [_SIZE_UNKNOWN]
    if lastmods is not None:
        prices = _prices(site, len(lastmods), len(dates), runs, extraction_per_page_usd)
        notes = list(_size_notes(site, len(lastmods), dates))
        notes += _budget_notes(site, prices, budget_usd, spent_usd)
    return Estimate(
        pages=None if lastmods is None else len(lastmods),
        with_lastmod=len(dates),
        max_pages=site.max_pages,
        most_per_run_usd=_fetching_usd(site, site.max_pages),
        extraction_per_page_usd=round(extraction_per_page_usd, 6),
        runs_per_month=round(runs, 2),
        budget_usd=budget_usd,
        spent_usd=spent_usd,
        prices=prices,
        notes=tuple(notes),
    )


def _fetching_usd(site: Site, requests: int) -> float:
    """A site that is fetched for free is priced as the Crawl API would fetch it."""
    return (kind if (kind := chosen_kind(site)).is_paid else CRAWL_API).price(requests, site)


def _prices(
    site: Site, pages: int, dated: int, runs_per_month: float, extraction_per_page_usd: float
) -> Prices:
    def cost(wanted: int) -> Cost:
        fetches = min(wanted, site.max_pages)
        return Cost(fetches, _fetching_usd(site, fetches))

    unchanged = dated - round(dated * ASSUMED_CHANGE_SHARE)
    skipped = unchanged - math.ceil(unchanged * AUDIT_SHARE)
    refresh: dict[Refresh, Cost] = {"all": cost(pages), "changed": cost(pages - skipped)}
    return Prices(
        first_run=cost(pages),
        embedding_usd=embedding_usd(cost(pages).fetches * TYPICAL_DOCUMENT_BYTES),
        extraction_usd=round(cost(pages).fetches * extraction_per_page_usd, 4),
        refresh=refresh,
        monthly_usd={mode: round(each.usd * runs_per_month, 4) for mode, each in refresh.items()},
    )


def _size_notes(site: Site, pages: int, dates: list[str]) -> Iterator[str]:
    if pages > site.max_pages:
        yield (
            f"The site is larger than max_pages ({site.max_pages:,}), so it takes "
            f"{math.ceil(pages / site.max_pages):,} runs and "
            f"${_fetching_usd(site, pages):,.2f} to fetch every page once."
        )
    if len(dates) >= _MANY_DATES and len({date[:10] for date in dates}) == 1:
        yield (
            "Every lastmod is the same day. If that is the day of the site's last build, "
            'refresh = "changed" fetches every page again after each build.'
        )


def _budget_notes(site: Site, prices: Prices, budget_usd: float, spent_usd: float) -> Iterator[str]:
    left = max(0, round(budget_usd - spent_usd, 6))
    if prices.first_run.usd > left:
        yield f"The first run would stop early: ${left:,.2f} of this month's budget is left."
    if prices.extraction_usd > left:
        yield f"The graph's extraction may stop early: ${left:,.2f} of this month's budget is left."
    if prices.monthly_usd[site.refresh] > budget_usd:
        fits = prices.monthly_usd["changed"] <= budget_usd
        remedy = 'set refresh = "changed"' if fits else "refresh less often"
        yield f"A month's refreshes would pass the budget: {remedy}, or raise monthly_budget_usd."
