"""The facts that a page's schema.org JSON-LD states. They need no model. Pure."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from shared.clean.text import printable
from shared.graph.facts import Fact

Node = dict[str, Any]

_ORGANIZATIONS = ("Organization", "Corporation", "Business", "Store", "NGO", "ProfessionalService")
_PRODUCTS = ("Product", "Application", "Service")


def facts_in(linked_data: bytes) -> Iterator[Fact]:
    nodes = list(_nodes(json.loads(linked_data or b"[]")))
    reader = _Reader(nodes)
    for node in nodes:
        if _is_a(node, _ORGANIZATIONS):
            yield from reader.of_organization(node)
        elif _is_a(node, ("Person",)):
            for employer in reader.get(node, "worksFor"):
                yield from _employment(node, employer)
        elif _is_a(node, _PRODUCTS):
            for maker in reader.get(node, "manufacturer", "provider", "brand"):
                yield from _offer(maker, node)


class _Reader:
    def __init__(self, nodes: list[Node]) -> None:
        by_size = sorted((node for node in nodes if _text(node.get("@id"))), key=len)
        self._by_id = {_text(node["@id"]): node for node in by_size}

    def get(self, node: Node, *names: str) -> Iterator[Node]:
        """Yield the nodes under these properties, with references followed."""
        for value in (each for name in names for each in _listed(node.get(name))):
            if isinstance(value, dict):
                yield self._by_id.get(_text(value.get("@id")), {}) | value
            elif isinstance(value, str) and "://" not in value:
                yield {"name": value}

    def of_organization(self, company: Node) -> Iterator[Fact]:
        # A founder may have left long ago, so only one with a title counts.
        founders = (each for each in self.get(company, "founder", "founders") if "jobTitle" in each)
        for person in (*self.get(company, "employee", "employees"), *founders):
            yield from _employment(person, company)
        for place in (company, *self.get(company, "location", "department")):
            for address in (place, *self.get(place, "address")):
                yield from _office(company, address)
        catalogues = self.get(company, "hasOfferCatalog")
        listed = (offer for each in catalogues for offer in self.get(each, "itemListElement"))
        for offer in (*self.get(company, "makesOffer"), *listed):
            for product in self.get(offer, "itemOffered"):
                yield from _offer(company, product)


def _employment(person: Node, company: Node) -> Iterator[Fact]:
    said = {"name": _text(person), "jobTitle": _text(person.get("jobTitle"))}
    ends = (_text(person), "Person"), (_text(company), "Company")
    return _fact(*ends, "WORKS_AT", said["jobTitle"], said | {"worksFor": _text(company)})


def _office(company: Node, address: Node) -> Iterator[Fact]:
    said = {name: _text(address.get(name)) for name in ("addressLocality", "addressCountry")}
    ends = (_text(company), "Company"), (said["addressLocality"], "Location")
    return _fact(*ends, "LOCATED_IN", said["addressCountry"], {"name": _text(company)} | said)


def _offer(company: Node, product: Node) -> Iterator[Fact]:
    ends = (_text(company), "Company"), (_text(product), "Product")
    return _fact(*ends, "OFFERS", "", {"name": _text(company), "itemOffered": _text(product)})


def _fact(
    subject: tuple[str, str], other: tuple[str, str], relation: str, detail: str, said: Node
) -> Iterator[Fact]:
    """Yield nothing if a name is missing. The quote is the values that state it, as JSON."""
    with suppress(ValidationError):
        yield Fact(
            subject=subject[0],
            subject_label=subject[1],
            relation=relation,
            object=other[0],
            object_label=other[1],
            detail=detail or None,
            quote=json.dumps(
                {name: text for name, text in said.items() if text}, ensure_ascii=False
            ),
        )


def _nodes(value: Any) -> Iterator[Node]:
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else _listed(value):
        if isinstance(each, dict | list):
            yield from _nodes(each)


def _is_a(node: Node, endings: tuple[str, ...]) -> bool:
    return any(_text(kind).endswith(endings) for kind in _listed(node.get("@type")))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _text(value: Any) -> str:
    """Return a text, the first of several, or a node's name."""
    if isinstance(value, dict):
        return _text(value.get("name") or value.get("legalName") or value.get("@value"))
    if isinstance(value, list):
        return _text(value[0]) if value else ""
    return " ".join(printable(value).split()) if isinstance(value, str) else ""
