"""Visitors' comments and reviews, which are not what the site says. A forum's replies are."""

import re
from collections.abc import Iterator

from turbohtml import Element

from shared.clean.elements import before, has_price, measure, opening, section_of, with_caption
from shared.clean.labels import Label, label_of_heading
from shared.clean.outline import Outline
from shared.clean.page_kind import PageKind

MIN_POST_CHARS = 10  # under the title. With less, the first "comment" is the post
MAX_SECTIONS = 30

_BY_A_VISITOR = (  # what one writes in, or what says who wrote and when
    "textarea, time, [itemtype*=Comment], [itemtype*=Review], [class*=author i], [class*=avatar i],"
    " [class*=user i], [class*=date i], [id^=comment-], .comment, .review"
)
_NAME_SAYS = re.compile(r"\w+ (?:says|said|wrote):")


def comments(page: Outline) -> Iterator[Element]:
    """Yield what is labelled as comments, shows signs of visitors, and follows a post."""
    if page.kind is PageKind.THREAD:
        return
    for parts in _sections(page, Label.COMMENTS, Label.COMMENT_COUNT):
        if _is_by_visitors(parts) and _follows_a_post(parts[0], page):
            yield from with_caption(parts, page.root)
    for parts in _sections(page, Label.REVIEWS):
        if page.kind is PageKind.PRODUCT or _are_reviews_of_a_product(parts, page):
            yield from with_caption(parts, page.root)


def _sections(page: Outline, *labels: Label) -> list[list[Element]]:
    sections = [[block] for block in page.named(*labels)[:MAX_SECTIONS]]
    sections += [section_of(heading, page.root) for heading in page.headed(*labels)[:MAX_SECTIONS]]
    return [parts for parts in sections if not page.holds_title(*parts)]


def _is_by_visitors(parts: list[Element]) -> bool:
    """Tell comments from a manual's section on how to write them in code."""
    marks = [mark for part in parts for mark in (part, *part.select(_BY_A_VISITOR))]
    if any(mark.matches(_BY_A_VISITOR) and not mark.closest("pre, code") for mark in marks):
        return True
    is_counted = label_of_heading(opening(parts[0], 1)) is Label.COMMENT_COUNT
    has_steps = any(part.matches("p, pre, ol") for part in parts[1:])
    return (is_counted and not has_steps) or any(_NAME_SAYS.search(opening(p)) for p in parts)


def _follows_a_post(first: Element, page: Outline) -> bool:
    above = before(first, page.root)
    if page.title:
        masthead = set(before(page.title, page.root))
        above = [element for element in above if element not in masthead]
    post_chars = measure(*above).unlinked - measure(*page.titles[:1]).unlinked
    return page.kind is PageKind.ARTICLE or post_chars >= MIN_POST_CHARS


def _are_reviews_of_a_product(parts: list[Element], page: Outline) -> bool:
    is_headed = label_of_heading(opening(parts[0], 1)) is Label.REVIEWS
    is_labelled_twice = is_headed or _is_by_visitors(parts)
    return is_labelled_twice and any(map(has_price, before(parts[0], page.root)))
