"""Every kind of fetcher, with its price and abilities. Other code asks for those, not names.

Fetchers are imported when they are built, as the HTTP stack takes 0.15 s to import and most
commands fetch nothing.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

from shared.errors import Finding
from shared.fetch.base import Fetcher
from shared.fetch.brightdata.account import Account
from shared.fetch.browser.installation import Installation
from shared.fetch.per_page import PerPageFetcher
from shared.fetch.secret_values import SecretValues
from shared.prices import USD_PER_CRAWLBASE_REQUEST, USD_PER_PAID_REQUEST
from shared.site.settings import Site

if TYPE_CHECKING:
    from shared.fetch.fetchers import Fetchers


@dataclass(frozen=True)
class Accounts:
    """What is configured of each service that a fetcher may use."""

    brightdata: Account = field(default_factory=Account)
    secrets: SecretValues = field(default_factory=SecretValues)
    browser: Callable[[], Installation] = Installation


Users = Mapping[str, "FetcherKind"]  # what uses which, as {"the site docs": CRAWL_API}


def _nothing(accounts: Accounts) -> str:
    return ""


@dataclass(frozen=True)
class FetcherKind:
    name: str  # as state stores it
    setting: str  # the value of `fetcher` that chooses it
    build: Callable[["Fetchers"], Fetcher]
    usd_per_request: float = 0
    site_price: Callable[[Site], float] | None = None  # if a setting replaces that
    bills_failures: bool = False  # or may do so
    service: str = ""  # that is paid

    renders: bool = False  # it runs a page's JavaScript
    unblocks: bool = False  # it gets past a block or a bot check
    takes_files: bool = False  # it is for linked files, and for no page
    is_shortcut: bool = False  # a miss is free, and the page is then fetched the usual way
    is_paced: bool = True  # sitekb times each request to the site, so Crawl-delay is obeyed
    runs_in_a_stack: bool = True
    logs_in: bool = False  # it sends a site's `headers`, and no one else learns of its requests

    # Gets a robots.txt or a sitemap that the site blocks, or None if there is no such file.
    fetch_site_file: Callable[["Fetchers", str], bytes | None] | None = None

    # Says what must be done before it works, such as "set X". Only a fetcher that needs setting up
    # is ever used without being chosen, so that nobody pays a service that they never set up.
    lacks: Callable[[Accounts], str] = _nothing
    connect: Callable[[Accounts], object] = lambda accounts: None  # raises without credentials
    checks: Callable[[Accounts, Users], list[Finding]] | None = None  # which cost nothing

    def __str__(self) -> str:
        return f"{self.setting}, with JavaScript" if self.renders else self.setting

    @property
    def is_paid(self) -> bool:
        return self.usd_per_request > 0

    @property
    def needs_setting_up(self) -> bool:
        return self.lacks is not _nothing

    @property
    def can_do_all(self) -> bool:
        return self.renders and self.unblocks

    def usd_each(self, site: Site | None) -> float:
        return self.site_price(site) if self.site_price and site else self.usd_per_request

    def price(self, requests: int, site: Site | None = None) -> float:
        return round(requests * self.usd_each(site), 6)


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


def _file(fetchers: "Fetchers") -> Fetcher:
    from shared.fetch.files import WORKERS, fetch_file

    fetch = partial(fetch_file, fetchers.http, fetchers.file_refusal, fetchers.site.files)
    return PerPageFetcher(fetchers.store, fetch, WORKERS, on_row=fetchers.on_row)


def _unlocked_file(fetchers: "Fetchers") -> Fetcher:
    from shared.fetch.brightdata.unlocker import unlock_file
    from shared.fetch.files import WORKERS

    api, refusal = fetchers.accounts.brightdata.api, fetchers.scope.file_refusal
    fetch = partial(unlock_file, api, fetchers.http, refusal, fetchers.site)
    return PerPageFetcher(fetchers.store, fetch, WORKERS, paid=True, on_row=fetchers.on_row)


def _taken_over(fetchers: "Fetchers") -> Fetcher:
    from shared.fetch.taken_over import TakenOverFetcher

    return TakenOverFetcher(fetchers.store, fetchers.handed_on)


def _brightdata_site_file(fetchers: "Fetchers", url: str) -> bytes | None:
    from shared.fetch.brightdata.blocked_files import fetch_site_file

    return fetch_site_file(fetchers.accounts.brightdata.api, url, fetchers.poll_seconds)


def _lacks_zone(accounts: Accounts) -> str:
    account = accounts.brightdata
    return "" if account.unlocker_zone else f"set {account.unlocker_setting}"


def _check_brightdata(accounts: Accounts, users: Users) -> list[Finding]:
    from shared.fetch.brightdata.checks import check_account

    unlocking = (user for user, kind in users.items() if kind.unblocks)
    return check_account(accounts.brightdata, next(iter(users), ""), next(unlocking, ""))


def _browser(fetchers: "Fetchers") -> Fetcher:
    from shared.fetch.browser.fetcher import browser_fetcher

    return browser_fetcher(fetchers)


def _lacks_browser(accounts: Accounts) -> str:
    if not accounts.secrets.stack:
        return accounts.browser().lacks
    others = (f'"{k.setting}"' for k in KINDS.values() if k.renders and k.runs_in_a_stack)
    return f"a stack has no browser, so set render = true, with fetcher = {' or '.join(others)}"


def _check_browser(accounts: Accounts, users: Users) -> list[Finding]:
    if remedy := _lacks_browser(accounts):
        fix = f"{remedy[0].upper()}{remedy[1:]}."
        return [Finding("browser", "fault", f"There is none for {user}.", fix) for user in users]
    from shared.fetch.browser.chromium import check_start

    return [check_start(accounts.browser().program)]


def _crawlbase_kind(name: str, token: str, *, renders: bool) -> FetcherKind:
    """An account has two tokens, and the second runs JavaScript at twice the price."""
    credits = 2 if renders else 1

    def build(fetchers: "Fetchers") -> Fetcher:
        from shared.fetch.crawlbase import crawlbase_fetcher

        return crawlbase_fetcher(fetchers, token, render=renders)

    def fetch_site_file(fetchers: "Fetchers", url: str) -> bytes | None:
        from shared.fetch.crawlbase import Crawlbase, fetch_site_file

        return fetch_site_file(Crawlbase(fetchers.accounts.secrets, token), url)

    def lacks(accounts: Accounts) -> str:
        return "" if accounts.secrets.get(token) else accounts.secrets.how_to_set(token)

    def checks(accounts: Accounts, users: Users) -> list[Finding]:
        from shared.fetch.crawlbase import check_token

        return check_token(accounts.secrets, token, next(iter(users), ""))

    return FetcherKind(
        name,
        "crawlbase",
        build,
        credits * USD_PER_CRAWLBASE_REQUEST,
        site_price=lambda site: credits * site.crawlbase_usd_per_1000 / 1000,
        bills_failures=True,
        service="Crawlbase",
        renders=renders,
        unblocks=True,
        fetch_site_file=fetch_site_file,
        lacks=lacks,
        checks=checks,
    )


DIRECT = FetcherKind("direct", "direct", _direct, logs_in=True)
TWIN = FetcherKind("twin", "", _twin, is_shortcut=True, logs_in=True)
TAKEN_OVER = FetcherKind("taken-over", "", _taken_over, is_paced=False)
CRAWL_API = FetcherKind(
    "crawl-api",
    "crawl-api",
    _crawl_api,
    USD_PER_PAID_REQUEST,
    bills_failures=True,
    service="Bright Data",
    is_paced=False,
    connect=lambda accounts: accounts.brightdata.api,
    checks=_check_brightdata,
    fetch_site_file=_brightdata_site_file,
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
BROWSER = FetcherKind(
    "browser",
    "browser",
    _browser,
    renders=True,
    runs_in_a_stack=False,
    logs_in=True,
    lacks=_lacks_browser,
    checks=_check_browser,
)
CRAWLBASE = _crawlbase_kind("crawlbase", "CRAWLBASE_TOKEN", renders=False)
CRAWLBASE_JS = _crawlbase_kind("crawlbase-js", "CRAWLBASE_JS_TOKEN", renders=True)
FILE = replace(DIRECT, name="file", build=_file, takes_files=True)
UNLOCKED_FILE = replace(UNLOCKER, name="unlocked-file", build=_unlocked_file, takes_files=True)

_ALL = (
    *(DIRECT, TWIN, TAKEN_OVER, CRAWL_API, UNLOCKER, RENDER, BROWSER, CRAWLBASE, CRAWLBASE_JS),
    *(FILE, UNLOCKED_FILE),
)
KINDS = {kind.name: kind for kind in _ALL}  # of two that would do equally, the first is used
SETTINGS = list(dict.fromkeys(kind.setting for kind in KINDS.values() if kind.setting))
