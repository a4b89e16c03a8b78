"""Get a robots.txt or a sitemap through Bright Data, when the site refuses it to us."""

import html
import io
import re
import time
from contextlib import suppress

from shared.codes import Code
from shared.errors import SitekbError
from shared.fetch.brightdata import snapshots
from shared.fetch.brightdata.client import BrightData, BrightDataError
from shared.fetch.brightdata.unlocker import PageFailed, unlock
from shared.fetch.site_files import MAX_FILE_BYTES
from shared.records.deliveries import NotADelivery, read_records
from shared.records.record import Record

# Each wait in multiples of poll_seconds, and its minimum in seconds.
_WAITS = ((1, 0), (1, 0), (2, 1), (2, 2), (3, 4), (3, 8))
_MARKDOWN_ESCAPE = re.compile(r"\\([^\w\s]|_)")
# How a browser shows a text file.
_AS_SHOWN = re.compile(
    r"\s*(?:<!doctype[^>]*>\s*)?<html.*?<body[^>]*>\s*<pre[^>]*>([^<]*)</pre>", re.I | re.S
)


def fetch_site_file(api: BrightData, url: str, poll_seconds: float) -> bytes | None:
    """Return the file, or None if it does not exist. Raise SitekbError if that is not known.

    This is one request, which is free if BrightDataError is raised. Unlike a wave it blocks,
    as a direct request for the file would.
    """
    if api.unlocker_zone:
        try:
            return unlock(api, api.unlocker_zone, url, MAX_FILE_BYTES)[0]
        except PageFailed as failed:
            code, error = str(failed.code), failed.reason
    else:
        record = _scrape(api, url, poll_seconds)
        if not record.error_code:
            return _text(record).encode()
        code, error = record.error_code, record.error
    if code == Code.DEAD_PAGE:
        return None
    kind = BrightDataError if api.unlocker_zone else SitekbError  # an error row may be billed
    raise kind(f"Bright Data could not get {url}: {api.quote(error).rstrip('.')}.")


def _text(record: Record) -> str:
    if not record.html:  # lines and tags may be lost, which the readers of these files allow for
        return _MARKDOWN_ESCAPE.sub(r"\1", record.markdown)
    shown = "<pre" in record.html[:2000] and _AS_SHOWN.match(record.html, 0, MAX_FILE_BYTES)
    return html.unescape(shown[1]) if shown else record.html


def _scrape(api: BrightData, url: str, poll_seconds: float) -> Record:
    rows = snapshots.scrape(api, url)
    if isinstance(rows, str):
        rows = _await_rows(api, rows, poll_seconds)
    with suppress(NotADelivery):
        if isinstance(record := next(read_records(io.BytesIO(rows)), None), Record):
            return record
    raise SitekbError(f"Bright Data gave no answer for {url}; run again later.")


def _await_rows(api: BrightData, snapshot_id: str, poll_seconds: float) -> bytes:
    for polls, least_seconds in _WAITS:
        time.sleep(max(polls * poll_seconds, least_seconds))
        if (state := snapshots.status(api, snapshot_id).state) == "failed":
            return b""
        if state == "ready":
            with suppress(snapshots.NotReady, snapshots.Empty):
                snapshots.download(api, snapshot_id, None, file := io.BytesIO())
                return file.getvalue()
    snapshots.cancel(api, snapshot_id)
    return b""
