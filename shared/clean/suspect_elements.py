"""Elements whose tag, role or name suggests boilerplate, and whether they are.

That is only a suspicion: `sidebar` also names a box in a chapter, and `share-price` a fact. The
element's links, wording or fields must agree before it goes.
"""

import re
from itertools import islice

from turbohtml import Element

from shared.clean import markup
from shared.clean.elements import (
    Size,
    after,
    has_price,
    labels_of,
    measure,
    opening,
    size_of,
    with_text,
)
from shared.clean.labels import Label, label_of_heading
from shared.clean.line_features import features
from shared.clean.markdown import HEADING_TAGS
from shared.clean.outline import IN_CONTENT, Outline, is_site_name
from shared.clean.prices import BUY, PRICE, SOLD_OUT

MAX_SUSPECTS = 3000
FEW_CHARS = 160  # outside links
SHORT_CHARS = 320
MAX_PROMPT_CHARS = 640
MAX_MENU_SHARE = 0.4  # of the main region. A larger "menu" may be what the page lists
MAX_MENU_LABEL_CHARS = 30
NEAR_SIBLINGS = 8

# What each kind of suspect is called in `sitekb explain`. Of several labels, the first counts.
RULES = {
    Label.CONTENTS: "contents list",  # goes if its links all point into the page
    Label.NAVIGATION: "navigation",  # goes if it is links, or a few words around some
    Label.FOOTER: "footer",  # goes as a prompt does, or if it is outside the content
    Label.ASIDE: "aside",  # the same
    Label.PROMPT: "prompt",  # goes if it is links, or asks something of the reader
    Label.OTHER_PAGES: "other pages",  # the same
    Label.FILTERS: "filters",  # goes if it is links or has fields
    Label.MENU: "menu",  # goes only if it is links
}
_LANDMARKS = {
    **dict.fromkeys(["nav", "header", "navigation", "banner", "search"], Label.NAVIGATION),
    **dict.fromkeys(["footer", "contentinfo"], Label.FOOTER),
    **dict.fromkeys(["aside", "complementary", "dialog", "alertdialog"], Label.ASIDE),
    **dict.fromkeys(["menu", "menubar", "toolbar"], Label.MENU),
    "form": Label.PROMPT,
}
_MARKED = "nav, header, footer, aside, dialog, form, search, [role]"
_TRANSLATION = "a[hreflang] + a[hreflang]"  # such links say what they are, in any language
_NOTES = "[class*=footnote], [id*=footnote], [role=doc-endnotes]"
_ASKS = re.compile(
    r"(?:^|[.!?] )\W*(?:share (?:this|on|it|with|via)|follow (?:us|me)|subscribe (?:to|now|for)"
    r"|sign up|join (?:our|the|us)|stay (?:up|in|connected)|advertisement|sponsored"
    r"|about the author|written by)|your inbox|^share\W*$",
    re.IGNORECASE,
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DATE_OR_PERIOD = re.compile(
    rf"\b\d\d?(?:st|nd|rd|th)? {_MONTH}\b|\b{_MONTH} \d\d?(?:st|nd|rd|th)?\b|\d{{4}}-\d\d-\d\d"
    r"|\b(?:\d+|two|three|six|twelve) (?:working |business )?(?:day|week|month|year)s\b",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"\d ?(?:%|[a-z]{2})")
_PARTICULARS = re.compile(r"date|when|where|venue|deadline|duration|salary|price", re.IGNORECASE)
_MARKS_A_PRICE = (
    "[itemprop=price], .price, form:is([action*=cart i], [action*=basket i], [class*=cart i])"
)


def suspects(page: Outline) -> list[tuple[Element, Label]]:
    """Return each suspect, with the kind of boilerplate that it may be."""
    marked = page.root.select(f"{_MARKED}, {_TRANSLATION}")
    found = [(element, _by_landmark(element)) for element in marked]
    found += [(element, _by_name(element)) for element in page.named(*RULES)]
    switchers = [element.parent for element in marked if element.matches(_TRANSLATION)]
    found += [(each, Label.NAVIGATION) for each in switchers if isinstance(each, Element)]
    return [(element, label) for element, label in dict.fromkeys(found) if label][:MAX_SUSPECTS]


def _by_landmark(element: Element) -> Label | None:
    if element.tag in ("header", "aside") and element.closest(IN_CONTENT):
        return Label.MENU if element.tag == "header" else Label.PROMPT  # a title, or a note
    if element.tag == "footer" and element.closest("article, .card"):
        return Label.MENU
    if element.tag == "footer" and element.closest(f"blockquote, figure, {_NOTES}"):
        return None
    return _LANDMARKS.get(element.attr("role") or element.tag)


def _by_name(element: Element) -> Label | None:
    labels = labels_of(element)
    label = next((each for each in RULES if each in labels), None)
    return Label.MENU if label is Label.FOOTER and Label.NOTES in labels else label


def is_plain_menu(nav: Element) -> bool:
    """Say whether a <nav> is boilerplate whatever the rest of the page is like."""
    return not (_follows(nav, HEADING_TAGS) or nav.select_one("h1, pre, main, article, [role=tab]"))


def describes_the_subject(element: Element) -> bool:
    """Say whether a box gives the price or the details of what the page is about."""
    labels = labels_of(element)
    is_visitors_cart = Label.CART in labels and element.tag != "form"
    has_facts = (
        Label.DETAILS in {*labels, label_of_heading(opening(element, 1))}
        or any(_PARTICULARS.match(opening(term)) for term in element.select("dt"))
        or (not is_visitors_cart and _is_an_offer(element))
    )
    is_in_frame = element.closest("header, footer, nav, dialog") is not None
    if not has_facts or is_in_frame:
        return False
    return not measure(element).mostly_links or _has_one_price_of_its_own(element)


def _has_one_price_of_its_own(element: Element) -> bool:
    prices = PRICE.findall(" ".join(element.stripped_strings))
    is_teaser = element.select_one("a img") or any(map(has_price, element.select("a")))
    return len(prices) == 1 and not is_teaser


def _is_an_offer(element: Element) -> bool:
    is_marked = element.matches(_MARKS_A_PRICE) or element.select_one(_MARKS_A_PRICE)
    can_buy = sum(bool(BUY.search(button.text)) for button in element.select("button")) == 1
    return bool(is_marked or can_buy) and has_price(element)


def is_boilerplate(element: Element, label: Label, page: Outline) -> bool:
    if element.closest("pre, code") or element.select_one("pre"):
        return False
    if page.has_main and _is_tabs(element):
        return False  # which system each panel is for
    is_box = label not in (Label.CONTENTS, Label.NAVIGATION, Label.MENU)
    if is_box and _is_worded_as_boilerplate(element):
        return True
    size = measure(element)
    goes = _box_goes(element, label, size, page) if is_box else _links_go(element, label, size)
    return goes and not _is_the_content(element, size, page)


def with_its_caption(element: Element, page: Outline) -> list[Element]:
    """Return a form with the heading that stands over nothing else, or any other suspect alone."""
    is_form = element.tag == "form" and element in page.index.asks_for_contact
    if is_form and not size_of(*element.next_siblings):
        above = next(with_text(element.previous_siblings), None)
        if above and above.matches("h2, h3, h4, h5, h6") and not _states_terms(above):
            return [above, element]
    return [element]


def _links_go(element: Element, label: Label, size: Size) -> bool:
    if label is Label.CONTENTS:
        links = [link.attr("href") or "" for link in element.select("a[href]")]
        return size.mostly_links and bool(links) and all(href.startswith("#") for href in links)
    if label is Label.NAVIGATION:
        has_few_words = size.unlinked < FEW_CHARS and element.select_one("a[href]") is not None
        return size.mostly_links or element.tag in ("nav", "header") or has_few_words
    if element.matches(markup.TEXINFO_MENU) and _follows(element, f"p, {HEADING_TAGS}"):
        return False  # a chapter's list of its sections
    if element.matches("[role=alert]") or _is_a_price_list(element):
        return False
    return size.mostly_links and not element.select_one(f"{HEADING_TAGS}, {markup.DOCBOOK_TITLE}")


def _is_a_price_list(element: Element) -> bool:
    """Such as a restaurant's menu."""
    links = element.select("a[href]")
    return len(links) > 1 and all(map(has_price, links))


def _box_goes(element: Element, label: Label, size: Size, page: Outline) -> bool:
    if element.tag == "table" or describes_the_subject(element):
        return False
    if label is Label.FILTERS:
        is_links = size.mostly_links and not element.select_one(HEADING_TAGS)
        return is_links or element in page.index.holds_field
    if label in (Label.FOOTER, Label.ASIDE) and _is_outside_the_content(element, label, page):
        is_minor = size.unlinked < max(SHORT_CHARS, page.size.unlinked / 2)
        return is_minor or element.matches("footer, aside")
    if size.mostly_links:
        return not element.matches("[role=alert]")
    return _is_a_prompt(element, size, page) and not _states_terms(element)


def _states_terms(element: Element) -> bool:
    """Say whether a box has a price, a deadline or the like, whatever it asks of the reader."""
    text = " ".join(element.stripped_strings)
    return bool(has_price(element) or _DATE_OR_PERIOD.search(text) or SOLD_OUT.search(text))


def _is_outside_the_content(element: Element, label: Label, page: Outline) -> bool:
    if not page.has_main:
        return label is Label.FOOTER or element.tag == "aside" or not _among_paragraphs(element)
    # The site's footer, in a main region that is the whole page.
    has_links = len(element.select("a[href]")) > 1 and not has_price(element)
    return label is Label.FOOTER and has_links and not size_of(*after(element, page.root))


def _is_a_prompt(element: Element, size: Size, page: Outline) -> bool:
    """Say whether an element asks the reader to do something. Beside a figure, a button may not."""
    if element in page.index.holds_field:  # a calculator or a choice of plans has figures
        return element in page.index.asks_for_contact or not _FIGURE.search(element.text)
    if size.unlinked > MAX_PROMPT_CHARS or "%" in element.text:
        return False
    if _ASKS.search(opening(element, 20)):
        return True
    if any(map(str.isdigit, element.text)) or element.select_one("table, dl"):
        return False
    is_poster = element.select_one("img") and element.select_one("a[href]")
    has_button = element in page.index.holds_button and size.unlinked < SHORT_CHARS
    return bool(is_poster or has_button)


def _is_tabs(element: Element) -> bool:
    holds_tabs = element.select_one(":scope > :is([role=tablist], [role=tab])")
    is_strip = holds_tabs or element.closest(markup.TABS)
    return bool(is_strip) and not element.select_one("a[href]:not([href^='#'])")


def _is_worded_as_boilerplate(element: Element) -> bool:
    line = features(opening(element, 20))
    if not line.surely_boilerplate or element.select_one("h1, h2"):
        return False
    # A banner has something to click. A policy has not, and gives terms.
    return not line.banner or bool(element.select_one("a, button")) or not _states_terms(element)


def _is_the_content(element: Element, size: Size, page: Outline) -> bool:
    if any(not is_site_name(title) for title in element.select("h1")[:3]):
        return True
    if element.matches("footer, aside, header > *"):
        return False
    if element.tag != "nav":
        if size.unlinked > FEW_CHARS and size.unlinked > page.size.unlinked / 2:
            return True
        is_large = page.has_main and size.total > MAX_MENU_SHARE * page.size.total
        if is_large and _is_a_catalogue(element, size):
            return True
    # A landing page: its list of links is all that stands under its title.
    return (
        _follows(element, HEADING_TAGS if page.has_main else "h1")
        and all(
            not e.text.strip() or (isinstance(e, Element) and e.matches("footer, nav"))
            for e in islice(element.next_siblings, NEAR_SIBLINGS)
        )
        and size.total > page.size.total / 2
    )


def _is_a_catalogue(element: Element, size: Size) -> bool:
    """Say whether links come with prices or have long labels, as a menu's do not."""
    links = len(element.select("a[href]"))
    return links > 2 and (has_price(element) or size.total > links * MAX_MENU_LABEL_CHARS)


def _follows(element: Element, selector: str) -> bool:
    near = islice(element.previous_siblings, NEAR_SIBLINGS)
    return any(isinstance(e, Element) and e.matches(selector) for e in near)


def _among_paragraphs(element: Element) -> bool:
    if element.closest(markup.DOCBOOK_SECTION) or element.matches("section > *"):
        return True
    prose = f"p, pre, {HEADING_TAGS}"
    below = islice(element.next_siblings, NEAR_SIBLINGS)
    return _follows(element, prose) or any(
        isinstance(e, Element) and e.matches(prose) for e in below
    )
