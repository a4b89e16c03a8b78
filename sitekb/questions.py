"""What `search`, `ask` and `mcp` share: building a query, the floor, and the live web."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

from typer import Option

from shared.corpus.document import MAX_SECTION_CHARS
from shared.errors import SettingsError
from shared.index.base import Hit, Query
from shared.index.evaluate import load_floor
from shared.index.terms import terms
from shared.site.settings import ATTRIBUTE_NAME
from sitekb.corpus import Corpus
from sitekb.options import OnlySite, Rerank
from sitekb.output import terminal_safe, warn

_DAYS = ["%Y-%m-%d", "%Y%m%d"]
_SINCE = "Only pages that changed on this day or later."
_PUBLISHED = "Only pages that say they were published on this day or later."
_WHERE = "Only pages with this sidecar attribute. Give a key again to allow another value."
_LIVE = "If the corpus has no answer, send the question to the open web (paid)."


@dataclass(frozen=True)
class SearchOptions:
    site: OnlySite = None
    section: Annotated[str | None, Option(metavar="NAME", help="Only this section.")] = None
    changed_since: Annotated[
        datetime | None, Option(formats=_DAYS, metavar="YYYY-MM-DD", help=_SINCE)
    ] = None
    published_since: Annotated[
        datetime | None, Option(formats=_DAYS, metavar="YYYY-MM-DD", help=_PUBLISHED)
    ] = None
    where: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help=_WHERE)] = None
    rerank: Rerank = False
    live: Annotated[bool, Option("--live", help=_LIVE)] = False

    def query(self, corpus: Corpus, text: str, limit: int) -> Query:
        """A filter that is empty, as agents often send it, is no filter."""
        if self.site:
            corpus.select_sites(self.site)
        return Query(
            text,
            limit,
            site=self.site or None,
            section=terminal_safe(self.section or "").strip("/")[:MAX_SECTION_CHARS] or None,
            changed_since=_day(self.changed_since),
            published_since=_day(self.published_since),
            where=_by_name(self.where or []),
            rerank=self.rerank,
        )


def _day(when: datetime | None) -> int | None:
    return int(f"{when:%Y%m%d}") if when else None


def _by_name(conditions: list[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for condition in conditions:
        name, _, value = (part.strip() for part in terminal_safe(condition).partition("="))
        if not (re.fullmatch(ATTRIBUTE_NAME, name) and value):
            raise SettingsError(f"A filter is KEY=VALUE, as in language=en, not {condition!r:.60}.")
        values.setdefault(name, []).append(value)
    return values


def reaching_floor(corpus: Corpus, query: Query, hits: list[Hit]) -> list[Hit]:
    """Return the hits, or none if even the best is under `eval`'s floor."""
    floor = load_floor(corpus.store, corpus.index, site=query.site, rerank=query.rerank)
    if floor is None or not hits or (best := max(hit.score for hit in hits)) >= floor:
        return hits
    warn(f"The best passage scores {best:.3f}, under the floor of {floor:.3f} that `eval` set.")
    return []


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
    whole = query.unfiltered()
    judged = hits if whole == query else corpus.index.search(whole)
    if not terms(query.text) or any(hit.score >= floor for hit in judged):
        return hits
    found = search_live(corpus.accounts.brightdata.api, corpus.budget(), query)
    warn(f"No page reaches the floor of {floor:.3f}, so the question went to the live web.")
    if not found:
        warn("The live web gave no page that could be read and matches.")
    return [*found, *hits][: query.limit]
