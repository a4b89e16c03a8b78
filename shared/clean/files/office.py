"""Office and OpenDocument files, without what their authors keep out of sight."""

import io
import re
import zipfile
import zlib
from html import unescape
from typing import Any
from xml.etree import ElementTree

import anydoc

from shared.clean.files.hidden import without_hidden
from shared.clean.files.result import MAX_UNPACKED_MB, Converted, Unconvertible
from shared.codes import Code

FORMATS = ("docx", "pptx", "xlsx", "odt", "odp", "ods")
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError)

_TITLE = re.compile(r"<dc:title>([^<]*)<")


def convert(name: str, data: bytes) -> Converted:
    try:
        parts = _unpack(data)
        shown = _pack(without_hidden(parts))
    except (*ZIP_ERRORS, ElementTree.ParseError):
        raise Unconvertible(Code.DAMAGED, "a part of it is corrupt") from None
    about = parts.get("docProps/core.xml") or parts.get("meta.xml") or b""
    title = _TITLE.search(about.decode(errors="replace"))
    return Converted(read(shown, name), unescape(title[1]) if title else "")


def read(data: bytes, name: Any) -> str:
    try:
        return anydoc.to_markdown_bytes(data, name)
    except anydoc.EncryptedError:
        raise Unconvertible(Code.NEEDS_PASSWORD) from None
    except anydoc.ResourceLimitError as error:
        raise Unconvertible(Code.FILE_TOO_BIG, f"it is past the limit {error.limit}") from None
    except anydoc.ConvertError as error:
        raise Unconvertible(Code.DAMAGED, str(error)) from None


def _unpack(data: bytes) -> dict[str, bytes]:
    """Read every part, as anydoc would pass over a corrupt one without a word."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MB * 2**20:
            raise Unconvertible(Code.FILE_TOO_BIG, f"it unpacks to over {MAX_UNPACKED_MB} MB")
        parts = {name: archive.read(name) for name in archive.namelist()}
    if b"encryption-data" in parts.get("META-INF/manifest.xml", b""):
        raise Unconvertible(Code.NEEDS_PASSWORD)
    return parts


def _pack(parts: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()
