"""A Store in an S3 bucket."""

from collections.abc import Iterator, Sequence
from typing import IO, TYPE_CHECKING, Any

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
        return self.get_with_etag(key)[0]

    def get_with_etag(self, key: str) -> tuple[bytes | None, str]:
        reply = self._get_object(key)
        return (reply["Body"].read(), reply["ETag"]) if reply else (None, ABSENT)

    def open(self, key: str) -> IO[bytes] | None:
        reply = self._get_object(key)
        return reply["Body"] if reply else None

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
            return self.client.put_object(
                Bucket=self.bucket, Key=key, Body=data, ContentType=content_type, **condition
            )["ETag"]
        except ClientError as error:
            lost_race = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")
            if error.response["Error"]["Code"] not in lost_race:
                raise
            # botocore repeats a PUT whose reply was lost, and the repeat then meets our own write.
            found, etag = self.get_with_etag(key)
            if found != data:
                raise Conflict(key) from error
            return etag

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
