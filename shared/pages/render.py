"""From the content's HTML to Markdown."""

import re
from itertools import islice

from turbohtml import Element, Markdown

from shared.pages.links import Resolver
from shared.pages.markdown import printable

_OPTIONS = Markdown(
    tables=Markdown.Tables(cell_blocks="text"),
    escaping=Markdown.Escaping(underscores=False),  # so that snake_case can be searched for
)
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode |src-)([\w+#-]{1,30})"
)
_NO_LANGUAGE = {"default", "none", "nohighlight", "plaintext", "text"}
_TABLE_PARTS = ("table", "caption", "thead", "tbody", "tfoot", "tr", "th", "td")


def to_markdown(root: Element, resolver: Resolver) -> str:
    """Convert `root`, which is changed on the way."""
    for block in root.select("pre"):
        _prepare_code(block)
    for table in root.select("table"):
        if _is_layout(table):
            _dissolve(table)
    for image in root.select("img"):
        _prepare_image(image, resolver)
    for link in root.select("a[href]"):
        url = resolver.target(link.attr("href") or "")
        link.attrs.clear()
        if url:
            link.attrs["href"] = url
    return printable(root.to_markdown(_OPTIONS))


def _prepare_code(block: Element) -> None:
    code = block.select_one("code")
    nearby = [*([code] if code else []), block, *islice(block.ancestors, 2)]
    language = next(filter(None, (_language(e) for e in nearby if isinstance(e, Element))), "")
    for element in filter(None, (block, code)):
        element.attrs["class"] = f"language-{language}" if language else ""


def _language(element: Element) -> str:
    named = element.attr("data-language") or element.attr("data-lang")
    match = _LANGUAGE.search(f"lang-{named}" if named else element.attr("class") or "")
    return match[1] if match and match[1] not in _NO_LANGUAGE else ""


def _is_layout(table: Element) -> bool:
    """Say whether a table holds what a Markdown table cannot, or is no table of data."""
    return (
        table.attr("role") == "presentation"
        or table.select_one("pre, table, h1, h2, h3, h4") is not None
        or len(table.find_all(["td", "th"], limit=2)) < 2
    )


def _dissolve(table: Element) -> None:
    parts = [table]
    for part in parts:
        parts += [c for c in part.children if isinstance(c, Element) and c.tag in _TABLE_PARTS[1:]]
        part.tag = "div"


def _prepare_image(image: Element, resolver: Resolver) -> None:
    source = image.attr("data-src") or image.attr("src")
    url = resolver.target(source) if source else ""
    alt = " ".join((image.attr("alt") or "").split())
    if url:
        image.attrs.clear()
        image.attrs.update(src=url, alt=alt)
    else:
        image.tag = "span"
        image.text = f" {alt} "
