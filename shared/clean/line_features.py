"""The features of a line of Markdown that set boilerplate apart from content.

A phrase is a link's label, a table cell, or the text between them. So in
"Next: [Loops], Up: [Basics]", "Next" and "Up" can be seen to repeat although the line never does.
A banner is a cookie warning or a prompt such as "Was this helpful?".
"""

import re
import zlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from shared import lazy_re
from shared.clean.markdown import HEADING, ITEM, LINK, in_list_or_table, is_code
from shared.clean.text import count_words, words

MAX_LINES = 5000  # what is read from each end of a page
MAX_LINE_CHARS = 6000  # what is read of a line
MAX_PHRASE_CHARS = 200  # what is compared of a phrase
MAX_BANNER_CHARS = 600

SENTENCE_ENDS = (".", "!", "?", "。")
PRICE = re.compile(
    r"[$€£¥₹] ?\d|\d ?(?:[€£₽円元원]|zł|kr\b|USD|EUR|GBP|CHF)|(?:USD|EUR|GBP|CHF) ?\d"
)
# An author, not a template, chose the links under these words.
AUTHORS_CAPTION = re.compile(
    r"see also|further reading|references|next steps|siehe auch|voir aussi|véase también"
    r"|(?:available |other )?(?:sizes|options|variants|plans|editions)|pricing"
    r"|см также|参照|関連項目|参见|另请参阅"
)

_COOKIE_BANNER = lazy_re.compile(
    r"\b(?:we|(?:web)?site|webs[ei]+te|wir|nous|sitio|sito|wij|мы|сайт|strona)\b.{0,40}"
    r"\b(?:us[aeio]|utili[sz]|verwend|nutz|gebruik|использ|używa).{0,60}(?:cookie|куки)"
    r"|\b(?:utilizamos|usamos|utilizziamo|usiamo|używamy|you (?:agree|accept|consent)).{0,60}cookie"
    r"|^\W*(?:accept|allow) (?:all )?cookies\W*$"
    r"|cookies\b.{0,80}(?:you (?:agree|accept|consent)|your (?:\w+ )?experience|by continuing)"
    r"|cookies help us|(?:サイト|사이트|网站|網站|我们|我們).{0,60}(?:cookie|クッキー|쿠키)"
)
_PROMPT = re.compile(
    r"(?:was|is) this (?:\w+ )?(?:helpful|useful)|did (?:you find|this \w+ help)|our newsletter"
    r"|(?:log|sign) ?in\b.{0,40} to (?:post|comment|reply|rate|leave a)|be the first to \w+"
    r"|^\W*(?:comments are (?:closed|disabled)|(?:there are )?no comments(?: yet)?)\W*$"
    r"|hilfreich\?|utile ?\?|útil\?|полезн\w+\?|役に立ちましたか|有帮助吗|도움이 되었나요"
)
_BUILT = r"(?:built|build|generated|rendered|deployed|erstellt|generiert|généré|generado|gerado)"
_UPDATED = r"(?:last (?:update|modified|edited|revised)|aktualisiert|mise? à jour|更新)"
_FOOTER = re.compile(
    r"copyright|rights reserved|powered by|privacy policy|licensed under|trademark|last built"
    r"|edit (?:this|on)"
    r"|(?:built|generated|created|produced|made|rendered) (?:by|with|using) (?!\d)"
)
_DAY_OR_MONTH = (
    r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|jan(?:uary)?|feb(?:ruary)?"
    r"|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?)"
)
# A date and time that nothing names, or that is called the present. "Starts: …" is a fact.
_CLOCK = (
    r"(?:^|[|·•–—] |\w - |(?:(?:server|current|local) time|time(?: now)?(?: is)?|now|today is):? )"
    rf"\W{{0,3}}(?:(?:{_DAY_OR_MONTH}|\d{{1,4}})[ ,./-]{{1,2}}){{0,4}}"
    r"\d{1,4}\W{1,4}\d\d?:\d\d:\d\d"
)
# A footer whose numbers change by themselves. A date needs the page as its subject, because
# "Report generated on" is content.
_DATED_FOOTER = re.compile(
    r"©|copyright|\(c\) \d|last built|build\W{1,3}(?:\w+\W{1,3})?\d"
    rf"|{_CLOCK}"
    rf"|(?:{_BUILT}|{_UPDATED}).{{0,40}}(?:\d:\d\d|\d ?(?:ms|sec))"
    r"|(?:^|[^\w ] |(?:page|site|docs|document|documentation|manual)(?: was)? )\W{0,3}(?:last )?"
    rf"{_BUILT}\b.{{0,40}}(?:\d{{4}}-\d\d|\b\d\d?\W.{{0,12}}\d{{4}})"
)
_NUMBER = re.compile(r"[\d©]")
_DATED = re.compile(rf"{_UPDATED}|\d:\d\d|(?:generated|created) (?:at|on)")
_PAGE_TOOL = re.compile(r"\b(?:edit|source|print|share|report|issue|improve|top|up)\b")
_PAGER = re.compile(
    r"[^\w`]*(?:prev(?:ious)?|next|zurück|weiter|précédent|suivant|anterior|siguiente|próximo|назад"
    r"|далее|[前次][への]\w*|[上下]一\w|이전|다음)(?: (?:topic|page|post|chapter|article))?\W*"
)
_PAGER_CAPTION = re.compile(r"(?:previous|next) (?:topic|page|post|chapter)")
_SURE_FOOTER = re.compile(
    r"\W{0,9}(?:(?:©|copyright)\W{0,5}(?:c\W+)?\d{4}"
    rf"|(?:(?:this|page|site|last|was) ){{0,3}}{_BUILT}\b.{{0,30}}(?:\d:\d\d.{{0,60}}$"
    r"|\d{4}-\d\d-\d\d(?:\W++(?:from|commit|(?=[a-f]*\d)\w++))*+\W*(?:$|©))"
    rf"|{_UPDATED}.{{0,30}}\d:\d\d:\d\d.{{0,9}}$)"
)
_DATE_OR_NUMBER = re.compile(
    r"\b(?:\w*\d\w*|[ap]m|(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep"
    r"|oct|nov|dec)[a-z]*)\b ?"
)


class Phrase(NamedTuple):
    key: int  # a hash of its words
    size: int  # in words
    target: str  # of a link


class Line(NamedTuple):
    phrases: tuple[Phrase, ...]
    words: str
    level: int  # of a heading; else 0
    links: int
    prose: bool  # reads as a sentence, not as labels
    banner: bool
    maybe_footer: bool  # has words such as "Powered by"
    surely_footer: bool  # is a copyright line or a build time
    dated: bool  # gives a time, such as the page's last change, which an article may do too
    pager: bool  # has a label such as "Next" with a link, or is the caption "Next page"
    targets_key: int  # a hash of where its one or two links lead; 0 for a pager, footer or tool

    @property
    def key(self) -> int:
        return key_of(self.words)

    @property
    def surely_boilerplate(self) -> bool:
        return self.banner or self.surely_footer


@lru_cache(maxsize=4096)
def _features(text: str) -> Line:
    heading = HEADING.match(text)
    marker = heading or ITEM.match(text)
    parts = _split(text[marker.end() :] if marker else text)
    plain = " ".join([part for part, _ in parts]).lower()
    sure = not heading and len(plain) < 2 * MAX_BANNER_CHARS and bool(_SURE_FOOTER.match(plain))
    brief = len(plain) < 400 and not heading
    changing = sure or (brief and bool(_NUMBER.search(plain) and _DATED_FOOTER.search(plain)))
    footer = changing or (brief and _FOOTER.search(plain) is not None)
    is_listed = in_list_or_table(text)
    dated = len(plain) < 100 and not is_listed and _DATED.search(plain) is not None
    targets = [target for _, target in parts if target]
    pager = _is_pager(parts, text[0] == "|") if targets else bool(_PAGER_CAPTION.fullmatch(plain))
    phrases, all_words = [], []
    for part, target in parts:
        if wording := words(part[:MAX_PHRASE_CHARS]):
            all_words.append(wording)
            # A menu's link and the heading that it leads to are different phrases.
            kind = "#" if heading else "[" if target else ""
            stable = without_dates(wording) if changing or dated else wording
            size = count_words(wording) + len(part[MAX_PHRASE_CHARS:]) // 6
            phrases.append(Phrase(key_of(kind + stable), size, target))
    return Line(
        phrases=tuple(phrases),
        words=" ".join(all_words),
        level=len(heading[1]) if heading else 0,
        links=len(targets),
        prose=any(phrase.size >= 3 and not phrase.target for phrase in phrases),
        banner=len(plain) < MAX_BANNER_CHARS and not is_listed and _is_banner(plain),
        maybe_footer=footer,
        surely_footer=sure,
        dated=dated,
        pager=pager,
        targets_key=0 if pager or footer else _targets_key(targets, plain),
    )


def features(text: str) -> Line:
    return _features(text[:MAX_LINE_CHARS])


def without_dates(wording: str) -> str:
    """Take dates, times and other numbers out of the result of `words`."""
    return _DATE_OR_NUMBER.sub("", wording).strip()


def up_to_code(lines: Sequence[str], numbers: range) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines that are not blank, up to the first code: boilerplate has none."""
    for number in numbers[:MAX_LINES]:
        if is_code(lines[number]):
            return
        if lines[number]:
            yield number, lines[number]


def _is_pager(parts: list[tuple[str, str]], in_table: bool) -> bool:
    # A cell that says "next" and leads nowhere is a field's name.
    labels = [part for part, target in parts[:4] if len(part) < 25 and (target or not in_table)]
    return any(_PAGER.fullmatch(label.lower()) for label in labels)


def _targets_key(targets: list[str], plain: str) -> int:
    if not 0 < len(targets) < 3 or _PAGE_TOOL.search(plain):
        return 0
    # Without the host, which differs when a page is served with and without "www".
    return key_of(" ".join([each.rpartition("#")[2].split("/", 3)[-1] for each in targets]) + ")")


def _is_banner(plain: str) -> bool:
    about_cookies = "cookie" in plain or "куки" in plain or "クッキー" in plain or "쿠키" in plain
    if about_cookies and _COOKIE_BANNER.search(plain):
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


def key_of(text: str) -> int:
    return zlib.crc32(text.encode())
