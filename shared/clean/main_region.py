"""Choosing the element that holds a page's content, and moving in what it leaves out."""

from itertools import islice

from turbohtml import Element

from shared.clean.elements import before, beside, holds, labels_of, measure, size_of, with_text
from shared.clean.labels import Label
from shared.clean.outline import Outline
from shared.clean.page_kind import PageKind
from shared.clean.suspect_elements import describes_the_subject
from shared.clean.threads import MEMBER_LINK

MAX_CANDIDATES = 50
MAX_LEAD_BLOCKS = 3  # between the title and the main region
# How much of the text a candidate must hold. The surer its markup, the less.
DECLARED_SHARE, TITLED_SHARE, UNTITLED_SHARE = 0.3, 0.7, 0.9
MAX_PROSE_LINK_SHARE = 0.2

_NAMED_AS_MAIN = "[role=main], [id]:is(#content, #main, #main-content)"
_LINKED_TITLE = f":is(h2, h3, h4) a:not({MEMBER_LINK}), a :is(h2, h3, h4)"
_HERO = "[class*=hero], [class*=page-header]"


def declared_main(mains: list[Element], body: Element) -> Element | None:
    """Return the largest <main>, if it holds the page's text."""
    if not (candidates := _candidates(mains)):
        return None
    main = candidates[0] if len(candidates) == 1 else max(candidates, key=size_of)
    is_plain = len(candidates) == 1 and main.select_one("h1") and main.select_one("p, li, pre, td")
    return main if is_plain or _holds_text(main, body, DECLARED_SHARE) else None


def likely_main(page: Outline) -> Element | None:
    """Return the #content or <article> that holds nearly all the text."""
    main = _largest(page.root.select(_NAMED_AS_MAIN), page.root)
    outer = main or page.root
    articles = [e for e in page.index.tagged["article"] if outer in e.ancestors]
    article = None if page.kind is PageKind.THREAD else _largest(articles, outer)
    if article and not any(_is_a_reply(other, article) for other in _candidates(articles)):
        return article
    return main


def _candidates(elements: list[Element]) -> list[Element]:
    return [e for e in elements[:MAX_CANDIDATES] if not e.closest("aside, nav, footer")]


def _largest(elements: list[Element], outer: Element) -> Element | None:
    if not (candidates := _candidates(elements)):
        return None
    alone = len(candidates) == 1
    best = candidates[0] if alone else max(candidates, key=size_of)
    has_title = best.select_one("h1") is not None
    if not has_title and outer.select_one("h1"):
        return None
    share = TITLED_SHARE if has_title and alone else UNTITLED_SHARE
    return best if _holds_text(best, outer, share) else None


def _holds_text(inner: Element, outer: Element, share: float) -> bool:
    size = size_of(inner)
    return size > 0 and (
        size >= share * size_of(outer) or measure(inner).unlinked > share * measure(outer).unlinked
    )


def _is_a_reply(other: Element, article: Element) -> bool:
    """Say whether another <article> is text of this page, and no teaser for another."""
    if holds(article, other) or holds(other, article):
        return False
    is_teaser = other.closest("a") or other.select_one(_LINKED_TITLE)
    return not is_teaser and not measure(other).mostly_links


def extend_main(main: Element, body: Element) -> None:
    """Move in the title and lead, an article's later sections, and a box with the price."""
    if not main.select_one("h1"):
        above = list(islice(with_text(before(main, body)), MAX_LEAD_BLOCKS))
        for count, element in enumerate(above, 1):
            if _is_title_block(element):
                for part in above[:count]:
                    main.insert(0, part)
                break
    if main.tag == "article":
        main.extend([e for e in with_text(main.next_siblings) if _continues_article(e)])
    others = list(islice(with_text(beside(main, body)), MAX_CANDIDATES))
    main.extend([e for e in others if _is_fallback(e, main) or _is_box_of_facts(e)])


def _is_box_of_facts(element: Element) -> bool:
    is_box = element.matches("aside, form") or labels_of(element) & {Label.ASIDE, Label.DETAILS}
    return bool(is_box) and describes_the_subject(element)


def _is_fallback(element: Element, main: Element) -> bool:
    """Say whether a <noscript> has the text that a script would have put in the main region."""
    return element.tag == "noscript" and measure(element).unlinked > size_of(main)


def _is_title_block(element: Element) -> bool:
    """Say whether an element has a title and a lead, and is not the site's name and motto."""
    if element.tag == "h1":
        return not element.select_one("a")
    title = element.select_one("h1:not(:has(a), a *, nav *, aside *)")
    if not title or not element.select_one("h1 + p, h1 + * p, h1 + * + p"):
        return False
    size = measure(element)
    in_masthead = title.closest("header, #header, [role=banner]") and not title.closest(_HERO)
    return not size.mostly_links and not in_masthead


def _continues_article(element: Element) -> bool:
    if not element.matches(":is(section, div):has(h2):has(p)"):
        return False
    is_prose = measure(element).link_share < MAX_PROSE_LINK_SHARE
    return is_prose and not element.select_one("form, article a img")
