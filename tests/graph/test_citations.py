import pytest

from shared.graph.build import build
from shared.graph.facts import Fact, PageFacts, Stated
from shared.site.graph import GraphSettings
from sitekb.graph.citations import citations_for
from tests.graph.two_companies import FACTS

GRAPH = build(
    (
        PageFacts(
            site, site.title(), site, "v", [Stated(Fact(**f), "model", "") for f in facts], [], []
        )
        for site, facts in FACTS.items()
    ),
    GraphSettings(),
)
THROUGH_A_PRODUCT = [
    "Acme INTEGRATES_WITH Stripe",
    "Dome INTEGRATES_WITH Stripe",
    "Globex OFFERS Dome",
]


@pytest.mark.parametrize(
    ("cypher", "row", "facts"),
    [
        ("INTEGRATES_WITH 'acme'", {"tool": "Stripe"}, ["Acme INTEGRATES_WITH Stripe"]),
        ("WORKS_AT", {"who": "Ada Example", "at": ["Globex"]}, ["Ada Example WORKS_AT Globex"]),
        ("LOCATED_IN CONTAINS 'portu'", {"c": {"name": "Acme"}}, ["Acme LOCATED_IN Porto"]),
        (
            "INTEGRATES_WITH 'Acme' count",
            {"n": 2},
            ["Acme INTEGRATES_WITH Slack", "Acme INTEGRATES_WITH Stripe"],
        ),
        (
            "[:OFFERS*0..1]->()-[:INTEGRATES_WITH]",
            {"tool": "Stripe", "companies": ["Acme", "Globex"]},
            THROUGH_A_PRODUCT,
        ),
        ("OFFERS INTEGRATES_WITH 'Acme' 'Globex' count", {"n": 1}, THROUGH_A_PRODUCT),
        ("LOCATED_IN", {"who": "Acme", "in": "Portugal"}, ["Acme LOCATED_IN Porto"]),
        ("NOT INTEGRATES_WITH 'Portugal' LOCATED_IN 'Acme' count", {"n": 0}, []),
        ("NOT LOCATED_IN 'Lisbon'", {"who": "Acme"}, []),
        ("WORKS_AT title = 'a' count", {"n": 1}, []),
        (
            "('Ada Example')-[:WORKS_AT]->()-[e]->()",
            {"city": "Porto"},
            ["Acme LOCATED_IN Porto", "Ada Example WORKS_AT Acme"],
        ),
        ("RETURN 'https://made.up/'", {"source_url": "https://made.up/"}, []),
    ],
)
def test_only_the_facts_behind_a_row_are_cited(cypher, row, facts):
    assert sorted(citation.fact for citation in citations_for(GRAPH, cypher, [row])) == facts


def test_every_row_gets_its_share_of_the_citations(monkeypatch):
    monkeypatch.setattr("sitekb.graph.citations.MAX_CITATIONS", 2)
    cited = citations_for(GRAPH, "count", [{"c": "Acme", "n": 5}, {"c": "Globex", "n": 3}])
    assert [citation.source_url for citation in cited] == ["acme", "globex"]
