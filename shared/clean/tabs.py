"""Tabs, rewritten so that each name stands directly before its own panel."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import groupby, islice
from operator import attrgetter

from turbohtml import Element, Node, Text

from shared.clean import markup
from shared.clean.markdown import HEADING_TAGS
from shared.clean.nearby import MAX_LEVELS, children, make_plain, names_of, text_of
from shared.clean.text import words

MAX_TABS = 60  # in one strip
MAX_NAME_CHARS = 100  # a tab that says more is moved whole

_NAMED = "data-sitekb-named"
_PANEL_NAME = re.compile(r"(?<![a-z])tab(?!le)|pane|content")
_Pairs = list[tuple[Element, Element]]  # a tab and its panel


def name_panels(
    root: Element, tabs: list[Element], inputs: list[Element], strips: list[Element]
) -> set[Element]:
    """Rewrite every set of tabs, and return the panels.

    Tabs are told by their role, as the labels of radio inputs, or by the class of their strip.
    """

    if not (tabs or inputs or strips):
        return set()

    @cache
    def index(attribute: str) -> dict[str | None, Element]:
        return {each.attr(attribute): each for each in reversed(root.select(f"[{attribute}]"))}

    groups = _grouped(tabs, lambda tab: tab.closest("[role=tablist], ul") or tab.parent)
    radios = [each for each in inputs if each.attr("type") == "radio"]
    for group in _grouped(radios, lambda radio: radio.attr("name") or radio.parent):
        labels = [each.closest("label") or index("for").get(each.attr("id")) for each in group]
        groups += _grouped(filter(None, labels), _strip_of)
    groups += [_tabs_in(strip) for strip in strips if not strip.select_one("[role=tab], input")]

    panels: set[Element] = set()
    for group in groups:
        if 0 < len(group) <= MAX_TABS and all(map(_is_tab, group)):
            pairs = _by_reference(group, index) or _by_place(group)
            if pairs and panels.isdisjoint(panel for _, panel in pairs):
                _rewrite(group, pairs)
                panels.update(panel for _, panel in pairs)
    return panels


def _grouped(elements: Iterable[Element], key: Callable[[Element], object]) -> list[list[Element]]:
    groups: dict[object, list[Element]] = {}
    for element in elements:
        groups.setdefault(key(element), []).append(element)
    return list(groups.values())


def _strip_of(label: Element) -> Node | None:
    parent = label.parent
    is_wrapper = parent and len(parent.find_all("label", limit=2)) == 1
    return parent.parent if parent and is_wrapper else parent


def _tabs_in(strip: Element) -> list[Element]:
    """Return the tabs of a strip, which may also hold the panels."""
    items = children(strip)
    if items and items[0].tag == "ul":
        items = children(items[0])
    if strip.tag != "div" or any(item.matches("a, button, li") for item in items):
        items = [item for item in items if item.matches("a, button, li")]
    elif strip.select_one("p, pre, table, :scope > * > div"):
        return []
    return [item.select_one("a, button") or item for item in items]


def _is_tab(tab: Element) -> bool:
    if tab.select_one("[role=tabpanel], [role=tab]"):
        return False  # an item of an accordion
    leads_away = not (tab.attr("href") or "#").startswith(("#", "javascript:"))
    return tab.parent is not None and (not leads_away or "aria-controls" in tab.attrs)


def _by_reference(tabs: list[Element], index: Callable[[str], dict[str | None, Element]]) -> _Pairs:
    pairs: dict[Element, Element] = {}  # by panel, since tabs may take turns to fill one
    for tab in tabs:
        holder = tab.select_one("a[href^='#']") or tab
        targets = [(holder.attr(name) or "").lstrip("#") for name in markup.TAB_TARGETS]
        found = [index("id").get(target) for target in targets if target]
        if name := tab.attr("id"):
            found.append(index("aria-labelledby").get(name))
        panel = next((each for each in found if each and each.tag != "input"), None)
        if not panel or panel == tab or panel in tab.ancestors or tab in panel.ancestors:
            continue
        if _NAMED in panel.attrs or not panel.parent:
            return []  # a page may use the same ids for each of its sets
        if panel not in pairs or _is_selected(tab):
            pairs[panel] = tab
    return [(tab, panel) for panel, tab in pairs.items()]


def _by_place(tabs: list[Element]) -> _Pairs:
    """Pair tabs with as many blocks, which stand between them or after the last."""
    between = [next(iter(_blocks_after(tab, 1)), tab) for tab in tabs]
    is_set = len(tabs) > 1 or "tab" in names_of(between[0])
    if is_set and all(e.matches("div, section") and e not in tabs for e in between):
        return list(zip(tabs, between, strict=True)) if _are_panels(tabs, between) else []
    steps = (tabs[-1], *islice(tabs[-1].ancestors, MAX_LEVELS))
    blocks = next(filter(None, (_blocks_after(step, len(tabs)) for step in steps)), [])
    for _ in range(MAX_LEVELS):
        declared = [block for block in blocks if block.attr("role") == "tabpanel"]
        alike = declared or next((list(run) for _, run in groupby(blocks, attrgetter("tag"))), [])
        if len(alike) > len(tabs):
            alike = [block for block in alike if _PANEL_NAME.search(names_of(block))]
        if len(alike) == len(tabs) and (declared or len(tabs) > 1) and _are_panels(tabs, alike):
            return list(zip(tabs, alike, strict=True))
        if len(declared) == 1:  # only the selected tab's panel was sent
            return [(tab, declared[0]) for tab in filter(_is_selected, tabs)][:1]
        blocks = children(blocks[0]) if blocks else []
    return []


def _blocks_after(node: Node, count: int) -> list[Element]:
    """Return the next elements with text. There is room for the markup between `count` of them."""
    near = (each for each in islice(node.next_siblings, 4 * count + 8) if isinstance(each, Element))
    return [e for e in near if e.attr("role") == "tabpanel" or any(e.stripped_strings)]


def _are_panels(tabs: list[Element], blocks: list[Element]) -> bool:
    """Tell panels from whatever else follows the choices of a form, or a row of buttons."""
    if any(block.attr("role") == "tabpanel" for block in blocks):
        return True
    if any(block.select_one("input[type=radio]") for block in blocks) and tabs[0].closest("form"):
        return False
    around = [each for each in (tabs[0].parent, blocks[0].parent) if isinstance(each, Element)]
    if any(_PANEL_NAME.search(names_of(block)) or "hidden" in block.attrs for block in blocks):
        return True
    if blocks[0].tag == "p":
        return blocks[0].parent in set(tabs[0].ancestors) and "tab" in names_of(around[-1])
    is_named = any("tab" in names_of(each) for each in around)
    is_block = blocks[0].matches("div, section, article, pre, table, figure")
    return is_block and (is_named or not tabs[0].closest("form, fieldset"))


def _is_selected(tab: Element) -> bool:
    return tab.matches("[aria-selected=true], .active, .active > *")


def _rewrite(tabs: list[Element], pairs: _Pairs) -> None:
    """Move the names. One whose panel is empty goes, or it would seem to head the next."""
    names = [_name(tab) for tab, _ in pairs]
    is_carousel = names == [str(number) for number in range(1, len(names) + 1)]
    # Tabs that all work on one panel are its filters, and head nothing.
    targets = {tab.attr("aria-controls") for tab in tabs}
    are_filters = len(tabs) > 1 and len(targets) == 1 and None not in targets
    for tab in () if are_filters else filter(_is_plain, tabs):
        item = tab.closest("li")
        (item if item and item.text.strip() == tab.text.strip() else tab).extract()
    for name, (tab, panel) in zip(names, pairs, strict=True):
        panel.attrs[_NAMED] = ""
        panel.attrs.pop("aria-hidden", None)
        first = next(panel.stripped_strings, "")
        if not _is_plain(tab):
            make_plain(tab)
            tab.tag = "div"
            _put_before(panel, tab)
        elif is_carousel or not name or not (first or (text_of(tab) and panel.select_one("img"))):
            continue
        elif panel.matches("pre, :has(pre)") or words(first) != words(name):
            _put_before(panel, Element("p", None, [Element("strong", None, [Text(name)])]))


def _is_plain(tab: Element) -> bool:
    return len(text_of(tab)) <= MAX_NAME_CHARS and not tab.select_one(HEADING_TAGS)


def _put_before(panel: Element, name: Element) -> None:
    if panel.tag in ("li", "td") or not panel.parent:
        panel.insert(0, name)
    else:
        panel.insert_before(name)


def _name(tab: Element) -> str:
    tab.remove("svg, [aria-hidden=true]:is(i, [class*=icon])")
    image = tab.select_one("img[alt]")
    unseen = tab.attr("aria-label") or tab.attr("title") or (image and image.attr("alt")) or ""
    return " ".join(tab.stripped_strings) if text_of(tab) else unseen
