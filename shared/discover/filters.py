"""Recognizing a list's filters, which combine into more addresses than any run can fetch. Pure."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

MAX_COMBINATIONS = 16  # for each path
_MIN_NAMES = 3  # two parameters, such as a product and a tab, only make a table

_PICKS_A_PAGE = re.compile(r"[ps]?id|p|pg|paged?|start|offset|title|lang|language|locale|hl")
_SWITCHED_OFF = ("", "0", "false", "off", "all", "any")
_SEPARATOR = re.compile(r"[,|+~; ]")


class _View(NamedTuple):
    path: str
    page: frozenset[tuple[str, str]]  # the parameters that pick a page, and filter nothing
    filters: frozenset[tuple[str, str]]


class Filters:
    """The addresses with a query that a run knows of, by the filters that each has set."""

    def __init__(self, urls: Iterable[str] = ()) -> None:
        self._views: set[_View] = set()
        self._names: dict[str, set[str]] = defaultdict(set)
        self.add(urls)

    def add(self, urls: Iterable[str]) -> None:
        for view in (_view(url) for url in urls if "?" in url):
            self._views.add(view)
            self._names[view.path].update(name for name, _ in view.filters)

    def family(self, url: str) -> str | None:
        """Name the list whose filters an address combines, if it does.

        `?red=1&large=1` does if the site also offers each without the other. `?cat=5&item=7` does
        not, as there is no `?item=7`.
        """
        if "?" not in url or len((view := _view(url)).filters) < 2:
            return None
        repeats_a_name = len(dict(view.filters)) < len(view.filters)
        if len(self._names[view.path]) < _MIN_NAMES and not repeats_a_name:
            return None
        wider = (view._replace(filters=view.filters - {each}) for each in view.filters)
        return f"{view.path}?" if sum(each in self._views for each in wider) >= 2 else None


@lru_cache(maxsize=20_000)
def _view(url: str) -> _View:
    path, _, query = url.partition("?")
    pairs = [unquote(pair).partition("=") for pair in query.split("&")]
    page = {(name, value) for name, _, value in pairs if _PICKS_A_PAGE.fullmatch(name.lower())}
    filters = {
        (re.sub(r"\[\d*\]$", "", name), each)
        for name, sign, value in pairs
        if (name, value) not in page and not (sign and value.lower() in _SWITCHED_OFF)
        for each in _SEPARATOR.split(value)
    }
    return _View(path, frozenset(page), frozenset(filters))
