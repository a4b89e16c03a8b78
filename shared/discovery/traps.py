"""Recognizing addresses that a site can go on making up for ever. Pure."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

REPEATING = "part of a path that repeats without end"
CALENDAR = "part of an endless calendar"
ECHO = "linked only from pages that repeat the same text"

MAX_ECHOES = 2  # pages in a chain that may repeat the text of the page before
THIN_CHARS = 500

_MAX_CALENDAR_PAGES = 24
_MAX_ARCHIVE_PAGES = 1000  # dated pages with real text, each reached only from the one before
_MAX_SEGMENT_REPEATS = 3
_MAX_SEGMENTS = 20
_MAX_PARAMETER_REPEATS = 20

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"(?<![a-z\d.])(?:[12]\d{{3}}(?:[-/_]w?\d\d?|[-/]{_MONTH}){{1,2}}"
    rf"|(?:\d\d?|{_MONTH})[-/][12]\d{{3}}|(?:19|20)\d\d[01]\d(?:[0-3]\d)?)(?![a-z\d])"
)
_CALENDAR_NAME = re.compile(r"[ck]alend|agenda|\bcal\b|[?&](?:year|month|week|day|date|ym)=")
_NUMBER = re.compile(rf"(?<==)-\d+|\d+|\b{_MONTH}\b")


@dataclass(frozen=True, slots=True)
class Link:
    """Where a link was found."""

    parent: str
    depth: int
    text: str = ""  # a hash of the parent's text, if it has any
    thin: bool = False  # the parent says next to nothing


def repeats_itself(url: str) -> bool:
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


def calendar_family(url: str) -> str | None:
    """Return the shape that a dated address shares with other days or months, if it is dated.

    A dated post has words or an id of its own in its address, so it is alone in its family.
    """
    place = _place(url)
    if _CALENDAR_NAME.search(place):
        family = _NUMBER.sub("#", place)
    else:
        family = _DATE.sub(lambda date: _NUMBER.sub("#", date[0]), place)
    return family if family != place else None


def is_endless_calendar(url: str, link: Link, family_sizes: Mapping[str, int]) -> bool:
    """Tell whether a link only turns the page of a calendar that has had its share of fetches."""
    if not (family := calendar_family(url)) or not (source := calendar_family(link.parent)):
        return False
    if _CALENDAR_NAME.search(family):
        return family_sizes.get(family, 0) >= _MAX_CALENDAR_PAGES
    limit = _MAX_CALENDAR_PAGES if link.thin else _MAX_ARCHIVE_PAGES
    return family == source and family_sizes.get(family, 0) >= limit


def _place(url: str) -> str:
    return "/" + url.split("/", 3)[3].lower()
