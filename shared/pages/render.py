"""From the content's HTML to Markdown."""

import re
from functools import cache
from itertools import islice

from turbohtml import Element, Markdown, Text

from shared.pages.links import Resolver
from shared.pages.markdown import CODE_SPAN, HEADING_TAGS, PERMALINK_LABEL, is_code, split_lines
from shared.pages.tables import prepare_tables
from shared.pages.text import printable

_OPTIONS = Markdown(
    tables=Markdown.Tables(cell_blocks="text"),
    escaping=Markdown.Escaping(underscores=False),  # so that snake_case can be searched for
)
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?|sourceCode |src-)([\w+#-]{1,30})",
    re.ASCII,
)
_NO_LANGUAGE = {"default", "none", "nohighlight", "plaintext", "text"}
# Where Markdown's own marks would be ambiguous, the converter writes HTML. Plain text is better.
_FALLBACK = re.compile(
    rf"(?P<keep>\\.|{CODE_SPAN}|<(?:https?://|ftp://|mailto:|tel:)[^\s<>]*+>)"
    r"|(?P<struck></?(?:s|del|strike)>)|</?(?:em|strong|code)>"
    r"|(?P<space>&#(?:160|32|10|9);|</?[a-z!][^<>]*+>)"
)
_MAY_FALL_BACK = re.compile(r"</|<br|<!|&#")


def to_markdown(root: Element, resolver: Resolver) -> list[str]:
    """Convert `root`, which is changed on the way. The result is as from `split_lines`."""
    _prepare_code(root)
    prepare_tables(root)
    for image in root.select("img"):
        _prepare_image(image, resolver)
    _prepare_links(root, resolver)
    for label in root.select("svg text, button, label, [role=tab]"):
        label.append(Text(" "))
    items = split_lines(printable(root.to_markdown(_OPTIONS)))
    for number in [n for n, item in enumerate(items) if "<" in item or "&" in item]:
        if not is_code(items[number]) and _MAY_FALL_BACK.search(items[number]):
            items[number] = _FALLBACK.sub(_plain, items[number])
    return items


def _plain(match: re.Match[str]) -> str:
    return match["keep"] or ("~~" if match["struck"] else " " if match["space"] else "")


def _prepare_code(root: Element) -> None:
    for listing in root.select("xmp, listing, div.fragment:has(> div.line)"):
        listing.remove(".ttc").tag = "pre"  # Doxygen writes a div a line, and tooltips after them
    for span in root.select("code:has(> br)"):
        if not span.closest("pre, td, th") and _stands_alone(span):
            _as_block(span)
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
        attributes = link.attrs
        attributes.clear()
        if PERMALINK_LABEL.fullmatch(label) and not link.select_one("img"):
            if not label.strip():
                continue  # an icon
            if "#" in href:
                link.clear()
                continue
        in_own_heading = href.startswith("#") and link.closest(HEADING_TAGS)
        if not in_own_heading and (url := target(href)):
            attributes["href"] = url
    for card in root.select(f"a[href]:has({HEADING_TAGS}, p)"):
        _open_card(card)


def _open_card(card: Element) -> None:
    """Move a link from around several blocks to the first of them, so that they stay blocks."""
    first = card.select_one(HEADING_TAGS) or card.select_one("p")
    if first and not first.select_one("a"):
        first.wrap_children(Element("a", {"href": card.attr("href")}))
        card.tag = "div"
