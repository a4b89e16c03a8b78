"""An Index that ranks a local corpus by keywords and by vectors."""

import re
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from shared.errors import SitekbError
from shared.index.base import Hit, Query
from shared.index.keyword import KeywordIndex
from shared.index.ranking import (
    all_scores,
    best_pages,
    best_passages,
    hits,
    indexed_pages,
    page_filter,
)
from shared.index.vectors import Vectors
from shared.models.embedder import Embedder

if TYPE_CHECKING:
    from shared.index.fusion import Passages
    from shared.models.onnx_model import OnnxModel

# One word, spelled as only code is: os.path, MAX_SIZE, --dry-run, DropItem, std::move or E4711.
_IDENTIFIER = re.compile(r"(?=\S*(?:\w[./]\w|_|::|--|[a-z][A-Z]|[A-Za-z]\d))\S+")


class HybridIndex:
    """What it cannot do by meaning it does by keyword, and says so once."""

    lag_seconds = 0.0

    def __init__(
        self,
        keyword: KeywordIndex,
        vectors: Vectors,
        embedder: Embedder,
        warn: Callable[[str], object],
    ) -> None:
        self._keyword, self._vectors, self._embedder = keyword, vectors, embedder
        self._warn = cache(warn)
        self._loaded: tuple[object, Passages] | None = None

    def identity(self) -> str:
        name = self._keyword.identity()
        return f"{name}+{self._embedder.identity}" if self._usable_model() else name

    def search(self, query: Query) -> list[Hit]:
        return self._keyword.find(query, partial(self._rank, whole=True))

    def passages(self, query: Query) -> list[Hit]:
        return self._keyword.find(query, partial(self._rank, whole=False))

    @cached_property
    def _model(self) -> "OnnxModel | None":
        try:
            return self._embedder.model
        except SitekbError as error:
            self._warn(f"{error} Until then, search is by keyword.")
            return None

    def _usable_model(self) -> "OnnxModel | None":
        """Asked each time, because a sync may bring the first vectors while a server runs."""
        if self._model and not self._vectors.database.path.exists():
            self._warn("Search is by keyword, until `sitekb sync` has embedded the pages.")
            return None
        return self._model

    def _rank(self, db: sqlite3.Connection, query: Query, *, whole: bool) -> list[Hit]:
        # An identifier's words mislead a model: it prefers a page about them to one that has it.
        model = None if _IDENTIFIER.fullmatch(query.text.strip()) else self._usable_model()
        if model and model.knows(query.text):
            allowed, values = page_filter(query)
            pages = [page for (page,) in db.execute(allowed, values)] if values else None
            with ThreadPoolExecutor(1) as pool:  # the two take about as long as each other
                embedding = pool.submit(model.embed_query, query.text)
                matches, question = all_scores(db, query.text), embedding.result()
            if passages := self._passages(db, len(question)):
                ranked = passages.rank(matches, question, pages, query.limit, whole=whole)
                if ranked is not None:
                    return hits(db, ranked)
        return best_pages(db, query) if whole else best_passages(db, query)

    def _passages(self, db: sqlite3.Connection, width: int) -> "Passages | None":
        """Read the vectors into memory, and again whenever a run has changed either file."""
        from shared.index.fusion import Passages

        db.execute("SELECT 1 FROM identity")  # from this first read on, no run can change the file
        state = _stamp(self._keyword.database.path), _stamp(self._vectors.database.path)
        if not self._loaded or self._loaded[0] != state:
            self._loaded, model = None, self._embedder.identity  # never two copies in memory
            pages = indexed_pages(db)  # first, so that damage here is not taken for the vectors'
            try:
                passages = self._vectors.database.using(
                    lambda vectors: Passages(pages, self._vectors.pages(vectors, model), width)
                )
            except (OSError, SitekbError) as error:  # as when they are damaged and read-only
                self._warn(f"Search is by keyword, as the vectors cannot be read: {error}")
                return None
            self._loaded = state, passages
        if count := self._loaded[1].pages_waiting:
            self._warn(
                f"{count:,} pages are found by keyword only, until `sitekb sync` embeds them."
            )
        return self._loaded[1]


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
