"""Telling content from what a server sends in its place.

One phrase proves nothing, since documentation quotes them all. A page is turned away only if it
is short, has no code, and two more signs agree: a headline that says nothing but the phrase, a
sentence addressed to a visitor who was turned away, telling markup, or the lack of any sentence.
"""

import re
from dataclasses import dataclass
from functools import cache

from shared.pages import wording
from shared.pages.markdown import HEADING, LINK, heading_text, is_code, visible
from shared.pages.model import Rejection
from shared.pages.phrases import read
from shared.pages.text import count_words, words
from shared.pages.titles import SEPARATOR

MAX_CHARS = 1200  # outside links
MAX_BRIEF_WORDS = 40
MAX_HEADINGS = 4

_SENTENCE_END = re.compile(r"[.!?…。！？]+\s*")
_FILLER = re.compile(
    r"\b(?:o+ps|whoops|uh oh|sorry|error|erreur|fehler|erro|errore|ошибка|http|[45]\d\d|the|this"
    r"|that|our|we|re|are|is|was|currently|please|page|site|website|required)\b"
)


@dataclass(frozen=True)
class Signs:
    """What the markup adds to the text."""

    challenge_script: bool = False
    password_field: bool = False
    asked_for_404: bool = False  # so a page about that status is what the address promises
    mount_point: bool = False  # a script, and an empty element or a note that awaits it


def screen(title: str, lines: list[str], signs: Signs) -> Rejection | None:
    """Return why a page is not content, or None."""
    prose = _short_prose(lines)
    if prose is None:
        return None
    headings = [text for text in map(heading_text, lines) if text]
    named = [*SEPARATOR.split(title), *(headings[:2] or prose[:1])]
    headlines = [part for text in named for part in _SENTENCE_END.split(text)[:2]]
    for kind in wording.KINDS:
        if kind is wording.NOT_FOUND and signs.asked_for_404:
            continue
        headline = next((h for h in headlines if _says_only(kind.headline, words(h))), "")
        markup = {"challenge": signs.challenge_script, "login": signs.password_field}.get(kind.code)
        if _agrees(kind, words(headline), prose, bool(markup), bool(headings)):
            said = f' ("{headline[:60]}")' if headline else ""
            return Rejection(kind.code, f"The server sent {kind.name}{said} in place of the page.")

    waiting = [line for line in prose if _compiled(wording.PLACEHOLDER).fullmatch(words(line))]
    blank = len(headings) == len([line for line in lines if line])
    if headings and not signs.mount_point:  # it may be advice on enabling JavaScript
        waiting = [line for line in waiting if _compiled(wording.THIS_PAGE).search(line.lower())]
    if len(waiting) == len(prose) and (waiting or (signs.mount_point and blank)):
        return Rejection("shell", "The page is an empty shell that only JavaScript would fill.")
    return None


def _agrees(
    kind: wording.Kind, headline: str, prose: list[str], markup: bool, has_heading: bool
) -> bool:
    text = words(" ".join(prose))
    signs = len(set(_compiled(kind.tell).findall(text))) + markup
    brief = count_words(text) <= MAX_BRIEF_WORDS
    if not headline:
        return brief and not has_heading and signs >= (2 if text else 1)
    if signs or (brief and _compiled(kind.unmistakable).search(headline)):
        return True
    return not any(map(_is_sentence, prose)) and bool(_compiled(kind.labels).search(text))


def _short_prose(lines: list[str]) -> list[str] | None:
    """Return the lines that have text outside links, or None if the page has substance."""
    prose: list[str] = []
    chars = headings = 0
    for line in filter(None, lines):
        if HEADING.match(line):
            headings += 1
        elif text := LINK.sub("", line).strip("-*| "):
            chars += len(text)
            prose += [line] if chars <= MAX_CHARS and words(text) else []
        if chars > MAX_CHARS or headings > MAX_HEADINGS or is_code(line):
            return None
    # Without HTML, a stand-in still has the site's footer around it.
    return [visible(line).strip() for line in prose if not (read(line).stamp or read(line).notice)]


def _is_sentence(line: str) -> bool:
    size = count_words(words(line))
    return size >= 10 or (size >= 4 and line.endswith((".", "。")))


def _says_only(pattern: str, headline: str) -> bool:
    rest, found = _compiled(pattern).subn("", headline)
    return found > 0 and len(_FILLER.sub("", rest).replace(" ", "")) <= (2 if rest.isascii() else 6)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compile on first use: most runs of long pages never need these."""
    return re.compile(pattern)
