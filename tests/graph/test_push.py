"""`graph push`, to a real Neo4j."""

from pathlib import Path

import pytest

from tests.graph.two_companies import HOSTILE, publish, store_both

pytestmark = pytest.mark.slow

NAMES = "MATCH (n) RETURN n.name"


def test_neo4j_follows_the_sites_and_keeps_what_is_not_ours(sitekb, chat, neo4j, monkeypatch):
    store_both(sitekb, chat)
    neo4j("CREATE (:Company {name: 'Acme'})-[:OFFERS {site: 'acme'}]->(:Product {name: 'Mine'})")
    first = sitekb("graph", "push")[1]
    assert (first["nodes_written"], first["edges_written"]) == (9, 9)
    assert {HOSTILE, "Mine", "Slack"} < set(neo4j(NAMES))
    assert neo4j(
        "MATCH ({name: 'Ada Example', title: 'CTO'})-[e]->({name: 'Acme'}) RETURN e.source_quote"
    ) == ["Ada Example is our CTO."]
    assert len(neo4j("SHOW CONSTRAINTS YIELD name")) == 5

    neo4j("MATCH (c:Company {name: 'Globex'}) SET c.country = 'Ours'")
    last_write = "SHOW DATABASE neo4j YIELD lastCommittedTxn"
    before = neo4j(last_write)
    assert set(sitekb("graph", "push")[1].values()) == {0}
    assert neo4j(last_write) == before

    neo4j("MATCH (a {name: 'Mine'}), (b {name: 'Dome'}) CREATE (a)-[:RIVALS]->(b)")
    publish(sitekb, "acme", without="Slack")
    publish(sitekb, "globex", without="Dome")
    third = sitekb("graph", "push")[1]
    assert (third["edges_removed"], third["nodes_removed"]) == (3, 1)
    assert {"Dome", "Mine"} < set(neo4j(NAMES))
    assert "Slack" not in neo4j(NAMES)
    assert neo4j("MATCH ()-[e]->() WHERE e.sitekb_id IS NULL RETURN count(e)") == [2]

    edges = neo4j("MATCH ()-[e]->() RETURN count(e)")
    assert sitekb("graph", "push", "--name", "other")[1]["edges_removed"] == 0
    assert sitekb("graph", "push", "--data", "mistyped", "--name", "other")[0] == 2
    assert neo4j("MATCH ()-[e]->() RETURN count(e)") == [edges[0] + 6]

    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert set(sitekb("graph", "push", "--data", "../sitekb-data")[1].values()) == {0}
    Path("sites.toml").write_text("[sites.globex]\ngraph = true")
    publish(sitekb, "globex", without="Dome")
    assert sitekb("graph", "push")[1]["edges_removed"] == 0  # its folder has the same name

    monkeypatch.setenv("NEO4J_PASSWORD", "hunter2")
    status, result = sitekb("graph", "push")
    assert (status, result["error"]) == (1, "Neo4j refused NEO4J_USER and NEO4J_PASSWORD.")


@pytest.mark.parametrize("uri", ["", "bolt://me:hunter2@127.0.0.1", "localhost:7687"])
def test_a_wrong_address_is_named(sitekb, chat, monkeypatch, uri):
    store_both(sitekb, chat)
    monkeypatch.setenv("NEO4J_URI", uri)
    status, result = sitekb("graph", "push")
    assert status
    assert "bolt" in result["error"]
    assert "hunter2" not in result["error"]
