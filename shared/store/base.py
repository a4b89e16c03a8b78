"""The Store seam: named objects with conditional writes, in S3 or in a folder."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")

ABSENT = ""  # the tag of an object that does not exist


class Conflict(Exception):
    """The object is not the one that a conditional write expected."""


class Store(Protocol):
    parallelism: int  # requests worth having in flight at once

    def get(self, key: str) -> bytes | None: ...

    def open(self, key: str) -> IO[bytes] | None:
        """Return the object as a stream, which need not be seekable."""

    def put(self, key: str, data: bytes, *, expect: str | None = None) -> None:
        """Write atomically. With `expect`, raise Conflict unless the object has that tag."""

    def upload(self, key: str, file: IO[bytes]) -> None:
        """Write a stream of any size atomically."""

    def delete(self, keys: Sequence[str]) -> None:
        """Delete all of `keys` or raise. An absent key counts as deleted."""

    def keys(self, prefix: str) -> Iterator[str]:
        """Yield the keys below a prefix that ends in a slash."""

    def folders(self, prefix: str) -> list[str]:
        """Return the names of the folders directly below a prefix, sorted."""

    def tags(self, prefix: str) -> dict[str, str]:
        """Map the keys below a prefix to their tags."""


def tag_of(data: bytes | None) -> str:
    """Return the tag of an object with this content: its MD5, like the ETag of an SSE-S3 PUT."""
    return ABSENT if data is None else hashlib.md5(data, usedforsecurity=False).hexdigest()


def in_parallel(store: Store, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Apply `work` to every item, with as many requests in flight as suits the store."""
    if store.parallelism == 1:
        return [work(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor  # a local run starts sooner without it

    with ThreadPoolExecutor(store.parallelism) as pool:
        return list(pool.map(work, items))
