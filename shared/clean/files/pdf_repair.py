"""Mending a PDF's Markdown, by what a second reading and the other pages show. Pure."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from shared.clean.files.pdf_furniture import contents_entries, key, running_lines
from shared.clean.files.plain import escaped

MIN_AGREEMENT = 0.85  # the share of PDFium's pairs of words that liteparse has too
MAX_FIGURES_IN_PROSE = 0.15  # the share of a page's words that are numbers
MAX_HEADING_LINES = 3
FULL_LINE = 0.8  # of the usual length. A sentence that ends on a shorter line ends its paragraph.

_HEADING = re.compile(r"(#{1,6}) ")
_NUMBERING = re.compile(r"\W*(?:[A-Z](?=\.)|\d+)(?:\.\d+)*\W*")
_ITEM = re.compile(r"(?:[•◦▪‣–*-]|\d{1,2}[.)])\s")
_BROKEN_WORD = "\ufffe"  # PDFium's sign for a hyphen at the end of a line


class PdfPage(NamedTuple):
    markdown: str  # liteparse's
    layout: str  # its lines from top to bottom, across any columns
    text: str  # PDFium's, in the order in which the file has it
    bookmarks: Sequence[tuple[int, str]] = ()  # level and title


def repaired(pages: Sequence[PdfPage]) -> list[list[str]]:
    """Return each page's blocks."""
    layouts = [[line for line in page.layout.splitlines() if line.strip()] for page in pages]
    texts = [page.text.splitlines() for page in pages]
    running, contents = running_lines(layouts), contents_entries(texts)
    vocabulary = {word for page in pages for word in re.findall(r"[\w-]+", page.text.casefold())}
    result = []
    for page, lines, furniture, entries in zip(pages, texts, running, contents, strict=True):
        blocks = _blocks(page.markdown)
        headings = _headings(page, blocks)
        if entries or _is_misread(page):
            lines = [_joined_words(line, vocabulary) for line in lines if line not in entries]
            blocks = list(_paragraphs(_without(furniture, lines), headings))
        else:
            blocks = [_unboxed(block) for block in _without(furniture, blocks)]
            blocks = [part for block in blocks for part in _promoted(block, headings)]
        result.append([block for block in blocks if key(block.removeprefix("```text"))])
    return result


def _blocks(markdown: str) -> list[str]:
    blocks = []
    for part in re.split(r"(?ms)^(```.*?^```)$", markdown):
        blocks += [part] if part.startswith("```") else re.split(r"\n{2,}|(?m:^(?=#{1,6} ))", part)
    return [block.strip("\n") for block in blocks if block.strip()]


def _without(furniture: set[str], items: list[str]) -> list[str]:
    """Drop a page's running lines. Each goes once, as a heading may say the same."""
    items = list(items)
    for line in furniture:
        places = [at for at, item in enumerate(items) if key(item) == line and item[:1] != "|"]
        if places:
            del items[min(places, key=lambda at: min(at, len(items) - 1 - at))]
        elif items:
            items[0] = _without_start(items[0], line)
    return items


def _without_start(block: str, header: str) -> str:
    """A header may have been joined to the paragraph below it."""
    for space in re.finditer(r"\s+", block[: 2 * len(header)] if block[:1].isalnum() else ""):
        if key(block[: space.start()]) == header:
            return block[space.end() :]
    return block


def _is_misread(page: PdfPage) -> bool:
    """Tell whether liteparse has read across the columns of a page of prose, or lost its text."""
    own, theirs = (_words(text) for text in (page.text.replace(_BROKEN_WORD, ""), page.markdown))
    pairs = Counter(pairwise(own))
    if (pairs & Counter(pairwise(theirs))).total() >= MIN_AGREEMENT * pairs.total() and theirs:
        return False
    figures = sum(word.isdecimal() for word in own)
    return "|---" not in page.markdown or figures < MAX_FIGURES_IN_PROSE * len(own)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())


def _headings(page: PdfPage, blocks: list[str]) -> dict[str, int]:
    """Map the key of each known heading to its level. A bookmark's has the last word."""
    found = {_title_key(b): len(match[1]) for b in blocks if (match := _HEADING.match(b))}
    found |= {_title_key(title): level for level, title in page.bookmarks}
    return {name: level for name, level in found.items() if name}


def _title_key(text: str) -> str:
    """A bookmark often lacks its heading's number."""
    return key(text[match.end() :] if (match := _NUMBERING.match(text)) else text)


def _promoted(block: str, headings: dict[str, int]) -> list[str]:
    """Make a heading of a block, or of its first line, that a bookmark names."""
    if block.startswith(("|", "- ")):
        return [block]
    fence = "```\n" if block.startswith("```") else ""
    first, _, rest = (block.partition("\n")[2] if fence else block).partition("\n")
    if not (level := headings.get(_title_key(first))):
        return [block]
    text = first.strip().lstrip("# ")
    return [f"{'#' * level} {escaped(text) if fence else text.replace('**', '')}", fence + rest]


def _unboxed(block: str) -> str:
    """A frame around a note or some code reads as a table of one column."""
    if "\n|---|\n" not in f"{block}\n" or not block.startswith("|"):
        return block
    cells = (line.strip("| ") for line in block.splitlines() if line != "|---|")
    return re.sub(r"(?m)^#", r"\\#", "\n".join(cells))


def _joined_words(line: str, vocabulary: set[str]) -> str:
    """A hyphen at a line's end stays only in a word that the file also writes so elsewhere."""

    def joined(match: re.Match[str]) -> str:
        hyphenated = f"{match[1]}-{match[2]}"
        is_own = hyphenated.casefold() in vocabulary or not (match[1] + match[2])[1:].islower()
        return hyphenated if is_own else match[1] + match[2]

    if _BROKEN_WORD in line:
        line = re.sub(rf"\b(\w+){_BROKEN_WORD}(\w+)", joined, line).replace(_BROKEN_WORD, "-")
    return line.strip()


def _paragraphs(lines: list[str], headings: dict[str, int]) -> Iterator[str]:
    lengths = sorted(map(len, lines))
    full = FULL_LINE * lengths[len(lengths) * 2 // 3] if lines else 0
    paragraph: list[str] = []
    at = 0
    while at < len(lines):
        level, count = _heading_at(lines[at : at + MAX_HEADING_LINES], headings)
        has_ended = paragraph and len(paragraph[-1]) < full and paragraph[-1][-1:] in ".:!?。"
        if paragraph and (level or has_ended or _ITEM.match(lines[at])):
            yield escaped("\n".join(paragraph))
            paragraph = []
        if level:
            yield f"{'#' * level} {escaped(' '.join(lines[at : at + count]))}"
        else:
            paragraph.append(lines[at])
        at += count
    yield escaped("\n".join(paragraph))


def _heading_at(lines: list[str], headings: dict[str, int]) -> tuple[int, int]:
    """Return the level of the heading that these lines begin with, and how many it takes."""
    for count in range(1, len(lines) + 1):
        if level := headings.pop(_title_key(" ".join(lines[:count])), 0):
            return level, count
    return 0, 1
