"""Powers and formulas, written so that 10⁶ does not become 106, nor ½ 12."""

import re
from typing import cast

from turbohtml import Element, Text

from shared import lazy_re
from shared.clean.nearby import children

MAX_TERM_CHARS = 40

_TERM = lazy_re.compile(r"[-−+]?[\w.]+|\(.*\)")
_EXPONENT = lazy_re.compile(r"(?!(?:st|nd|rd|th|er|re|ème|º|ª|TM|SM)$)[-−+(]?\w.*", re.DOTALL)
_OPERATORS = {  # before each part but the first
    **{"mfrac": "/", "msup": "^", "msub": "_", "msubsup": "_^"},
    **{"mover": "^", "munder": "_", "munderover": "_^"},
}
_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mfenced": ", "}
_ESCAPED_TEX = lazy_re.compile(r"\\\\(?:\(|\\\[|begin)|\$(?:\$|[^$\n]{0,400}?\\\\)")
_DISPLAY = r"\{(?:equation|align|gather|multline|eqnarray)\*?\}"  # these may hold others
_RAW_TEX = lazy_re.compile(
    r"(\$\$(?=[^$]{0,2000}?[\\^_=*+])[^$]{1,2000}\$\$"
    r"|\\\((?:[^\\]|\\[^()]){1,2000}+\\\)|\\\[(?:[^\\]|\\\\|\\[^\[\]]){1,2000}+\\\]"
    rf"|\\begin{_DISPLAY}(?s:.{{1,2000}}?)\\end{_DISPLAY}"
    r"|\\begin\{[a-z]+\*?\}(?:[^\\]|\\(?!begin|end)){1,2000}+\\end\{[a-z]+\*?\}"
    r"|\$(?=[^$]{0,200}?\\[A-Za-z])[^\s$][^$]{0,200}(?<!\s)\$(?!\d))"
)


def mark_script(script: Element) -> None:
    """Mark a <sup> or <sub> that would otherwise run into the number before it."""
    if script.closest("a[href]") or script.select_one("a, sup, sub"):
        return  # a footnote's number
    text, before = script.text.strip(), script.previous_sibling
    if script.tag == "sup" and len(text) < MAX_TERM_CHARS and _EXPONENT.fullmatch(text):
        _prefix(script, "^")
    elif text[:1].isdecimal() and isinstance(before, Text) and before.text[-1:].isdecimal():
        _prefix(script, "_")


def write_formula(math: Element) -> None:
    """Write MathML as the TeX that it was made from, or else with operators between its parts."""
    annotation = math.select_one("annotation[encoding*=tex i]")
    source = math.attr("alttext") or (annotation.text if annotation else "")
    if source.strip():
        formula = Element("code")
        formula.text = " ".join(source.split())
        math.replace_with(formula)
        return
    math.remove("annotation")
    for element in math.select(", ".join(_OPERATORS)):
        for part, operator in zip(children(element), ["", *_OPERATORS[element.tag]], strict=False):
            _prefix(part, operator)
        if element.matches("mn + mfrac"):
            element.insert(0, Text(" "))
    for root in math.select("msqrt"):
        _prefix(root, "√")
    for root in math.select("mroot"):
        for part, operator in zip(children(root), ["", "^(1/"], strict=False):
            _prefix(part, operator)
        root.append(Text(")"))
    for element in math.select(", ".join(_SEPARATORS)):
        for part in children(element)[1:]:
            part.insert_before(Text(_SEPARATORS[element.tag]))
        if element.tag == "mfenced":
            element.insert(0, Text(element.attr("open", "(") or ""))
            element.append(Text(element.attr("close", ")") or ""))


def has_escaped_tex(markdown: str) -> bool:
    return ("\\\\" in markdown or "$$" in markdown) and _ESCAPED_TEX.search(markdown) is not None


def protect_raw_tex(root: Element) -> bool:
    """Make code of TeX that no script has drawn, so that it is not escaped. Say if there is any."""
    found = False
    holders = root.xpath(".//text()[contains(., '\\') or contains(., '$$')]/..")
    for holder in cast(list[Element], holders):
        if holder.closest("pre, code, kbd, samp, tt"):
            continue
        has_only_breaks = all(child.tag == "br" for child in children(holder))
        if has_only_breaks and _RAW_TEX.fullmatch(whole := " ".join(holder.stripped_strings)):
            holder.text = whole
        for node in [node for node in holder.children if isinstance(node, Text)]:
            if len(parts := _RAW_TEX.split(node.data)) > 1:
                found = True
                texts = [Text(" ".join(p.split()) if n % 2 else p) for n, p in enumerate(parts)]
                node.replace_with(
                    *(Element("code", None, [t]) if n % 2 else t for n, t in enumerate(texts))
                )
    return found


def term(text: str) -> str:
    """Put brackets around what is more than one term."""
    return text if _TERM.fullmatch(text) else f"({text})"


def _prefix(element: Element, operator: str) -> None:
    is_one_term = _TERM.fullmatch(element.text.strip())
    element.insert(0, Text(operator if is_one_term else f"{operator}("))
    element.append(Text("" if is_one_term else ")"))
