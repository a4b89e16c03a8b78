"""`sitekb estimate`: a site's size and price, from files that cost nothing to read."""

from collections import Counter
from dataclasses import asdict, replace
from typing import Annotated

from typer import Argument

from shared.errors import SettingsError
from shared.fetch.choosing import chosen_kind
from shared.run.consumers import extraction_of
from shared.run.request import Request
from shared.run.site_settings import find_site, saved_settings
from shared.site.config import with_options, with_seed
from shared.site.settings import Site
from sitekb.commands.run import identify
from sitekb.corpus import Corpus
from sitekb.estimate.pricing import ASSUMED_CHANGE_SHARE, Cost, Estimate, estimate_site
from sitekb.options import Json
from sitekb.output import one_line, print_json, progress, say, warn

_REASONS_SHOWN = 5


def estimate(
    corpus: Corpus, target: Annotated[str, Argument(metavar="URL|SITE")], as_json: Json = False
) -> None:
    """Count a site's pages from its sitemaps and price them. It pays and writes nothing."""
    from sitekb.estimate.counting import count_pages  # the HTTP stack is slow to import

    name, seed = identify(corpus, target)
    # Nothing is stored, so any address may be sized, even a part of another site.
    if seed:
        site = with_seed(find_site(corpus, name) or Site(name=name), seed)
    else:
        site = saved_settings(corpus, Request(site=name))
    site = with_options(site, fetcher=chosen_kind(site, corpus.accounts).setting)
    if not site.seeds:
        raise SettingsError(f"The site {name} has no seed: give its address instead.")
    with progress() as show:
        show("Reading robots.txt and sitemaps", 0, 0)
        lastmods, left_out, problems = count_pages(corpus, site)
    budget = corpus.budget()
    result = estimate_site(
        site,
        lastmods,
        budget.monthly_usd,
        budget.spent_usd(),
        _extraction_per_page_usd(corpus, site),
    )
    result = replace(result, notes=(*problems, *result.notes))
    if as_json:
        about = {"site": name, "fetcher": site.fetcher, "refresh": site.refresh}
        print_json(about | {"left_out": dict(left_out)} | asdict(result))
    else:
        _print(site, result, left_out)


def _extraction_per_page_usd(corpus: Corpus, site: Site) -> float:
    if not (site.graph and corpus.graph_model):
        return 0
    from shared.graph.spending import typical_page_usd  # a site with no graph pays nothing for it

    return typical_page_usd(extraction_of(corpus, site).questioner)


def _print(site: Site, result: Estimate, left_out: Counter[str]) -> None:
    if result.pages is None:
        say(f"{site.name}: size unknown", bold=True)
    else:
        counts = f"{result.pages:,} pages, {result.with_lastmod:,} with a lastmod"
        say(f"{site.name}: {counts}, and any more that only links lead to", bold=True)
    for reason, count in left_out.most_common(_REASONS_SHOWN):
        say(f"  {count:,} left out: {one_line(reason)}")
    free = "Fetching directly, as now, is free. Through Bright Data it would cost about:"
    if site.has_login:
        free = "With a login, fetching is free. Through Bright Data, a public site this size costs:"
    say(
        f"Through the {site.fetcher} fetcher it costs about:" if chosen_kind(site).is_paid else free
    )
    for label, text in _lines(site, result).items():
        say(f"  {label:<18}{text}")
    if usd := result.extraction_per_page_usd:
        in_all = f", or {_usd(result.prices.extraction_usd)} for all" if result.prices else ""
        say(f"Extracting the graph's facts costs about {_usd(usd)} for each new page{in_all}.")
    for note in result.notes:
        warn(note)


def _lines(site: Site, result: Estimate) -> dict[str, str]:
    limits = {
        "Any one run": f"at most {_usd(result.most_per_run_usd)} (max_pages {site.max_pages:,})",
        "Budget": f"{_usd(result.budget_usd)} a month, {_usd(result.spent_usd)} spent so far",
    }
    if not (prices := result.prices):
        return limits
    monthly = (f"{_usd(usd)} with {mode}" for mode, usd in prices.monthly_usd.items())
    pace = f"{result.runs_per_month:.1f} runs{'' if site.every else ', if weekly'}"
    changed = f"if {ASSUMED_CHANGE_SHARE:.0%} of the pages change"
    return {
        "First run": f"{_cost(prices.first_run)}, and {_usd(prices.embedding_usd)} to embed",
        "Refresh all": _cost(prices.refresh["all"]),
        "Refresh changed": f"{_cost(prices.refresh['changed'])}, {changed}",
        "A month": f"{', '.join(monthly)} ({pace})",
        **limits,
    }


def _cost(cost: Cost) -> str:
    return f"{_usd(cost.usd)} for {cost.fetches:,} fetches"


def _usd(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"
