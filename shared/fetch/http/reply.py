"""What a web server answered, and what that means."""

import codecs
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from urllib3 import HTTPHeaderDict
from w3lib.encoding import html_body_declared_encoding, html_to_unicode

_CHALLENGE = re.compile(
    rb"<title>\s*(just a moment|attention required|access denied|checking your browser"
    rb"|pardon our interruption|are you a (robot|human)|human verification|ddos-guard"
    rb"|(vercel )?security check)"
    rb"|_cf_chl_opt|captcha-delivery\.com|px-captcha|incapsula incident|sgcaptcha"
    rb"|enable javascript and cookies to continue",
    re.IGNORECASE,
)
_CHALLENGE_WITHIN_BYTES = 64 * 1024
_FOR_EVER_SECONDS = 1e9


@dataclass(frozen=True)
class Reply:
    url: str
    status: int
    headers: HTTPHeaderDict
    body: bytes = b""
    is_cut: bool = False  # the body is longer than was asked for
    location: str = ""  # the identity of a redirect's target
    location_spelling: str = ""  # that target as it would be requested

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_permanent(self) -> bool:
        return self.status in (301, 308)

    @property
    def media_type(self) -> str:
        return re.split("[;,]", self.headers.get("Content-Type", ""))[0].strip().lower()

    @property
    def text(self) -> str:
        return decode(self.body, self.headers.get("Content-Type"))

    @property
    def charset(self) -> str:
        """The character set that `text` was read in, unless the page declares it or it is UTF-8."""
        used = html_to_unicode(self.headers.get("Content-Type"), self.body)[0]
        used = codecs.lookup(used).name
        return "" if used == (html_body_declared_encoding(self.body) or "utf-8") else used

    @property
    def is_challenge(self) -> bool:
        flagged = "cf-mitigated" in self.headers or "x-amzn-waf-action" in self.headers
        return flagged or is_challenge(self.body)

    @property
    def withholds_file(self) -> bool:
        """Is a robots.txt or sitemap kept from crawlers, as opposed to missing?"""
        is_missing_in_s3 = b"<Code>AccessDenied</Code>" in self.body
        return self.is_challenge or (self.status in (401, 403) and not is_missing_in_s3)


def _header_date(headers: Mapping[str, str], name: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(headers.get(name, ""))
    except (ValueError, OverflowError):
        return None
    return date.replace(tzinfo=date.tzinfo or UTC)


def server_time(headers: Mapping[str, str]) -> datetime:
    """Return the time by the server's clock, which ours need not agree with."""
    return _header_date(headers, "Date") or datetime.now(UTC)


def seconds_until(headers: Mapping[str, str], name: str) -> float:
    """Return how far ahead a header's date lies, or 0 if it has none."""
    date = _header_date(headers, name)
    return (date - server_time(headers)).total_seconds() if date else 0


def retry_after(headers: Mapping[str, str]) -> float:
    with suppress(ValueError):
        return min(max(0.0, float(headers.get("Retry-After", ""))), _FOR_EVER_SECONDS)
    return max(0.0, seconds_until(headers, "Retry-After"))


def decode(body: bytes, content_type: str | None = None) -> str:
    """Decode by the byte order mark, the header or the text's own declaration, else as UTF-8."""
    return html_to_unicode(content_type, body)[1]


def is_challenge(body: bytes) -> bool:
    """Is this a bot check? Only for bodies that should not be pages: a page may quote one."""
    start = body[:_CHALLENGE_WITHIN_BYTES]
    return bool(re.search(rb"(?i)<(html|title|body)\b", start) and _CHALLENGE.search(start))
