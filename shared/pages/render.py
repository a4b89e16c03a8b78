"""From the content's HTML to Markdown."""

import re
from itertools import islice

from turbohtml import Element, Markdown

from shared.pages.links import Resolver
from shared.pages.markdown import (
    CODE_SPAN,
    HEADING_TAGS,
    PERMALINK_LABEL,
    is_code,
    printable,
    split_lines,
)

MAX_SPANNED_CELLS = 5000  # filled in, in one table

_OPTIONS = Markdown(
    tables=Markdown.Tables(cell_blocks="text"),
    escaping=Markdown.Escaping(underscores=False),  # so that snake_case can be searched for
)
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode |src-)([\w+#-]{1,30})",
    re.ASCII,
)
_NO_LANGUAGE = {"default", "none", "nohighlight", "plaintext", "text"}
_TABLE_PARTS = {"caption", "thead", "tbody", "tfoot", "tr", "th", "td"}
# Where Markdown's own marks would be ambiguous, the converter writes HTML. Plain text is better.
_FALLBACK = re.compile(
    rf"(?P<keep>\\.|{CODE_SPAN})|</?(?:em|strong|code|del)>|<!-- ?-->|(?P<space>&#(?:160|32);)"
)


def to_markdown(root: Element, resolver: Resolver) -> list[str]:
    """Convert `root`, which is changed on the way. The result is as from `split_lines`."""
    _prepare_code(root)
    for table in root.select("table"):
        if _is_layout(table):
            _dissolve(table)
        elif table.select_one("[rowspan]"):
            _fill_row_spans(table)
    for image in root.select("img"):
        _prepare_image(image, resolver)
    _prepare_links(root, resolver)
    for label in root.select("svg text, button, label, [role=tab]"):
        label.insert_adjacent_html("beforeend", " ")
    items = split_lines(printable(root.to_markdown(_OPTIONS)))
    return [
        _FALLBACK.sub(_plain, item) if ("<" in item or "&#" in item) and not is_code(item) else item
        for item in items
    ]


def _plain(match: re.Match[str]) -> str:
    return match["keep"] or (" " if match["space"] else "")


def _prepare_code(root: Element) -> None:
    for listing in root.select("xmp, listing, div.fragment:has(> div.line)"):
        listing.remove(".ttc").tag = "pre"  # Doxygen writes a div a line, and tooltips after them
    for code in root.select("code"):
        if code.select_one("br") and not code.closest("pre, td, th") and _stands_alone(code):
            _as_block(code)
    for block in root.select("pre"):
        code = block.select_one("code")
        nearby = [e for e in (code, block, *islice(block.ancestors, 2)) if isinstance(e, Element)]
        language = next(filter(None, map(_language, nearby)), "")
        for element in filter(None, (block, code)):
            element.attrs["class"] = f"language-{language}" if language else ""
        while inline := block.closest(f"a, code, {HEADING_TAGS}"):
            inline.tag = "div"  # inside these, the block would become one line


def _stands_alone(code: Element) -> bool:
    neighbours = (code.previous_sibling, code.next_sibling)
    return not any(node and node.text.strip() for node in neighbours)


def _as_block(code: Element) -> None:
    lines = code.to_text().splitlines()
    code.tag = "pre"
    code.text = "\n".join(lines).replace("\xa0", " ")


def _language(element: Element) -> str:
    named = element.attr("data-language") or element.attr("data-lang")
    match = _LANGUAGE.search(f"lang-{named}" if named else element.attr("class") or "")
    return match[1] if match and match[1] not in _NO_LANGUAGE else ""


def _is_layout(table: Element) -> bool:
    """Say whether a table holds what a Markdown table cannot, or is no table of data."""
    return (
        table.attr("role") == "presentation"
        or table.select_one("pre, table, h1, h2, h3") is not None
        or len(table.find_all(["td", "th"], limit=2)) < 2
    )


def _dissolve(table: Element) -> None:
    parts = [table]
    for part in parts:
        parts += [c for c in part.children if isinstance(c, Element) and c.tag in _TABLE_PARTS]
        part.tag = "div"


def _fill_row_spans(table: Element) -> None:
    """Put empty cells below one that spans rows, so that the others stay in their columns."""
    covered: set[tuple[int, int]] = set()
    for y, row in enumerate(table.select("tr")):
        x = 0
        for cell in row.select("td, th"):
            while (x, y) in covered:
                cell.insert_before(Element("td"))
                x += 1
            width, height = _span(cell, "colspan"), _span(cell, "rowspan")
            cell.attrs.pop("rowspan", None)
            if height > 1 and len(covered) + width * height <= MAX_SPANNED_CELLS:
                covered.update((x + i, y + j) for i in range(width) for j in range(1, height))
            x += width


def _span(cell: Element, name: str) -> int:
    value = (cell.attr(name) or "").strip()[:4]
    return max(1, int(value)) if value.isdecimal() else 1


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
    for link in root.select("a[href]"):
        href, label = link.attr("href") or "", link.text
        attributes = link.attrs
        attributes.clear()
        if PERMALINK_LABEL.fullmatch(label) and not link.select_one("img"):
            if "#" in href and label.strip():
                link.clear()
            if "#" in href or not label.strip():
                continue
        if href.startswith("#") and link.closest(HEADING_TAGS):
            continue
        if url := resolver.target(href):
            attributes["href"] = url
    for card in root.select(f"a[href]:has({HEADING_TAGS}, p)"):
        _open_card(card)


def _open_card(card: Element) -> None:
    """Move a link from around several blocks to the first of them, so that they stay blocks."""
    first = card.select_one(HEADING_TAGS) or card.select_one("p")
    if first and not first.select_one("a"):
        first.wrap_children(Element("a", {"href": card.attr("href")}))
        card.tag = "div"
