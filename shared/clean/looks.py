"""How elements look, as far as their inline styles and well-known classes tell."""

import re
from collections import defaultdict
from enum import Enum
from functools import lru_cache
from typing import cast

from turbohtml import Element

from shared import lazy_re
from shared.clean import markup

MAX_QUERIED_CLASSES = 8  # with more, it is quicker to look at every element that has a class
MAX_NAME_CHARS = 80


class Look(Enum):
    """Each has a pattern for a whole class name, and may have one for an inline style."""

    HIDDEN = (markup.HIDDEN_CLASS, r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)")
    SPOKEN = (markup.SCREEN_READER_CLASS, r"clip\s*:\s*rect\(\s*[01]|left\s*:\s*-\d{4}")
    STRUCK = (markup.STRUCK_CLASS, r"line-through")
    ROW = (markup.ROW_CLASS, r"display\s*:\s*(?:inline-)?(?:flex|grid)")
    APART = (
        markup.APART_CLASS,
        r"display\s*:\s*(?:block|table-)|(?:margin|padding)-(?:left|right)",
    )
    CENTS = (markup.CENTS_CLASS, r"vertical-align\s*:\s*(?:super|top)")
    ICON = (markup.TICK_OR_CROSS_CLASS, None)
    TAB_STRIP = (markup.TAB_STRIP_CLASS, None)
    FORMULA = (markup.FORMULA_CLASS, None)
    CODE_LINE = (markup.CHANGED_LINE_CLASS, None)


_FLAGS = re.ASCII | re.IGNORECASE
_BY_CLASS = {look: lazy_re.compile(look.value[0], _FLAGS) for look in Look}
_BY_STYLE = {look: lazy_re.compile(look.value[1]) for look in Look if look.value[1]}
_ANY_CLASS = lazy_re.compile("|".join(look.value[0] for look in Look), _FLAGS)


def find_looks(root: Element) -> defaultdict[Look, list[Element]]:
    """Return the elements that have each look, in the order of the page."""
    # Testing every element for every class is slow. A page has few different ones.
    classes = set(" ".join(set(cast(list[str], root.xpath(".//@class")))).split())
    known = [f"[class~='{name}']" for name in filter(_of_class, classes)]
    selectors = [
        "[style]",
        "[hidden]",
        *(known if len(known) <= MAX_QUERIED_CLASSES else ["[class]"]),
    ]
    found: defaultdict[Look, list[Element]] = defaultdict(list)
    for element in root.select(", ".join(selectors)):
        looks = _of(element.attr("class") or "", (element.attr("style") or "")[:500].lower())
        for look in looks | {Look.HIDDEN} if "hidden" in element.attrs else looks:
            found[look].append(element)
    return found


@lru_cache(maxsize=4096)
def _of(classes: str, style: str) -> frozenset[Look]:
    styled = [look for look, each in _BY_STYLE.items() if each.search(style)] if style else []
    return frozenset(styled).union(*map(_of_class, classes.split()))


@lru_cache(maxsize=16384)
def _of_class(name: str) -> frozenset[Look]:
    if len(name) > MAX_NAME_CHARS or not _ANY_CLASS.fullmatch(name):
        return frozenset()
    return frozenset(look for look, each in _BY_CLASS.items() if each.fullmatch(name))
