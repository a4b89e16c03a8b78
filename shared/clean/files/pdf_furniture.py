"""What a PDF has only because it is cut into pages: running lines, and contents lists. Pure."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

MIN_RUNNING_PAGES = 3
MIN_CONTENTS_ENTRIES = 4
CONTENTS_SHARE = 0.6  # of a page's lines


_NUMBER_AT_EDGE = re.compile(r"(?i)^\W*(?:page )?(\d{1,4})\b|\b(\d{1,4})(?: *(?:/|of) *\d+)?\W*$")
_ENTRY = re.compile(r"(.*?[^\s.])[\s.]++(\d{1,4})\s*")
_MAX_ENTRY_CHARS = 400

Lines = Sequence[str]


@lru_cache(maxsize=4096)  # each line is asked for several times
def key(text: str) -> str:
    """Reduce a text to its letters and digits."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text)).casefold()


def running_lines(pages: Sequence[Lines]) -> list[set[str]]:
    """Return the keys of each page's header and footer.

    Those are a first or last line that bears the page's number, or that earlier pages have too.
    """
    found: list[set[str]] = [set() for _ in pages]
    for edge in (0, -1):
        lines = {at: " ".join(page[edge].split()) for at, page in enumerate(pages) if page}
        offsets = {at: {number - at for number in _numbers(line)} for at, line in lines.items()}
        counted = Counter(offset for each in offsets.values() for offset in each)
        enough, most = (max(MIN_RUNNING_PAGES, len(pages) // part) for part in (3, 2))
        wording = {at: re.sub(r"\d", "", key(line)) for at, line in lines.items()}
        worded, repeated = Counter(wording.values()), Counter(map(key, lines.values()))
        seen = set()
        for at, line in lines.items():
            # "Step 1", "Step 2" count up as well, so it takes a line that says more, or less.
            is_numbered = any(counted[offset] >= enough for offset in offsets[at])
            is_repeat = key(line) in seen and repeated[key(line)] >= most
            is_apart = not wording[at] or "   " in pages[at][edge].strip()
            if is_repeat or (is_numbered and (is_apart or (edge and worded[wording[at]] > 1))):
                found[at].add(key(line))
            seen.add(key(line))
    return found


def _numbers(line: str) -> list[int]:
    return [int(first or last) for first, last in _NUMBER_AT_EDGE.findall(line)]


def contents_entries(pages: Sequence[Lines]) -> list[set[str]]:
    """Return, for each page of contents, the lines that name a heading and its page.

    A price list has the same dots and numbers, but its items are not lines of other pages.
    """
    last_page_of = {_wording(line): at for at, page in enumerate(pages) for line in page}
    last_page_of.pop("", None)
    found = []
    for at, page in enumerate(pages):
        entries = {
            line: match[1]
            for line in page
            if len(line) < _MAX_ENTRY_CHARS and line.rstrip()[-1:].isdecimal()
            if (match := _ENTRY.fullmatch(line)) and int(match[2]) <= len(pages)
        }
        named = [line for line in entries if last_page_of.get(_wording(entries[line]), 0) > at]
        is_contents = len(named) >= max(MIN_CONTENTS_ENTRIES, CONTENTS_SHARE * len(page))
        found.append(set(entries) if is_contents else set())
    return found


def _wording(line: str) -> str:
    """The key of a line, without the number that opens a heading."""
    return key(line).lstrip("0123456789")
