"""Text that is only for screen readers, and text that is hidden from them."""

import re
from collections.abc import Iterable, Iterator

from turbohtml import Element, Node, Text

from shared import lazy_re
from shared.clean.nearby import (
    INLINE,
    make_plain,
    pad,
    text_after,
    text_before,
    text_of,
    with_text,
)
from shared.clean.prices import CURRENCY_SIGNS, PRICE
from shared.clean.text import words

MAX_VALUE_CHARS = 80

_SIGN = lazy_re.compile(rf"[-−–+±~≈<>≤≥.,:/×%‰°{CURRENCY_SIGNS}]{{1,3}}")
_VERDICT = lazy_re.compile(r"[✓✔✅☑✗✘✕✖❌]\ufe0f?|[★☆⭐]{2,10}")
_STARTS_VALUE = lazy_re.compile(rf"\s*[-−+]?[{CURRENCY_SIGNS}]?\s?\d")
_VALUE_ALONE = lazy_re.compile(rf"{PRICE.pattern}|\d out of \d")
_YES_OR_NO = lazy_re.compile(
    r"yes|no|(?:not |un)?(?:included|available|supported)(?: in .*)?|excluded|pros?|cons?"
    r"|not|warning|caution|danger|deprecated"
)


def said_twice(spoken: list[Element]) -> Iterator[Element]:
    """Yield the poorer of each text for screen readers and its twin for the eye.

    The caller removes each before it asks for the next.
    """
    for element in spoken:
        if not (said := "".join(element.text.split())):
            continue
        before, after = _unspoken(element.previous_siblings), _unspoken(element.next_siblings)
        for twin in filter(None, (before[::-1], after, before[:1], after[:1])):
            seen = "".join("".join(part.text for part in twin).split())
            letters = words(seen).replace(" ", "")
            is_fuller = said == seen or said not in seen
            signs_a_value = any(_STARTS_VALUE.match(text_after(e)) for e in (element, twin[-1]))
            if letters and letters in words(said).replace(" ", "") and is_fuller:
                make_plain(element)
                element.append(Text(" " if said.endswith(".") else ""))
                yield from twin
                break
            if said in seen or (_SIGN.fullmatch(seen) and said.isalpha() and signs_a_value):
                yield element
                break


def _unspoken(siblings: Iterable[Node]) -> list[Element]:
    """Return the nearest siblings, for as long as they are hidden from screen readers."""
    run = []
    for node in with_text(siblings):
        if not isinstance(node, Element) or node.attr("aria-hidden") != "true":
            break
        run.append(node)
    return run


def write_labelled_value(element: Element) -> None:
    """Take a value from its `aria-label`, if what is shown is the same digits in loose parts."""
    label = element.attr("aria-label") or ""
    if element.tag == "span" and PRICE.search(label) and element.select_one("[aria-hidden=true]"):
        digits = [re.sub(r"\D", "", text) for text in (label, element.text)]
        if digits[0] == digits[1]:
            make_plain(element, label)


def keep_parts_of_values(spoken: list[Element], unspoken: list[Element]) -> None:
    """Make plain text of what either kind says about a value: its sign, "Was", "Not included"."""
    for element in unspoken:
        text = text_of(element)
        if element.closest("a, button, summary, pre"):
            continue
        if _SIGN.fullmatch(text):
            if _STARTS_VALUE.match(text_after(element)) or text_before(element)[-1:].isdecimal():
                make_plain(element)
        elif _VERDICT.fullmatch(text):
            make_plain(element)
            pad(element)
    for element in spoken:
        if not element.parent:
            continue
        if element.tag not in INLINE:
            if _VALUE_ALONE.search(element.text) and len(text_of(element)) <= MAX_VALUE_CHARS:
                element.attrs.pop("class", None)
        elif element.attr("class") or element.attr("style"):  # else it has taken its twin's place
            if not element.closest("a, button, label") and _tells_of_a_value(element):
                make_plain(element)
            pad(element)


def _tells_of_a_value(element: Element) -> bool:
    text = words(element.text)
    return bool(
        re.search(r"\d", text)
        or _YES_OR_NO.fullmatch(text)
        or _STARTS_VALUE.match(text_after(element))
        or text_before(element).rstrip()[-1:].isdecimal()
    )
