"""Visitors' comments and reviews, which are not what the site says. A forum's replies are."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element

from shared.clean import markup
from shared.clean.elements import (
    before,
    has_price,
    labels_of,
    measure,
    opening,
    section_of,
    size_of,
    with_caption,
)
from shared.clean.labels import Label, label_of_heading, labels_in_name
from shared.clean.outline import Outline
from shared.clean.page_kind import PageKind

# Under the title. With less, the first "comment" is the post.
MIN_SENTENCE_CHARS, MIN_POST_CHARS = 8, 100
MAX_SECTIONS = 30
NEAR_SIBLINGS = 3

_BY_A_VISITOR = (  # what one writes in, or what says who wrote and when
    "textarea, time, [itemtype*=Comment], [itemtype*=Review], [class*=author i], [class*=avatar i],"
    " [class*=username i], [class*=-date], .date, [id^=comment-], .comment, .review"
)
_MEDIA = "figure, video, pre, p > img"
_COUNT = re.compile(r"\d+\s")
_SENTENCE_END = re.compile(r"[.!?…](?:\W|$)|[。！？]")
_NAME_SAYS = re.compile(r"\w+ (?:says|said|wrote):")


def comments(page: Outline) -> Iterator[Element]:
    """Yield what is labelled as comments, shows signs of visitors, and follows a post."""
    sections = _sections(page, Label.COMMENTS)
    single = [e for e in page.named(Label.COMMENT) if not page.holds_title(e)]
    marked = [parts[0] for parts in sections] + single[:1]
    if page.kind is PageKind.THREAD or (marked and _are_replies(marked[0], page)):
        return
    for parts in sections:
        if _is_by_visitors(parts) and _follows_a_post(parts[0], page):
            yield from with_caption(parts, page.root)
    if single and _follows_a_post(single[0], page):
        has_form = _has_form_below(single[-1])
        yield from (e for e in single if has_form or e.select_one(_BY_A_VISITOR))
    for parts in _sections(page, Label.REVIEWS):
        if page.kind is PageKind.PRODUCT or _are_reviews_of_a_product(parts, page):
            yield from with_caption(parts, page.root)


def _are_replies(first: Element, page: Outline) -> bool:
    """Say whether "comments" answer a question or a report, on a forum that does not say so."""
    if page.kind is PageKind.PRODUCT or page.root.select_one(markup.BLOG_COMMENTS):
        return False
    above = before(first, page.root)
    paragraphs = [p for block in above for p in block.select("p") or [block]]
    post = max(paragraphs, key=size_of, default=page.root)
    holders = (e for e in (post, *post.ancestors) if isinstance(e, Element))
    if any(Label.DISCUSSION in labels_of(holder) for holder in holders):
        return True
    asks = any(title.text.rstrip().endswith(("?", "？")) for title in page.titles[:1])
    return page.kind is PageKind.OTHER and (asks or bool(page.headed(Label.ANSWERS)))


def _sections(page: Outline, label: Label) -> list[list[Element]]:
    sections = [[block] for block in page.named(label)[:MAX_SECTIONS]]
    sections += [_under(heading, page) for heading in page.headed(label)[:MAX_SECTIONS]]
    return [parts for parts in sections if not page.holds_title(*parts)]


def _under(heading: Element, page: Outline) -> list[Element]:
    """Return a heading's section, or the whole box if it opens one that has a form to write in."""
    box = heading.parent
    if isinstance(box, Element) and not size_of(*heading.previous_siblings):
        is_named_alike = label_of_heading(heading.text) in labels_in_name(box.attr("id") or "")
        if is_named_alike and box.select_one("textarea"):
            return [box]
    return section_of(heading, page.root)


def _is_by_visitors(parts: list[Element]) -> bool:
    """Tell comments from a manual's section on how to write them in code."""
    marks = [mark for part in parts for mark in (part, *part.select(_BY_A_VISITOR))]
    if any(mark.matches(_BY_A_VISITOR) and not mark.closest("pre, code") for mark in marks):
        return True
    if any(part.select_one("pre, code") for part in parts):
        return False
    if _has_form_below(parts[-1]) or any(_NAME_SAYS.search(opening(part)) for part in parts):
        return True
    # Under a numbered heading of the author's own, a paragraph follows.
    is_counted = _COUNT.match(opening(parts[0], 1)) is not None
    return is_counted and not any(part.tag in ("p", "pre") for part in parts[1:2])


def _has_form_below(element: Element) -> bool:
    below = islice(element.next_siblings, NEAR_SIBLINGS)
    return any(isinstance(e, Element) and e.select_one("textarea") for e in below)


def _follows_a_post(first: Element, page: Outline) -> bool:
    above = before(first, page.root)
    if page.title:
        masthead = set(before(page.title, page.root))
        above = [element for element in above if element not in masthead]
    chars = measure(*above).unlinked - measure(*page.titles[:1]).unlinked
    if page.kind is PageKind.ARTICLE or chars >= MIN_POST_CHARS:
        return True
    text = " ".join(map(opening, above)).replace(opening(page.title) if page.title else "", "")
    is_shown = any(e.matches(_MEDIA) or e.select_one(_MEDIA) for e in above)
    return is_shown or (chars >= MIN_SENTENCE_CHARS and bool(_SENTENCE_END.search(text)))


def _are_reviews_of_a_product(parts: list[Element], page: Outline) -> bool:
    is_headed = label_of_heading(opening(parts[0], 1)) is Label.REVIEWS
    is_labelled_twice = is_headed or _is_by_visitors(parts)
    return is_labelled_twice and any(map(has_price, before(parts[0], page.root)))
