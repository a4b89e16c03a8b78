"""Reading a page as a row of items, each of which stands for another page. Pure."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice, pairwise
from urllib.parse import urlsplit

from shared.clean.markdown import LINK, is_code, split_lines, visible
from shared.clean.text import count_words, words
from shared.discover.address_words import read_address
from shared.site.settings import Site
from shared.urls import identity, origin

MIN_PROSE_WORDS = 6  # a shorter line is a label, a byline or a price
_LEADING_LINKS = 5

CARD = re.compile(r"^[-*\d. ]*+(?:#++ \[|\[?!\[)", re.MULTILINE)
DATED = re.compile(r"\b(?:19|20)\d\d\b|\b\d\d?:\d\d\b|\b\d\d?/\d\d?/\d\d\b|\bago\b")
_NUMBER = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")
_ROW_OF_FIGURES = re.compile(r"\|(?!.*\]\()\D*+\d.*")
_MONTH = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*(?= \d)|\b[ap] m\b")
_LINKED_TITLE = re.compile(r"[-*\d. ]*+#++ \[")
_SUBHEADING = re.compile(r"#{2,6} ")
_READ_MORE = re.compile(r"\W*+(?:read more|continue reading|weiterlesen)\b", re.IGNORECASE)
_BESIDE_ITEMS = re.compile(  # the front page, a feed, or something to do
    r"^/(?:index\.\w+)?$|[/.](?:feed|rss|atom|index\.xml)(?:\.xml|/)?$|[?&]add-to-cart="
    r"|[/=](?:log-?in|sign-?(?:in|up)|register|posting)(?:\.php|/)?(?:[?&]|$)"
)


@dataclass
class Item:
    page: str = ""  # its address or, if it has no link, its heading. The top of a page has neither.
    lines: list[str] = field(default_factory=list)
    prose: list[tuple[str, int]] = field(default_factory=list)  # lines, with their word counts
    more_entries: int = 0  # dated lines that link to a listed page again, as in a log of changes

    @property
    def is_linked(self) -> bool:
        return self.page.startswith("http")

    @property
    def words(self) -> int:
        return sum(count for _, count in self.prose)


def with_cut_titles(lines: list[str], drafted: str) -> list[str]:
    """Put back the titles between items, which cleaning may take for part of a shared menu."""
    left, whole = set(filter(None, lines)), split_lines(drafted)
    kept = [number for number, line in enumerate(whole) if line in left]
    between = whole[kept[0] : kept[-1] + 1] if kept else []
    titles = {line for line in between if line not in left and _LINKED_TITLE.match(line)}
    if not titles:
        return lines
    wanted = left | titles  # a line that cleaning has only shortened is in neither
    return [x for x in between if x in wanted or count_words(_wording(x)) >= MIN_PROSE_WORDS]


def linked_items(url: str, lines: list[str], site: Site) -> list[str]:
    """Return for each line the page whose item it opens, or nothing."""
    leads = [_leading_link(url, line, site) for line in lines]
    # An item's own tags and author are not items, unless the page lists nothing else.
    pages = {lead for lead in leads if lead and not _is_byline(lead, url)} or set(leads) - {""}
    # Where the titles are headings, the links below them belong to their excerpts.
    titled = {lead for lead, line in zip(leads, lines, strict=True) if CARD.match(line)} & pages
    pages = titled if 2 * len(titled) >= len(pages) else pages
    return _opened_at_headings(lines, [lead if lead in pages else "" for lead in leads])


def _opened_at_headings(lines: list[str], opened: list[str]) -> list[str]:
    """An item whose only link is "Read more" opens at the heading above that."""
    opened, heading, previous = list(opened), None, ""
    for number, (line, page) in enumerate(zip(lines, opened, strict=True)):
        if page:
            if heading is not None and page != previous and _READ_MORE.match(line):
                opened[heading] = page
            heading, previous = None, page
        elif _SUBHEADING.match(line):
            heading = number
    return opened


def unlinked_items(lines: list[str]) -> list[str]:
    """Return the headings of the commonest level, since a few above them may be years."""
    levels = Counter(match[0] for match in map(_SUBHEADING.match, lines) if match)
    marks = tuple(mark for mark, _ in levels.most_common(1))
    return [line if line.startswith(marks) else "" for line in lines]


def read_items(lines: list[str], opened: list[str]) -> list[Item]:
    items, seen = [Item()], {""}
    for line, page in zip(lines, opened, strict=True):
        if page not in seen:  # a margin may list the same pages again
            items.append(Item(page))
            seen.add(page)
        elif page and DATED.search(visible(line)):
            items[-1].more_entries += 1
        if line:
            items[-1].lines.append(line)
    _move_dates_down(items)
    _note_prose(items)
    return items


def _move_dates_down(items: list[Item]) -> None:
    """Where each date stands above its item's title, the first is not the page's own."""
    *above, last = items
    if len(above) > 1 and all(map(_ends_with_date, above)) and not _ends_with_date(last):
        for item, following in reversed(list(pairwise(items))):
            following.lines.insert(1, item.lines.pop())


def _ends_with_date(item: Item) -> bool:
    return any(
        DATED.search(line) and "](" not in line and count_words(_wording(line)) < MIN_PROSE_WORDS
        for line in item.lines[-1:]
    )


def _note_prose(items: list[Item]) -> None:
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


def _is_byline(link: str, url: str) -> bool:
    """Tell the links that come with items from theirs: a tag, an author, "Log in", "Home"."""
    address, path = read_address(link), link.removeprefix(origin(url))
    is_beside = path != link and _BESIDE_ITEMS.search(path)
    return address.names_a_group or address.is_profile or bool(is_beside)


def _leading_link(url: str, line: str, site: Site) -> str:
    if "](" not in line or is_code(line):
        return ""
    for link in islice(LINK.finditer(line), _LEADING_LINKS):
        before = line[: link.start()]
        if count_words(_wording(before)) > (2 if DATED.search(before) else 1):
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
