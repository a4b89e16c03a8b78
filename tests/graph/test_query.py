"""`graph query`, `graph ask` and the MCP tool, on the real engine."""

import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from shared.graph.build import Edge, Graph, Node
from shared.site.graph import GraphSettings
from sitekb.graph import engine
from sitekb.graph.cypher import describe
from tests.graph.claims import asked
from tests.graph.two_companies import HOSTILE, store_both
from tests.standins.chat import completion

pytestmark = pytest.mark.slow

BOTH = ["Acme", "Globex"]


@pytest.fixture(autouse=True)
def stored(sitekb, chat):
    store_both(sitekb, chat)


def test_the_built_in_queries(sitekb):
    for name, row in [
        ("shared-integrations", {"integration": "Stripe", "companies": BOTH}),
        ("shared-people", {"person": "Ada Example", "companies": BOTH}),
        ("shared_countries", {"country": "Portugal", "companies": BOTH}),
    ]:
        assert sitekb("graph", "query", name) == (0, [row])
    assert "shared-people" in sitekb("graph", "query", "shared-staff")[1]["error"]


def test_crawled_text_comes_back_as_it_went_in(sitekb):
    query = (
        "MATCH (:Company {name: 'Acme'})-[e:OFFERS]->(p) RETURN p, e.source_quote AS q, sum(1) AS n"
    )
    (row,) = sitekb("graph", "query", query)[1]
    assert (row["p"]["label"], row["p"]["name"], row["p"]["title"]) == ("Product", HOSTILE, None)
    assert (row["q"], row["n"]) == (f"We sell {HOSTILE}.", 1)


def test_a_query_has_limits_of_rows_time_and_memory(sitekb, monkeypatch):
    assert len(sitekb("graph", "query", "MATCH (n) RETURN n.name", "--limit", "2")[1]) == 2
    assert "first 2 of 9 rows" in sitekb.err
    status, result = sitekb("graph", "query", "RETURN size(range(1, 4000000000))")
    assert status == 2
    assert "memory" in result["error"]
    monkeypatch.setattr(engine, "MAX_SECONDS", 0.1)
    joins = ", ".join(f"(n{number})" for number in range(14))
    names = " + ".join(f"n{number}.name" for number in range(14))
    result = sitekb("graph", "query", f"MATCH {joins} WHERE {names} = 'x' RETURN count(*)")[1]
    assert "more than 0.1 seconds" in result["error"]


def test_without_the_extra_it_says_what_to_install(sitekb, monkeypatch):
    monkeypatch.setitem(sys.modules, "ladybug", None)
    assert "pip install '.[graph]'" in sitekb("graph", "query", "RETURN 1")[1]["error"]


def test_ask_mends_its_query_and_cites_the_store(sitekb, chat):
    good = "MATCH (c {name: 'Acme'})-[:LOCATED_IN]->(l) RETURN l.name"
    written = [
        "MATCH (n) DELETE n",
        "MATCH ()-[e]->() RETURN startNode(e)",
        f"```cypher\n{good}\n```",
    ]
    chat.replies = [(200, completion(text)) for text in (*written, "In Porto [1][7].")]
    status, answer = sitekb("graph", "ask", "Where is Acme?")
    assert (status, answer["answer"], answer["cypher"]) == (0, "In Porto [1].", good)
    assert answer["citations"] == [
        {
            "number": 1,
            "fact": "Acme LOCATED_IN Porto",
            "source_url": "https://acme.example/about",
            "source_quote": "We work from Porto.",
        }
    ]
    first, second = (each["error"] for each in asked(chat.requests[2])["failed"])
    assert ("DELETE" in first, "STARTNODE" in second) == (True, True)


def test_ask_gives_up_after_three_repairs_and_invents_nothing_from_no_rows(sitekb, chat):
    chat.answer = "MATCH (n) SET n.name = 'x'"
    assert (sitekb("graph", "ask", "Why?")[0], len(chat.requests)) == (1, 4)
    chat.answer = "MATCH (n {name: 'Nobody'}) RETURN n"
    assert "has no fact" in sitekb("graph", "ask", "Who?")[1]["answer"]
    assert len(chat.requests) == 5


def test_an_agent_gets_the_query_tool():
    command = ["-m", "sitekb", "mcp", "--data", "sitekb-data"]
    paths = {"PYTHONPATH": str(Path(__file__).parents[2])}

    async def converse():
        server = StdioServerParameters(command=sys.executable, args=command, env=paths)
        async with Client(server) as client:
            queries = "shared-people", "MATCH (n) DELETE n"
            return [await client.call_tool("query_graph", {"cypher": each}) for each in queries]

    found, refused = anyio.run(converse)
    assert found.structured_content["rows"] == [{"person": "Ada Example", "companies": BOTH}]
    assert refused.is_error


def test_the_articles_queries_in_plain_cypher(sitekb):
    for pattern, key, value in [
        ("(c:Company)-[:OFFERS*0..1]->()-[:INTEGRATES_WITH]->(x:Integration)", "name", "Stripe"),
        ("(x:Person)-[:WORKS_AT]->(c:Company)", "name", "Ada Example"),
        ("(c:Company)-[:LOCATED_IN]->(x:Location)", "country", "Portugal"),
    ]:
        query = f"""
            MATCH {pattern} WITH x.{key} AS shared, collect(DISTINCT c.name) AS companies
            WHERE size(companies) >= 2 RETURN shared ORDER BY size(companies) DESC;"""
        assert sitekb("graph", "query", query) == (0, [{"shared": value}])


def test_an_answer_with_no_quote_behind_it_says_so(sitekb, chat):
    chat.replies = [(200, completion(text)) for text in ("RETURN 'Yes' AS a", "Yes [1].")]
    answer = sitekb("graph", "ask", "Did Acme buy Globex?")[1]["answer"]
    assert answer.startswith("Yes.\n\n(No quote")


def test_keywords_may_be_labels_and_any_text_a_name():
    settings = GraphSettings(
        labels="Order", relations={"SET": {"subjects": "Order", "objects": "Order"}}
    )
    texts = ["NULL", "null", '"a', 'a,"b"\n"', "[1, 2]", "a\\", "\ufeffa", "#a", "a\rb", " a "]
    nodes = {text: Node(text, "Order", text) for text in texts}
    edges = [Edge(text, "SET", text, "u", text, "model", "t", "s", "v") for text in texts]
    pattern = "(:`Order`)-[:`SET`]->(:`Order`)"
    assert pattern in describe(settings)
    with engine.engine_for(Graph(settings, nodes, edges)) as loaded:
        rows = loaded.query("MATCH (a:`Order`)-[e:`SET`]->() RETURN a.name, e.source_quote").rows
    assert sorted(tuple(row.values()) for row in rows) == sorted(zip(texts, texts, strict=True))
