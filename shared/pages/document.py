"""A document and its metadata sidecar, byte for byte as the Knowledge Base reads them."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from shared.pages.text import words

# On S3 Vectors, Bedrock drops a document whose sidecar is larger, and reports no failure.
MAX_SIDECAR_BYTES = 1024

MAX_SECTION_CHARS = 40
_TITLE_CHARS_BESIDE_CUT_URL = 20
_MAX_NOTICE_BYTES = 3000
_SOURCE_LINE = "\nSource: "
_DATE = re.compile(rb'"scraped_date":\d+')
_VARYING_WORD = re.compile(r"(?<![!-~])[!-.:-~]*+[/-9][!-~]*")  # has a slash or a digit
_LINK_TARGET = re.compile(r"\]\(<?https?://[^\s)]*")


@dataclass(frozen=True, slots=True)
class Pair:
    document: bytes
    sidecar: bytes

    def digest(self) -> str:
        """Hash all that would be written except the date, which only records a change."""
        content = _DATE.sub(b"", self.sidecar) + self.document
        return hashlib.blake2b(content, digest_size=12).hexdigest()


def render(
    text: str, *, url: str, title: str, section: str, date: int, attributes: Mapping[str, Any]
) -> Pair:
    """Lay out a page so that its sidecar fits: the title gives way first, then the address."""

    def sidecar(url: str, title: str) -> bytes:
        # The typed form costs 70 bytes, so only embedded attributes use it.
        embedded = {"title": title, "section": section[:MAX_SECTION_CHARS]}
        content: dict[str, Any] = {"source_url": url}
        content |= {name: _embedded(value) for name, value in embedded.items()}
        content |= {**attributes, "scraped_date": date}
        wrapped = {"metadataAttributes": content}
        return json.dumps(wrapped, ensure_ascii=False, separators=(",", ":")).encode()

    text = text.rstrip("\n") + "\n"
    fitted = _fit(title, lambda title: sidecar(url, title))
    if is_cut := len(fitted) > MAX_SIDECAR_BYTES:
        fitted = _fit(url, lambda url: sidecar(url, title[:_TITLE_CHARS_BESIDE_CUT_URL]))
    if is_cut or full_url(url, text) != url:  # a page's own last line must not pass for ours
        text += f"{_SOURCE_LINE}{url}\n"
    return Pair(text.encode(), fitted)


def _embedded(value: str) -> dict[str, Any]:
    return {"value": {"type": "STRING", "stringValue": value}, "includeForEmbedding": True}


def _fit(value: str, build: Callable[[str], bytes]) -> bytes:
    """Build with the longest start of `value` that fits, or with its first character."""
    value = value[:MAX_SIDECAR_BYTES]
    while (excess := len(built := build(value)) - MAX_SIDECAR_BYTES) > 0 and len(value) > 1:
        value = value[: max(1, len(value) - 1 - excess // 6)]  # a character is 1 to 6 bytes
    return built


def read_sidecar(data: bytes) -> dict[str, Any] | None:
    """Return a sidecar's attributes as plain values, or None if sitekb did not write it."""
    try:
        attributes = {
            name: value["value"]["stringValue"] if isinstance(value, dict) else value
            for name, value in json.loads(data)["metadataAttributes"].items()
        }
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    kinds = {"source_url": str, "title": str, "section": str, "site": str, "scraped_date": int}
    if all(isinstance(attributes.get(name), kind) for name, kind in kinds.items()):
        return attributes
    return None


def full_url(source_url: str, text: str) -> str:
    """Return a page's whole address, given its sidecar's and its document."""
    _, found, rest = text.rpartition(_SOURCE_LINE)
    url = rest.removesuffix("\n")
    return url if found and url.startswith(source_url) and len(url.split()) == 1 else source_url


def visible_text(body: str) -> str:
    """Drop link targets, which differ when one page is served at several addresses."""
    return _LINK_TARGET.sub("]", body).strip()


def fingerprint(body: str) -> str:
    """Hash a page's text, so that its duplicates get the same value."""
    return hashlib.blake2b(visible_text(body).encode(), digest_size=12).hexdigest()


def gist(body: str) -> str:
    """Hash a short text without the ids, times and paths that vary in a notice. Else ""."""
    if len(body) > _MAX_NOTICE_BYTES or len(body.encode()) > _MAX_NOTICE_BYTES:
        return ""
    text = visible_text(body)
    heading = text.partition("\n")[0] if text.startswith("#") else ""
    steady = _VARYING_WORD.sub("", text)
    return hashlib.blake2b(f"{heading}\n{steady}".encode(), digest_size=6).hexdigest()


def heading_hash(document: bytes) -> str:
    """Hash the words of a document's first line."""
    heading = document[: document.find(b"\n")].decode(errors="replace")
    return hashlib.blake2b(words(visible_text(heading)).encode(), digest_size=4).hexdigest()
