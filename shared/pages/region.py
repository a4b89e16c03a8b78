"""Finding the content in one page's tree, and taking the chrome out of it."""

import re
from dataclasses import dataclass
from itertools import islice

from turbohtml import Element

from shared.pages.markdown import HEADING_TAGS
from shared.pages.suspects import is_chrome, measure, size_of, suspects
from shared.settings import Site

_KEEP = "data-sitekb-keep"
KEPT = f"[{_KEEP}]"

MAX_CANDIDATES = 50
MAX_LABEL_CHARS = 25

_NOT_TEXT = (
    "script, style, template, link, meta, title, desc, annotation, annotation-xml, iframe, canvas,"
    " video, audio, select, input, datalist, noframes, noembed, rp"
)
_DECLARED_MAIN = "main, [role=main]"
_LIKELY_MAIN = ("#content, #main, #main-content", "article")
_MARKS = (
    ".headerlink, .linenos, .lineno, .line-numbers-rows, .gutter, .rouge-gutter, .lnt, .ln,"
    " .hljs-ln-numbers, .linenumber, .line-number, .blob-num"
)
_CONTROLS = "button, noscript, svg, label[for], [aria-hidden=true], .copybtn, .copy-button"
_LETTERS = re.compile(r"[^\W\d]{2}")


@dataclass(frozen=True)
class Region:
    root: Element
    delimited: bool  # by a landmark
    removed: list[tuple[str, str]]  # rule and text


def find_content(body: Element, site: Site) -> Region:
    """Cut the chrome out of `body`, and return the element that holds the rest."""
    pruner = _Pruner(body, site.keep_selectors)
    for selector in site.drop_selectors:
        for element in body.select(selector):
            pruner.drop(element, f"drop selector {selector}", even_if_kept=True)
    body.remove(_NOT_TEXT)

    main = _main_of(body)
    for element in _outside(main, body) if main else ():
        pruner.drop(element, "outside the main region")
    root = body if not main or pruner.keeps_outside(main, body) else main

    for element in root.select(_MARKS):
        if not _LETTERS.search(element.text):
            pruner.drop(element, "line number or permalink")
    for element in root.select(_CONTROLS):
        if _is_control(element):
            pruner.drop(element, "control")
    if found := suspects(root):
        page = measure(root)
        for element, kind in found:
            if root in element.ancestors and is_chrome(element, kind, page, main is not None):
                pruner.drop(element, kind)
    return Region(root, main is not None, pruner.removed)


def _main_of(body: Element) -> Element | None:
    """Return the innermost landmark that holds the page's own text."""
    main = None
    for selector in (_DECLARED_MAIN, *_LIKELY_MAIN):
        outer = main or body
        candidates = [
            element
            for element in outer.select(selector)[:MAX_CANDIDATES]
            if not element.closest("aside, nav, footer")
        ]
        if candidates:
            best = max(candidates, key=size_of) if len(candidates) > 1 else candidates[0]
            if _holds_content(best, outer, selector == _DECLARED_MAIN, len(candidates) == 1):
                main = best
    return main


def _holds_content(inner: Element, outer: Element, declared: bool, alone: bool) -> bool:
    has_title = inner.select_one("h1") is not None
    size = size_of(inner)
    if not size or (not declared and not has_title and outer.select_one("h1")):
        return False
    if declared and has_title and alone and inner.select_one("p, li, pre, td"):
        return True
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
    return size_of(element) < MAX_LABEL_CHARS and not element.select_one("img[alt]")


class _Pruner:
    """Removes elements, spares what the site's settings keep, and notes what went."""

    def __init__(self, body: Element, keep_selectors: tuple[str, ...]) -> None:
        self.removed: list[tuple[str, str]] = []
        body.remove(KEPT)  # the mark is ours to set
        self._kept = [e for css in keep_selectors for e in (body.parent or body).select(css)]
        for element in self._kept:
            element.attrs[_KEEP] = ""

    def drop(self, element: Element, rule: str, even_if_kept: bool = False) -> None:
        if self._kept and not even_if_kept and element.closest(KEPT):
            return
        if rule != "line number or permalink":
            self.removed.append((rule, " ".join(islice(element.stripped_strings, 25))))
        if self._kept and element.select_one(KEPT):
            element.prune(KEPT)
        else:
            element.extract()

    def keeps_outside(self, main: Element, body: Element) -> bool:
        return bool(self._kept and _outside(main, body))
