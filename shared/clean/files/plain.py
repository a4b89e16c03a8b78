"""CSV, text and Markdown files."""

import codecs
import re

from shared.clean.files import office
from shared.clean.files.result import Converted, Unconvertible
from shared.codes import Code

_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_MARKUP = re.compile(r"[\\`*\[<]|^ {0,3}#", re.MULTILINE)


def is_text(data: bytes) -> bool:
    return data.startswith(_UTF_16) or b"\0" not in data[:4096]


def convert_markdown(data: bytes) -> Converted:
    return Converted(_decoded(data))


def convert_text(data: bytes) -> Converted:
    return Converted(escaped(_decoded(data)))


def convert_csv(data: bytes) -> Converted:
    table = re.sub(r"\Asep=.\n", "", _decoded(data))  # a line that is meant for Excel
    return Converted(office.read(table.encode(), "csv"))


def escaped(text: str) -> str:
    """Keep plain text from being read as Markdown."""
    return _MARKUP.sub(lambda match: f"{match[0][:-1]}\\{match[0][-1]}", text)


def _decoded(data: bytes) -> str:
    try:
        text = data.decode("utf-16" if data.startswith(_UTF_16) else "utf-8-sig")
    except UnicodeDecodeError:
        raise Unconvertible(Code.DAMAGED, "it is not UTF-8 text. Save it as UTF-8") from None
    return re.sub(r"\r\n?", "\n", text)
