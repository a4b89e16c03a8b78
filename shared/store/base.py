"""A Store holds named objects, and can write one on condition that it has not changed.

An ETag is an opaque token from the store. It changes whenever an object's content does, but
cannot be worked out from the content: in an encrypted bucket, equal bytes get different ETags.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")

ABSENT = ""  # the ETag of an object that does not exist


class Conflict(Exception):
    """The object is not the one that a conditional write expected."""


class Store(Protocol):
    parallelism: int  # requests worth having in flight at once

    def get(self, key: str) -> bytes | None: ...

    def get_with_etag(self, key: str) -> tuple[bytes | None, str]: ...

    def open(self, key: str) -> IO[bytes] | None:
        """Return the object as a stream, which need not be seekable."""

    def put(self, key: str, data: bytes, *, expect: str | None = None) -> str:
        """Write atomically and return the new ETag. Raise Conflict if it is not now `expect`."""

    def upload(self, key: str, file: IO[bytes]) -> None:
        """Write a stream of any size atomically."""

    def delete(self, keys: Sequence[str]) -> None:
        """Delete all of `keys` or raise. An absent key counts as deleted."""

    def delete_if(self, key: str, etag: str) -> None:
        """Delete an object, unless it has changed or gone since it had this ETag."""

    def keys(self, prefix: str) -> Iterator[str]:
        """Yield the keys below a prefix that ends in a slash."""

    def folders(self, prefix: str) -> list[str]:
        """Return the names of the folders directly below a prefix, sorted."""

    def etags(self, prefix: str) -> dict[str, str]:
        """Map the keys below a prefix to their ETags."""


def in_parallel(store: Store, work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Apply `work` to every item, with as many requests in flight as suits the store."""
    if store.parallelism == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(store.parallelism) as pool:
        return list(pool.map(work, items))
