"""S3 requests and throughput, with real boto3 over a transport in memory that adds latency."""

import hashlib
import io
import time
from collections import Counter
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

import boto3
from botocore.awsrequest import AWSPreparedRequest, AWSResponse
from botocore.config import Config as ClientConfig

from benchmarks.scale import record
from shared.index.ingestion import Ingestion
from shared.index.knowledge_base import Documents, Job, Listed
from shared.run.on_landed import normalize_landed
from shared.run.request import Request
from shared.run.services import Services
from shared.run.workflow import run_here
from shared.site.settings import Config
from shared.store.keys import RunKeys, new_run_id
from shared.store.s3 import S3Store

PAGES = 2000
LATENCY_SECONDS = 0.02


class _Body(io.BytesIO):
    def stream(self) -> list[bytes]:
        return [self.read()]


class Bucket:
    def __init__(self) -> None:
        self.objects: dict[str, bytes] = {}
        self.requests: Counter[str] = Counter()

    def answer(self, request: AWSPreparedRequest, **_: Any) -> AWSResponse:
        time.sleep(LATENCY_SECONDS)
        address = urlsplit(request.url)
        key, query = unquote(address.path[1:]), parse_qs(address.query)
        self.requests["LIST" if "list-type" in query else request.method] += 1
        status, body = 200, b""
        if "list-type" in query:
            body = self._list(query["prefix"][0], int(query.get("continuation-token", ["0"])[0]))
        elif request.method == "PUT":
            self.objects[key] = request.body.read() if request.body else b""
        elif request.method == "POST":
            body = b"<DeleteResult/>"
        elif key in self.objects:
            body = self.objects[key]
        else:
            status, body = 404, b"<Error><Code>NoSuchKey</Code></Error>"
        headers = {"content-length": str(len(body)), "etag": self._etag(key)}
        return AWSResponse(request.url, status, headers, _Body(body))

    def _etag(self, key: str) -> str:
        return hashlib.sha1(self.objects.get(key, b"")).hexdigest()

    def _list(self, prefix: str, start: int) -> bytes:
        keys = sorted(key for key in self.objects if key.startswith(prefix))
        items = "".join(
            f"<Contents><Key>{key}</Key><ETag>{self._etag(key)}</ETag></Contents>"
            for key in keys[start : start + 1000]
        )
        if start + 1000 < len(keys):
            items += "<IsTruncated>true</IsTruncated>"
            items += f"<NextContinuationToken>{start + 1000}</NextContinuationToken>"
        return f"<ListBucketResult>{items}</ListBucketResult>".encode()


class InstantIndex:
    def __init__(self, bucket: Bucket) -> None:
        self.bucket = bucket

    def identity(self) -> str:
        return "instant"

    def start_job(self, site: str, token: str) -> str:
        return token

    def job(self, job_id: str) -> Job:
        return Job("complete")

    def list_page(self, cursor: str) -> tuple[Documents, str]:
        return {key: Listed("indexed") for key in self.bucket.objects if key.endswith(".md")}, ""


def main() -> None:
    bucket = Bucket()
    client = boto3.Session("dummy", "dummy", region_name="us-east-1").client(
        "s3", config=ClientConfig(request_checksum_calculation="when_required")
    )
    client.meta.events.register("before-send.s3", bucket.answer)
    store = S3Store(client, "corpus")
    services = Services(store, Config, consumers=[Ingestion(store, InstantIndex(bucket))])
    delivery = "".join(record(number, PAGES) for number in range(PAGES)).encode()

    bucket.objects["landing/big/new.jsonl"] = delivery
    started = time.monotonic()
    normalize_landed(services, "landing/big/new.jsonl")
    seconds = time.monotonic() - started
    written = sum(key.endswith(".md") for key in bucket.objects)
    print(f"normalizer, new pages: {written / seconds:.0f} pages/s, {dict(bucket.requests)}")

    for _ in range(2):
        run_id = new_run_id(datetime.now(UTC), "0000")
        bucket.objects[f"{RunKeys('big', run_id).wave_landing(0)}all.jsonl"] = delivery
        bucket.requests.clear()
        report = run_here(services, Request(site="big", action="ingest", run_id=run_id))
    share = bucket.requests.total() / report.unchanged
    print(f"whole run, {report.unchanged} unchanged: {share:.3f} a page, {dict(bucket.requests)}")


if __name__ == "__main__":
    main()
