"""Getting the files that a site writes for crawlers, from the site or through a paid service."""

import re
import zlib
from collections.abc import Callable

import turbohtml

from shared.errors import SitekbError
from shared.fetch.http.reply import decode, is_challenge
from shared.records.memory import limit_of

# Gets a blocked file through a service: None if it does not exist, SitekbError if it cannot.
Unblock = Callable[[str], bytes | None]

MAX_FILE_BYTES, _ = limit_of(50, copies=32)  # the sitemap protocol's limit

_HTML = re.compile(
    r"\s*+(<\?xml[^>]*>\s*+)?(<!--.{0,2000}?-->\s*+)*+<(!doctype html|html|head|body|pre)\b",
    re.IGNORECASE | re.DOTALL,
)
_LINE_END = re.compile(r"<br\b|</(p|div|li|td|pre)>", re.IGNORECASE)


def file_text(body: bytes) -> str:
    """Return a file's text. A gzipped one is unpacked up to MAX_FILE_BYTES, even if cut short."""
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, MAX_FILE_BYTES)
        except zlib.error:
            return ""
    return decode(body)


def is_html(text: str) -> bool:
    return bool(_HTML.match(text))


def unwrap(text: str) -> str:
    """Return a file without the page that a browser or a careless server has put around it."""
    if not is_html(text) or "<loc>" in text:
        return text
    document = turbohtml.parse(_LINE_END.sub(r"\n\g<0>", text), positions=False)
    return "".join(body.text for body in document.select("body"))


def unblocked_text(unblock: Unblock, url: str) -> str | None:
    if (body := unblock(url)) is None:
        return None
    if is_challenge(body):
        raise SitekbError("The paid fetch got a bot check too.")
    return unwrap(file_text(body))
