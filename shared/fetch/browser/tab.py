"""One page in the browser: answer its requests, wait for its text to settle, and read it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.resources import files
from time import monotonic
from typing import Any

from playwright.async_api import Error, Page, Request, Route
from pydantic import BaseModel

from shared.codes import Code
from shared.fetch.browser.resources import METHODS, WANTED, Asked, Resources, headers_for_browser
from shared.fetch.http.client import MAX_PAGE_BYTES, DeadEnd, HttpError
from shared.records.record import code_for_status

SETTLE_SECONDS = 20  # after which a page is read as it is
MAX_REQUESTS = 1000

_POLL_SECONDS = 0.1
# Looks are counted and not timed, so that a busy machine waits longer.
_QUIET_LOOKS = 5
_QUIET_LOOKS_IF_BRIEF = 25  # "Loading…" may be waiting for a timer
_BRIEF_CHARS = 100
_SCRIPT = files("shared.fetch.browser").joinpath("page.js").read_text("utf-8")


@dataclass(frozen=True)
class Document:
    """A page as its server sent it."""

    url: str
    html: str
    cookies: list[str]


@dataclass(frozen=True)
class FailedRequest:
    url: str
    code: Code
    cause: str


class Rendering(BaseModel):
    """Validated, since a page's scripts can change what the browser reports."""

    html: str = ""
    routes: list[str] = []  # that it links to
    address: str = ""  # which its scripts may have changed
    leaves_for: str = ""  # another document that it asked the browser to load
    is_settled: bool = False
    failed: list[FailedRequest] = []


@dataclass
class Tab:
    page: Page
    document: Document
    resources: Resources
    _has_document: bool = False
    _leaves_for: str = ""
    _requests: int = 0
    _open: list[str] = field(default_factory=list)  # requests that await their answer
    _failed: list[FailedRequest] = field(default_factory=list)

    async def render(self) -> Rendering:
        await self.page.context.route("**/*", self._answer)
        await self.page.goto(self.document.url, wait_until="commit", timeout=0)
        deadline = monotonic() + SETTLE_SECONDS
        is_settled = await self._settle(deadline)
        if self._leaves_for:
            return Rendering(leaves_for=self._leaves_for)
        address = await self._ask("address()")
        if is_settled and await self._ask("unfold()"):
            is_settled = await self._settle(deadline)
        late = [FailedRequest(url, Code.CRAWL_ERROR, "no answer in time") for url in self._open]
        html, routes = await self._ask(f"read({MAX_PAGE_BYTES + 1})")
        failed = self._failed + late
        return Rendering(
            html=html, routes=routes, address=address, is_settled=is_settled, failed=failed
        )

    async def _settle(self, deadline: float) -> bool:
        """Wait until no request is open and the text has stopped changing."""
        last, quiet = None, 0
        while monotonic() < deadline and not self._leaves_for:
            await asyncio.sleep(_POLL_SECONDS)
            length, digest = await self._ask("text()")
            look = length, digest, self._requests
            last, quiet = look, quiet + 1 if look == last and not self._open else 0
            if quiet >= (_QUIET_LOOKS_IF_BRIEF if length < _BRIEF_CHARS else _QUIET_LOOKS):
                return True
        return False

    async def _ask(self, call: str) -> Any:
        return await self.page.evaluate(f"{_SCRIPT.rstrip()}.{call}")

    async def _answer(self, route: Route, request: Request) -> None:
        with suppress(Error):  # the page has been closed
            is_wanted = request.resource_type in WANTED and request.method in METHODS
            if request.is_navigation_request():
                await self._navigate(route, request)
            elif is_wanted and self._requests < MAX_REQUESTS:
                self._requests += 1
                self._open.append(request.url)
                try:
                    await self._relay(route, request)
                finally:
                    self._open.remove(request.url)
            else:
                await route.abort()

    async def _navigate(self, route: Route, request: Request) -> None:
        """Serve the one document. 204 leaves a page, a frame or a popup as it is."""
        if not self._has_document:
            self._has_document = True
            cookies = {"set-cookie": "\n".join(self.document.cookies)}
            await route.fulfill(
                headers=cookies if self.document.cookies else {},
                content_type="text/html; charset=utf-8",
                body=self.document.html,
            )
            return
        with suppress(Error):  # a popup's first request has no frame yet
            is_reload = request.url == self.document.url.partition("#")[0]
            if request.frame is self.page.main_frame and request.method == "GET" and not is_reload:
                self._leaves_for = request.url
        await route.fulfill(status=204)

    async def _relay(self, route: Route, request: Request) -> None:
        url, headers = request.url, await request.all_headers()
        asked = Asked(url, request.resource_type, request.method, headers, request.post_data_buffer)
        try:
            reply = await asyncio.to_thread(self.resources.fetch, asked)
        except HttpError as error:
            code = Code.BAD_INPUT if isinstance(error, DeadEnd) else Code.CRAWL_ERROR
            self._failed.append(FailedRequest(url, code, str(error)))
            await route.abort()
            return
        if reply.status >= 400:
            code = code_for_status(reply.status)
            self._failed.append(FailedRequest(url, code, f"HTTP {reply.status}"))
        headers = headers_for_browser(reply, url)
        await route.fulfill(status=reply.status, headers=headers, body=reply.body)
