"""Undoing Cloudflare's mask on e-mail addresses, which differs at every load of a page."""

import re

from turbohtml import Document

from shared.clean.markup import EMAIL_MASK_ATTRIBUTE, EMAIL_MASK_PATH
from shared.clean.nearby import make_plain

_MASK = re.compile(r"(?:[0-9a-fA-F]{2}){2,1000}")
_MASKED_TARGET = re.compile(rf"\]\([^\s()]{{0,200}}?{EMAIL_MASK_PATH}#({_MASK.pattern})")
_MASKED_LABEL = re.compile(r"\[\\?\[email\sprotected\\?\]\](?=\(mailto:([^\s()?\[\]]+))")


def unmask_elements(document: Document) -> None:
    for link in document.select(f"a[href*='{EMAIL_MASK_PATH}#']"):
        if address := _decode((link.attr("href") or "").partition("#")[2]):
            link.attrs["href"] = f"mailto:{address}"
    for element in document.select(f"[{EMAIL_MASK_ATTRIBUTE}]"):
        if address := _decode(element.attr(EMAIL_MASK_ATTRIBUTE) or ""):
            make_plain(element, address)


def unmask_markdown(markdown: str) -> str:
    """Unmask the links of Markdown that is yet to be sanitized."""
    if EMAIL_MASK_PATH not in markdown:
        return markdown
    markdown = _MASKED_TARGET.sub(lambda match: f"](mailto:{_decode(match[1])}", markdown)
    return _MASKED_LABEL.sub(r"[\1]", markdown)


def _decode(mask: str) -> str:
    """The first byte is a key, with which each later one was XORed."""
    if not _MASK.fullmatch(mask):
        return ""
    key, *masked = bytes.fromhex(mask)
    return bytes(byte ^ key for byte in masked).decode(errors="replace")
