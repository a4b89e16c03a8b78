"""Finding a page's header and footer: the blocks from each end up to the last boilerplate."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile, tee
from typing import NamedTuple

from shared.clean.blocks import MENU_LINKS, SENTENCE_WORDS, Block, Look, read_blocks
from shared.clean.line_features import SENTENCE_ENDS
from shared.clean.markdown import in_list_or_table, is_horizontal_rule
from shared.clean.model import Draft
from shared.clean.template import Template
from shared.clean.text import words

LARGE_SITE_PAGES = 25  # on a smaller site, a label may repeat by chance
MAX_HEADER_WORDS = 25  # in own sentences above a title
MAX_LINES_UNDER_TITLE = 3  # a title so close above an <h1> stays as its lead
MAX_SLIGHT_GAP = 3  # own words and links that a likely block reaches across


class _Gap(NamedTuple):
    """How much of the page's own a sure block reaches across."""

    words: int
    links: int


_USUAL_GAP, _NO_GAP = _Gap(words=20, links=50), _Gap(words=0, links=0)


class Frame(NamedTuple):
    """The numbers of the lines around a page's content."""

    header: range
    under_title: range
    footer: range


def find_frame(lines: Sequence[str], draft: Draft, template: Template) -> Frame:
    frame = _find_frame(lines, draft, template, _USUAL_GAP)
    inside = lines[max(frame.header.stop, frame.under_title.stop) : frame.footer.start]
    if all(line.startswith("#") or is_horizontal_rule(line) for line in filter(None, inside)):
        # Nothing is left, so the links between the menus are the content, as on an index page.
        return _find_frame(lines, draft, template, _NO_GAP)
    return frame


def _find_frame(lines: Sequence[str], draft: Draft, template: Template, gap: _Gap) -> Frame:
    name, end = words(draft.title), len(lines)
    has_no_header = draft.has_main and "".join(lines[:1]).startswith("# ")
    searched = range(0 if has_no_header else end)
    top = list(_top(read_blocks(lines, searched, draft, template, {}), lines))
    title = _find_title(top, name)
    header = range(_start_of_lead(top, title) if title else _end_of_header(top, gap))
    start = title.numbers.stop if title else header.stop

    above = [line for block in top if block.numbers.start in header for line in block.lines]
    used = Counter([phrase.key for line in above for phrase in line.phrases if phrase.target])

    def blocks(numbers: range) -> Iterator[Block]:
        return read_blocks(lines, numbers, draft, template, dict(used))

    def is_below_title(block: Block) -> bool:
        return not (_is_own_h1(block) or (block.level and block.lines[0].words == name))

    bottom, again = tee(takewhile(is_below_title, blocks(range(start, end)[::-1])))
    reached = _reach(bottom, gap)
    rest = islice(again, len(reached), None)
    footer = range(_start_of_footer(reached, rest, end, draft, template), end)
    if not title or draft.has_main:
        return Frame(header, range(0), footer)
    return Frame(header, _menus_under_title(blocks(range(start, footer.start)), gap), footer)


def _reach(blocks: Iterable[Block], gap: _Gap) -> list[Block]:
    """Return the blocks up to the last boilerplate that no content cuts off from the first."""
    reached: list[Block] = []
    between: list[Block] = []
    own_words = own_links = 0
    for block in blocks:
        if block.look is Look.CONTENT or own_words > gap.words or own_links > gap.links:
            break
        between.append(block)
        is_near = own_words + own_links <= MAX_SLIGHT_GAP
        if block.look is Look.SURE or (block.look is Look.LIKELY and is_near):
            reached += between
            between, own_words, own_links = [], 0, 0
        elif block.is_links:
            own_links += block.own_links * len(block.numbers) // len(block.lines)
        else:
            own_words += block.own_words
    return reached


# The header


def _top(blocks: Iterable[Block], lines: Sequence[str]) -> Iterator[Block]:
    """Yield the blocks down to the page's <h1> or its first text, among which the title is."""
    own_words = 0
    for block in blocks:
        yield block
        if block.lines[0].prose and not (block.is_links or block.level):
            own_words += block.own_words
        is_sentence = block.own_words >= SENTENCE_WORDS and block.look is Look.CONTENT
        if own_words > MAX_HEADER_WORDS or (is_sentence and not block.level):
            return
        if _is_own_h1(block) and block.text not in lines[block.numbers.stop :]:
            return


def _find_title(top: list[Block], name: str) -> Block | None:
    """A bar for small screens or a sidebar may show the title too, so the last one counts."""
    title, below_text = None, False
    for block in top:
        if _takes_over(block, title, name, below_text):
            title, below_text = block, False
        elif block.look is Look.SURE and not (title and title.level == 1):
            below_text = False  # that text was part of the header
        elif _is_lead(block):
            below_text = True
    return title


def _takes_over(block: Block, title: Block | None, name: str, below_text: bool) -> bool:
    if title and title.level == 1:
        return block.text == title.text and not below_text
    if _is_own_h1(block) or (block.level == 1 and _says(block, name)):
        if not title or block.numbers.start - title.numbers.stop <= MAX_LINES_UNDER_TITLE:
            return True
        return title.lines[0].words != name or _says(block, name)
    outranks = not title or (block.level or 7) < (title.level or 7)
    return outranks and not below_text and _says(block, name)


def _says(block: Block, name: str) -> bool:
    """Say whether a line is the page's title, or a heading of its own that is much like it."""
    text = block.lines[0].words
    if not text or in_list_or_table(block.text) or (block.links and not block.level):
        return False
    if not block.level:
        return text == name and block.own_words > 0  # else it is the site's name
    return text == name or (block.own_words > 0 and (text in name or name in text))


def _is_own_h1(block: Block) -> bool:
    return block.level == 1 and block.own_words > 0


def _is_lead(block: Block) -> bool:
    """Say whether a block is a heading or a paragraph that only this page has."""
    if block.level:
        return block.own_words > 0
    is_label = block.is_links or in_list_or_table(block.text) or block.text.endswith(":")
    return block.own_words > 1 and not is_label


def _start_of_lead(top: list[Block], title: Block) -> int:
    """Menus above a title go, even unknown ones. Its lead, date, picture and byline stay."""
    start, links = title.numbers.start, 0
    for block in reversed(top[: top.index(title)]):
        is_boilerplate = block.look in (Look.SURE, Look.LIKELY)
        if _is_fact(block):
            start = block.numbers.start
        elif _is_links_above_title(block):
            links += block.links
        elif (not is_boilerplate and (_is_lead(block) or not (links or block.is_repeated))) or not (
            links or title.level
        ):
            start = block.numbers.start
        if links >= MENU_LINKS or (block.look is Look.SURE and block.links):
            break
    return start


def _is_fact(block: Block) -> bool:
    return block.is_warning or (block.look is Look.CONTENT and block.text[0] == "|")


def _is_links_above_title(block: Block) -> bool:
    if in_list_or_table(block.text):
        return block.links > 0
    is_byline = block.links == block.own_links == 1 and block.words > 0
    line = block.lines[0]
    opens_with_text = line.prose and block.own_words > 0 and not line.phrases[0].target
    is_text = (is_byline or opens_with_text) and block.look is not Look.SURE
    return block.is_links and not is_text


def _end_of_header(blocks: list[Block], gap: _Gap) -> int:
    """Without a title, the header ends above the first own heading or paragraph."""
    reached = _reach(takewhile(lambda block: not _is_lead(block), blocks), gap)
    return reached[-1].numbers.stop if reached else 0


def _menus_under_title(blocks: Iterable[Block], gap: _Gap) -> range:
    """Return the lines from the first boilerplate under the title to the last, if one is sure."""
    reached = _reach(takewhile(lambda block: not _is_lead(block), blocks), gap)
    if not any(block.look is Look.SURE for block in reached):
        return range(0)
    first = next(block for block in reached if block.look is not Look.NEUTRAL)
    return range(first.numbers.start, reached[-1].numbers.stop)


# The footer


def _start_of_footer(
    reached: list[Block], above: Iterable[Block], end: int, draft: Draft, template: Template
) -> int:
    """Add to a footer its repeated heading and labels, and repeated lines under a rule."""
    start = reached[-1].numbers.start if reached else end
    repeated = list(takewhile(lambda b: b.is_repeated and b.look is Look.NEUTRAL, above))
    labels_go = template.pages >= LARGE_SITE_PAGES and not draft.has_main
    for block in repeated:
        introduces = start < end and (block.level or block.text.rstrip("*").endswith(":"))
        if not (introduces or (labels_go and _is_label(block))):
            break
        start = block.numbers.start
    no_sentences = takewhile(lambda block: not _is_sentence(block), repeated)
    rule = next((b.numbers.start for b in no_sentences if is_horizontal_rule(b.text)), end)
    return start if draft.has_main else min(start, rule)


def _is_sentence(block: Block) -> bool:
    return block.lines[0].prose and not block.links and block.text.endswith(SENTENCE_ENDS)


def _is_label(block: Block) -> bool:
    line = block.lines[0]
    return not (line.level or line.prose or line.dated or in_list_or_table(block.text))
