"""The price that a page gives only in JSON-LD, for a script to show."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from turbohtml import Document, Element, Text

from shared import lazy_re
from shared.clean.from_html import to_markdown
from shared.clean.links import Resolver
from shared.clean.markdown import first_heading, visible
from shared.clean.prices import CURRENCY
from shared.clean.text import words

MAX_OFFERS = 50
MAX_NAME_CHARS = 200

_AMOUNT = lazy_re.compile(r"\d{1,12}(?:\.\d{1,6})?")
_NUMBER = r"\d{1,3}(?:[ ,.'\xa0\u202f]\d{3}){1,4}(?:[.,]\d\d?)?(?!\d)|\d{1,12}(?:[.,]\d\d?)?(?!\d)"
_SHOWN = lazy_re.compile(
    rf"(?P<before>{CURRENCY}\s?)?(?P<number>{_NUMBER})(?P<after>\s?{CURRENCY})?"
)

_Json = dict[str, Any]


class Offer(NamedTuple):
    subject: str  # the name of what is sold. It is "" for a page's only product.
    variant: str
    amounts: tuple[str, ...]  # one, or the lowest and the highest
    currency: str
    availability: str


def read_offers(document: Document) -> list[Offer]:
    """Return the offers of what the page describes, and not of what it lists or recommends."""
    scripts = document.select("script[type='application/ld+json' i]")
    if not any('"offers"' in script.text for script in scripts):
        return []
    things = [*_objects(document.json_ld())]
    for key in ("@graph", "mainEntity"):
        things += [inner for thing in things for inner in _objects(thing.get(key))]
    things = [thing for thing in things if "offers" in thing or "hasVariant" in thing]
    offers = []
    for thing in things:
        is_only_product = len(things) == 1 and "Product" in str(thing.get("@type"))
        subject = "" if is_only_product else _text(thing, "name")
        for each in (thing, *_objects(thing.get("hasVariant"))):
            variant = "" if each is thing else _text(each, "name")
            offers += [_offer(subject, variant, offer) for offer in _objects(each.get("offers"))]
    return [offer for offer in dict.fromkeys(offers) if offer.amounts][:MAX_OFFERS]


def _objects(value: object) -> Iterator[_Json]:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict):
            yield item
        elif isinstance(item, list):
            yield from (each for each in item if isinstance(each, dict))


def _text(thing: _Json, key: str) -> str:
    value = thing.get(key)
    return str(value).strip()[:MAX_NAME_CHARS] if isinstance(value, str | int | float) else ""


def _offer(subject: str, variant: str, offer: _Json) -> Offer:
    priced = next(_objects(offer.get("priceSpecification")), {}) | offer
    given = [_text(priced, "price")] if "price" in priced else []
    given = given or [_text(priced, "lowPrice"), _text(priced, "highPrice")]
    amounts = [re.sub(r"(\.\d)$", r"\g<1>0", re.sub(r",(\d\d)$", r".\1", each)) for each in given]
    amounts = [each.replace(",", "").lstrip("$£€") for each in amounts]
    availability = _text(offer, "availability").rpartition("/")[2]
    return Offer(
        subject,
        variant or _text(offer, "name"),
        # Templates write 0 where there is no price.
        tuple(dict.fromkeys(a for a in amounts if _AMOUNT.fullmatch(a) and Decimal(a))),
        _text(priced, "priceCurrency"),
        re.sub(r"(?<=[a-z])(?=[A-Z])", " ", availability).lower(),
    )


def with_offers(lines: list[str], offers: Sequence[Offer], title: str) -> list[str]:
    """Add under the heading each price of the page's subject that its text lacks."""
    if not offers or not any(lines):
        return lines
    heading = words(first_heading(lines) or title)
    shown = _amounts_shown(" ".join(map(visible, lines)))
    missing = [
        Element("p", None, [Text(_sentence(offer))])
        for offer in offers
        if words(offer.subject) in heading and not shown.issuperset(map(Decimal, offer.amounts))
    ]
    if not missing:
        return lines
    at = next((n + 1 for n, line in enumerate(lines) if line.startswith("# ")), len(lines))
    added = to_markdown(Element("div", None, missing), Resolver(""))
    return [*lines[:at], "", *added, "", *lines[at:]]


def _amounts_shown(text: str) -> set[Decimal]:
    amounts = set()
    for match in _SHOWN.finditer(text):
        whole, cents = re.findall(r"^(.*?)(?:[.,](\d\d?))?$", match["number"])[0]
        if cents or match["before"] or match["after"]:
            amounts.add(Decimal(f"{re.sub(r'[^0-9]', '', whole) or 0}.{cents or 0}"))
    return amounts


def _sentence(offer: Offer) -> str:
    label = f"Price ({offer.variant})" if offer.variant else "Price"
    price = f"{label}: {' to '.join(offer.amounts)} {offer.currency}".strip()
    return f"{price}, {offer.availability}" if offer.availability else price
