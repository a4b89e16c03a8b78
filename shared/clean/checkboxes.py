"""Boxes that are ticked or not, written as Markdown's `[x]` and `[ ]`."""

import re
from itertools import islice

from turbohtml import Element, Text

from shared.clean.nearby import MAX_SIBLINGS, make_plain, text_after, text_before

# The converter would escape brackets, so until it is done two noncharacters stand for them.
_UNTICKED, _TICKED = "\ufdd0", "\ufdd1"
BOXES = (f" {_UNTICKED} ", f" {_TICKED} ")
_BOX = re.compile(f"(^[ >]*)?([{_UNTICKED}{_TICKED}]) ?", re.MULTILINE)
_NO_BOX = "[hidden], input[aria-hidden=true], [role=switch]:not(td *)"
_FIELD = "[class*=toggle], :is([name], [value]):not(td *, li > :not(:has(+ label, + a)))"
_READ_ONLY = "[disabled], [readonly], [aria-disabled=true], [aria-readonly=true]"


def write_checkbox(box: Element) -> None:
    if not _states_a_fact(box):
        return
    ticked = box.matches("[checked], [aria-checked=true]")
    label = _next_element(box)
    for each in (box.closest("label"), label if label and label.tag == "label" else None):
        if each:
            make_plain(each)
    make_plain(box)
    box.insert(0, Text(BOXES[ticked]))


def _states_a_fact(box: Element) -> bool:
    """Tell an item of a checklist from a field to fill in, and from a switch that works CSS."""
    if not box.matches("[type=checkbox i], [type=radio i][disabled], [aria-checked]"):
        return False
    if box.closest("pre, code") or box.matches(_NO_BOX) or box.select_one("[type=checkbox]"):
        return False
    if box.matches(_READ_ONLY):
        return True
    if box.closest("form") or box.matches(_FIELD):
        return False
    label = _next_element(box)
    opened = _next_element(label) if label and label.tag == "label" else None
    if opened and opened.matches("div, section, nav, ul:not(li > *)"):
        return False
    has_label = (text_after(box) + box.text + text_before(box)).strip()
    return bool(has_label or box.matches("td *, li > input"))


def _next_element(element: Element) -> Element | None:
    near = islice(element.next_siblings, MAX_SIBLINGS)
    return next((node for node in near if isinstance(node, Element)), None)


def with_brackets(markdown: str) -> str:
    """Write the boxes in converted text. One that starts a line makes it an item of a list."""
    if _UNTICKED not in markdown and _TICKED not in markdown:
        return markdown

    def write(match: re.Match[str]) -> str:
        bullet = "" if match[1] is None else f"{match[1]}- "
        return f"{bullet}[{'x' if match[2] == _TICKED else ' '}] "

    return _BOX.sub(write, markdown)
