import json

import pytest

from sitekb.graph.answer import cypher_in


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (c:Company)\nRETURN c.name\nOrder by c.name",
        "match p = (c)--() return p\n\nUNION\n\nMATCH (c) RETURN c",
        "OPTIONAL MATCH (c) WITH c RETURN c.name AS name,\n  c.id;",
    ],
)
@pytest.mark.parametrize(
    "reply",
    [
        "{0}",
        "```{0}```",
        "```cypher {0}```",
        "Here it is:\n```Cypher\n{0}\n```\nIt will return names.",
        "With this query you can match them:\n\n{0}\n\nThis will RETURN names.",
        "Query: {0}\nIt lists them.",
        "Run `{0}` to see them.",
        '{{"cypher": {1}}}',
    ],
)
def test_a_query_is_taken_out_of_what_a_model_puts_around_it(reply, query):
    assert cypher_in(reply.format(query, json.dumps(query))) == query


@pytest.mark.parametrize(
    "start", ["WITH 'a' AS a", "With 'a' AS a", "UNWIND [1] AS a", "CREATE (a)"]
)
def test_a_bare_query_loses_no_clause(start):
    query = f"{start}\nMATCH (c) RETURN c"
    assert cypher_in(query) == query
