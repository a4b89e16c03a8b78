"""A vector for each passage of a local corpus, kept as a consumer of the change feed.

A vector is named by the text that it was made from. So an edit costs only the passages that it
touched, a page that moves costs nothing, and a job that was killed loses almost nothing.
"""

import hashlib
import re
import sqlite3
import time
from collections.abc import Iterator
from typing import NamedTuple

from shared.clean.markdown import split_lines
from shared.corpus.change_feed import (
    Digests,
    SyncJob,
    SyncProgress,
    SyncResult,
    difference,
    digests,
)
from shared.corpus.manifest import load_manifest
from shared.errors import SitekbError
from shared.index.database import Database
from shared.index.pages import PageToIndex, read_page
from shared.index.terms import searchable
from shared.models.embedder import Embedder
from shared.store.folder import FolderStore

FORMAT = 1  # raise it when the tables, the chunks or the embedded text change
NUMBER_TYPE = "<f2"  # half precision ranks as well as single
SLICE_SECONDS = 5

_CODE_OR_ADDRESS = re.compile(r"`[^`]*`|https?://\S+")
_SCHEMA = """
    CREATE TABLE pages (
        id INTEGER PRIMARY KEY, site TEXT, key TEXT UNIQUE, version TEXT, model TEXT
    );
    CREATE TABLE passages (
        page INTEGER, position INTEGER, digest BLOB, PRIMARY KEY (page, position)
    ) WITHOUT ROWID;
    CREATE TABLE vectors (digest BLOB PRIMARY KEY, vector BLOB);
    CREATE TRIGGER cascade AFTER DELETE ON pages
        BEGIN DELETE FROM passages WHERE page = old.id; END;
"""


class Embedded(NamedTuple):
    key: str
    version: str
    vectors: list[bytes]  # none if the model does not know the page's language


class Vectors:
    """Without an embedder, it only removes what an earlier setting left behind."""

    name = "vectors"
    keeps_traces = False

    def __init__(self, store: FolderStore, embedder: Embedder | None) -> None:
        self.store = store
        self.embedder = embedder
        self.database = Database(store.root / "state/vectors.sqlite", FORMAT, _SCHEMA)

    def identity(self) -> str:
        return self.name  # `applied` shows a change of model, or a lost file

    def applied(self, site: str) -> Digests:
        exists = self.database.path.exists()
        held = self.database.using(lambda db: self._held(db, site)) if exists else {}
        if not self.embedder and (manifest := load_manifest(self.store, site)):
            return {**digests(manifest), **held}  # no page lacks anything
        return held

    def apply(self, site: str, wanted: Digests, job: SyncJob, run_id: str) -> SyncResult:
        return SyncResult(unfinished=self.database.using(lambda db: self._update(db, site, wanted)))

    def pages(self, db: sqlite3.Connection, model: str) -> Iterator[Embedded]:
        db.execute("BEGIN")
        of_page = "SELECT vector FROM passages JOIN vectors USING (digest) WHERE page = ?"
        rows = db.execute("SELECT id, key, version FROM pages WHERE model = ?", [model])
        for page, key, version in rows:
            vectors = db.execute(f"{of_page} ORDER BY position", [page])
            yield Embedded(key, version, [vector for (vector,) in vectors])

    def _held(self, db: sqlite3.Connection, site: str) -> Digests:
        rows = db.execute("SELECT key, version, model FROM pages WHERE site = ?", [site])
        return {
            key: "" if self.embedder and model != self.embedder.identity else version
            for key, version, model in rows
        }

    def _update(self, db: sqlite3.Connection, site: str, wanted: Digests) -> SyncProgress | None:
        db.execute("PRAGMA secure_delete = ON")  # a vector gives away much of its text
        with self.database.only_writer():
            try:
                unfinished = self._embed_some(db, site, wanted)
            except SitekbError:  # a removal does not wait for a model
                _remove_unwanted(db, site, wanted)
                raise
            if not unfinished:  # until then, an old page's vectors may serve a new one
                _remove_unwanted(db, site, wanted)
            return unfinished

    def _embed_some(
        self, db: sqlite3.Connection, site: str, wanted: Digests
    ) -> SyncProgress | None:
        if not self.embedder:
            return None
        waiting, began = difference(wanted, self._held(db, site)).written, time.monotonic()
        with db:
            for done, key in enumerate(waiting, 1):
                if not (page := read_page(self.store, key)) or page.version != wanted[key]:
                    continue
                _add(db, self.embedder, site, page)
                if done < len(waiting) and time.monotonic() - began >= SLICE_SECONDS:
                    return SyncProgress(
                        "Embedding pages", len(wanted) - len(waiting) + done, len(wanted)
                    )
        return None


def _add(db: sqlite3.Connection, embedder: Embedder, site: str, page: PageToIndex) -> None:
    texts = [
        f"{page.title}. {' '.join(chunk.headings[1:])}\n{searchable(chunk.text)}"
        for chunk in page.passages
    ]
    names = []
    for text in texts if embedder.model.knows(_prose(page)) else ():
        names.append(hashlib.blake2b((embedder.identity + text).encode(), digest_size=16).digest())
        if not db.execute("SELECT 1 FROM vectors WHERE digest = ?", names[-1:]).fetchone():
            vector = embedder.model.embed_passage(text).astype(NUMBER_TYPE).tobytes()
            with db:
                db.execute("INSERT INTO vectors VALUES (?, ?)", [names[-1], vector])
    db.execute("DELETE FROM pages WHERE key = ?", [page.key])
    row = [site, page.key, page.version, embedder.identity]
    number = db.execute("INSERT INTO pages VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
    rows = ((number, position, name) for position, name in enumerate(names))
    db.executemany("INSERT INTO passages VALUES (?, ?, ?)", rows)


def _prose(page: PageToIndex) -> str:
    """Leave out code and addresses, which say nothing about a page's language."""
    lines = split_lines("\n".join(chunk.text for chunk in page.passages))
    return "\n".join(_CODE_OR_ADDRESS.sub(" ", line) for line in lines if "\n" not in line)


def _remove_unwanted(db: sqlite3.Connection, site: str, wanted: Digests) -> None:
    held = db.execute("SELECT key, version FROM pages WHERE site = ?", [site]).fetchall()
    with db:
        unwanted = ([key] for key, version in held if wanted.get(key) != version)
        db.executemany("DELETE FROM pages WHERE key = ?", unwanted)
        db.execute("DELETE FROM vectors WHERE digest NOT IN (SELECT digest FROM passages)")
