"""A Store in an S3 bucket."""

import io
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import IO, TYPE_CHECKING, Any

from botocore.exceptions import (
    ClientError,
    IncompleteReadError,
    ReadTimeoutError,
    ResponseStreamingError,
)

from shared.errors import SitekbError
from shared.store.base import ABSENT, Conflict

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client
    from mypy_boto3_s3.type_defs import ObjectIdentifierTypeDef

PARALLEL_REQUESTS = 24
_KEYS_PER_DELETE = 1000
_ATTEMPTS = 4  # at what botocore does not try again by itself
_MAX_PAUSE_SECONDS = 0.2
_BROKE_OFF = (IncompleteReadError, ReadTimeoutError, ResponseStreamingError)
_CHANGED = ("PreconditionFailed", "NoSuchKey")
_CONTENT_TYPES = {"md": "text/markdown; charset=utf-8", "json": "application/json"}


class DeleteFailed(Exception):
    """S3 answered 200 to DeleteObjects, and kept some of the objects."""


class _Download(io.RawIOBase):
    """An object's body. When it breaks off, the rest of the same object is asked for."""

    def __init__(self, reply: Any, get_again: Callable[..., Any]) -> None:
        self._body, self._size, self._position = reply["Body"], reply["ContentLength"], 0
        self._get_again = partial(get_again, IfMatch=reply["ETag"])

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        for _ in range(_ATTEMPTS - 1):
            with suppress(*_BROKE_OFF):
                return self._read(buffer)
            if self._position == self._size:
                return 0
            self._body.close()
            self._body = self._get_again(Range=f"bytes={self._position}-")["Body"]
        return self._read(buffer)

    def _read(self, buffer: Any) -> int:
        data = self._body.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        self._body.close()
        super().close()


class S3Store:
    parallelism = PARALLEL_REQUESTS

    def __init__(self, client: "S3Client", bucket: str) -> None:
        self.client = client
        self.bucket = bucket

    def get(self, key: str) -> bytes | None:
        return self.get_with_etag(key)[0]

    def get_with_etag(self, key: str) -> tuple[bytes | None, str]:
        for _ in range(_ATTEMPTS - 1):
            with suppress(*_BROKE_OFF):
                return self._read(key)
        return self._read(key)

    def _read(self, key: str) -> tuple[bytes | None, str]:
        reply = self._get_object(key)
        return (reply["Body"].read(), reply["ETag"]) if reply else (None, ABSENT)

    def open(self, key: str) -> IO[bytes] | None:
        get_again = partial(self.client.get_object, Bucket=self.bucket, Key=key)
        reply = self._get_object(key)
        return io.BufferedReader(_Download(reply, get_again), 2**16) if reply else None

    def _get_object(self, key: str) -> Any:
        try:
            return self.client.get_object(Bucket=self.bucket, Key=key)
        except self.client.exceptions.NoSuchKey:
            return None

    def put(self, key: str, data: bytes, *, expect: str | None = None) -> str:
        condition: dict[str, Any] = {}
        if expect is not None:
            condition = {"IfNoneMatch": "*"} if expect == ABSENT else {"IfMatch": expect}
        content_type = _CONTENT_TYPES.get(key.rpartition(".")[2], "application/octet-stream")
        try:
            return self._put_object(Key=key, Body=data, ContentType=content_type, **condition)
        except ClientError as error:
            if error.response["Error"]["Code"] not in _CHANGED:
                raise
            # botocore repeats a PUT whose reply was lost, and the repeat then meets our own write.
            found, etag = self.get_with_etag(key)
            if found != data:
                raise Conflict(key) from error
            return etag

    def _put_object(self, **request: Any) -> str:
        """A 409 says that another write was under way, and not whether the condition holds."""
        for _ in range(_ATTEMPTS - 1):
            try:
                return self.client.put_object(Bucket=self.bucket, **request)["ETag"]
            except ClientError as error:
                if error.response["Error"]["Code"] != "ConditionalRequestConflict":
                    raise
            time.sleep(random.uniform(0, _MAX_PAUSE_SECONDS))
        return self.client.put_object(Bucket=self.bucket, **request)["ETag"]

    def upload(self, key: str, file: IO[bytes]) -> None:
        self.client.upload_fileobj(file, self.bucket, key)

    def delete(self, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), _KEYS_PER_DELETE):
            self._delete_batch([{"Key": key} for key in keys[start : start + _KEYS_PER_DELETE]])

    def delete_if(self, key: str, etag: str) -> None:
        self._delete_batch([{"Key": key, "ETag": etag}])

    def delete_noncurrent(self, prefix: str) -> None:
        """Delete what a bucket with versioning keeps of replaced and deleted objects."""
        paginator = self.client.get_paginator("list_object_versions")
        old: list[ObjectIdentifierTypeDef] = [
            {"Key": version["Key"], "VersionId": version["VersionId"]}
            for page in paginator.paginate(Bucket=self.bucket, Prefix=prefix)
            for version in page.get("Versions", [])
            if not version["IsLatest"]
        ]
        try:
            for start in range(0, len(old), _KEYS_PER_DELETE):
                self._delete_batch(old[start : start + _KEYS_PER_DELETE])
        except DeleteFailed as error:
            raise SitekbError(
                f"S3 refused to delete the noncurrent versions under {prefix}, which may hold the "
                "text. Deploy with BucketVersionDays above 0, or delete them yourself."
            ) from error

    def _delete_batch(self, objects: "list[ObjectIdentifierTypeDef]") -> None:
        for _ in range(_ATTEMPTS):
            reply = self.client.delete_objects(
                Bucket=self.bucket, Delete={"Objects": objects, "Quiet": True}
            )
            kept = {e["Key"] for e in reply.get("Errors", []) if e["Code"] not in _CHANGED}
            if not (objects := [each for each in objects if each["Key"] in kept]):
                return
        raise DeleteFailed(f"S3 kept {len(objects)} objects, such as {objects[0]['Key']}")

    def keys(self, prefix: str) -> Iterator[str]:
        return iter(self.etags(prefix))

    def folders(self, prefix: str) -> list[str]:
        return [
            folder["Prefix"][len(prefix) : -1]
            for page in self._list(Prefix=prefix, Delimiter="/")
            for folder in page.get("CommonPrefixes", [])
        ]

    def etags(self, prefix: str) -> dict[str, str]:
        return {
            item["Key"]: item["ETag"]
            for page in self._list(Prefix=prefix)
            for item in page.get("Contents", [])
        }

    def _list(self, **query: Any) -> Iterator[Any]:
        yield from self.client.get_paginator("list_objects_v2").paginate(
            Bucket=self.bucket, **query
        )
