"""A page's links: making them absolute, and finding those that a crawl may follow."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from urllib.parse import quote

import ada_url
from turbohtml import Document

from shared.urls import MAX_URL_CHARS, without_session

MAX_REDIRECT_SECONDS = 15

_WEB = ("http://", "https://")
_SAFE = (*_WEB, "mailto:", "tel:", "ftp://")
_FOLLOWED = (
    ("a:not([rel~=nofollow i])", "href"),
    ("area:not([rel~=nofollow i])", "href"),
    ("link:is([rel~=next i], [rel~=prev i])", "href"),
    ("frame", "src"),
    ("iframe", "src"),
)
_BREAKS_MARKDOWN = re.compile(r"[\s\"()<>\\`|]")
_DIRECTIVES_WITH_VALUES = ("max-", "unavailable_after")


class Resolver:
    """Resolves the addresses on one page. What is unusable or unsafe becomes ""."""

    def __init__(self, base: str, charset: str = "utf-8") -> None:
        self._charset = "" if charset.startswith("utf") else charset
        self._base = _join(base, "")
        self._folder = _join(base, ".")
        self._sibling = _join_cached(self._folder, "../_/")
        self._root = _join_cached(self._folder, "/")
        self._targets: dict[str, str] = {}  # by address without its fragment, which many share

    def pages(self, hrefs: Iterable[str]) -> list[str]:
        """Resolve addresses and take off their fragments."""
        if self._charset:
            hrefs = [_with_query_in(self._charset, href) for href in hrefs]
        # Menus are most of a site's links. Each is resolved against only the part of the page's
        # address that it depends on, so that pages share the cached result.
        return [
            _join_cached(self._sibling, href)
            if href.startswith("../")
            else _join_cached(self._root, href)
            if href.startswith(("/", "http://", "https://"))
            else _join_cached(self._folder, href)
            if href[:1].isalnum() and ":" not in href
            else self._base
            if href.startswith("#")
            else _join(self._base, href)
            for href in hrefs
        ]

    def target(self, href: str) -> str:
        """Resolve an address and spell it so that it cannot break out of a Markdown link."""
        address, mark, fragment = href.rstrip().partition("#")
        if (page := self._targets.get(address + mark)) is None:
            [page] = self.pages([address + mark])
            if page.startswith(self._root):
                page = without_session(page)
            page = self._targets[address + mark] = _percent_encode(page)
        return page and page + mark + _percent_encode(fragment)

    def followable(self, hrefs: Iterable[str]) -> tuple[str, ...]:
        away = [href for href in dict.fromkeys(hrefs) if href and href[0] != "#"]
        return tuple([url for url in dict.fromkeys(self.pages(away)) if url.startswith(_WEB)])

    def first_followable(self, hrefs: Iterable[str]) -> tuple[str, ...]:
        return next(filter(None, (self.followable([href]) for href in hrefs)), ())


def _with_query_in(charset: str, href: str) -> str:
    """Encode a query as browsers do: in the page's own character set, unlike the path."""
    path, mark, query = href.partition("?")
    if query.isascii():
        return href

    def encode(match: re.Match[str]) -> str:
        encoded = match[0].encode(charset, "ignore")
        return quote(encoded) if encoded else quote(f"&#{ord(match[0])};")

    return path + mark + re.sub(r"[^\x00-\x7f]", encode, query)


def _percent_encode(text: str) -> str:
    return text and _BREAKS_MARKDOWN.sub(lambda match: quote(match[0]), text)


def _join(base: str, href: str) -> str:
    if len(href) > MAX_URL_CHARS:
        return ""
    try:
        url = ada_url.join_url(base, href.partition("#")[0])
    except ValueError:
        return ""
    return url if url.startswith(_SAFE) else ""


_join_cached = lru_cache(maxsize=8192)(_join)


def base_of(document: Document, served: str) -> str:
    declared = document.select("base[href]")  # unlike `select_one`, this uses the parser's index
    base = _join(served, declared[0].attr("href") or "") if declared else ""
    return base if base.startswith(_WEB) else served


def hrefs_in(document: Document) -> Iterator[str]:
    """Return every address that the page invites a crawler to follow, as it is written."""
    # One query for each tag: only those use the parser's index, and the rest walk the whole tree.
    return (
        element.attr(attribute) or ""
        for selector, attribute in _FOLLOWED
        for element in document.select(selector)
    )


def translations_of(document: Document) -> list[str]:
    alternates = document.select("link[rel~=alternate i][hreflang]")
    return [element.attr("href") or "" for element in alternates]


def redirect_of(document: Document) -> str:
    """Return where a <meta> tag sends the reader without leaving time to read, or ""."""
    declared = document.select_one("meta[http-equiv=refresh i]:not(noscript *)")
    refresh = document.meta_refresh() if declared else None
    return refresh[1] if refresh and refresh[0] <= MAX_REDIRECT_SECONDS else ""


def robots_directives(values: Iterable[str]) -> set[str]:
    """Return the directives, from headers or meta tags, that speak to all bots or to this one."""
    directives: set[str] = set()
    for line in "\n".join(values).lower().splitlines():
        applies = True
        for item in line.split(","):
            name, colon, rest = item.strip().partition(":")
            if name.startswith(_DIRECTIVES_WITH_VALUES):
                continue  # "max-image-preview: none" is not the directive "none"
            # "googlebot: noindex, nofollow" names a bot for the rest of its line.
            if colon and " " not in name:
                applies, item = name in ("sitekb", "*"), rest
            if applies:
                directives.update(item.replace(";", " ").split())
    return directives | {"noindex", "nofollow"} if "none" in directives else directives
