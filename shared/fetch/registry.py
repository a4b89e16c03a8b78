"""Every kind of fetcher, with its price and abilities. Other code asks for those, not names.

Fetchers are imported when they are built, as the HTTP stack takes 0.15 s to import and most
commands fetch nothing.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from shared.codes import Code
from shared.errors import Finding, SettingsError
from shared.fetch.base import Fetcher
from shared.fetch.brightdata.account import Account
from shared.fetch.per_page import PerPageFetcher
from shared.fetch.secret_values import SecretValues
from shared.prices import USD_PER_PAID_REQUEST
from shared.site.settings import Site

if TYPE_CHECKING:
    from shared.fetch.fetchers import Fetchers


@dataclass(frozen=True)
class Accounts:
    """What is configured of each service that a fetcher may use."""

    brightdata: Account = field(default_factory=Account)
    secrets: SecretValues = field(default_factory=SecretValues)


Users = Mapping[str, "FetcherKind"]  # what uses which, as {"the site docs": CRAWL_API}


def _nothing(accounts: Accounts) -> str:
    return ""


@dataclass(frozen=True)
class FetcherKind:
    name: str  # as state stores it
    setting: str  # the value of `fetcher` that chooses it
    build: Callable[["Fetchers"], Fetcher]
    usd_per_request: float = 0
    bills_failures: bool = False  # or may do so

    renders: bool = False  # it runs a page's JavaScript
    unblocks: bool = False  # it gets past a block or a bot check
    is_shortcut: bool = False  # a miss is free, and the page is then fetched the usual way
    is_paced: bool = True  # sitekb times each request to the site, so Crawl-delay is obeyed

    # Gets a robots.txt or a sitemap that the site blocks, or None if there is no such file.
    fetch_file: Callable[["Fetchers", str], bytes | None] | None = None

    # Names a setting that it needs and that is unset. Only a fetcher that has such a setting is
    # ever used without being chosen, so that nobody pays a service that they never set up.
    lacks: Callable[[Accounts], str] = _nothing
    connect: Callable[[Accounts], object] = lambda accounts: None  # raises without credentials
    checks: Callable[[Accounts, Users], list[Finding]] | None = None  # which cost nothing

    def __str__(self) -> str:
        return f"{self.setting}, with JavaScript" if self.renders else self.setting

    @property
    def is_paid(self) -> bool:
        return self.usd_per_request > 0

    def price(self, requests: int) -> float:
        return round(requests * self.usd_per_request, 6)


def _direct(fetchers: "Fetchers") -> Fetcher:
    from shared.fetch.direct import fetch_page

    fetch = partial(fetch_page, fetchers.http, fetchers.refusal)
    return PerPageFetcher(fetchers.store, fetch, on_row=fetchers.on_row)


def _twin(fetchers: "Fetchers") -> Fetcher:
    from shared.fetch.markdown_twin import fetch_twin

    fetch = partial(fetch_twin, fetchers.http, fetchers.twin_refusal)
    return PerPageFetcher(fetchers.store, fetch, on_row=fetchers.on_row)


def _crawl_api(fetchers: "Fetchers") -> Fetcher:
    from shared.fetch.brightdata.crawl_api import CrawlApiFetcher

    account, country = fetchers.accounts.brightdata, fetchers.site.country
    return CrawlApiFetcher(
        account.api, fetchers.store, country, account.destination, fetchers.poll_seconds
    )


def _unlocker(fetchers: "Fetchers", *, render: bool = False) -> Fetcher:
    from shared.fetch.brightdata.unlocker import MAX_IN_FLIGHT, unlock_page

    api, country = fetchers.accounts.brightdata.api, fetchers.site.country
    fetch = partial(unlock_page, api, fetchers.http, render=render, country=country)
    return PerPageFetcher(fetchers.store, fetch, MAX_IN_FLIGHT, paid=True, on_row=fetchers.on_row)


def _taken_over(fetchers: "Fetchers") -> Fetcher:
    from shared.fetch.taken_over import TakenOverFetcher

    return TakenOverFetcher(fetchers.store, fetchers.handed_on)


def _brightdata_file(fetchers: "Fetchers", url: str) -> bytes | None:
    from shared.fetch.brightdata.blocked_files import fetch_file

    return fetch_file(fetchers.accounts.brightdata.api, url, fetchers.poll_seconds)


def _lacks_zone(accounts: Accounts) -> str:
    return "" if accounts.brightdata.unlocker_zone else accounts.brightdata.unlocker_setting


def _check_brightdata(accounts: Accounts, users: Users) -> list[Finding]:
    from shared.fetch.brightdata.checks import check_account

    unlocking = (user for user, kind in users.items() if kind.unblocks)
    return check_account(accounts.brightdata, next(iter(users), ""), next(unlocking, ""))


DIRECT = FetcherKind("direct", "direct", _direct)
TWIN = FetcherKind("twin", "", _twin, is_shortcut=True)
TAKEN_OVER = FetcherKind("taken-over", "", _taken_over, is_paced=False)
CRAWL_API = FetcherKind(
    "crawl-api",
    "crawl-api",
    _crawl_api,
    USD_PER_PAID_REQUEST,
    bills_failures=True,
    is_paced=False,
    connect=lambda accounts: accounts.brightdata.api,
    checks=_check_brightdata,
    fetch_file=_brightdata_file,
)
UNLOCKER = replace(
    CRAWL_API,
    name="unlocker",
    setting="unlocker",
    build=_unlocker,
    bills_failures=False,
    unblocks=True,
    is_paced=True,
    lacks=_lacks_zone,
)
RENDER = replace(UNLOCKER, name="render", build=lambda f: _unlocker(f, render=True), renders=True)

# A page that needs more than its site's fetcher gets the first of these that can do it.
KINDS = {kind.name: kind for kind in (DIRECT, TWIN, TAKEN_OVER, CRAWL_API, UNLOCKER, RENDER)}
SETTINGS = list(dict.fromkeys(kind.setting for kind in KINDS.values() if kind.setting))


def chosen_kind(site: Site, accounts: Accounts | None = None) -> FetcherKind:
    """Return the fetcher that a site's settings ask for. The error starts with the wrong key."""
    able = [k for k in KINDS.values() if k.setting and (k.renders or not site.render)]
    if site.fetcher is None:
        delivers = accounts and accounts.brightdata.destination
        return CRAWL_API if delivers and not site.render else able[0]
    if site.fetcher not in SETTINGS:
        choices = f"{', '.join(map(repr, SETTINGS[:-1]))} or {SETTINGS[-1]!r}"
        raise SettingsError(f"fetcher: it must be {choices}, not {site.fetcher!r:.60}.")
    if kind := next((kind for kind in able if kind.setting == site.fetcher), None):
        return kind
    raise SettingsError(
        f"render: the {site.fetcher} fetcher cannot run JavaScript; "
        f'use fetcher = "{able[0].setting}".'
    )


def require(kind: FetcherKind, accounts: Accounts) -> None:
    """Raise SettingsError, naming all that the fetcher still needs."""
    missing = []
    try:
        kind.connect(accounts)
    except SettingsError as error:
        missing.append(str(error))
    if setting := kind.lacks(accounts):
        missing.append(f"The {kind.setting} fetcher is not set up: set {setting}.")
    if missing:
        raise SettingsError(" ".join(missing))


def fallbacks(accounts: Accounts) -> list[FetcherKind]:
    """Return the fetchers that are set up to get a page which the site's own could not."""
    return [k for k in KINDS.values() if k.lacks is not _nothing and not k.lacks(accounts)]


def stronger(used: FetcherKind, failure: Code, among: list[FetcherKind]) -> FetcherKind | None:
    """Return a fetcher that might get a page which failed in this way."""
    if failure is Code.SHELL and not used.renders:
        return next((kind for kind in among if kind.renders), None)
    if failure in (Code.CHALLENGE, Code.BLOCKED) and not used.unblocks:
        return next((kind for kind in among if kind.unblocks), None)
    return None


def check_accounts(accounts: Accounts, users: Users) -> list[Finding]:
    """Make each service's free checks, knowing what depends on it."""
    return [
        finding
        for checks in dict.fromkeys(kind.checks for kind in KINDS.values() if kind.checks)
        for finding in checks(accounts, {u: k for u, k in users.items() if k.checks is checks})
    ]
