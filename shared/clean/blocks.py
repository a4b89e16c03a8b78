"""The blocks near a page's ends, and what each looks like beside the rest of its site.

A block is a line, or a whole list or table. Its "own" words and links are those that the site does
not repeat. Repetition alone marks nothing as boilerplate, because sites repeat content too.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby

from shared.clean.line_features import MAX_LINES, PRICE, SENTENCE_ENDS, Line, features
from shared.clean.link_lines import TAG_ADDRESS, is_file, is_page_of_site
from shared.clean.markdown import in_list_or_table, is_code
from shared.clean.model import Draft
from shared.clean.template import Template

SENTENCE_WORDS = 12
LABEL_WORDS = 4
MENU_LINKS = 3
SAMPLE_LINES = 16  # the rest of a list or table is read only if these have a repeated link
OWN_LINKS_PER_REPEATED_IN_ROW = 4
MAX_PAGER_WORDS = 40  # it names the neighbouring pages
MAX_SMALL_BLOCK_LINES = 8  # of a pager or a list of tags
MAX_STOCK_WORDS = 8  # own words in a line such as "Powered by Acme"

_WARNING = re.compile(
    r"(?:warning|caution|danger|important|note|safety|warnung|achtung|hinweis|attention"
    r"|avertissement|advertencia|atención|aviso|внимание)\b|警告|注意|경고|주의"
)
_CREDIT = re.compile(r"(?:\w+ ){0,3}(?:powered|built|generated|rendered) (?:by|with|using) ")


class Look(Enum):
    CONTENT = auto()  # no header or footer reaches past it
    NEUTRAL = auto()  # it goes only from between boilerplate
    LIKELY = auto()  # it goes if next to nothing of the page's own lies between it and the edge
    SURE = auto()  # it goes even across some links and labels of the page's own


@dataclass(slots=True, eq=False)
class Block:
    numbers: range
    text: str  # of its first line
    lines: list[Line]
    links: int = 0
    repeated_links: int = 0
    self_links: int = 0  # into the page itself
    words: int = 0  # outside links
    own_words: int = 0
    is_links: bool = False  # links and labels, not a sentence that has links
    look: Look = Look.NEUTRAL

    @property
    def level(self) -> int:
        return self.lines[0].level

    @property
    def own_links(self) -> int:
        return self.links - self.repeated_links - self.self_links

    @property
    def is_repeated(self) -> bool:
        return not (self.own_words or self.own_links)

    @property
    def repeats_in_part(self) -> bool:
        return self.own_words < self.words or self.repeated_links > 0

    @property
    def is_warning(self) -> bool:
        return not self.is_links and _WARNING.match(self.lines[0].words) is not None


def read_blocks(
    lines: Sequence[str], numbers: range, draft: Draft, template: Template, used: dict[int, int]
) -> Iterator[Block]:
    """Yield blocks in either direction, up to the first code: boilerplate has none.

    A link counts as repeated only as often as most pages have it, so that a landing page may list
    what the menu lists. `used` keeps that count.
    """
    rules = _IN_A_MAIN_REGION if draft.has_main else _ON_A_WHOLE_PAGE

    def group_of(number: int) -> int:
        return -1 if lines[number] and in_list_or_table(lines[number]) else number

    for _, group in groupby(numbers[:MAX_LINES], group_of):
        members = sorted(group)
        if text := lines[members[0]]:
            if any(is_code(lines[number]) for number in members):
                return
            is_long = len(members) > MAX_SMALL_BLOCK_LINES or (len(text) > 200 and "](" not in text)
            if is_long and draft.has_main and numbers.step < 0:
                return  # no rule would take it, and reading it is slow
            block = Block(range(members[0], members[-1] + 1), text, [])
            _read(block, [lines[number] for number in members], draft.url, template.repeats, used)
            block.is_links = _is_links(block)
            for fits, look in rules:
                if fits(block):
                    block.look = look
                    break
            yield block


def _read(
    block: Block, texts: list[str], url: str, repeats: Counter[int], used: dict[int, int]
) -> None:
    for text in texts:
        if len(block.lines) == SAMPLE_LINES and not block.repeated_links:
            return
        block.lines.append(line := features(text))
        # One label may lead elsewhere on each page. That is a fact in "Download the datasheet",
        # but not in a list of tools such as "History" and "Discussion".
        varies = line.targets_key and line.targets_key not in repeats
        for key, size, target in line.phrases:
            if not target:
                block.words += size
                block.own_words += 0 if key in repeats else size
                continue
            used[key] = used.get(key, 0) + 1
            block.links += 1
            is_fact = varies and not (len(texts) > 1 and is_page_of_site(target, url))
            # A credit may name what a link in the header does.
            times = 1 if line.maybe_footer else used[key]
            if times <= repeats.get(key, 0) and not is_fact:
                block.repeated_links += 1
            elif target.startswith(f"{url}#"):
                block.self_links += 1


def _is_links(block: Block) -> bool:
    if not block.links or block.words > LABEL_WORDS * block.links:
        return False
    line = block.lines[0]
    leads_into_link = block.links == 1 and line.prose and not line.phrases[0].target
    return not (leads_into_link or (line.prose and block.text.endswith(SENTENCE_ENDS)))


def _is_warning(block: Block) -> bool:
    return block.is_warning


def _is_banner(block: Block) -> bool:
    return block.lines[0].banner and block.is_repeated


def _is_pager(block: Block) -> bool:
    if not any(line.pager for line in block.lines) or block.text.endswith(SENTENCE_ENDS):
        return False
    is_brief = len(block.numbers) <= MAX_SMALL_BLOCK_LINES and block.own_words <= MAX_PAGER_WORDS
    return is_brief and (block.repeats_in_part or block.links > 1)


def _is_table_of_data(block: Block) -> bool:
    if block.text[0] != "|" or len(block.lines) < 3:
        return False
    half = sum(len(line.phrases) for line in block.lines) / 2
    return block.links < half or (block.links == half and block.text.startswith("| ["))


def _lists_files(block: Block) -> bool:
    targets = [phrase.target for line in block.lines for phrase in line.phrases if phrase.target]
    return len(block.lines) > 1 and sum(map(is_file, targets)) >= max(2, len(targets) / 2)


def _has_stock_wording(block: Block) -> bool:
    """Such as "Powered by"."""
    is_stock = any(line.maybe_footer for line in block.lines)
    return is_stock and block.repeats_in_part and block.own_words <= MAX_STOCK_WORDS


def _is_credit(block: Block) -> bool:
    """Such as "Generated by …", with a link to the program, if the site repeats it."""
    is_credit = len(block.numbers) == 1 and _CREDIT.match(block.lines[0].words) is not None
    return is_credit and block.links > 0 and block.is_repeated


def _is_copyright_or_build_time(block: Block) -> bool:
    return block.lines[0].surely_footer


def _is_time_stamp(block: Block) -> bool:
    """Such as "Last modified …", if the site repeats it or it has a link, as to the history."""
    line = block.lines[0]
    return line.surely_footer and line.dated and (block.links > 0 or not block.own_words)


def _repeats_enough_links(block: Block) -> bool:
    """A row of links is seldom content, but a list may be, and may share some with a menu."""
    needed = block.own_links / (OWN_LINKS_PER_REPEATED_IN_ROW if len(block.lines) <= 3 else 1)
    return block.repeated_links >= max(1, needed)


def _is_menu(block: Block) -> bool:
    return block.is_links and block.repeated_links >= MENU_LINKS and _repeats_enough_links(block)


def _is_own_sentence(block: Block) -> bool:
    is_whole = block.text.endswith(SENTENCE_ENDS) and not (block.links or block.lines[0].dated)
    return block.own_words >= (LABEL_WORDS if is_whole else SENTENCE_WORDS) and not block.is_links


def _is_own_price(block: Block) -> bool:
    return block.own_words > 0 and not block.is_links and PRICE.search(block.text) is not None


def _is_repeated_link(block: Block) -> bool:
    first = block.lines[0].phrases[:1]
    opens_with_text = block.lines[0].prose and not any(phrase.target for phrase in first)
    has_no_remark = not block.own_words or (block.repeated_links > 1 and not opens_with_text)
    return block.is_links and has_no_remark and _repeats_enough_links(block)


def _is_repeated_link_outside_a_list(block: Block) -> bool:
    return _is_repeated_link(block) and not (block.own_words or in_list_or_table(block.text))


def _is_tags(block: Block) -> bool:
    if len(block.numbers) == 1 and block.text.removeprefix("- ") in ("Tags:", "Categories:"):
        return block.is_repeated  # of a post that has none
    if not block.is_links or block.own_words or len(block.numbers) > MAX_SMALL_BLOCK_LINES:
        return False
    targets = (phrase.target for line in block.lines for phrase in line.phrases if phrase.target)
    return all(map(TAG_ADDRESS.search, targets))


def _is_site_name(block: Block) -> bool:
    return block.level == 1 and block.is_repeated


def _is_more_than_a_label(block: Block) -> bool:
    has_number = any(map(str.isdigit, block.lines[0].words))
    return has_number or block.links > 1 or any(line.prose for line in block.lines)


_Rules = Sequence[tuple[Callable[[Block], bool], Look]]

# The first rule that fits decides.
_ANYWHERE: _Rules = (
    (_is_warning, Look.CONTENT),
    (_is_banner, Look.SURE),
    (_is_pager, Look.SURE),
    (_is_table_of_data, Look.CONTENT),
    (_lists_files, Look.CONTENT),
)
_ON_A_WHOLE_PAGE: _Rules = (
    *_ANYWHERE,
    (_has_stock_wording, Look.SURE),
    (_is_copyright_or_build_time, Look.LIKELY),
    (_is_menu, Look.SURE),
    (_is_own_sentence, Look.CONTENT),
    (_is_own_price, Look.CONTENT),
    (_is_repeated_link, Look.LIKELY),
    (_is_tags, Look.LIKELY),
    (_is_site_name, Look.LIKELY),
)
# Markup has said that this is the content, so less may go.
_IN_A_MAIN_REGION: _Rules = (
    *_ANYWHERE,
    (_is_tags, Look.SURE),
    (_is_repeated_link_outside_a_list, Look.LIKELY),
    (_is_time_stamp, Look.LIKELY),
    (_is_credit, Look.LIKELY),
    (_is_more_than_a_label, Look.CONTENT),
)
