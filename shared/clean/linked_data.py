"""A page's JSON-LD: reading it, and cutting it down to what the graph can use."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from turbohtml import Document

MAX_BLOCK_CHARS = 1_000_000
MAX_KEPT_CHARS = 200_000
MAX_DEPTH = 12

_RELATIONS = {
    *("employee", "employees", "founder", "founders", "worksFor", "address", "location"),
    *("brand", "manufacturer", "provider", "makesOffer", "hasOfferCatalog"),
}
# Reviews are not among them. Nor are dates and counts, so that they cause no write.
_KEPT = _RELATIONS | {
    *("@graph", "@id", "@type", "@value", "name", "legalName", "jobTitle"),
    *("addressLocality", "addressCountry", "itemListElement", "itemOffered", "item"),
    *("mainEntity", "about", "author", "publisher", "subOrganization", "department"),
}


def blocks_in(document: Document) -> Iterator[Any]:
    for script in document.select("script[type='application/ld+json' i]"):
        with suppress(ValueError, RecursionError):
            yield json.loads(script.text[:MAX_BLOCK_CHARS], strict=False)


def for_the_graph(document: Document) -> str:
    """Return the part that may state a relation, as JSON, or nothing if there is none."""
    kept = (json.dumps(_pruned(block, 0), sort_keys=True) for block in blocks_in(document))
    useful = [text for text in kept if any(f'"{name}":' in text for name in _RELATIONS)]
    joined = ",".join(text for text in useful if len(text) <= MAX_KEPT_CHARS // len(useful))
    return joined and f"[{joined}]"


def _pruned(value: Any, depth: int) -> Any:
    if depth > MAX_DEPTH:
        return None
    if isinstance(value, list):
        return [_pruned(each, depth + 1) for each in value]
    if isinstance(value, dict):
        return {name: _pruned(each, depth + 1) for name, each in value.items() if name in _KEPT}
    return value if isinstance(value, str) else None
