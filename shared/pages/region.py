"""Finding the content in one page's tree, and taking the chrome out of it."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import islice

from turbohtml import Document, Element

from shared.pages.markdown import HEADING_TAGS
from shared.pages.suspects import NAVIGATION, is_chrome, is_plain_menu, measure, size_of, suspects
from shared.pages.text import words
from shared.settings import Site

_KEEP = "data-sitekb-keep"
KEPT = f"[{_KEEP}]"

MAX_DEPTH = 400
MAX_CANDIDATES = 50
MAX_LABEL_CHARS = 25

_NOT_TEXT = (
    "template, link, meta, title, desc, annotation, annotation-xml, iframe, canvas,"
    " video, audio, select, input, datalist, noframes, noembed, rp"
)
_LIKELY_MAIN = ("[role=main], #content, #main, #main-content", "article")
_MARKS = (
    ".headerlink, .linenos, .lineno, .line-numbers-rows, td.gutter, .rouge-gutter, .lnt, .ln,"
    " .hljs-ln-numbers, .linenumber, .line-number, .blob-num"
)
_CONTROLS = "button, noscript, svg, label[for], [aria-hidden=true], .copybtn, .copy-button"
_ICON = re.compile(r"icon|material-symbols|copy|katex-html")
_LETTERS = re.compile(r"[^\W\d]{2}")


@dataclass(frozen=True)
class Region:
    root: Element
    delimited: bool  # by a landmark
    removed: list[tuple[str, str]]  # rule and text


def find_content(document: Document, site: Site) -> Region | None:
    """Cut the chrome out of `document` and return what holds the rest, unless it is too deep."""
    body = document.select_one("body") or Element("body")
    pruner = _Pruner(document, site.keep_selectors)
    for selector in site.drop_selectors:
        for element in body.select(selector):
            pruner.drop(element, f"drop selector {selector}", even_if_kept=True)

    # Menus are most of a page's markup, so each later query is cheaper once they have gone.
    menus = document.select("nav:not(nav nav)")
    mains = document.select("main") or document.select("div[role=main]")
    for element in [*document.select("script"), *document.select("style")]:
        element.extract()
    for menu in menus[:MAX_CANDIDATES]:
        if is_plain_menu(menu):
            pruner.drop(menu, NAVIGATION)

    main = _holder(mains, body, declared=True)
    for selector in _LIKELY_MAIN:
        outer = main or body
        main = _holder(outer.select(selector), outer, declared=False) or main
    for element in _outside(main, body) if main else ():
        pruner.drop(element, "outside the main region")
    root = body if not main or pruner.keeps_outside(main, body) else main

    if root.xpath("." + "/*" * max(0, MAX_DEPTH - len(list(root.ancestors)) + 1)):
        return None
    _drop_inside(root, pruner, delimited=main is not None)
    return Region(root, main is not None, pruner.removed)


def _drop_inside(root: Element, pruner: "_Pruner", delimited: bool) -> None:
    root.remove(_NOT_TEXT)
    for element in root.select(_MARKS):
        if not _LETTERS.search(element.text):
            pruner.drop(element, "")
    for element in root.select(_CONTROLS):
        if _is_control(element):
            pruner.drop(element, "control")
    page = cache(lambda: measure(root))
    # All are judged before any goes, so that their order does not matter.
    chrome = [(e, kind) for e, kind in suspects(root) if is_chrome(e, kind, page(), delimited)]
    for element, kind in chrome:
        if root in element.ancestors:
            pruner.drop(element, kind)


def _holder(landmarks: list[Element], outer: Element, declared: bool) -> Element | None:
    """Return the largest landmark, if it holds the text of `outer`."""
    candidates = [e for e in landmarks[:MAX_CANDIDATES] if not e.closest("aside, nav, footer")]
    if not candidates:
        return None
    alone = len(candidates) == 1
    best = candidates[0] if alone else max(candidates, key=size_of)
    return best if _holds_content(best, outer, declared, alone) else None


def _holds_content(inner: Element, outer: Element, declared: bool, alone: bool) -> bool:
    has_title = inner.select_one("h1") is not None
    if declared and has_title and alone and inner.select_one("p, li, pre, td"):
        return True
    size = size_of(inner)
    if not size or (not declared and not has_title and outer.select_one("h1")):
        return False
    # The surer the markup, the less of the text it has to hold.
    share = 0.3 if declared else 0.7 if has_title and alone else 0.9
    return size >= share * size_of(outer) or measure(inner).own > share * measure(outer).own


def _outside(main: Element, body: Element) -> list[Element]:
    path = [main, *main.ancestors]
    return [
        sibling
        for element in path[: path.index(body)]
        for sibling in (*element.previous_siblings, *element.next_siblings)
        if isinstance(sibling, Element)
    ]


def _is_control(element: Element) -> bool:
    if element.tag == "svg":
        return element.select_one("text") is None
    if element.tag == "noscript":
        return size_of(element) < 300  # some forums put the whole thread there
    if element.tag in ("button", "label"):
        # A button can also be a question that unfolds, a tab's name, or a word in a sentence.
        named = element.closest(f"{HEADING_TAGS}, dt, [role=tab], p, td") or "?" in element.text
        return size_of(element) < MAX_LABEL_CHARS and not named
    # What is hidden from screen readers is an icon, or else a price or a title that is on show.
    is_icon = _ICON.search(element.attr("class") or "") or not words(element.text)
    return bool(is_icon) and not element.select_one("img[alt]")


class _Pruner:
    """Removes elements, spares what the site's settings keep, and notes what went."""

    def __init__(self, document: Document, keep_selectors: tuple[str, ...]) -> None:
        self.removed: list[tuple[str, str]] = []
        self._kept = [e for css in keep_selectors for e in document.select(css)]
        for element in self._kept:
            element.attrs[_KEEP] = ""

    def drop(self, element: Element, rule: str, even_if_kept: bool = False) -> None:
        if self._kept and not even_if_kept and element.closest(KEPT):
            return
        if rule:
            self.removed.append((rule, " ".join(islice(element.stripped_strings, 12))))
        if self._kept and element.select_one(KEPT):
            element.prune(KEPT)
        else:
            element.extract()

    def keeps_outside(self, main: Element, body: Element) -> bool:
        return bool(self._kept and _outside(main, body))
