"""The converter table, and telling a file's type from its bytes. Runs in the child process."""

import codecs
import io
import re
import zipfile
from collections.abc import Callable, Collection
from functools import partial

from shared.clean.files import office, pdf, plain
from shared.clean.files.result import MAX_TEXT_MB, Converted, Unconvertible
from shared.codes import Code
from shared.site.file_types import BINARY_TYPES, MEDIA_TYPES, NAMES, PDF, TEXT_TYPES

CONVERTERS: dict[str, Callable[[bytes], Converted]] = {
    PDF: pdf.convert,
    **{MEDIA_TYPES[name]: partial(office.convert, name) for name in office.FORMATS},
    "text/csv": plain.convert_csv,
    "text/plain": plain.convert_text,
    "text/markdown": plain.convert_markdown,
}

_MAIN_FOLDERS = {"word": "docx", "ppt": "pptx", "xl": "xlsx"}
_OFFICE_START = re.compile(rb"\[Content_Types\]\.xml|_rels/|docProps/|word/|ppt/|xl/|mimetype")
_HTML = re.compile(rb"(?is)\W{0,3}\s*(<!--.*?-->\s*|<\?xml[^>]*>\s*)*<(!doctype html|html|head)\b")
# A password puts an office file into the container of the formats from before 2007.
_OLD_CONTAINER, _ENCRYPTED = b"\xd0\xcf\x11\xe0", "EncryptedPackage".encode("utf-16-le")


def to_markdown(data: bytes, wanted: Collection[str], claimed: str = "") -> Converted:
    media_type = media_type_of(data, claimed)
    if (name := NAMES[media_type]) not in wanted:
        raise Unconvertible(Code.NOT_A_PAGE, f"its type, {name}, is not among the site's `files`")
    converted = CONVERTERS[media_type](data)
    if not re.search(r"\w", converted.markdown):
        raise Unconvertible(Code.NO_TEXT)
    if len(converted.markdown.encode(errors="replace")) > MAX_TEXT_MB * 2**20:
        raise Unconvertible(Code.FILE_TOO_BIG, f"it has over {MAX_TEXT_MB} MB of text")
    return Converted(converted.markdown, converted.title, converted.unread_pages, media_type)


def media_type_of(data: bytes, claimed: str = "") -> str:
    """Return a type that has a converter, or raise Unconvertible."""
    if data.startswith(b"PK\x03\x04"):
        return _type_of_archive(data)
    if data.startswith(_OLD_CONTAINER):
        if _ENCRYPTED in data:
            raise Unconvertible(Code.NEEDS_PASSWORD)
        raise Unconvertible(Code.NOT_A_PAGE, "an office file in a format from before 2007")
    if _HTML.match(data[:4096]):
        raise Unconvertible(Code.WEB_PAGE)
    # Readers allow some bytes before a PDF's header, and a text may quote one.
    if data.startswith(b"%PDF-") or (b"%PDF-" in data[:1024] and claimed not in TEXT_TYPES):
        return PDF
    if claimed in TEXT_TYPES and plain.is_text(data):
        return TEXT_TYPES[claimed]
    if data.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"<"):
        raise Unconvertible(Code.WEB_PAGE)
    if claimed in BINARY_TYPES:
        raise Unconvertible(Code.DAMAGED, f"it does not begin like a {claimed} file")
    raise Unconvertible(Code.NOT_A_PAGE, "its type is none that sitekb reads")


def _type_of_archive(data: bytes) -> str:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = archive.namelist()
        declared = archive.open("mimetype").read(100) if "mimetype" in names else b""
    except office.ZIP_ERRORS:
        if _OFFICE_START.match(data, 30):  # where the first member's name stands
            raise Unconvertible(Code.DAMAGED, "it is cut off or corrupt") from None
        names, declared = [], b""
    if (media_type := declared.decode(errors="replace").strip()) in BINARY_TYPES.values():
        return media_type
    folders = {name.partition("/")[0] for name in names}
    for folder, name in _MAIN_FOLDERS.items():
        if folder in folders and "[Content_Types].xml" in folders:
            return MEDIA_TYPES[name]
    raise Unconvertible(Code.NOT_A_PAGE, "an archive")
