"""The settings that crawl only a company's pages about itself."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from shared.errors import SettingsError
from shared.fetch.choosing import chosen_kind
from shared.site.config import with_options
from shared.site.overlaps import overlapping
from shared.site.seeds import seed_folder
from shared.site.settings import Site
from shared.urls import default_site_name, origin
from sitekb.companies.table import Company

MAX_PAGES = 20

_LANGUAGE = r"(/[a-z]{2}([-_][a-z]{2,4})?)?"
_END = r"(/index)?(\.(html?|php|aspx)|/)?$"
_HOME = rf"{_LANGUAGE}(/home)?{_END}"
_ABOUT_ITSELF = (
    rf"{_LANGUAGE}(/company|/about|/about-us)?/(our-|meet-the-)?(about|aboutus|company|story"
    r"|who-we-are|team|leadership|people|partners?|partnerships?|integrations?|marketplace"
    rf"|careers?|jobs)([-_][a-z]+)?{_END}"
)

_OPENING = """\
# One site for each company. docs/graph.md and docs/settings.md describe these settings.
# `include` admits the home page, and the about, team, partner, integration and career pages.
# `always_store` keeps a page of cards from being left out as a listing.

# monthly_budget_usd = 50    # for paid fetches and the model, over all sites
"""
_KEYS = (
    *("company", "seeds", "graph", "fetcher", "render"),
    *("max_pages", "files", "always_store", "include"),
)


def sites_of(companies: Iterable[Company], fetcher: str | None) -> tuple[list[Site], list[str]]:
    """Return the sites, and a sentence for each thing that is not as the list has it."""
    chosen_kind(Site(name="any", fetcher=fetcher))
    sites: dict[str, Site] = {}
    lines: dict[str, int] = {}
    notes = []
    for company in companies:
        site = _site(company)
        if earlier := sites.get(site.name):
            notes.append(f"Line {company.line} repeats the site of line {lines[site.name]}.")
            name, render = earlier.company or site.company, earlier.render or site.render
            site = with_options(earlier, company=name, render=render)
        sites[site.name] = site
        lines.setdefault(site.name, company.line)
    for one, other in overlapping(sites):
        raise SettingsError(f"Lines {lines[one]} and {lines[other]} share pages: keep one of them.")
    fetched = [_with_fetcher(site, fetcher) for site in sites.values()]
    if others := [site.name for site in fetched if site.fetcher != fetcher]:
        notes.append(
            f"The {fetcher} fetcher cannot run JavaScript, so these will use whichever is set up "
            f"that can: {', '.join(others)}."
        )
    return fetched, notes


def as_toml(sites: Iterable[Site]) -> str:
    lines = [_OPENING]
    for site in sites:
        values = site.model_dump(exclude_defaults=True)
        lines.append(f"[sites.{_value(site.name)}]")
        lines += [f"{key} = {_value(values[key])}" for key in _KEYS if key in values]
        lines.append("")
    return "\n".join(lines)


def _site(company: Company) -> Site:
    """Any other path than a company page's may be all that is its own, on a shared host."""
    path = urlsplit(company.address).path
    is_own_host = re.match(f"(?i){_HOME}|{_ABOUT_ITSELF}", path)
    folder = "/" if is_own_host else seed_folder(company.address)
    home = origin(company.address) + folder
    start = "(?i)^https?://[^/]+" + re.escape(folder.rstrip("/"))
    given = company.address.partition("?")[0]
    return Site(
        name=default_site_name(home),
        company=company.name or None,
        seeds=(home, given) if given.rstrip("/") != home.rstrip("/") else (given,),
        graph=True,
        render=company.needs_javascript,
        max_pages=MAX_PAGES,
        always_store=("/",),
        files=(),
        include=(start + _HOME, start + _ABOUT_ITSELF),
    )


def _with_fetcher(site: Site, fetcher: str | None) -> Site:
    with suppress(SettingsError):
        chosen_kind(chosen := with_options(site, fetcher=fetcher))
        return chosen
    return site


def _value(value: object) -> str:
    if isinstance(value, tuple):
        items = [_value(each) for each in value]
        lines = "".join(f"\n    {item}," for item in items)
        return f"[{lines}\n]" if len(items) > 1 else f"[{''.join(items)}]"
    if isinstance(value, str) and "\\" in value and "'" not in value:
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False)
