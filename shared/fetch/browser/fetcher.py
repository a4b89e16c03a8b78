"""The browser fetcher: a direct fetch of the page, and then its scripts."""

from dataclasses import dataclass
from urllib.parse import urlsplit

import turbohtml

from shared.clean.extract import extract
from shared.clean.links import redirect_of
from shared.codes import Code, Reason
from shared.fetch import direct
from shared.fetch.base import Row, Target, failure
from shared.fetch.browser.chromium import Chromium, RenderFailed
from shared.fetch.browser.resources import Resources
from shared.fetch.browser.tab import Document, FailedRequest, Rendering
from shared.fetch.fetchers import Fetchers
from shared.fetch.http.client import MAX_PAGE_BYTES, PAGE_LIMIT
from shared.fetch.http.reply import Reply
from shared.fetch.per_page import PerPageFetcher
from shared.fetch.robots import RobotsUnreachable
from shared.records.record import Record
from shared.site.seeds import is_login
from shared.urls import as_sent, identity, origin

TABS = 3
MAX_SCRIPT_REDIRECTS = 3

# A shell's validators say nothing of the text that its scripts load.
_OF_THE_SHELL = ("etag", "last_modified")


def browser_fetcher(fetchers: Fetchers) -> PerPageFetcher:
    chromium = Chromium(fetchers.accounts.browser().program)
    http = fetchers.http
    fetch = _Pages(fetchers, chromium, Resources(http), Resources(http.without())).fetch_page
    return PerPageFetcher(fetchers.store, fetch, TABS, on_row=fetchers.on_row, close=chromium.close)


@dataclass(frozen=True)
class _Pages:
    fetchers: Fetchers
    chromium: Chromium
    logged_in: Resources
    anonymous: Resources  # for a page of another origin, whose scripts must not borrow the login

    def fetch_page(self, target: Target) -> Row:
        try:
            return self._fetch(Target(target.url, spelling=target.spelling), MAX_SCRIPT_REDIRECTS)
        except (RenderFailed, RobotsUnreachable) as error:
            return failure(target, Code.CRAWL_ERROR, str(error))

    def _fetch(self, target: Target, redirects_left: int) -> Row:
        replies: list[Reply] = []
        row = direct.fetch_page(self.fetchers.http, self.fetchers.refusal, target, replies.append)
        if not (html := row.get("page_html")) or redirect_of(turbohtml.parse(html)):
            return row
        address = _with_route(row["final_url"], target.address)
        cookies = replies[-1].headers.getlist("Set-Cookie")
        gets_login = origin(as_sent(address)) in self.fetchers.http.login.origins
        resources = self.logged_in if gets_login else self.anonymous
        page = self.chromium.render(Document(address, html, cookies), resources)
        address, shown = as_sent(address), as_sent(page.leaves_for or page.address)
        if not (url := identity(shown, self.fetchers.site.drop_params)):
            raise RenderFailed("its scripts lead to something that is not a web address")
        if shown != address and (reason := self.fetchers.refusal(url, shown)):
            code = Code.LOCKED if is_login(target.url, url) else Code.MOVED_FOR_NOW
            return failure(target, code, f"its scripts lead to {url}: {reason}")
        if not page.leaves_for:
            row |= {"final_url": shown} | ({"temporary_redirect": True} if shown != address else {})
            return self._row(target, row, page)
        if not redirects_left:
            return failure(target, Code.BAD_INPUT, "its scripts redirect in a loop")
        row = self._fetch(Target(url, spelling=shown), redirects_left - 1)
        if row.get("error_code") == Code.DEAD_PAGE:
            return failure(target, Code.MOVED_FOR_NOW, f"{row['error']} from {url}")
        return row | {"input": {"url": target.url}, "url": target.url, "temporary_redirect": True}

    def _row(self, target: Target, sent: Row, page: Rendering) -> Row:
        if len(page.html) > MAX_PAGE_BYTES:
            return failure(target, Code.PAGE_TOO_BIG, f"larger than {PAGE_LIMIT}")
        # Any page asks for things that do not exist, and for other hosts' that are of no account.
        failed = [each for each in page.failed if each.code is not Code.DEAD_PAGE]
        own = [each for each in failed if self._is_own(each.url, sent["final_url"])]
        if failed and (cause := self._cause(sent["final_url"], page.html, own, failed)):
            request = cause.url.partition("?")[0]  # a query may hold the page's key to an API
            return failure(target, cause.code, f"its request for {request} failed: {cause.cause}")
        row = {name: value for name, value in sent.items() if name not in _OF_THE_SHELL}
        if not page.is_settled or any(each.code is Code.CRAWL_ERROR for each in own):
            row["may_be_cut"] = True
        return row | {"page_html": page.html, "routes": page.routes}

    def _is_own(self, request: str, page: str) -> bool:
        """The text of `docs.example.com` often comes from `api.example.com`."""
        asked, own = ((urlsplit(url).hostname or "").split(".")[-2:] for url in (request, page))
        return asked == own or self.fetchers.scope.is_near(request)

    def _cause(
        self, url: str, html: str, own: list[FailedRequest], failed: list[FailedRequest]
    ) -> FailedRequest | None:
        """Name the request to blame if there is no text. An app may say "not found" for a 401."""
        draft = extract(Record(requested=url, served=url, html=html), self.fetchers.site)
        if not isinstance(draft, Reason):
            return None
        if draft.code in (Code.SHELL, Code.EMPTY):
            return [*own, *failed][0]
        return next((each for each in own if each.code in (Code.CRAWL_ERROR, Code.LOCKED)), None)


def _with_route(served: str, requested: str) -> str:
    """A browser keeps the fragment across a redirect that names none."""
    _, mark, route = requested.partition("#")
    return served if "#" in served else served + mark + route
