"""Make a Neo4j database hold a corpus's graph, and touch nothing else in it.

sitekb's nodes have `sitekb_id`. Its edges have that and `sitekb_corpus`, so that several corpora
can share a database.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from shared.graph.build import Edge, Graph, Node
from shared.urls import short_hash

if TYPE_CHECKING:
    from neo4j import ManagedTransaction, Session

BATCH_ROWS = 2000

Properties = dict[str, Any]

_OUR_NODES = "MATCH (n) WHERE n.sitekb_id IS NOT NULL RETURN n.sitekb_id, properties(n)"
_OUR_EDGES = """
    MATCH ()-[e]->() WHERE e.sitekb_corpus = $corpus AND e.site IN $sites
    RETURN e.sitekb_id, e {.*, element: elementId(e)}"""
_DELETE_EDGES = """
    UNWIND $rows AS row MATCH ()-[e]->()
    WHERE elementId(e) = row.element AND e.sitekb_id = row.sitekb_id DELETE e"""
# Not DETACH: a node stays for as long as anybody's edge uses it.
_DELETE_NODES = """
    UNWIND $rows AS row MATCH (n)
    WHERE elementId(n) = row.element AND n.sitekb_id = row.sitekb_id AND NOT (n)--() DELETE n"""
_UNUSED_NODES = """
    MATCH (n) WHERE n.sitekb_id IS NOT NULL AND NOT (n)--()
    RETURN n.sitekb_id, n {.sitekb_id, element: elementId(n)}"""


@dataclass(frozen=True)
class Pushed:
    nodes_written: int
    edges_written: int
    edges_removed: int
    nodes_removed: int


def push_graph(session: "Session", graph: Graph, corpus: str, sites: list[str]) -> Pushed:
    """Write only what differs. A push that breaks off is finished by the next.

    Most folders are called `sitekb-data`, so an edge must also be from `sites` to be ours.
    """
    for label in graph.settings.all_labels:
        session.run(
            f"CREATE CONSTRAINT `sitekb_{label}` IF NOT EXISTS "
            f"FOR (n:`{label}`) REQUIRE n.sitekb_id IS UNIQUE"
        ).consume()
    held_nodes = _read(session, _OUR_NODES)
    held_edges = _read(session, _OUR_EDGES, corpus=corpus, sites=sites)
    edges = {_id_of(edge, corpus): edge for edge in graph.edges}
    stale = [held for key, held in held_edges.items() if key not in edges]
    _write(session, _DELETE_EDGES, stale)

    node_rows: defaultdict[str, list[Properties]] = defaultdict(list)
    for node in graph.nodes.values():
        if _differs(row := _node_row(node), held_nodes.get(node.id)):
            merge = f"MERGE (n:`{node.label}` {{sitekb_id: row.sitekb_id}}) SET n += row"
            node_rows[f"UNWIND $rows AS row {merge}"].append(row)
    edge_rows: defaultdict[str, list[Properties]] = defaultdict(list)
    for key, edge in edges.items():
        wanted = {"sitekb_id": key, "sitekb_corpus": corpus, **edge.properties()}
        if _differs(wanted, held_edges.get(key)):
            row = {"subject": edge.subject, "object": edge.object, "edge": wanted}
            edge_rows[_merge_edges(graph, edge)].append(row)
    for statement, rows in (*node_rows.items(), *edge_rows.items()):
        _write(session, statement, rows)

    unused = list(_read(session, _UNUSED_NODES).values())
    _write(session, _DELETE_NODES, unused)
    return Pushed(_count(node_rows.values()), _count(edge_rows.values()), len(stale), len(unused))


def _id_of(edge: Edge, corpus: str) -> str:
    parts = corpus, edge.subject, edge.relation, edge.object, edge.source_url, edge.source
    return short_hash(repr(parts), 32)


def _node_row(node: Node) -> Properties:
    """A null removes a property, so a company gets none for a `country` that its user gave it."""
    row: Properties = {"sitekb_id": node.id, "name": node.name}
    if node.title or node.label == "Person":
        row["title"] = node.title
    if node.country:
        row["country"] = node.country
    return row


def _differs(wanted: Properties, held: Properties | None) -> bool:
    """Properties that someone else added do not count, and stay."""
    return held is None or any(held.get(name) != value for name, value in wanted.items())


def _merge_edges(graph: Graph, like: Edge) -> str:
    """Labels and relations come from the settings. All crawled text is in the parameters."""
    return f"""
        UNWIND $rows AS row
        MATCH (a:`{graph.nodes[like.subject].label}` {{sitekb_id: row.subject}})
        MATCH (b:`{graph.nodes[like.object].label}` {{sitekb_id: row.object}})
        MERGE (a)-[e:`{like.relation}` {{sitekb_id: row.edge.sitekb_id}}]->(b) SET e += row.edge"""


def _read(session: "Session", statement: str, **values: Any) -> dict[str, Properties]:
    rows = session.execute_read(lambda tx: tx.run(statement, dict(values)).values())
    return {row[0]: row[1] for row in rows}


def _write(session: "Session", statement: str, rows: list[Properties]) -> None:
    def write(transaction: "ManagedTransaction", start: int) -> None:
        transaction.run(statement, rows=rows[start : start + BATCH_ROWS]).consume()

    for start in range(0, len(rows), BATCH_ROWS):
        session.execute_write(write, start)


def _count(groups: Iterable[list[Properties]]) -> int:
    return sum(map(len, groups))
