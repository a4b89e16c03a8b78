"""Finding the content in one page's tree, and taking the boilerplate out of it."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from itertools import islice
from typing import NamedTuple

from turbohtml import Document, Element, Node, Text

from shared.clean import markup, suspect_elements
from shared.clean.icons import is_tick
from shared.clean.markdown import HEADING_TAGS
from shared.clean.spell_out import spell_out
from shared.clean.suspect_elements import NAVIGATION, is_boilerplate, measure, size_of
from shared.clean.text import words
from shared.site.settings import Site

_KEEP = "data-sitekb-keep"
KEPT = f"[{_KEEP}]"

MAX_DEPTH = 400
MAX_CANDIDATES = 50
MAX_LABEL_CHARS = 25
USUAL_DEPTH = 40
MAX_NESTED = 12  # on a deeper page, how many candidates inside one another are judged

_NOT_TEXT = (
    "template, link, meta, title, desc, annotation-xml, iframe, canvas,"
    " video, audio, select, input, datalist, noframes, noembed, rp, rt"
)
_LIKELY_MAIN = ["[role=main], [id]:is(#content, #main, #main-content)"]
_CONTROLS = f"button, noscript, svg, label[for], [aria-hidden=true], {markup.CODE_TOOLBAR}"
_BUTTON_IS_TEXT_IN = (
    f"{HEADING_TAGS}, dt, summary, p, td, {markup.TABS}, [class*=accordion], [class*=tabbed]"
)
_HERO = "[class*=hero], [class*=page-header]"
_LETTERS = re.compile(r"[^\W\d]{2}")


class Region(NamedTuple):
    root: Element
    has_main: bool  # as in `Draft`
    removed: list[tuple[str, str]]  # rule and text


def find_content(document: Document, site: Site) -> Region | None:
    """Cut the boilerplate out of `document`. Return what holds the rest, or None if too deep."""
    body = document.select_one("body") or Element("body")
    pruner = _Pruner(document, site.keep_selectors)
    for selector in site.drop_selectors:
        for element in body.select(selector):
            pruner.drop(element, f"drop selector {selector}", even_if_kept=True)

    # Menus are most of a page's markup, so each later query is cheaper once they have gone.
    menus = document.select("nav:not(nav nav)")
    mains = document.select("main") or document.select("div[role=main]")
    likely = [*_LIKELY_MAIN, "article"] if document.select("article") else _LIKELY_MAIN
    for element in [*document.select("script"), *document.select("style")]:
        element.extract()
    for menu in menus[:MAX_CANDIDATES]:
        if suspect_elements.is_plain_menu(menu):
            pruner.drop(menu, NAVIGATION)

    size = cache(size_of)
    main = _main_among(mains, body, size, declared=True)
    for selector in likely:
        outer = main or body
        main = _main_among(outer.select(selector), outer, size, declared=False) or main
    if main:
        _extend_main(main, body)
        for element in _outside(main, body):
            pruner.drop(element, "outside the main region")
    # Whatever is still outside, a keep selector has spared.
    root = body if not main or (pruner.kept and _outside(main, body)) else main

    levels = MAX_DEPTH - len(list(root.ancestors)) + 1
    deep = _has_depth(root, min(levels, USUAL_DEPTH))
    if deep and _has_depth(root, levels):
        return None
    spell_out(root, pruner.drop)
    _drop_inside(root, pruner, has_main=main is not None, deep=deep)
    return Region(root, main is not None, pruner.removed)


def _has_depth(root: Element, levels: int) -> bool:
    return bool(root.xpath("." + "/*" * max(0, levels)))


def _drop_inside(root: Element, pruner: "_Pruner", has_main: bool, deep: bool) -> None:
    outermost: Callable[[list[Element]], list[Element]] = _outermost if deep else list
    root.remove(_NOT_TEXT)
    marks = root.select(f"{markup.PERMALINK_OR_LINE_NUMBER}, {markup.UNSELECTABLE}")
    for element in filter(_is_permalink_or_line_number, outermost(marks)):
        pruner.drop(element, "")
    for element in filter(_is_control, outermost(root.select(_CONTROLS))):
        pruner.drop(element, "control")
    page = cache(lambda: measure(root))
    found = suspect_elements.suspects(root)
    judged = set(outermost([element for element, _ in found]))
    found = [(element, kind) for element, kind in found if element in judged]
    # All are judged before any goes, so that their order does not matter.
    boilerplate = [(e, kind) for e, kind in found if is_boilerplate(e, kind, page, has_main)]
    for element, kind in boilerplate:
        if root in element.ancestors:
            pruner.drop(element, kind)


def _outermost(elements: list[Element]) -> list[Element]:
    """Leave out what is nested deep in the others, since judging each reads all the text in it."""
    others = set(elements)
    return [e for e in elements if len(others.intersection(e.ancestors)) < MAX_NESTED]


def _main_among(
    landmarks: list[Element], outer: Element, size: Callable[[Element], int], declared: bool
) -> Element | None:
    """Return the largest landmark, if it holds the text of `outer`. A <main> is `declared`."""
    candidates = [e for e in landmarks[:MAX_CANDIDATES] if not e.closest("aside, nav, footer")]
    if not candidates:
        return None
    alone = len(candidates) == 1
    best = candidates[0] if alone else max(candidates, key=size)
    has_title = best.select_one("h1") is not None
    if declared and has_title and alone and best.select_one("p, li, pre, td"):
        return best
    if (not declared and not has_title and outer.select_one("h1")) or not size(best):
        return None
    # The surer the markup, the less of the text it has to hold.
    share = 0.3 if declared else 0.7 if has_title and alone else 0.9
    if (
        size(best) >= share * size(outer)
        or measure(best).unlinked > share * measure(outer).unlinked
    ):
        return best
    return None


def _extend_main(main: Element, body: Element) -> None:
    """Move in what a landmark leaves out: the title and lead, or an article's later sections."""
    if not main.select_one("h1"):
        above = [e for step in _path_up(main, body) for e in _with_text(step.previous_siblings)]
        for count, element in enumerate(above[:3], 1):
            if _is_title_block(element):
                for part in above[:count]:
                    main.insert(0, part)
                break
    if main.tag == "article":
        main.extend([e for e in _with_text(main.next_siblings) if _continues_article(e)])


def _with_text(nodes: Iterable[Node]) -> list[Element]:
    return [e for e in nodes if isinstance(e, Element) and any(e.stripped_strings)]


def _is_title_block(element: Element) -> bool:
    """Say whether an element has a title and a lead, and is not the site's name and motto."""
    if element.tag == "h1":
        return not element.select_one("a")
    title = element.select_one("h1:not(:has(a), a *, nav *, aside *)")
    if not title or not element.select_one("h1 + p, h1 + * p, h1 + * + p"):
        return False
    size = measure(element)
    in_masthead = title.closest("header, #header, [role=banner]") and not title.closest(_HERO)
    return size.unlinked > size.total / 2 and not in_masthead


def _continues_article(element: Element) -> bool:
    if not element.matches(":is(section, div):has(h2):has(p)"):
        return False
    size = measure(element)
    return size.unlinked > 0.8 * size.total and not element.select_one("form, article a img")


def _path_up(main: Element, body: Element) -> list[Node]:
    path: list[Node] = [main, *main.ancestors]
    return path[: path.index(body)]


def _outside(main: Element, body: Element) -> list[Element]:
    beside = [(*step.previous_siblings, *step.next_siblings) for step in _path_up(main, body)]
    return [node for nodes in beside for node in nodes if isinstance(node, Element)]


def _is_permalink_or_line_number(element: Element) -> bool:
    if not element.matches(markup.PERMALINK_OR_LINE_NUMBER):  # so it is only unselectable
        return element.text.strip().isdecimal() and element.closest("pre") is not None
    in_sentence = element.tag == "span" and element.closest("p") and not element.closest("code")
    return not in_sentence and not _LETTERS.search(element.text)


def _is_control(element: Element) -> bool:
    if element.tag == "svg":
        return element.select_one("text") is None
    if element.tag == "noscript":
        return size_of(element) < 300  # some forums put the whole thread there
    if element.tag in ("button", "label"):
        in_code = element.closest("pre") is not None
        return in_code or (size_of(element) < MAX_LABEL_CHARS and not _is_part_of_text(element))
    # What is hidden from screen readers is an icon, or else a price or a title that is on show.
    is_icon = markup.ICON_CLASS.search(element.attr("class") or "") or not words(element.text)
    return bool(is_icon) and not element.select_one("img[alt]") and not is_tick(element)


def _is_part_of_text(button: Element) -> bool:
    """Say whether a button is a question that unfolds, a tab's name, or a word in a sentence."""
    if "copy" in (button.attr("class") or ""):
        return False
    beside = (button.previous_sibling, button.next_sibling)
    return (
        "?" in button.text
        or button.closest(_BUTTON_IS_TEXT_IN) is not None
        or any(isinstance(node, Text) and words(node.text) for node in beside)
        or button.matches("main [aria-expanded]:not([aria-haspopup]):has(+ * p)")
    )


class _Pruner:
    """Removes elements, spares what the site's settings keep, and notes what went."""

    def __init__(self, document: Document, keep_selectors: tuple[str, ...]) -> None:
        self.removed: list[tuple[str, str]] = []
        self.kept = [e for css in keep_selectors for e in document.select(css)]
        for element in self.kept:
            element.attrs[_KEEP] = ""

    def drop(self, element: Element, rule: str, even_if_kept: bool = False) -> None:
        if self.kept and not even_if_kept and element.closest(KEPT):
            return
        if rule:
            self.removed.append((rule, " ".join(islice(element.stripped_strings, 12))))
        if self.kept and element.select_one(KEPT):
            element.prune(KEPT)
        else:
            element.extract()
