"""`sitekb search`, and the options and the live fallback that the other questions share."""

import re
from dataclasses import asdict
from datetime import date, datetime
from typing import Annotated

from typer import Argument, Option

from shared.errors import SettingsError
from shared.index.base import Hit, Query
from shared.index.terms import searchable, terms
from sitekb.corpus import Corpus, connect
from sitekb.options import ConfigFile, Data, Json, Stack
from sitekb.output import one_line, print_json, printable, say, warn

MAX_LIMIT = 100
EXCERPT_CHARS = 300
ANY_TEXT = {"ignore_unknown_options": True}  # a query may begin with a dash

OnlySite = Annotated[str | None, Option("--site", metavar="NAME", help="Only this site.")]
OnlySection = Annotated[str | None, Option("--section", metavar="NAME", help="Only this section.")]
ChangedSince = Annotated[
    datetime | None,
    Option(
        "--changed-since",
        formats=["%Y-%m-%d", "%Y%m%d"],
        metavar="YYYY-MM-DD",
        help="Only pages that changed on this day or later.",
    ),
]
Rerank = Annotated[bool, Option("--rerank", help="Have Bedrock rerank the results.")]
Live = Annotated[
    bool,
    Option("--live", help="If the corpus has no answer, send the question to the open web (paid)."),
]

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
    check_site(corpus, site)
    query = Query(text, limit, site, section and printable(section), day(changed_since), rerank)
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
        say("No page matches.")


def check_site(corpus: Corpus, site: str | None) -> None:
    if site is not None and site not in (names := corpus.site_names()):
        raise SettingsError(
            f"This corpus has no site {site!r}; it has {', '.join(names) or 'none'}."
        )


def day(when: date | None) -> int | None:
    return None if when is None else int(f"{when:%Y%m%d}")


def label(title: str, *, live: bool) -> str:
    return f"{'[live web] ' if live else ''}{one_line(title)}"


def with_live_web(corpus: Corpus, query: Query, hits: list[Hit]) -> list[Hit]:
    """Put passages from the open web first, if every hit is under the floor of evaluation."""
    from shared.corpus.budget import Budget
    from shared.index.evaluate import load_floor
    from shared.index.live import search_live

    services = corpus.services
    floor = load_floor(corpus.store, corpus.index, site=query.site, rerank=query.rerank)
    if floor is None:
        flags = f"{' --rerank' if query.rerank else ''}{corpus.flags}"
        warn(
            "The live web was not asked, because this index has no floor yet: run "
            f'`sitekb eval GOLDEN.json{flags}` with some questions that have "expect": [].'
        )
        return hits
    if not query.text.strip() or any(hit.score >= floor for hit in hits):
        return hits
    api = services.brightdata()
    warn(f"No page reaches the floor of {floor:.3f}, so the question goes to the live web.")
    budget = Budget(corpus.store, services.config().monthly_budget_usd, services.now())
    if not (found := search_live(api, budget, query)):
        warn("The live web gave no page that could be read and matches.")
    return [*found, *hits][: query.limit]


def _excerpt(passage: str, question: str) -> str:
    """Return one line of a passage, from the paragraph that holds most of the question."""
    paragraphs, weights = _LINK.sub(r"\1", passage).split("\n\n"), terms(question)

    def overlap(position: int) -> float:
        words = searchable(paragraphs[position]).lower()
        return sum(weight for term, weight in weights.items() if term in words)

    line = one_line(" ".join(paragraphs[max(range(len(paragraphs)), key=overlap) :]))
    return line if len(line) <= EXCERPT_CHARS else f"{line[:EXCERPT_CHARS].rstrip()}…"
