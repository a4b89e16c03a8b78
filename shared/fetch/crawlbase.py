"""Crawlbase's Crawling API: one address a request, with the verdict in the reply's headers."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from string import punctuation
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import requests
import urllib3

from shared.codes import Code
from shared.errors import Finding, SettingsError
from shared.fetch.base import NotBilled, Row, Target, failure, not_a_page, success
from shared.fetch.fetchers import Fetchers
from shared.fetch.http.client import MAX_PAGE_BYTES, PAGE_LIMIT, HttpClient, HttpError, read_body
from shared.fetch.http.reply import Reply, decode, retry_after
from shared.fetch.http.transport import EXACT_PATH, Transport, time_limit
from shared.fetch.per_page import PerPageFetcher
from shared.fetch.secret_values import SecretValues
from shared.fetch.site_files import MAX_FILE_BYTES, is_html
from shared.records.record import code_for_status
from shared.urls import identity

DEFAULT_API_URL = "https://api.crawlbase.com"
MAX_IN_FLIGHT = 8  # of the 20 that a token allows, since sites may run at once

_CONNECT_SECONDS = 10
_REPLY_SECONDS = 120  # the service gives up on a page at 90
_BACK_OFF_SECONDS = (1, 2, 4, 8, 16)  # after a 429 that names no time
_MAX_PAUSE_SECONDS = 30
_BINARY_WITHIN_CHARS = 1024
_TEMPORARY = (302, 303, 307)
_REFUSALS = {
    401: "does not know {name}",
    402: "has no credit left for {name}",
    403: "takes {name} for the wrong kind of token",
}


class Refused(NotBilled):
    """Crawlbase refused the account, so no page can be fetched."""


@dataclass
class Failed(Exception):
    """One request failed, though the account may work."""

    code: Code
    reason: str
    is_billed: bool = False


class Crawlbase:
    """The API, under one token. Safe to share between threads."""

    def __init__(self, secrets: SecretValues, name: str) -> None:
        self._name, self._token = name, secrets.require(name)
        self._url = os.environ.get("CRAWLBASE_API_URL", "").strip().rstrip("/") or DEFAULT_API_URL
        if identity(self._url) is None or "?" in self._url:
            raise SettingsError(f"CRAWLBASE_API_URL must be an address like {DEFAULT_API_URL}.")
        self._transport = Transport(connections=MAX_IN_FLIGHT)
        self._environment: Mapping[str, Any] = requests.Session().merge_environment_settings(
            self._url, {}, True, None, None
        )

    def get(self, path: str, query: dict[str, str], max_bytes: int = MAX_PAGE_BYTES) -> Reply:
        """Make one request. The token is in nothing that it returns, raises or logs."""
        # The HTTP libraries log and quote the address that they are given, so that has no query.
        url, sent = self._url + path, urlencode({"token": self._token, **query}, quote_via=quote)
        headers = {EXACT_PATH: f"{urlsplit(url).path}?{sent}", "Accept-Encoding": "gzip"}
        request = requests.Request("GET", url, headers).prepare()
        timeouts = _CONNECT_SECONDS, _REPLY_SECONDS
        try:
            with (
                time_limit(_REPLY_SECONDS),
                self._transport.send(request, timeout=timeouts, **self._environment) as response,
            ):
                body = read_body(response, max_bytes)
        except (OSError, urllib3.exceptions.HTTPError) as error:
            reason = f"Crawlbase did not answer ({type(error).__name__})"
            may_have_fetched = not isinstance(error, requests.ConnectionError)
            raise Failed(Code.CRAWL_ERROR, reason, may_have_fetched) from None
        told = {k: v.replace(self._token, "[token]") for k, v in response.headers.items()}
        is_cut, body = len(body) > max_bytes, body.replace(self._token.encode(), b"[token]")
        reply = Reply(url, response.status_code, urllib3.HTTPHeaderDict(told), body, is_cut)
        if reply.status in _REFUSALS and not _site_status(reply):
            refusal = _REFUSALS[reply.status].format(name=self._name)
            raise Refused(f"Crawlbase {refusal} (HTTP {reply.status}): check its dashboard.")
        return reply

    def crawl(self, query: dict[str, str], max_bytes: int) -> Reply:
        """Ask for an address, and wait while the token has too many requests under way."""
        for back_off in _BACK_OFF_SECONDS:
            reply = self.get("/", query, max_bytes)
            if reply.status != 429 or _site_status(reply):
                return reply
            if (pause := retry_after(reply.headers) or back_off) > _MAX_PAUSE_SECONDS:
                break
            time.sleep(pause)
        raise Refused(f"Crawlbase keeps limiting {self._name} (HTTP 429): run again later.")


def crawlbase_fetcher(fetchers: Fetchers, token_name: str, *, render: bool) -> PerPageFetcher:
    api, country = Crawlbase(fetchers.accounts.secrets, token_name), fetchers.site.country
    fetch = partial(fetch_page, api, fetchers.http, render=render, country=country)
    return PerPageFetcher(fetchers.store, fetch, MAX_IN_FLIGHT, paid=True, on_row=fetchers.on_row)


def fetch_page(
    api: Crawlbase, http: HttpClient, target: Target, *, render: bool, country: str | None
) -> Row:
    """Fetch one page as a delivery's row. Only a failure of the whole account is raised."""
    query = {"url": target.address}
    query |= {"ajax_wait": "true"} if render else {}
    query |= {"country": country} if country else {}
    try:
        http.wait_for_turn(target.url)
        reply = api.crawl(query, MAX_PAGE_BYTES)
        is_busy, throttle = _site_status(reply) == 429, http.throttle(target.url)
        if is_busy:
            throttle.pause(retry_after(reply.headers))
        throttle.record(answered=not is_busy)
        _check(reply)
    except HttpError as error:
        return failure(target, Code.CRAWL_ERROR, str(error))
    except Failed as error:
        return failure(target, error.code, error.reason) | {"billed": error.is_billed}
    if reply.is_cut:
        return failure(target, Code.PAGE_TOO_BIG, f"larger than {PAGE_LIMIT}")
    text = _text(reply)
    if media_type := _other_type(text, reply.media_type):
        return not_a_page(target, media_type)
    served = quote(reply.headers.get("url", ""), safe=punctuation, encoding="latin-1")
    return success(
        target,
        served if identity(served) else "",
        page_html=text,
        x_robots_tag=reply.headers.get("X-Robots-Tag", ""),
        temporary_redirect=_site_status(reply) in _TEMPORARY,
    )


def fetch_site_file(api: Crawlbase, url: str) -> bytes | None:
    """Get a robots.txt or a sitemap, or None if the site has no such file."""
    try:
        _check(reply := api.crawl({"url": url}, MAX_FILE_BYTES), may_be_empty=True)
    except Failed as error:
        if error.code in (Code.DEAD_PAGE, Code.MOVED_FOR_NOW):
            return None
        raise NotBilled(f"Crawlbase could not fetch it either ({error.reason}).") from None
    return reply.body[:MAX_FILE_BYTES]


def check_token(secrets: SecretValues, name: str, needed_by: str) -> list[Finding]:
    """Ask for the account's usage, which costs nothing. `needed_by` names what uses the token."""
    fix = f"Copy the token from Crawlbase's dashboard, and {secrets.how_to_set(name)}."
    if not secrets.get(name):
        detail = f"There is no {name}, and {needed_by} needs it."
        return [Finding(name, "fault", detail, fix)] if needed_by else []
    try:
        reply = Crawlbase(secrets, name).get("/account", {"product": "crawling-api"})
    except (Refused, SettingsError) as error:
        return [Finding(name, "fault", str(error), fix)]
    except Failed as error:
        return [Finding(name, "unchecked", f"{error.reason}.", "Try again later.")]
    if reply.ok and reply.body.lstrip().startswith(b"{"):
        return [Finding(name, "ok", "Crawlbase accepts the token.")]
    detail = f"Crawlbase did not show the account (HTTP {reply.status})."
    return [Finding(name, "unchecked", detail, "It does so once in five minutes: try again then.")]


def _check(reply: Reply, *, may_be_empty: bool = False) -> None:
    """Raise Failed unless the body is the site's. A failure may have a body that looks like one."""
    verdict, site = _number(reply, "cb_status", "pc_status"), _site_status(reply)
    said = verdict if verdict in (404, 410, 451) else site
    if said in (404, 410) and verdict in (200, said):
        code = Code.MOVED_FOR_NOW if site in _TEMPORARY else Code.DEAD_PAGE
        raise Failed(code, f"HTTP {said}", is_billed=True)
    if verdict == 525 or (verdict, site) == (503, 200):
        raise Failed(Code.CHALLENGE, f"Crawlbase met a bot check (cb_status {verdict})")
    if said >= 400 and said not in (404, 410):
        raise Failed(code_for_status(said), f"HTTP {said}")
    if reply.status == 422:
        raise Failed(Code.BAD_INPUT, "Crawlbase refused the address (HTTP 422)")
    if not reply.ok or verdict != 200:
        reason = f"Crawlbase failed (HTTP {reply.status}, cb_status {verdict or 'missing'})"
        raise Failed(Code.CRAWL_ERROR, reason)
    if not (reply.body or may_be_empty):
        raise Failed(Code.CRAWL_ERROR, "Crawlbase sent an empty page", is_billed=True)


def _site_status(reply: Reply) -> int:
    """Return 0 if the site was not asked. After a redirect, this may be the redirect's status."""
    return _number(reply, "original_status")


def _number(reply: Reply, *headers: str) -> int:
    text = next((reply.headers[name].strip() for name in headers if name in reply.headers), "")
    return int(text) if text.isdecimal() and len(text) <= 3 else 0


def _other_type(text: str, label: str) -> str:
    """Return the media type of what is not a page. The service may label anything as HTML."""
    if text.startswith("%PDF"):
        return "application/pdf"
    if is_html(text):
        return ""
    if label and "html" not in label:
        return label[:80]
    return "application/octet-stream" if "\0" in text[:_BINARY_WITHIN_CHARS] else ""


def _text(reply: Reply) -> str:
    """The service may recode a page to UTF-8, or only label it so."""
    try:
        return reply.body.decode("utf-8-sig")
    except UnicodeDecodeError:
        label = reply.headers.get("Content-Type", "")
        return decode(reply.body, None if "utf-8" in label.lower() else label)
