"""Whether a page that shows no items is a listing all the same, with nothing to store. Pure."""

from itertools import pairwise

from shared import lazy_re
from shared.clean.boilerplate import TEASER
from shared.clean.link_lines import QUICK_LINK
from shared.clean.markdown import visible
from shared.clean.model import Page
from shared.clean.text import count_words, words
from shared.discover.address_words import Address, read_address

MAX_CAPTION_WORDS = 12  # beside its headings, once its cards have been cut
MAX_FORM_WORDS = 60  # around a notice that a search has found nothing
_MAX_NOTICE_CHARS = 300

_CUT_CARDS = (TEASER, "other pages")
_ITEMS = r"(?:results?|products?|posts?|items?|articles?|topics?|threads|entries|matches|offers)"
_NOTHING_FOUND = lazy_re.compile(
    rf"(?im)\b(?:no|0) (?:\w+ )?(?:{_ITEMS}|content)(?:\W*$| (?:were |was )?"
    r"(?:found|match|available|yet|here|to (?:show|display)|for|in|tagged|classified))"
    r"|\bnothing (?:was )?found\b"
)
_ZERO_RESULTS = lazy_re.compile(rf"(?i)(?<![\w.,])0 {_ITEMS}\b")
_ONLY_NOTHING_FOUND = lazy_re.compile(
    rf"(?:sorry )?(?:there are (?:currently )?)?no (?:\w+ )?{_ITEMS}(?: were found| found| yet"
    r"| available| here| to show| to display| at the moment| at this time| in this \w+)+"
)


def is_empty_listing(address: Address, page: Page, is_named: bool) -> bool:
    """`is_named` says that its address or its markup calls it a listing."""
    if (is_named or address.has_list_word) and _has_only_a_heading(address, page):
        return True
    if len(page.body) >= _MAX_NOTICE_CHARS:
        return False
    if is_named and _NOTHING_FOUND.search(page.body):
        return True
    return not address.is_curated and bool(_ONLY_NOTHING_FOUND.fullmatch(_text(page)))


def has_lost_its_cards(address: Address, page: Page, is_named: bool) -> bool:
    """Tell whether cleaning took its items for teasers, and left little but their caption."""
    is_hinted = (is_named and not address.is_profile) or address.names_a_feed
    if not is_hinted or all(cut.rule not in _CUT_CARDS for cut in page.cuts):
        return False
    return count_words(_text(page)) <= MAX_CAPTION_WORDS


def has_no_results(page: Page) -> bool:
    """Tell whether a search says that it has found nothing, whatever links stand around that."""
    heading, _, below = page.body.partition("\n")
    if heading.startswith("#") and _ZERO_RESULTS.search(heading):
        return True
    notices = (_ONLY_NOTHING_FOUND.fullmatch(words(line)) for line in below.splitlines())
    return count_words(_text(page)) <= MAX_FORM_WORDS and any(notices)


def _has_only_a_heading(address: Address, page: Page) -> bool:
    """As when a cloud of tags was cut. Links to more of the same list are nothing to store."""
    heading, _, below = page.body.partition("\n")
    return heading.startswith("#") and all(
        _leads_back(address, following if line.startswith("##") and "](" not in line else line)
        for line, following in pairwise([*filter(None, below.splitlines()), ""])
    )


def _leads_back(address: Address, line: str) -> bool:
    """Tell whether a line only links to the list's other pages, spans, orders or formats."""
    targets = [target for _, target in QUICK_LINK.findall(line)]
    if not targets or words(QUICK_LINK.sub("", line)):
        return False
    path = address.first_page.partition("?")[0]
    return all(
        target.startswith(path) and read_address(target).first_page == address.first_page
        for target in targets
    )


def _text(page: Page) -> str:
    lines = page.body.splitlines()
    return words(" ".join(visible(line) for line in lines if not line.startswith("#")))
