"""Formulas that MathJax or KaTeX has laid out, brought back to their source or to plain text."""

import re
import unicodedata
from itertools import islice

from turbohtml import Element, Text

from shared.clean import markup
from shared.clean.maths import term
from shared.clean.nearby import children, make_plain

_GLYPH = re.compile(r"(?:^|mjx-c)([0-9A-F]{2,5})\b")
_STACKS = {"mfrac", "msup", "msub", "msubsup", "munder", "mover", "munderover", "mroot", "mtable"}


def write_script(script: Element) -> None:
    """Write the source that MathJax 2 keeps in a <script>, without what it drew beside it."""
    for node in list(islice(script.previous_siblings, 4)):
        if isinstance(node, Element) and node.matches(markup.MATHJAX_2_OUTPUT):
            node.extract()
        elif isinstance(node, Element) or node.text.strip():
            break
    source, kind = script.text, script.attr("type") or ""
    formula = Element("p" if "display" in kind else "span")
    if "mml" in kind:
        formula.set_inner_html(source)
    else:
        formula.append(_code(re.sub(r"^\s*% <!\[CDATA\[|%\]\]>\s*$", "", source)))
    script.replace_with(formula)


def write_typeset(formula: Element) -> None:
    """Leave only a formula's MathML or TeX. Where it has neither, read its layout."""
    holder = formula.closest("[data-latex], [data-tex]") or formula.select_one("[data-latex]")
    if math := formula.select_one("math"):
        content = math.extract()
    elif holder:
        content = _code(holder.attr("data-latex") or holder.attr("data-tex") or "")
    elif formula.tag == markup.MATHJAX:
        content = Element("math", None, _mathjax_parts(formula))
    elif formula.has_class("katex"):
        content = Element("span", None, [Text(" ".join(_read_katex(formula).split()))])
    else:
        return
    make_plain(formula, "")
    formula.append(content)


def _code(source: str) -> Element:
    return Element("code", None, [Text(" ".join(source.split()))])


def _mathjax_parts(element: Element) -> list[Element]:
    """Rebuild MathML. MathJax 3 names parts after its elements, and glyphs after code points."""
    if glyph := element.attr("data-c") or (element.tag == "mjx-c" and element.attr("class")):
        match = _GLYPH.search(glyph)
        text = chr(int(match[1], 16)) if match else ""
        text = unicodedata.normalize("NFKC", text)  # italic letters have code points of their own
        return [Element("mi", None, [Text(text)])] if text != "√" else []
    parts = [part for child in children(element) for part in _mathjax_parts(child)]
    if not parts and element.text.strip():
        parts = [Element("mi", None, [Text(element.text)])]
    name = element.attr("data-mml-node") or element.tag.removeprefix("mjx-")
    if name in ("msubsup", "munderover") and len(parts) == 3:
        if name == "msubsup":  # it draws the upper script first
            parts = [parts[0], parts[2], parts[1]]
        elif element.select_one("mjx-over"):
            parts = [parts[1], parts[2], parts[0]]
    if name in (*_STACKS, "msqrt", "mtr", "mtd"):
        return [Element(name, None, parts)]
    is_group = name.lower() in ("mi", "mn", "mo", "mtext", "mrow", "texatom", "mstyle")
    return [Element("mn" if name == "mn" else "mrow", None, parts)] if is_group and parts else parts


def _read_katex(element: Element) -> str:
    if element.has_class("mspace"):
        return " "
    stack = element.select_one(".vlist") if element.matches(markup.KATEX_STACKS) else None
    if element.has_class("mtable"):
        columns = [_katex_rows(column.select_one(".vlist")) for column in children(element)]
        rows = zip(*(column for column in columns if column), strict=False)
        if len({len(column) for column in columns if column}) == 1:
            return "; ".join(", ".join(row) for row in rows)
        return "; ".join(", ".join(column) for column in columns if column)
    parts = _katex_rows(stack)
    if element.has_class("mfrac"):
        parts = parts or list(element.stripped_strings)
        return f" {'/'.join(map(term, parts))} "
    if not parts:
        inner = (_read_katex(n) if isinstance(n, Element) else n.text for n in element.children)
        text = "".join(inner).replace("\u200b", "")
        return f"^{term(text)}" if element.has_class("msupsub") and text else text
    if element.has_class("sqrt"):
        index = element.select_one(":scope > .root")
        body = _katex_rows(children(element)[-1].select_one(".vlist"))
        return f"{f'({_read_katex(index)})' if index else ''}√{term(''.join(body))}"
    if element.has_class("op-limits"):
        *upper, operator, lower = parts if len(parts) > 1 else [*parts, ""]
        return f"{operator}_{term(lower)}{''.join(f'^{term(each)}' for each in upper)} "
    if len(parts) > 1:
        return f"_{term(parts[1])}^{term(parts[0])}"
    is_below = element.select_one(":scope > .vlist-t2") is not None
    return ("_" if is_below else "^") + term(parts[0])


def _katex_rows(stack: Element | None) -> list[str]:
    """Return the rows of a stack from the top. KaTeX writes all but a table's from the bottom."""
    rows = [_read_katex(row).strip() for row in children(stack)] if stack else []
    in_table = stack is not None and stack.matches(".mtable > * > * > * > .vlist")
    return [row for row in (rows if in_table else reversed(rows)) if row]
