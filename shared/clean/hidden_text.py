"""Text that is hidden by an attribute, a style or a class.

Most hidden text is content that a click unfolds, so it stays. It goes only as a copy of what is
shown, or as a short alternative to it, such as "Sold out" beside "In stock".
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from turbohtml import Element, Node, Text

from shared import lazy_re
from shared.clean import markup
from shared.clean.markdown import HEADING_TAGS
from shared.clean.nearby import (
    INLINE,
    names_of,
    text_of,
    with_text,
)
from shared.clean.text import count_words, words

MAX_ALTERNATIVE_WORDS = 6
MAX_SHOWN_WORDS = 12  # of the sibling that it is an alternative to, unless that is a sentence
MIN_COPY_WORDS = 6  # unless the original is right beside it
MAX_SEARCHES = 300  # of the whole page, for an original

_ALWAYS_HIDDEN = "[hidden], [style*='display:none' i], [style*='display: none' i]"
_OPENER = (
    f"{HEADING_TAGS}, summary, dt, button, label, a[href^='#'], [role=button], [onclick],"
    " [tabindex], [aria-expanded], [aria-controls], [data-toggle], [data-bs-toggle]"
)
_OPENER_NAME = lazy_re.compile(r"question|toggle|trigger|title|head|summary")
_FOLDED_NAME = lazy_re.compile(
    r"answer|accordion|collaps|expand|faq|fold|more|spoiler|details|pane|(?<![a-z])tabs?(?![a-z])"
)
_FOLDED = (
    "[hidden=until-found], [role=tabpanel], [role=region], [aria-labelledby], dd,"
    " :is([class*=faq], [class*=accordion]):not(body, main) *"
)
# These may yet be cut, and then the copy is all that there is.
_NOT_ORIGINAL = "template, noscript, nav, aside, footer, dialog"
_ASKS_TO_UNFOLD = lazy_re.compile(r"\b(?:more|show|reveal|expand)\b", re.IGNORECASE)
_PERIOD = lazy_re.compile(r"(?<![a-z])(?:monthly|quarterly|yearly|annual(?:ly)?)(?![a-z])")


def copies_and_alternatives(root: Element, hidden: list[Element]) -> list[Element]:
    """Return those of the `hidden` elements that should go."""
    if not hidden:
        return []
    all_hidden = set(hidden)
    shown = cache(lambda: f" {words(' '.join(_shown_strings(root, all_hidden)))} ")
    all_text = cache(lambda: text_of(root))
    going, searches = [], 0
    for element in hidden:
        if element.closest("pre, code") or element.tag in ("td", "th", "svg"):
            continue
        if not (text := words(" ".join(element.strings))):
            continue
        before = _shown_sibling(element.previous_siblings, all_hidden)
        after = _shown_sibling(element.next_siblings, all_hidden)
        beside = [node for node in (before, after) if node]
        if any(text_of(node) == text_of(element) for node in beside):
            going.append(element)
        elif _name_periods(element, beside) or _is_folded(element, before, after):
            continue
        elif any(_is_alternative(element, text, node) for node in beside):
            going.append(element)
        elif count_words(text) >= MIN_COPY_WORDS and (searches := searches + 1) <= MAX_SEARCHES:
            longest = max(element.stripped_strings, key=len)
            is_repeated = (
                all_text().count(" ".join(longest.split())) > 1
            )  # far quicker than `shown`
            going += [element] if is_repeated and f" {text} " in shown() else []
    return going


def has_no_opener(element: Element) -> bool:
    """Say whether an element is hidden at every width, and nothing near it would unfold it."""
    if not element.matches(_ALWAYS_HIDDEN):
        return False
    before = _shown_sibling(element.previous_siblings, set())
    return not _is_folded(element, before, _shown_sibling(element.next_siblings, set()))


def _shown_strings(root: Element, hidden: set[Element]) -> Iterator[str]:
    waiting: list[Node] = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, Text):
            yield node.data
        elif isinstance(node, Element) and node not in hidden and not node.matches(_NOT_ORIGINAL):
            waiting += reversed(node.children)


def _shown_sibling(siblings: Iterable[Node], hidden: set[Element]) -> Node | None:
    return next((node for node in with_text(siblings) if node not in hidden), None)


def _name_periods(element: Element, beside: list[Node]) -> bool:
    """Name both prices of a switch between monthly and yearly billing, if this is one."""
    own = _period(element)
    other = next((node for node in beside if _period(node) not in ("", own)), None)
    if not own or not isinstance(other, Element):
        return False
    for each in (element, other):
        if not _PERIOD.search(each.text.lower()):
            each.insert(0, Text(f" {_period(each).capitalize()}: "))
    return True


def _period(node: Node) -> str:
    if not isinstance(node, Element):
        return ""
    match = _PERIOD.search(" ".join(f"{name} {node.attr(name)}" for name in node.attrs).lower())
    return match[0] if match else ""


def _is_folded(element: Element, before: Node | None, after: Node | None) -> bool:
    """Say whether a click would unfold an element: it is named so, or stands by its opener."""
    if element.matches(_FOLDED) or _FOLDED_NAME.search(names_of(element)):
        return True
    is_control = isinstance(after, Element) and after.matches("a, button")
    if after and is_control and _ASKS_TO_UNFOLD.search(after.text):
        return True
    if before and text_of(before).endswith(("?", "？", ":", "：", "…", "...")):
        return True
    if not isinstance(before, Element) or not _is_opener(before, element):
        return False
    # Under a heading, it may still be one of two like lines.
    if not isinstance(after, Element) or not after.tag == element.tag != before.tag:
        return True
    is_plain_heading = before.matches(HEADING_TAGS) and not before.select_one(_OPENER)
    return not is_plain_heading or _is_sentence(element) or _is_sentence(after)


def _is_sentence(node: Node) -> bool:
    return text_of(node).endswith((".", "!", "。"))


def _is_opener(before: Element, hidden: Element) -> bool:
    if before.tag == hidden.tag and before.matches("button, label, a"):
        return False  # two states of one control
    if before.matches(_OPENER):
        return True
    if hidden.tag in INLINE or count_words(words(before.text)) > MAX_SHOWN_WORDS:
        return False
    return bool(
        _OPENER_NAME.search(names_of(before))
        or before.select_one(_OPENER)
        or (before.select_one("b, strong") and not hidden.select_one("b, strong"))
        or (_is_sentence(hidden) and not _is_sentence(before))
    )


def _is_alternative(element: Element, text: str, sibling: Node) -> bool:
    if count_words(text) > MAX_ALTERNATIVE_WORDS or element.matches("li, tr, tbody, :has(img)"):
        return False  # the later rows of a list wait for "Show all"
    if markup.SHOWN_AT_SOME_WIDTH.search(element.attr("class") or ""):
        return False
    if isinstance(sibling, Element) and sibling.matches(f"{HEADING_TAGS}, a, button"):
        return sibling.tag == element.tag
    is_inline = not isinstance(sibling, Element) or sibling.tag in INLINE
    is_alike = is_inline == (element.tag in INLINE)
    most = MAX_ALTERNATIVE_WORDS if _is_sentence(sibling) else MAX_SHOWN_WORDS
    return is_alike and 0 < count_words(words(sibling.text)) <= most
