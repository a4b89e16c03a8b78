"""An Index in SQLite: keyword search over a local corpus, and a consumer of the change feed."""

import json
import sqlite3
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from shared.corpus.change_feed import Digests, SyncJob, SyncResult, difference
from shared.errors import SettingsError, SitekbError
from shared.index.base import Hit, Query
from shared.index.database import Database, is_read_only
from shared.index.pages import read_page
from shared.index.ranking import CHUNK_BITS, best_pages, best_passages
from shared.index.terms import searchable
from shared.store.folder import FolderStore
from shared.store.keys import SiteKeys, is_document_key

T = TypeVar("T")

FORMAT = 2  # raise it when the tables, the chunks or the searchable text change

_PAGES_PER_COMMIT = 500  # searches get their turn between commits
_TABLES = """
    CREATE TABLE synced (site TEXT PRIMARY KEY);
    CREATE TABLE pages (
        id INTEGER PRIMARY KEY, site TEXT, name TEXT, stamp TEXT, chunk_count INTEGER,
        attributes TEXT, UNIQUE (site, name)
    );
    CREATE VIRTUAL TABLE chunks USING fts5 (
        title, headings, body, markdown UNINDEXED,
        tokenize = "porter unicode61 remove_diacritics 2 categories 'L* M* N*'"
    );
"""
_SCHEMA = f"CREATE TABLE identity AS SELECT lower(hex(randomblob(16))) AS name; {_TABLES}"
# Format 1 gave the same scores, so the index keeps its identity, and with that its floors.
_UPGRADES = {1: f"DROP TABLE synced; DROP TABLE pages; DROP TABLE chunks; {_TABLES}"}

Rank = Callable[[sqlite3.Connection, Query], list[Hit]]


class KeywordIndex:
    name = "keyword"
    keeps_traces = True
    lag_seconds = 0.0

    def __init__(self, store: FolderStore) -> None:
        self.store = store
        self.database = Database(store.root / "state/index.sqlite", FORMAT, _SCHEMA, _UPGRADES)
        self._spare: TemporaryDirectory[str] | None = None

    def identity(self) -> str:
        if not self.database.path.exists():
            return ""
        name = self._read(lambda db: db.execute("SELECT * FROM identity").fetchone()[0])
        return f"sqlite:{name}"

    def applied(self, site: str) -> Digests:
        return self._read(lambda db: _digests(db, site)) if self.database.path.exists() else {}

    def _read(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Read what every format has, so that `status` writes nothing."""
        return self.database.using(work, upgrade=False)

    def apply(self, site: str, wanted: Digests, job: SyncJob, run_id: str) -> SyncResult:
        self.database.using(lambda db: self._update(db, site, wanted))
        if job.purge:
            self.database.using(self._erase_removed)
        return SyncResult()

    def search(self, query: Query) -> list[Hit]:
        return self.find(query, best_pages)

    def passages(self, query: Query) -> list[Hit]:
        return self.find(query, best_passages)

    def find(self, query: Query, rank: Rank) -> list[Hit]:
        if query.rerank:
            raise SettingsError("Reranking is done by Bedrock, so it needs --stack.")
        if not (self.store.root / "docs").is_dir():
            raise SettingsError(
                f"There are no documents in {self.store.root}: crawl a site with `sitekb run URL`,"
                " or name another corpus with --data or --stack."
            )

        def search(db: sqlite3.Connection) -> list[Hit]:
            self._refill(db)
            db.execute("BEGIN")  # counts and matches must come from one state of the database
            return rank(db, query)

        try:
            return self.database.using(search)
        except (OSError, SitekbError) as error:
            if self._spare or not is_read_only(error):
                raise
        # The index needs mending, but the corpus is read-only: build one for this process.
        self._spare = TemporaryDirectory(prefix="sitekb-")
        self.database.path = Path(self._spare.name, self.database.path.name)
        return self.database.using(search)

    def _refill(self, db: sqlite3.Connection) -> None:
        """Runs keep the database up to date. This is for one that was deleted or damaged."""
        synced = {site for (site,) in db.execute("SELECT site FROM synced")}
        for site in sorted(synced.symmetric_difference(self.store.folders("docs/"))):
            keys = filter(is_document_key, self.store.keys(SiteKeys(site).docs))
            self._update(db, site, dict.fromkeys(keys, "unknown"))

    def _update(self, db: sqlite3.Connection, site: str, wanted: Digests) -> None:
        with self.database.only_writer(), db:
            changes = difference(wanted, _digests(db, site))
            _remove(db, site, {*changes.written, *changes.removed})
            for count, key in enumerate(changes.written, 1):
                self._add(db, site, key)
                if count % _PAGES_PER_COMMIT == 0:
                    db.commit()
            db.execute("DELETE FROM synced WHERE site = ?", [site])
            if site in self.store.folders("docs/"):
                db.execute("INSERT INTO synced VALUES (?)", [site])

    def _erase_removed(self, db: sqlite3.Connection) -> None:
        """Deleted rows linger in FTS5's segments and in the file's free pages."""
        with self.database.only_writer():
            db.executescript("INSERT INTO chunks (chunks) VALUES ('rebuild'); VACUUM;")

    def _add(self, db: sqlite3.Connection, site: str, key: str) -> None:
        if not (page := read_page(self.store, key)):
            return
        # Not escaped, because SQLite does not unescape the names in JSON.
        attributes = json.dumps(page.attributes, ensure_ascii=False)
        number = db.execute(
            "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?)",
            [site, key.rpartition("/")[2], page.version, len(page.passages), attributes],
        ).lastrowid
        assert number is not None
        title = searchable(page.title)
        rows = []
        for rowid, chunk in enumerate(page.passages, number << CHUNK_BITS):
            headings, body = searchable(" ".join(chunk.headings[1:])), searchable(chunk.text)
            rows.append((rowid, title, headings, body, None if body == chunk.text else chunk.text))
        db.executemany(
            "INSERT INTO chunks (rowid, title, headings, body, markdown) VALUES (?, ?, ?, ?, ?)",
            rows,
        )


def _digests(db: sqlite3.Connection, site: str) -> dict[str, str]:
    rows = db.execute("SELECT name, stamp FROM pages WHERE site = ?", [site])
    return {f"docs/{site}/{name}": version for name, version in rows}


def _remove(db: sqlite3.Connection, site: str, keys: set[str]) -> None:
    # In order, because FTS5 is much faster when rowids ascend.
    pages = db.execute("SELECT id, name FROM pages WHERE site = ? ORDER BY id", [site]).fetchall()
    for page in (page for page, name in pages if f"docs/{site}/{name}" in keys):
        first, beyond = page << CHUNK_BITS, (page + 1) << CHUNK_BITS
        db.execute("DELETE FROM chunks WHERE rowid >= ? AND rowid < ?", [first, beyond])
        db.execute("DELETE FROM pages WHERE id = ?", [page])
