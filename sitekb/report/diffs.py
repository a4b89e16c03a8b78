"""The start of the difference between two versions of a page, in bounded time and size. Pure."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import count, islice
from typing import Literal

from shared.corpus.document import DocumentFiles, read_sidecar

MAX_ROWS = 40
MAX_EDITS = 8  # marked one by one in a line; the last mark spans any further ones

_COMPARED_LINES = 500  # from the first that differs
_MAX_REPEATS = 5  # of a line that may anchor a match; more would make difflib cubic
_CONTEXT_CHARS = 140
_MARKED_CHARS = 400
_ANCHOR_TOKENS = 7  # that must agree to end an edit: three words and the spaces around them
# A word, or any other character. Chinese and Japanese have no spaces, so they go by character.
_TOKEN = re.compile(r"[^\W\u2e80-\u9fff]{1,20}|.", re.DOTALL)


@dataclass(frozen=True)
class Row:
    """A line, split around the parts of it that changed."""

    kind: Literal["same", "old", "new", "gap"]
    parts: tuple[str, ...] = ()  # unchanged and changed, in turn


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
            yield Row("same", (_start(old[line], _CONTEXT_CHARS),))


def _edited(old: list[str], new: list[str]) -> Iterator[Row]:
    """Pair off the lines, so that a long rewrite shows both of its sides before it is cut."""
    for was, now in zip(old, new, strict=False):
        before, after = _TOKEN.findall(was), _TOKEN.findall(now)
        edits = list(_edits(before, after))
        yield _marked("old", before, [edit[0] for edit in edits])
        yield _marked("new", after, [edit[1] for edit in edits])
    yield from (Row("old", (_ends(line, _MARKED_CHARS),)) for line in old[len(new) :])
    yield from (Row("new", (_ends(line, _MARKED_CHARS),)) for line in new[len(old) :])


def _edits(old: list[str], new: list[str]) -> Iterator[tuple[range, range]]:
    """Yield the spans of tokens that differ. Unlike difflib, this takes linear time."""
    i = j = 0
    for number in count(1):
        same = _shared_start(old[i:], new[j:])
        i, j = i + same, j + same
        if (i, j) == (len(old), len(new)):
            return
        if number < MAX_EDITS:
            removed, added = _until_agreement(old[i:], new[j:])
        else:
            end = _shared_ends(old[i:], new[j:])[1]
            removed, added = len(old) - i - end, len(new) - j - end
        yield range(i, i + removed), range(j, j + added)
        i, j = i + removed, j + added


def _until_agreement(old: list[str], new: list[str]) -> tuple[int, int]:
    """Count the tokens of each side before the nearest run that both have, or before their ends."""
    in_old: dict[tuple[str, ...], int] = {}
    in_new: dict[tuple[str, ...], int] = {}
    for at in range(max(len(old), len(new))):
        was, now = (tuple(side[at : at + _ANCHOR_TOKENS]) for side in (old, new))
        in_old.setdefault(was, at)
        in_new.setdefault(now, at)
        for run in (was, now):
            if run in in_old and run in in_new:
                return in_old[run], in_new[run]
    return len(old), len(new)


def _marked(kind: Literal["old", "new"], tokens: list[str], spans: list[range]) -> Row:
    parts: list[str] = []
    at = 0
    for span in spans:
        same, marked = "".join(tokens[at : span.start]), "".join(tokens[span.start : span.stop])
        parts.append(_ends(same, _CONTEXT_CHARS) if parts else _end(same, _CONTEXT_CHARS))
        parts.append(_ends(marked, _MARKED_CHARS))
        at = span.stop
    return Row(kind, (*parts, _start("".join(tokens[at:]), _CONTEXT_CHARS)))


def _ends(text: str, chars: int) -> str:
    return text if len(text) <= chars else f"{text[: chars // 2]} … {text[-(chars // 2) :]}"


def _end(text: str, chars: int) -> str:
    return text if len(text) <= chars else f"…{text[-chars:]}"


def _start(text: str, chars: int) -> str:
    return text if len(text) <= chars else f"{text[:chars]}…"


def _shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """Count the items that two sequences share at their start and, of the rest, at their end."""
    start = _shared_start(old, new)
    return start, _shared_start(old[start:][::-1], new[start:][::-1])


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))
