"""Keeping a function that has been superseded from writing.

Neither a retry nor a stopped execution ends the function that was at work, which may go on for a
quarter of an hour. Whoever saved the run's state last has the run.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import IO

from shared.store.base import Conflict, Store
from shared.store.keys import RunKeys, SiteKeys

_MAX_CONFLICTS = 10


class Superseded(Exception):
    """Another function has taken the run over, or has ended it."""


class FencedStore:
    """One step's store, whose writes raise Superseded once the step is.

    A `put` reads the object's ETag, checks the run, and writes on condition of that ETag. So
    however late it arrives, it replaces nothing that a successor wrote.
    """

    def __init__(
        self, store: Store, site: str, run_id: str, is_superseded: Callable[[], bool]
    ) -> None:
        self._store, self._is_superseded = store, is_superseded
        self.parallelism = store.parallelism
        # The run's state is its own condition, and a version is named by its content. A check
        # for each document would cost too much, so those are repaired afterwards: see repair.py.
        keys = SiteKeys(site)
        self._unfenced = (RunKeys(site, run_id).state, keys.versions, keys.docs, keys.owed)

    def put(self, key: str, data: bytes, *, expect: str | None = None) -> str:
        if key.startswith(self._unfenced):
            return self._store.put(key, data, expect=expect)
        if expect is None:
            for _ in range(_MAX_CONFLICTS):
                with suppress(Conflict):  # with a predecessor's last write
                    return self.put(key, data, expect=self._store.get_with_etag(key)[1])
            raise Conflict(key)
        self._check()
        return self._store.put(key, data, expect=expect)

    def upload(self, key: str, file: IO[bytes]) -> None:
        self._check()
        self._store.upload(key, file)

    def delete(self, keys: Sequence[str]) -> None:
        self._check()
        self._store.delete(keys)

    def delete_if(self, key: str, etag: str) -> None:
        self._check()
        self._store.delete_if(key, etag)

    def _check(self) -> None:
        if self._is_superseded():
            raise Superseded

    def get(self, key: str) -> bytes | None:
        return self._store.get(key)

    def get_with_etag(self, key: str) -> tuple[bytes | None, str]:
        return self._store.get_with_etag(key)

    def open(self, key: str) -> IO[bytes] | None:
        return self._store.open(key)

    def keys(self, prefix: str) -> Iterator[str]:
        return self._store.keys(prefix)

    def folders(self, prefix: str) -> list[str]:
        return self._store.folders(prefix)

    def etags(self, prefix: str) -> dict[str, str]:
        return self._store.etags(prefix)
