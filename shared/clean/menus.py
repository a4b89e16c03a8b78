"""Menus that other pages share, wherever they stand.

A menu is known by its pairs of neighbouring entries. So it is still known when a branch unfolds or
an entry is added, and when only one section of the site has it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import NamedTuple

from shared.clean.line_features import AUTHORS_CAPTION, SENTENCE_ENDS, features, key_of
from shared.clean.link_lines import QUICK_LINK, LinkLine, above, is_file
from shared.clean.markdown import ITEM, in_list_or_table, is_code
from shared.clean.template import Template
from shared.clean.text import words

MIN_LINKS = 3
MIN_KNOWN_SHARE = 0.7  # of a menu's pairs
MAX_LABEL_CHARS = 40  # of an entry that is no link: a group's name, or the current page's
MAX_LABELS = 3  # one after another
MIN_LINKS_IN_FLAT_TABLE = 5  # a converter writes nested tables as one row
MAX_ROWS_IN_LINE = 20

_SEPARATORS = re.compile(r"(?:[^\w,.(]++|\([^()\d]{0,12}\d+\)|_|&#160;)*+")  # also a count: "(12)"
_NOT_A_LABEL = re.compile(r"^#|[\d\n]|[.!?。]$")  # a number may be a fact about the link above it
_ROW = re.compile(r"(?:\[[^\[\]]{1,80}+\]\(https?://[^\s()]*+\)[\s|·•»›/*\\-]*+){3,}+")


@dataclass
class LinkList:
    """Lines of links that follow one another, with a few labels at most between them."""

    start: int
    stop: int
    entries: list[str] = field(default_factory=list)  # the text of each link and label
    targets: list[str] = field(default_factory=list)


class Row(NamedTuple):
    """Links side by side in a line."""

    number: int
    text: str
    labels: list[str]


def pairs_of(entries: Sequence[str]) -> list[int]:
    return [key_of(f"{first}\n{second}") for first, second in pairwise(entries)]


def link_lists(lines: Sequence[str], linked: Sequence[LinkLine]) -> list[LinkList]:
    found: list[LinkList] = []
    for number, label, target, rest in linked:
        parts = QUICK_LINK.split(rest) if "](" in rest else [rest]
        is_flat_table = lines[number][0] == "|" and len(parts) > 3 * MIN_LINKS_IN_FLAT_TABLE
        if not (is_flat_table or _SEPARATORS.fullmatch("".join(parts[::3]))) or is_file(target):
            continue
        labels = _labels(lines, found[-1].stop, number) if found else None
        if labels is None:
            found.append(LinkList(number, number))
        found[-1].stop = number + 1
        found[-1].entries += [*(labels or ()), label, *parts[1::3]]
        found[-1].targets += [target, *parts[2::3]]
    return [
        each for each in found if len(each.targets) >= max(MIN_LINKS, len(each.entries) * 2 / 3)
    ]


def _labels(lines: Sequence[str], start: int, stop: int) -> list[str] | None:
    """Return the labels between two lines of links, or None if more than labels stands there."""
    if stop - start > 2 * MAX_LABELS + 1:
        return None
    labels = [label for line in lines[start:stop] if (label := line.strip("-*+_| "))]
    if len(labels) > MAX_LABELS:
        return None
    is_text = any(len(label) > MAX_LABEL_CHARS or _NOT_A_LABEL.search(label) for label in labels)
    return None if is_text else labels


def heading_of(lines: Sequence[str], links: LinkList) -> int | None:
    """Return the number of the heading right above the links, unless that is the title."""
    number = next(above(lines, links.start, 2), None)
    return number if number is not None and lines[number].startswith("##") else None


def shared_menus(
    lines: Sequence[str], linked: Sequence[LinkLine], url: str, template: Template
) -> Iterator[range]:
    if not (template.menus or any(each.target == url for each in linked)):
        return
    for links in link_lists(lines, linked):
        heading = heading_of(lines, links)
        if heading is None:
            is_shared = _is_known(links.entries, template)
        else:
            # Like pages have like sections, so it takes a heading that stands on most of them.
            is_shared = key_of(words(lines[heading])) in (template.captions or ())
        lists_this_page = url in links.targets and len(set(links.targets)) > MIN_LINKS
        if (is_shared or lists_this_page) and not _is_content(lines, links, url):
            has_rule = "".join(lines[links.stop : links.stop + 1]).startswith("| --")
            numbers = range(links.start if heading is None else heading, links.stop + has_rule)
            if _is_whole(lines, numbers):
                yield numbers


def _is_known(entries: Sequence[str], template: Template) -> bool:
    pairs = pairs_of(entries)
    known = sum(pair in template.menu_pairs for pair in pairs)
    return known >= max(MIN_LINKS - 1, MIN_KNOWN_SHARE * (len(pairs) - 1))


def _is_content(lines: Sequence[str], links: LinkList, url: str) -> bool:
    """Say whether the author leads into the links, or they are the index of this chapter."""
    intro = next((lines[number] for number in above(lines, links.start, 2)), "")
    if intro.rstrip("* ").endswith((":", "：")) or AUTHORS_CAPTION.fullmatch(words(intro[:60])):
        return True
    folder = re.sub(r"(?:/index)?(?:\.html?)?/?$", "", url, count=1) + "/"
    return folder.count("/") > 3 and all(each.startswith(folder) for each in links.targets)


def _is_whole(lines: Sequence[str], numbers: range) -> bool:
    """Say whether these lines are no part of a table, or of a list with longer items."""
    beside = [lines[n] for n in (numbers.start - 1, numbers.stop) if 0 <= n < len(lines)]
    return not any(
        line[0] == "|" or len(line) > MAX_LABEL_CHARS for line in filter(in_list_or_table, beside)
    )


def repeated_rows(lines: Sequence[str], template: Template) -> Iterator[range]:
    """Yield the rows that mix the site's links and labels with links of the page's own."""
    for number in [n for n, text in enumerate(lines) if text.endswith((")", "]", "|", "\xa0"))]:
        text = lines[number]
        if text.count("](") < MIN_LINKS or ITEM.match(text) or text[0] == "#" or is_code(text):
            continue
        phrases = features(text).phrases
        own = [phrase for phrase in phrases if phrase.key not in template.repeats]
        if len(phrases) - len(own) >= max(MIN_LINKS, len(own)) and all(p.target for p in own):
            has_rule = "".join(lines[number + 1 : number + 2]).startswith("| --")
            if _is_whole(lines, numbers := range(number, number + 1 + has_rule)):
                yield numbers


def rows_beside_text(lines: Sequence[str]) -> Iterator[Row]:
    """Yield the rows of links that share a line with text, but are no part of its sentences."""
    for number, line in enumerate(lines):
        if line.count("](") < MIN_LINKS or in_list_or_table(line) or is_code(line):
            continue
        for row in islice(_ROW.finditer(line), MAX_ROWS_IN_LINE):
            before, after = line[: row.start()].rstrip(), line[row.end() :]
            goes_on = after[:1].islower() or after.startswith((",", *SENTENCE_ENDS))
            opens = after and len(before) <= MAX_LABEL_CHARS and not before.endswith(":")
            ends_title = line[0] == "#" and words(before) and not before.endswith(":")
            if (opens or ends_title or before.endswith(SENTENCE_ENDS)) and not goes_on:
                yield Row(number, row[0], QUICK_LINK.split(row[0])[1::3])


def without_rows_beside_text(lines: Sequence[str], template: Template) -> Iterable[tuple[int, str]]:
    """Return the number and the new text of each line that holds a known menu beside its text."""
    edits: dict[int, str] = {}
    for number, text, labels in rows_beside_text(lines) if template.menus else ():
        if _is_known(labels, template):
            edits[number] = edits.get(number, lines[number]).replace(text, "", 1).strip()
    return edits.items()
