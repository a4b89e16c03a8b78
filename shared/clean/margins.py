"""What stands in the margins of the content: above its title, or beside an article."""

from collections.abc import Iterator

from turbohtml import Element

from shared.clean.elements import (
    before,
    beside,
    has_price,
    measure,
    path_up,
    section_of,
    size_of,
    with_text,
)
from shared.clean.hidden_text import has_no_opener
from shared.clean.labels import Label
from shared.clean.outline import Outline
from shared.clean.page_kind import PageKind
from shared.clean.suspect_elements import describes_the_subject

MAX_SHARE_ABOVE_TITLE = 0.4  # of the page's unlinked text. With more, the <h1> is no title
CONTENT_SHARE = 0.7  # of the text from the title on, that the content's wrapper holds
MIN_MENU_LINKS = 10
MIN_LINK_SHARE = 0.3
MAX_INVITATION_CHARS = 400  # with a link
MAX_FORM_CHARS = 1000
MIN_BIOGRAPHY_CHARS, MAX_BIOGRAPHY_CHARS = 70, 1200

_PROSE = "p, ul, ol, dl, h2, h3, h4, pre, table, figure, blockquote"


def above_the_title(page: Outline) -> Iterator[Element]:
    """Yield pictures and links, and on a page with no main region the site's masthead."""
    if not page.title or not (above := before(page.title, page.root)):
        return
    unlinked = measure(*above).unlinked
    if unlinked and unlinked > MAX_SHARE_ABOVE_TITLE * page.size.unlinked:
        return
    is_sure = len(page.titles) == 1  # several <h1> head sections, and text may come before them
    has_introduction = page.has_main and unlinked > 0 and not is_sure
    masthead = _masthead(page, page.title, unlinked) if unlinked and is_sure else set()
    for element in above:
        if has_introduction and element.matches(f"a, {_PROSE}"):
            continue
        is_menu = measure(element).mostly_links or (
            is_sure and not page.has_main and len(element.select("a[href]")) >= MIN_MENU_LINKS
        )
        is_content = element.select_one("pre") or describes_the_subject(element)
        if (is_menu or element in masthead) and not is_content:
            yield element
        else:
            yield from element.select("img")


def hidden_above_the_title(page: Outline) -> Iterator[Element]:
    """Yield what waits there for a script to show it, such as a search panel or a notice."""
    titles = page.tagged("h1")  # also one with links, such as the parts of a dotted name
    for element in before(titles[0], page.root) if len(titles) == 1 else ():
        is_panel = has_no_opener(element) and size_of(element) <= MAX_FORM_CHARS
        if is_panel and not (has_price(element) or element.select_one("pre, table, dl, time")):
            yield element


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


def about_the_author(page: Outline) -> Iterator[Element]:
    """Yield a biography in an article. A byline is shorter or has the date, and stays."""
    if page.kind is not PageKind.ARTICLE:
        return
    sections = [[block] for block in page.named(Label.AUTHOR)]
    sections += [section_of(heading, page.root) for heading in page.headed(Label.AUTHOR)]
    for parts in sections:
        is_biography = MIN_BIOGRAPHY_CHARS <= size_of(*parts) <= MAX_BIOGRAPHY_CHARS
        has_date = any(part.select_one("time") for part in parts)
        if is_biography and not has_date and not page.holds_title(*parts):
            yield from parts
