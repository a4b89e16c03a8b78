"""Reading Markdown: its fences, headings, links and words."""

import re
from collections.abc import Iterator, Sequence

from shared.clean.model import Page
from shared.clean.text import words

MAX_CHARS_ABOVE_HEADING = 2000  # with link targets
MAX_WORDS_ABOVE_HEADING = 50  # more would part the heading from its own text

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
FENCE_MARKS = r"`{3,}+(?!.*`)|~{3,}+"
CODE_SPAN = r"(?<!`)(?P<ticks>`{1,9}+)(?!`).{1,1000}?(?<!`)(?P=ticks)(?!`)"
PERMALINK_LABEL = re.compile(
    r"[\s#¶§◆⚓🔗\u200b\ufe0f\ue000-\uf8ff\\]*+|link to this\b.*"
    r"|(?:permalink|permanent link)(?:\W*|(?::| to | for ).*)",
    re.IGNORECASE,
)

_BACKTICKS = re.compile(r"```.*")  # far quicker to find than the next, which few pages need
_ANY_MARKS = re.compile(r"(?:```|~~~).*")
_FENCE = re.compile(rf"((?:[ \t>]|[-*+][ \t]|\d{{1,9}}[.)][ \t])*+)({FENCE_MARKS})(.*)")
_NOT_INDENT = re.compile(r"[^>\t]")  # what a block's later lines have a space for
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|[*`]")
_BARE_MARKS = {"", "-", "*", "\\", *("#" * level for level in range(1, 7))}


def fenced_blocks(markdown: str) -> Iterator[tuple[int, int, str]]:
    """Yield each code block's start and end, and the closing fence that it lacks, if any."""
    start, indent, fence = 0, "", ""
    has_tildes = "~" in markdown and "~~~" in markdown  # one character is far quicker to find
    for mark in (_ANY_MARKS if has_tildes else _BACKTICKS).finditer(markdown):
        begin, end = markdown.rfind("\n", 0, mark.start()) + 1, mark.end()
        line = markdown[begin:end]
        if fence:
            if line == indent + fence or _closes(line, indent, fence):
                yield start, end, ""
                fence = ""
        elif match := _FENCE.match(line):
            start, indent, fence = begin, match[1] and _NOT_INDENT.sub(" ", match[1]), match[2]
    if fence:
        yield start, len(markdown), f"\n{indent}{fence}"


def split_lines(markdown: str) -> list[str]:
    """Split into lines, but keep each fenced block in one piece, closing one that is left open.

    So only code holds a line break, and removing lines cannot unbalance a fence.
    """
    items: list[str] = []
    at = 0
    for start, end, closing in fenced_blocks(markdown):
        items += markdown[at:start].split("\n")[:-1]
        items.append(markdown[start:end].rstrip("\n") + closing)
        at = end + 1
    return items + markdown[at:].split("\n") if at <= len(markdown) else items


def _closes(line: str, indent: str, fence: str) -> bool:
    if not (match := _FENCE.match(line)):
        return False
    before, marks, after = match.groups()
    further_in = before.count(">") > indent.count(">") or len(before) > len(indent) + 3
    return marks.startswith(fence) and not (further_in or before.strip(" \t>") or after.strip())


def unnested(code: str) -> str:
    """Take a fence out of its list or quote if its lines leave it, which would end it early."""
    opener, *lines, _ = code.split("\n")
    before, fence, info = _FENCE.findall(opener)[0]
    indent = _NOT_INDENT.sub(" ", before)
    if all(line.startswith(indent) or line.rstrip() == indent.rstrip() for line in lines):
        return "\n".join([opener, *lines, indent + fence])
    while any(fence in line for line in lines):
        fence *= 2
    return "\n".join([fence + info, *lines, fence])


def is_code(item: str) -> bool:
    return "\n" in item


def in_list_or_table(item: str) -> bool:
    return item.startswith("|") or ITEM.match(item) is not None


def is_horizontal_rule(item: str) -> bool:
    return len(item) >= 3 and not item.strip("-*_ ")


def join_lines(items: list[str]) -> str:
    """Undo `split_lines`, without doubled blank lines, or horizontal rules at either end."""
    start, end = 0, len(items)
    while start < end and not items[start].strip("-*_ "):
        start += 1
    while start < end and not items[end - 1].strip("-*_ "):
        end -= 1
    inner = items[start:end]
    pairs = zip(inner, ["", *inner], strict=False)
    return "\n".join([item for item, before in pairs if item or before]).rstrip()


def without_bare_marks(items: list[str]) -> list[str]:
    """Blank the headings, list items and line breaks that have no text."""
    return [
        "" if item and len(item) < 9 and item.strip() in _BARE_MARKS else item for item in items
    ]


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
    body = _title_first(page.body, words(page.title))
    first, _, rest = body.partition("\n")
    heading, title = words(heading_text(first)), words(page.title)
    may_be_comment = rest[:1].strip("\n") or (first[2:3].islower() and " " in first[2:])
    is_own = first.startswith("# ") and not may_be_comment
    if heading and (is_own or heading in title or title in heading):
        return f"{body}\n"
    escaped = re.sub(r"[\\`*\[\]<]|&(?=#?\w+;)", r"\\\g<0>", page.title)
    return f"# {escaped}\n\n{body}\n"


def _title_first(body: str, title: str) -> str:
    """Move the page's heading above a date or a caption, so that the title is not added again."""
    if body.startswith("# ") or "\n\n# " not in body[:MAX_CHARS_ABOVE_HEADING]:
        return body
    above, _, rest = body.partition("\n\n# ")
    heading, _, below = rest.partition("\n")
    text = words(visible(heading))
    is_title = bool(text) and (text in title or title in text)
    if not is_title or below[:1].strip("\n") or "```" in above or "~~~" in above:
        return body
    if len(visible(above).split()) > MAX_WORDS_ABOVE_HEADING:
        return body
    return f"# {heading}\n\n{above}\n{below}".rstrip()
