"""A page's links: making them absolute, and finding those that a crawl may follow."""

import re
from collections.abc import Iterable
from functools import lru_cache

import ada_url
from turbohtml import Document, Node

from shared.urls import MAX_URL_CHARS

_WEB = ("http://", "https://")
_SAFE = (*_WEB, "mailto:", "tel:", "ftp://")
_PLAIN_PATH = re.compile(r"[\w-][\w.-]*(?:/[\w-][\w.-]*)*/?", re.ASCII)
_BREAKS_MARKDOWN = re.compile(r"[\s\"()<>\\`|]")
_DIRECTIVES_WITH_VALUES = ("max-", "unavailable_after")


class Resolver:
    """Resolves the addresses on one page. What is unusable or unsafe becomes ""."""

    def __init__(self, base: str) -> None:
        self._base = _join(base, base).partition("#")[0]
        self._folders: dict[str, str] = {}

    def page(self, href: str) -> str:
        """Resolve an address that has no fragment."""
        # A menu has the same targets on every page, behind a varying number of "../".
        # Resolving that prefix on its own lets all pages share one cache.
        rest = href.lstrip("./")
        prefix = href[: len(href) - len(rest)]
        if rest[:1].isalnum() and (not prefix or (prefix[-1] == "/" and "//" not in prefix)):
            if prefix not in self._folders:
                self._folders[prefix] = _join(self._base, prefix or ".")
            if len(href) < 500:
                return _join_cached(self._folders[prefix], f"./{rest}" if prefix else rest)
        return _join(self._base, href) if href else self._base

    def target(self, href: str) -> str:
        """Resolve an address and spell it so that it cannot break out of a Markdown link."""
        address, mark, fragment = href.strip().partition("#")
        page = self.page(address)
        return page and _BREAKS_MARKDOWN.sub(_quote, page + mark + fragment)


def _quote(match: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in match[0].encode())


def _join(base: str, href: str) -> str:
    if len(href) > MAX_URL_CHARS:
        return ""
    try:
        url = ada_url.join_url(base, href)
    except ValueError:
        return ""
    return url if url.startswith(_SAFE) else ""


@lru_cache(maxsize=20_000)
def _join_cached(folder: str, href: str) -> str:
    return folder + href if folder and _PLAIN_PATH.fullmatch(href) else _join(folder, href)


def strings(node: Node, xpath: str) -> list[str]:
    """Return the attribute values that an XPath finds, without making an object per element."""
    found = node.xpath(xpath)
    return [value for value in found if isinstance(value, str)] if isinstance(found, list) else []


def base_of(document: Document, served: str) -> str:
    declared = document.select_one("base[href]")
    base = _join(served, declared.attr("href") or "") if declared else ""
    return base if base.startswith(_WEB) else served


def hrefs_in(document: Document) -> list[str]:
    """Return every address that the page invites a crawler to follow, as it is written."""
    hrefs = strings(document, "//a[not(@rel)]/@href")
    for element in document.select(
        ":is(a[rel], area, link[rel~=next i], link[rel~=prev i])[href], :is(frame, iframe)[src]"
    ):
        if "nofollow" not in (element.attr("rel") or "").lower():
            hrefs.append(element.attr("href") or element.attr("src") or "")
    if refresh := document.meta_refresh():
        hrefs.append(refresh[1])
    return hrefs


def followable(hrefs: Iterable[str], resolver: Resolver) -> tuple[str, ...]:
    addresses = dict.fromkeys([href.partition("#")[0] for href in hrefs])
    addresses.pop("", None)
    return tuple(url for url in dict.fromkeys(map(resolver.page, addresses)) if url[:4] == "http")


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
