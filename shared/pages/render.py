"""From the content's HTML to Markdown."""

import re
from functools import cache

from turbohtml import Element, Markdown, Text

from shared.pages.links import Resolver
from shared.pages.listings import prepare_code
from shared.pages.markdown import CODE_SPAN, HEADING_TAGS, PERMALINK_LABEL, is_code, split_lines
from shared.pages.maths import mark_script, write_formula
from shared.pages.suspects import TABS
from shared.pages.tables import prepare_tables
from shared.pages.text import printable

_OPTIONS = Markdown(
    tables=Markdown.Tables(cell_blocks="text"),
    escaping=Markdown.Escaping(underscores=False),  # so that snake_case can be searched for
)
# Where Markdown's own marks would be ambiguous, the converter writes HTML. Plain text is better.
_FALLBACK = re.compile(
    rf"(?P<keep>\\.|{CODE_SPAN}|<(?:https?://|ftp://|mailto:|tel:)[^\s<>]*+>)"
    r"|(?P<struck></?(?:s|del|strike)>)|</?(?:em|strong|code)>"
    r"|(?P<space>&#(?:160|32|10|9);|</?[a-z!][^<>]*+>)"
)
_MAY_FALL_BACK = re.compile(r"</|<br|<!|&#")


def to_markdown(root: Element, resolver: Resolver) -> list[str]:
    """Convert `root`, which is changed on the way. The result is as from `split_lines`."""
    prepare_code(root)
    for formula in root.select("math"):
        write_formula(formula)
    for script in root.select("sup, sub"):
        mark_script(script)
    prepare_tables(root.select("table"))
    for image in root.select("img"):
        _prepare_image(image, resolver)
    _prepare_links(root, resolver)
    for label in root.select("svg text, button, label, [role=tab], td [aria-hidden]"):
        label.append(Text(" "))
    items = split_lines(printable(root.to_markdown(_OPTIONS)))
    for number in [n for n, item in enumerate(items) if "<" in item or "&" in item]:
        if not is_code(items[number]) and _MAY_FALL_BACK.search(items[number]):
            items[number] = _FALLBACK.sub(_plain, items[number])
    return items


def _plain(match: re.Match[str]) -> str:
    return match["keep"] or ("~~" if match["struck"] else " " if match["space"] else "")


def _prepare_image(image: Element, resolver: Resolver) -> None:
    source = image.attr("data-src") or image.attr("src")
    url = resolver.target(source) if source else ""
    alt = " ".join((image.attr("alt") or "").split())
    image.attrs.clear()
    if url:
        image.attrs.update(src=url, alt=alt)
    else:
        image.tag = "span"
        image.text = f" {alt} "


def _prepare_links(root: Element, resolver: Resolver) -> None:
    target = cache(resolver.target)
    for link in root.select("a[href]"):
        href, label = link.attr("href") or "", link.text
        # A heading's link to itself and a tab's to its panel lead nowhere.
        is_idle = href.startswith("#") and link.closest(f"{HEADING_TAGS}, {TABS}")
        attributes = link.attrs
        attributes.clear()
        if PERMALINK_LABEL.fullmatch(label) and not link.select_one("img"):
            if not label.strip():
                continue  # an icon
            if "#" in href:
                link.clear()
                continue
        if not is_idle and (url := target(href)):
            attributes["href"] = url
    for card in root.select(f"a[href]:has({HEADING_TAGS}, p)"):
        _open_card(card)


def _open_card(card: Element) -> None:
    """Move a link from around several blocks to the first of them, so that they stay blocks."""
    first = card.select_one(HEADING_TAGS) or card.select_one("p")
    if first and not first.select_one("a"):
        first.wrap_children(Element("a", {"href": card.attr("href")}))
        card.tag = "div"
