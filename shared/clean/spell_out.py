"""Writing into the text what a page says only by style, role or control.

This comes before controls and boilerplate are cut, which would take those facts with them.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import chain

from turbohtml import Element

from shared.clean import hidden_text, markup, prices, spoken_text
from shared.clean.checkboxes import write_checkbox
from shared.clean.code_lines import mark_changed_lines, mark_edit, prepare_rows
from shared.clean.icons import name_icons
from shared.clean.images import use_noscript_image
from shared.clean.looks import Look, find_looks
from shared.clean.spacing import separate
from shared.clean.tabs import name_panels
from shared.clean.typeset_maths import write_typeset

HIDDEN_TEXT = "hidden text"

_TAGS = (
    "input",
    "select",
    "noscript",
    "pre",
    "sup",
    "small",
    "svg",
    "i",
    "del",
    "ins",
    markup.MATHJAX,
)
_MARKED = "[role], [aria-hidden=true], span[aria-label], span[title], td[aria-label], td[title]"


def spell_out(root: Element, drop: Callable[[Element, str], None]) -> None:
    """Rewrite `root`. `drop` removes an element under the name of a rule."""
    looks = find_looks(root)
    tagged: defaultdict[str, list[Element]] = defaultdict(list)
    for element in root.iter_elements(_TAGS):
        tagged[element.tag].append(element)
    marked = root.select(_MARKED)
    roles: defaultdict[str | None, list[Element]] = defaultdict(list)
    for element in marked:
        roles[element.attr("role")].append(element)

    _each(write_typeset, looks[Look.FORMULA], tagged[markup.MATHJAX])
    _each(use_noscript_image, tagged["noscript"])
    _each(prepare_rows, tagged["pre"])
    mark_changed_lines(looks[Look.CODE_LINE])
    _each(mark_edit, tagged["del"], tagged["ins"])
    panels = name_panels(root, roles["tab"], tagged["input"], looks[Look.TAB_STRIP])

    unspoken = [element for element in marked if element.attr("aria-hidden") == "true"]
    hidden = [element for element in looks[Look.HIDDEN] if element not in panels]
    for element in hidden_text.copies_and_alternatives(root, hidden):
        drop(element, HIDDEN_TEXT)
    _each(prices.write_cents, tagged["sup"], tagged["small"], looks[Look.CENTS])
    _each(spoken_text.write_labelled_value, marked)
    for element in spoken_text.said_twice(looks[Look.SPOKEN]):
        drop(element, "")
    name_icons([*tagged["svg"], *tagged["i"], *looks[Look.ICON], *marked])
    spoken_text.keep_parts_of_values(looks[Look.SPOKEN], unspoken)

    _each(write_checkbox, tagged["input"], roles["checkbox"], roles["switch"])
    _each(prices.list_priced_options, tagged["select"])
    _each(prices.strike, looks[Look.STRUCK])
    separate(root, looks[Look.ROW], looks[Look.APART])


def _each(rewrite: Callable[[Element], None], *groups: list[Element]) -> None:
    for element in chain(*groups):
        rewrite(element)
