"""Telling content from what a server sends in its place.

One phrase proves nothing, since documentation quotes them all. So the signs on a short page are
added up. Enough of them reject it. Fewer leave a doubt, which the page's history settles.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from urllib.parse import unquote, urlsplit

from shared.clean import error_phrases
from shared.clean.error_phrases import Kind, find
from shared.clean.line_features import read
from shared.clean.markdown import HEADING, ITEM, LINK, heading_text, is_code, visible
from shared.clean.model import Doubt, Signs
from shared.clean.text import count_words, words
from shared.clean.titles import SEPARATOR
from shared.codes import Code, Reason

MAX_CHARS = 1200  # outside links
MAX_HEADINGS = 4
MAX_UNNAMED_WORDS = 100  # on a page with no telling headline
MAX_BRIEF_WORDS = 40
MAX_LEAD_IN_WORDS = 2  # before a phrase that opens its sentence

# A telling phrase scores 1, and so does a page's having nothing else to say.
HEADLINE, MARKUP, ABOUT_IT, CERTAIN = 2, 2, -2, 3

_SENTENCE_END = re.compile(r"[.!?…。！？]+\s*")
_QUOTED = re.compile(r'^>.*|["“„«「][^"“”»」]*["“”»」]')
_SHELL = Reason(Code.SHELL)


@dataclass(frozen=True)
class _Text:
    """A short page, without its menus."""

    headings: list[str]
    prose: list[str]
    has_code: bool
    has_sentence: bool


def screen(
    title: str, lines: list[str], signs: Signs, kept: Collection[str] = ()
) -> Reason | Doubt | None:
    """Return why a page is not content, or may not be. `kept` has the words of protected lines."""
    own = _without_kept(lines, kept) if kept else lines
    if (text := _read_short(own)) is None:
        return None
    if shielded := len(own) < len(lines):  # what was left out may be all that the page has to say
        text = replace(text, has_sentence=True)

    named = [*SEPARATOR.split(title), *(text.headings[:2] or text.prose[:1])]
    headlines = [part for each in named for part in _SENTENCE_END.split(each)[:2] if part]
    said = _sentences(text)
    verdicts = [_judge(kind, headlines, said, text, signs) for kind in error_phrases.KINDS]
    if rejection := next((each for each in verdicts if isinstance(each, Reason)), None):
        return rejection
    if _is_waiting(text, signs):
        return _SHELL
    if signs.mount_point and all(map(HEADING.match, filter(None, own))):
        return Doubt(_SHELL) if shielded else _SHELL
    return next(filter(None, verdicts), None)


def subject_of(url: str) -> str:
    """Return the words of an address's last segment."""
    segment = re.sub(r"(?:/index)?\.\w{3,4}$", "", urlsplit(url).path).rstrip("/")
    return words(unquote(segment.rpartition("/")[2]))


def _judge(
    kind: Kind, headlines: list[str], said: str, text: _Text, signs: Signs
) -> Reason | Doubt | None:
    headline = next((each for each in headlines if _says_only(kind.headline, words(each))), "")
    size = count_words(said.replace("\n", " "))
    if not headline and size > MAX_UNNAMED_WORDS:
        return None
    brief = size <= MAX_BRIEF_WORDS
    markup = {Code.CHALLENGE: signs.challenge_script, Code.LOGIN: signs.password_field}.get(
        kind.code
    )
    tells = find(kind.tell, said)
    score = MARKUP * bool(markup) + _count_outright(tells, in_opening=bool(headline))

    if headline:
        is_form = kind.code is Code.LOGIN and any(map(_is_label, text.prose))
        is_bare = not text.has_sentence and (kind.bare or is_form)
        score += HEADLINE + (is_bare or (brief and bool(find(kind.unmistakable, words(headline)))))
        if text.has_sentence and not (markup or is_form) and _names(signs.subject, headlines, kind):
            score += ABOUT_IT
        suspect = True
    else:
        troubled = any(
            find(error_phrases.TROUBLE, words(_QUOTED.sub("", each))) for each in headlines
        )
        opens_so = _says_only(kind.headline, said.partition("\n")[0])
        score += troubled or opens_so or (not text.headings and bool(tells or not said))
        suspect = bool(markup or tells or troubled) if brief else troubled or len(tells) > 1

    if score >= CERTAIN and not markup:
        score += ABOUT_IT * bool(find(error_phrases.EXPLAINS, said)) - text.has_code
    if score >= CERTAIN and not find(kind.address, signs.subject):
        return Reason(kind.code, headline[:60])
    code = kind.code if headline or markup or tells else Code.ERROR_PAGE
    return Doubt(Reason(code, headline[:60])) if suspect else None


def _count_outright(tells: list[re.Match[str]], *, in_opening: bool) -> int:
    """Count the phrases in sentences that open with one. Further in, they are only mentioned."""
    direct = {0} if in_opening else set()
    found = set()
    for tell in tells:
        *earlier, lead_in = tell.string[: tell.start()].split("\n")
        if lead_in.count(" ") <= MAX_LEAD_IN_WORDS:
            direct.add(len(earlier))
        if len(earlier) in direct:
            found.add(tell[0])
    return len(found)


def _names(subject: str, headlines: list[str], kind: Kind) -> bool:
    """Say whether an address says what a headline does, as /help/signin or /errors/429 may."""
    telling = [each for each in map(words, headlines) if _says_only(kind.headline, each)]
    return any(
        each.replace(" ", "") in subject.replace(" ", "")
        or any(
            len(word) > 2 and word in each.split()
            for word in {*subject.split()} - error_phrases.FILLER
        )
        for each in telling
    )


def _without_kept(lines: list[str], kept: Collection[str]) -> list[str]:
    """Leave out what a selector adds to every page, unless it selects the content itself."""
    heading = next(filter(HEADING.match, lines), "")
    if heading.startswith("# ") and read(heading).words in kept:
        return lines
    return [line for line in lines if not line or read(line).words not in kept]


def _read_short(lines: list[str]) -> _Text | None:
    """Sort a page's lines, or return None if it has substance."""
    headings: list[str] = []
    prose: list[str] = []
    code: list[str] = []
    chars, may_head_a_menu = 0, False
    for line in filter(None, lines):
        text = "" if HEADING.match(line) else line if is_code(line) else LINK.sub("", line)
        chars += len(text.strip("-*| "))
        if chars > MAX_CHARS or len(headings) - may_head_a_menu > MAX_HEADINGS:
            return None
        if HEADING.match(line):
            may_head_a_menu = bool(headings or prose) and not line.startswith("# ")
            headings.append(line)
        elif words(text):
            (code if is_code(line) else prose).append(line)
            may_head_a_menu = False
        elif may_head_a_menu and "](" in line:
            headings.pop()
            may_head_a_menu = False
    # Without HTML, a stand-in still has the site's footer around it.
    prose = [visible(line).strip() for line in prose if not (read(line).stamp or read(line).notice)]
    if code and not (headings or prose):  # some servers send a bare <pre>
        prose, code = [line for block in code for line in block.split("\n")[1:-1]], []
    headings = [text for text in map(heading_text, headings) if text]
    return _Text(headings, prose, bool(code), any(map(_is_sentence, prose)))


def _sentences(text: _Text) -> str:
    """Return the words that a page says in its own voice, a sentence to a line."""
    said = [part for heading in text.headings for part in _SENTENCE_END.split(heading)[1:]]
    said += [part for line in text.prose for part in _SENTENCE_END.split(_QUOTED.sub("…", line))]
    return "\n".join(filter(None, map(words, said)))


def _is_waiting(text: _Text, signs: Signs) -> bool:
    if text.has_code or not all(
        find(error_phrases.PLACEHOLDER, words(line)) for line in text.prose
    ):
        return False
    if text.headings and not signs.mount_point:  # it may be advice on enabling JavaScript
        return bool(text.prose) and all(
            find(error_phrases.THIS_PAGE, p.lower()) for p in text.prose
        )
    return bool(text.prose)


def _is_sentence(line: str) -> bool:
    size = count_words(words(line))
    return size >= 10 or (size >= 4 and line.endswith((".", "。")))


def _is_label(line: str) -> bool:
    return not (_is_sentence(line) or ITEM.match(line)) and bool(
        find(error_phrases.LABELS, words(line))
    )


def _says_only(phrases: str, headline: str) -> bool:
    if not (found := find(phrases, headline)):
        return False
    others = found[0].re.sub(" ", headline).split()
    rest = "".join(
        w for w in others if w not in error_phrases.FILLER and not re.match(r"[45]\d\d$", w)
    )
    return len(rest) <= (2 if rest.isascii() else 6)
