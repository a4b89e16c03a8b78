"""Powers and formulas, written so that 10⁶ does not become 106, nor ½ 12."""

import re

from turbohtml import Element, Text

MAX_TERM_CHARS = 40

_TERM = re.compile(r"[-−+]?[\w.]+|\(.*\)")
_EXPONENT = re.compile(r"(?!(?:st|nd|rd|th|er|re|ème|º|ª|TM|SM)$)[-−+(]?\w.*", re.DOTALL)
_OPERATORS = {"mfrac": "/", "msup": "^", "msub": "_", "msubsup": "_^"}  # before each later part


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
        parts = [child for child in element.children if isinstance(child, Element)]
        for part, operator in zip(parts, ["", *_OPERATORS[element.tag]], strict=False):
            _prefix(part, operator)
        if element.matches("mn + mfrac"):
            element.insert(0, Text(" "))
    for root in math.select("msqrt"):
        _prefix(root, "√")


def _prefix(element: Element, operator: str) -> None:
    is_one_term = _TERM.fullmatch(element.text.strip())
    element.insert(0, Text(operator if is_one_term else f"{operator}("))
    element.append(Text("" if is_one_term else ")"))
