"""What a version carries so that reconcile can tell a page from a listing, without its text."""

import re
import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass
from enum import StrEnum, auto
from itertools import islice

from shared.clean.hashes import visible_text
from shared.clean.text import words

EMPTY_LISTING = "an empty listing"  # the one tool that may come to link to new pages
OUTLINE_LINES = 24
_OPENING_WORDS = 6
_OPENING_CHARS = 36  # for scripts without spaces
_OPENING_BYTES = 3
_LINE_BYTES = 5
_LINE = re.compile(r"\S.*")


class Kind(StrEnum):
    LISTING = auto()  # it stands for the pages in `items`
    VIEW = auto()  # its address asks for another view of an original, such as an old revision
    LIKELY_VIEW = auto()  # the same, if it also has most of the original's text
    COPY = auto()  # it names an original as canonical
    TOOL = auto()  # a form, a cart or the like, which stands for no page


@dataclass(frozen=True, slots=True)
class Sign:
    """One thing that a page may be instead of content. Only the other pages can confirm it."""

    kind: Kind
    what: str = ""  # names a tool
    originals: tuple[str, ...] = ()  # where its text may come from; for a listing, its first page
    fingerprint: str = ""  # of a copy, without its note of a redirect
    items: tuple[tuple[int, ...], ...] = ()  # for each listed page, the keys that it may have
    passages: tuple[tuple[int, int], ...] = ()  # the opening and word count of each piece of prose
    max_own_words: int = 0  # in the passages that quote none of those pages
    needs_listings: bool = False  # it is a listing only if those pages are, as subforums are


def key_of(url: str) -> int:
    return zlib.crc32(url.removesuffix("/").encode())


def opening(line: str) -> int:
    """Hash the first words of a line, which an excerpt shares with its source."""
    first = words(visible_text(line)[: 2 * _OPENING_CHARS].lstrip("0123456789. "))
    start = " ".join(first.split()[:_OPENING_WORDS])[:_OPENING_CHARS]
    return zlib.crc32(start.encode()) % (1 << 8 * _OPENING_BYTES)


def outline(body: str) -> str:
    """Hash each of a page's first lines twice: its opening, and all of it."""
    lines = (visible_text(line[0]) for line in islice(_LINE.finditer(body), OUTLINE_LINES))
    hashes = (
        opening(line).to_bytes(_OPENING_BYTES) + zlib.crc32(line.encode()).to_bytes(4)[:2]
        for line in lines
    )
    return b64encode(b"".join(hashes)).decode()


def lines_in(outline: str) -> list[bytes]:
    data = b64decode(outline)
    return [data[at : at + _LINE_BYTES] for at in range(0, len(data), _LINE_BYTES)]


def openings_in(outline: str) -> set[int]:
    return {int.from_bytes(line[:_OPENING_BYTES]) for line in lines_in(outline)}
