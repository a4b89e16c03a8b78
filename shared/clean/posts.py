"""The frame that a forum repeats around each post, found by comparing a thread's posts.

The posts' text stands in elements of one kind, which have more prose than any other. What stands
beside them at one place in every post, and nowhere has a sentence, is the frame.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Element, Node, Text

from shared.clean.elements import has_price, holds, path_up, size_of, with_text
from shared.clean.line_features import without_dates
from shared.clean.markdown import HEADING_TAGS
from shared.clean.outline import MAX_FOUND, Outline
from shared.clean.page_kind import PageKind
from shared.clean.text import count_words, words
from shared.clean.threads import MAX_POSTS, MAX_PROFILE_CHARS, MEMBER_LINK

MAX_LABEL_WORDS = 7
MAX_INITIALS = 2
MAX_PARTS = 20  # beside one post's text

_HOLDER = ":is(div, article, section, td, dd, li[class]):not(blockquote *)"
_PLAIN_NAME = re.compile(r"[\w-]+")  # of a class, which is safe to put in a selector
_AVATAR = f"[class*=avatar i], {MEMBER_LINK}"
_VERDICT = re.compile(r"accepted|solution|solved|best answer", re.IGNORECASE)
_FILLER = {"", "on", "at", "by", "posted", "wrote", "said", "says", "ago", "today", "yesterday"}

_Place = tuple[str, str]  # tag and first class


class _Part(NamedTuple):
    """Something beside a post's text."""

    element: Element
    author: Element  # the link with the name of the post's author


def post_frames(page: Outline) -> Iterator[Node]:
    if page.kind is not PageKind.THREAD:
        return
    posts = [parts for parts in _beside_each_text(page) if parts]
    places: defaultdict[_Place, list[_Part]] = defaultdict(list)
    for part in (part for parts in posts for part in parts):
        places[_place(part.element)].append(part)
    for parts in places.values():
        if len({part.author for part in parts}) == len(posts) and _is_frame(parts):
            labels = Counter(_wording(a) for part in parts for a in part.element.select("a[href]"))
            for part in parts:
                yield from _all_but(_worth_keeping(part, labels), part.element)


def _place(element: Element) -> _Place:
    return element.tag, (element.attr("class") or "").strip().partition(" ")[0]


def _wording(element: Element) -> str:
    return without_dates(words(" ".join(element.stripped_strings)))


def _texts(root: Element) -> list[Element]:
    """Return the element that holds each post's text."""
    direct: Counter[Node | None] = Counter()
    for piece in root.select("p, br")[:MAX_FOUND]:
        text = piece if piece.tag == "p" else piece.previous_sibling
        direct[piece.parent] += size_of(text) if text else 0
    prose: Counter[_Place] = Counter()
    for parent, size in direct.items():
        if isinstance(parent, Element) and (holder := parent.closest(_HOLDER)):
            prose[_place(holder)] += size
    tag, name = max(prose, key=prose.__getitem__, default=("", ""))
    alike = root.select(f"{tag}[class~='{name}']") if _PLAIN_NAME.fullmatch(name) else []
    return [element for element in alike if _place(element) == (tag, name)]


def _beside_each_text(page: Outline) -> Iterator[list[_Part]]:
    """A post is the widest element that holds one text, and neither another nor the title."""
    texts = _texts(page.root)[:MAX_POSTS]
    held = Counter(holder for each in (*texts, *page.titles[:1]) for holder in each.ancestors)
    for text in texts:
        steps = [step for step in path_up(text, page.root) if held[step] <= 1][:-1]
        beside = [
            node
            for step in steps
            for node in (*reversed(list(step.previous_siblings)), *step.next_siblings)
            if isinstance(node, Element) and (node.text.strip() or _has_image(node))
        ][:MAX_PARTS]
        links = (link for e in beside for link in (e, *e.select("a")) if link.matches(MEMBER_LINK))
        if author := next((a for a in with_text(links) if size_of(a) > MAX_INITIALS), None):
            yield [_Part(element, author) for element in beside]


def _has_image(element: Element) -> bool:
    return element.tag == "img" or element.select_one("img") is not None


def _is_frame(parts: list[_Part]) -> bool:
    """Say whether a place has only dates and initials, the author, or always the same words."""
    elements = [part.element for part in parts]
    if not all(map(_is_labels, elements)):
        return False
    if all(map(_says_nothing, parts)):
        return True
    has_author = all(holds(*part) for part in parts)
    wordings = set(map(_wording, elements))
    is_stock = len(wordings) == 1 and all(wordings)
    return len({part.author for part in parts}) > 1 and (has_author or is_stock)


def _is_labels(element: Element) -> bool:
    if size_of(element) > MAX_PROFILE_CHARS or has_price(element):
        return False
    is_quoted = element.tag in ("pre", "blockquote") or element.select_one("pre, code, blockquote")
    lengths = (count_words(words(text)) for text in element.stripped_strings)
    return not is_quoted and all(length <= MAX_LABEL_WORDS for length in lengths)


def _says_nothing(part: _Part) -> bool:
    """Say whether a part is an avatar, or has only a date beside the author's name."""
    if not part.element.text.strip():
        return bool(part.element.matches(_AVATAR) or part.element.select_one(_AVATAR))
    rest = set(_wording(part.element).split()) - set(words(part.author.text).split())
    return rest <= _FILLER or size_of(part.element) <= MAX_INITIALS


def _worth_keeping(part: _Part, labels: Counter[str]) -> list[Node]:
    """Return the author's name, and what is this post's own: a subject, a file or a verdict."""
    element, author = part
    links = [a for a in element.select("a[href]") if not a.matches(MEMBER_LINK)]
    if any(_wording(a) not in _FILLER and labels[_wording(a)] == 1 for a in links):
        return [element]
    subjects = [e for e in (element, *element.select(HEADING_TAGS)) if e.matches(HEADING_TAGS)]
    nodes = element.descendants if _VERDICT.search(element.text) else ()
    verdicts = [node for node in nodes if isinstance(node, Text) and _VERDICT.search(node.data)]
    return [author, *(e for e in subjects if not holds(e, author)), *verdicts]


def _all_but(kept: list[Node], node: Node) -> Iterator[Node]:
    if node in kept:
        return
    if isinstance(node, Element) and any(node in each.ancestors for each in kept):
        yield from (part for child in node.children for part in _all_but(kept, child))
    else:
        yield node
