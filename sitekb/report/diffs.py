"""The start of the difference between two versions of a page, in bounded time and size. Pure."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice
from string import ascii_letters, digits
from typing import Literal

from shared.corpus.document import DocumentFiles, read_sidecar

MAX_ROWS = 40

_COMPARED_LINES = 500  # from the first that differs
_MAX_REPEATS = 5  # of a line that may anchor a match; more would make difflib cubic
_CONTEXT_CHARS = 140
_MARKED_CHARS = 400
_WORD_CHARS = 20
_LETTERS = ascii_letters + digits


@dataclass(frozen=True)
class Row:
    """A line, split around the part of it that changed."""

    kind: Literal["same", "old", "new", "gap"]
    head: str = ""
    marked: str = ""
    tail: str = ""


@dataclass(frozen=True)
class Diff:
    title: str
    rows: list[Row]
    is_partial: bool


def compare(before: DocumentFiles, after: DocumentFiles) -> Diff:
    """Compare two versions' metadata and text."""
    (old_meta, old), (new_meta, new) = _read(before), _read(after)
    rows: list[Row] = []
    for name in sorted(old_meta.keys() | new_meta.keys()):
        was, now = ([f"{name}: {m[name]}"] if name in m else [] for m in (old_meta, new_meta))
        rows += _edited(was, now) if was != now else ()
    start, end = _shared_ends(old, new)
    start, end = max(0, start - 1), max(0, end - 1)  # a line of context on either side
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    is_long = max(len(old), len(new)) > _COMPARED_LINES
    if old != new:
        rows += [Row("gap")] if rows else []
        rows += islice(_rows(old[:_COMPARED_LINES], new[:_COMPARED_LINES], is_long), MAX_ROWS + 1)
    return Diff(new_meta.get("title", ""), rows[:MAX_ROWS], is_long or len(rows) > MAX_ROWS)


def _read(files: DocumentFiles) -> tuple[dict[str, str], list[str]]:
    attributes = read_sidecar(files.sidecar) or {}
    metadata = {name: str(value) for name, value in attributes.items() if name != "scraped_date"}
    return metadata, [line for line in files.document.decode(errors="replace").split("\n") if line]


def _rows(old: list[str], new: list[str], is_cut: bool) -> Iterator[Row]:
    repeats = Counter(new)
    matcher = SequenceMatcher(lambda line: repeats[line] > _MAX_REPEATS, old, new, autojunk=False)
    steps = matcher.get_opcodes()
    if is_cut and steps[-1][0] != "equal" and any(step[0] != "equal" for step in steps[:-1]):
        steps.pop()  # it may only be where the two sides were cut
    for number, (tag, i, i_end, j, j_end) in enumerate(steps):
        if tag != "equal":
            yield from _edited(old[i:i_end], new[j:j_end])
            continue
        is_first, is_last = number == 0, number == len(steps) - 1
        shown = {*([] if is_first else [i]), *([] if is_last else [i_end - 1])}
        for line in sorted(shown):
            if line > i + 1 and not is_first:
                yield Row("gap")
            yield Row("same", _start(old[line], _CONTEXT_CHARS))


def _edited(old: list[str], new: list[str]) -> Iterator[Row]:
    """Pair off the lines, so that a long rewrite shows both of its sides before it is cut."""
    for was, now in zip(old, new, strict=False):
        start, end = _shared_ends(was, now)
        yield _marked("old", was, start, end)
        yield _marked("new", now, start, end)
    yield from (Row("old", _start(line, _MARKED_CHARS)) for line in old[len(new) :])
    yield from (Row("new", _start(line, _MARKED_CHARS)) for line in new[len(old) :])


def _marked(kind: Literal["old", "new"], line: str, start: int, end: int) -> Row:
    stop = len(line) - end
    # Whole words read better than the letters that differ.
    word_start = line[:start][-_WORD_CHARS:]
    word_end = line[stop:][:_WORD_CHARS]
    start -= len(word_start) - len(word_start.rstrip(_LETTERS))
    stop += len(word_end) - len(word_end.lstrip(_LETTERS))
    head, marked, tail = line[:start], line[start:stop], line[stop:]
    head = head if len(head) <= _CONTEXT_CHARS else f"…{head[-_CONTEXT_CHARS:]}"
    return Row(kind, head, _start(marked, _MARKED_CHARS), _start(tail, _CONTEXT_CHARS))


def _start(text: str, chars: int) -> str:
    return text if len(text) <= chars else f"{text[:chars]}…"


def _shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """Count the items that two sequences share at their start and, of the rest, at their end."""
    start = _shared_start(old, new)
    return start, _shared_start(old[start:][::-1], new[start:][::-1])


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))
