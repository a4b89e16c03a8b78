"""Code listings, reshaped so that each becomes one fenced block with its language."""

import re
from collections.abc import Mapping
from itertools import islice

from turbohtml import Element

from shared.clean import markup
from shared.clean.markdown import HEADING_TAGS

LISTINGS = f"pre, xmp, listing, {markup.DOXYGEN_LISTING}, code:has(> br)"

_NO_LANGUAGE = {"default", "none", "nohighlight", "plaintext", "text"}
# `lang` is meant for these, but GitHub puts a programming language there.
_HUMAN_LANGUAGE = re.compile(r"(?!go|js|ts|sh|py|rb|rs|hs|kt|md)[a-z]{2}(?:-.*)?")


def prepare_code(found: Mapping[str, list[Element]]) -> None:
    """Prepare the elements that `LISTINGS` matches, and tables. They are given by tag."""
    blocks = [*found["pre"]]
    for listing in (*found["xmp"], *found["listing"], *found["div"]):
        listing.remove(markup.DOXYGEN_TOOLTIP).tag = "pre"
        blocks.append(listing)
    for table in found["table"]:
        if table.matches(f":has(> tbody > tr > {markup.GITHUB_CODE_LINE})"):
            lines = [cell.text.strip("\n") for cell in table.select(markup.GITHUB_CODE_LINE)]
            blocks.append(_as_block(table, lines))
    for span in found["code"]:
        if not span.closest("pre, td, th") and _stands_alone(span):
            blocks.append(_as_block(span, span.to_text().splitlines()))
    for block in blocks:
        if any(block.stripped_strings) or block.select_one("img"):
            _prepare_block(block)
        else:
            block.extract()  # it held line numbers


def _prepare_block(block: Element) -> None:
    code = block.select_one("code")
    nearby = [code, block, *islice(block.ancestors, 2)]
    if table := block.closest(markup.NUMBERED_LISTING):
        nearby += islice(table.ancestors, 2)
    named = (_language(element) for element in nearby if isinstance(element, Element))
    language = next(filter(None, named), "")
    for element in filter(None, (block, code)):
        element.attrs["class"] = f"language-{language}" if language else ""
    while inline := block.closest(f"a, code, {HEADING_TAGS}"):
        inline.tag = "div"  # inside these, the block would become one line


def _stands_alone(code: Element) -> bool:
    neighbours = (code.previous_sibling, code.next_sibling)
    return not any(node and node.text.strip() for node in neighbours)


def _as_block(element: Element, lines: list[str]) -> Element:
    element.tag = "pre"
    element.text = "\n".join(lines).replace("\xa0", " ")
    return element


def _language(element: Element) -> str:
    named = element.attr("data-language") or element.attr("data-lang")
    if not named and element.tag == "pre":
        named = (element.attr("data-tagsearch-lang") or element.attr("lang") or "").lower()
        named = "" if _HUMAN_LANGUAGE.fullmatch(named) else named
    match = markup.LANGUAGE_CLASS.search(f"lang-{named}" if named else element.attr("class") or "")
    return match[1] if match and match[1] not in _NO_LANGUAGE else ""
