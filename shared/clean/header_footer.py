"""Finding a page's header and footer by the phrases that its site repeats.

Lines are scored from each end of the page inwards, and the cut is made where the total peaks. A
line gains if it both repeats and looks like boilerplate, and loses for "own" words and links, which
the site does not repeat. Repetition alone gains nothing, because sites repeat content too.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from shared.clean.line_features import Line, features, up_to_code
from shared.clean.markdown import ITEM, in_list_or_table, is_horizontal_rule
from shared.clean.model import Draft
from shared.clean.text import words

SENTENCE_WORDS = 12
WORDS_PER_HEADER_LINE = 0.5  # own words that a header may have, beyond one sentence
MAX_LINK_NOTE_WORDS = 3  # beside a menu's link, such as its number
ROW_LINKS = 3  # this many on one line are a row of links
MAX_OWN_ROW_WORDS = 24  # in a line with several links
MENU_LINKS = 4  # this many on any lines are a menu
MAX_OWN_FOOTER_WORDS = 40
MAX_FOOTER_DIP = 15  # how far below its peak the total may fall before the search ends
MIN_DIVIDED_TOTAL = -1  # repeated lines under a horizontal rule go even at a small loss

# What each repeated phrase gains, by the look of its line.
STOCK_WORDING, LINK, LABEL, SENTENCE = 3, 1, 0.5, -0.1
OWN_COST = 0.3  # of one word or link. A link into the page itself gains as much.
PARAGRAPH_COST = 1  # on top of its words


class _Scored(NamedTuple):
    number: int
    text: str
    line: Line
    score: float
    own_words: int  # outside links
    repeated: bool  # it has no own word or link

    @property
    def is_menu_entry(self) -> bool:
        return self.line.links == 1 and self.own_words <= MAX_LINK_NOTE_WORDS

    @property
    def is_own_sentence(self) -> bool:
        is_paragraph = not self.line.level and self.line.links < ROW_LINKS
        return is_paragraph and self.own_words >= SENTENCE_WORDS and self.score < 0


class Edges:
    """Finds the boilerplate around one page. `repeats` counts the site's phrases by key."""

    def __init__(
        self, lines: Sequence[str], draft: Draft, repeats: Mapping[int, int], large_site: bool
    ) -> None:
        self._lines = lines
        self._repeats = repeats
        self._title = words(draft.title)
        self._self_link = draft.url.partition("#")[0] + "#"
        self._has_main = draft.has_main
        self._labels_count = large_site and not draft.has_main

    def header_end(self) -> int:
        """Return the number of the content's first line: by the title, or else by the scores."""
        seen: list[_Scored] = []
        own_words, end = 0, None
        for each in self._score(range(len(self._lines)), Counter(), strict=False):
            if each.line.level == 1 and self._is_own_text(each):
                if own_words > SENTENCE_WORDS + each.number * WORDS_PER_HEADER_LINE:
                    break  # below so much text, an <h1> opens a later section
                end = self._cut_above(self._start_of_lead(seen, each))
                if each.text not in self._lines[each.number + 1 :]:
                    break  # else this one is in a bar for small screens, above the menu
            seen.append(each)
            own_words += 0 if each.is_menu_entry else each.own_words
            if each.is_own_sentence:
                break
        return self._header_end_by_score(seen) if end is None else end

    def _header_end_by_score(self, seen: list[_Scored]) -> int:
        """Return where the total peaks, above the page's first own heading or paragraph."""
        if first := next(filter(self._is_own_text, seen), None):
            if self._is_title(first):
                return self._cut_above(first.number)
            seen = seen[: seen.index(first) + 1]
        total = best = deepest_dip = 0.0
        peak, peak_before_dip = 0, None
        for each in seen:
            total += each.score
            if total > best and self._can_cut(each.number + 1):
                best, peak = total, each.number + 1
            elif best - total > deepest_dip and not each.repeated:
                deepest_dip, peak_before_dip = best - total, peak
        # On a short page the deepest dip is the content, and a peak after it is the footer.
        saw_whole_page = seen and seen[-1].number == len(self._lines) - 1
        return peak_before_dip if saw_whole_page and peak_before_dip is not None else peak

    def _start_of_lead(self, above: list[_Scored], title: _Scored) -> int:
        """Return the first line of own text that no menu separates from the title."""
        start, links = title.number, 0
        for each in reversed(above):
            links += 0 if each.line.prose else each.line.links
            if links >= MENU_LINKS:
                break
            if self._is_own_text(each):
                start = each.number
        return start

    def _cut_above(self, title: int) -> int:
        """Cut the menus above a title, even unknown ones, but not its date, picture or byline."""
        start = title
        for number, text in up_to_code(self._lines, range(title - 1, -1, -1)):
            line = features(text)
            if line.links and not self._is_byline(line, text):
                break
            if any(phrase.key not in self._repeats for phrase in line.phrases):
                start = number
        while not self._can_cut(start):
            start += 1
        return start

    def _is_byline(self, line: Line, text: str) -> bool:
        """Say whether a line with links is more than a menu, like "By [an author]"."""
        if line.pager or in_list_or_table(text) or line.links > (2 if line.prose else 1):
            return False
        has_own_link = any(p.target and p.key not in self._repeats for p in line.phrases)
        return line.prose or (has_own_link and not all(p.target for p in line.phrases))

    def footer_start(self, header_end: int) -> int:
        """Return the number of the line after the content's last."""
        total = best = 0.0
        cut, own_words, all_repeated = len(self._lines), 0, True
        used = Counter(p.key for text in self._lines[:header_end] for p in features(text).phrases)
        for each in self._score(range(cut - 1, header_end - 1, -1), used, strict=self._has_main):
            line = each.line
            if line.level and (line.words == self._title or (line.level == 1 and each.own_words)):
                break  # the title is never part of the footer
            if line.surely_footer and total >= best and not (own_words or self._has_main):
                total += LINK  # it needs no other page to confirm it
            else:
                total += each.score
                own_words += each.own_words
                all_repeated &= each.repeated
            if own_words > MAX_OWN_FOOTER_WORDS or total < best - MAX_FOOTER_DIP:
                break
            heads_footer = line.level and each.repeated and cut - each.number <= 2 and best > 0
            is_divider = not self._has_main and is_horizontal_rule(each.text)
            divides_off = is_divider and all_repeated and total > MIN_DIVIDED_TOTAL
            if (total > best or heads_footer or divides_off) and self._can_cut(each.number):
                best, cut = total, each.number
        return cut

    def link_rows(self, start: int, end: int) -> Iterator[int]:
        """Yield the lines inside the content that are rows of the site's repeated links."""
        if self._has_main or not self._repeats:
            return
        for number, text in enumerate(self._lines[start:end], start):
            if text.count("](") >= ROW_LINKS and self._is_link_row(text):
                # As a table, the row has a "| --- |" line under it.
                is_table = "".join(self._lines[number + 1 : number + 2]).startswith("| --")
                if self._can_cut(number) and self._can_cut(after := number + 1 + is_table):
                    yield from range(number, min(after, end))

    def _is_link_row(self, text: str) -> bool:
        is_sentence = not text.rstrip().endswith((")", "]", "|"))
        if is_sentence or ITEM.match(text) or (line := features(text)).level:
            return False
        own = [phrase for phrase in line.phrases if phrase.key not in self._repeats]
        repeated = len(line.phrases) - len(own)
        return repeated >= max(ROW_LINKS, len(own)) and all(phrase.target for phrase in own)

    def _score(self, numbers: range, used: Counter[int], strict: bool) -> Iterator[_Scored]:
        """Score lines in turn. `strict` is for the end of a main region, where little may go."""
        for number, text in up_to_code(self._lines, numbers):
            line = features(text)
            repeated = self_links = own_links = own_words = 0
            for key, size, target in line.phrases:
                # A phrase counts only as often as the site repeats it on a page, so that a
                # landing page may list the same links as the menu does.
                used[key] += 1
                if strict and line.dated and not (target or line.pager):
                    own_words += size  # its key leaves out the date, which is the page's own
                elif used[key] <= self._repeats.get(key, 0):
                    repeated += 1
                elif not target:
                    own_words += 0 if key in self._repeats else size
                elif target.startswith(self._self_link):
                    self_links += 1
                else:
                    own_links += 1
            weight = self._weight(line, number, strict, own_words)
            # One link that other pages have too does not outweigh own words.
            gain = 0 if own_words and repeated < 2 and weight == LINK else repeated * weight
            gain += 0 if strict or line.prose else self_links * OWN_COST
            cost = _cost(line, text, own_words, own_links, gains=bool(gain))
            yield _Scored(number, text, line, gain - cost, own_words, not own_words + own_links)

    def _weight(self, line: Line, number: int, strict: bool, own_words: int) -> float:
        """Return what each repeated phrase of a line gains. The first rule that fits decides."""
        text = self._lines[number]
        if line.banner or line.pager or (line.maybe_footer and not strict):
            return STOCK_WORDING
        if line.level:
            return LINK if line.level == 1 else 0  # a repeated <h1> is the site's name
        if line.targets_key and line.targets_key not in self._repeats:
            return 0  # the same label for another address, like "Download the datasheet"
        if text[0] == "|" and not self._can_cut(number) and 0 < line.links <= len(line.phrases) / 2:
            return 0  # a row of data
        if strict:
            only_links = line.links and not (line.prose or own_words or in_list_or_table(text))
            return LINK if only_links else 0
        if line.links and (not line.prose or line.links >= ROW_LINKS or text[0] == "|"):
            return 0 if own_words > (MAX_OWN_ROW_WORDS if line.links > 1 else 0) else LINK
        if line.prose:
            return SENTENCE
        return LABEL if self._labels_count and not (line.dated or in_list_or_table(text)) else 0

    def _is_title(self, each: _Scored) -> bool:
        text = each.line.words
        overlaps = each.own_words and (text in self._title or self._title in text)
        return bool(text and (text == self._title or (each.line.level and overlaps)))

    def _is_own_text(self, each: _Scored) -> bool:
        """Say whether a line is a heading or a paragraph that only this page has."""
        if each.line.level:
            return each.own_words > 0 or self._is_title(each)
        return each.own_words > 1 and not (each.line.links or in_list_or_table(each.text))

    def _can_cut(self, before: int) -> bool:
        """Say whether a cut before this line would leave every list and table whole."""
        inside = 0 < before < len(self._lines)
        return not (inside and all(map(in_list_or_table, self._lines[before - 1 : before + 1])))


def _cost(line: Line, text: str, own_words: int, own_links: int, gains: bool) -> float:
    """Return what a line loses for its own words and links."""
    cost = (own_words + own_links) * OWN_COST
    is_navigation = gains and line.links and not (line.maybe_footer or text[-1] in ".。")
    if is_navigation or text[0] == "|":
        return min(cost, ROW_LINKS * OWN_COST)  # it may name the neighbouring pages
    is_paragraph = own_words and not line.links and not ITEM.match(text)
    return cost + PARAGRAPH_COST if is_paragraph else cost
