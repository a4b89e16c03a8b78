"""The direct fetcher: one page over plain HTTP, as a row of a delivery."""

import re
from collections.abc import Callable
from dataclasses import replace

from shared.codes import Code, Reason
from shared.fetch.base import Row, Target, failure, not_a_page, success
from shared.fetch.http.client import PAGE_LIMIT, DeadEnd, HttpClient, HttpError, RequestOptions
from shared.fetch.http.reply import Reply, seconds_until
from shared.fetch.robots import RobotsUnreachable
from shared.records.record import code_for_status
from shared.site.seeds import is_login
from shared.urls import spelling_of

AddressCheck = Callable[[str, str], Reason | None]  # takes an identity and its spelling
OnReply = Callable[[Reply], None]  # is shown each reply on the way
Reader = Callable[[Target, Reply], Row]  # makes the row of a successful reply

MAX_VALIDATOR_CHARS = 200
MIN_LAST_MODIFIED_AGE_SECONDS = 2

_FIELDS = {
    "": "page_html",
    "text/html": "page_html",
    "application/xhtml+xml": "page_html",
    "text/markdown": "markdown",
    "text/x-markdown": "markdown",
}
PAGE = RequestOptions(
    accept="text/html,application/xhtml+xml,*/*;q=0.1",
    wants_body=lambda reply: reply.media_type in _FIELDS,
)


def fetch_page(
    http: HttpClient, refusal: AddressCheck, target: Target, on_reply: OnReply = lambda reply: None
) -> Row:
    """Fetch a page. `refusal` says why a redirect's target may not be requested, if so."""
    return fetch(http, refusal, target, PAGE, _page, on_reply)


def fetch(
    http: HttpClient,
    refusal: AddressCheck,
    target: Target,
    options: RequestOptions,
    read: Reader,
    on_reply: OnReply = lambda reply: None,
) -> Row:
    try:
        row = _fetch(http, refusal, target, options, read, on_reply)
    except DeadEnd as error:
        return failure(target, Code.BAD_INPUT, str(error))
    except (HttpError, RobotsUnreachable) as error:
        return failure(target, Code.CRAWL_ERROR, str(error))
    # A credential in a zipped file, or in UTF-16, shows only now.
    return row | {name: http.login.mask_text(v) for name, v in row.items() if isinstance(v, str)}


def _fetch(
    http: HttpClient,
    refusal: AddressCheck,
    target: Target,
    options: RequestOptions,
    read: Reader,
    on_reply: OnReply,
) -> Row:
    validators = {"If-None-Match": target.etag, "If-Modified-Since": target.last_modified}
    options = replace(
        options, validators={name: value for name, value in validators.items() if value}
    )
    temporary, spelling = False, ""
    for reply in http.hops(target.url, options, target.spelling):
        on_reply(reply)
        temporary |= bool(reply.location) and not reply.is_permanent
        spelling = reply.location_spelling or spelling
        if reply.location and (reason := refusal(reply.location, reply.location_spelling)):
            if reason.code is Code.NOT_A_PAGE:
                return failure(target, reason.code, f"redirects to {reply.location}")
            code = Code.MOVED_FOR_NOW if temporary else Code.MOVED_AWAY
            code = Code.LOCKED if is_login(target.url, reply.location) else code
            return failure(target, code, f"redirects to {reply.location}: {reason}")
    if reply.status == 304 and options.validators and reply.url == target.url:
        if re.search("noindex|none", reply.headers.get("X-Robots-Tag", ""), re.IGNORECASE):
            # noindex only counts with a body.
            whole = replace(target, etag="", last_modified="")
            return _fetch(http, refusal, whole, options, read, on_reply)
        kept = {"etag": target.etag, "last_modified": target.last_modified}
        return success(target, reply.url, not_modified=True, **kept)
    if reply.ok:
        served = replace(reply, url=spelling_of(spelling) or reply.url)
        return read(target, served) | ({"temporary_redirect": True} if temporary else {})
    if reply.is_challenge:
        return failure(target, Code.CHALLENGE, f"HTTP {reply.status}")
    source = "" if reply.url == target.url else f" from {reply.url}"
    code = code_for_status(reply.status)
    if temporary and code is Code.DEAD_PAGE:
        code = Code.MOVED_FOR_NOW
    return failure(target, code, f"HTTP {reply.status}{source}")


def _page(target: Target, reply: Reply) -> Row:
    if reply.media_type not in _FIELDS:
        return not_a_page(target, reply.media_type[:80])
    if reply.is_cut:
        return failure(target, Code.PAGE_TOO_BIG, f"larger than {PAGE_LIMIT}")
    extras: dict[str, str | bool] = {"may_be_cut": _may_be_cut(reply), "charset": reply.charset}
    fields = {name: value for name, value in extras.items() if value} | header_fields(reply)
    return success(target, reply.url, **fields, **{_FIELDS[reply.media_type]: reply.text})


def header_fields(reply: Reply) -> dict[str, str]:
    # Lines for all crawlers go first: once joined, they would read as part of a named crawler's.
    directives = sorted(reply.headers.getlist("X-Robots-Tag"), key=lambda line: ":" in line)
    # Last-Modified has whole seconds, so a very fresh one could hide another edit in that second.
    is_old_enough = seconds_until(reply.headers, "Last-Modified") < -MIN_LAST_MODIFIED_AGE_SECONDS
    fields = {
        "x_robots_tag": ", ".join(directives),
        "etag": _validator(reply, "ETag"),
        "last_modified": _validator(reply, "Last-Modified") if is_old_enough else "",
    }
    return {name: value for name, value in fields.items() if value}


def _may_be_cut(reply: Reply) -> bool:
    """With no length and no chunks, a broken connection looks like the end of the page."""
    is_framed = "Content-Length" in reply.headers or "Transfer-Encoding" in reply.headers
    is_html = _FIELDS[reply.media_type] == "page_html"
    return is_html and not (is_framed or re.search(rb"(?i)</(body|html)>", reply.body))


def _validator(reply: Reply, header: str) -> str:
    value = reply.headers.get(header, "").strip()
    return value if value.isprintable() and len(value) <= MAX_VALIDATOR_CHARS else ""
