"""Lines that open with a link, which is how the entries of menus and teasers look.

Those may stand anywhere, so the whole of every page is read, and far more quickly than by
`line_features`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

MAX_LINK_LINES = 5000

_PICTURE = r"!\[[^\[\]]*+\]\([^\s()]*+\)"
QUICK_LINK = re.compile(rf"\[((?:[^\[\]\\!]++|{_PICTURE}|\\.|!)*+)\]\((https?://[^\s()]*+)\)")
_OPENING_LINK = re.compile(rf"(?:[ \t>#*+_|.\\\d-]++|{_PICTURE}){{0,4}}+{QUICK_LINK.pattern}")
TAG_ADDRESS = re.compile(r"[/=](?:tags?|tagged|category|categories)[/:]", re.IGNORECASE)
_FILES = (
    *(".pdf", ".zip", ".gz", ".xz", ".doc", ".docx", ".xls", ".xlsx", ".csv", ".exe", ".msi"),
    *(".dmg", ".jpg", ".jpeg", ".png", ".gif", ".webp", ".svg"),
)


class LinkLine(NamedTuple):
    number: int
    label: str
    target: str
    rest: str  # of the line


def link_lines(lines: Sequence[str]) -> list[LinkLine]:
    linked = [number for number, line in enumerate(lines) if "](" in line][:MAX_LINK_LINES]
    return [
        LinkLine(number, match[1], match[2], lines[number][match.end() :])
        for number in linked
        if (match := _OPENING_LINK.match(lines[number])) and "\n" not in lines[number]
    ]


def is_file(target: str) -> bool:
    return target.partition("?")[0].lower().endswith(_FILES)


def is_page_of_site(target: str, url: str) -> bool:
    return target.split("/", 3)[2:3] == url.split("/", 3)[2:3] and not is_file(target)


def above(lines: Sequence[str], number: int, reach: int) -> Iterator[int]:
    """Yield the numbers of the lines that are not blank, upwards, from `reach` above this one."""
    return (n for n in range(number - 1, max(0, number - reach) - 1, -1) if lines[n])
