"""robots.txt by RFC 9309."""

import re
import threading
from collections.abc import Callable
from time import sleep

from protego import Protego

from shared.errors import SitekbError
from shared.fetch.http.client import (
    BadRedirect,
    HttpClient,
    HttpError,
    NotListening,
    RequestOptions,
)
from shared.fetch.site_files import Unblock, file_text, unblocked_text, unwrap
from shared.urls import origin

PRODUCT_TOKEN = "sitekb"
MAX_CRAWL_DELAY_SECONDS = 30.0  # any longer, and a few waiting requests outlast a Lambda call
MAX_ROBOTS_BYTES = 500 * 1024
RETRY_SECONDS = 0.5
_ROBOTS = RequestOptions(max_bytes=MAX_ROBOTS_BYTES, max_wait_seconds=5, obeys_crawl_delay=False)
_DIRECTIVE = re.compile(r"(?<!\S)(user-agent|disallow|allow|crawl-delay|sitemap):", re.IGNORECASE)
_AGENT = re.compile(r"(user-agent[ \t]*:[ \t]*)([a-z_-]+)[^\r\n]*", re.IGNORECASE)


class RobotsUnreachable(SitekbError):
    """A host's rules are unknown, so nothing there may be fetched and nothing counts as banned."""


class Robots:
    """The rules of every origin met. `texts` is filled on demand, and can be stored as JSON."""

    def __init__(self, texts: dict[str, str], read: Callable[[str], str]) -> None:
        """`read` takes an origin and returns its robots.txt, or raises RobotsUnreachable."""
        self._texts = texts
        self._read = read
        self._parsed: dict[str, Protego] = {}
        self._unreachable: dict[str, str] = {}
        self._lock = threading.Lock()

    def allows(self, url: str) -> bool:
        return self._rules(origin(url)).can_fetch(url, PRODUCT_TOKEN)

    def crawl_delay(self, url: str) -> float:
        delay = self._rules(origin(url)).crawl_delay(PRODUCT_TOKEN)
        return min(delay or 0.0, MAX_CRAWL_DELAY_SECONDS)

    def sitemaps(self, url: str) -> list[str]:
        return list(self._rules(origin(url)).sitemaps)

    def _rules(self, site_origin: str) -> Protego:
        if site_origin in self._parsed:  # no waiting for another origin's download
            return self._parsed[site_origin]
        with self._lock:
            if site_origin not in self._texts and site_origin not in self._unreachable:
                try:
                    self._texts[site_origin] = self._read(site_origin)
                except RobotsUnreachable as error:
                    self._unreachable[site_origin] = str(error)
            if site_origin in self._unreachable:
                raise RobotsUnreachable(self._unreachable[site_origin])
            if site_origin not in self._parsed:
                self._parsed[site_origin] = _parse(self._texts[site_origin])
            return self._parsed[site_origin]


def _parse(text: str) -> Protego:
    # Protego would take a group for "site" as ours, and miss one for "sitekb/1.0".
    def respell(line: re.Match[str]) -> str:
        return line[1] + (PRODUCT_TOKEN if line[2].lower() == PRODUCT_TOKEN else "another")

    return Protego.parse(_AGENT.sub(respell, text))


def read_robots(http: HttpClient, unblock: Unblock | None, site_origin: str) -> str:
    """Return an origin's robots.txt, which is empty if it has no rules."""
    url = f"{site_origin}/robots.txt"
    try:
        try:
            return _download_robots(http, unblock, url)
        except HttpError:
            sleep(RETRY_SECONDS)
            return _download_robots(http, unblock, url)
    except (HttpError, SitekbError) as error:
        cause = str(error).rstrip(".")
        if url.startswith("https:") and isinstance(error, NotListening):
            cause += " (if the site has no HTTPS, start its address with http://)"
        raise RobotsUnreachable(f"Cannot read {url}: {cause}.") from error


def _download_robots(http: HttpClient, unblock: Unblock | None, url: str) -> str:
    try:
        reply = http.get(url, _ROBOTS)
    except BadRedirect:
        return ""  # RFC 9309, 2.3.1.2: as if there were no file
    if unblock and reply.withholds_file:
        text = unblocked_text(unblock, url) or ""
        # A file that was read as a page may have lost its line breaks.
        return _rules_only(text if "\n" in text.strip() else _DIRECTIVE.sub(r"\n\g<0>", text))
    if reply.status == 429 or reply.status >= 500:
        raise HttpError(f"the server answered HTTP {reply.status}")
    text = unwrap(file_text(reply.body)) if reply.ok else ""
    return _rules_only(text, is_cut=reply.is_cut)


def _rules_only(text: str, *, is_cut: bool = False) -> str:
    if is_cut or len(text) > MAX_ROBOTS_BYTES:
        # Half a line would be another rule: "Disallow: /" of "Disallow: /private".
        text = "\n".join(text[:MAX_ROBOTS_BYTES].splitlines()[:-1])
    return text if re.search(r"(?i)user.?agent|site-?map", text) else ""
