"""Titles, and the site's name that is repeated in them."""

import re
from collections import Counter
from collections.abc import Collection
from urllib.parse import unquote, urlsplit

from shared.clean.hashes import visible_text
from shared.clean.markdown import first_heading
from shared.clean.model import MAX_SHORT_BODY_CHARS, Draft, Page
from shared.clean.text import printable

MAX_TITLE_CHARS = 500
MAX_TINY_TEXT_CHARS = 300  # of a text so short that its title is part of what it says
LONGER_SUFFIX_SHARE = 0.9  # of the titles that have the shorter one

SEPARATOR = re.compile(r" (?:[-–—·•»«/>~]|--|::) | ?[|｜] ?|: | \(")


def choose_title(candidates: list[str], lines: list[str], url: str) -> str:
    """Return the first usable candidate, or else a heading, or else a part of the address."""
    for candidate in candidates:
        if title := _one_line(candidate):
            return title
    parts = urlsplit(url)
    name = re.sub(r"(?:/index)?\.html?$", "", unquote(parts.path)).strip("/").rpartition("/")[2]
    return _one_line(first_heading(lines)) or _one_line(name) or _one_line(parts.netloc)


def title_is_content(page: Page, draft: Draft) -> bool:
    """Say whether a title sets a very short page apart. One made from its address does not."""
    if len(page.body) > MAX_SHORT_BODY_CHARS or len(visible_text(page.body)) > MAX_TINY_TEXT_CHARS:
        return False
    return draft.title != choose_title([], [], draft.url)


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())[:MAX_TITLE_CHARS].strip()


def suffixes(title: str) -> set[str]:
    """Return what could be a site's suffix. On some sites that is the whole title."""
    return {title, *(title[match.start() :] for match in SEPARATOR.finditer(title))}


def site_suffixes(titles: Collection[str], some: float, most: float) -> set[str]:
    """Return the suffixes that name the site: " | Acme", but not " - Linux | Acme".

    One must end `some` of the titles, or `most` if it is a whole title or follows "(" or ":".
    """
    counts = Counter(suffix for title in titles for suffix in suffixes(title))
    return {
        suffix
        for suffix, count in counts.items()
        if count >= (some if SEPARATOR.match(suffix) and suffix[:2] not in (" (", ": ") else most)
        and all(count >= LONGER_SUFFIX_SHARE * counts[shorter] for shorter in suffixes(suffix))
    }


def prefixes(title: str) -> set[str]:
    return {title[: match.end()] for match in SEPARATOR.finditer(title) if match[0] != " ("}


def own_title(title: str, lines: list[str], starts: Collection[str], ends: Collection[str]) -> str:
    """Take the longest repeated suffix and prefix off a title."""
    own = title.removesuffix(max(suffixes(title).intersection(ends), key=len, default=""))
    own = own.removeprefix(max(prefixes(own).intersection(starts), key=len, default=""))
    return own.strip() or _one_line(first_heading(lines)) or title
