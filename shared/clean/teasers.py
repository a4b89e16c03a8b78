"""Teasers: the titles, pictures, prices and excerpts of other pages, shown on this one.

They are known by their shape and their caption, never by the titles that they quote. So a new post
that shows up among them is known as well, and changes no document.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from shared.clean.line_features import AUTHORS_CAPTION, PRICE, SENTENCE_ENDS, key_of
from shared.clean.link_lines import LinkLine, above, is_page_of_site
from shared.clean.markdown import is_code, visible
from shared.clean.text import words

MIN_CARDS = 2  # unless the caption is worded as that of teasers
FEW_CARDS = 6
MAX_CARDS = 24
OWN_WORDS_PER_CARD = 5
MAX_CARD_LINES = 6  # beside its links
MAX_LABEL_CHARS = 60
MAX_EXCERPT_CHARS = 600
PRICE_LINES = 200  # how far down a page its own price is looked for

_PRODUCTS = "$"  # stands for the caption of products that have none
_CAPTION = re.compile(
    r"(?:related|similar|recommended|recent|latest|popular|trending|other|more)"
    r" (?:blog )?(?:posts|articles|stories|news|products|items|reads|comments)"
    r"|you (?:may|might|ll|will) (?:also )?(?:like|love|enjoy|be interested in)(?: \w+)?"
    r"|(?:customers|people|others) (?:who .*)?also (?:bought|viewed|liked|read)"
    r"|recommended for you|recently viewed(?: \w+)?|frequently bought together|read next"
    r"|keep reading|more from .*|more like this|most (?:read|popular)"
    r"|(?:ähnliche|neueste|weitere) (?:beiträge|artikel|produkte)"
    r"|das könnte .* (?:gefallen|interessieren)"
    r"|(?:articles|produits) (?:similaires|récents)|vous aimerez .*aussi"
    r"|(?:artículos|entradas|productos|artigos|produtos) (?:relacionad[oa]s|recientes)"
    r"|también te puede .*|похожие (?:статьи|записи|товары)"
    r"|関連(?:記事|商品)|相关(?:文章|产品)|관련 (?:글|상품)"
)
_DECORATION = re.compile(rf"!\[|{PRICE.pattern}|…|\[(?:Read [Mm]ore|Continue [Rr]eading)")


class Cards(NamedTuple):
    """Short items that each lead to another page of the site, with the caption above them."""

    numbers: range
    caption: int  # a key
    targets: tuple[str, ...]
    is_worded: bool  # the caption is like "Related posts"
    is_decorated: bool  # each has a picture, a price or a cut-off excerpt
    has_excerpts: bool

    @property
    def own_words_needed(self) -> int:
        """With fewer words of its own, a page is a listing, and these cards are its content."""
        is_aside = self.is_worded and len(self.targets) <= FEW_CARDS
        return 1 if is_aside else OWN_WORDS_PER_CARD * len(self.targets)


def find_cards(
    lines: Sequence[str], linked: Sequence[LinkLine], url: str, captions: Collection[int] | None
) -> Iterator[Cards]:
    """Yield the cards whose caption is worded or among `captions`. Without those, yield all."""
    links = {
        number: target
        for number, _, target, _ in linked
        if "#" not in target and target != url and lines[number][0] != "|"
    }
    end = 0
    for first in links:
        if first < end or first - 1 in links or first - 2 in links:
            continue
        for start, caption in _possible_captions(lines, first, links, captions):
            cards = _cards(lines, range(start, _end_of_cards(lines, first, links)), caption, links)
            if _are_teasers(cards, url) and (caption != _PRODUCTS or cards.is_decorated):
                yield cards
                end = cards.numbers.stop
                break


def _are_teasers(cards: Cards, url: str) -> bool:
    enough = (1 if cards.is_worded else MIN_CARDS) <= len(cards.targets) <= MAX_CARDS
    return enough and all(is_page_of_site(target, url) for target in cards.targets)


def _cards(lines: Sequence[str], numbers: range, caption: str, links: Mapping[int, str]) -> Cards:
    targets = tuple(dict.fromkeys(links[n] for n in numbers if n in links))
    text = [lines[n] for n in numbers if lines[n]]
    mark = PRICE if caption == _PRODUCTS else _DECORATION
    return Cards(
        numbers,
        key_of(caption),
        targets,
        is_worded=_CAPTION.fullmatch(caption) is not None,
        is_decorated=sum(bool(mark.search(line)) for line in text) >= len(targets),
        has_excerpts=sum(map(_is_excerpt, text)) >= len(targets),
    )


def _possible_captions(
    lines: Sequence[str], first: int, links: Collection[int], known: Collection[int] | None
) -> Iterator[tuple[int, str]]:
    """Look above the first link. A card's picture, date or title may stand in between."""
    for number in islice(above(lines, first, 8), 4):
        line = lines[number]
        if line.lstrip("-* ").startswith("!["):
            continue
        if len(line) > MAX_LABEL_CHARS or line.startswith("# ") or number in links:
            break
        if AUTHORS_CAPTION.fullmatch(text := words(line)):
            return
        if line.endswith("."):
            break
        is_known = line.startswith("##") and (known is None or key_of(text) in known)
        if is_known or _CAPTION.fullmatch(text):
            yield number, text
        if line.startswith("## "):
            break
    # Products with no caption count below a price, which is that of the page's own product.
    is_priced = (known is None or key_of(_PRODUCTS) in known) and PRICE.search(
        " ".join(lines[first : first + 7])
    )
    if is_priced and _has_own_price(lines, first, links):
        yield first, _PRODUCTS


def _has_own_price(lines: Sequence[str], stop: int, links: Collection[int]) -> bool:
    """On a category's page, the first price is the first card's."""
    price = next((n for n in range(min(stop, PRICE_LINES)) if PRICE.search(lines[n])), None)
    if price is None:
        return False
    near = takewhile(lambda n: not lines[n].startswith("# "), above(lines, price + 1, 5))
    return not any(n in links and (price - n <= 2 or "## " in lines[n]) for n in near)


def _end_of_cards(lines: Sequence[str], first: int, links: Collection[int]) -> int:
    """Cards are alike, so the last has no more excerpts than the others, and one line more."""
    end, most_lines, most_excerpts = first + 1, 0, 0
    tail: list[int] = []  # the lines since the last link
    for number in range(first + 1, min(len(lines), first + 20 * MAX_CARDS)):
        if number in links:
            most_lines = max(most_lines, len(tail))
            most_excerpts = max(most_excerpts, sum(_is_excerpt(lines[n]) for n in tail))
            end, tail = number + 1, []
        elif len(tail) == MAX_CARD_LINES or _ends_cards(lines[number]):
            break
        elif lines[number]:
            tail.append(number)
    for count, number in enumerate(tail):
        most_excerpts -= _is_excerpt(lines[number])
        is_alike = most_lines and count <= most_lines and most_excerpts >= 0
        if lines[number][0] == "#" or not (is_alike or lines[number].startswith("  ")):
            break
        end = number + 1
    return end


def _is_excerpt(line: str) -> bool:
    text = visible(line).strip()
    return len(text) > MAX_LABEL_CHARS or text.endswith((*SENTENCE_ENDS, "…"))


def _ends_cards(line: str) -> bool:
    return (
        line.startswith(("# ", "## ", "|", ">")) or is_code(line) or len(line) > MAX_EXCERPT_CHARS
    )
