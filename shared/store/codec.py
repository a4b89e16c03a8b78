"""Stored state: JSON for small objects, and gzipped JSON lines for one row per page."""

import io
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache
from typing import IO, Any, TypeVar

from isal import igzip, isal_zlib
from pydantic import BaseModel, ConfigDict, TypeAdapter, field_validator

from shared.errors import SitekbError
from shared.store import migration
from shared.store.base import Store

FORMAT = 2  # migration.py reads the older ones

T = TypeVar("T")


class Damaged(SitekbError):
    pass


class Stored(BaseModel):
    """The top of a stored object. It carries the format version, and refuses a newer one."""

    model_config = ConfigDict(defer_build=True)

    format: int = FORMAT

    @field_validator("format")
    @classmethod
    def _refuse_newer(cls, found: int) -> int:
        # The first field, and not a ValueError, so that no complaint about the others follows.
        if found > FORMAT:
            raise SitekbError(
                f"This corpus was written by a newer sitekb (state format {found}; this version "
                f"reads up to {FORMAT}), so upgrade sitekb."
            )
        return found


S = TypeVar("S", bound=Stored)


def load(store: Store, key: str, kind: type[S]) -> S | None:
    data = store.get(key)
    return None if data is None else parse(data, key, kind)


def load_or_new(store: Store, key: str, kind: type[S]) -> S:
    return load(store, key, kind) or kind()


def parse(data: bytes, key: str, kind: type[S]) -> S:
    with _reading(key):
        return kind.model_validate_json(migration.upgrade(key, data))


def save(store: Store, key: str, value: Stored) -> None:
    store.put(key, value.model_dump_json().encode())


@cache
def _adapter(kind: type[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def encode(row: Any) -> bytes:
    kind: type = type(row)
    return _adapter(kind).dump_json(row, exclude_defaults=not isinstance(row, Stored)) + b"\n"


def decode(line: bytes, kind: type[T]) -> T:
    row: T = _adapter(kind).validate_json(line)  # type: ignore[arg-type]
    return row


def writer(file: IO[bytes]) -> IO[bytes]:
    packed: IO[bytes] = igzip.IGzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0)
    return packed


def pack(rows: Iterable[Any]) -> bytes:
    """Return rows as gzipped lines. Two results can be joined, as gzip allows."""
    buffer = io.BytesIO()
    with writer(buffer) as out:
        out.writelines(map(encode, rows))
    return buffer.getvalue()


@contextmanager
def lines(file: IO[bytes] | None, key: str) -> Iterator[Iterator[bytes]]:
    """Read packed rows, of which the first is a `Stored` header, in today's format."""
    with reader(file, key) as unpacked:
        yield migration.upgrade_lines(key, iter(unpacked))


@contextmanager
def reader(file: IO[bytes] | None, key: str) -> Iterator[IO[bytes]]:
    """Open a gzipped state file. Any damage that the block meets in it is reported by key."""
    if file is None:
        raise SitekbError(f"The state file {key} is missing.")
    with _reading(key), closing(file), igzip.IGzipFile(fileobj=file) as unpacked:
        yield unpacked


@contextmanager
def _reading(key: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, EOFError, StopIteration, igzip.BadGzipFile, isal_zlib.error) as error:
        raise Damaged(
            f"The state file {key} is damaged: delete it, and the next run rebuilds what it needs."
        ) from error
