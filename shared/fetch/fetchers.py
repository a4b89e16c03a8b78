"""What may be fetched from one site, and the means of fetching it."""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property, partial

from shared.codes import Code, Reason
from shared.errors import SitekbError
from shared.fetch import choosing
from shared.fetch.base import Target
from shared.fetch.http.client import HttpClient, HttpError
from shared.fetch.paying import Payer
from shared.fetch.per_page import PerPageFetcher, is_billed
from shared.fetch.registry import Accounts, FetcherKind
from shared.fetch.robots import LastRules, Robots, read_robots
from shared.fetch.site_files import Unblock
from shared.records.record import Record, to_record
from shared.site.extensions import non_page_reason
from shared.site.file_types import type_by_extension
from shared.site.scope import Scope
from shared.site.settings import Site
from shared.store.base import Store


@dataclass
class Fetchers:
    site: Site
    scope: Scope
    http: HttpClient
    accounts: Accounts
    payer: Payer
    poll_seconds: float
    robots_texts: dict[str, str] = field(default_factory=dict)  # by origin, filled as read
    on_row: Callable[[], None] = lambda: None
    last_rules: LastRules | None = None
    handed_on: Mapping[str, tuple[str, int]] = field(default_factory=dict)  # see taken_over.py

    def __post_init__(self) -> None:
        self.http.crawl_delay = lambda url: self.robots.crawl_delay(url)

    @property
    def store(self) -> Store:
        return self.payer.budget.store

    @cached_property
    def robots(self) -> Robots:
        read = partial(read_robots, self.http, self.unblock, last=self.last_rules)
        return Robots(self.robots_texts, read)

    def refusal(self, url: str, spelling: str = "") -> Reason | None:
        """Say why an address is not fetched as a page. Raises if its robots.txt is unreadable."""
        files = self.site.files
        if type_by_extension(url) in files or (files and self.scope.is_on_file_host(url)):
            return self.file_refusal(url, spelling) or Reason(Code.NOT_A_PAGE)
        return self.scope.refusal(url) or non_page_reason(url) or self.ban(spelling or url)

    def file_refusal(self, url: str, spelling: str = "") -> Reason | None:
        return self.scope.file_refusal(url) or self.ban(spelling or url)

    def twin_refusal(self, url: str) -> Reason | None:
        return self.scope.page_refusal(url.removesuffix(".md")) or self.ban(url)

    def ban(self, url: str) -> Reason | None:
        return None if self.robots.allows(url) else Reason(Code.BANNED)

    @property
    def unblock(self) -> Unblock | None:
        """How to get a robots.txt or a sitemap that the site blocks, if paying is an option."""
        own = choosing.chosen_kind(self.site)
        plain = (kind for kind in choosing.fallbacks(self.accounts, self.site) if not kind.renders)
        kinds = choosing.nearest_first(own, [*plain, own])
        return next((partial(self._buy_file, kind) for kind in kinds if kind.fetch_site_file), None)

    def _buy_file(self, kind: FetcherKind, url: str) -> bytes | None:
        assert kind.fetch_site_file
        kind.connect(self.accounts)
        if not url.endswith("/robots.txt"):  # which is where the delay comes from
            try:
                self.http.wait_for_turn(url)
            except HttpError as error:
                raise SitekbError(f"{url} was not bought: {error}.") from None
        with self.payer.paying(kind) as bill:
            file = kind.fetch_site_file(self, url)
            bill.requests = int(file is not None or kind.bills_failures)
        return file

    def fetch_one(self, kind: FetcherKind, url: str) -> Record:
        """Fetch and pay for one page outside any run. Nothing lands."""
        fetcher = kind.build(self)
        assert isinstance(fetcher, PerPageFetcher)
        with self.payer.paying(kind) as bill, closing(fetcher):
            row = fetcher.fetch(Target(url))
            bill.requests = is_billed(row)
        record = to_record(row)
        assert record  # our own rows always name their address
        return record
