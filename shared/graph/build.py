"""Merge the pages' facts into nodes and edges. Pure, and linear but for sorting."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from shared.graph.facts import Fact, PageFacts, Source
from shared.graph.names import Names, near_matches
from shared.site.graph import GraphSettings

EDGE_PROPERTIES = ("source_url", "source_quote", "source", "extracted_at", "site", "version")


@dataclass(frozen=True)
class Node:
    id: str  # its label and its name's key, so the same in every build
    label: str
    name: str
    title: str | None = None  # of a person
    country: str | None = None  # of a location


@dataclass(frozen=True)
class Edge:
    """One page's word for one fact. A fact that two pages state has two edges."""

    subject: str  # a node's id, like `object`
    relation: str
    object: str
    source_url: str
    source_quote: str
    source: Source
    extracted_at: str
    site: str
    version: str

    def properties(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in EDGE_PROPERTIES}


@dataclass(frozen=True)
class Graph:
    settings: GraphSettings
    nodes: dict[str, Node]
    edges: list[Edge]

    def sentence(self, edge: Edge) -> str:
        return f"{self.nodes[edge.subject].name} {edge.relation} {self.nodes[edge.object].name}"

    def suggestions(self) -> list[tuple[Node, Node]]:
        """Return pairs of one label whose names are alike. They stay apart unless aliased."""
        pairs = ((self.nodes[one], self.nodes[other]) for one, other in self._near_ids())
        return [(one, other) for one, other in pairs if one.country == other.country]

    def _near_ids(self) -> Iterable[tuple[str, str]]:
        keys: defaultdict[str, list[str]] = defaultdict(list)
        for node in self.nodes.values():
            keys[node.label].append(node.id.partition(":")[2])
        for label, of_label in keys.items():
            yield from ((f"{label}:{a}", f"{label}:{b}") for a, b in near_matches(of_label))


def build(pages: Iterable[PageFacts], settings: GraphSettings) -> Graph:
    nodes = _Nodes(Names(settings.aliases))
    edges: dict[tuple[str, ...], Edge] = {}
    for page in pages:
        nodes.prefer(page.company)
        for stated in page.kept:
            fact = stated.fact
            subject, other = nodes.add(fact)
            origin = stated.source, stated.extracted_at, page.site, page.version
            edge = Edge(subject, fact.relation, other, page.url, fact.quote, *origin)
            edges.setdefault((subject, fact.relation, other, page.url, stated.source), edge)
    return Graph(settings, nodes.finished(), [edges[key] for key in sorted(edges)])


class _Nodes:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._details: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._preferred: dict[str, str] = {}

    def prefer(self, company: str) -> None:
        """A site's company is called what its settings call it."""
        self._preferred[f"Company:{self._names.key(company)}"] = self._names.meant(company)

    def add(self, fact: Fact) -> tuple[str, str]:
        title = fact.detail if fact.relation == "WORKS_AT" else None
        country = fact.detail if fact.object_label == "Location" else None
        subject = self._add(fact.subject, fact.subject_label, title)
        return subject, self._add(fact.object, fact.object_label, country)

    def _add(self, name: str, label: str, detail: str | None) -> str:
        node = f"{label}:{self._names.key(name, label)}"
        node += f"|{detail}" if label == "Location" and detail else ""
        self._spellings[node][self._names.meant(name)] += 1
        if detail:
            self._details[node][detail] += 1
        return node

    def finished(self) -> dict[str, Node]:
        nodes = {}
        for node in sorted(self._spellings):
            label, details = node.partition(":")[0], self._details.get(node)
            name = self._preferred.get(node) or _commonest(self._spellings[node])
            detail = _commonest(details) if details else None
            title, country = (None, detail) if label == "Location" else (detail, None)
            nodes[node] = Node(node, label, name, title, country)
        return nodes


def _commonest(counts: Counter[str]) -> str:
    return min(counts, key=lambda text: (-counts[text], len(text), text))
