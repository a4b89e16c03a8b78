"""Removing a page's table of contents, which only repeats its headings."""

import re
from collections.abc import Callable

from shared.clean.line_features import features
from shared.clean.markdown import LINK_LINE, is_code, visible
from shared.clean.text import words

MIN_ENTRIES = 3  # without a caption

_ROUTE = re.compile(r"[/!]+[^/!?)]")
_CAPTION = re.compile(
    r"(?:table of |page )?contents|on this page|in this (?:article|page)|inhalt\w*|sommaire"
    r"|table des matières|(?:tabla de )?contenidos?|[ií]ndice|sum[aá]rio|sommario|inhoud\w*"
    r"|spis treści|содержание|оглавление|目次|目录|目錄|목차|차례"
)


def without_toc(lines: list[str], url: str, kept: set[str]) -> tuple[list[str], list[str]]:
    """Return the lines with each list of links into the page blanked, and the text of each list."""
    self_link = _links_into(url)
    result, removed = list(lines), []
    end = 0
    for first in [number for number, line in enumerate(lines) if "#" in line and self_link(line)]:
        if first < end or not _is_entry(lines[first]):
            continue
        end = first
        while end < len(lines) and (not lines[end] or _is_entry(lines[end])):
            end += 1
        entries = [line for line in lines[first:end] if line]
        above = next((n for n in range(first - 1, -1, -1) if lines[n]), first)
        intro = lines[above] if above < first else ""
        captioned = _CAPTION.fullmatch(words(visible(intro[:200]))) is not None
        # An author's own list has a sentence that leads into it, or other links among these.
        authored = intro.rstrip("* ")[-1:] in (":", "：") or intro.lstrip()[:2] in ("- ", "* ")
        if kept and any(features(entry).words in kept for entry in entries):
            continue
        if all(map(self_link, entries)) and (
            captioned or (len(entries) >= MIN_ENTRIES and not authored and not _is_entry(intro))
        ):
            start = above if captioned else first
            removed.append(" ".join(visible(entry) for entry in entries[:10]))
            result[start:end] = [""] * (end - start)
    return result, removed


def _links_into(url: str) -> Callable[[str], bool]:
    """A route, as in `/#/guide`, is a page of its own. Its places are `#intro` or `?id=intro`."""
    if "#" in url:
        return lambda line: f"]({url}#" in line or f"]({url}?id=" in line
    start = f"]({url}#"
    return lambda line: start in line and not all(map(_ROUTE.match, line.split(start)[1:]))


def _is_entry(line: str) -> bool:
    return not is_code(line) and LINK_LINE.fullmatch(line) is not None
