"""`sitekb search` and `sitekb ask`: matching pages, or an answer that cites them."""

import re
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from shared.errors import SettingsError
from shared.index.base import Query
from shared.index.terms import searchable, terms
from sitekb.answer import fitting, write_answer
from sitekb.corpus import Corpus
from sitekb.hits import current_hits
from sitekb.options import MAX_LIMIT, Json, ModelName
from sitekb.output import one_line, print_json, say, warn
from sitekb.questions import SearchOptions, reaching_floor, with_live_web

EXCERPT_CHARS = 300
DEFAULT_PASSAGES = 8

_LINK = re.compile(r"!?\[([^\[\]]*)\]\(<?https?://[^\s)]*\)")


def search(
    corpus: Corpus,
    options: SearchOptions,
    text: Annotated[str, Argument(metavar="QUERY", help="Words, or a whole question.")],
    limit: Annotated[int, Option("--limit", min=1, max=MAX_LIMIT, help="Pages to show.")] = 5,
    as_json: Json = False,
) -> None:
    """Find the pages that match a query best."""
    query = options.query(corpus, text, limit)
    hits = current_hits(corpus, corpus.index.search, query)
    if options.live:
        hits = with_live_web(corpus, query, hits)
    if as_json:
        print_json([asdict(hit) for hit in hits])
        return
    for rank, hit in enumerate(hits, 1):
        label, note = _label(hit.title, live=hit.live), _note(hit.last_confirmed, stale=hit.stale)
        say(f"{rank}. {label} ({hit.score:.2f}){note}", bold=True)
        say(f"   {one_line(hit.source_url)}", color="cyan")
        say(f"   {_excerpt(hit.text, text)}\n")
    if not hits:
        say(f"No page{_filters(query)} matches.")


def ask(
    corpus: Corpus,
    options: SearchOptions,
    question: Annotated[str, Argument(metavar="QUESTION")],
    name: ModelName = None,
    limit: Annotated[
        int | None,
        Option(min=1, max=MAX_LIMIT, help="Passages to read.", show_default=str(DEFAULT_PASSAGES)),
    ] = None,
    as_json: Json = False,
) -> None:
    """Have a language model answer a question, with citations."""
    if not question.strip():
        raise SettingsError("The question is empty.")
    model = corpus.model(name)
    query = options.query(corpus, question, limit or DEFAULT_PASSAGES)
    found = current_hits(corpus, corpus.index.passages, query)
    passages = with_live_web(corpus, query, found) if options.live else found
    if not any(passage.live for passage in passages):
        passages = reaching_floor(corpus, query, passages)
    if not passages and (filters := _filters(query)):
        warn(f"Only pages{filters} were searched.")
    if not limit:
        passages = fitting(passages, lambda hit: hit.text, model.safe_message_chars)
    answer = write_answer(model, question, passages)
    # Whether or not the model cited them, live passages may have shaped what it wrote.
    is_live = any(passage.live for passage in passages)
    if as_json:
        citations = [asdict(citation) for citation in answer.citations]
        for cited in citations:
            if cited["live"]:  # it is no stored page
                del cited["last_confirmed"], cited["stale"]
        print_json(
            {
                "answer": answer.text,
                "citations": citations,
                "live": is_live,
                "ending": answer.ending,
            }
        )
        return
    if is_live:
        say("This answer draws on the live web.\n", color="yellow")
    say(f"{answer.text}\n")
    if passages and not answer.citations:
        given = dict.fromkeys(one_line(passage.source_url) for passage in passages)
        say("The answer cites no source. The model was given:", color="yellow")
        say("\n".join(f"    {url}" for url in given), color="cyan")
    for citation in answer.citations:
        when = citation.last_confirmed
        note = _note(when, stale=citation.stale) if when else ""
        say(f"[{citation.number}] {_label(citation.title, live=citation.live)}{note}", bold=True)
        say(f"    {one_line(citation.source_url)}", color="cyan")


def _filters(query: Query) -> str:
    """Name them, since one that is mistyped looks just like a site that has no answer."""
    named = [f"in the section {query.section!r}"] if query.section else []
    named += [f"with {name}={' or '.join(values)}" for name, values in query.where.items()]
    days = {"changed": query.changed_since, "published": query.published_since}
    named += [f"{event} since that day" for event, day in days.items() if day]
    return f" {' and '.join(named)}" if named else ""


def _label(title: str, *, live: bool) -> str:
    return f"{'[live web] ' if live else ''}{one_line(title)}"


def _note(last_confirmed: str | None, *, stale: bool) -> str:
    if not last_confirmed:
        return " [stale: not confirmed]" if stale else ""
    return f" [{'stale: last ' if stale else ''}confirmed {last_confirmed[:10]}]"


def _excerpt(passage: str, question: str) -> str:
    """Return one line of a passage, from the paragraph that holds most of the question."""
    paragraphs, weights = _LINK.sub(r"\1", passage).split("\n\n"), terms(question)

    def overlap(position: int) -> float:
        words = searchable(paragraphs[position]).lower()
        return sum(weight for term, weight in weights.items() if term in words)

    line = one_line(" ".join(paragraphs[max(range(len(paragraphs)), key=overlap) :]))
    return line if len(line) <= EXCERPT_CHARS else f"{line[:EXCERPT_CHARS].rstrip()}…"
