"""Cut a Markdown document into passages, at its headings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from shared.clean.markdown import fenced_blocks

MAX_CHUNK_CHARS = 2000

# Opens with a literal newline because `re` finds that far faster than it tests `^` everywhere.
_HEADING = re.compile(r"\n(#{1,6}) (.*)")
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


@dataclass(frozen=True)
class Chunk:
    headings: tuple[str, ...]  # those that it stands under, outermost first
    text: str


def chunks(document: str) -> Iterator[Chunk]:
    """Yield every section, in pieces if it is long. A bare heading joins the text after it."""
    document = "\n" + document
    trail: dict[int, str] = {}
    start = body = 0
    for heading in _headings(document):
        level = len(heading[1])
        is_parent = level > max(trail, default=0)
        if not is_parent or document[body : heading.start()].strip():
            yield from _pieces(tuple(trail.values()), document[start : heading.start()])
            start = heading.start()
        trail = {above: text for above, text in trail.items() if above < level}
        trail[level] = heading[2].strip()[:MAX_CHUNK_CHARS]
        body = heading.end()
    yield from _pieces(tuple(trail.values()), document[start:])


def _headings(document: str) -> Iterator[re.Match[str]]:
    """Yield the `#` lines that are not in a code block."""
    at = 0
    for start, end, _ in fenced_blocks(document):
        yield from _HEADING.finditer(document, at, start)
        at = end
    yield from _HEADING.finditer(document, at)


def _pieces(headings: tuple[str, ...], section: str) -> Iterator[Chunk]:
    start = 0
    while start < len(section):
        end = _end_of_piece(section, start)
        if text := section[start:end].strip():
            yield Chunk(headings, text)
        start = end


def _end_of_piece(section: str, start: int) -> int:
    limit = start + MAX_CHUNK_CHARS
    if limit < len(section):
        for mark in _BREAKS:
            if (found := section.rfind(mark, start + MAX_CHUNK_CHARS // 3, limit)) >= 0:
                return found + len(mark)
    return limit
