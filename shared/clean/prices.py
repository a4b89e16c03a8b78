"""Prices that a style or a control would garble or hide."""

import re

from turbohtml import Element, Text

from shared.clean.nearby import make_plain, names_of, text_after, text_before, text_of, with_text

CURRENCY_SIGNS = "$£¥€₠-₿¢円元원"
CURRENCY = (
    rf"(?:[{CURRENCY_SIGNS}]|(?<![A-Za-z])(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|INR|BRL|MXN|SEK"
    r"|NOK|DKK|PLN|CZK|HUF|ZAR|SGD|HKD|AED|kr|zł|Kč|Ft|Rs|lei|руб)(?![A-Za-z])\.?)"
)
PRICE = re.compile(rf"{CURRENCY}\s?\d|\d\s?{CURRENCY}")
BUY = re.compile(r"add to (?:cart|basket|bag)|buy now|warenkorb|au panier", re.IGNORECASE)
SOLD_OUT = re.compile(r"sold out|out of stock|ausverkauft|épuisé|agotado", re.IGNORECASE)

_WHOLE = re.compile(rf"(?P<currency>{CURRENCY}\s*)?(?P<number>\d[\d,.]*)(?<![.,]\d\d)\s*$")
_CENTS = re.compile(rf"\d\d(?P<currency>\s?{CURRENCY})?")
_NOT_AN_OFFER = re.compile(r"sort|filter|order_?by|range|budget|(?<![a-z])(?:min|max)")


def write_cents(element: Element) -> None:
    """Give raised or small cents their decimal point, so that 12⁵⁰ is not 1250 or 12^50."""
    cents = _CENTS.fullmatch(text_of(element))
    whole = _WHOLE.search(text_before(element)) if cents else None
    if not cents or not whole or element.select_one("a"):
        return
    if not (
        whole["currency"]
        or cents["currency"]
        or re.match(rf"\s*{CURRENCY}", text_after(element))
        or element.closest("[class*=price i], [class*=cents], [itemprop=price]")
    ):
        return
    if isinstance(gap := element.previous_sibling, Text):
        gap.data = gap.data.rstrip()
    number = whole["number"]
    point = "" if number[-1] in ".," else "," if "." in number else "."
    element.tag = "span"
    element.text = point + cents[0]


def strike(element: Element) -> None:
    """Mark what a style strikes through, such as an old price."""
    if not element.closest("del, s, strike, pre") and not element.select_one("del, s, strike"):
        for each in element.select("td, th, li") or [element]:
            if text_of(each):
                each.wrap_children(Element("del"))


def list_priced_options(select: Element) -> None:
    """Turn a drop-down list into a plain one, if its options have prices."""
    if _NOT_AN_OFFER.search(f"{names_of(select)} {select.attr('name') or ''}".lower()):
        return
    options = [_option_text(each) for each in select.select("option:not([value=''])")]
    if not any(map(PRICE.search, options)):
        return
    for label in (select.closest("label"), *with_text(select.previous_siblings)[:1]):
        if isinstance(label, Element) and label.tag == "label":
            make_plain(label)
    make_plain(select, "")
    select.append(Element("ul", None, [Element("li", None, [Text(t)]) for t in options if t]))


def _option_text(option: Element) -> str:
    text = text_of(option) or option.attr("label") or ""
    if group := option.closest("optgroup[label]"):
        text = f"{group.attr('label')}: {text}"
    price = option.attr("data-price") or ""  # a bare number there may be in cents
    return f"{text}: {price}" if PRICE.search(price) and not PRICE.search(text) else text
