"""From the content's HTML to Markdown."""

import re
from collections import defaultdict
from functools import cache

from turbohtml import Element, Markdown, Text

from shared.clean.checkboxes import BOXES, with_brackets
from shared.clean.code_blocks import LISTINGS, prepare_code
from shared.clean.images import source_of
from shared.clean.links import Resolver
from shared.clean.markdown import CODE_SPAN, HEADING_TAGS, PERMALINK_LABEL, is_code, split_lines
from shared.clean.markup import TABS
from shared.clean.maths import has_escaped_tex, mark_script, protect_raw_tex, write_formula
from shared.clean.tables import prepare_tables
from shared.clean.text import printable

_OPTIONS = Markdown(
    tables=Markdown.Tables(cell_blocks="text"),
    escaping=Markdown.Escaping(underscores=False),  # so that snake_case can be searched for
)
_PREPARED = f"a[href], img, table, math, ol[reversed], sup, sub, {LISTINGS}"
_CARDS = f"a[href]:has({HEADING_TAGS}, p)"
_LABELS = "text, button, label, legend, [role=tab], td [aria-hidden]"  # only CSS separates them
_SELF_LINKING = f"{HEADING_TAGS}, {TABS}"  # a heading's link to itself, or a tab's to its panel
# Where Markdown's own marks would be ambiguous, the converter writes HTML. Plain text is better.
_RAW_HTML = re.compile(
    r"(?<=\d)\\(?=\.\d)"  # nor need 12.50 be escaped, as "12." must
    rf"|(?P<keep>\\.|{CODE_SPAN}|<(?:https?://|ftp://|mailto:|tel:)[^\s<>]*+>)"
    r"|(?P<struck></?(?:s|del|strike)>)|</?(?:em|strong|code)>"
    r"|(?P<space>&#(?:160|32|10|9);|</?[a-z!][^<>]*+>)"
)
_MAY_HAVE_HTML = re.compile(r"</|<br|<!|&#|\d\\\.\d")


def to_markdown(root: Element, resolver: Resolver) -> list[str]:
    """Convert `root`, which is changed on the way. The result is as from `split_lines`."""
    found: defaultdict[str, list[Element]] = defaultdict(list)
    for element in root.select(_PREPARED):  # each query walks the whole tree, so they are few
        found[element.tag].append(element)
    prepare_code(found)
    for formula in found["math"]:
        write_formula(formula)
    for script in (*found["sup"], *found["sub"]):
        mark_script(script)
    for countdown in found["ol"]:
        _number_downwards(countdown)
    for image in found["img"]:
        _prepare_image(image, resolver)
    _prepare_links([link for link in found["a"] if link.tag == "a"], resolver)
    for element in root.select(f"{_CARDS}, {_LABELS}"):
        if element.matches(_CARDS):
            _move_link_inside(element)
        else:
            element.append(Text(" "))
    # Last, because it copies cells, which must be finished by then.
    prepare_tables([table for table in found["table"] if table.tag == "table"])
    items = split_lines(_convert(root))
    for number in [
        n for n, item in enumerate(items) if "<" in item or "&" in item or "\\." in item
    ]:
        if not is_code(items[number]) and _MAY_HAVE_HTML.search(items[number]):
            items[number] = _RAW_HTML.sub(_plain, items[number])
    return items


def _convert(root: Element) -> str:
    """Convert, and again if the result shows a need that is slow to look for in the tree."""
    markdown = with_brackets(root.to_markdown(_OPTIONS))
    has_invisible = printable(markdown) != markdown
    has_tex = has_escaped_tex(markdown) and protect_raw_tex(root)
    if not has_invisible and not has_tex:
        return markdown
    # Taking a character out of Markdown could join its neighbours into a tag or a fence.
    for node in root.descendants if has_invisible else ():
        if isinstance(node, Text) and node.data not in BOXES:
            node.data = printable(node.data)
    return printable(with_brackets(root.to_markdown(_OPTIONS)))


def _plain(match: re.Match[str]) -> str:
    return match["keep"] or ("~~" if match["struck"] else " " if match["space"] else "")


def _number_downwards(countdown: Element) -> None:
    items = countdown.select(":scope > li")
    start = countdown.attr("start") or ""
    first = int(start) if start.isdecimal() and len(start) < 9 else len(items)
    for place, item in enumerate(items):
        item.attrs.setdefault("value", str(first - place))


def _prepare_image(image: Element, resolver: Resolver) -> None:
    source = source_of(image)
    url = resolver.target(source) if source else ""
    alt = " ".join(printable(image.attr("alt") or "").split())
    image.attrs.clear()
    if url:
        image.attrs.update(src=url, alt=alt)
    else:
        image.tag = "span"
        image.text = f" {alt} "


def _prepare_links(links: list[Element], resolver: Resolver) -> None:
    target = cache(resolver.target)
    for link in links:
        href, label, attributes = link.attr("href") or "", link.text, link.attrs
        is_self_link = href.startswith("#") and link.closest(_SELF_LINKING)
        if is_self_link and link.closest(TABS):
            link.append(Text(" "))
        attributes.clear()
        if PERMALINK_LABEL.fullmatch(label) and not link.select_one("img"):
            if not label.strip():
                continue  # an icon
            if "#" in href:
                link.clear()
                continue
        if not is_self_link and (url := target(href)):
            attributes["href"] = url


def _move_link_inside(card: Element) -> None:
    """Move a link from around several blocks to the first of them, so that they stay blocks."""
    first = card.select_one(HEADING_TAGS) or card.select_one("p")
    if first and not first.select_one("a"):
        first.wrap_children(Element("a", {"href": card.attr("href")}))
        card.tag = "div"
