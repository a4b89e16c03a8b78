"""The `[page N]` marks in a PDF's Markdown: writing them, and reading a passage's page. Pure."""

import re
from collections.abc import Iterable, Iterator

# Bedrock's default chunk is 300 tokens, and a token is about four bytes in any script.
MARK_EVERY_BYTES = 800

MARK = re.compile(r"(?<!\\)\[page (\d{1,5})\]")
_SENTENCE_END = re.compile(r"(?<=[.!?;] )|(?<=[。！？])|(?<=\n)")
_WORDS = re.compile(r".{1,150}(?:\s|$)|.{1,150}", re.DOTALL)


def with_page_marks(pages: Iterable[list[str]]) -> str:
    """Join each page's blocks. A mark opens each page and section, and comes again in long ones."""
    out = []
    for number, blocks in enumerate(pages, 1):
        since = MARK_EVERY_BYTES
        for block in (piece for each in blocks for piece in _pieces(MARK.sub(r"\\\g<0>", each))):
            size = len(block.encode(errors="replace"))
            if block.startswith("#"):  # an index cuts above a heading, so the mark goes below it
                since = MARK_EVERY_BYTES
            elif (since := since + size) > MARK_EVERY_BYTES:
                out.append(f"[page {number}]")
                since = size
            out.append(block)
    return "\n\n".join(out)


def page_of(passage: str, query: str) -> int | None:
    """Return the page of that part of a passage which has most of the query's words."""
    before, *rest = MARK.split(passage)
    if not rest:
        return None
    asked = set(re.findall(r"\w+", query.casefold()))
    parts = [(rest[0], before), *zip(rest[::2], rest[1::2], strict=True)]
    return int(max(parts, key=lambda p: len(asked & set(re.findall(r"\w+", p[1].casefold()))))[0])


def _pieces(block: str) -> Iterator[str]:
    """Cut a long block so that marks fit in. Each piece of a table or of code is whole again."""
    lines = block.splitlines(keepends=True)
    if block.startswith("|"):
        head, parts, foot = "".join(lines[:2]), lines[2:], ""
    elif block.startswith("```"):
        head, parts, foot = lines[0], lines[1:-1], lines[-1]
    else:
        head, foot = "", ""
        parts = [part for each in _SENTENCE_END.split(block) for part in _short(each)]
    piece, size = "", len(head)
    for part in parts:
        size += len(part.encode(errors="replace"))
        if piece and size > MARK_EVERY_BYTES and size > 2 * len(head):
            yield (head + piece + foot).rstrip()
            piece, size = "", len(head) + len(part.encode(errors="replace"))
        piece += part
    yield (head + piece + foot).rstrip()


def _short(sentence: str) -> list[str]:
    is_long = len(sentence.encode(errors="replace")) > MARK_EVERY_BYTES
    return _WORDS.findall(sentence) if is_long else [sentence]
