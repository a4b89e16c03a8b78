"""`sitekb ask`: a written answer, with the pages that it rests on."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from shared.errors import SettingsError
from shared.index.base import Query
from sitekb.corpus import connect
from sitekb.options import (
    MAX_LIMIT,
    ChangedSince,
    Data,
    Json,
    Live,
    OnlySection,
    OnlySite,
    Rerank,
    Stack,
)
from sitekb.output import one_line, print_json, say
from sitekb.questions import filtered, label, with_live_web


def ask(
    question: Annotated[str, Argument(metavar="QUESTION")],
    model: Annotated[
        str | None,
        Option("--model", metavar="ID", help="A Bedrock model.", show_default="Amazon Nova Pro"),
    ] = None,
    limit: Annotated[int, Option("--limit", min=1, max=MAX_LIMIT, help="Passages to read.")] = 8,
    site: OnlySite = None,
    section: OnlySection = None,
    changed_since: ChangedSince = None,
    rerank: Rerank = False,
    live: Live = False,
    data: Data = None,
    stack: Stack = None,
    as_json: Json = False,
) -> None:
    """Have Bedrock answer a question, with citations."""
    if stack is None:
        raise SettingsError(
            "Answers are written by Amazon Bedrock, so `ask` needs a deployed stack "
            "(--stack NAME) and AWS credentials; `sitekb search` needs neither."
        )
    if not question.strip():
        raise SettingsError("The question is empty.")
    from shared.index.bedrock import BedrockIndex
    from sitekb.answer import write_answer  # boto3 is slow to import

    corpus = connect(data, stack)
    index = corpus.index
    assert isinstance(index, BedrockIndex)
    query = filtered(corpus, Query(question, limit, rerank=rerank), site, section, changed_since)
    passages = index.passages(query)
    if live:
        passages = with_live_web(corpus, query, passages)
    answer = write_answer(index.session, question, passages, model)
    # Whether or not the model cited them, live passages may have shaped what it wrote.
    is_live = any(passage.live for passage in passages)
    if as_json:
        citations = [asdict(citation) for citation in answer.citations]
        print_json({"answer": answer.text, "citations": citations, "live": is_live})
        return
    if is_live:
        say("This answer draws on the live web.\n", color="yellow")
    say(f"{answer.text}\n")
    for citation in answer.citations:
        say(f"[{citation.number}] {label(citation.title, live=citation.live)}", bold=True)
        say(f"    {one_line(citation.source_url)}", color="cyan")
