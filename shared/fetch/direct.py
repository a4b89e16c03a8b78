"""The direct fetcher: one page over plain HTTP, as a row of a delivery."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from shared.codes import Code, Reason
from shared.fetch.base import Target
from shared.fetch.http.client import MAX_PAGE_BYTES, DeadEnd, HttpClient, HttpError, RequestOptions
from shared.fetch.http.reply import Reply, seconds_until
from shared.fetch.per_page import Row
from shared.fetch.robots import RobotsUnreachable
from shared.records.record import code_for_status
from shared.site.seeds import is_detour

Refusal = Callable[[str], Reason | None]

MAX_VALIDATOR_CHARS = 200
SETTLED_SECONDS = 2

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


def fetch_page(web: HttpClient, refusal: Refusal, target: Target) -> Row:
    """Fetch a page. `refusal` says why a redirect's target may not be requested, if so."""
    try:
        return _fetch(web, refusal, target)
    except DeadEnd as error:
        return failure(target, Code.BAD_INPUT, str(error))
    except (HttpError, RobotsUnreachable) as error:
        return failure(target, Code.CRAWL_ERROR, str(error))


def failure(target: Target, code: Code, reason: str) -> Row:
    return {"input": {"url": target.url}, "error": reason, "error_code": code.value}


def success(target: Target, served: str, **fields: str | bool) -> Row:
    """`served` is empty if the fetcher cannot tell whether it was redirected."""
    return {
        "input": {"url": target.url},
        "url": target.url,
        "final_url": served,
        "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
        **fields,
    }


def _fetch(web: HttpClient, refusal: Refusal, target: Target) -> Row:
    validators = {"If-None-Match": target.etag, "If-Modified-Since": target.last_modified}
    ask = replace(PAGE, validators={name: value for name, value in validators.items() if value})
    permanent = True
    for reply in web.hops(target.url, ask):
        permanent = permanent and reply.is_permanent
        if reply.location and (reason := refusal(reply.location)):
            moved = permanent and not is_detour(target.url, reply.location)
            code = Code.MOVED_AWAY if moved else Code.BLOCKED
            return failure(target, code, f"redirects to {reply.location}: {reason}")
    if reply.status == 304 and ask.validators and reply.url == target.url:
        if _may_say_noindex(reply):
            return _fetch(web, refusal, Target(target.url))  # noindex acts only on good content
        kept = {"etag": target.etag, "last_modified": target.last_modified}
        return success(target, reply.url, not_modified=True, **kept)
    if not reply.ok:
        return _http_failure(target, reply)
    return _page(target, reply)


def _may_say_noindex(reply: Reply) -> bool:
    directives = reply.headers.get("X-Robots-Tag", "").lower()
    return "noindex" in directives or "none" in directives


def _http_failure(target: Target, reply: Reply) -> Row:
    if reply.is_challenge:
        return failure(target, Code.BLOCKED, f"HTTP {reply.status} with a bot check")
    source = "" if reply.url == target.url else f" from {reply.url}"
    return failure(target, code_for_status(reply.status), f"HTTP {reply.status}{source}")


def _page(target: Target, reply: Reply) -> Row:
    if reply.media_type not in _FIELDS:
        return failure(target, Code.NOT_A_PAGE, f"served as {reply.media_type[:80]}, not a page")
    if reply.is_cut:
        return failure(target, Code.PAGE_TOO_BIG, f"larger than {MAX_PAGE_BYTES // 2**20} MB")
    # Lines for all crawlers go first: once joined, they would read as part of a named crawler's.
    directives = sorted(reply.headers.getlist("X-Robots-Tag"), key=lambda line: ":" in line)
    # A date counts in seconds, so a second edit within the same one would be missed for ever.
    is_settled = seconds_until(reply.headers, "Last-Modified") < -SETTLED_SECONDS
    extras = {
        "x_robots_tag": ", ".join(directives),
        "etag": _validator(reply, "ETag"),
        "last_modified": _validator(reply, "Last-Modified") if is_settled else "",
    }
    fields = {name: value for name, value in extras.items() if value}
    return success(target, reply.url, **fields, **{_FIELDS[reply.media_type]: reply.text})


def _validator(reply: Reply, header: str) -> str:
    value = reply.headers.get(header, "").strip()
    return value if value.isprintable() and len(value) <= MAX_VALIDATOR_CHARS else ""
