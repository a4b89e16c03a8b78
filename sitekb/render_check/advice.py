"""Comparing what each kind of fetch makes of one page, and choosing the cheapest that works."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import turbohtml

from shared.clean.boilerplate import Boilerplate, clean
from shared.clean.extract import extract
from shared.clean.hashes import visible_text
from shared.codes import Code, Reason
from shared.fetch.registry import KINDS
from shared.records.record import Record
from shared.site.settings import Site

ENOUGH_SHARE = 0.8  # of the fullest fetch's text, since two fetches of a page always differ a bit

_MARKS = re.compile(r"[*_`\\\[\]]")
_VERDICTS = {
    "plain": "A plain fetch gets the page, and is free.",
    "browser": "The page needs JavaScript. The browser gets it, and is free.",
    "unlocked": "The page needs a paid fetcher, but no JavaScript.",
    "rendered": "The page needs JavaScript.",
}
_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


@dataclass(frozen=True)
class Attempt:
    way: str
    outcome: Literal["content", "rejected", "failed", "not tried"]
    reason: str = ""
    characters: int = 0  # of the cleaned text
    title: str = ""
    probe: Literal["found", "cut", "missing"] | None = None  # "cut": shown, but cleaned away
    locked: bool = False
    fetcher: str = ""  # the name of its kind


@dataclass(frozen=True)
class Advice:
    use: str | None
    settings: str  # as lines of a site's table
    reason: str


def examine(way: str, record: Record, site: Site, probe: str | None) -> Attempt:
    if record.error_code:
        return Attempt(way, "failed", record.error, locked=record.error_code == Code.LOCKED)
    draft = extract(record, site)
    page = draft if isinstance(draft, Reason) else clean(draft, Boilerplate())
    if isinstance(page, Reason):
        return Attempt(way, "rejected", str(page), locked=page.code is Code.LOGIN)
    text = visible_text(page.body)
    found: Literal["found", "cut", "missing"] | None = None
    if probe is not None:
        if comparable(probe) in comparable(f"{page.title}\n{text}"):
            found = "found"
        else:
            found = "cut" if comparable(probe) in comparable(_body_text(record.html)) else "missing"
    return Attempt(way, "content", "", len(text), page.title, found)


def comparable(text: str) -> str:
    """Drop what differs between text copied from a browser and the same text as Markdown."""
    plain = _MARKS.sub("", unicodedata.normalize("NFKC", text).translate(_QUOTES))
    return " ".join(plain.casefold().split())


def _body_text(html: str) -> str:
    bodies = turbohtml.parse(html).select("body")
    return "".join(body.remove("script, style, template").text for body in bodies)


def advise(attempts: Sequence[Attempt]) -> Advice:
    good = [a for a in attempts if a.outcome == "content" and a.probe != "missing"]
    is_partial = any(attempt.outcome == "not tried" for attempt in attempts)
    if not good and any(attempt.locked for attempt in attempts):
        return Advice(
            None, "", "The page is locked: it needs a login in `headers` or `basic_auth`."
        )
    if not good:
        has_text = any(attempt.outcome == "content" for attempt in attempts)
        lack = "has the probe's text" if has_text else "got the page"
        if is_partial:
            return Advice(None, "", f"No fetch that was tried {lack}. A paid one may do better.")
        return Advice(None, "", f"No fetch {lack}: it may need a login, a click or a country.")
    fullest = max(attempt.characters for attempt in good)
    best = next(a for a in good if a.probe or a.characters >= ENOUGH_SHARE * fullest)
    kind, reason = KINDS[best.fetcher], _VERDICTS[best.way]
    settings = f'fetcher = "{kind.setting}"' + "\nrender = true" * (best.way == "rendered")
    if best.probe == "cut":
        reason += " The cleaner cuts the probe's text: name its element in keep_selectors."
    elif is_partial and not best.probe:
        reason += " Scripts may add more: --probe TEXT looks for words that a browser shows."
    return Advice(best.way, settings, reason)
