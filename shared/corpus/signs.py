"""What a version carries so that reconcile can tell a page from a listing, without its text."""

import zlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from shared.clean.text import words

EMPTY_LISTING = "an empty listing"  # the one tool that may come to link to new pages
OUTLINE_LINES = 24
_OPENING_WORDS = 6
_OPENING_CHARS = 36  # for scripts without spaces
_OPENING_BYTES = 3
_LINE_BYTES = 5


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
    items: tuple[tuple[int, ...], ...] = ()  # for each listed page, the keys that it may have
    passages: tuple[tuple[int, int], ...] = ()  # the opening and word count of each piece of prose
    max_own_words: int = 0  # in the passages that quote none of those pages


def key_of(url: str) -> int:
    return zlib.crc32(url.removesuffix("/").encode())


def opening(line: str) -> int:
    """Hash the first words of a line, which an excerpt shares with its source."""
    first = " ".join(words(line[: 3 * _OPENING_CHARS]).split()[:_OPENING_WORDS])
    return zlib.crc32(first[:_OPENING_CHARS].encode()) % (1 << 8 * _OPENING_BYTES)


def outline(lines: Sequence[str], rest: str) -> str:
    """Hash a page's first lines one by one, and the rest of its text as one more."""
    hashes = (
        opening(line).to_bytes(_OPENING_BYTES) + zlib.crc32(line.encode()).to_bytes(4)[:2]
        for line in filter(None, [*lines, rest])
    )
    return b64encode(b"".join(hashes)).decode()


def lines_in(outline: str) -> list[bytes]:
    data = b64decode(outline)
    return [data[at : at + _LINE_BYTES] for at in range(0, len(data), _LINE_BYTES)]


def openings_in(outline: str) -> set[int]:
    return {int.from_bytes(line[:_OPENING_BYTES]) for line in lines_in(outline)}
