"""Office and OpenDocument files, without what their authors keep out of sight."""

import io
import re
import zipfile
import zlib
from html import unescape
from typing import Any
from xml.etree import ElementTree

import anydoc

from shared.clean.files.result import MAX_UNPACKED_MB, Converted, Unconvertible
from shared.codes import Code

FORMATS = ("docx", "pptx", "xlsx", "odt", "odp", "ods")
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError)

_SLIDE = re.compile(r"ppt/slides/[^/]+\.xml")
_NOTES = re.compile(r"ppt/notesSlides/[^/]+\.xml")
_TITLE = re.compile(r"<dc:title>([^<]*)<")
_PRIVATE = ("notes", "annotation")  # OpenDocument's elements for speaker notes and comments


def convert(name: str, data: bytes) -> Converted:
    try:
        parts = _unpack(data)
        shown = _pack({part: _shown(part, content) for part, content in parts.items()})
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


def _shown(part: str, content: bytes) -> bytes:
    """Take out speaker notes, comments, and hidden slides and sheets, where anydoc would not."""
    if part == "content.xml":
        return _without_private(content)
    if _NOTES.fullmatch(part) or _SLIDE.fullmatch(part):
        root = ElementTree.fromstring(content)
        if _NOTES.fullmatch(part) or root.get("show") in ("0", "false"):
            for shapes in root.findall(".//{*}spTree"):
                shapes.clear()
            return bytes(ElementTree.tostring(root))
    return content


def _without_private(content: bytes) -> bytes:
    root = ElementTree.fromstring(content)
    hidden_styles = {
        _attribute(style, "name")
        for style in root.iterfind(".//{*}style")
        for properties in style
        if _local(properties.tag) in ("table-properties", "drawing-page-properties")
        if _attribute(properties, "display") == "false"
        or _attribute(properties, "visibility") == "hidden"
    }

    def is_private(element: ElementTree.Element) -> bool:
        tag = _local(element.tag)
        if tag in ("table", "page"):
            return _attribute(element, "style-name") in hidden_styles
        if tag == "table-row":
            return _attribute(element, "visibility") in ("collapse", "filter")
        return tag in _PRIVATE

    private = [element for element in root.iter() if is_private(element)]
    for element in private:
        tail = element.tail  # the text that follows a comment is not part of it
        element.clear()
        element.tag, element.tail = "left-out", tail
    return bytes(ElementTree.tostring(root)) if private else content


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _attribute(element: ElementTree.Element, name: str) -> str:
    return next((value for key, value in element.items() if _local(key) == name), "")
