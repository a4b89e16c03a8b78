"""An Index in SQLite: keyword search over a local corpus.

It is a consumer of the change feed. The database is only a cache of `docs/`: whatever is wrong
with it, it is built again.
"""

import errno
import fcntl
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from shared.corpus.change_feed import Digests, SyncJob, SyncResult, difference
from shared.corpus.document import DocumentFiles, full_url, read_sidecar
from shared.errors import SettingsError, SitekbError
from shared.index.base import Hit, Query
from shared.index.chunks import chunks
from shared.index.ranking import CHUNK_BITS, best_pages
from shared.index.terms import searchable
from shared.store.folder import FolderStore
from shared.store.keys import SIDECAR_SUFFIX, SiteKeys, is_document_key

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
    name = "keyword"
    keeps_traces = True
    lag_seconds = 0.0

    def __init__(self, store: FolderStore) -> None:
        self.store = store
        self.path = store.root / "state/index.sqlite"
        self._spare: TemporaryDirectory[str] | None = None

    def identity(self) -> str:
        if not self.path.exists():
            return ""
        name = self._using(lambda db: db.execute("SELECT * FROM identity").fetchone()[0])
        return f"sqlite:{name}"

    def applied(self, site: str) -> Digests:
        return self._using(lambda db: _digests(db, site)) if self.path.exists() else {}

    def apply(self, site: str, wanted: Digests, job: SyncJob, run_id: str) -> SyncResult:
        self._using(lambda db: self._update(db, site, wanted))
        if job.purge:
            self._using(self._erase_removed)
        return SyncResult()

    def search(self, query: Query) -> list[Hit]:
        if query.rerank:
            raise SettingsError("Reranking is done by Bedrock, so it needs --stack.")
        if not (self.store.root / "docs").is_dir():
            raise SettingsError(
                f"There are no documents in {self.store.root}: crawl a site with `sitekb run URL`,"
                " or name another corpus with --data or --stack."
            )
        try:
            return self._using(lambda db: self._search(db, query))
        except (OSError, SitekbError) as error:
            if self._spare or not _is_read_only(error):
                raise
        # The index needs mending, but the corpus is read-only: build one for this process.
        self._spare = TemporaryDirectory(prefix="sitekb-")
        self.path = Path(self._spare.name, self.path.name)
        return self.search(query)

    def _search(self, db: sqlite3.Connection, query: Query) -> list[Hit]:
        # Runs keep the database up to date. This only refills one that was deleted or damaged.
        synced = {site for (site,) in db.execute("SELECT site FROM synced")}
        for site in sorted(synced.symmetric_difference(self.store.folders("docs/"))):
            keys = filter(is_document_key, self.store.keys(SiteKeys(site).docs))
            self._update(db, site, dict.fromkeys(keys, "unknown"))
        db.execute("BEGIN")  # counts and matches must come from one state of the database
        return best_pages(db, query)

    def _update(self, db: sqlite3.Connection, site: str, wanted: Digests) -> None:
        with self._only_writer(), db:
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
        with self._only_writer():
            db.executescript("INSERT INTO chunks (chunks) VALUES ('rebuild'); VACUUM;")

    def _add(self, db: sqlite3.Connection, site: str, key: str) -> None:
        document, sidecar = self.store.get(key), self.store.get(key + SIDECAR_SUFFIX)
        if not (document and sidecar and (attributes := read_sidecar(sidecar))):
            return
        text = document.decode(errors="replace")
        version = DocumentFiles(document, sidecar).version_name()
        title, passages = attributes["title"], list(chunks(text))
        page = db.execute(
            "INSERT INTO pages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                *(site, key.rpartition("/")[2], version, full_url(attributes["source_url"], text)),
                *(title, attributes["section"], attributes["scraped_date"], len(passages)),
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
        path = self.path.parent / "locks/index"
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


def _is_read_only(error: Exception) -> bool:
    if isinstance(error, OSError):
        return isinstance(error, PermissionError) or error.errno == errno.EROFS
    code = getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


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
