"""Cut a document into the passages that a model reads, so that no page is too long for it.

Where a passage ends depends on the text there, and not on its distance from the start. So an edit
changes only the passages around it.
"""

import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from shared.clean.markdown import LINK

MIN_CHARS, MAX_CHARS = 800, 3000
MIN_HALVED_CHARS = 60
LINES_BETWEEN_ENDS = 8  # on average, where there is no heading
LINES_ABOVE = 2

_HEADING = re.compile(r"(#{1,6}) (.*)")
_BREAKS = re.compile(r"\n"), re.compile(r"(?<=[.!?;]) |(?<=。)"), re.compile(" ")
_MAX_CONTEXT_CHARS = 200


@dataclass(frozen=True)
class Passage:
    text: str
    headings: tuple[str, ...] = ()  # the heading lines that it stands under, outermost first
    above: tuple[str, ...] = ()  # the lines just before it, which may hold a card's title

    def halves(self) -> tuple["Passage", ...]:
        """Cut at the line, or else the sentence or word, nearest the middle. Empty if too short."""
        size = len(self.text)
        for mark in _BREAKS if size >= MIN_HALVED_CHARS else ():
            ends = (match.end() for match in mark.finditer(self.text))
            cuts = [end for end in ends if size // 8 < end < size - size // 8]
            if cut := min(cuts, key=lambda end: abs(end - size // 2), default=0):
                first = replace(self, text=self.text[:cut].strip())
                return first, first.followed_by(self.text[cut:].strip())
        return ()

    def followed_by(self, text: str) -> "Passage":
        lines = self.text.split("\n")
        above = (line[-_MAX_CONTEXT_CHARS:] for line in (*self.above, *lines)[-LINES_ABOVE:])
        return Passage(text, headings_after(self.headings, lines), tuple(above))


def passages(document: str) -> list[Passage]:
    found = [Passage("")]
    for text in _texts(document):
        found.append(found[-1].followed_by(text) if found[-1].text else Passage(text))
    return found[1:]


def headings_after(headings: tuple[str, ...], lines: list[str]) -> tuple[str, ...]:
    for heading in filter(None, map(_HEADING.match, lines)):
        outer = (each for each in headings if each.index(" ") < len(heading[1]))
        headings = (*outer, heading[0][:_MAX_CONTEXT_CHARS])
    return headings


def is_heading(line: str) -> bool:
    return bool(_HEADING.match(line))


def _texts(document: str) -> Iterator[str]:
    lines: list[str] = []
    size = 0
    for line in _lines(document):
        may_end = is_heading(line) or zlib.crc32(line.encode()) % LINES_BETWEEN_ENDS == 0
        is_enough = size >= MIN_CHARS and may_end and not is_heading(lines[-1])
        if is_enough or (lines and size + len(line) > MAX_CHARS):
            yield "\n".join(lines)
            lines, size = [], 0
        lines.append(line)
        size += len(line) + 1
    if lines:
        yield "\n".join(lines)


def _lines(document: str) -> Iterator[str]:
    """Link targets cost tokens and state no fact. An image's text stays: it may name a logo."""
    for line in document.split("\n"):
        while "](" in line and (plain := LINK.sub(r"\g<label>", line)) != line:
            line = plain
        yield from _pieces(line.rstrip())


def _pieces(line: str) -> list[str]:
    if len(line) <= MAX_CHARS:
        return [line] if line.strip() else []
    halves = [half.text for half in Passage(line).halves()]
    parts = halves or [line[: len(line) // 2], line[len(line) // 2 :]]
    return [piece for part in parts for piece in _pieces(part)]
