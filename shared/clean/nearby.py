"""What stands next to an element, and turning an element into plain text.

Every search here is bounded, so that asking it of each of many siblings stays linear.
"""

from collections.abc import Iterable
from itertools import islice

from turbohtml import Element, Node, Text

MAX_SIBLINGS = 8
MAX_LEVELS = 4
CHARS = 30

INLINE = {"a", "b", "bdi", "data", "del", "em", "font", "i", "ins", "label", "mark", "s", "slot"}
INLINE |= {"small", "span", "strike", "strong", "sub", "sup", "time", "u", "input", "svg", "code"}


def text_of(node: Node) -> str:
    return " ".join(node.text.split())


def children(element: Node) -> list[Element]:
    return [child for child in element.children if isinstance(child, Element)]


def with_text(siblings: Iterable[Node]) -> list[Node]:
    """Return those of the nearest siblings that say something."""
    near = islice(siblings, MAX_SIBLINGS)
    return [n for n in near if isinstance(n, Element | Text) and any(n.stripped_strings)]


def text_before(node: Node) -> str:
    """Return the end of what stands before `node` on its line."""
    return "".join(reversed(_along_the_line(node, forwards=False)))[-CHARS:]


def text_after(node: Node) -> str:
    return "".join(_along_the_line(node, forwards=True))[:CHARS]


def _along_the_line(node: Node, forwards: bool) -> list[str]:
    texts: list[str] = []
    for step in (node, *islice(node.ancestors, MAX_LEVELS)):
        if step != node and not (isinstance(step, Element) and step.tag in INLINE):
            break
        for each in islice(
            step.next_siblings if forwards else step.previous_siblings, MAX_SIBLINGS
        ):
            if isinstance(each, Element) and each.tag not in INLINE:
                return texts
            if isinstance(each, Element | Text):
                texts.append(each.text)
    return texts


def names_of(element: Element) -> str:
    """Return what the page's author calls an element."""
    return f"{element.attr('class') or ''} {element.attr('id') or ''}"[:300].lower()


def make_plain(element: Element, text: str | None = None) -> None:
    """Make an element an ordinary <span>, which no later rule takes for a control."""
    for name in ("class", "id", "role", "aria-hidden", "hidden", "style"):
        element.attrs.pop(name, None)
    if element.tag != "template":  # which cannot be renamed
        element.tag = "span"
    if text is not None:
        element.text = text


def pad(element: Element) -> None:
    element.insert(0, Text(" "))
    element.append(Text(" "))
