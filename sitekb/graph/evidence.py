"""Find the stored facts behind a query's rows. A citation never comes from a model. Pure."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from shared.graph.build import Edge, Graph, Node

MAX_CITATIONS = 60

_STRING = re.compile(r"""'([^']+)'|"([^"]+)\"""")


@dataclass(frozen=True)
class Citation:
    number: int
    fact: str
    source_url: str
    source_quote: str


def citations_for(graph: Graph, cypher: str, rows: list[dict[str, Any]]) -> list[Citation]:
    """Take the edges of the query's relations that join what a row names to what else is named.

    Where a row names only one end, as a count does, all of that end's edges are its evidence.
    """
    named = {name for name in graph.settings.all_relations if name.upper() in cypher.upper()}
    edges_of: defaultdict[str, list[Edge]] = defaultdict(list)
    for edge in graph.edges:
        if not named or edge.relation in named:
            edges_of[edge.subject].append(edge)
            edges_of[edge.object].append(edge)
    nodes_called: defaultdict[str, set[str]] = defaultdict(set)
    for key in edges_of:
        for word in _words_for(graph.nodes[key]):
            nodes_called[word].add(key)

    literals = [(one or other).casefold() for one, other in _STRING.findall(cypher)]
    asked = {key for text in literals for key in _matching(text, nodes_called)}
    evidence: dict[Edge, None] = {}
    for row in rows:
        shown = {key for text in _texts(row) for key in nodes_called.get(text.casefold(), ())}
        for key in sorted(shown or asked):
            joining = [e for e in edges_of[key] if {e.subject, e.object} <= shown | asked]
            evidence |= dict.fromkeys(joining or edges_of[key])
        if len(evidence) >= MAX_CITATIONS:
            break
    return [
        Citation(number, graph.sentence(edge), edge.source_url, edge.source_quote)
        for number, edge in enumerate(list(evidence)[:MAX_CITATIONS], 1)
    ]


def _words_for(node: Node) -> Iterator[str]:
    yield from (text.casefold() for text in (node.name, node.id, node.country) if text)


def _matching(literal: str, nodes_called: dict[str, set[str]]) -> set[str]:
    """A literal is a whole name or, with CONTAINS, part of one."""
    in_part = (keys for word, keys in nodes_called.items() if literal in word)
    return nodes_called.get(literal) or set().union(*in_part)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
