"""An Index in SQLite: keyword search over a local corpus.

The database is only a cache of `docs/`. Whatever is wrong with it, it is built again. It takes
twice the documents' space, so a site enters it at the first search. Each later sync updates it.
"""

import fcntl
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from shared.corpus.document import full_url, read_sidecar
from shared.errors import SettingsError, SitekbError
from shared.index.base import Hit, Job, Listed, Query
from shared.index.chunks import chunks
from shared.index.ranking import CHUNK_BITS, best_pages
from shared.index.terms import searchable
from shared.store.folder import FolderStore
from shared.store.keys import SIDECAR_SUFFIX

T = TypeVar("T")

FORMAT = 1  # raise it when the tables, the chunks or the searchable text change

_PAGES_PER_COMMIT = 500  # searches get their turn between commits
_WAIT_SECONDS = 60
_SCHEMA = f"""
    PRAGMA page_size = 16384;
    BEGIN;
    CREATE TABLE identity AS SELECT lower(hex(randomblob(16))) AS name;
    CREATE TABLE synced (site TEXT PRIMARY KEY);
    CREATE TABLE pages (
        id INTEGER PRIMARY KEY, site TEXT, name TEXT, stamp TEXT, source_url TEXT, title TEXT,
        section TEXT, scraped_date INTEGER, chunk_count INTEGER, UNIQUE (site, name)
    );
    CREATE VIRTUAL TABLE chunks USING fts5 (
        title, headings, body, markdown UNINDEXED,
        tokenize = "porter unicode61 remove_diacritics 2 categories 'L* M* N*'"
    );
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class KeywordIndex:
    settle_seconds = 0.0

    def __init__(self, store: FolderStore) -> None:
        self.store = store
        self.path = store.root / "state/index.sqlite"

    def identity(self) -> str:
        return self._using(
            lambda db: f"sqlite:{db.execute('SELECT * FROM identity').fetchone()[0]}"
        )

    def start_job(self, site: str, token: str) -> str:
        """Do the whole job now. Only differences are applied, so a repeat does no harm."""
        if self._holds(site):
            self._using(lambda db: self._sync(db, site))
        return token

    def job(self, job_id: str) -> Job:
        return Job("complete")

    def documents(self, site: str) -> dict[str, Listed]:
        indexed = Listed("indexed")
        if not self._holds(site):  # the next search takes in these
            return {f"docs/{site}/{n}": indexed for n in _stamps(self.store.root / "docs" / site)}
        sql = "SELECT name FROM pages WHERE site = ?"
        return self._using(
            lambda db: {f"docs/{site}/{name}": indexed for (name,) in db.execute(sql, [site])}
        )

    def search(self, query: Query) -> list[Hit]:
        if query.rerank:
            raise SettingsError("Reranking is done by Bedrock, so it needs --stack.")
        if not (self.store.root / "docs").is_dir():
            raise SettingsError(
                f"There are no documents in {self.store.root}: crawl a site with `sitekb run URL`,"
                " or name another corpus with --data or --stack."
            )
        return self._using(lambda db: self._search(db, query))

    def _holds(self, site: str) -> bool:
        sql = "SELECT 1 FROM synced WHERE site = ? UNION ALL SELECT 1 FROM pages WHERE site = ?"
        return self._using(lambda db: db.execute(sql, [site, site]).fetchone() is not None)

    def _search(self, db: sqlite3.Connection, query: Query) -> list[Hit]:
        synced = {site for (site,) in db.execute("SELECT site FROM synced")}
        for site in sorted(synced.symmetric_difference(self.store.folders("docs/"))):
            self._sync(db, site)
        db.execute("BEGIN")  # counts and matches must come from one state of the database
        return best_pages(db, query)

    def _sync(self, db: sqlite3.Connection, site: str) -> None:
        folder = self.store.root / "docs" / site
        with self._only_writer(), db:
            # Names that are left in `stamps` after this loop are new or changed.
            stamps, outdated = _stamps(folder), []
            for page, name, stamp in db.execute(
                "SELECT id, name, stamp FROM pages WHERE site = ?", [site]
            ):
                if stamps.get(name) == stamp:
                    del stamps[name]
                else:
                    outdated.append(page)
            for page in sorted(outdated):  # FTS5 is much faster when rowids ascend
                _remove(db, page)
            for count, name in enumerate(sorted(stamps), 1):
                self._add(db, site, name, stamps[name])
                if count % _PAGES_PER_COMMIT == 0:
                    db.commit()
            db.execute("DELETE FROM synced WHERE site = ?", [site])
            if folder.is_dir():
                db.execute("INSERT INTO synced VALUES (?)", [site])

    def _add(self, db: sqlite3.Connection, site: str, name: str, stamp: str) -> None:
        key = f"docs/{site}/{name}"
        attributes = read_sidecar(self.store.get(key + SIDECAR_SUFFIX) or b"")
        if attributes is None or (data := self.store.get(key)) is None:
            return
        text = data.decode(errors="replace")
        title, passages = attributes["title"], list(chunks(text))
        page = db.execute(
            "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                *(site, name, stamp, full_url(attributes["source_url"], text), title),
                *(attributes["section"], attributes["scraped_date"], len(passages)),
            ],
        ).lastrowid
        assert page is not None
        title = searchable(title)
        rows = []
        for rowid, chunk in enumerate(passages, page << CHUNK_BITS):
            headings, body = searchable(" ".join(chunk.headings[1:])), searchable(chunk.text)
            rows.append((rowid, title, headings, body, None if body == chunk.text else chunk.text))
        db.executemany(
            "INSERT INTO chunks (rowid, title, headings, body, markdown) VALUES (?, ?, ?, ?, ?)",
            rows,
        )

    def _using(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Do `work` on the database, or on a new one if that is missing, outdated or damaged."""
        try:
            with _damage_ignored(), self._open() as db:
                return work(db)
            with self._only_writer():  # reached only after damage
                self._create()
            with self._open() as db:
                return work(db)
        except sqlite3.Error as error:
            raise SitekbError(f"The search index {self.path} cannot be used: {error}.") from error

    def _open(self) -> closing[sqlite3.Connection]:
        if not self._is_current():
            with self._only_writer():
                if not self._is_current():  # another process may have been first
                    self._create()
        return self._connect()

    def _is_current(self) -> bool:
        if not self.path.exists():
            return False
        with self._connect() as db:
            return bool(db.execute("PRAGMA user_version").fetchone()[0] == FORMAT)

    def _create(self) -> None:
        self.path.unlink(missing_ok=True)
        with self._connect() as db:
            db.executescript(_SCHEMA)

    def _connect(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS))

    @contextmanager
    def _only_writer(self) -> Iterator[None]:
        """Queue behind other writers for as long as they take; SQLite's own lock would time out."""
        path = self.store.root / "state/locks/index"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield


@contextmanager
def _damage_ignored() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        pass  # SQLite's complaint quotes the damaged bytes
    except sqlite3.DatabaseError as error:
        # The low byte is the primary code. An error without a code is text that does not decode.
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF not in _DAMAGE:
            raise


def _remove(db: sqlite3.Connection, page: int) -> None:
    first, beyond = page << CHUNK_BITS, (page + 1) << CHUNK_BITS
    db.execute("DELETE FROM chunks WHERE rowid >= ? AND rowid < ?", [first, beyond])
    db.execute("DELETE FROM pages WHERE id = ?", [page])


def _stamps(folder: Path) -> dict[str, str]:
    """Map the name of each document with a sidecar to what changes when either is written."""
    stamps = {}
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".md") and entry.name.isascii():
                with suppress(FileNotFoundError):
                    stamps[entry.name] = (
                        f"{_stamp(entry.path)} {_stamp(entry.path + SIDECAR_SUFFIX)}"
                    )
    return stamps


def _stamp(path: str) -> str:
    status = os.stat(path)  # noqa: PTH116 - making a Path costs more than this call
    return f"{status.st_mtime_ns:x}.{status.st_size:x}.{status.st_ino:x}"
