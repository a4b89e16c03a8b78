"""A Store in an S3 bucket."""

from collections.abc import Iterator, Sequence
from typing import IO, TYPE_CHECKING, Any, cast

from botocore.exceptions import ClientError

from shared.store.base import ABSENT, Conflict

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

PARALLEL_REQUESTS = 24
_KEYS_PER_DELETE = 1000
_DELETE_ATTEMPTS = 4
_CONTENT_TYPES = {"md": "text/markdown; charset=utf-8", "json": "application/json"}


class DeleteFailed(Exception):
    """S3 answered 200 to DeleteObjects, and kept some of the objects."""


class S3Store:
    parallelism = PARALLEL_REQUESTS

    def __init__(self, client: "S3Client", bucket: str) -> None:
        self.client = client
        self.bucket = bucket

    def get(self, key: str) -> bytes | None:
        body = self.open(key)
        return None if body is None else body.read()

    def open(self, key: str) -> IO[bytes] | None:
        try:
            return cast("IO[bytes]", self.client.get_object(Bucket=self.bucket, Key=key)["Body"])
        except self.client.exceptions.NoSuchKey:
            return None

    def put(self, key: str, data: bytes, *, expect: str | None = None) -> None:
        condition: dict[str, Any] = {}
        if expect is not None:
            condition = {"IfNoneMatch": "*"} if expect == ABSENT else {"IfMatch": f'"{expect}"'}
        content_type = _CONTENT_TYPES.get(key.rpartition(".")[2], "application/octet-stream")
        try:
            self.client.put_object(
                Bucket=self.bucket, Key=key, Body=data, ContentType=content_type, **condition
            )
        except ClientError as error:
            lost_race = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")
            if error.response["Error"]["Code"] not in lost_race:
                raise
            # botocore repeats a PUT whose reply was lost, and the repeat then meets our own write.
            if self.get(key) != data:
                raise Conflict(key) from error

    def upload(self, key: str, file: IO[bytes]) -> None:
        self.client.upload_fileobj(file, self.bucket, key)

    def delete(self, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), _KEYS_PER_DELETE):
            self._delete_batch(keys[start : start + _KEYS_PER_DELETE])

    def _delete_batch(self, keys: Sequence[str]) -> None:
        for _ in range(_DELETE_ATTEMPTS):
            reply = self.client.delete_objects(
                Bucket=self.bucket,
                Delete={"Objects": [{"Key": key} for key in keys], "Quiet": True},
            )
            if not (errors := reply.get("Errors")):
                return
            keys = [error["Key"] for error in errors]
        raise DeleteFailed(f"S3 kept {len(keys)} objects, such as {keys[0]}")

    def keys(self, prefix: str) -> Iterator[str]:
        return iter(self.tags(prefix))

    def folders(self, prefix: str) -> list[str]:
        return [
            folder["Prefix"][len(prefix) : -1]
            for page in self._list(Prefix=prefix, Delimiter="/")
            for folder in page.get("CommonPrefixes", [])
        ]

    def tags(self, prefix: str) -> dict[str, str]:
        return {
            item["Key"]: item["ETag"].strip('"')
            for page in self._list(Prefix=prefix)
            for item in page.get("Contents", [])
        }

    def _list(self, **query: Any) -> Iterator[Any]:
        yield from self.client.get_paginator("list_objects_v2").paginate(
            Bucket=self.bucket, **query
        )
