"""Cards and lists that advertise other pages, such as "You may also like" under a product.

The same cards are the content of a category page or a team grid. So they go only if their label
says that they are other things, or if the page has a subject of its own that they follow.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from urllib.parse import urlsplit

from turbohtml import Element, Node

from shared.clean.elements import (
    after,
    before,
    has_price,
    holds,
    measure,
    opening,
    path_up,
    section_of,
    size_of,
    with_caption,
    with_text,
)
from shared.clean.labels import Label
from shared.clean.line_features import AUTHORS_CAPTION
from shared.clean.markdown import HEADING_TAGS
from shared.clean.outline import Outline
from shared.clean.page_kind import PageKind
from shared.clean.prices import BUY, PRICE
from shared.clean.text import words

MIN_CARDS = 2
MAX_CARD_CHARS = 600
MAX_CARD_DEPTH = 8  # from a card to its link
MAX_LISTS = 30
MIN_LINK_SHARE = 0.3  # of a labelled list that has no cards
LIST_SHARE = 0.7  # of the text of a page that is a list
FEW_PRODUCTS = 6  # in one list. A longer one may be a category's
MAX_CHARS_BELOW = 300  # a list that ends the page
MAX_PRICE_CHARS = 30  # of a line that is a price, and not a sentence with one
MAX_PRICE_DISTANCE = 200  # from the top, in pieces of text or in elements

_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|svg)\b", re.IGNORECASE)
_NOT_A_CARD = f"{HEADING_TAGS}, p, tr"
_FOOTER = "footer, aside, [class*=footer], [id*=footer]"
_DESCRIPTION = "p, table, dl"
_NO_OWN_PRICE = f"a, label, pre, code, {HEADING_TAGS}, [class*=filter], [class*=facet]"

_Cards = list[Element]


def other_pages(page: Outline) -> Iterator[Element]:
    headings, blocks = _captions(page), page.named(Label.OTHER_PAGES)[:MAX_LISTS]
    offers = list(filter(None, (_own_price(page), _cart_button(page))))
    if not (headings or blocks or offers or page.kind is not PageKind.OTHER):
        return
    lists = _card_lists(page, any_link=bool(offers))
    holds_cards = {holder for cards in lists for holder in path_up(cards[0], page.root)}
    # On a category page, the first price or button is the first card's.
    in_lists = {card for cards in lists for card in cards}
    is_for_sale = any(in_lists.isdisjoint((offer, *offer.ancestors)) for offer in offers)

    labelled = [[block] for block in blocks if block in holds_cards]
    for heading in headings:
        section = section_of(heading, page.root)
        if holds_cards.intersection(section) or _is_links_or_prices(section[1:]):
            labelled.append(section)
    for cards in lists:
        parts = with_caption(cards, page.root)
        if any(holds(parts[0], heading) for heading in headings):
            labelled.append(parts)
        elif _follow_a_product(cards, is_for_sale, page) or _follow_an_article(cards, page):
            yield from parts
    for parts in labelled:
        if not _is_the_content(parts, page):
            yield from with_caption(parts, page.root)


def _captions(page: Outline) -> list[Element]:
    """In a manual, "Related topics" is the author's advice. Teasers there have pictures."""
    further = page.headed(Label.FURTHER_READING)[:MAX_LISTS]
    if page.kind is PageKind.OTHER:
        further = [e for e in further if _are_teasers(section_of(e, page.root))]
    return [*page.headed(Label.OTHER_PAGES), *further][:MAX_LISTS]


def _are_teasers(parts: list[Element]) -> bool:
    """With prices as well, "Featured products" are what a shop's page is there for."""
    pictures = sum(len(part.select("img, figure:not(:has(img))")) for part in parts)
    return pictures >= MIN_CARDS and not any(map(has_price, parts))


def _card_lists(page: Outline, any_link: bool) -> list[_Cards]:
    """Return each run of short, like siblings whose title or picture links to another page."""
    titles = [*page.index.subheadings, *page.index.tagged["img"]]
    links = page.root.select("a[href]") if any_link else filter(None, map(_link_of, titles))
    siblings: defaultdict[tuple[Node | None, str], dict[Element, str]] = defaultdict(dict)
    for link in links:
        if path := _other_path(link.attr("href") or "", page.url):
            for step in path_up(link, page.root)[:MAX_CARD_DEPTH]:
                siblings[step.parent, step.tag].setdefault(step, path)
    runs = (list(cards) for cards in siblings.values() if len(set(cards.values())) >= MIN_CARDS)
    lists = (cards for cards in runs if all(_is_card(card, page) for card in cards))
    return list(islice(lists, MAX_LISTS))


def _link_of(title: Element) -> Element | None:
    link = title.closest("a[href]") or title.select_one("a[href]")
    return link if link and size_of(link) >= size_of(title) else None


def _other_path(href: str, url: str) -> str:
    """Return where a link leads, unless to another site, a picture or a variant of this page."""
    own = urlsplit(url)
    path = href.partition("#")[0]
    if "//" in path[:8]:
        host, _, path = path.partition("//")[2].partition("/")
        path = f"/{path}" if host.removeprefix("www.") == own.netloc.removeprefix("www.") else ""
    is_variant = path.partition("?")[0] in ("", own.path) and not own.query
    return "" if is_variant or _PICTURE.search(path) else path


def _is_card(element: Element, page: Outline) -> bool:
    is_short = 0 < size_of(element) <= MAX_CARD_CHARS
    return is_short and not element.matches(_NOT_A_CARD) and not page.holds_title(element)


def _is_links_or_prices(parts: list[Element]) -> bool:
    return _count_prices(*parts) >= MIN_CARDS or measure(*parts).link_share >= MIN_LINK_SHARE


def _count_prices(*parts: Element) -> int:
    return sum(len(PRICE.findall(" ".join(part.stripped_strings))) for part in parts)


def _is_the_content(parts: list[Element], page: Outline) -> bool:
    has_only_the_title_above = size_of(*before(parts[0], page.root)) <= size_of(*page.titles[:1])
    # A forum's own pages list topics, under headings such as "Latest topics".
    lists_topics = page.kind is PageKind.THREAD and size_of(*parts) > LIST_SHARE * page.size.total
    return has_only_the_title_above or lists_topics or page.holds_title(*parts)


def _own_price(page: Outline) -> Element | None:
    """Return the first price that stands alone under the title, and is not a filter's."""
    if not page.title:
        return None
    top = opening(page.root, MAX_PRICE_DISTANCE)
    if not PRICE.search((top.partition(opening(page.title))[2] or top)[:MAX_CARD_CHARS]):
        return None  # as on most pages, which are spared the slower search
    below = after(page.title, page.root)
    elements = (e for block in below for e in (block, *block.select("p, div, span, dd, td")))
    for element in islice(elements, MAX_PRICE_DISTANCE):
        is_alone = size_of(element) <= MAX_PRICE_CHARS and _count_prices(element) == 1
        if is_alone and not element.closest(_NO_OWN_PRICE) and not element.select_one("a, label"):
            return element
    return None


def _cart_button(page: Outline) -> Element | None:
    return next((e for e in page.index.tagged["button"] if BUY.search(e.text)), None)


def _follow_a_product(cards: _Cards, is_for_sale: bool, page: Outline) -> bool:
    if sum(map(has_price, cards)) < max(MIN_CARDS, len(cards) / 2):
        return False
    above = before(cards[0], page.root)
    if _are_own_offers(cards, above):
        return False
    is_described = any(e.matches(_DESCRIPTION) or e.select_one(_DESCRIPTION) for e in above)
    has_own_offer = is_for_sale and is_described
    below = [e for e in after(cards[-1], page.root) if not e.matches(_FOOTER)]
    is_last = measure(*below).unlinked < MAX_CHARS_BELOW
    if page.kind is PageKind.PRODUCT:  # which some category pages claim to be
        is_card = is_last or cards[0].select_one(f"img, {HEADING_TAGS}") is not None
        return is_card and (has_own_offer or len(cards) <= FEW_PRODUCTS)
    return has_own_offer and is_last and len(cards) <= 2 * FEW_PRODUCTS


def _are_own_offers(cards: _Cards, above: list[Element]) -> bool:
    """Plans have no picture or linked title, and sizes have a caption that says so."""
    link = cards[0].select_one("a[href]")
    is_plan = link and opening(link, 1) != opening(cards[0], 1) and not cards[0].select_one("img")
    captions = (words(opening(element)) for element in islice(with_text(above), 1))
    return bool(is_plan) or any(map(AUTHORS_CAPTION.fullmatch, captions))


def _follow_an_article(cards: _Cards, page: Outline) -> bool:
    """Cards among the article's paragraphs are its author's choice, and stay."""
    body = page.article_body
    if not body or holds(body, cards[0]) or any(holds(card, body) for card in cards):
        return False
    return size_of(body) > size_of(*cards) / 2
