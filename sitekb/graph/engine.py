"""Run Cypher on a temporary copy of the graph, in embedded Ladybug. It needs the extra `graph`."""

import csv
import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from shared.errors import SettingsError, SitekbError, how_to_install
from shared.graph.build import EDGE_PROPERTIES, Graph, Node
from sitekb.graph import engine_child
from sitekb.graph.lexer import admit

MAX_SECONDS = 20
MAX_ROWS = 1000

NODE_PROPERTIES = [each.name for each in fields(Node) if each.name != "label"]
_START_SECONDS = 20  # that the child gets on top, after which it is killed
_CSV = "header=false, auto_detect=false, parallel=false, escape='\"'"


class QueryFailed(SettingsError):
    """The query is wrong or too costly."""


@dataclass(frozen=True)
class Rows:
    rows: list[dict[str, Any]]
    total: int  # more than there are here, if the limit cut them


@dataclass(frozen=True)
class Engine:
    path: Path

    def query(self, cypher: str, max_rows: int = MAX_ROWS) -> Rows:
        request = {"path": str(self.path), "query": admit(cypher), "max_rows": max_rows}
        try:
            child = subprocess.run(
                [sys.executable, "-P", engine_child.__file__],
                input=json.dumps(request | {"seconds": MAX_SECONDS}).encode(),
                capture_output=True,
                cwd=self.path.parent,
                env={name: os.environ[name] for name in ["PYTHONPATH"] if name in os.environ},
                timeout=MAX_SECONDS + _START_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise QueryFailed(f"The query took more than {MAX_SECONDS} seconds.") from None
        if child.returncode:
            raise QueryFailed("The query crashed the engine, most likely for want of memory.")
        answer = json.loads(child.stdout)
        if "error" in answer:
            raise QueryFailed(f"The query failed: {answer['error']:.500}")
        return Rows(**answer)


def require_extra(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise SettingsError(
            f"This needs the extra `graph` ({error}): {how_to_install('graph')}."
        ) from None


@contextmanager
def engine_for(graph: Graph) -> Iterator[Engine]:
    ladybug = require_extra("ladybug")
    with TemporaryDirectory(prefix="sitekb-graph-") as folder:
        path = Path(folder, "graph")
        try:
            with (
                closing(ladybug.Database(path, **engine_child.SIZES)) as database,
                closing(ladybug.Connection(database)) as connection,
            ):
                for statement in (*_tables(graph), *_copies(graph, Path(folder))):
                    connection.execute(statement).close()
        except RuntimeError as error:
            raise SitekbError(f"The graph could not be loaded into Ladybug: {error}") from error
        yield Engine(path)


def _tables(graph: Graph) -> Iterator[str]:
    for label in graph.settings.all_labels:
        yield f"CREATE NODE TABLE `{label}` ({_columns(NODE_PROPERTIES)}, PRIMARY KEY (id))"
    for name, relation in graph.settings.all_relations.items():
        ends = {f"FROM `{a}` TO `{b}`" for a in relation.subjects for b in relation.objects}
        yield f"CREATE REL TABLE `{name}` ({', '.join(sorted(ends))}, {_columns(EDGE_PROPERTIES)})"


def _columns(names: Iterable[str]) -> str:
    return ", ".join(f"{name} STRING" for name in names)


def _copies(graph: Graph, folder: Path) -> Iterator[str]:
    """Crawled text reaches the database in files, and never in a statement."""
    tables: defaultdict[tuple[str, str], list[Iterable[object]]] = defaultdict(list)
    for node in graph.nodes.values():
        tables[node.label, ""].append([getattr(node, name) for name in NODE_PROPERTIES])
    for edge in graph.edges:
        ends = f", from='{graph.nodes[edge.subject].label}', to='{graph.nodes[edge.object].label}'"
        tables[edge.relation, ends].append([edge.subject, edge.object, *edge.properties().values()])
    for number, ((table, ends), rows) in enumerate(tables.items()):
        path = folder / f"{number}.csv"
        with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
            csv.writer(file).writerows(rows)
        yield f"COPY `{table}` FROM {json.dumps(str(path), ensure_ascii=False)} ({_CSV}{ends})"
