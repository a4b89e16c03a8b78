"""Reading Markdown: its fences, headings, links and words."""

import re
from collections.abc import Sequence

from shared.clean.model import Page
from shared.clean.text import words

# Every repeat is possessive or bounded, so that a line of brackets cannot make a search quadratic.
_LABEL = r"(?:[^\[\]\\\n`]++|`[^`\n]{0,200}+`|`|\\.|\[(?:[^\[\]\\\n]++|\\.)*+\]){0,200}+"
_TARGET = r"<[^<>\n]*+>|(?:[^()\\\n\"]++|\\.|\([^()\n]*+\))*+"
LINK = re.compile(
    # Opening with plain characters lets a search skip to them.
    rf"(?:!\[(?<=(?P<image>!)\[)|\[(?<!\\\[))(?P<label>{_LABEL})\]"
    rf"\((?P<target>{_TARGET})(?: *+\".{{0,500}}?\")? *+\)"
)
LINK_LINE = re.compile(rf"[\s*+\-\d.\\)]*+{LINK.pattern}[\s*]*+")
HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(?=\S)")
HEADING_TAGS = "h1, h2, h3, h4, h5, h6"
ITEM = re.compile(r"[ \t]*+(?:[-*+]|\d{1,9}[.)]) ")
CODE_SPAN = r"(?<!`)(?P<ticks>`{1,9}+)(?!`).{1,1000}?(?<!`)(?P=ticks)(?!`)"
PERMALINK_LABEL = re.compile(
    r"[\s#¶§◆⚓🔗\u200b\ufe0f\ue000-\uf8ff\\]*+|link to this\b.*"
    r"|(?:permalink|permanent link)(?:\W*|(?::| to | for ).*)",
    re.IGNORECASE,
)

_BACKTICKS = re.compile(r"```.*")  # far quicker to find than the next, which few pages need
_ANY_MARKS = re.compile(r"(?:```|~~~).*")
_FENCE = re.compile(r"((?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*+)(`{3,}+(?!.*`)|~{3,}+)(.*)")
_NOT_INDENT = re.compile(r"[^>\t]")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|[*`]")
_HUSKS = {"", "-", "*", "\\", *("#" * level for level in range(1, 7))}


def split_lines(markdown: str) -> list[str]:
    """Split into lines, but keep each fenced block in one piece, closing one that is left open.

    So an item holds a line break if and only if it is code, and no choice of items can
    unbalance a fence.
    """
    items: list[str] = []
    start, indent, fence = 0, "", ""
    has_tildes = "~" in markdown and "~~~" in markdown  # one character is far quicker to find
    for mark in (_ANY_MARKS if has_tildes else _BACKTICKS).finditer(markdown):
        begin, end = markdown.rfind("\n", 0, mark.start()) + 1, mark.end()
        line = markdown[begin:end]
        if fence:
            if line == indent + fence or _closes(line, indent, fence):
                items.append(markdown[start:end])
                start, fence = end + 1, ""
        elif match := _FENCE.match(line):
            items += markdown[start:begin].split("\n")[:-1]
            start, indent, fence = begin, match[1] and _NOT_INDENT.sub(" ", match[1]), match[2]
    if fence:
        return [*items, markdown[start:].rstrip("\n") + f"\n{indent}{fence}"]
    return items + markdown[start:].split("\n") if start <= len(markdown) else items


def _closes(line: str, indent: str, fence: str) -> bool:
    if not (match := _FENCE.match(line)):
        return False
    before, marks, after = match.groups()
    further_in = before.count(">") > indent.count(">") or len(before) > len(indent) + 3
    return marks.startswith(fence) and not (further_in or before.strip(" \t>") or after.strip())


def is_code(item: str) -> bool:
    return "\n" in item


def in_block(item: str) -> bool:
    """Say whether a line is a table's row or a list's item."""
    return item.startswith("|") or ITEM.match(item) is not None


def is_rule(item: str) -> bool:
    return len(item) >= 3 and not item.strip("-*_ ")


def join_lines(items: list[str]) -> str:
    """Undo `split_lines`, without the blank lines and rules that part nothing."""
    start, end = 0, len(items)
    while start < end and not items[start].strip("-*_ "):
        start += 1
    while start < end and not items[end - 1].strip("-*_ "):
        end -= 1
    inner = items[start:end]
    pairs = zip(inner, ["", *inner], strict=False)
    return "\n".join([item for item, before in pairs if item or before]).rstrip()


def without_husks(items: list[str]) -> list[str]:
    """Blank the headings, list items and line breaks that have no text."""
    return ["" if item and len(item) < 9 and item.strip() in _HUSKS else item for item in items]


def visible(line: str) -> str:
    """Return what a reader sees of a line: no link targets, images, emphasis or escapes."""
    if "](" in line:
        line = LINK.sub(lambda link: "" if link["image"] else visible(link["label"]), line)
    return _ESCAPE.sub(lambda match: match[1] or "", line)


def first_heading(lines: Sequence[str]) -> str:
    """Return the text of the first of the highest headings."""
    # A comment in unfenced code looks like a heading, but has code right under it.
    ranked = [
        (any(lines[number + 1 : number + 2]), len(line.split()[0]), number)
        for number, line in enumerate(lines)
        if line.startswith("#")
    ]
    return next(filter(None, (heading_text(lines[number]) for *_, number in sorted(ranked))), "")


def heading_text(line: str) -> str:
    """Return the text of a heading, or "" for any other line."""
    match = HEADING.match(line)
    return " ".join(visible(line[match.end() :]).split()) if match else ""


def with_heading(page: Page) -> str:
    """Return the document: the body, under the title unless it opens with its own heading."""
    first, _, rest = page.body.partition("\n")
    heading, title = words(heading_text(first)), words(page.title)
    may_be_comment = rest[:1].strip("\n") or (first[2:3].islower() and " " in first[2:])
    is_own = first.startswith("# ") and not may_be_comment
    if heading and (is_own or heading in title or title in heading):
        return f"{page.body}\n"
    escaped = re.sub(r"[\\`*\[\]<]|&(?=#?\w+;)", r"\\\g<0>", page.title)
    return f"# {escaped}\n\n{page.body}\n"
