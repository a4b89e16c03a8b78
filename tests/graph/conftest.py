import json
import os
from pathlib import Path

import pytest

from shared.graph.read import read_graph
from shared.runtime.local import local_services
from sitekb.cli import main
from tests.graph.neo4j_server.server import PASSWORD, running_neo4j


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    if not (jars := os.environ.get("TEST_NEO4J_JARS")):
        pytest.skip("it needs Neo4j's jars in TEST_NEO4J_JARS, which .ci/run fetches")
    with running_neo4j(jars, tmp_path_factory.mktemp("neo4j")) as server:
        yield server


@pytest.fixture
def neo4j(neo4j_server, monkeypatch):
    """An empty database that the NEO4J variables name. Call it for a query's first column."""
    uri, driver = neo4j_server
    monkeypatch.setenv("NEO4J_URI", uri)
    monkeypatch.setenv("NEO4J_USER", "neo4j")
    monkeypatch.setenv("NEO4J_PASSWORD", PASSWORD)
    driver.execute_query("MATCH (n) DETACH DELETE n")
    return lambda cypher: [record[0] for record in driver.execute_query(cypher).records]


@pytest.fixture
def sitekb(tmp_path, monkeypatch, capsys):
    """Run commands in an empty folder, whose one site is Acme's."""
    monkeypatch.chdir(tmp_path)
    Path("sites.toml").write_text('[sites.acme]\ngraph = true\ncompany = "Acme"\n')

    def run(*arguments):
        status, (out, run.err) = main([*arguments, "--json"]), capsys.readouterr()
        return status, json.loads(out or "null")

    def ingest(pages, site="acme"):
        """`pages` maps a path to its HTML."""
        rows = [
            {"url": f"https://{site}.example/{p}", "page_html": html} for p, html in pages.items()
        ]
        Path("crawl.json").write_text(json.dumps(rows))
        return run("ingest", "crawl.json", "--site", site)

    def graph():
        services = local_services(Path("sitekb-data"), Path("sites.toml"))
        return read_graph(services.store, services.config())

    def facts():
        found = graph()
        names = {key: node.name for key, node in found.nodes.items()}
        return {f"{names[e.subject]} {e.relation} {names[e.object]}" for e in found.edges}

    run.ingest, run.graph, run.facts = ingest, graph, facts
    return run
