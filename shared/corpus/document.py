"""A document and its metadata sidecar, byte for byte as the Knowledge Base reads them."""

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

# On S3 Vectors, Bedrock drops a document whose sidecar is larger, and reports no failure.
MAX_SIDECAR_BYTES = 1024

MAX_SECTION_CHARS = 40
_TITLE_CHARS_BESIDE_CUT_URL = 20
_SOURCE_LINE = "\nSource: "
_DATE = re.compile(rb'"scraped_date":(\d+)')


@dataclass(frozen=True, slots=True)
class DocumentFiles:
    document: bytes
    sidecar: bytes
    linked_data: bytes = field(default=b"", compare=False)  # kept only in a version

    def digest(self) -> str:
        """Hash all that would be written except the date, which only records a change."""
        content = _DATE.sub(b"", self.sidecar) + self.document
        return hashlib.blake2b(content, digest_size=12).hexdigest()

    def version_name(self) -> str:
        date = _DATE.search(self.sidecar)
        return f"{date[1].decode() if date else 0}-{self.digest()}"


def lay_out(
    text: str, *, url: str, title: str, section: str, date: int, attributes: Mapping[str, Any]
) -> DocumentFiles:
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
    return DocumentFiles(text.encode(), fitted)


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
