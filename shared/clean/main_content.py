"""Finding the content in one page's tree, and taking the boilerplate out of it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from turbohtml import Document, Element, Node

from shared.clean import controls, suspect_elements
from shared.clean.comments import comments
from shared.clean.copies import copies
from shared.clean.elements import beside, opening
from shared.clean.labels import Label
from shared.clean.main_region import declared_main, extend_main, likely_main
from shared.clean.margins import (
    about_the_author,
    above_the_title,
    beside_the_article,
    hidden_above_the_title,
)
from shared.clean.other_pages import other_pages
from shared.clean.outline import Index, Outline
from shared.clean.page_kind import PageKind, kind_of
from shared.clean.posts import post_frames
from shared.clean.spell_out import spell_out
from shared.clean.suspect_elements import RULES, is_boilerplate
from shared.clean.threads import around_posts, move_status_below_title
from shared.site.settings import Site

_KEEP = "data-sitekb-keep"
KEPT = f"[{_KEEP}]"

MAX_DEPTH = 400
MAX_MENUS = 50
USUAL_DEPTH = 40
MAX_NESTED = 12  # on a deeper page, how many candidates inside one another are judged

_NOT_TEXT = (
    *("link", "meta", "title", "desc", "annotation-xml", "iframe", "canvas", "video"),
    *("audio", "select", "input", "datalist", "noframes", "noembed", "rp", "rt"),
)

_Rules = dict[str, Callable[[Outline], Iterable[Node]]]
# What these find can outweigh a short page's own text, so it goes before anything is weighed.
_FIRST_RULES: _Rules = {
    "generator's markup": lambda page: page.named(Label.CHROME),
    "around a post": around_posts,
    "comments": comments,
    "other pages": other_pages,
}
_LAST_RULES: _Rules = {
    "hidden text": hidden_above_the_title,
    "above the title": above_the_title,
    "beside the article": beside_the_article,
    "about the author": about_the_author,
    "copy": copies,
    "around a post": post_frames,
}


class Region(NamedTuple):
    root: Element
    has_main: bool  # as in `Draft`
    removed: list[tuple[str, str]]  # rule and text
    is_article: bool


def find_content(document: Document, site: Site, url: str) -> Region | None:
    """Cut the boilerplate out of `document`. Return what holds the rest, or None if too deep."""
    body = document.select_one("body") or Element("body")
    kind = kind_of(document, url)
    pruner = _Pruner(document, site.keep_selectors)
    for selector in site.drop_selectors:
        for element in body.select(selector):
            pruner.drop(element, f"drop selector {selector}", even_if_kept=True)

    # Menus are most of a page's markup, so each later query is cheaper once they have gone.
    menus = document.select("nav:not(nav nav)")
    mains = document.select("main") or document.select("div[role=main]")
    for element in [e for tag in ("script", "style", "template") for e in document.select(tag)]:
        element.extract()
    for menu in filter(suspect_elements.is_plain_menu, menus[:MAX_MENUS]):
        pruner.drop(menu, RULES[Label.NAVIGATION])

    main = declared_main([each for each in mains if body in each.ancestors], body)
    root = _narrow(body, main, pruner) if main else body
    levels = MAX_DEPTH - len(list(root.ancestors)) + 1
    deep = _has_depth(root, min(levels, USUAL_DEPTH))
    if deep and _has_depth(root, levels):
        return None
    page = Outline(root, kind, url, has_main=main is not None, index=Index(root))
    pruner.apply(_FIRST_RULES, page)
    if main := likely_main(page):
        page = replace(page, root=_narrow(root, main, pruner), has_main=True)

    spell_out(page.root, pruner.drop)
    _drop_controls_and_suspects(replace(page), pruner, deep)
    move_status_below_title(replace(page))
    pruner.apply(_LAST_RULES, replace(page))
    return Region(page.root, page.has_main, pruner.removed, kind is PageKind.ARTICLE)


def _narrow(outer: Element, main: Element, pruner: "_Pruner") -> Element:
    """Drop what is outside `main`, and return what holds the rest."""
    extend_main(main, outer)
    for element in beside(main, outer):
        pruner.drop(element, "outside the main region")
    # Whatever is still outside, a keep selector has spared.
    return outer if pruner.kept and beside(main, outer) else main


def _has_depth(root: Element, levels: int) -> bool:
    return bool(root.xpath("." + "/*" * max(0, levels)))


def _drop_controls_and_suspects(page: Outline, pruner: "_Pruner", deep: bool) -> None:
    root = page.root
    outermost: Callable[[list[Element]], list[Element]] = _outermost if deep else list
    for element in list(root.iter_elements(_NOT_TEXT)):
        element.extract()
    for mark in outermost(root.select(controls.MARKS)):
        if controls.is_permalink_or_line_number(mark):
            pruner.drop(mark, "")
    for control in filter(controls.is_control, outermost(root.select(controls.CONTROLS))):
        pruner.drop(control, "control")
    pruner.drop_all(controls.page_tools(root), "control", root)
    found = suspect_elements.suspects(page)
    judged = set(outermost([element for element, _ in found]))
    # All are judged before any goes, so that their order does not matter.
    going: dict[Element, Label] = {}
    for element, label in found:
        is_inside = not going.keys().isdisjoint(element.ancestors)  # and so goes anyway
        if element in judged and not is_inside and is_boilerplate(element, label, page):
            going.setdefault(element, label)
    for element, label in going.items():
        pruner.drop_all(suspect_elements.with_its_caption(element, page), RULES[label], root)


def _outermost(elements: list[Element]) -> list[Element]:
    """Leave out what is nested deep in the others, since judging each reads all the text in it."""
    others = set(elements)
    return [e for e in elements if len(others.intersection(e.ancestors)) < MAX_NESTED]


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
            self.removed.append((rule, opening(element)))
        if self.kept and element.select_one(KEPT):
            element.prune(KEPT)
        else:
            element.extract()

    def drop_all(self, nodes: Iterable[Node], rule: str, root: Element) -> None:
        for node in list(nodes):
            if root not in node.ancestors:
                continue  # it has gone with another
            if isinstance(node, Element):
                self.drop(node, rule)
            elif not any(each in self.kept for each in node.ancestors):
                node.extract()

    def apply(self, rules: _Rules, page: Outline) -> None:
        for name, rule in rules.items():
            if going := list(rule(page)):
                self.drop_all(going, name, page.root)
                page = replace(page)  # which is measured anew
