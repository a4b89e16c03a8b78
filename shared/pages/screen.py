"""Telling content from what a server sends in its place.

One phrase proves nothing, since documentation quotes them all. A page is turned away only if it
is short, has no code, and two more signs agree: a headline that says nothing but the phrase, a
sentence addressed to a visitor who was turned away, telling markup, or the lack of any sentence.
"""

import re
from dataclasses import dataclass
from functools import cache

from shared.pages import wording
from shared.pages.markdown import LINK, count_words, heading_text, is_code, visible, words
from shared.pages.model import Rejection
from shared.pages.titles import SEPARATOR

MAX_WORDS = 200  # outside links
MAX_BARE_WORDS = 50  # for a page without a heading of its own
MAX_HEADINGS = 4

_SENTENCE_END = re.compile(r"[.!?…。！？]+\s*")
_FILLER = re.compile(
    r"\b(?:o+ps|whoops|uh oh|sorry|error|erreur|fehler|erro|errore|ошибка|http|[45]\d\d|the|this"
    r"|that|our|we|re|are|is|was|currently|please|page|site|website|required)\b"
)
_PLACEHOLDER = re.compile(
    r"(?:loading|please wait|laden|lädt|wird geladen|chargement|cargando|carregando|caricamento"
    r"|загрузка|読み込み中|加载中|正在加载|로딩)(?: \w+){0,2}"
    r"|.{0,80}(?:enable|turn on|activez?r?|activa|aktivieren sie|включите|启用) ?javascript.{0,80}"
    r"|.{0,60}javascript ?(?:is (?:required|disabled)|must be|to (?:run|work)|\w*a[ck]tivier|を有効).{0,80}"
    r"|.{0,80}without javascript enabled.{0,80}"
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
    opening = _SENTENCE_END.split(prose[0])[:1] if prose else []
    headlines = [*SEPARATOR.split(title), *headings[:2], *([] if headings else opening)]
    headlines = [part for text in headlines for part in _SENTENCE_END.split(text)[:2]]
    text = words(" ".join(prose))
    has_sentence = any(_is_sentence(line) for line in prose)
    bare = not headings and count_words(text) <= MAX_BARE_WORDS

    for kind in wording.KINDS:
        if kind is wording.NOT_FOUND and signs.asked_for_404:
            continue
        headline = next((h for h in headlines if _says_only(kind.headline, words(h))), "")
        tells = set(_compiled(kind.tell).findall(text))
        markup = {"challenge": signs.challenge_script, "login": signs.password_field}.get(kind.code)
        if headline:
            agreed = bool(tells or markup) or not (has_sentence or kind.needs_tell)
        else:
            agreed = bare and len(tells) + bool(markup) >= (2 if text else 1)
        if agreed:
            said = f' ("{headline[:60]}")' if headline else ""
            return Rejection(kind.code, f"The server sent {kind.name}{said} in place of the page.")

    waiting = [line for line in prose if _PLACEHOLDER.fullmatch(words(line))]
    if len(waiting) == len(prose) and (waiting or (signs.mount_point and _no_links(lines))):
        return Rejection("shell", "The page is an empty shell that only JavaScript would fill.")
    return None


def _no_links(lines: list[str]) -> bool:
    return not any(line and not heading_text(line) for line in lines)


def _short_prose(lines: list[str]) -> list[str] | None:
    """Return the text outside headings and links, or None if the page has substance."""
    prose: list[str] = []
    size = headings = 0
    for line in filter(None, lines):
        if is_code(line):
            return None
        if heading_text(line):
            headings += 1
        elif words(LINK.sub("", line)):
            prose.append(visible(line).strip())
            size += count_words(words(prose[-1]))
        if size > MAX_WORDS or headings > MAX_HEADINGS:
            return None
    return prose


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
