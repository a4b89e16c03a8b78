"""Cleaning one page again from its landed record, to show what was cut from it."""

from collections.abc import Iterator
from contextlib import closing, suppress
from typing import IO

from shared.clean.boilerplate import Boilerplate
from shared.clean.model import Cut, Page
from shared.corpus.manifest import Entry, Header
from shared.normalize.observe import Drafted, Recipe, observe
from shared.records.deliveries import NotADelivery, read_records
from shared.records.record import Record
from shared.site.scope import Scope
from shared.store.base import Store
from shared.urls import identity

Replay = tuple[tuple[Cut, ...] | None, str]  # the cuts, or None if they are unknown, and a note


def replay(store: Store, header: Header, entry: Entry) -> Replay:
    """Run the cleaner on an entry's record, with the settings and boilerplate of the last run."""
    if not entry.source:
        return None, "No record of its text is stored." if entry.version else ""
    if (stream := store.open(entry.source)) is None:
        return None, "Its landed file has expired; the next crawl brings a new one."
    site = header.site
    recipe = Recipe(site, Scope(site, header.seeds or None), header.boilerplate or Boilerplate())
    found: Replay = None, "Its landed file no longer holds its record."
    with closing(stream):
        # A file may hold several records of an address. The stored text tells which one won.
        for seen, draft in _records_of(entry, stream, recipe):
            if draft is None:
                found = found if entry.version else (None, "It was rejected before cleaning.")
                continue
            page, _ = recipe.cleaned(draft)
            cuts = page.cuts if isinstance(page, Page) else draft.cuts
            stored = entry.version
            made = recipe.finish(seen, draft, stored.date)[0].version if stored else None
            if not stored or (made and made.digest == stored.digest):
                return cuts, ""
            found = cuts, "The stored text came from other settings or an earlier cleaner."
    return found


def _records_of(entry: Entry, stream: IO[bytes], recipe: Recipe) -> Iterator[Drafted]:
    site = recipe.site
    with suppress(NotADelivery):  # a loose file may have been overwritten since
        for row in read_records(stream):
            if not isinstance(row, Record):
                continue
            if entry.url in (identity(u, site.drop_params) for u in (row.served, row.requested)):
                drafted = observe(row, site, recipe.scope, entry.source, crawling=False)
                yield from ((s, draft) for s, draft in drafted if s.url == entry.url and s.source)
