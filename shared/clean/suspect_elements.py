"""Elements that may be boilerplate, and whether they are.

A tag, a role or a class name is only a suspicion: `sidebar` also names a box in a chapter, and
`cookies` a section about them. The element's text or its place must agree before it goes.
"""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from turbohtml import Element

from shared.clean import markup
from shared.clean.line_features import features
from shared.clean.markdown import HEADING_TAGS

MAX_SUSPECTS = 3000
SHORT_CHARS = 160

CONTENTS = "contents list"  # goes if its links all point into the page
NAVIGATION = "navigation"  # goes if it is links, or a few words around some
FURNITURE = "page furniture"  # goes unless it is much of the page, or long and among paragraphs
ASIDE = "aside"  # the same, but among paragraphs only if it is links
MENU = "menu"  # goes only if it is links

_NAMES = {
    CONTENTS: r"\w*toc|toctree|table ?of ?contents",
    NAVIGATION: r"\w*nav|nav(?:bar|igation|header|footer|links?)|breadcrumbs?|pager|pagination",
    FURNITURE: (
        r"\w*footer|cookies?|consent|gdpr|newsletter|subscribe|popup|modal|share|sharing"
        r"|social|ads?|advert\w*|promo|feedback|copyright|sr only|screen reader|visually ?hidden"
        r"|offcanvas|drawer|author bio|author box"
    ),
    ASIDE: r"\w*sidebar|related|recommend\w*|comments|respond",
    MENU: r"\w*menu|menubar|header|masthead|topbar|toolbar|banner|prev|next|skip|tags|languages?"
    r"|edit|actions|search|dropdown|filters?",
}
_KIND_BY_NAME = [(kind, re.compile(rf"\b(?:{names})\b")) for kind, names in _NAMES.items()]
# What these hold belongs to the content, although "footer" may be in the name.
_PART_OF_CONTENT = re.compile(r"(?:card|panel|table|blockquote) footer|(?:foot|end)notes?")
_KIND_BY_LANDMARK = {
    **dict.fromkeys(["nav", "header", "navigation", "banner", "search"], NAVIGATION),
    **dict.fromkeys(["footer", "contentinfo", "dialog", "alertdialog"], FURNITURE),
    **dict.fromkeys(["aside", "complementary", "form"], ASIDE),
    **dict.fromkeys(["menu", "menubar", "toolbar"], MENU),
}
_LANDMARKS = "nav, header, footer, aside, dialog, form, search, [role]"
_TRANSLATION = "a[hreflang] + a[hreflang]"  # such links say what they are, in any language
_NAMED = ":is(div, section, ul, ol, table, p, address, details):is([class], [id])"
_NAMED_INLINE = f"a[class*=skip], {markup.SCREEN_READER_TEXT}"
_NAME_WORD = re.compile(r"(?<![a-z\d])[a-z]+|[A-Z][a-z]+|[A-Z]+")
# Such as has-sidebar, tag-cookies and top-[--nav-height], which do not say what the element is.
_MODIFIER_CLASS = re.compile(r"\b(?:has|with|no|without|is|tag|category)[-_]\S*|\[\S*")
_NOT_COUNTED = b" \t\n\r" + bytes(range(0x80, 0xC0))  # white space and UTF-8's trailing bytes
_IN_CONTENT = "main, article, section, [role=main]"
_NOTES = "[class*=footnote], [id*=footnote], [role=doc-endnotes]"


class Size(NamedTuple):
    """In characters other than white space."""

    total: int
    unlinked: int


def size_of(element: Element) -> int:
    return _count_chars(element.text)


def measure(element: Element) -> Size:
    total = size_of(element)
    linked = _count_chars("".join([link.text for link in element.select("a[href]")]))
    return Size(total, 0 if element.tag == "a" else max(0, total - linked))


def _count_chars(text: str) -> int:
    return len(text.encode(errors="replace").translate(None, _NOT_COUNTED))


def suspects(root: Element) -> list[tuple[Element, str]]:
    """Return each suspect below `root`, with the kind of boilerplate that it may be."""
    marked = root.select(f"{_LANDMARKS}, {_TRANSLATION}")
    found = [(element, _landmark_kind(element)) for element in marked]
    found += [(each, _name_kind(each)) for each in root.select(f"{_NAMED}, {_NAMED_INLINE}")]
    switchers = [element for element in marked if element.matches(_TRANSLATION)]
    found += [(link.parent, NAVIGATION) for link in switchers if isinstance(link.parent, Element)]
    return [suspect for suspect in dict.fromkeys(found) if suspect[1]][:MAX_SUSPECTS]


def _landmark_kind(element: Element) -> str:
    kind = _KIND_BY_LANDMARK.get(element.attr("role") or element.tag, "")
    if element.tag in ("header", "aside") and element.closest(_IN_CONTENT):
        return MENU  # there it mostly holds the title and date, or a note
    if element.tag == "footer" and element.closest("article, .card"):
        return MENU
    if element.tag == "footer" and element.closest(f"blockquote, figure, {_NOTES}"):
        return ""
    return kind


def _name_kind(element: Element) -> str:
    if kind := _kind_of(element.attr("class") or "")[0]:
        return kind
    kind, word = _kind_of(element.attr("id") or "")
    heading = element.select_one(HEADING_TAGS) if kind else None
    # An id that was made from a heading names a subject, not a part of the layout.
    return "" if heading and word[:6] in heading.text.lower() else kind


@lru_cache(maxsize=10_000)
def _kind_of(names: str) -> tuple[str, str]:
    wording = " ".join(_NAME_WORD.findall(_MODIFIER_CLASS.sub("", names[:300]))).lower()
    for kind, pattern in _KIND_BY_NAME:
        if match := pattern.search(wording):
            is_content = kind == FURNITURE and _PART_OF_CONTENT.search(wording)
            return MENU if is_content else kind, match[0]
    return "", ""


def is_plain_menu(nav: Element) -> bool:
    """Say whether a <nav> is boilerplate whatever the rest of the page is like."""
    return not (_follows(nav, HEADING_TAGS) or nav.select_one("h1, pre, main, article, [role=tab]"))


def is_boilerplate(element: Element, kind: str, page: Callable[[], Size], has_main: bool) -> bool:
    """Judge a suspect. Measuring the `page` takes long, so it is left until it is needed."""
    if element.closest("pre, code") or element.select_one("pre"):
        return False
    if (element.tag == "span" and element.closest("td, th")) or (has_main and _is_tabs(element)):
        return False  # what a tick means, or which system each panel is for
    if kind == FURNITURE and _is_worded_as_boilerplate(element):
        return True
    size = measure(element)
    if _is_the_content(element, size, page, has_main):
        return False
    mostly_links = size.unlinked <= size.total / 2
    short = size.unlinked < SHORT_CHARS
    if kind == CONTENTS:
        links = [link.attr("href") or "" for link in element.select("a[href]")]
        return mostly_links and bool(links) and all(href.startswith("#") for href in links)
    if kind == MENU:
        if element.matches(markup.TEXINFO_MENU) and _follows(element, f"p, {HEADING_TAGS}"):
            return False  # a chapter's list of its sections
        return mostly_links and not element.select_one(f"{HEADING_TAGS}, {markup.DOCBOOK_TITLE}")
    if kind == NAVIGATION:
        declared = element.tag in ("nav", "header")
        return mostly_links or declared or (short and element.select_one("a[href]") is not None)
    if kind == FURNITURE and has_main and _is_a_section(element, size):
        return False
    if _among_paragraphs(element) and not element.matches("footer, aside, dialog"):
        is_small_furniture = kind == FURNITURE and size.unlinked < 2 * SHORT_CHARS
        return element.tag != "table" and (mostly_links or is_small_furniture)
    is_minor = mostly_links or short or size.unlinked < page().unlinked / 2
    return is_minor or element.matches("footer, aside")


def _is_tabs(element: Element) -> bool:
    holds_tabs = element.select_one(":scope > :is([role=tablist], [role=tab])")
    is_strip = holds_tabs or element.closest(markup.TABS)
    return bool(is_strip) and not element.select_one("a[href]:not([href^='#'])")


def _is_a_section(element: Element, size: Size) -> bool:
    """Say whether an element is paragraphs that ask nothing of the reader, unlike furniture."""
    return (
        size.unlinked > 0.8 * size.total
        and element.select_one("p") is not None
        and not element.matches("footer, dialog, [role], [class*=modal], [class*=popup]")
        and not element.select_one("form, img, textarea")
    )


def _is_worded_as_boilerplate(element: Element) -> bool:
    line = features(" ".join(islice(element.stripped_strings, 20)))
    return line.surely_boilerplate and not element.select_one("h1, h2")


def _is_the_content(element: Element, size: Size, page: Callable[[], Size], has_main: bool) -> bool:
    if any(not _is_site_name(title) for title in element.select("h1")[:3]):
        return True
    if element.matches("footer, aside, header > *"):
        return False
    if element.select_one(HEADING_TAGS) and size.total == page().total:
        return True  # a wrapper of the whole page
    if size.unlinked > SHORT_CHARS and element.tag != "nav" and size.unlinked > page().unlinked / 2:
        return True
    # A landing page: its list of links is all that stands under its title.
    return (
        _follows(element, HEADING_TAGS if has_main else "h1")
        and all(
            not e.text.strip() or (isinstance(e, Element) and e.matches("footer, nav"))
            for e in islice(element.next_siblings, 9)
        )
        and size.total > page().total * 0.5
    )


def _is_site_name(title: Element) -> bool:
    """Say whether an <h1> is the site's name, which links away, or else says nothing."""
    link = title.select_one("a[href]") or title.closest("a[href]")
    away = link is not None and not (link.attr("href") or "").startswith("#")
    return not title.text.strip() or (away and not title.closest(_IN_CONTENT))


def _follows(element: Element, selector: str) -> bool:
    before = islice(element.previous_siblings, 8)
    return any(isinstance(e, Element) and e.matches(selector) for e in before)


def _among_paragraphs(element: Element) -> bool:
    if element.closest(markup.DOCBOOK_SECTION) or element.matches("section > *"):
        return True
    near = [*islice(element.previous_siblings, 8), *islice(element.next_siblings, 8)]
    return any(isinstance(e, Element) and e.matches(f"p, pre, {HEADING_TAGS}") for e in near)
