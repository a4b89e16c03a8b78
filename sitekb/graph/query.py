"""`sitekb graph query` and `sitekb graph ask`."""

import json
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from shared.errors import SettingsError, SitekbError
from shared.graph.state import graph_settings
from sitekb.corpus import Corpus
from sitekb.graph.answer import answer_from_graph
from sitekb.graph.corpus_graph import graph_sites, load_graph
from sitekb.graph.cypher import BUILT_IN, describe
from sitekb.graph.engine import Rows, engine_for
from sitekb.graph.lexer import admit
from sitekb.options import Json, ModelName
from sitekb.output import one_line, print_json, say, warn

_CYPHER = "A query, or shared-integrations, shared-people or shared-countries."


def query(
    corpus: Corpus,
    cypher: Annotated[str, Argument(metavar="CYPHER", help=_CYPHER)],
    limit: Annotated[int, Option(min=1, max=100_000, help="Rows to show at most.")] = 1000,
    as_json: Json = False,
) -> None:
    """Run one Cypher query that only reads."""
    found = run_query(corpus, cypher, limit)
    if as_json:
        print_json(found.rows)
    else:
        for row in found.rows:
            say(json.dumps(row, ensure_ascii=False))
    if found.total > len(found.rows):
        warn(f"These are the first {limit:,} of {found.total:,} rows: raise --limit for more.")
    elif not (found.rows or as_json):
        say("No row matches.", err=True)


def run_query(corpus: Corpus, text: str, limit: int) -> Rows:
    name = text.strip().lower().replace("_", "-")
    if name not in BUILT_IN and name.replace("-", "").isalpha():
        raise SettingsError(f"The built-in queries are {', '.join(BUILT_IN)}; not {text:.60}.")
    cypher = admit(BUILT_IN.get(name, text))  # before the graph is read, which takes longer
    with engine_for(load_graph(corpus)) as engine:
        return engine.query(cypher, limit)


def describe_tool(corpus: Corpus) -> str | None:
    """Tell an agent how to query the graph, if there is one."""
    with suppress(SitekbError):  # no site has one, or the settings have a mistake
        graph_sites(corpus)
        about = f"Query the sites' facts with Cypher, or by name: {', '.join(BUILT_IN)}."
        return f"{about}\n\n{describe(graph_settings(corpus.store, corpus.config()))}"
    return None


def ask(
    corpus: Corpus,
    question: Annotated[str, Argument(metavar="QUESTION")],
    name: ModelName = None,
    as_json: Json = False,
) -> None:
    """Have a model answer a question from the graph. It writes the query."""
    if not question.strip():
        raise SettingsError("The question is empty.")
    answer = answer_from_graph(corpus.model(name), load_graph(corpus), question)
    if as_json:
        print_json(asdict(answer))
        return
    say(f"{answer.cypher}\n", color="blue")
    say(f"{answer.answer}\n")
    for citation in answer.citations:
        say(f"[{citation.number}] {one_line(citation.fact)}", bold=True)
        say(f"    “{one_line(citation.source_quote)}”")
        say(f"    {one_line(citation.source_url)}", color="cyan")
