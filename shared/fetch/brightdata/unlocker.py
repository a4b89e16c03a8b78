"""Web Unlocker and SERP: one address a request, with failures that arrive as HTTP 200."""

import json
import re
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from urllib.parse import parse_qsl, urlencode

import requests

from shared.clean.files.convert import MAX_FILE_BYTES
from shared.codes import Code, Reason
from shared.fetch.base import Row, Target, failure, not_a_page, success
from shared.fetch.brightdata.client import (
    BrightData,
    BrightDataError,
    Throttled,
    Unavailable,
    is_from_unlocker,
)
from shared.fetch.files import file_row
from shared.fetch.http.client import MAX_PAGE_BYTES, PAGE_LIMIT, HttpClient, HttpError, read_body
from shared.fetch.http.reply import decode, retry_after
from shared.records.record import code_for_status
from shared.site.settings import Site
from shared.urls import identity

MAX_IN_FLIGHT = 8
HIDDEN_LINK = "https://www.google.com/goto?"  # only a request for it shows where it leads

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


@dataclass
class PageFailed(Exception):
    """One address could not be fetched, though the account works."""

    code: Code
    reason: str
    wait_seconds: float = 0  # that the site has asked for


def unlock_page(
    api: BrightData, http: HttpClient, target: Target, *, render: bool, country: str | None
) -> Row:
    """Fetch one page as a delivery's row. Only a failure of the whole account is raised."""
    options = {"render": "true"} if render else {}
    options |= {"country": country.lower()} if country else {}
    try:
        body, headers = _in_turn(api, http, target, MAX_PAGE_BYTES, options)
    except PageFailed as error:
        return failure(target, error.code, error.reason)
    content_type = headers.get("Content-Type", "")
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type not in _PAGE_TYPES or body.startswith(b"%PDF"):
        kind = "application/pdf" if media_type in _PAGE_TYPES else api.quote(media_type)
        return not_a_page(target, kind)
    served = identity(headers.get("x-unblocker-redirected-to", "")) or ""
    robots_tag = headers.get("X-Robots-Tag", "")
    return success(target, served, page_html=decode(body, content_type), x_robots_tag=robots_tag)


def unlock_file(
    api: BrightData,
    http: HttpClient,
    refusal: Callable[[str], Reason | None],
    site: Site,
    target: Target,
) -> Row:
    """The same for a linked file."""
    options = {"country": site.country.lower()} if site.country else {}
    try:
        body, headers = _in_turn(api, http, target, MAX_FILE_BYTES, options)
    except PageFailed as error:
        code = Code.FILE_TOO_BIG if error.code is Code.PAGE_TOO_BIG else error.code
        return failure(target, code, error.reason)
    served = identity(headers.get("x-unblocker-redirected-to", ""))
    if served and (reason := refusal(served)):
        return failure(target, Code.NOT_A_PAGE, f"redirects to {served}: {reason}")
    row = file_row(target, body, headers, site.files)
    return row | {"x_robots_tag": headers.get("X-Robots-Tag", "")}


def _in_turn(
    api: BrightData, http: HttpClient, target: Target, max_bytes: int, options: dict[str, str]
) -> tuple[bytes, Mapping[str, str]]:
    """Unlock an address at the pace that its site asks for, or raise PageFailed."""
    throttle, wait_for_turn = http.throttle(target.url), partial(http.wait_for_turn, target.url)
    try:
        answer = unlock(api, api.unlocker_zone, target.address, max_bytes, wait_for_turn, **options)
    except HttpError as error:
        raise PageFailed(Code.CRAWL_ERROR, str(error)) from None
    except PageFailed as error:
        throttle.pause(error.wait_seconds)
        throttle.record(answered=not error.wait_seconds)
        raise
    throttle.record(answered=True)
    return answer


def search_web(api: BrightData, question: str, limit: int) -> list[str]:
    """Return the addresses of a web search's best results."""
    # Without hl and gl the search tends to meet a captcha.
    query = urlencode({"q": question, "hl": "en", "gl": "us", "brd_json": 1}, errors="replace")
    try:
        body, _ = unlock(api, api.serp_zone, f"https://www.google.com/search?{query}")
        links = [result.get("link") for result in json.loads(body).get("organic") or []]
    except PageFailed as error:
        raise BrightDataError(f"The web search failed: {error.reason.rstrip('.')}.") from None
    except (ValueError, AttributeError, TypeError):
        raise BrightDataError(
            f"The zone {api.serp_zone!r} gave no search results; "
            "check that BRIGHTDATA_SERP_ZONE names a SERP zone."
        ) from None
    addresses = (_result_address(link) for link in links if isinstance(link, str))
    return list(dict.fromkeys(filter(identity, addresses)))[:limit]


def _result_address(link: str) -> str:
    """Google sometimes gives its own redirect, with the page's address or a token in its place."""
    if not link.startswith(("/goto?", "/url?")):
        return link
    query = link.partition("?")[2]
    plain = (value for name, value in parse_qsl(query) if name in ("url", "q") and identity(value))
    return next(plain, HIDDEN_LINK + query)


def unlock(
    api: BrightData,
    zone: str,
    url: str,
    max_bytes: int = MAX_PAGE_BYTES,
    wait_for_turn: Callable[[], None] = lambda: None,
    /,
    **options: str,
) -> tuple[bytes, Mapping[str, str]]:
    """Return the site's body and headers, or raise PageFailed."""
    request = {"zone": zone, "url": url, "format": "raw", **options}
    try:
        with _IN_FLIGHT:
            reply, body = _send(api, request, max_bytes, wait_for_turn)
    except Unavailable as error:
        raise PageFailed(Code.CRAWL_ERROR, str(error)) from None
    if len(body) > max_bytes:
        limit = PAGE_LIMIT if max_bytes == MAX_PAGE_BYTES else f"{max_bytes >> 20} MB"
        raise PageFailed(Code.PAGE_TOO_BIG, f"larger than {limit}")
    if not body and not is_from_unlocker(reply):
        raise BrightDataError(
            f"Bright Data sent an empty answer; check the token and the zone {zone!r}."
        )
    return body, reply.headers


def _send(
    api: BrightData, request: dict[str, str], max_bytes: int, wait_for_turn: Callable[[], None]
) -> tuple[requests.Response, bytes]:
    """Send a request once the latest 429 to any thread has been waited out."""
    for _ in range(_MAX_THROTTLES):
        while (pause := _pause_seconds(api)) > 0:
            time.sleep(pause)
        wait_for_turn()
        with (
            suppress(Throttled),
            api.stream("POST", "/request", body=request, seconds=_TIMEOUT_SECONDS) as reply,
        ):
            if not is_from_unlocker(reply) and reply.status_code != 200:
                raise _refusal(api, reply, request["zone"])
            _check_outcome(api, reply)
            return reply, read_body(reply, max_bytes)
    raise BrightDataError(_KEEPS_LIMITING)


def _pause_seconds(api: BrightData) -> float:
    throttles = api.recent_throttles()
    backoff = min(2 ** len(throttles), 32)
    until = max((at + (asked or backoff) for at, asked in throttles), default=0)
    if len(throttles) >= _MAX_THROTTLES or until - time.monotonic() > _MAX_PAUSE_SECONDS:
        raise BrightDataError(_KEEPS_LIMITING)
    return until - time.monotonic()


def _refusal(api: BrightData, reply: requests.Response, zone: str) -> Exception:
    said = api.quote(reply.text)
    if reply.status_code == 400 and re.search(r"zone\b.*not found", said):
        return BrightDataError(
            f"Bright Data has no zone {zone!r}; use a zone's name from its control panel."
        )
    if reply.status_code == 400 and "validation" in reply.text and "url" in reply.text:
        return PageFailed(Code.BAD_INPUT, f"Bright Data refused the address: {said}")
    return api.refusal(reply)  # this status is the API's own, and says nothing about the page


def _check_outcome(api: BrightData, reply: requests.Response) -> None:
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
        raise PageFailed(outcome, f"Web Unlocker failed ({said})")
    text = headers.get("x-brd-status-code", "")
    if (status := int(text) if text.isdecimal() else reply.status_code) >= 300:
        wait = retry_after(headers) if status in (429, 503) else 0
        raise PageFailed(code_for_status(status), f"HTTP {status}", wait)
