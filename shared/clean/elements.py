"""What the rules of the first stage ask about an element: its size, its labels and its place."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, cast

from turbohtml import Element, Node

from shared.clean.labels import Label, labels_in_name
from shared.clean.markdown import HEADING_TAGS
from shared.clean.prices import PRICE

MAX_CAPTION_CHARS = 120  # of a heading and "View all", which go with what they introduce
MAX_TRIM_CHARS = 30  # of what shares a heading's wrapper

_NOT_COUNTED = b" \t\n\r" + bytes(range(0x80, 0xC0))  # white space and UTF-8's trailing bytes


class Size(NamedTuple):
    """In characters other than white space."""

    total: int
    unlinked: int

    @property
    def link_share(self) -> float:
        return 1 - self.unlinked / self.total if self.total else 1

    @property
    def mostly_links(self) -> bool:
        return self.unlinked <= self.total / 2


def size_of(*nodes: Node) -> int:
    text = "".join([node.text for node in nodes])
    return len(text.encode(errors="replace").translate(None, _NOT_COUNTED))


def measure(*elements: Element) -> Size:
    total = size_of(*elements)
    links = [link for e in elements for link in ([e] if e.tag == "a" else e.select("a[href]"))]
    return Size(total, max(0, total - size_of(*links)))


def opening(element: Element, pieces: int = 12) -> str:
    """Return the start of an element's text."""
    return " ".join(islice(element.stripped_strings, pieces))


def has_price(element: Element) -> bool:
    return PRICE.search(" ".join(element.stripped_strings)) is not None


def labels_of(element: Element) -> set[Label]:
    labels = set(labels_in_name(element.attr("class") or ""))
    if by_id := labels_in_name(element.attr("id") or ""):
        # An id that was made from a heading names a subject, not a part of the layout.
        heading = element.select_one(HEADING_TAGS)
        subject = heading.text.lower() if heading else ""
        labels.update(label for label, word in by_id.items() if word[:6] not in subject)
    return labels


def with_text(nodes: Iterable[Node]) -> Iterator[Element]:
    return (e for e in nodes if isinstance(e, Element) and any(e.stripped_strings))


def holds(outer: Element, inner: Element) -> bool:
    return outer == inner or outer in inner.ancestors


def path_up(element: Element, root: Element) -> list[Element]:
    """Return an element and its ancestors below `root`."""
    path = cast(list[Element], [element, *element.ancestors])
    return path[: path.index(root)] if root in path else []


def before(element: Element, root: Element) -> list[Element]:
    """Return the elements that stand before one in `root`, the nearest first."""
    nodes = (node for step in path_up(element, root) for node in step.previous_siblings)
    return [node for node in nodes if isinstance(node, Element)]


def after(element: Element, root: Element) -> list[Element]:
    nodes = (node for step in path_up(element, root) for node in step.next_siblings)
    return [node for node in nodes if isinstance(node, Element)]


def beside(element: Element, root: Element) -> list[Element]:
    return [*before(element, root), *after(element, root)]


def with_caption(parts: list[Element], root: Element) -> list[Element]:
    """Widen some siblings to take in their heading, and wrappers that hold little else."""
    for wrapper in path_up(parts[0], root)[1:]:
        inside = set(parts)
        others = [node for node in wrapper.children if node not in inside]
        if size_of(*others) > MAX_CAPTION_CHARS or not all(map(_is_caption, others)):
            break
        parts = [wrapper]
    above = next(with_text(parts[0].previous_siblings), None)
    return [above, *parts] if above and _is_subheading(above) else parts


def _is_caption(node: Node) -> bool:
    if not isinstance(node, Element):
        return not node.text.strip()
    is_title = node.tag == "h1" or node.select_one("h1")
    return not is_title and (_is_subheading(node) or measure(node).mostly_links)


def _is_subheading(element: Element) -> bool:
    """Say whether an element is a heading below the title, or holds nothing else."""
    heading = element if element.matches(HEADING_TAGS) else element.select_one(HEADING_TAGS)
    return heading is not None and heading.tag != "h1" and size_of(heading) == size_of(element)


def section_of(heading: Element, root: Element) -> list[Element]:
    """Return a heading and what stands under it, up to the next heading of its rank."""
    section = [heading]
    for wrapper in path_up(heading, root)[1:]:
        if size_of(wrapper) > size_of(heading) + MAX_TRIM_CHARS:
            break
        section = [wrapper]
    peers = ", ".join(f"h{rank}" for rank in range(1, int(heading.tag[1]) + 1))
    has_text = False
    for sibling in section[0].next_siblings:
        if isinstance(sibling, Element):
            # The cards of a list may have headings of any rank.
            has_peer = sibling.matches(peers) or sibling.select_one(peers)
            if has_peer and (has_text or _is_subheading(sibling)):
                break
            section.append(sibling)
            has_text = has_text or any(sibling.stripped_strings)
    return section
