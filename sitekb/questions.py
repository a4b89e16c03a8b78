"""What `search`, `ask` and `mcp` share: building a query, and turning to the live web."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Annotated

from typer import Option

from shared.corpus.document import MAX_SECTION_CHARS
from shared.index.base import Hit, Query
from shared.index.evaluate import load_floor
from shared.index.terms import terms
from sitekb.corpus import Corpus
from sitekb.options import OnlySite, Rerank
from sitekb.output import terminal_safe, warn

_DAYS = ["%Y-%m-%d", "%Y%m%d"]
_SINCE = "Only pages that changed on this day or later."
_LIVE = "If the corpus has no answer, send the question to the open web (paid)."


@dataclass(frozen=True)
class SearchOptions:
    site: OnlySite = None
    section: Annotated[str | None, Option(metavar="NAME", help="Only this section.")] = None
    changed_since: Annotated[
        datetime | None, Option(formats=_DAYS, metavar="YYYY-MM-DD", help=_SINCE)
    ] = None
    rerank: Rerank = False
    live: Annotated[bool, Option("--live", help=_LIVE)] = False

    def query(self, corpus: Corpus, text: str, limit: int) -> Query:
        """A filter that is empty, as agents often send it, is no filter."""
        if self.site:
            corpus.select_sites(self.site)
        section = terminal_safe(self.section or "").strip("/")[:MAX_SECTION_CHARS]
        since = int(f"{self.changed_since:%Y%m%d}") if self.changed_since else None
        return Query(text, limit, self.site or None, section or None, since, self.rerank)


def with_live_web(corpus: Corpus, query: Query, hits: list[Hit]) -> list[Hit]:
    """Put passages from the open web first, if every hit scores under `eval`'s floor."""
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
    found = search_live(corpus.accounts.brightdata.api, corpus.budget(), query)
    warn(f"No page reaches the floor of {floor:.3f}, so the question went to the live web.")
    if not found:
        warn("The live web gave no page that could be read and matches.")
    return [*found, *hits][: query.limit]
