"""Spaces between elements that only CSS sets apart."""

import re
from itertools import pairwise

from turbohtml import Element, Node, Text

from shared.clean import markup
from shared.clean.prices import CURRENCY_SIGNS

# Outside a paragraph, a style sheet that we do not have may lay these out as fields.
_FIELDS = (
    "div > :is(span, a, time, b, strong) + *, :is(li, td, dd, h1, h2, h3) > span + span, a + a"
)
_VERBATIM = f"pre, code, math, {markup.DOXYGEN_LISTING}"
# Each is matched against the end of one text, a line break, and the start of the next.
_ONE_VALUE = re.compile(
    rf"(?:^[-−+]|[{CURRENCY_SIGNS}(]|^[.,])\n[\d{CURRENCY_SIGNS}]|\d[.,]\n\d\d$"
    r"|\n[.,%)]|^[^\W\d]\n[^\W\d]$|^[A-Z]\n[a-z]"
)
_TWO_WORDS = re.compile(r"\w\n\w")
_TWO_FIELDS = re.compile(rf".[\w.!?:%)]\n[A-Z\d{CURRENCY_SIGNS}].")


def separate(root: Element, rows: list[Element], blocks: list[Element]) -> None:
    """Put a space between the children of flex or grid `rows`, and around inline `blocks`."""
    for row in rows:
        for left, right in pairwise([n for n in row.children if isinstance(n, Element | Text)]):
            if isinstance(left, Element) or isinstance(right, Element):
                _put_space(left, right)
    for block in blocks:
        _put_space(block.previous_sibling, block)
        _put_space(block, block.next_sibling)
    for field in root.select(_FIELDS):
        before = field.previous_sibling
        if isinstance(before, Element) and _are_two_fields(before, field):
            _put_space(before, field)


def _are_two_fields(left: Element, right: Element) -> bool:
    joint = _joint(left, right)
    if left.tag == right.tag == "a" and left.attr("href") != right.attr("href"):
        return _TWO_WORDS.search(joint) is not None
    return _TWO_FIELDS.search(joint) is not None


def _put_space(left: Node | None, right: Node | None) -> None:
    if not left or not right or any(_is_block(node) for node in (left, right)):
        return
    parent = right.parent
    is_prose = isinstance(parent, Element) and not parent.closest(_VERBATIM)
    if is_prose and not _ONE_VALUE.search(_joint(left, right)):
        right.insert_before(Text(" "))


def _is_block(node: Node) -> bool:
    return isinstance(node, Element) and node.tag in ("div", "p", "li", "ul", "td", "tr", "section")


def _joint(left: Node, right: Node) -> str:
    return "\n".join(text.replace("\n", " ") for text in (left.text[-20:], right.text[:20]))
