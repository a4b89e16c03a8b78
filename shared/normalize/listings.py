"""Whether one page looks like a listing, and of which pages. Pure.

It must read as a row of items that each open with a link, and its address, its markup or the form
of its items must agree. `reconcile/left_out.py` then looks at the pages that it lists.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from shared.clean.hashes import heading_hash
from shared.clean.markdown import LINK, split_lines, visible
from shared.clean.model import Draft, Page, Statements
from shared.clean.text import count_words, words
from shared.corpus.signs import EMPTY_LISTING, Kind, Sign, key_of, opening
from shared.discover.address_words import Address, read_address
from shared.normalize.empty_listings import has_lost_its_cards, has_no_results, is_empty_listing
from shared.normalize.items import (
    CARD,
    DATED,
    Item,
    linked_items,
    read_items,
    unlinked_items,
    with_cut_titles,
)
from shared.site.settings import Site

MAX_OWN_WORDS = 30  # more is a text of its own, such as a category's buying guide
MAX_OWN_WORDS_IN_DOUBT = 8  # where little but a page number says that it is a listing
MAX_SUMMARY_WORDS = 80  # that an item of a plain listing may say without quoting its page
MIN_ITEMS_WITHOUT_HINT = 3
MAX_ITEMS = 100  # that are remembered, spread over the whole list
_PASSAGES_PER_ITEM = 4
_MAX_PRICE_WORDS = 2  # beside it, as in "Price: $5 each"
_MAX_CHARS = 300_000
_MAX_CHARS_WITHOUT_HINT = 30_000

_THREAD_LINK = re.compile(r"/(?:[td]|topics?|threads?|discussions?)/[^\s)]{0,200}\d|/viewtopic")
_PICTURE = re.compile(r"!\[")
_PRICED = re.compile(r"[$€£¥₹] ?\d|\d[.,]\d\d\b")
_PRICE = re.compile(r"[$€£¥₹] ?\d[\d.,]*+|(?<![\d.,])\d[\d.,]*+ ?[$€£¥₹]")
_REVISION = re.compile(r"\?(?:version|rev|revision|oldid)=\d+$")
_LEADING_LABELS = re.compile(r"^(?:[^\w\[]*+\[[^\[\]]*+\]\([^()]*+\))++")


def listing_signs(url: str, page: Page, draft: Draft, site: Site) -> Iterator[Sign]:
    address, stated = read_address(url), draft.stated
    if (address.is_thread and not address.is_topic) or stated.kind == "product":
        return
    is_named = address.names_a_group or stated.kind == "listing"
    top, items = Item(), list[Item]()
    if _is_worth_reading(address, page.body, stated, is_named):
        lines = with_cut_titles(split_lines(page.body), draft.body)
        top, *items = read_items(lines, linked_items(url, lines, site))
        if not items and (is_named or address.names_a_feed):
            top, *items = read_items(lines, unlinked_items(lines))
            items = items if _is_feed(items) else []
    if address.is_topic and _may_be_thread(items):
        return
    if address.shows_results and has_no_results(page):
        yield Sign(Kind.TOOL, EMPTY_LISTING)
    elif items:
        yield from _signs_of_items(url, top, items, stated, is_named)
    elif is_empty_listing(address, page, is_named) or (
        has_lost_its_cards(address, page, is_named)
        and not (stated.published_date or _has_a_price(top, items))
    ):
        yield Sign(Kind.TOOL, EMPTY_LISTING)


def _signs_of_items(
    url: str, top: Item, items: list[Item], stated: Statements, is_named: bool
) -> Iterator[Sign]:
    address = read_address(url)
    is_plain = is_named or (address.names_a_feed and (address.is_paged or _is_feed(items)))
    if not is_plain and _has_subject(top, items, stated):
        return
    if stated.kind != "listing" and _has_a_price(top, items):
        return
    if top.words > MAX_OWN_WORDS + MAX_SUMMARY_WORDS and address.first_page == url:
        return
    is_likely = is_plain or _is_forum(items) or (address.has_list_word and _is_feed(items))
    own_words = MAX_OWN_WORDS if is_likely and not address.is_topic else MAX_OWN_WORDS_IN_DOUBT
    if is_plain or _may_be_listing(address, items):
        has_summaries = is_plain and (len(items) > 1 or _is_feed(items))
        if sign := _sign(url, top, items, own_words, MAX_SUMMARY_WORDS if has_summaries else 0):
            yield sign
    is_of_lists = not is_plain and _may_be_subforums(address, items)
    if is_of_lists and (sign := _sign(url, top, items, own_words, MAX_OWN_WORDS)):
        yield replace(sign, needs_listings=True)


def _sign(
    url: str, top: Item, items: list[Item], own_words: int, summary_words: int
) -> Sign | None:
    passages = _passages(top, items, summary_words)
    if len(passages) > _PASSAGES_PER_ITEM * MAX_ITEMS:
        return None
    first_page = read_address(url).first_page
    listed_words = sum(count_words(words(visible(line))) for i in items[:9] for line in i.lines[:9])
    return Sign(
        Kind.LISTING,
        originals=(first_page,) if first_page != url else (),
        items=tuple(_keys(item, url) for item in items[:: 1 + (len(items) - 1) // MAX_ITEMS]),
        passages=passages,
        max_own_words=min(listed_words, own_words),
    )


def _is_worth_reading(address: Address, body: str, stated: Statements, is_named: bool) -> bool:
    """Most pages are told from a listing at a glance."""
    if is_named or address.is_paged or address.names_a_feed or address.has_list_word:
        return len(body) <= _MAX_CHARS
    if address.is_curated or stated.published_date or len(body) > _MAX_CHARS_WITHOUT_HINT:
        return False
    return max(len(CARD.findall(body)), len(_THREAD_LINK.findall(body))) >= MIN_ITEMS_WITHOUT_HINT


def _is_feed(items: list[Item]) -> bool:
    return _most(items, DATED) or _most(items, _PRICED)


def _is_forum(items: list[Item]) -> bool:
    return 2 * sum(i.is_linked and read_address(i.page).is_thread for i in items) > len(items)


def _may_be_thread(items: list[Item]) -> bool:
    """A thread links to its writers, and to other threads with addresses like its own."""
    listed = [read_address(item.page) for item in items]
    return len(items) < MIN_ITEMS_WITHOUT_HINT or any(a.is_profile or a.is_topic for a in listed)


def _may_be_subforums(address: Address, items: list[Item]) -> bool:
    listed = [read_address(item.page) for item in items]
    is_of_lists = 2 * sum(each.has_list_word and not each.is_thread for each in listed) > len(items)
    return address.has_list_word and is_of_lists and not _is_team(items)


def _has_subject(top: Item, items: list[Item], stated: Statements) -> bool:
    """A short post or a product may end with teasers, but has a date, price or text above them."""
    has_own = stated.published_date or top.words > MAX_OWN_WORDS or _is_feed([top])
    return bool(has_own) and not _is_forum(items)


def _has_a_price(top: Item, items: list[Item]) -> bool:
    """A product has one on a line of its own, and a listing's filter has a range of them."""
    if _most(items, _PRICED) and not _most(items[-1:], _PRICED):
        return False  # each price stands above its item's link
    lines = [visible(line) for line in top.lines if "](" not in line]
    prices = [line for line in lines for _ in _PRICE.findall(line)]
    return len(prices) == 1 and count_words(words(_PRICE.sub("", prices[0]))) <= _MAX_PRICE_WORDS


def _is_team(items: list[Item]) -> bool:
    return _most(items, _PICTURE) and all(read_address(item.page).is_person for item in items)


def _may_be_listing(address: Address, items: list[Item]) -> bool:
    """Tell a list that software made from an index that someone wrote, when hints are weak."""
    if address.is_curated or _is_team(items):
        return False
    is_feed = _is_feed(items) or _is_forum(items)
    if address.is_paged:
        return is_feed or len(items) > 1
    has_excerpts = 2 * sum(bool(item.prose) for item in items) > len(items)
    if address.has_list_word or address.names_a_feed:
        is_archive = has_excerpts or address.route.endswith(("/blog", "/archive", "/archives"))
        is_of_groups = all(read_address(item.page).names_a_group for item in items)
        return is_feed or is_of_groups or (is_archive and len(items) >= MIN_ITEMS_WITHOUT_HINT)
    is_blog = has_excerpts and _most(items, DATED)
    is_shop = _most(items, _PRICED) and _most(items, _PICTURE)
    return len(items) >= MIN_ITEMS_WITHOUT_HINT and (is_blog or is_shop or _is_forum(items))


def _most(items: list[Item], pattern: re.Pattern[str]) -> bool:
    shown = (LINK.sub(r"\g<image>[\g<label>]", "\n".join(item.lines)) for item in items)
    return 2 * sum(bool(pattern.search(text)) for text in shown) > len(items)


def _keys(item: Item, url: str) -> tuple[int, ...]:
    if not item.is_linked:
        return (int(heading_hash(f"{item.page}\n".encode()), 16),)
    # A link to a revision stands for its page, and one to a post for its thread.
    target = item.page
    if revision := _REVISION.search(target):
        return key_of(target), key_of(target[: revision.start()])
    thread = re.sub(r"(?:\?.*|(?<=\d)/(?:post-)?\d+/?)$", "", target)
    is_post = read_address(thread).is_thread and not url.startswith(thread)
    return (key_of(target), key_of(thread)) if is_post and thread != target else (key_of(target),)


def _passages(top: Item, items: list[Item], summary_words: int) -> tuple[tuple[int, int], ...]:
    """Return the prose that is the page's own, unless it turns out to quote another."""
    # What follows the last item may be the page's own text, so it may not far outgrow the others.
    longest = max((item.words for item in items[:-1]), default=MAX_OWN_WORDS)
    passages: Counter[int] = Counter()
    for item in [top, *items]:
        allowed = min(summary_words, 2 * longest) if item.page else 0
        allowed += min(summary_words, MAX_OWN_WORDS) * item.more_entries
        prose = [(line, count) for line, count in item.prose if (allowed := allowed - count) < 0]
        for number, (_, count) in enumerate(prose):
            # In a long item, what goes on from quoted lines is taken for more of the same page.
            is_merged = item.page and item.words > MAX_SUMMARY_WORDS
            line, _ = prose[min(number, _PASSAGES_PER_ITEM - 1) if is_merged else number]
            is_title = item.is_linked and line == item.lines[0]
            passages[opening(_after_title(line) if is_title else line)] += count
    return tuple(passages.items())


def _after_title(line: str) -> str:
    """Return the excerpt that shares a line with its item's title, and maybe with its tags."""
    return _LEADING_LABELS.sub("", LINK.sub("", line, count=1))
