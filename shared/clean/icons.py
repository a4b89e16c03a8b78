"""Icons that state a fact: the ticks and crosses of a comparison, and the stars of a rating."""

import re
from functools import cache

from turbohtml import Element

from shared import lazy_re
from shared.clean import markup
from shared.clean.nearby import make_plain, text_before, text_of

_YES = lazy_re.compile(r"yes|true|included|available|supported", re.IGNORECASE)
_NO = lazy_re.compile(
    r"no|false|excluded|(?:not |un)(?:included|available|supported)", re.IGNORECASE
)
_RATING = lazy_re.compile(r"\d.{0,12}(?:stars?\b|(?:out of|/) ?(?:5|10)\b)", re.IGNORECASE)
_SYMBOLS = {"tick": "✓", "cross": "✗", "dash": "–"}


def name_icons(candidates: list[Element]) -> None:
    """Put words or a symbol in place of each icon that says something."""
    text_in = cache(text_of)  # a cell may hold thousands of icons
    for icon in dict.fromkeys(candidates):
        if not _is_icon(icon) or icon.closest("a, button, summary, pre"):
            continue
        label, symbol = _label(icon), _symbol(icon)
        holder = icon.closest("td, th, dd, li")
        if _RATING.search(label) or (icon.attr("role") == "img" and label[:1].isdecimal()):
            name = label
        elif not holder:
            continue
        elif holder.tag != "li" and text_in(holder) == text_of(icon):
            name = label or symbol  # it is all that its cell says
        elif _YES.fullmatch(label) or _NO.fullmatch(label):
            name = f"{label}:" if holder.tag == "li" and not text_before(icon).strip() else label
        else:
            name = symbol if symbol != _SYMBOLS["dash"] else ""
        if name and icon == holder:
            icon.text = name
        elif name:
            make_plain(icon, f" {name} ")


def _is_icon(element: Element) -> bool:
    if element.tag == "svg":
        return element.select_one("text") is None
    if element.tag == "img" or element.select_one("img, input"):
        return False
    if markup.ICON_FONT_CLASS in (element.attr("class") or ""):
        return True  # its text is the name of its glyph
    return not any(char.isalnum() for text in element.stripped_strings for char in text) and (
        element.matches("[aria-label], [title]") or not any(element.stripped_strings)
    )


def _label(icon: Element) -> str:
    title = icon.select_one("title")
    return (icon.attr("aria-label") or icon.attr("title") or (title.text if title else "")).strip()


def _symbol(icon: Element) -> str:
    names = [icon.attr("class") or "", f"icon-{icon.attr('data-icon') or text_of(icon)}"]
    if use := icon.select_one("use"):
        names.append((use.attr("href") or use.attr("xlink:href") or "").rpartition("#")[2])
    for name in " ".join(names)[:500].lower().split():
        if match := re.fullmatch(markup.TICK_OR_CROSS_CLASS, name):
            return _SYMBOLS[match.lastgroup or "tick"]
    return ""


def is_tick(element: Element) -> bool:
    """Say whether an element is a symbol, like ✓ or —, that is its cell's value."""
    symbol = element.text.strip()
    is_symbol = len(symbol) in (1, 2) and symbol.isprintable()
    return is_symbol and element.matches("td > *, td > :not(a) > *")
