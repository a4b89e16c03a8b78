"""Get a robots.txt or a sitemap through Bright Data, when the site refuses it to us."""

import html
import io
import re
import time
from contextlib import suppress

from shared.errors import SitekbError
from shared.fetch import snapshots
from shared.fetch.brightdata import BrightData
from shared.fetch.deliveries import NotADelivery, read_records
from shared.fetch.record import Code, Record
from shared.fetch.unlocker import unlock

_MAX_BYTES = 50 * 2**20  # a sitemap's limit
_WAITS = (1, 1, 2, 2, 3, 3)  # multiples of poll_seconds
# How a browser shows a text file.
_AS_SHOWN = re.compile(
    r"\s*(?:<!doctype[^>]*>\s*)?<html.*?<body[^>]*>\s*<pre[^>]*>([^<]*)</pre>", re.I | re.S
)


def fetch_file(api: BrightData, url: str, poll_seconds: float) -> bytes | None:
    """Return the file, or None if it does not exist. Raise SitekbError if that is not known.

    This is one paid request. Unlike a wave it blocks, as a direct request for the file would.
    """
    if api.unlocker_zone:
        file = unlock(api, api.unlocker_zone, url, _MAX_BYTES)
        body, code, error = file.body, str(file.code or ""), file.error
    else:
        record = _scrape(api, url, poll_seconds)
        # Only page_html keeps the lines and tags that the file's meaning depends on.
        shown = (
            _AS_SHOWN.match(record.html, 0, _MAX_BYTES) if "<pre" in record.html[:2000] else None
        )
        body = (html.unescape(shown[1]) if shown else record.html).encode()
        code, error = record.error_code, record.error
        if record.markdown and not record.html:
            code, error = code or Code.BAD_INPUT, error or "it came back as Markdown only"
    if code == Code.DEAD_PAGE:
        return None
    if code:
        raise SitekbError(f"Bright Data could not get {url}: {api.quote(error).rstrip('.')}.")
    return body


def _scrape(api: BrightData, url: str, poll_seconds: float) -> Record:
    rows = snapshots.scrape(api, url)
    if isinstance(rows, str):
        rows = _await_rows(api, rows, poll_seconds)
    with suppress(NotADelivery):
        if isinstance(record := next(read_records(io.BytesIO(rows)), None), Record):
            return record
    raise SitekbError(f"Bright Data gave no answer for {url}; run again later.")


def _await_rows(api: BrightData, snapshot_id: str, poll_seconds: float) -> bytes:
    for wait in _WAITS:
        time.sleep(wait * poll_seconds)
        if (state := snapshots.status(api, snapshot_id).state) == "failed":
            return b""
        if state == "ready":
            with suppress(snapshots.NotReady, snapshots.Empty):
                snapshots.download(api, snapshot_id, None, file := io.BytesIO())
                return file.getvalue()
    snapshots.cancel(api, snapshot_id)
    return b""
