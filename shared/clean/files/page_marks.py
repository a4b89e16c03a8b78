"""The `[page N]` marks in a PDF's Markdown: writing them, and reading a passage's page. Pure."""

import re
from collections.abc import Callable, Iterable, Iterator

# Bedrock's default chunk is 300 tokens, and a token is about four bytes in any script.
MARK_EVERY_BYTES = 800

MARK = re.compile(r"(?<!\\)\[page (\d{1,5})\]")
_WORDS_TO_FIND = 12
_HEADINGS_AT_END = re.compile(r"(?m)(^#{1,6} .*+\s*+)++\Z")  # they are on the page of the next mark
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


def page_of(passage: str, query: str, document: Callable[[], str] = str) -> int | None:
    """Return the page of that part of a passage which has most of the query's words.

    What stands before its first mark may be the end of the page before. Only the document can tell.
    """
    before, *rest = MARK.split(passage)
    pages, texts = [None, *rest[::2]], [_HEADINGS_AT_END.sub("", before), *rest[1::2]]
    asked = set(_words(query))
    best = max(range(len(texts)), key=lambda at: (len(asked & set(_words(texts[at]))), at == 1))
    page = pages[best] or _page_with(texts[0], document(), rest[:1]) or (rest and rest[0])
    return int(page) if page else None


def _page_with(text: str, document: str, next_mark: list[str]) -> str | None:
    """Find a text that no mark interrupts, by its last words. An index may have respaced it."""
    end = " ".join(_words(text)[-_WORDS_TO_FIND:])
    _, *rest = MARK.split(document)
    pages = rest[::2]
    for at, (page, part) in enumerate(zip(pages, rest[1::2], strict=True)):
        if (not next_mark or pages[at + 1 : at + 2] == next_mark) and end in " ".join(_words(part)):
            return str(page)
    return None


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _pieces(block: str) -> Iterator[str]:
    """Cut a long block so that marks fit in. Each piece of a table or of code is whole again."""
    if len(block.encode(errors="replace")) <= MARK_EVERY_BYTES:
        yield block.rstrip()
        return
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
