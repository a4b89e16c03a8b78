"""`sitekb graph push`: bring a Neo4j database in step with the graph."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from shared.errors import SettingsError, SitekbError
from shared.graph.read import read_graph
from shared.store.folder import FolderStore
from sitekb.corpus import Corpus
from sitekb.graph.corpus_graph import graph_sites
from sitekb.graph.engine import require_extra
from sitekb.graph.neo4j_copy import push_graph
from sitekb.options import Json
from sitekb.output import print_json, say

if TYPE_CHECKING:
    from neo4j import Session

_NAME = "What marks this corpus's edges, in a database that others push to."


def push(
    corpus: Corpus,
    name: Annotated[
        str | None, Option("--name", help=_NAME, show_default="the stack's or the folder's name")
    ] = None,
    as_json: Json = False,
) -> None:
    """Copy the graph to Neo4j. Facts that the sites have taken back are removed there."""
    if not (sites := corpus.site_names()):
        raise SettingsError(corpus.empty_message)
    store = corpus.store
    name = name or (store.root.resolve().name if isinstance(store, FolderStore) else corpus.stack)
    with connect() as session:
        pushed = push_graph(session, read_graph(store, corpus.config()), name, sites)
    if not pushed.edges_removed:
        graph_sites(corpus)  # which says how to switch it on, if no site has
    if as_json:
        print_json(asdict(pushed))
        return
    say(
        f"Wrote {pushed.nodes_written:,} nodes and {pushed.edges_written:,} edges. "
        f"Removed {pushed.nodes_removed:,} nodes and {pushed.edges_removed:,} edges."
    )


@contextmanager
def connect() -> Iterator["Session"]:
    uri, password = os.environ.get("NEO4J_URI", "").strip(), os.environ.get("NEO4J_PASSWORD", "")
    if not uri or "@" in uri:
        raise SettingsError(
            "Set NEO4J_URI to a plain address such as bolt://localhost:7687, and set NEO4J_USER "
            "and NEO4J_PASSWORD."
        )
    user = os.environ.get("NEO4J_USER") or os.environ.get("NEO4J_USERNAME") or "neo4j"
    neo4j, errors = require_extra("neo4j"), require_extra("neo4j.exceptions")
    options = {"telemetry_disabled": True, "notifications_min_severity": "OFF"}
    try:
        with neo4j.GraphDatabase.driver(uri, auth=(user, password), **options) as driver:
            driver.verify_connectivity()
            with driver.session(database=os.environ.get("NEO4J_DATABASE") or None) as session:
                yield session
    except errors.AuthError:
        raise SitekbError("Neo4j refused NEO4J_USER and NEO4J_PASSWORD.") from None
    except (errors.Neo4jError, errors.DriverError, ValueError) as error:
        raise SitekbError(f"Neo4j at {uri}: {error!s:.300}") from error
