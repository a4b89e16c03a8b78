"""Where a page's content starts and ends, judged by the phrases that its site repeats.

Chrome wraps content, so only the two ends of a page are ever cut. Walking in from an end, a line
that repeats and also looks like chrome scores, a line of the page's own costs, and the cut is made
where the total is highest. Repetition alone scores nothing: sites repeat content too.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shared.pages.markdown import ITEM, is_code, words
from shared.pages.model import Draft
from shared.pages.phrases import Line, read

ZONE_WORDS = 300  # outside links, from each end
DELIMITED_ZONE_WORDS = 40
MAX_ZONE_LINES = 5000
SENTENCE_WORDS = 12
MAX_OWN_TAIL_WORDS = 40
OWN_WORD_COST = 0.3
OWN_LINK_COST = 0.3


def zone(lines: Sequence[str], delimited: bool) -> list[int]:
    """Return the numbers of the lines near enough to either end to be chrome."""
    found: set[int] = set()
    numbers = range(len(lines))
    for order in (numbers, numbers[::-1]):
        budget = DELIMITED_ZONE_WORDS if delimited else ZONE_WORDS
        for number in order[:MAX_ZONE_LINES]:
            if budget <= 0 or is_code(lines[number]):
                break
            if lines[number]:
                found.add(number)
                phrases = read(lines[number]).phrases
                budget -= sum([phrase.size for phrase in phrases if not phrase.target])
    return sorted(found)


class _Weight(NamedTuple):
    score: float
    own_words: int  # outside links
    repeated: bool  # nothing in the line is the page's own


class Edges:
    """Finds the two cuts in one page."""

    def __init__(
        self, lines: Sequence[str], draft: Draft, repeats: Mapping[int, int], large_site: bool
    ) -> None:
        self._lines = lines
        self._repeats = repeats
        self._title = words(draft.title)
        self._inward = draft.url.partition("#")[0] + "#"
        self._delimited = draft.delimited
        self._trust_labels = large_site and not draft.delimited
        # A phrase counts only as often as the site repeats it on a page, so that a landing page
        # may list the same links as the menu does.
        self._used: Counter[int] = Counter()

    def find(self) -> tuple[int, int]:
        """Return the content's first line, and the line after its last."""
        start = self._start()
        self._used = Counter(p.key for text in self._lines[:start] for p in read(text).phrases)
        return start, self._end(start)

    def bars(self, start: int, end: int) -> list[int]:
        """Return the rows of links between two lines that the site also has around its pages."""
        if self._delimited or not self._repeats:
            return []
        return [
            number
            for number, text in enumerate(self._lines[start:end], start)
            if text.endswith((")", "]")) and text.count("](") >= 3 and self._is_bar(text)
        ]

    def _is_bar(self, text: str) -> bool:
        if _in_block(text) or is_code(text) or (line := read(text)).level:
            return False
        shared = [phrase for phrase in line.phrases if phrase.key in self._repeats]
        own = [phrase for phrase in line.phrases if phrase.key not in self._repeats]
        return len(shared) >= max(3, len(own)) and all(phrase.target for phrase in own)

    def _start(self) -> int:
        total = best = 0.0
        cut = own_words = 0
        heading = paragraph = None
        for number, text in enumerate(self._lines[:MAX_ZONE_LINES]):
            if is_code(text):
                break
            if not text:
                continue
            line, weight = read(text), self._weigh(text, self._delimited and 0)
            if line.level and line.words and (weight.own_words or line.words == self._title):
                near = own_words <= SENTENCE_WORDS + number / 2
                if line.level == 1 and near and (heading is None or total > best - 2):
                    return self._above_title(number, cut)
                if heading is None:
                    heading = (
                        self._above_title(number, cut)
                        if self._is_title(line)
                        else cut
                        if paragraph is None
                        else paragraph
                    )
            elif weight.own_words >= SENTENCE_WORDS and weight.score < 0 and line.links < 3:
                break
            elif weight.own_words > 1 and not line.links and not _in_block(text):
                paragraph = cut if paragraph is None else paragraph
            own_words += weight.own_words
            total += weight.score
            if total > best and self._is_gap(number + 1):
                best, cut = total, number + 1
        return next(at for at in (heading, paragraph, cut) if at is not None)

    def _above_title(self, title: int, cut: int) -> int:
        """Cut the menus above the title, even unknown ones, but not a date or byline on it."""
        start = title
        for number in range(title - 1, cut - 1, -1):
            text = self._lines[number]
            line = read(text)
            if line.links and not (line.prose and line.links < 3 and not ITEM.match(text)):
                break
            if not all(phrase.key in self._repeats for phrase in line.phrases):
                start = title if self._is_title(line) and start == title else number
        while not self._is_gap(start):
            start += 1
        return start

    def _end(self, start: int) -> int:
        total = best = 0.0
        cut, own_words = len(self._lines), 0
        for number in range(cut - 1, start - 1, -1):
            text = self._lines[number]
            if is_code(text) or own_words > MAX_OWN_TAIL_WORDS or total < best - 15:
                break
            if not text:
                continue
            line, weight = read(text), self._weigh(text, self._delimited)
            if line.stamp and not self._delimited and total >= best and not own_words:
                weight = _Weight(1, 0, True)
            if line.level and (line.words == self._title or line.level == 1 and weight.own_words):
                break
            own_words += weight.own_words
            total += weight.score
            heads_the_cut = line.level and weight.repeated and cut - number <= 2 and best > 0
            if (total > best or heads_the_cut) and self._is_gap(number):
                best, cut = total, number
        return cut

    def _weigh(self, text: str, wary: bool) -> _Weight:
        line = read(text)
        shared = inward = own_links = own_words = 0
        for key, size, target in line.phrases:
            self._used[key] += 1
            if self._used[key] <= self._repeats.get(key, 0):
                shared += 1
            elif not target:
                own_words += 0 if key in self._repeats else size
            elif target.startswith(self._inward):
                inward += 1
            else:
                own_links += 1
        score = self._look(line, text, wary) * shared
        if not wary and not line.prose:
            score += inward * 0.3
        cost = own_words * OWN_WORD_COST + own_links * OWN_LINK_COST
        if text[0] == "|" or (score and line.links and not text.endswith((".", "。"))):
            cost = min(cost, 0.9)  # a bar of links also names the neighbouring pages
        elif own_words and not line.links and not ITEM.match(text):
            cost += 1
        return _Weight(score - cost, own_words, bool(shared) and not own_words + own_links)

    def _look(self, line: Line, text: str, wary: bool) -> float:
        """Say how much a line looks like chrome, whether or not it repeats."""
        if line.notice or line.pager:
            return 3
        if wary:
            return bool(line.links) and not (line.prose or line.level or ITEM.match(text))
        if line.footer:
            return 3
        if line.level:
            return 0
        if line.links and (not line.prose or line.links > 2 or text[0] == "|"):
            return 1
        if line.prose:
            return -0.1
        return 0.5 if self._trust_labels else 0

    def _is_title(self, line: Line) -> bool:
        return bool(line.words) and (line.words in self._title or self._title in line.words)

    def _is_gap(self, at: int) -> bool:
        """Say whether a cut before line `at` would leave every list and table whole."""
        return not (0 < at < len(self._lines) and all(map(_in_block, self._lines[at - 1 : at + 1])))


def _in_block(text: str) -> bool:
    return text.startswith("|") or ITEM.match(text) is not None
