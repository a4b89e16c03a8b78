"""What one line of Markdown is made of, as far as telling chrome from content needs.

A phrase is a link's label, a table cell, or the text between them. So in
"Next: [Loops], Up: [Basics]", "Next" and "Up" can be seen to repeat although the line never does.
"""

import re
import zlib
from functools import lru_cache
from typing import NamedTuple

from shared.pages.markdown import HEADING, ITEM, LINK
from shared.pages.text import count_words, words

MAX_LINE_CHARS = 6000  # what is read of a line
MAX_PHRASE_CHARS = 200  # what is compared of a phrase
MAX_NOTICE_CHARS = 600

_COOKIE_NOTICE = re.compile(
    r"\b(?:we|(?:web)?site|webs[ei]+te|wir|nous|sitio|sito|wij|мы|сайт|strona)\b.{0,40}"
    r"\b(?:us[aeio]|utili[sz]|verwend|nutz|gebruik|использ|używa).{0,60}(?:cookie|куки)"
    r"|\b(?:utilizamos|usamos|utilizziamo|usiamo|używamy|accept|agree|consent).{0,40}cookie"
    r"|cookies?\b.{0,80}(?:accept|agree|consent|your experience|browsing)"
    r"|cookies help us|(?:サイト|사이트|网站|網站|我们|我們).{0,60}(?:cookie|クッキー|쿠키)"
)
_PROMPT = re.compile(
    r"(?:was|is) this (?:\w+ )?(?:helpful|useful)|did (?:you find|this \w+ help)|our newsletter"
    r"|hilfreich\?|utile ?\?|útil\?|полезн\w+\?|役に立ちましたか|有帮助吗|도움이 되었나요"
)
_FOOTER = re.compile(
    r"©|copyright|\(c\) \d|rights reserved|powered by|privacy policy|licensed under|trademark"
    r"|(?:built|generated|created|produced|made|rendered) (?:at|on|by|with|using|in \d|\d)"
    r"|last built|build\W{1,3}(?:\w+\W{1,3})?\d|edit (?:this|on)"
    r"|\d\d\W{1,4}\d\d?:\d\d|\d:\d\d:\d\d"
)
_DATED = re.compile(r"last (?:update|modified|edited|revised)")
_PAGER = re.compile(
    r"\W*(?:prev(?:ious)?|next|zurück|weiter|précédent|suivant|anterior|siguiente|próximo|назад"
    r"|далее|[前次][への]\w*|[上下]一\w|이전|다음)(?: (?:topic|page|post|chapter|article))?\W*"
)
_STAMP = re.compile(
    r"\W{0,9}(?:(?:©|copyright)\W{0,5}(?:c\W+)?\d{4}|(?:(?:this|page|site|last|was) ){0,3}"
    r"(?:built|build|generated|rendered)\b.{0,30}(?:\d:\d\d|\d{4}-\d\d-\d\d))"
)
_CHANGING = re.compile(
    r"\b(?:\w*\d\w*|[ap]m|(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep"
    r"|oct|nov|dec)[a-z]*)\b ?"
)


class Phrase(NamedTuple):
    key: int
    size: int  # in words
    target: str  # of a link


class Line(NamedTuple):
    phrases: tuple[Phrase, ...]
    words: str
    level: int  # of a heading; else 0
    links: int
    prose: bool  # reads as a sentence, not as labels
    notice: bool  # worded as a cookie notice or a request for feedback
    footer: bool  # worded as a footer
    dated: bool  # says when the page last changed, which an article may say too
    pager: bool  # has a label such as "Next"
    stamp: bool  # a copyright line or a build time, beyond doubt

    @property
    def key(self) -> int:
        return _key(self.words)


@lru_cache(maxsize=4096)
def _read(text: str) -> Line:
    heading = HEADING.match(text)
    marker = heading or ITEM.match(text)
    parts = _split(text[marker.end() :] if marker else text)
    plain = " ".join([part for part, _ in parts]).lower()
    short = len(plain) < MAX_NOTICE_CHARS
    stamp = not heading and len(plain) < 2 * MAX_NOTICE_CHARS and _STAMP.match(plain) is not None
    footer = stamp or (len(plain) < 400 and not heading and _FOOTER.search(plain) is not None)
    dated = len(plain) < 100 and _DATED.search(plain) is not None
    phrases, all_words = [], []
    for part, target in parts:
        if spelled := words(part[:MAX_PHRASE_CHARS]):
            all_words.append(spelled)
            # A menu's link and the heading that it leads to are different phrases.
            kind = "#" if heading else "[" if target else ""
            key = _key(kind + (_CHANGING.sub("", spelled).strip() if footer or dated else spelled))
            phrases.append(
                Phrase(key, count_words(spelled) + len(part[MAX_PHRASE_CHARS:]) // 6, target)
            )
    return Line(
        phrases=tuple(phrases),
        words=" ".join(all_words),
        level=len(heading[1]) if heading else 0,
        links=sum([bool(target) for _, target in parts]),
        prose=any(phrase.size >= 3 and not phrase.target for phrase in phrases),
        notice=short and _is_notice(plain),
        footer=footer,
        dated=dated,
        pager=any(len(part) < 25 and _PAGER.fullmatch(part.lower()) for part, _ in parts[:4]),
        stamp=stamp,
    )


def read(text: str) -> Line:
    return _read(text[:MAX_LINE_CHARS])


def _is_notice(plain: str) -> bool:
    about_cookies = any(word in plain for word in ("cookie", "куки", "クッキー", "쿠키"))
    if about_cookies and _COOKIE_NOTICE.search(plain):
        return True
    return len(plain) < 150 and _PROMPT.search(plain) is not None


def _split(text: str) -> list[tuple[str, str]]:
    """Return each part of a line, with its target if it is a link."""
    parts: list[tuple[str, str]] = []
    at = 0
    for link in LINK.finditer(text) if "](" in text else ():
        parts += [(cell, "") for cell in text[at : link.start()].split("|")]
        label = link["label"]
        if "](" in label:
            label = LINK.sub(r"\g<label>", label)
        parts.append((label, "" if link["image"] else link["target"]))
        at = link.end()
    return parts + [(cell, "") for cell in text[at:].split("|")]


def _key(text: str) -> int:
    return zlib.crc32(text.encode())
