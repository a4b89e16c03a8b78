"""`sitekb search`."""

import re
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from shared.index.base import Query
from shared.index.terms import searchable, terms
from sitekb.corpus import connect
from sitekb.options import (
    MAX_LIMIT,
    ChangedSince,
    ConfigFile,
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

EXCERPT_CHARS = 300

_LINK = re.compile(r"!?\[([^\[\]]*)\]\(<?https?://[^\s)]*\)")


def search(
    text: Annotated[str, Argument(metavar="QUERY", help="Words, or a whole question.")],
    limit: Annotated[int, Option("--limit", min=1, max=MAX_LIMIT, help="Pages to show.")] = 5,
    site: OnlySite = None,
    section: OnlySection = None,
    changed_since: ChangedSince = None,
    rerank: Rerank = False,
    live: Live = False,
    config: ConfigFile = None,
    data: Data = None,
    stack: Stack = None,
    as_json: Json = False,
) -> None:
    """Find the pages that match a query best."""
    corpus = connect(data, stack, config)
    query = filtered(corpus, Query(text, limit, rerank=rerank), site, section, changed_since)
    hits = corpus.index.search(query)
    if live:
        hits = with_live_web(corpus, query, hits)
    if as_json:
        print_json([asdict(hit) for hit in hits])
        return
    for rank, hit in enumerate(hits, 1):
        say(f"{rank}. {label(hit.title, live=hit.live)} ({hit.score:.2f})", bold=True)
        say(f"   {one_line(hit.source_url)}", color="cyan")
        say(f"   {_excerpt(hit.text, text)}\n")
    if not hits:
        say(f"No page{f' in the section {query.section!r}' if query.section else ''} matches.")


def _excerpt(passage: str, question: str) -> str:
    """Return one line of a passage, from the paragraph that holds most of the question."""
    paragraphs, weights = _LINK.sub(r"\1", passage).split("\n\n"), terms(question)

    def overlap(position: int) -> float:
        words = searchable(paragraphs[position]).lower()
        return sum(weight for term, weight in weights.items() if term in words)

    line = one_line(" ".join(paragraphs[max(range(len(paragraphs)), key=overlap) :]))
    return line if len(line) <= EXCERPT_CHARS else f"{line[:EXCERPT_CHARS].rstrip()}…"
