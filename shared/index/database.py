"""A SQLite file that is only a cache of `docs/`: whatever is wrong with it, it is built again."""

import errno
import fcntl
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from shared.errors import SitekbError

T = TypeVar("T")

_WAIT_SECONDS = 60
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


@dataclass
class Database:
    path: Path
    format: int
    schema: str
    upgrades: Mapping[int, str] = field(default_factory=dict)  # the SQL for each earlier format

    def using(self, work: Callable[[sqlite3.Connection], T], *, upgrade: bool = True) -> T:
        """Do `work` on the database, or on a new one if that is missing, outdated or damaged."""
        try:
            with _damage_ignored(), self._open(upgrade=upgrade) as db:
                return work(db)
            with self.only_writer():  # reached only after damage
                self._build(found=0)
            with self._open() as db:
                return work(db)
        except sqlite3.Error as error:
            raise SitekbError(f"The search index {self.path} cannot be used: {error}.") from error

    @contextmanager
    def only_writer(self) -> Iterator[None]:
        """Queue behind other writers for as long as they take; SQLite's own lock would time out."""
        path = self.path.parent / "locks" / self.path.stem
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _open(self, *, upgrade: bool = True) -> closing[sqlite3.Connection]:
        if self._format_found() not in (self.format, *(() if upgrade else self.upgrades)):
            with self.only_writer():
                if (found := self._format_found()) != self.format:  # another process may be first
                    self._build(found)
        return self._connect()

    def _format_found(self) -> int:
        if not self.path.exists():
            return 0
        with self._connect() as db:
            return int(db.execute("PRAGMA user_version").fetchone()[0])

    def _build(self, found: int) -> None:
        if found not in self.upgrades:
            self.path.unlink(missing_ok=True)
        with self._connect() as db:
            db.executescript(
                f"PRAGMA page_size = 16384; BEGIN; {self.upgrades.get(found, self.schema)}"
                f"PRAGMA user_version = {self.format}; COMMIT;"
            )

    def _connect(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS))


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


def is_read_only(error: Exception) -> bool:
    if isinstance(error, OSError):
        return isinstance(error, PermissionError) or error.errno == errno.EROFS
    code = getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
