"""Hashes that show whether two pages say the same. Changing one needs a migration."""

import hashlib
import re

import turbohtml

from shared.clean.text import words

_MAX_NOTICE_BYTES = 3000
_MAX_SHOWN_CHARS = 500_000
_VARYING_WORD = re.compile(r"(?<![!-~])[!-.:-~]*+[/-9][!-~]*")  # has a slash or a digit
_LINK_TARGET = re.compile(r"\]\(<?https?://[^\s)]*")


def visible_text(body: str) -> str:
    """Drop link targets, which differ when one page is served at several addresses."""
    return (_LINK_TARGET.sub("]", body) if "]" in body else body).strip()


def fingerprint(body: str) -> str:
    """Hash a page's text, so that its duplicates get the same value."""
    return hashlib.blake2b(visible_text(body).encode(), digest_size=12).hexdigest()


def body_hash(body: str) -> str:
    """Hash a text below its heading, or return "" if it is too long to be a notice."""
    if len(body) > _MAX_NOTICE_BYTES or len(body.encode()) > _MAX_NOTICE_BYTES:
        return ""
    text = visible_text(body)
    below_heading = text.partition("\n")[2] if text.startswith("#") else text
    return hashlib.blake2b(below_heading.strip().encode(), digest_size=6).hexdigest()


def notice_hash(body: str) -> str:
    """The same, without the ids, times and paths that vary in an outage notice."""
    return body_hash(body) and body_hash(_VARYING_WORD.sub("", visible_text(body)))


def shown_hash(html: str, markdown: str) -> str:
    """Hash what a reader sees of a page that was not worth cleaning."""
    bodies = turbohtml.parse(html[:_MAX_SHOWN_CHARS], positions=False).select("body")
    shown = " ".join(body.remove("script, style, template").text for body in bodies)
    return fingerprint(words(shown if html else visible_text(markdown[:_MAX_SHOWN_CHARS])))


def heading_hash(document: bytes) -> str:
    """Hash the words of a document's first line."""
    heading = document[: document.find(b"\n")].decode(errors="replace")
    return hashlib.blake2b(words(visible_text(heading)).encode(), digest_size=4).hexdigest()
