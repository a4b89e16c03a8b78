import pytest

from shared.graph.build import build
from shared.graph.facts import Fact, PageFacts, Stated
from shared.site.graph import GraphSettings
from sitekb.graph.evidence import citations_for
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
        ("RETURN 'https://made.up/'", {"source_url": "https://made.up/"}, []),
    ],
)
def test_only_the_facts_behind_a_row_are_cited(cypher, row, facts):
    assert [citation.fact for citation in citations_for(GRAPH, cypher, [row])] == facts
