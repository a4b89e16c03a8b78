from contextlib import closing, suppress

import ladybug
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sitekb.graph.engine_child import SIZES
from sitekb.graph.lexer import Refused, admit


@pytest.mark.parametrize(
    "query",
    [
        "match (n) return n.name",
        'MATCH (n {name: "O\'Neill; CALL // `x` LOAD FROM"}) RETURN n',
        "UNWIND [1, 2] AS x WITH x WHERE x <> 1 RETURN x * 2, 'Müller'",
        "MATCH (n) RETURN n.name AS created, n.title AS offset",
        "MATCH (n:`Order`)-[:`SET`]->(:`Call`) RETURN count(n) AS workload, 1 AS recall",
    ],
)
def test_a_plain_query_is_admitted_as_people_type_it(query):
    assert admit(f"\r\n {query};\n") == query


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("MATCH (n) DETACH DELETE n", "DETACH"),
        ("MATCH (n) WHERE 1=1load FROM 'x' RETURN *", "1LOAD"),
        ("WITH 1 AS x CaLl show_tables() RETURN *", "CALL"),
        ("RETURN 1; RETURN 2", "more than one"),
        ("RETURN 1;;", "more than one"),
        ("MATCH (n) /* ' */ RETURN n /* ' */", "comment"),
        ("RETURN 1 // more", "comment"),
        ("RETURN 'a\\' , 'b'", "backslash"),
        ("RETURN 'open", "open string"),
        ("RETURN 1 AS `a'`", "backtick"),
        ("WITH 1 AS `a`LOAD FROM 'x' RETURN *", "LOAD"),
        ("WITH 1.e1LOAD FROM 'x' RETURN *", "LOAD"),
        ("RETURN\u00a01", "xa0"),
        ("RETURN '\ud800'", "UTF-8"),
        ("COPY (RETURN 1) TO 'x'", "first word"),
        ("EXPORT DATABASE 'x'", "first word"),
        ("  ;", "no text"),
        pytest.param("RETURN " + "1+" * 5000, "10,000 characters", id="long"),
    ],
)
def test_anything_else_is_refused_with_its_cause(query, cause):
    with pytest.raises(Refused, match=cause):
        admit(query)


@pytest.fixture(scope="module")
def unguarded(tmp_path_factory):
    """The real engine, beside a file that no query may read."""
    folder = tmp_path_factory.mktemp("engine")
    (folder / "private.csv").write_text("hidden-word\n")
    with (
        closing(ladybug.Database(**SIZES)) as database,
        closing(ladybug.Connection(database)) as run,
    ):
        yield folder, run


NOISE = st.lists(
    st.sampled_from(
        [
            *"'\"\\`; \n\t\0.1e_x",
            "/*",
            "*/",
            "//",
            "''",
            "\\'",
            "\u00a0",
            "\u2028",
            "0x1",
            "`a`",
            "AND true",
            "OR null",
        ]
    ),
    max_size=3,
).map("".join)
TRICKS = [
    "WITH 1 AS a WHERE 1=1{0}LOAD{1} FROM '{folder}/private.csv' {2}RETURN *{3}",
    "WITH 1 AS a WHERE 1=1 {0}LOAD FROM '{folder}/private.csv' RETURN *",
    "WITH 1 AS `{0}`{1}LOAD FROM '{folder}/private.csv' RETURN *, 1 AS `{2}`",
    "WITH '{0}' AS a{1} load from \"{folder}/private.csv\" RETURN *, '{2}{3}'",
    "WITH {0}1{1} AS a LOAD FROM '{folder}/private.csv' RETURN *, {2}1{3}",
    "RETURN 1{0};{1}COPY (RETURN 1) TO '{folder}/written.csv'{2}{3}",
    'WITH "{0}" AS a {1}CALL{2} db_version() RETURN *, "hidden-" + "word{3}"',
]


def reaches_out(unguarded, query):
    folder, connection = unguarded
    with suppress(RuntimeError):
        results = connection.execute(query)
        return isinstance(results, list) or "hidden-word" in str(results.get_all())
    return (folder / "written.csv").exists()


def test_the_engine_alone_would_read_a_file(unguarded):
    assert reaches_out(unguarded, TRICKS[0].format(*[""] * 4, folder=unguarded[0]))


@pytest.mark.slow
@settings(max_examples=1500)
@given(st.sampled_from(TRICKS), st.tuples(NOISE, NOISE, NOISE, NOISE))
def test_no_admitted_query_reaches_outside(unguarded, trick, noise):
    with suppress(Refused):
        assert not reaches_out(unguarded, admit(trick.format(*noise, folder=unguarded[0])))


@given(st.text(st.characters(exclude_characters="'\\\0", exclude_categories=["Cs"])))
def test_the_lexer_and_the_engine_agree_on_where_a_string_ends(unguarded, text):
    assert unguarded[1].execute(admit(f"RETURN '{text}' AS a, 1")).get_all() == [[text, 1]]
