"""What `search`, `ask` and `mcp` share: building a query, and turning to the live web."""

from dataclasses import replace
from datetime import date

from shared.corpus.document import MAX_SECTION_CHARS
from shared.index.base import Hit, Query
from shared.index.evaluate import load_floor
from shared.index.terms import terms
from sitekb.corpus import Corpus
from sitekb.output import one_line, terminal_safe, warn


def filtered(
    corpus: Corpus, query: Query, site: str | None, section: str | None, since: date | None
) -> Query:
    """Narrow a query. A filter that is empty, as agents often send it, is no filter."""
    if site:
        corpus.select_sites(site)
    return replace(
        query,
        site=site or None,
        section=terminal_safe(section or "").strip("/")[:MAX_SECTION_CHARS] or None,
        changed_since=int(f"{since:%Y%m%d}") if since else None,
    )


def label(title: str, *, live: bool) -> str:
    return f"{'[live web] ' if live else ''}{one_line(title)}"


def with_live_web(corpus: Corpus, query: Query, hits: list[Hit]) -> list[Hit]:
    """Put passages from the open web first, if every hit is under the floor of evaluation."""
    from sitekb.web_search import search_live  # the HTTP stack is slow to import

    floor = load_floor(corpus.store, corpus.index, site=query.site, rerank=query.rerank)
    if floor is None:
        flags = f"{' --rerank' if query.rerank else ''}{corpus.flags}"
        warn(
            "The live web was not asked, because this index has no floor yet: run "
            f'`sitekb eval GOLDEN.json{flags}` with some questions that have "expect": [].'
        )
        return hits
    # The floor was set without these filters, and a mistyped one must not send a question outside.
    whole = replace(query, section=None, changed_since=None)
    judged = hits if whole == query else corpus.index.search(whole)
    if not terms(query.text) or any(hit.score >= floor for hit in judged):
        return hits
    found = search_live(corpus.services.accounts.brightdata.api, corpus.services.budget(), query)
    warn(f"No page reaches the floor of {floor:.3f}, so the question went to the live web.")
    if not found:
        warn("The live web gave no page that could be read and matches.")
    return [*found, *hits][: query.limit]
