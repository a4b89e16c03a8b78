"""`sitekb search` and `sitekb ask`: matching pages, or an answer that cites them."""

import re
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from shared.errors import SettingsError
from shared.index.terms import searchable, terms
from sitekb.corpus import Corpus
from sitekb.hits import current_hits
from sitekb.options import MAX_LIMIT, Json
from sitekb.output import one_line, print_json, say
from sitekb.questions import SearchOptions, with_live_web

EXCERPT_CHARS = 300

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
        say(f"No page{f' in the section {query.section!r}' if query.section else ''} matches.")


def ask(
    corpus: Corpus,
    options: SearchOptions,
    question: Annotated[str, Argument(metavar="QUESTION")],
    model: Annotated[
        str | None,
        Option("--model", metavar="ID", help="A Bedrock model.", show_default="Amazon Nova Pro"),
    ] = None,
    limit: Annotated[int, Option("--limit", min=1, max=MAX_LIMIT, help="Passages to read.")] = 8,
    as_json: Json = False,
) -> None:
    """Have Bedrock answer a question, with citations."""
    if not corpus.stack:
        raise SettingsError(
            "Answers are written by Amazon Bedrock, so `ask` needs a deployed stack "
            "(--stack NAME) and AWS credentials; `sitekb search` needs neither."
        )
    if not question.strip():
        raise SettingsError("The question is empty.")
    from shared.index.bedrock import BedrockIndex
    from sitekb.answer import write_answer  # boto3 is slow to import

    assert isinstance(corpus.index, BedrockIndex)
    query = options.query(corpus, question, limit)
    passages = current_hits(corpus, corpus.index.passages, query)
    if options.live:
        passages = with_live_web(corpus, query, passages)
    answer = write_answer(corpus.index.session, question, passages, model)
    # Whether or not the model cited them, live passages may have shaped what it wrote.
    is_live = any(passage.live for passage in passages)
    if as_json:
        citations = [asdict(citation) for citation in answer.citations]
        for cited in citations:
            if cited["live"]:  # it is no stored page
                del cited["last_confirmed"], cited["stale"]
        print_json({"answer": answer.text, "citations": citations, "live": is_live})
        return
    if is_live:
        say("This answer draws on the live web.\n", color="yellow")
    say(f"{answer.text}\n")
    for citation in answer.citations:
        when = citation.last_confirmed
        note = _note(when, stale=citation.stale) if when else ""
        say(f"[{citation.number}] {_label(citation.title, live=citation.live)}{note}", bold=True)
        say(f"    {one_line(citation.source_url)}", color="cyan")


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
