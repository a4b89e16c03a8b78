"""Text that changes with each load although the page does not: counters, ages and tokens.

It is taken out, not just left out of the comparison, because a stored "3 days ago" is soon false.
"""

import re
from collections.abc import Iterator, Sequence

from shared import lazy_re
from shared.clean.line_features import PRICE, SENTENCE_ENDS
from shared.clean.markdown import ITEM, is_code, visible
from shared.clean.text import words

END_LINES = 24  # a long page is searched only if it says "ago" or has a counter this near an end
MAX_LINE_CHARS = 400  # with link targets
MAX_BYLINE_CHARS = 120

# Each pattern needs one of these, which are far quicker to look for.
_HINTS = frozenset(b"ago yesterday views viewed viewing accessed hits aufrufe vues vistas".split())
_PHRASE_HINTS = ("ust now", "ed today", "1 view", "vor ", "l y a ", "hace ", "前")
_ASCII_LETTERS = bytes(byte if bytes([byte]).isalpha() else 0x20 for byte in range(256)).lower()

_SHORT_UNIT = r"(?:(?:sec(?:ond)?|min(?:ute)?|hour|hr|day|week|month|mo)s?|[smhdw])"
_AMOUNT = r"(?:(?:about|over|almost|less than) )?(?:\d{1,3} ?|(?:an?|one|a few) )"
_AND_MORE = rf",? (?:and )?\d\d? ?{_SHORT_UNIT}"
_AGE = (
    rf"(?i:\b{_AMOUNT}(?:{_SHORT_UNIT}(?:{_AND_MORE})?|years?{_AND_MORE}) ago\b|\bjust now\b"
    r"|\bvor (?:\d{1,3}|eine[mr]) (?:sekunde|minute|stunde|tag|woche|monat)e?n?\b"
    r"|\bil y a (?:\d{1,3}|une?) (?:seconde|minute|heure|jour|semaine|mois)s?\b"
    r"|\bhace (?:\d{1,3}|una?) (?:segundo|minuto|hora|día|semana|mes)e?s?\b)"
    r"|\b\d{1,3} ?(?:秒|分钟?|時間|小时|日|天)前(?!\w)"
)
_NO_WORD_BEFORE = r"(?<![^\W\d] )(?<![\w.,])"
_NUMBER = r"\**+(?P<number>\d{1,3}(?:[,. ]\d{3}){1,3}|\d{1,9}(?:[.,]\d)?[kKmM]?)\**+"

_AGE_IN_BYLINE = lazy_re.compile(rf"(?<![=\"'])(?:{_AGE})")  # and not a setting's value
_STAMP = lazy_re.compile(
    rf"{_NO_WORD_BEFORE}(?i:(?:this \w+ was )?(?:last )?"
    r"(?:posted|published|updated|edited|modified|asked|answered|active|commented|replied)"
    rf":?[* ]{{1,5}}+(?:{_AGE}|{_AMOUNT}years? ago|(?:today|yesterday)(?:,? (?:at )?\d\d?:\d\d)?))"
    r"(?:\.|(?! (?!by\b|in\b)[a-z]))"
)
_BYLINE = lazy_re.compile(
    r"(?i)[#*_\[ ]*+(?:(?:posted|published|written|submitted|comment\W{0,2}\d*) by\b"
    r"|(?:opened|closed|created|last \w+ed)\b.*\[[^\[\]]+ ago\]\()|[*_]*+by\b"
)
_YEARS_AGO = lazy_re.compile(rf"\b{_AMOUNT}years? ago\b")
_ROUND = lazy_re.compile(r"\d+[kKmM]|.*00")
_THOUSANDS = lazy_re.compile(r".*\d\d[,. ]?000")
_COUNTERS = [
    lazy_re.compile(_NO_WORD_BEFORE + pattern)
    for pattern in (
        rf"{_NUMBER} (?i:(?:page |total )?views?|aufrufe|vues|vistas)\b(?!/|,? [a-z])\.?",
        rf"(?i:(?:post |page |total )?views|hits|aufrufe|vues|vistas)(?::[* ]*+| )"
        rf"{_NUMBER}(?![\w/]| [a-z])",
        rf"(?i:(?:this \w+ (?:has been|was) )?(?:viewed|accessed)):? "
        rf"{_NUMBER} times\b(?! [a-z])\.?",
        rf"{_NUMBER} (?:people|others|visitors|customers) are (?:\w+ )?viewing\b[\w ]{{0,30}}[.!]?",
    )
]
_LEFTOVERS = lazy_re.compile(r"\[\]\([^\s()]*+\)|\( *\)|(?<!\S)(?:\*\*\*\*|\*\*|__)(?!\S)")
_SEPARATORS = lazy_re.compile(r" *[·•|,–—](?: *[·•|,–—]| *$)+|^ *[·•,–—] *")

_QUERY = lazy_re.compile(r"(?P<address>(?:\]\(|<)https?://[^\s()<>?#]*+)\?(?P<query>[^\s()<>#]*+)")
# A signature with an expiry, as from S3, CloudFront, Google or Azure. Without it, nothing opens.
_SIGNED_QUERY = (
    r"\?(?=(?:[^\s()]*&)?(?:x-(?:amz|goog)-)?sig(?:nature)?=)"
    r"(?=(?:[^\s()]*&)?(?:(?:x-(?:amz|goog)-)?expires|se|policy)=)[^\s()]*+"
)
_SIGNED_LINK = lazy_re.compile(
    rf"!?\[(?P<label>[^\[\]]{{0,300}}+)\]\(https?://[^\s()?]*+{_SIGNED_QUERY}\)", re.IGNORECASE
)
_LASTING_TOKEN = "alt=media&token="  # Firebase's is the same at every load, and is needed
_TOKEN = lazy_re.compile(
    r"(?:[\w-]{0,30}(?:token|nonce|csrf|xsrf|sectok)[\w-]{0,30}|sig|signature|hmac|auth"
    r"|form_key|x-(?:amz|goog)-[\w-]++"
    r"|expires|key-pair-id|_|cb|cache[\w-]*|nocache|rand(?:om)?|rnd)=(?=.*\d|.{16}).{4,}"
    r"|(?:(?:t|ts|time|timestamp|v|ver|version)=)?1[5-9]\d{8}(?:\d{3})?",  # the time of the request
    re.IGNORECASE,
)


def without_counters(lines: Sequence[str], body: str) -> Iterator[tuple[int, str]]:
    """Yield the number and the new text of each line that has a counter or an age."""
    ends = [*lines[:END_LINES], *lines[END_LINES:][-END_LINES:]]
    short = [line for line in filter(None, ends) if len(line) <= MAX_LINE_CHARS]
    hinted = filter(_has_hint, short) if _has_hint(" ".join(short)) else ()
    if " ago" in body or any(_steady(line, body) != line for line in hinted):
        for number, line in enumerate(lines):
            if 0 < len(line) <= MAX_LINE_CHARS and _has_hint(line):
                yield number, _steady(line, body)


def _has_hint(text: str) -> bool:
    has_word = not _HINTS.isdisjoint(text.encode().translate(_ASCII_LETTERS).split())
    return has_word or any(hint in text for hint in _PHRASE_HINTS)


def _steady(line: str, body: str) -> str:
    def without_count(match: re.Match[str]) -> str:
        return match[0] if _is_quota(match["number"], line, body) else ""

    is_byline = _BYLINE.match(line) is not None
    if (line.startswith("#") and not is_byline) or "`" in line or is_code(line):
        return line
    spaced = line.replace("\xa0", " ")
    text = _STAMP.sub("", spaced)
    if not text.endswith(SENTENCE_ENDS) and len(visible(text)) <= MAX_BYLINE_CHARS:
        text = _AGE_IN_BYLINE.sub("", text)
        text = _YEARS_AGO.sub("", text) if is_byline else text
    for counter in () if line.startswith("|") else _COUNTERS:
        text = counter.sub(without_count, text)
    if text == spaced:
        return line
    if line.startswith("|"):
        return text
    text = _SEPARATORS.sub(
        lambda m: m[0].strip()[0].join("  ") if m.start() else "", _LEFTOVERS.sub("", text)
    )
    indent = line[: len(line) - len(line.lstrip())]
    return indent + " ".join(text.split()).rstrip(" ·•|,–—") if words(text) else ""


def _is_quota(number: str, line: str, body: str) -> bool:
    """A counter is seldom round. A plan's allowance is, and stands in a list or near a price."""
    is_offered = ITEM.match(line) or PRICE.search(body)
    return bool(_THOUSANDS.fullmatch(number) or (_ROUND.fullmatch(number) and is_offered))


def without_tokens(lines: Sequence[str]) -> list[str]:
    """Take nonces and cache busters out of addresses. Of a link that expires, the label stays."""
    return [
        _QUERY.sub(_without_tokens, _SIGNED_LINK.sub(r"\g<label>", line))
        if "?" in line and not is_code(line)
        else line
        for line in lines
    ]


def _without_tokens(link: re.Match[str]) -> str:
    if _LASTING_TOKEN in link["query"]:
        return link[0]
    query = "&".join(pair for pair in link["query"].split("&") if not _TOKEN.fullmatch(pair))
    return f"{link['address']}?{query}" if query else link["address"]
