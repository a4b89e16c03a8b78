"""Stage 2 of cleaning: taking out of a page what the rest of its site shows to be boilerplate."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice

from shared.clean import markdown, menus, page_tools, titles, tool_links, volatile
from shared.clean.banners import banners, edge_lines
from shared.clean.header_footer import find_frame
from shared.clean.learning import SAMPLE_PAGES, learn
from shared.clean.line_features import PRICE, features
from shared.clean.link_lines import link_lines
from shared.clean.markdown import is_code, split_lines
from shared.clean.model import Draft, Page, summarize_cuts
from shared.clean.teasers import find_cards
from shared.clean.template import Boilerplate, Template
from shared.codes import Code, Reason

__all__ = ["SAMPLE_PAGES", "Boilerplate", "clean", "learn", "without_repeated_ending"]

MAX_EMPTY_PAGE_LINES = 8
ENDING_LINES = 8
MIN_OWN_WORDS = 8

BANNER, MENU, TEASER, TOOL = "repeated banner", "shared menu", "teaser", "page tool"


class _Lines:
    """A page's lines. Each rule blanks or shortens some, and the next sees what is left."""

    def __init__(self, draft: Draft) -> None:
        self.left = split_lines(draft.body)
        self.cuts: dict[int, tuple[str, str]] = {}  # by line: the rule, and the line as it was
        kept = set(draft.kept)
        self._kept = {
            n for n, text in enumerate(self.left) if kept and features(text).words in kept
        }

    def edit(self, rule: str, edits: Iterable[tuple[int, str]]) -> None:
        for number, text in list(edits):
            if self.left[number] != text and number not in self._kept:
                self.cuts[number] = rule, self.left[number]
                self.left[number] = text

    def cut(self, rule: str, ranges: Iterable[Iterable[int]]) -> None:
        self.edit(rule, [(number, "") for numbers in ranges for number in numbers])

    def restore(self, numbers: Iterable[int], rule: str) -> None:
        for number in numbers:
            if number in self.cuts and self.cuts[number][0] == rule:
                self.left[number] = self.cuts.pop(number)[1]


def clean(draft: Draft, boilerplate: Boilerplate) -> Page | Reason:
    """Take the site's boilerplate out of a draft."""
    template = boilerplate.template_for(draft.url)
    lines = _Lines(draft)
    title = titles.own_title(draft.title, lines.left, template.prefixes, template.suffixes)
    draft = replace(draft, title=title, url=draft.url.partition("#")[0])
    _shorten_lines(lines, draft, template)
    _cut_lines(lines, draft, template)

    removed: defaultdict[str, list[str]] = defaultdict(list)
    for _, (rule, text) in sorted(lines.cuts.items()):
        removed[rule].append(text)
    if not draft.kept and _is_empty(lines.left, template, lost_a_banner=BANNER in removed):
        return Reason(Code.EMPTY)
    cuts = ((rule, " ".join(map(markdown.visible, texts[:12]))) for rule, texts in removed.items())
    body = markdown.join_lines(volatile.without_tokens(lines.left))
    return Page(title, body, draft.cuts + summarize_cuts(cuts))


def _shorten_lines(lines: _Lines, draft: Draft, template: Template) -> None:
    lines.edit("counter or age", volatile.without_counters(lines.left, draft.body))
    if "omment" in draft.body:
        lines.edit("counter or age", page_tools.without_comment_counts(lines.left))
    if not draft.has_main:
        lines.edit(MENU, menus.without_rows_beside_text(lines.left, template))
        lines.edit(TOOL, page_tools.without_edit_links(lines.left))


def _cut_lines(lines: _Lines, draft: Draft, template: Template) -> None:
    """Apply the rules in turn.

    A page with next to no text of its own is there for its links, as an index or a listing is. So
    it gets back its teasers and menus.
    """
    left, url = lines.left, draft.url
    linked = link_lines(left)
    near = edge_lines(left, draft.has_main) if template.notices else []
    notices = [n for n in banners(left, near) if features(left[n]).key in template.notices]

    # These go first: they may stand between the content and its footer, and hide where that begins.
    teasers = list(find_cards(left, linked, url, template.captions or ()))
    lines.cut(TEASER, (cards.numbers for cards in teasers))
    if not draft.has_main:
        lines.cut("comments", page_tools.comments(left))

    lines.cut(TOOL, tool_links.about_the_page(left, linked, url, template))

    frame = find_frame(left, draft, template)
    lines.cut(BANNER, [notices])
    lines.cut("above the content", [frame.header])
    lines.cut("below the title", [frame.under_title])
    lines.cut("below the content", [frame.footer])
    for cards in teasers:
        is_in_content = frame.header.stop <= cards.numbers.start < frame.footer.start
        if is_in_content and not _has_own_text(left, cards.own_words_needed):
            lines.restore(cards.numbers, TEASER)

    shared = list(menus.shared_menus(left, [e for e in linked if left[e.number]], url, template))
    lines.cut(MENU, shared)
    if shared and not _has_own_text(left, MIN_OWN_WORDS):
        lines.restore(chain(*shared), MENU)

    if any(hint in draft.body for hint in page_tools.PAGER_HINTS):
        lines.cut("pager", page_tools.pagers(left, url))
    if any(hint in draft.body for hint in tool_links.TAG_HINTS):
        lines.cut("tags", tool_links.tag_lines(left, url))
    if "Re: " in draft.body:
        lines.cut("repeated title", page_tools.reply_headings(left, draft.title))
    if not draft.has_main:
        lines.cut(TOOL, page_tools.tool_lines(linked))
        lines.cut(MENU, menus.repeated_rows(left, template))


def _has_own_text(lines: Sequence[str], words: int) -> bool:
    """Say whether the lines have a price, code, or that many words outside headings and links."""
    for text in lines:
        if text and text[0] != "#":
            words -= sum(phrase.size for phrase in features(text).phrases if not phrase.target)
            if words <= 0 or is_code(text) or PRICE.search(text):
                return True
    return False


def _is_empty(lines: list[str], template: Template, lost_a_banner: bool) -> bool:
    """Say whether what is left is nothing, a banner, or only what every page has."""
    left = list(islice(filter(None, lines), MAX_EMPTY_PAGE_LINES + 1))
    if len(left) > MAX_EMPTY_PAGE_LINES or any(map(is_code, left)):
        return False
    if any(features(text).level for text in left):
        return lost_a_banner and all(features(text).level for text in left)
    found = banners(left, list(range(len(left))))
    return all(n in found or template.has_all_of(features(text)) for n, text in enumerate(left))


def without_repeated_ending(lines: list[str], boilerplate: Boilerplate) -> list[str]:
    """Drop the closing sentences that the site repeats. `clean` keeps them: they may be content."""
    return lines[:-ENDING_LINES] + [
        text
        for text in lines[-ENDING_LINES:]
        if (line := features(text)).level
        or not (line.prose and any(each.has_all_of(line) for each in boilerplate.templates))
    ]
