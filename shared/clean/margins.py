"""Blocks that have no telling name, and stand above the title or beside the article."""

from collections.abc import Iterator

from turbohtml import Element

from shared.clean.elements import before, beside, has_price, measure, path_up, with_text
from shared.clean.outline import Outline
from shared.clean.suspect_elements import describes_the_subject

MAX_SHARE_ABOVE_TITLE = 0.4  # of the page's unlinked text. With more, the <h1> is no title
CONTENT_SHARE = 0.7  # of the text from the title on, that the content's wrapper holds
MIN_MENU_LINKS = 10
MIN_LINK_SHARE = 0.3
MAX_INVITATION_CHARS = 400  # with a link
MAX_FORM_CHARS = 1000

_PROSE = "p, ul, ol, dl, h2, h3, h4, pre, table, figure, blockquote"


def above_the_title(page: Outline) -> Iterator[Element]:
    """Yield pictures and links, and on a page with no main region the site's masthead."""
    if not page.title or not (above := before(page.title, page.root)):
        return
    unlinked = measure(*above).unlinked
    if unlinked and unlinked > MAX_SHARE_ABOVE_TITLE * page.size.unlinked:
        return
    is_sure = len(page.titles) == 1  # several <h1> head sections, and text may come before them
    masthead = _masthead(page, page.title, unlinked) if unlinked and is_sure else set()
    for element in above:
        is_menu = measure(element).mostly_links or (
            is_sure and not page.has_main and len(element.select("a[href]")) >= MIN_MENU_LINKS
        )
        is_content = element.select_one("pre") or describes_the_subject(element)
        if (is_menu or element in masthead) and not is_content:
            yield element
        else:
            yield from element.select("img")


def _masthead(page: Outline, title: Element, chars_above: int) -> set[Element]:
    """Return what stands before the wrapper of the title and its text."""
    needed = CONTENT_SHARE * (page.size.unlinked - chars_above)
    wrappers = [] if page.has_main else path_up(title, page.root)[1:]
    wrapper = next((e for e in wrappers if measure(e).unlinked >= needed), None)
    return set(before(wrapper, page.root)) if wrapper else set()


def beside_the_article(page: Outline) -> Iterator[Element]:
    """Yield what links away or asks for something, outside the element that holds the prose."""
    if not (body := page.article_body):
        return
    for element in with_text(beside(body, page.root)):
        if page.holds_title(element) or element.matches(_PROSE) or element.select_one("pre, table"):
            continue
        size = measure(element)
        invites = size.total < MAX_INVITATION_CHARS and size.unlinked < size.total
        asks = size.total < MAX_FORM_CHARS and element in page.index.holds_field
        states_a_fact = has_price(element) or element.select_one("time, dl")
        if size.link_share >= MIN_LINK_SHARE or ((invites or asks) and not states_a_fact):
            yield element
