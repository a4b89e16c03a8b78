"""robots.txt by RFC 9309."""

import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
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
from shared.fetch.http.reply import Reply
from shared.fetch.site_files import Unblock, file_text, is_html, unblocked_text, unwrap
from shared.store import codec
from shared.store.base import Store
from shared.store.keys import SiteKeys
from shared.urls import origin, short_hash

PRODUCT_TOKEN = "sitekb"
MAX_ROBOTS_BYTES = 500 * 1024
RETRY_SECONDS = 0.5
MAX_WITHHELD_SECONDS = 30 * 86400  # after which the last rules lapse, as RFC 9309, 2.3.1.4 allows
_ROBOTS = RequestOptions(max_bytes=MAX_ROBOTS_BYTES, obeys_crawl_delay=False)
_DIRECTIVE = re.compile(r"(?<!\S)(user-agent|disallow|allow|crawl-delay|sitemap):", re.IGNORECASE)
_KNOWN_LINE = re.compile(
    r"\s*(user.?agent|allow|di[as]+l+[ao]w|crawl.?delay|site.?maps?)[\s:]", re.IGNORECASE
)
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
        return self._rules(origin(url)).crawl_delay(PRODUCT_TOKEN) or 0.0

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


@lru_cache(maxsize=8)  # each wave asks anew
def _parse(text: str) -> Protego:
    # Protego would take a group for "site" as ours, and miss one for "sitekb/1.0".
    def respell(line: re.Match[str]) -> str:
        return line[1] + (PRODUCT_TOKEN if line[2].lower() == PRODUCT_TOKEN else "another")

    # It would also let a line such as "Contact:" end a group's list of user agents.
    known = "\n".join(filter(_KNOWN_LINE.match, text.splitlines()))
    return Protego.parse(_AGENT.sub(respell, known))


class _KeptRules(codec.Stored):
    text: str = ""
    withheld_since: float = 0


@dataclass(frozen=True)
class LastRules:
    """The robots.txt that was last read from each origin of a site, for when it is withheld."""

    store: Store
    site: str
    now: float
    dry_run: bool = False

    def keep(self, site_origin: str, text: str) -> None:
        self._replace(site_origin, self._load(site_origin), _KeptRules(text=text))

    def recall(self, site_origin: str) -> str:
        kept = self._load(site_origin)
        since = kept.withheld_since or self.now
        if not kept.text or self.now - since > MAX_WITHHELD_SECONDS:
            return ""
        self._replace(site_origin, kept, _KeptRules(text=kept.text, withheld_since=since))
        return kept.text

    def _load(self, site_origin: str) -> _KeptRules:
        return codec.load_or_new(self.store, self._key(site_origin), _KeptRules)

    def _replace(self, site_origin: str, old: _KeptRules, new: _KeptRules) -> None:
        if (old.text, old.withheld_since) != (new.text, new.withheld_since) and not self.dry_run:
            codec.save(self.store, self._key(site_origin), new)

    def _key(self, site_origin: str) -> str:
        return f"{SiteKeys(self.site).robots}{short_hash(site_origin)}.json"


def read_robots(
    http: HttpClient, unblock: Unblock | None, site_origin: str, last: LastRules | None = None
) -> str:
    """Return an origin's robots.txt, which is empty if it has no rules."""
    url = f"{site_origin}/robots.txt"
    try:
        try:
            return _download_robots(http, unblock, last, url)
        except HttpError:
            sleep(RETRY_SECONDS)
            return _download_robots(http, unblock, last, url)
    except (HttpError, SitekbError) as error:
        cause = str(error).rstrip(".")
        if url.startswith("https:") and isinstance(error, NotListening):
            cause += " (if the site has no HTTPS, start its address with http://)"
        raise RobotsUnreachable(f"Cannot read {url}: {cause}.") from error


def _download_robots(
    http: HttpClient, unblock: Unblock | None, last: LastRules | None, url: str
) -> str:
    def last_rules() -> str:
        return last.recall(origin(url)) if last else ""

    try:
        reply = http.get(url, _ROBOTS)
    except BadRedirect:
        return last_rules()  # a check for cookies makes such a loop
    if reply.withholds_file and not unblock:
        return last_rules() or _rules_in(reply)
    is_page = reply.ok and is_html(file_text(reply.body))
    if is_page and not (reply.withholds_file or _rules_in(reply)):
        return last_rules()  # it may be a bot check of a kind that is not known
    try:
        text = _buy_rules(unblock, url) if unblock and reply.withholds_file else _rules_in(reply)
    except SitekbError:
        if text := last_rules():
            return text
        raise
    if last:
        last.keep(origin(url), text)
    return text


def _buy_rules(unblock: Unblock, url: str) -> str:
    text = unblocked_text(unblock, url) or ""
    # A file that was read as a page may have lost its line breaks.
    return _rules_only(text if "\n" in text.strip() else _DIRECTIVE.sub(r"\n\g<0>", text))


def _rules_in(reply: Reply) -> str:
    if reply.status == 429 or reply.status >= 500:
        raise HttpError(f"the server answered HTTP {reply.status}")
    text = unwrap(file_text(reply.body)) if reply.ok else ""
    return _rules_only(text, is_cut=reply.is_cut)


def _rules_only(text: str, *, is_cut: bool = False) -> str:
    if is_cut or len(text) > MAX_ROBOTS_BYTES:
        # Half a line would be another rule: "Disallow: /" of "Disallow: /private".
        text = "\n".join(text[:MAX_ROBOTS_BYTES].splitlines()[:-1])
    return text if re.search(r"(?i)user.?agent|site-?map", text) else ""
