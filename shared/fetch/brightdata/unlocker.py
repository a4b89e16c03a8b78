"""Web Unlocker and SERP: one address a request, with failures that arrive as HTTP 200."""

import json
import re
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlencode

import requests

from shared.codes import Code
from shared.errors import SettingsError
from shared.fetch.base import Target
from shared.fetch.brightdata.client import (
    BrightData,
    BrightDataError,
    Throttled,
    Unavailable,
    is_from_unlocker,
)
from shared.fetch.direct import failure, success
from shared.fetch.http.reply import decode
from shared.fetch.per_page import Row
from shared.records.record import code_for_status
from shared.urls import identity

MAX_BODY_BYTES = 16 * 2**20
MAX_IN_FLIGHT = 8

_TIMEOUT_SECONDS = 180
# 429s in five minutes, over all threads. Those in flight can add one each, which makes 17 of the
# 25 that get an address blocked.
_MAX_THROTTLES = 10
_IN_FLIGHT = threading.BoundedSemaphore(MAX_IN_FLIGHT)
_MAX_PAUSE_SECONDS = 60
_KEEPS_LIMITING = (
    "Bright Data keeps limiting this account (HTTP 429), and asking on would get this address "
    "blocked; run again later."
)
_FUTILE = ("premium", "feature_not_active", "ub_bad_endpoint_robots")
_ACCOUNT_FAILURE = re.compile(r"client_10(0\d\d|100)")
_PAGE_TYPES = ("", "text/html", "application/xhtml+xml")


@dataclass(frozen=True)
class Unlocked:
    """What the site answered, or with a `code`, why that is of no use."""

    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    code: Code | None = None
    error: str = ""


def unlock_page(api: BrightData, target: Target, *, render: bool, country: str | None) -> Row:
    """Fetch one page as a delivery's row. Only a failure of the whole account is raised."""
    if not api.unlocker_zone:
        raise SettingsError("Web Unlocker needs a zone: set BRIGHTDATA_UNLOCKER_ZONE to its name.")
    options = {"render": "true"} if render else {}
    options |= {"country": country.lower()} if country else {}
    page = unlock(api, api.unlocker_zone, target.url, MAX_BODY_BYTES, **options)
    if page.code:
        return failure(target, page.code, page.error)
    content_type = page.headers.get("Content-Type", "")
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type not in _PAGE_TYPES or page.body.startswith(b"%PDF"):
        kind = "application/pdf" if media_type in _PAGE_TYPES else api.quote(media_type)
        return failure(target, Code.NOT_A_PAGE, f"served as {kind}, not a page")
    return success(
        target,
        identity(page.headers.get("x-unblocker-redirected-to", "")) or "",
        page_html=decode(page.body, content_type),
        x_robots_tag=page.headers.get("X-Robots-Tag", ""),
    )


def search_web(api: BrightData, question: str, limit: int) -> list[str]:
    """Return the addresses of a web search's best results."""
    if not api.serp_zone:
        raise SettingsError("A web search needs a SERP zone: set BRIGHTDATA_SERP_ZONE to its name.")
    # Without hl and gl the search tends to meet a captcha.
    query = urlencode({"q": question, "hl": "en", "gl": "us", "brd_json": 1}, errors="replace")
    page = unlock(api, api.serp_zone, f"https://www.google.com/search?{query}")
    if page.code:
        raise BrightDataError(f"The web search failed: {page.error.rstrip('.')}.")
    try:
        links = [result.get("link") for result in json.loads(page.body).get("organic") or []]
    except (ValueError, AttributeError, TypeError):
        raise BrightDataError(
            f"The zone {api.serp_zone!r} gave no search results; "
            "check that BRIGHTDATA_SERP_ZONE names a SERP zone."
        ) from None
    usable = (link for link in links if isinstance(link, str) and identity(link))
    return list(dict.fromkeys(usable))[:limit]


def unlock(
    api: BrightData, zone: str, url: str, max_bytes: int = MAX_BODY_BYTES, **options: str
) -> Unlocked:
    request = {"zone": zone, "url": url, "format": "raw", **options}
    try:
        with _IN_FLIGHT, api.reading(), _send(api, request) as reply:
            if not is_from_unlocker(reply) and reply.status_code != 200:
                return _refused(api, reply, zone)
            return _unlocker_failure(api, reply) or _read(reply, zone, max_bytes)
    except Unavailable as error:
        return Unlocked(code=Code.CRAWL_ERROR, error=str(error))


def _send(api: BrightData, request: dict[str, str]) -> requests.Response:
    """Send a request once the latest 429 to any thread has been waited out."""
    for _ in range(_MAX_THROTTLES):
        while (pause := _pause_seconds(api)) > 0:
            time.sleep(pause)
        with suppress(Throttled):
            return api.send(
                "POST", "/request", body=request, stream=True, timeout_seconds=_TIMEOUT_SECONDS
            )
    raise BrightDataError(_KEEPS_LIMITING)


def _pause_seconds(api: BrightData) -> float:
    throttles = api.recent_throttles()
    backoff = min(2 ** len(throttles), 32)
    until = max((at + (asked or backoff) for at, asked in throttles), default=0)
    if len(throttles) >= _MAX_THROTTLES or until - time.monotonic() > _MAX_PAUSE_SECONDS:
        raise BrightDataError(_KEEPS_LIMITING)
    return until - time.monotonic()


def _refused(api: BrightData, reply: requests.Response, zone: str) -> Unlocked:
    said = api.quote(reply.text)
    if reply.status_code == 400 and re.search(r"zone\b.*not found", said):
        raise BrightDataError(
            f"Bright Data has no zone {zone!r}; use a zone's name from its control panel."
        )
    if reply.status_code == 400 and "validation" in reply.text and "url" in reply.text:
        return Unlocked(code=Code.BAD_INPUT, error=f"Bright Data refused the address: {said}")
    raise api.refusal(reply)  # this status is the API's own, and says nothing about the page


def _unlocker_failure(api: BrightData, reply: requests.Response) -> Unlocked | None:
    headers = reply.headers
    code = headers.get("x-brd-error-code") or headers.get("x-brd-err-code") or ""
    message = headers.get("x-brd-error") or headers.get("x-brd-err-msg") or ""
    said = api.quote(": ".join(filter(None, [code, message])))
    if _ACCOUNT_FAILURE.fullmatch(code):
        raise BrightDataError(
            f"Bright Data refused the account ({said}); check the zone's usage limit and the "
            "balance in its control panel."
        )
    if said or "x-brd-error" in headers:  # then even a 404 is not the site's
        outcome = Code.BAD_INPUT if code in _FUTILE else Code.CRAWL_ERROR
        return Unlocked(code=outcome, error=f"Web Unlocker failed ({said})")
    text = headers.get("x-brd-status-code", "")
    if (status := int(text) if text.isdecimal() else reply.status_code) >= 300:
        return Unlocked(code=code_for_status(status), error=f"HTTP {status}")
    return None


def _read(reply: requests.Response, zone: str, max_bytes: int) -> Unlocked:
    body = bytearray()
    for chunk in reply.iter_content(2**16):
        body += chunk
        if len(body) > max_bytes:
            return Unlocked(code=Code.PAGE_TOO_BIG, error=f"larger than {max_bytes >> 20} MB")
    if not body and not is_from_unlocker(reply):
        raise BrightDataError(
            f"Bright Data sent an empty answer; check the token and the zone {zone!r}."
        )
    return Unlocked(bytes(body), reply.headers)
