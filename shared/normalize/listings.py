"""Whether one page looks like a listing, and of which pages. Pure.

It must read as a row of items that each open with a link, and its address, its markup or the form
of its items must agree. `reconcile/left_out.py` then looks at the pages that it lists.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from urllib.parse import urlsplit

from shared.clean.hashes import heading_hash
from shared.clean.markdown import LINK, is_code, split_lines, visible
from shared.clean.model import Statements
from shared.clean.text import count_words, words
from shared.corpus.signs import EMPTY_LISTING, Kind, Sign, key_of, opening
from shared.discover.address_words import Address, read_address
from shared.site.settings import Site
from shared.urls import identity

MAX_OWN_WORDS = 30  # more is a text of its own, such as a category's buying guide
MAX_OWN_WORDS_IN_DOUBT = 8  # where little but a page number says that it is a listing
MAX_SUMMARY_WORDS = 80  # that an item of a plain listing may say without quoting its page
MIN_PROSE_WORDS = 6  # a shorter line is a label, a byline or a price
MIN_ITEMS_WITHOUT_HINT = 3
MAX_ITEMS = 100  # that are remembered, spread over the whole list
_PASSAGES_PER_ITEM = 4
_LEADING_LINKS = 5
_MAX_PRICE_WORDS = 2  # beside it, as in "Price: $5 each"
_MAX_EMPTY_CHARS = 300
_MAX_CHARS = 300_000
_MAX_CHARS_WITHOUT_HINT = 30_000

_CARD = re.compile(r"^[-*\d. ]*+(?:#++ \[|\[?!\[)", re.MULTILINE)
_THREAD_LINK = re.compile(r"/(?:[td]|topics?|threads?|discussions?)/[^\s)]{0,200}\d|/viewtopic")
_PICTURE = re.compile(r"!\[")
_DATED = re.compile(r"\b(?:19|20)\d\d\b|\b\d\d?:\d\d\b|\bago\b")
_PRICED = re.compile(r"[$€£¥₹] ?\d|\d[.,]\d\d\b")
_PRICE = re.compile(r"[$€£¥₹] ?\d[\d.,]*+|(?<![\d.,])\d[\d.,]*+ ?[$€£¥₹]")
_NUMBER = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")
_ROW_OF_FIGURES = re.compile(r"\|(?!.*\]\()\D*+\d.*")
_MONTH = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*(?= \d)|\b[ap] m\b")
_NOTHING_FOUND = re.compile(
    r"\b(?:no|0) (?:\w+ )?(?:results?|products?|posts?|items?|articles?|topics?|entries|matches)"
    r"(?:\W*$| (?:were |was )?(?:found|match|available|yet|here|to (?:show|display)|for|in|tagged))"
    r"|\bnothing (?:was )?found\b",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass
class _Item:
    page: str = ""  # its address or, if it has no link, its heading. The top of a page has neither.
    lines: list[str] = field(default_factory=list)
    prose: list[tuple[str, int]] = field(default_factory=list)  # lines, with their word counts

    @property
    def is_linked(self) -> bool:
        return self.page.startswith("http")

    @property
    def words(self) -> int:
        return sum(count for _, count in self.prose)


def listing_sign(url: str, body: str, stated: Statements, site: Site) -> Sign | None:
    address = read_address(url)
    is_named = address.names_a_group or stated.kind == "listing"
    is_content = address.is_thread or stated.kind == "product"
    if is_content or not _is_worth_reading(address, body, stated, is_named):
        return None
    lines = split_lines(body)
    top, *items = _read_items(lines, _linked_items(url, lines, site))
    if not items and (is_named or address.names_a_feed):
        top, *items = _read_items(lines, [x if x.startswith("## ") else "" for x in lines])
        items = items if _is_feed(items) else []
    if not items:
        return Sign(Kind.TOOL, EMPTY_LISTING) if _is_empty(address, body, is_named) else None

    is_plain = is_named or (address.names_a_feed and (address.is_paged or _is_feed(items)))
    if not is_plain and (_has_subject(top, items, stated) or not _may_be_listing(address, items)):
        return None
    if stated.kind != "listing" and _has_a_price(top, items):
        return None
    if top.words > MAX_OWN_WORDS + MAX_SUMMARY_WORDS and address.first_page == url:
        return None
    has_summaries = is_plain and (len(items) > 1 or _is_feed(items))
    passages = _passages(top, items, MAX_SUMMARY_WORDS if has_summaries else 0)
    if len(passages) > _PASSAGES_PER_ITEM * MAX_ITEMS:
        return None
    listed = list({item.page: item for item in items}.values())
    is_likely = is_plain or _is_forum(items) or (address.has_list_word and _is_feed(items))
    listed_words = sum(count_words(words(visible(line))) for i in items[:9] for line in i.lines[:9])
    return Sign(
        Kind.LISTING,
        originals=(address.first_page,) if address.first_page != url else (),
        items=tuple(_keys(item, url) for item in listed[:: 1 + (len(listed) - 1) // MAX_ITEMS]),
        passages=passages,
        max_own_words=min(listed_words, MAX_OWN_WORDS if is_likely else MAX_OWN_WORDS_IN_DOUBT),
    )


def _is_worth_reading(address: Address, body: str, stated: Statements, is_named: bool) -> bool:
    """Most pages are told from a listing at a glance."""
    if is_named or address.is_paged or address.names_a_feed or address.has_list_word:
        return len(body) <= _MAX_CHARS
    if address.is_curated or stated.published_date or len(body) > _MAX_CHARS_WITHOUT_HINT:
        return False
    return max(len(_CARD.findall(body)), len(_THREAD_LINK.findall(body))) >= MIN_ITEMS_WITHOUT_HINT


def _is_empty(address: Address, body: str, is_named: bool) -> bool:
    if body.startswith("#") and "\n" not in body:  # as when cleaning has cut a cloud of tags
        return is_named or address.has_list_word
    return is_named and len(body) < _MAX_EMPTY_CHARS and bool(_NOTHING_FOUND.search(body))


def _is_feed(items: list[_Item]) -> bool:
    return _most(items, _DATED) or _most(items, _PRICED)


def _is_forum(items: list[_Item]) -> bool:
    return 2 * sum(i.is_linked and read_address(i.page).is_thread for i in items) > len(items)


def _has_subject(top: _Item, items: list[_Item], stated: Statements) -> bool:
    """A short post or a product may end with teasers, but has a date, price or text above them."""
    has_own = stated.published_date or top.words > MAX_OWN_WORDS or _is_feed([top])
    return bool(has_own) and not _is_forum(items)


def _has_a_price(top: _Item, items: list[_Item]) -> bool:
    """A product has one on a line of its own, and a listing's filter has a range of them."""
    if _most(items, _PRICED) and not _most(items[-1:], _PRICED):
        return False  # each price stands above its item's link
    lines = [visible(line) for line in top.lines if "](" not in line]
    prices = [line for line in lines for _ in _PRICE.findall(line)]
    return len(prices) == 1 and count_words(words(_PRICE.sub("", prices[0]))) <= _MAX_PRICE_WORDS


def _is_team(items: list[_Item]) -> bool:
    return _most(items, _PICTURE) and all(read_address(item.page).is_person for item in items)


def _may_be_listing(address: Address, items: list[_Item]) -> bool:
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
    is_blog = has_excerpts and _most(items, _DATED)
    is_shop = _most(items, _PRICED) and _most(items, _PICTURE)
    return len(items) >= MIN_ITEMS_WITHOUT_HINT and (is_blog or is_shop or _is_forum(items))


def _most(items: list[_Item], pattern: re.Pattern[str]) -> bool:
    shown = (LINK.sub(r"\g<image>[\g<label>]", "\n".join(item.lines)) for item in items)
    return 2 * sum(bool(pattern.search(text)) for text in shown) > len(items)


def _linked_items(url: str, lines: list[str], site: Site) -> list[str]:
    """Return for each line the page whose item it opens, or nothing."""
    leads = [_leading_link(url, line, site) for line in lines]
    # An item's own tags and author are not items, unless the page lists nothing else.
    pages = {lead for lead in leads if lead and not _is_byline(lead)} or set(leads) - {""}
    # Where the titles are headings, the links below them belong to their excerpts.
    titled = {lead for lead, line in zip(leads, lines, strict=True) if _CARD.match(line)} & pages
    pages = titled if 2 * len(titled) >= len(pages) else pages
    return [lead if lead in pages else "" for lead in leads]


def _read_items(lines: list[str], opened: list[str]) -> list[_Item]:
    items = [_Item()]
    for line, page in zip(lines, opened, strict=True):
        if page and page != items[-1].page:
            items.append(_Item(page))
        if line:
            items[-1].lines.append(line)

    _note_prose(items)
    return items


def _note_prose(items: list[_Item]) -> None:
    """Find the sentences, code and figures, as against titles, bylines and repeated labels."""
    wordings = {line: _wording(line) for item in items for line in item.lines}
    uses = Counter(wording for item in items for wording in {wordings[x] for x in item.lines})
    for item in items:
        for line in item.lines:
            if line.startswith("# ") and not item.page:
                continue
            count = count_words(wordings[line])
            is_label = uses[wordings[line]] > max(2, len(items) / 2) and count < 2 * MIN_PROSE_WORDS
            if is_code(line):
                count = 0 if item.page and item.prose else count_words(words(line))
            elif not item.page and _ROW_OF_FIGURES.fullmatch(line):
                count = count_words(words(line))
            elif count < MIN_PROSE_WORDS or is_label:
                count = 0
            if count:
                item.prose.append((line, count))


def _is_byline(url: str) -> bool:
    address = read_address(url)
    return address.names_a_group or address.is_profile


def _leading_link(url: str, line: str, site: Site) -> str:
    if "](" not in line or is_code(line):
        return ""
    for link in islice(LINK.finditer(line), _LEADING_LINKS):
        before = line[: link.start()]
        if count_words(_wording(before)) > (2 if _DATED.search(before) else 1):
            break
        address, _, fragment = link["target"].partition("#")
        if link["image"] or not (target := identity(address, site.drop_params)):
            continue
        is_own_post = fragment and urlsplit(target).path == urlsplit(url).path
        is_own_part = _series(target) == _series(url)
        if not (is_own_post or is_own_part):
            return target
    return ""


def _series(url: str) -> str:
    return read_address(url).first_page.removesuffix("/")


def _wording(line: str) -> str:
    """Return a line's words, but for its links, numbers and dates."""
    return " ".join(_NUMBER.sub("", _MONTH.sub("", words(LINK.sub(" ", line)))).split())


def _keys(item: _Item, url: str) -> tuple[int, ...]:
    if not item.is_linked:
        return (int(heading_hash(f"{item.page}\n".encode()), 16),)
    # A link to one post of a thread stands for the thread.
    target = item.page
    thread = re.sub(r"(?:\?.*|(?<=\d)/(?:post-)?\d+/?)$", "", target)
    is_post = read_address(thread).is_thread and not url.startswith(thread)
    return (key_of(target), key_of(thread)) if is_post and thread != target else (key_of(target),)


def _passages(top: _Item, items: list[_Item], summary_words: int) -> tuple[tuple[int, int], ...]:
    """Return the prose that is the page's own, unless it turns out to quote another."""
    # What follows the last item may be the page's own text, so it may not far outgrow the others.
    longest = max((item.words for item in items[:-1]), default=MAX_OWN_WORDS)
    passages: Counter[int] = Counter()
    for item in [top, *items]:
        allowed = min(summary_words, 2 * longest) if item.page else 0
        prose = [(line, count) for line, count in item.prose if (allowed := allowed - count) < 0]
        for number, (_, count) in enumerate(prose):
            # In a long item, what goes on from quoted lines is taken for more of the same page.
            is_merged = item.page and item.words > MAX_SUMMARY_WORDS
            line, _ = prose[min(number, _PASSAGES_PER_ITEM - 1) if is_merged else number]
            is_title = item.is_linked and line == item.lines[0]
            passages[opening(LINK.sub("", line, count=1) if is_title else line)] += count
    return tuple(passages.items())
