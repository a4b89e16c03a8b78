"""Recognising error pages: bot challenges, login forms, "not found", outages and empty shells.

One phrase proves nothing, since documentation quotes them all. So each clue on a short page earns
points. Enough points reject the page. Fewer leave a `Suspicion`, which the page's history decides.
"""

import re
import tomllib
from collections.abc import Collection, Sequence
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import NamedTuple

from shared.clean.boilerplate import Boilerplate, without_repeated_ending
from shared.clean.line_features import features
from shared.clean.markdown import HEADING, ITEM, LINK, heading_text, is_code, split_lines, visible
from shared.clean.model import MAX_SHORT_BODY_CHARS, Clues, Draft, Page, Suspicion
from shared.clean.text import count_words, words
from shared.clean.titles import SEPARATOR
from shared.codes import Code, Reason

MAX_CHARS = 1200  # outside links
MAX_HEADINGS = 4
MAX_WORDS_WITHOUT_HEADLINE = 100
MAX_BRIEF_WORDS = 40
MAX_LEAD_IN_WORDS = 2  # before a message that opens its sentence

# Points. Each message earns 1, and so does having nothing else to say.
HEADLINE, MARKUP, DOCUMENTS_THE_ERROR, REJECT_AT = 2, 2, -2, 3

_SENTENCE_END = re.compile(r"[.!?…。！？]+\s*")
_QUOTED = re.compile(r'^>.*|["“„«「][^"“”»」]*["“”»」]')
_SHELL = Reason(Code.SHELL)
_OPENING_LINES, _OPENING_CHARS = 2, 100


class Kind(NamedTuple):
    """The phrases of one kind of error page."""

    code: Code
    headline: Sequence[str]  # all that a title or heading says
    message: Sequence[str] = ()  # in the text, said to a visitor
    is_outage: bool = False  # the `outage` phrases are messages too
    sure_headline: Sequence[str] = ()  # with one of these in its headline, a brief page is rejected
    headline_suffices: bool = True  # so is a page with no sentence under its headline


PHRASES = tomllib.loads(files("shared.clean").joinpath("error_phrases.toml").read_text("utf-8"))
_KINDS = [Kind(Code(code), **phrases) for code, phrases in PHRASES["kinds"].items()]
_FILLER = frozenset(PHRASES["filler"])
_CRASH = [rf"^(?:{'|'.join(PHRASES['crash'])})\b"]
_WAITING = [rf"^(?:{'|'.join(PHRASES['loading'])})(?: \w+){{0,2}}$", *PHRASES["needs_javascript"]]


class _ShortPage(NamedTuple):
    headings: list[str]
    prose: list[str]
    has_code: bool
    has_sentence: bool


def detect_error(
    title: str, lines: list[str], clues: Clues, kept: Collection[str] = ()
) -> Reason | Suspicion | None:
    """Return why a page is an error page, or may be one. `kept` is as in `Draft`."""
    judged = _without_kept(lines, kept) if kept else lines
    if (page := _short_page(judged)) is None:
        return _opens_with_crash(judged)
    if has_kept_text := len(judged) < len(lines):  # which may be all that the page has to say
        page = page._replace(has_sentence=True)

    opening = [*SEPARATOR.split(title), *(page.headings[:2] or page.prose[:1])]
    parts = [part for each in opening for part in _SENTENCE_END.split(each)[:2] if part]
    headlines = {part: words(part) for part in parts}
    trouble = any(_find(PHRASES["trouble"], words(_QUOTED.sub("", part))) for part in parts)
    text = _unquoted_sentences(page)
    verdicts = [_judge(kind, headlines, trouble, text, page, clues) for kind in _KINDS]
    if rejection := next((each for each in verdicts if isinstance(each, Reason)), None):
        return rejection
    if _only_asks_to_wait(page, clues):
        return _SHELL
    if clues.awaits_script and all(map(HEADING.match, filter(None, judged))):
        return Suspicion(_SHELL) if has_kept_text else _SHELL
    return next(filter(None, verdicts), None) or _opens_with_crash(judged)


def detect_after_cleaning(
    page: Page, draft: Draft, learned: Boilerplate
) -> Reason | Suspicion | None:
    """Look again: without HTML, an error page may show only once the site's footer has gone."""
    if len(page.body) > MAX_SHORT_BODY_CHARS and not draft.doubtful:
        return None
    lines = split_lines(page.body)
    lines = lines if draft.has_main else without_repeated_ending(lines, learned)
    if not draft.doubtful and "\n".join(lines) == draft.body:
        return None  # `extract` has passed this very text
    return detect_error(page.title, lines, draft.clues, draft.kept)


def _opens_with_crash(lines: list[str]) -> Suspicion | None:
    """Only a suspicion: an article on how to mend a crash may open by quoting it."""
    text = (line for line in lines if line and not HEADING.match(line))
    for line in islice(text, _OPENING_LINES):
        opening = line.partition("\n")[2] if is_code(line) else line
        if _find(_CRASH, words(opening[:_OPENING_CHARS])):
            return Suspicion(Reason(Code.SERVER_ERROR))
    return None


def _find(phrases: Sequence[str], text: str) -> list[re.Match[str]]:
    return list(_any_of(*phrases).finditer(text)) if phrases else []


@cache
def _any_of(*phrases: str) -> re.Pattern[str]:
    return re.compile("|".join(phrases), re.MULTILINE)


def _judge(
    kind: Kind, headlines: dict[str, str], trouble: bool, text: str, page: _ShortPage, clues: Clues
) -> Reason | Suspicion | None:
    """`headlines` come with their words, and `trouble` says that one speaks of some failure."""
    matching = [each for each, wording in headlines.items() if _says_only(kind.headline, wording)]
    headline = matching[0] if matching else ""
    size = count_words(text.replace("\n", " "))
    if not headline and size > MAX_WORDS_WITHOUT_HEADLINE:
        return None
    brief = size <= MAX_BRIEF_WORDS
    by_code = {Code.CHALLENGE: clues.challenge_script, Code.LOGIN: clues.password_field}
    markup = by_code.get(kind.code, False)
    messages = _find([*(PHRASES["outage"] if kind.is_outage else ()), *kind.message], text)
    score = MARKUP * markup + _count_direct(messages, first_sentence_counts=bool(headline))

    if headline:
        is_form = kind.code is Code.LOGIN and any(map(_is_login_label, page.prose))
        is_bare = not page.has_sentence and (kind.headline_suffices or is_form)
        is_sure = brief and any(_find(kind.sure_headline, headlines[each]) for each in matching)
        score += HEADLINE + (is_bare or is_sure)
        is_itself = markup or is_form or (kind.code is Code.NOT_FOUND and is_sure)
        if page.has_sentence and not is_itself and _url_says(clues.url_words, matching):
            score += DOCUMENTS_THE_ERROR
        doubtful = True
    else:
        opens_with_phrase = _says_only(kind.headline, text.partition("\n")[0])
        score += trouble or opens_with_phrase or (not page.headings and bool(messages or not text))
        doubtful = trouble or (bool(markup or messages) if brief else len(messages) > 1)

    if score >= REJECT_AT and not markup:
        score += DOCUMENTS_THE_ERROR * bool(_find(PHRASES["explanation"], text)) - page.has_code
    if score >= REJECT_AT:
        return Reason(kind.code, headline[:60])
    code = kind.code if headline or markup or messages else Code.ERROR_PAGE
    return Suspicion(Reason(code, headline[:60])) if doubtful else None


def _count_direct(messages: list[re.Match[str]], *, first_sentence_counts: bool) -> int:
    """Count the messages in sentences that open with one. Further in, they are only mentioned."""
    direct_sentences = {0} if first_sentence_counts else set()
    found = set()
    for message in messages:
        *earlier, lead_in = message.string[: message.start()].split("\n")
        if lead_in.count(" ") <= MAX_LEAD_IN_WORDS:
            direct_sentences.add(len(earlier))
        if len(earlier) in direct_sentences:
            found.add(message[0])
    return len(found)


def _url_says(url_words: str, headlines: list[str]) -> bool:
    """Say whether the URL says what a headline does, as /help/signin or /errors/429 may."""
    keywords = {word for word in url_words.split() if len(word) > 2} - _FILLER
    return any(
        each.replace(" ", "") in url_words.replace(" ", "") or keywords.intersection(each.split())
        for each in map(words, headlines)
    )


def _without_kept(lines: list[str], kept: Collection[str]) -> list[str]:
    """Leave out what a keep selector adds to every page, unless it selects the content itself."""
    heading = next(filter(HEADING.match, lines), "")
    if heading.startswith("# ") and features(heading).words in kept:
        return lines
    return [line for line in lines if not line or features(line).words not in kept]


def _short_page(lines: list[str]) -> _ShortPage | None:
    """Sort a page's lines by type, without its menus. Return None for a long page."""
    headings: list[str] = []
    prose: list[str] = []
    code: list[str] = []
    chars, may_head_a_menu = 0, False
    for line in filter(None, lines):
        is_heading, has_links = HEADING.match(line), "](" in line and not is_code(line)
        text = "" if is_heading else LINK.sub("", line) if has_links else line
        chars += len(text.strip("-*| "))
        if chars > MAX_CHARS or len(headings) - may_head_a_menu > MAX_HEADINGS:
            return None
        if is_heading:
            may_head_a_menu = bool(headings or prose) and not line.startswith("# ")
            headings.append(line)
        elif words(text):
            (code if is_code(line) else prose).append(line)
            may_head_a_menu = False
        elif may_head_a_menu and "](" in line:
            headings.pop()
            may_head_a_menu = False
    # Without HTML, an error page still has the site's footer and cookie banner.
    prose = [visible(line).strip() for line in prose if not features(line).surely_boilerplate]
    if code and not (headings or prose):  # some servers send a bare <pre>
        prose, code = [line for block in code for line in block.split("\n")[1:-1]], []
    headings = [text for text in map(heading_text, headings) if text]
    return _ShortPage(headings, prose, bool(code), any(map(_is_sentence, prose)))


def _unquoted_sentences(page: _ShortPage) -> str:
    """Return the words under the headlines, without quotations, a sentence to a line."""
    parts = [part for heading in page.headings for part in _SENTENCE_END.split(heading)[1:]]
    parts += [part for line in page.prose for part in _SENTENCE_END.split(_QUOTED.sub("…", line))]
    return "\n".join(filter(None, map(words, parts)))


def _only_asks_to_wait(page: _ShortPage, clues: Clues) -> bool:
    """Say whether all of the text is like "Loading…" or "Enable JavaScript"."""
    if page.has_code or not page.prose or not all(_find(_WAITING, words(p)) for p in page.prose):
        return False
    may_be_advice = page.headings and not clues.awaits_script  # on how to enable JavaScript
    return not may_be_advice or all(_find(PHRASES["this_page"], p.lower()) for p in page.prose)


def _is_sentence(line: str) -> bool:
    size = count_words(words(line))
    return size >= 10 or (size >= 4 and line.endswith((".", "。")))


def _is_login_label(line: str) -> bool:
    is_label = not (_is_sentence(line) or ITEM.match(line))
    return is_label and bool(_find(PHRASES["login_label"], words(line)))


def _says_only(phrases: Sequence[str], headline: str) -> bool:
    """Say whether a headline is one of the phrases, apart from filler words and a status code."""
    if not (found := _find(phrases, headline)):
        return False
    others = found[0].re.sub(" ", headline).split()
    rest = "".join(w for w in others if w not in _FILLER and not re.match(r"[45]\d\d$", w))
    return len(rest) <= (2 if rest.isascii() else 6)
