"""Hashes that show whether two pages say the same. They are stored, so they must not change."""

import hashlib
import re

from shared.clean.text import words

_MAX_NOTICE_BYTES = 3000
_VARYING_WORD = re.compile(r"(?<![!-~])[!-.:-~]*+[/-9][!-~]*")  # has a slash or a digit
_LINK_TARGET = re.compile(r"\]\(<?https?://[^\s)]*")


def visible_text(body: str) -> str:
    """Drop link targets, which differ when one page is served at several addresses."""
    return _LINK_TARGET.sub("]", body).strip()


def fingerprint(body: str) -> str:
    """Hash a page's text, so that its duplicates get the same value."""
    return hashlib.blake2b(visible_text(body).encode(), digest_size=12).hexdigest()


def notice_hash(body: str) -> str:
    """Hash a short text without the ids, times and paths that vary in an outage notice, or ""."""
    if len(body) > _MAX_NOTICE_BYTES or len(body.encode()) > _MAX_NOTICE_BYTES:
        return ""
    text = visible_text(body)
    heading = text.partition("\n")[0] if text.startswith("#") else ""
    stable = _VARYING_WORD.sub("", text)
    return hashlib.blake2b(f"{heading}\n{stable}".encode(), digest_size=6).hexdigest()


def heading_hash(document: bytes) -> str:
    """Hash the words of a document's first line."""
    heading = document[: document.find(b"\n")].decode(errors="replace")
    return hashlib.blake2b(words(visible_text(heading)).encode(), digest_size=4).hexdigest()
