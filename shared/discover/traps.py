"""Recognizing addresses that a site can go on making up for ever. Pure."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from urllib.parse import urlsplit

from shared import lazy_re
from shared.codes import Code
from shared.corpus.receipt import Link
from shared.discover.filters import MAX_COMBINATIONS, Filters
from shared.discover.frontier_entry import FrontierEntry
from shared.urls import short_hash

CODES = (Code.REPEATING_PATH, Code.CALENDAR, Code.REPEATED_TEXT, Code.FILTERS)

_MAX_TEXT_REPEATS = 2  # pages in a chain that may repeat the text of the page before
_THIN_CHARS = 500
_MAX_CALENDAR_PAGES = 24
_MAX_ARCHIVE_PAGES = 1000  # dated pages with real text, each reached only from the one before
_MAX_BRANCHING_PAGES = 36  # below folders that have the same subfolders as their parent
_MAX_SEGMENT_REPEATS = 3
_MAX_SEGMENTS = 20
_MAX_PARAMETER_REPEATS = 20

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = lazy_re.compile(
    rf"(?<![a-z\d.])(?:[12]\d{{3}}(?:[-/_]w?\d\d?|[-/]{_MONTH}){{1,2}}"
    rf"|(?:\d\d?|{_MONTH})[-/][12]\d{{3}}|(?:19|20)\d\d[01]\d(?:[0-3]\d)?)(?![a-z\d])"
    r"|[?&](?:start|from|time|timestamp|ts)=\d{9,13}\b"
)
_DATE_PARAMETER = lazy_re.compile(r"[?&](?:(?:year|month|week|day|date|ym)=|yr?=[12]\d{3}\b)")
_NAME = r"(?:[ck]alend[a-z]{0,5}+|agenda|\bcal\b)"
_CALENDAR_NAME = lazy_re.compile(f"{_NAME}|{_DATE_PARAMETER.pattern}")
# /calendar/7 and /calendar/week-7 may be dates, but /calendar/lesson-7 and /agenda/item/7 are not.
_NUMBERED_CALENDAR = lazy_re.compile(
    rf"{_NAME}(?:[/._\d-]|year|month|week|day|date|view|page|next|prev|html|php|aspx|{_MONTH})*+"
    r"(?:\?|$)"
)
_NUMBER = lazy_re.compile(rf"(?<==)-\d+|\d+|\b{_MONTH}\b")
_YEAR = lazy_re.compile(r"(?<!\d)2\d{3}(?!\d)")


def describe_links(page: str, depth: int, text: str, urls: Iterable[str]) -> dict[str, Link]:
    """Describe a page's links by what would show that they lead into a trap."""
    wording = short_hash(_NUMBER.sub("", text.lower()), 8) if calendar_family(page) else ""
    link = Link(page, depth + 1, text and short_hash(text, 8), len(text) < _THIN_CHARS, wording)
    links = dict.fromkeys(urls, link)
    folder = page[: page.partition("?")[0].rindex("/") + 1]
    tails = (url[len(folder) :] for url in links if url.startswith(folder))
    # Folders with a digit in their name are left out: a numbered tree is usually finite.
    if deeper := sorted(tail for tail in tails if re.match(r"[^\d/?]+/", tail)):
        branch = replace(link, branches=short_hash(" ".join(deeper), 8))
        links |= {folder + tail: branch for tail in deeper}
    return links


def trace(url: str, entry: FrontierEntry, link: Link, parent: FrontierEntry) -> None:
    """Note on an entry how it was reached."""
    is_repeat = bool(link.text) and link.text == parent.parent_text
    entry.text_repeats = parent.text_repeats + 1 if is_repeat else 0
    entry.parent_text, entry.parent_wording = link.text, link.wording
    entry.parent_branches = link.branches
    entry.via_paging = is_paging(url, link.parent)
    entry.is_traced = parent.is_traced


@dataclass(frozen=True)
class Traps:
    """An earlier run's verdict stands only while the way to the link's page is not traced."""

    counts: dict[str, int]  # pages admitted, by calendar family, set of branches and filtered list
    year: int
    filters: Filters = field(default_factory=Filters)

    def judge(
        self, url: str, entry: FrontierEntry, link: Link, parent: FrontierEntry
    ) -> Code | None:
        """Say which trap a link leads into, if any, and note on its entry how it was reached."""
        trace(url, entry, link, parent)
        if self.is_one_filter_too_many(url):
            return Code.FILTERS
        if entry.text_repeats >= _MAX_TEXT_REPEATS:
            return Code.REPEATED_TEXT
        if _repeats_itself(url) or self._branches_endlessly(entry, link, parent):
            return Code.REPEATING_PATH
        return Code.CALENDAR if self._is_endless_calendar(url, entry, link, parent) else None

    def is_one_filter_too_many(self, url: str) -> bool:
        return self.counts.get(self.filters.family(url) or "", 0) >= MAX_COMBINATIONS

    def count(self, url: str) -> None:
        for family in filter(None, (calendar_family(url), self.filters.family(url))):
            self.counts[family] = self.counts.get(family, 0) + 1

    def restart_count(self, parent: str, url: str) -> None:
        """Start a calendar's count again if it has led to a new page that is not just a date."""
        source, family = calendar_family(parent), calendar_family(url)
        if not source or family == source or self._is_far_ahead(parent):
            return
        if not (family and self.counts[family] > 1 and _is_dated(url) and _is_dated(parent)):
            self.counts[source] = 0

    def _branches_endlessly(self, entry: FrontierEntry, link: Link, parent: FrontierEntry) -> bool:
        """Tell whether relative links such as `shoes/` on every page have made too many pages."""
        if not link.branches:
            return False
        is_repeat = link.branches == parent.parent_branches
        if entry.reason.code is Code.REPEATING_PATH:
            return is_repeat or not parent.is_traced
        if not is_repeat:
            return False
        self.counts[link.branches] = self.counts.get(link.branches, 0) + 1
        return self.counts[link.branches] > _MAX_BRANCHING_PAGES

    def _is_endless_calendar(
        self, url: str, entry: FrontierEntry, link: Link, parent: FrontierEntry
    ) -> bool:
        """Tell whether a link only pages through a calendar that has reached its limit."""
        family = calendar_family(url)
        if not family or not (entry.via_paging or (_is_dated(url) and _is_dated(link.parent))):
            return False
        size = self.counts.get(family, 0)
        if entry.reason.code is Code.CALENDAR and not parent.is_traced:
            return size >= _MAX_CALENDAR_PAGES
        is_empty = link.thin or link.wording == parent.parent_wording or self._is_far_ahead(url)
        is_archive = not (is_empty or _CALENDAR_NAME.search(family))
        limit = _MAX_ARCHIVE_PAGES if is_archive else _MAX_CALENDAR_PAGES
        return (entry.via_paging or parent.via_paging) and size >= limit

    def _is_far_ahead(self, url: str) -> bool:
        years = _YEAR.findall(_path_and_query(url)) if _is_dated(url) else []
        return any(int(year) > self.year + 1 for year in years)


@lru_cache(maxsize=4096)
def calendar_family(url: str) -> str | None:
    """Return the shape that a dated address shares with other days or months, if it is dated.

    A dated post has words or an id of its own in its address, so it is alone in its family.
    """
    path = _path_and_query(url)
    if _DATE_PARAMETER.search(path) or _NUMBERED_CALENDAR.search(path):
        family = _NUMBER.sub("#", path)
    else:
        family = _DATE.sub(lambda date: _NUMBER.sub("#", date[0]), path)
    return family if family != path else None


def is_paging(url: str, parent: str) -> bool:
    """Tell whether a link goes sideways or up in a calendar, and not down from month to day."""
    if not (source := calendar_family(parent)) or not (family := calendar_family(url)):
        return False
    is_named = _CALENDAR_NAME.search(family) and _is_dated(url) and _is_dated(parent)
    return family == source or bool(is_named and family.count("#") <= source.count("#"))


def _is_dated(url: str) -> bool:
    return bool(_DATE.search(path := _path_and_query(url)) or _DATE_PARAMETER.search(path))


def _repeats_itself(url: str) -> bool:
    """Tell whether an address looks grown by a relative link, as `/a/b/a/b/a/b/a/`."""
    parts = urlsplit(url)
    segments = [segment for segment in parts.path.split("/") if segment]
    names = [pair.partition("=")[0] for pair in parts.query.split("&") if pair]
    return (
        len(segments) > _MAX_SEGMENTS
        or _most_repeats([s for s in segments if not s.isdigit()]) > _MAX_SEGMENT_REPEATS
        or _most_repeats(names) > _MAX_PARAMETER_REPEATS
    )


def _most_repeats(words: list[str]) -> int:
    return max(Counter(words).values(), default=0)


def _path_and_query(url: str) -> str:
    return "/" + url.split("/", 3)[3].lower()
