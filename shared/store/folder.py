"""A Store in a local folder."""

# ruff: noqa: PTH105, PTH123 - building a Path costs more than writing a small file
import fcntl
import hashlib
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

from shared.errors import SiteBusy, SitekbError
from shared.store.base import ABSENT, Conflict

T = TypeVar("T")

_PARTIAL = "state/partial/"
_ABANDONED_SECONDS = 86400


class FolderStore:
    parallelism = 1

    def __init__(self, root: Path) -> None:
        self.root = root

    def get(self, key: str) -> bytes | None:
        if (file := self.open(key)) is None:
            return None
        with file:
            return file.read()

    def get_with_etag(self, key: str) -> tuple[bytes | None, str]:
        data = self.get(key)
        return data, ABSENT if data is None else _etag(data)

    def open(self, key: str) -> IO[bytes] | None:
        try:
            return open(self._path(key), "rb")
        except (FileNotFoundError, IsADirectoryError):
            return None

    def put(self, key: str, data: bytes, *, expect: str | None = None) -> str:
        if expect is None:
            self._write(key, lambda out: out.write(data))
            return _etag(data)
        with self._lock_file("write") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if self.get_with_etag(key)[1] != expect:
                raise Conflict(key)
            return self.put(key, data)

    def upload(self, key: str, file: IO[bytes]) -> None:
        self._write(key, lambda out: shutil.copyfileobj(file, out))

    def _write(self, key: str, fill: Callable[[IO[bytes]], object]) -> None:
        # Written aside and renamed, so that a kill leaves nothing half-written under docs/.
        path, partial = self._path(key), self._path(_PARTIAL + os.urandom(16).hex())
        with _in_its_folder(partial, lambda: open(partial, "wb")) as out:
            fcntl.flock(out, fcntl.LOCK_EX)  # which tells `_sweep` that its writer is alive
            fill(out)
            out.flush()
            _in_its_folder(path, lambda: os.replace(partial, path))

    def delete(self, keys: Sequence[str]) -> None:
        paths = [Path(self._path(key)) for key in keys]
        for path in paths:
            path.unlink(missing_ok=True)
        for folder in {path.parent for path in paths}:
            # As in S3, a site's folders go with their last object; the three top ones stay.
            with suppress(OSError):
                while len(folder.relative_to(self.root).parts) > 1:
                    folder.rmdir()
                    folder = folder.parent

    def delete_if(self, key: str, etag: str) -> None:
        with self._lock_file("write") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if self.get_with_etag(key)[1] == etag:
                self.delete([key])

    def keys(self, prefix: str) -> Iterator[str]:
        for folder, subfolders, names in os.walk(self._path(prefix)):
            subfolders.sort()
            base = Path(folder).relative_to(self.root).as_posix()
            yield from (f"{base}/{name}" for name in sorted(names))

    def folders(self, prefix: str) -> list[str]:
        return sorted(path.name for path in Path(self._path(prefix)).glob("*") if path.is_dir())

    def etags(self, prefix: str) -> dict[str, str]:
        return {key: self.get_with_etag(key)[1] for key in self.keys(prefix)}

    @contextmanager
    def exclusively(self, site: str) -> Iterator[None]:
        """Keep other processes away from a site. The kernel lets go if this one is killed."""
        with self._lock_file(f"site-{site}") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SiteBusy(f"Another run of {site} is in progress.") from None
            self._sweep()
            yield

    def _sweep(self) -> None:
        """Delete the half-written files that a kill left behind. They may hold a purged page."""
        for path in (self.root / _PARTIAL).glob("*"):
            with suppress(FileNotFoundError, BlockingIOError), open(path, "rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                found = path.stat()  # an empty one may be so new that it is not locked yet
                if found.st_size or time.time() - found.st_mtime > _ABANDONED_SECONDS:
                    path.unlink()

    def _lock_file(self, name: str) -> IO[bytes]:
        path = self._path(f"state/locks/{name}")
        return _in_its_folder(path, lambda: open(path, "ab"))

    def _path(self, key: str) -> str:
        if key.startswith("/") or ".." in key.split("/"):
            raise SitekbError(f"The key {key!r} leads outside the corpus.")
        return f"{self.root}/{key}"


def _etag(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _in_its_folder(path: str, create: Callable[[], T]) -> T:
    try:
        return create()
    except FileNotFoundError:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        return create()
