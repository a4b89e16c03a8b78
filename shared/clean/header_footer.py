"""Where a page's content starts and ends, judged by the phrases that its site repeats.

Boilerplate wraps content. Walking in from an end, a line that repeats and also looks like boilerplate
scores, a line of the page's own costs, and the cut is made where the total is highest.
Repetition alone scores nothing, because sites repeat content too.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from shared.clean.line_features import Line, read
from shared.clean.markdown import ITEM, in_block, is_code, is_rule
from shared.clean.model import Draft
from shared.clean.text import words

ZONE_WORDS = 100  # outside links, from each end
DELIMITED_ZONE_WORDS = 20
DELIMITED_ZONE_LINES = 200
MAX_ZONE_LINES = 5000
SENTENCE_WORDS = 12
MENU_LINKS = 4
MAX_OWN_FOOTER_WORDS = 40
MAX_DEFICIT = 15  # below the best total, where a walk gives up

# What one repeated phrase scores, by the look of its line.
WORDED_AS_BOILERPLATE, LINKED, LABEL, SENTENCE = 3, 1, 0.5, -0.1
# What one word or link of the page's own costs. A link into the page itself scores as much.
OWN_COST = 0.3


def zone(lines: Sequence[str], delimited: bool) -> list[int]:
    """Return the numbers of the lines near enough to either end to be boilerplate."""
    found: set[int] = set()
    numbers = range(len(lines))
    for order in (numbers, numbers[::-1]):
        budget = DELIMITED_ZONE_WORDS if delimited else ZONE_WORDS
        for number, text in _walk(lines, order[:DELIMITED_ZONE_LINES] if delimited else order):
            found.add(number)
            budget -= sum([phrase.size for phrase in read(text).phrases if not phrase.target])
            if budget <= 0:
                break
    return sorted(found)


def _walk(lines: Sequence[str], numbers: range) -> Iterator[tuple[int, str]]:
    """Yield the lines that are not blank, up to the first code: boilerplate holds none."""
    for number in numbers[:MAX_ZONE_LINES]:
        if is_code(lines[number]):
            return
        if lines[number]:
            yield number, lines[number]


class _Step(NamedTuple):
    number: int
    line: Line
    score: float
    own_words: int  # outside links
    repeated: bool  # nothing in the line is the page's own


class Edges:
    """Finds the boilerplate around one page."""

    def __init__(
        self, lines: Sequence[str], draft: Draft, repeats: Mapping[int, int], large_site: bool
    ) -> None:
        self._lines = lines
        self._repeats = repeats
        self._title = words(draft.title)
        self._inward = draft.url.partition("#")[0] + "#"
        self._delimited = draft.delimited
        self._trust_labels = large_site and not draft.delimited

    def start(self) -> int:
        """Return the number of the content's first line."""
        steps: list[_Step] = []
        own_words, start = 0, None
        for step in self._steps(range(len(self._lines)), Counter(), wary=False):
            line = step.line
            if line.level == 1 and self._is_own_text(step):
                if own_words > SENTENCE_WORDS + step.number / 2:
                    break
                start = self._above(self._opening(steps, step))
                # A bar for small screens may show the title once more, above the menu.
                if self._lines[step.number] not in self._lines[step.number + 1 :]:
                    break
            elif line.level and line.words == self._title and not (own_words or start):
                start = self._above(self._opening(steps, step))
            steps.append(step)
            is_numbered_link = line.links == 1 and step.own_words <= 3
            own_words += 0 if is_numbered_link else step.own_words
            is_sentence = step.own_words >= SENTENCE_WORDS and line.links < 3 and not line.level
            if is_sentence and step.score < 0:
                break
        if start is not None:
            return start
        # With no <h1> to go by, the cut stops short of the first text that is the page's own.
        own = next((step for step in steps if self._is_own_text(step)), None)
        if own and self._is_title(own):
            return self._above(own.number)
        return self._best_start(steps[: steps.index(own) + 1] if own else steps)

    def _best_start(self, steps: list[_Step]) -> int:
        """Return where the total peaks before its deepest fall, which is the content."""
        total = best = deepest = 0.0
        peak, start = 0, None
        for step in steps:
            total += step.score
            if total > best and self._is_gap(step.number + 1):
                best, peak = total, step.number + 1
            elif best - total > deepest and not step.repeated:
                deepest, start = best - total, peak
        # Past the content of a short page, the total rises again with the footer.
        whole_page = bool(steps) and steps[-1].number == len(self._lines) - 1
        return start if whole_page and start is not None else peak

    def _opening(self, steps: list[_Step], title: _Step) -> int:
        """Return the first of the page's own lines that no menu parts from its <h1>."""
        opening, links = title.number, 0
        for step in reversed(steps):
            links += 0 if step.line.prose else step.line.links
            if links >= MENU_LINKS:
                break
            if self._is_own_text(step):
                opening = step.number
        return opening

    def _above(self, title: int) -> int:
        """Cut the menus above a title, even unknown ones, but not a date or picture on it."""
        start = title
        for number, text in _walk(self._lines, range(title - 1, -1, -1)):
            line = read(text)
            if line.links and not self._is_byline(line, text):
                break
            if any(phrase.key not in self._repeats for phrase in line.phrases):
                start = number
        while not self._is_gap(start):
            start += 1
        return start

    def _is_byline(self, line: Line, text: str) -> bool:
        """Say whether a line with links is more than a menu, like "By [an author]"."""
        if line.pager or in_block(text) or line.links > (2 if line.prose else 1):
            return False
        has_own_link = any(p.target and p.key not in self._repeats for p in line.phrases)
        return line.prose or (has_own_link and not all(p.target for p in line.phrases))

    def end(self, start: int) -> int:
        """Return the number of the line after the content's last."""
        total = best = 0.0
        cut, own_words, all_repeated = len(self._lines), 0, True
        used = Counter(phrase.key for text in self._lines[:start] for phrase in read(text).phrases)
        for step in self._steps(range(cut - 1, start - 1, -1), used, wary=self._delimited):
            number, line = step.number, step.line
            if line.level and (line.words == self._title or (line.level == 1 and step.own_words)):
                break
            if line.stamp and total >= best and not (own_words or self._delimited):
                total += LINKED  # needs no other page to confirm it
            else:
                total += step.score
                own_words += step.own_words
                all_repeated &= step.repeated
            if own_words > MAX_OWN_FOOTER_WORDS or total < best - MAX_DEFICIT:
                break
            heads_the_cut = line.level and step.repeated and cut - number <= 2 and best > 0
            rules_off = all_repeated and not self._delimited and is_rule(self._lines[number])
            if (total > best or heads_the_cut or (rules_off and total > -1)) and self._is_gap(
                number
            ):
                best, cut = total, number
        return cut

    def bars(self, start: int, end: int) -> list[int]:
        """Return the rows of links inside the content that the site also has around it."""
        if self._delimited or not self._repeats:
            return []
        found: list[int] = []
        for number, text in enumerate(self._lines[start:end], start):
            if text.count("](") < 3 or not text.rstrip().endswith((")", "]", "|")):
                continue
            # As a table, a row of links has the table's rule under it.
            ruled = "".join(self._lines[number + 1 : number + 2]).startswith("| --")
            after = number + 1 + ruled
            if self._is_gap(number) and self._is_gap(after) and self._is_bar(text):
                found += range(number, min(after, end))
        return found

    def _is_bar(self, text: str) -> bool:
        if ITEM.match(text) or is_code(text) or (line := read(text)).level:
            return False
        own = [phrase for phrase in line.phrases if phrase.key not in self._repeats]
        shared = len(line.phrases) - len(own)
        return shared >= max(3, len(own)) and all(phrase.target for phrase in own)

    def _steps(self, numbers: range, used: Counter[int], wary: bool) -> Iterator[_Step]:
        for number, text in _walk(self._lines, numbers):
            line = read(text)
            shared = inward = own_links = own_words = 0
            for key, size, target in line.phrases:
                # A phrase counts only as often as the site repeats it on a page, so that a
                # landing page may list the same links as the menu does.
                used[key] += 1
                if wary and line.dated and not (target or line.pager):
                    own_words += size  # only its numbers may tell it from other pages' lines
                elif used[key] <= self._repeats.get(key, 0):
                    shared += 1
                elif not target:
                    own_words += 0 if key in self._repeats else size
                elif target.startswith(self._inward):
                    inward += 1
                else:
                    own_links += 1
            look = self._look(line, number, wary, own_words)
            # The page's own words are not outweighed by one link that other pages have too.
            gain = 0 if own_words and shared < 2 and look == LINKED else shared * look
            gain += 0 if wary or line.prose else inward * OWN_COST
            cost = (own_words + own_links) * OWN_COST
            if text[0] == "|" or (
                gain and line.links and not line.footer and text[-1] not in ".。"
            ):
                cost = min(cost, 3 * OWN_COST)  # a row of links also names the neighbouring pages
            elif own_words and not line.links and not ITEM.match(text):
                cost += 1  # a paragraph
            yield _Step(number, line, gain - cost, own_words, not own_words + own_links)

    def _look(self, line: Line, number: int, wary: bool, own_words: int) -> float:
        """Say how much a line looks like boilerplate. Inside a landmark, `wary`, few things do."""
        text = self._lines[number]
        if line.notice or line.pager or (line.footer and not wary):
            return WORDED_AS_BOILERPLATE
        if line.level:
            return LINKED if line.level == 1 else 0  # a repeated <h1> is the site's name
        if line.destination and line.destination not in self._repeats:
            return 0  # the same label for another address, like "Download the datasheet"
        in_table_body = text[0] == "|" and not self._is_gap(number)
        if in_table_body and 0 < line.links <= len(line.phrases) / 2:
            return 0  # a row of data
        if wary:
            return LINKED if line.links and not (line.prose or own_words or in_block(text)) else 0
        if line.links and (not line.prose or line.links > 2 or text[0] == "|"):
            return 0 if own_words > (2 * SENTENCE_WORDS if line.links > 1 else 0) else LINKED
        if line.prose:
            return SENTENCE
        return LABEL if self._trust_labels and not (line.dated or in_block(text)) else 0

    def _is_title(self, step: _Step) -> bool:
        text = step.line.words
        is_close = (
            step.line.level and step.own_words and (text in self._title or self._title in text)
        )
        return bool(text and (is_close or text == self._title))

    def _is_own_text(self, step: _Step) -> bool:
        """Say whether a line is a heading or a paragraph that only this page has."""
        if step.line.level:
            return step.own_words > 0 or self._is_title(step)
        return step.own_words > 1 and not (step.line.links or in_block(self._lines[step.number]))

    def _is_gap(self, at: int) -> bool:
        """Say whether a cut before line `at` would leave every list and table whole."""
        inside = 0 < at < len(self._lines)
        return not (inside and in_block(self._lines[at - 1]) and in_block(self._lines[at]))
