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

_INSIDE_TEXT = "p, blockquote, blockquote *, li:not([class]), ul, ol, span, a, b, i, em, strong"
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
    prose: Counter[_Place] = Counter()
    for piece in root.select("p, br")[:MAX_FOUND]:
        holder = next((e for e in path_up(piece, root) if e != piece and _is_holder(e)), None)
        if holder:
            prose[_place(holder)] += size_of(piece, *filter(None, [_text_before(piece)]))
    best = max(prose, key=prose.__getitem__, default=("", ""))
    return [e for e in root.iter_elements(best[0]) if _place(e) == best] if best[1] else []


def _is_holder(element: Element) -> bool:
    return not element.matches(_INSIDE_TEXT)


def _text_before(element: Element) -> Text | None:
    return node if isinstance(node := element.previous_sibling, Text) else None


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
            if isinstance(node, Element)
        ][:MAX_PARTS]
        links = (link for e in beside for link in (e, *e.select("a")) if link.matches(MEMBER_LINK))
        if author := next((a for a in with_text(links) if size_of(a) > MAX_INITIALS), None):
            yield [_Part(element, author) for element in beside]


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
    longest = max(map(count_words, map(words, element.stripped_strings)), default=0)
    is_quoted = element.matches("pre, blockquote") or element.select_one("pre, code, blockquote")
    return longest <= MAX_LABEL_WORDS and not is_quoted


def _says_nothing(part: _Part) -> bool:
    """Say whether a part is an avatar, or has only a date beside the author's name."""
    if part.element.select_one("img") and not part.element.text.strip():
        return part.element.select_one(f"[class*=avatar i], {MEMBER_LINK}") is not None
    rest = set(_wording(part.element).split()) - set(words(part.author.text).split())
    return rest <= _FILLER or size_of(part.element) <= MAX_INITIALS


def _worth_keeping(part: _Part, labels: Counter[str]) -> list[Node]:
    """Return the author's name, and what is this post's own: a subject, a file or a verdict."""
    element, author = part
    links = [a for a in element.select("a[href]") if not a.matches(MEMBER_LINK)]
    if any(_wording(a) not in _FILLER and labels[_wording(a)] == 1 for a in links):
        return [element]
    subjects = [e for e in (element, *element.select(HEADING_TAGS)) if e.matches(HEADING_TAGS)]
    texts = [node for node in element.descendants if isinstance(node, Text)]
    verdicts = [text for text in texts if _VERDICT.search(text.data)]
    return [author, *(e for e in subjects if not holds(e, author)), *verdicts]


def _all_but(kept: list[Node], node: Node) -> Iterator[Node]:
    if node in kept:
        return
    if isinstance(node, Element) and any(node in each.ancestors for each in kept):
        yield from (part for child in node.children for part in _all_but(kept, child))
    else:
        yield node
