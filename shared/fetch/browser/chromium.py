"""Chromium, started when it is first needed, and usable from any thread.

It can reach nothing by itself: every name and address fails to resolve, and WebRTC has no UDP.
So a request that `tab.py` does not answer, such as a WebSocket's, goes nowhere.
"""

import asyncio
import os
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from threading import Lock, Thread
from typing import Any, TypeVar

from playwright.async_api import Browser, Error, Playwright, async_playwright

from shared.errors import Finding, SitekbError
from shared.fetch.browser.installation import VARIABLE
from shared.fetch.browser.resources import Resources
from shared.fetch.browser.tab import Document, Rendering, Tab

T = TypeVar("T")

DEADLINE_SECONDS = 40  # for a page whose scripts hang
_GRACE_SECONDS = 30  # to open and close things, in case the whole browser hangs
_MAX_OPEN_REQUESTS = 24
_FIX = f"Set {VARIABLE} to another Chromium, or to off."
_FLAGS = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",  # the headless shell's spelling
    "--disable-quic",
    "--disable-gpu",
)


class RenderFailed(Exception):
    """One page could not be built. The message is a clause that names the cause."""


class Chromium:
    def __init__(self, program: str) -> None:
        self._program = program
        self._loop: asyncio.AbstractEventLoop | None = None
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._lock = Lock()

    def start(self) -> Browser:
        """Return the running browser, which is a new one after a crash."""
        with self._lock:
            if not self._loop:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(ThreadPoolExecutor(_MAX_OPEN_REQUESTS))
                Thread(target=_run, args=[self._loop], daemon=True).start()
            if not (self._browser and self._browser.is_connected()):
                self._browser = self._wait_for(self._launch())
            return self._browser

    def render(self, document: Document, resources: Resources) -> Rendering:
        try:
            work = _render(self.start(), document, resources)
            return self._wait_for(work, DEADLINE_SECONDS + _GRACE_SECONDS)
        except TimeoutError:
            cause = f"its scripts were still busy after {DEADLINE_SECONDS} seconds"
            raise RenderFailed(cause) from None
        except (Error, ValueError, TypeError) as error:  # the last two from what a page reports
            raise RenderFailed(f"the browser failed ({_first_line(error)})") from None

    def close(self) -> None:
        if not self._loop:
            return
        with suppress(Exception):  # after Ctrl-C it has gone already
            self._wait_for(self._stop(), _GRACE_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._loop = self._playwright = self._browser = None

    def _wait_for(self, work: Coroutine[Any, Any, T], seconds: float | None = None) -> T:
        assert self._loop
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(seconds)

    async def _launch(self) -> Browser:
        self._playwright = self._playwright or await async_playwright().start()
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # for whom a sandbox cannot start
        try:
            return await self._playwright.chromium.launch(
                executable_path=self._program, args=_FLAGS, chromium_sandbox=not is_root
            )
        except Error as error:
            cause = "it has no sandbox here" if "sandboxing failed" in str(error) else ""
            problem = f"{self._program} did not start ({cause or _first_line(error)})."
            raise SitekbError(f"{problem} {_FIX}") from None

    async def _stop(self) -> None:
        if self._playwright:
            await self._playwright.stop()  # which ends the browser too


def check_start(program: str) -> Finding:
    with closing(Chromium(program)) as chromium:
        try:
            return Finding("browser", "ok", f"{program} starts, as {chromium.start().version}.")
        except SitekbError as error:
            return Finding("browser", "fault", str(error).removesuffix(f" {_FIX}"), _FIX)


def _run(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop):  # at the end, it cancels what is left
        loop.run_forever()


async def _render(browser: Browser, document: Document, resources: Resources) -> Rendering:
    # A context of its own, so that no page's text depends on which pages came before.
    context = await browser.new_context(
        viewport={"width": 1280, "height": 2000},
        service_workers="block",
        accept_downloads=False,
        locale="en-US",
        timezone_id="UTC",
    )
    try:
        tab = Tab(await context.new_page(), document, resources)
        return await asyncio.wait_for(tab.render(), DEADLINE_SECONDS)
    finally:
        await context.close()


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:120]
