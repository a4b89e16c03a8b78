"""What people and models need in order to write a query: ready-made ones, and the schema."""

from shared.graph.build import EDGE_PROPERTIES
from shared.site.graph import GraphSettings

BUILT_IN = {
    "shared-integrations": """
        MATCH (c:Company)-[:OFFERS*0..1]->()-[:INTEGRATES_WITH]->(i:Integration)
        WITH i, list_sort(collect(DISTINCT c.name)) AS companies WHERE size(companies) > 1
        RETURN i.name AS integration, companies ORDER BY integration""",
    "shared-people": """
        MATCH (p:Person)-[:WORKS_AT]->(c:Company)
        WITH p, list_sort(collect(DISTINCT c.name)) AS companies WHERE size(companies) > 1
        RETURN p.name AS person, companies ORDER BY person""",
    "shared-countries": """
        MATCH (c:Company)-[:LOCATED_IN]->(l:Location)
        WITH l.country AS country, list_sort(collect(DISTINCT c.name)) AS companies
        WHERE size(companies) > 1 RETURN country, companies ORDER BY country""",
}

_DIALECT = """\
Every node has `name`. A Person has `title`. A Location is a city, and has `country`, in English.
Every edge has {properties}.
A fact that several pages state has several edges, so use DISTINCT.

Write one query that only reads, in Ladybug's Cypher: no comment, backslash, parameter or \
CALL. Use label(x), not type(), labels(), startNode() or `WHERE x:Label`. There are no list \
comprehensions, map projections or shortestPath(). ORDER BY after WITH needs LIMIT. Lists count \
from 1. One pattern can use an edge twice, so say `a <> b`. Compare names with lower()."""


def describe(settings: GraphSettings) -> str:
    own = {*settings.labels, *settings.relations}

    def typed(name: str) -> str:
        return f"`{name}`" if name in own else name  # it may be a keyword, as Order and IN are

    patterns = (
        f"(:{typed(subject)})-[:{typed(name)}]->(:{typed(other)})"
        for name, relation in settings.all_relations.items()
        for subject in relation.subjects
        for other in relation.objects
    )
    dialect = _DIALECT.format(properties=", ".join(EDGE_PROPERTIES))
    return "\n".join(["The graph has these patterns:", *patterns, "", dialect])
