"""robots.txt by RFC 9309."""

import re
import threading
from collections.abc import Callable

from protego import Protego

from shared.errors import SitekbError
from shared.urls import origin

PRODUCT_TOKEN = "sitekb"
MAX_CRAWL_DELAY_SECONDS = 30.0  # any longer, and a few waiting requests outlast a Lambda call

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

    def _rules(self, place: str) -> Protego:
        if place not in self._parsed:
            with self._lock:
                if place not in self._parsed:
                    self._parsed[place] = _parse(self._text(place))
        return self._parsed[place]

    def _text(self, place: str) -> str:
        if place in self._unreachable:
            raise RobotsUnreachable(self._unreachable[place])
        if place not in self._texts:
            try:
                self._texts[place] = self._read(place)
            except RobotsUnreachable as error:
                self._unreachable[place] = str(error)
                raise
        return self._texts[place]


def _parse(text: str) -> Protego:
    # Protego would take a group for "site" as ours, and miss one for "sitekb/1.0".
    def respell(line: re.Match[str]) -> str:
        return line[1] + (PRODUCT_TOKEN if line[2].lower() == PRODUCT_TOKEN else "another")

    return Protego.parse(_AGENT.sub(respell, text.lstrip("\ufeff")))
