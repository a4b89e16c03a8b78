"""The Crawl API's calls, each with every answer that it is known to give."""

import csv
import io
import json
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import IO, Any, Literal

import requests

from shared.fetch.base import RECORDS_PER_FILE
from shared.fetch.brightdata.account import Destination
from shared.fetch.brightdata.client import (
    DATASET_ID,
    NO_SUCH_CALL,
    BrightData,
    BrightDataError,
    Unavailable,
)
from shared.fetch.http.reply import server_time
from shared.urls import identity, short_hash

_ROOT = "/datasets/v3"
# Without include_errors a page that is gone would leave no row.
_COLLECT = {"dataset_id": DATASET_ID, "include_errors": "true"}
_WHOLE: dict[str, Any] = {"format": "ndjson", "compress": "true"}
_IN_PARTS = _WHOLE | {"batch_size": RECORDS_PER_FILE}
_CLOCK_SLACK_SECONDS = 2
_DOWNLOAD_SECONDS = 300
_EMPTY = ("snapshot is empty", "no data found")


@dataclass(frozen=True)
class Status:
    state: Literal["running", "ready", "failed"]
    records: int | None = None  # the successes
    errors: int = 0
    message: str = ""


class InvalidInput(BrightDataError):
    """One input failed validation, so nothing was triggered."""

    def __init__(self, reason: str, url: str, index: int | None) -> None:
        super().__init__(f"Bright Data refused an address ({reason}); exclude it and run again.")
        self.reason = reason
        self.url = url
        self.index = index  # whether it counts from 0 or from 1 is not documented


class NotReady(Exception):
    """The snapshot is still being built, whatever its progress says."""


class Empty(Exception):
    """The snapshot has no rows."""


def trigger(api: BrightData, urls: Sequence[str], country: str | None) -> str:
    """Start a paid job and return its snapshot's id."""
    inputs = [{"url": url} | ({"country": country.upper()} if country else {}) for url in urls]
    reply = api.send("POST", f"{_ROOT}/trigger", query=_COLLECT, body=inputs)
    if reply.status_code == 400:
        raise _validation_error(api, reply, urls)
    return _id(api, reply, "snapshot_id")


def scrape(api: BrightData, url: str) -> bytes | str:
    """Fetch one address: return its rows, or the id of a snapshot if that took too long."""
    reply = api.send("POST", f"{_ROOT}/scrape", query=_COLLECT, body=[{"url": url}], seconds=90)
    return reply.content if reply.status_code == 200 else _id(api, reply, "snapshot_id")


def _validation_error(api: BrightData, reply: requests.Response, urls: Sequence[str]) -> Exception:
    try:
        body = reply.json()
        field, reason = body["errors"][0]
    except (ValueError, LookupError, TypeError):
        return api.refusal(reply)
    if field != "url":
        return BrightDataError(
            f"Bright Data refused the {api.quote(field)} setting ({api.quote(reason)}); correct it."
        )
    line = body.get("line")
    with suppress(ValueError, TypeError):
        line = json.loads(line)
    url = line.get("url") if isinstance(line, dict) else line
    return InvalidInput(api.quote(reason), str(url) if url in urls else "", _count(body, "index"))


def inputs_hash(urls: Iterable[str], country: str | None) -> str:
    """Identify a job by its inputs, in whatever order and spelling they are echoed."""
    lines = sorted(identity(url) or url for url in urls)
    return short_hash("\n".join([(country or "").upper(), *lines]))


def created_since(api: BrightData, since: float | None) -> tuple[float, list[str]]:
    """Return a time and the snapshots since then, newest first. None is now, by the API's clock."""
    # A day early, because the filter takes dates and their time zone is not documented.
    day = datetime.fromtimestamp((time.time() if since is None else since) - 86_400, UTC).date()
    query = {"dataset_id": DATASET_ID, "from_date": day.isoformat(), "limit": 5000}
    reply = api.send("GET", f"{_ROOT}/snapshots", query=query)
    if since is None:
        since = server_time(reply.headers).timestamp() - _CLOCK_SLACK_SECONDS
    found = []
    for item in [] if reply.status_code in NO_SUCH_CALL else api.json(reply, list):
        with suppress(ValueError, LookupError, TypeError):
            created = datetime.fromisoformat(item["created"])
            found.append((created.replace(tzinfo=created.tzinfo or UTC).timestamp(), item["id"]))
    return since, [name for created, name in sorted(found, reverse=True) if created >= since]


def has_inputs(api: BrightData, snapshot_id: str, wanted: str, country: str | None) -> bool:
    """Was this snapshot triggered with the inputs whose hash is `wanted`?"""
    reply = api.send("GET", f"{_ROOT}/snapshot/{snapshot_id}/input")
    if reply.status_code != 200:
        raise Unavailable(str(api.refusal(reply)))
    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig", "replace"), None)))
    echoed = rows[0].get("country", country) if rows else None
    return inputs_hash((row.get("url") or "" for row in rows), echoed) == wanted


def status(api: BrightData, snapshot_id: str) -> Status:
    reply = api.send("GET", f"{_ROOT}/progress/{snapshot_id}")
    if reply.status_code == 404:  # a new snapshot may not be known everywhere yet
        raise Unavailable(str(api.refusal(reply)))
    body = api.json(reply, dict)
    state, records = body.get("status"), _count(body, "records")
    message = api.quote(body.get("error_message") or body.get("error") or "no reason given")
    errors = _count(body, "errors") or 0
    if state == "ready":
        return Status("ready", records, errors)
    if state in ("canceled", "cancelled"):
        return Status("failed", records, errors, "it was cancelled")
    if state not in ("failed", "error"):
        return Status("running")
    if any(words in message.lower() for words in _EMPTY):
        return Status("ready", records=0)
    if "failed to deliver" in message.lower():  # collected and paid for, so worth a download
        return Status("ready")
    return Status("failed", records, errors, message)


def cancel(api: BrightData, snapshot_id: str) -> None:
    """Stop a job. One that has ended already answers 400, which is as good."""
    with suppress(BrightDataError):
        api.send("POST", f"{_ROOT}/snapshot/{snapshot_id}/cancel")


def deliver(api: BrightData, snapshot_id: str, destination: Destination, prefix: str) -> str:
    """Have a snapshot written below a prefix, and return the delivery's id."""
    target = {
        "type": "s3",
        "bucket": destination.bucket,
        "region": destination.region,
        "directory": prefix.rstrip("/"),
        "credentials": {"role_arn": destination.role_arn, "external_id": destination.external_id},
        "filename": {"template": snapshot_id, "extension": "jsonl"},
    }
    body = {"deliver": target, "compress": True, "batch_size": RECORDS_PER_FILE}
    reply = api.send("POST", f"{_ROOT}/deliver/{snapshot_id}", body=body)
    _check_built(reply)
    return _id(api, reply, "id", "delivery_id")


def is_delivered(api: BrightData, delivery_id: str) -> bool:
    state = api.json(api.send("GET", f"{_ROOT}/delivery/{delivery_id}"), dict).get("status")
    if state in ("failed", "error", "canceled", "cancelled"):
        raise BrightDataError(f"The delivery {delivery_id} ended as {state}.")
    return bool(state == "done")


def count_parts(api: BrightData, snapshot_id: str) -> int:
    """Return 0 if the snapshot can only be downloaded whole."""
    reply = api.send("GET", f"{_ROOT}/snapshot/{snapshot_id}/parts", query=_IN_PARTS)
    _check_built(reply)
    if reply.status_code in NO_SUCH_CALL:
        return 0
    if (parts := _count(api.json(reply, dict), "parts")) is None:
        raise NotReady
    return parts


def download(api: BrightData, snapshot_id: str, part: int | None, file: IO[bytes]) -> None:
    """Stream one part of a snapshot, or with None all of it, into a file."""
    query = _WHOLE if part is None else _IN_PARTS | {"part": part}
    path = f"{_ROOT}/snapshot/{snapshot_id}"
    with api.stream("GET", path, query=query, seconds=_DOWNLOAD_SECONDS) as reply:
        _check_built(reply)
        if reply.status_code != 200:
            raise api.refusal(reply)
        file.writelines(reply.iter_content(2**18))
    file.seek(0)


def _check_built(reply: requests.Response) -> None:
    said = reply.text.lower() if reply.status_code == 400 else ""
    if reply.status_code in (202, 409) or "not ready" in said:
        raise NotReady
    if any(words in said for words in _EMPTY):
        raise Empty


def _id(api: BrightData, reply: requests.Response, *keys: str) -> str:
    body = api.json(reply, dict)
    for key in keys:
        if isinstance(value := body.get(key), str) and value:
            return value
    raise Unavailable(f"Bright Data's answer has no {keys[0]} ({api.quote(reply.text)}).")


def _count(body: dict[str, Any], key: str) -> int | None:
    value = body.get(key)
    return value if isinstance(value, int) else None
