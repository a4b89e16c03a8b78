"""Find the stored facts behind a query's rows. A citation never comes from a model. Pure."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any

from shared.graph.build import Edge, Graph

MAX_CITATIONS = 60
MAX_HOPS = 4  # from a company through its product to a tool, and as far again to another company

Meant = frozenset[str]  # the nodes that one text may stand for: a country stands for its cities

_STRING = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_ANY_RELATION = re.compile(r"-\s*\[\s*\w*\s*[\]*{]|\)\s*<?--")
_MATCHES_PARTS = re.compile(r"(?i)\b(?:CONTAINS|STARTS|ENDS)\b")


@dataclass(frozen=True)
class Citation:
    number: int
    fact: str
    source_url: str
    source_quote: str


def citations_for(graph: Graph, cypher: str, rows: list[dict[str, Any]]) -> list[Citation]:
    """Take the shortest paths that join what a row names to what else it or the query names.

    The rows take turns, so that one with many facts leaves room for the others.
    """
    code = _STRING.sub("''", cypher)
    part = _Subgraph(graph, _relations_in(code, graph))
    literals = (one or other for one, other in _STRING.findall(cypher))
    find = part.containing if _MATCHES_PARTS.search(code) else part.called
    asked = [find(text) for text in literals if text]
    of_rows = (part.behind(row, asked) for row in rows if any(row.values()))
    cited: dict[Edge, None] = {}
    for edge in filter(None, chain.from_iterable(zip_longest(*of_rows))):
        cited[edge] = None
        if len(cited) == MAX_CITATIONS:
            break
    return [
        Citation(number, graph.sentence(edge), edge.source_url, edge.source_quote)
        for number, edge in enumerate(cited, 1)
    ]


def _relations_in(code: str, graph: Graph) -> set[str]:
    relations, words = set(graph.settings.all_relations), set(re.findall(r"\w+", code.upper()))
    named = {name for name in relations if name.upper() in words}
    return named if named and not _ANY_RELATION.search(code) else relations


class _Subgraph:
    """The edges of some relations."""

    def __init__(self, graph: Graph, relations: set[str]) -> None:
        self._links: defaultdict[str, list[tuple[Edge, str]]] = defaultdict(list)
        for edge in graph.edges:
            if edge.relation in relations:
                self._links[edge.subject].append((edge, edge.object))
                self._links[edge.object].append((edge, edge.subject))
        self._called: defaultdict[str, set[str]] = defaultdict(set)
        for node in map(graph.nodes.__getitem__, self._links):
            for text in filter(None, (node.name, node.id, node.country)):
                self._called[text.casefold()].add(node.id)

    def called(self, text: str) -> Meant:
        return Meant(self._called.get(text.casefold(), ()))

    def containing(self, text: str) -> Meant:
        found = (nodes for name, nodes in self._called.items() if text.casefold() in name)
        return self.called(text) or Meant().union(*found)

    def behind(self, row: dict[str, Any], asked: list[Meant]) -> Iterator[Edge]:
        shown = [self.called(text) for text in _texts(row)]
        named = _narrowest([*shown, *asked])
        if len(named) == 1:  # as beside a count: all of its edges are cited
            yield from (edge for node in sorted(named[0]) for edge, _ in self._links[node])
            return
        in_row, in_all = Meant().union(*shown), Meant().union(*named)
        for start in islice(named, MAX_CITATIONS):
            yield from self._paths(start, (in_all if start & in_row else in_row or in_all) - start)

    def _paths(self, start: Meant, ends: Meant) -> list[Edge]:
        """Return the edges of every path to the nearest of `ends`."""
        rings = [set(start)]  # of the nodes at each distance
        while not rings[-1] & ends:
            if len(rings) > MAX_HOPS:
                return []
            around = {other for node in rings[-1] for _, other in self._links[node]}
            rings.append(around.difference(*rings))
        edges: list[Edge] = []
        reached = rings.pop() & ends
        for ring in reversed(rings):
            back = [
                link for node in sorted(reached) for link in self._links[node] if link[1] in ring
            ]
            edges, reached = [edge for edge, _ in back] + edges, {node for _, node in back}
        return edges


def _narrowest(meanings: Iterable[Meant]) -> list[Meant]:
    """Beside "Porto", "Portugal" names nothing more."""
    kept: list[Meant] = []
    taken: set[str] = set()
    for meant in sorted(filter(None, meanings), key=len):
        if taken.isdisjoint(meant):
            kept.append(meant)
            taken |= meant
    return kept


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
