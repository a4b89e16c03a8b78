"""Find a quote in a passage, with the text around it that belongs to the same card. Pure."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from shared.graph.names import folded
from shared.graph.passages import LINES_ABOVE, Passage, headings_after, is_heading

NEAR_CHARS = 200  # of each line that leads up to a quote

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
_CHUNK = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}]+")
_BOLD_LINE = re.compile(r"\*\*[^*]+\*\*")
_ITEM_MARK = re.compile(r" *(?:[-*+] |\d+[.)] |\|)")


@dataclass(frozen=True)
class QuoteInContext:
    """Where a quote stands."""

    quote: str  # as the page has it
    headings: tuple[str, ...]  # outermost first
    above: list[str]  # the nearest heading, and the lines just above on the same card
    before: str  # what its first line says before it
    lines: list[str]  # that hold it
    below: str  # the next line, unless another card starts there

    @property
    def near(self) -> str:
        """The text in which a fact's names must stand."""
        leading = (line[-NEAR_CHARS:] for line in (*self.above, self.before))
        return "\n".join([*leading, self.quote])


class QuoteFinder:
    """A passage, made ready to find quotes in. Case, punctuation and Markdown do not count."""

    def __init__(self, passage: Passage) -> None:
        self._headings, self._first_own = passage.headings, len(passage.above)
        self._lines = [*passage.above, *passage.text.split("\n")]
        self._words = _Words(self._lines)

    def find(self, quote: str) -> Iterator[QuoteInContext]:
        for first, last, skipped in self._words.find(quote):
            lines = self._lines[first : last + 1]
            text = "\n".join(lines)
            start, end = _span(text, quote, skipped)
            headings = headings_after(self._headings, self._lines[self._first_own : first + 1])
            above = [*headings[-1:], *self._above(first)]
            yield QuoteInContext(
                text[start:end], headings, above, text[:start], lines, self._below(last)
            )

    def _above(self, number: int) -> list[str]:
        *above, line = lines = self._lines[max(0, number - LINES_ABOVE) : number + 1]
        start = max((n for n, each in enumerate(lines) if _is_title(each)), default=0)
        return [each for each in above[start:] if not _are_siblings(each, line)]

    def _below(self, number: int) -> str:
        line, below = self._lines[number], "".join(self._lines[number + 1 : number + 2])
        return "" if _is_title(below) or _are_siblings(line, below) else below


class _Words:
    """The words of several pieces of text, and the piece that each of them is in."""

    def __init__(self, pieces: Sequence[str]) -> None:
        words = [_searchable(piece)[1:].lstrip() for piece in pieces]
        self._text = " " + "".join(words)
        self._starts = [0, *accumulate(map(len, words))]

    def find(self, quote: str) -> Iterator[tuple[int, int, int]]:
        """Yield each match's first and last piece, and how far into the first it starts."""
        wanted, at = _searchable(quote), -1
        while wanted.strip() and (at := self._text.find(wanted, at + 1)) >= 0:
            first, last = self.pieces_at(at, quote)
            yield first, last, at - self._starts[first]

    def pieces_at(self, at: int, quote: str) -> tuple[int, int]:
        end = at + len(_searchable(quote)) - 2
        first, last = (bisect_right(self._starts, each) - 1 for each in (at, end))
        return first, min(last, len(self._starts) - 2)


def _span(text: str, quote: str, skipped: int) -> tuple[int, int]:
    """Return where in `text` a quote stands that `_Words.find` found so far into it."""
    if text.count(quote) == 1:
        return text.index(quote), text.index(quote) + len(quote)
    chunks = list(_CHUNK.finditer(text))
    first, last = _Words([chunk[0] for chunk in chunks]).pieces_at(skipped, quote)
    return chunks[min(first, last)].start(), chunks[last].end()


def _is_title(line: str) -> bool:
    return is_heading(line) or bool(_BOLD_LINE.fullmatch(line))


def _are_siblings(one: str, other: str) -> bool:
    """Two items of a list, or rows of a table, are about different things."""
    marks = [_ITEM_MARK.match(line) for line in (one, other)]
    return all(marks) and len({re.sub(r"\d", "", mark[0]) for mark in marks if mark}) == 1


def has_words(text: str, words: str) -> bool:
    return _searchable(words) in _searchable(text)


@lru_cache(maxsize=256)
def _searchable(text: str) -> str:
    """Put a space around each word, so that `in` finds only whole words."""
    spaced = text if text.isascii() else _UNSPACED_CHARACTER.sub(r" \g<0> ", text)
    return f" {folded(spaced)} "
