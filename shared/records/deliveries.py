"""Read a delivery as a stream of records, whatever its format, and refuse what is no delivery."""

import codecs
import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

from isal import isal_zlib

from shared.errors import SitekbError
from shared.records.formats import (
    MAX_RECORD_BYTES,
    CsvHeader,
    Rows,
    column_name,
    csv_rows,
    json_rows,
    ndjson_rows,
)
from shared.records.record import PAGE_FIELDS, BadRow, Record, requested_url, to_record

__all__ = ["MAX_RECORD_BYTES", "BadRow", "NotADelivery", "read_records"]

_CHUNK_BYTES = 2**18
_HEAD_BYTES = 2**16
_MAX_TITLE_LINES = 10
_MAX_LEADING_BAD_ROWS = 1000

_URL_COLUMNS = {"url", "input", "input_url", "input.url", "final_url"}
_OUTCOME_COLUMNS = {*PAGE_FIELDS, "error", "error_code", "warning_code"}
_BARE_CR = "its lines end in a bare CR; save it with LF or CRLF"
_OTHER_FILES = {
    (b"%PDF",): "it is a PDF file",
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "it is a zip archive or a workbook; unpack or export it",
    (b"PAR1",): "it is a Parquet file; download the snapshot as NDJSON, JSON or CSV",
    (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "it is compressed, but not with gzip",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8"): "it is an image",
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "it is UTF-16 text; save it as UTF-8",
}
# An array of records, or an object that goes on in the second line.
_JSON = re.compile(rb'\s*(\[\s*(\{|\]\s*\Z)|\{[^\n]*\n[ \t]*")')


class NotADelivery(SitekbError):
    """The file holds no Bright Data records at all."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"This is not a delivery: {cause}.")


class _BrokenGzip(Exception):
    pass


def read_records(stream: IO[bytes]) -> Iterator[Record | BadRow]:
    """Yield the records of an NDJSON, JSON or CSV file, plain or gzipped, in their order.

    NotADelivery is raised before anything is yielded, so bad rows at the start are held back
    until a record shows that the file is a delivery.
    """
    head, chunks = _peek(iter(partial(stream.read, _CHUNK_BYTES), b""))
    if head.startswith(b"\x1f\x8b"):
        head, chunks = _peek(_gunzip(chunks))
    head = head.removeprefix(codecs.BOM_UTF8)
    items = _records(_rows(head, _without_bom(chunks)))
    held: list[BadRow] = []
    for item, is_proof in items:
        if is_proof:
            yield from held
            yield item
            del item  # it may be large
            yield from (item for item, _ in items)
            return
        assert isinstance(item, BadRow)
        held.append(item)
        if len(held) > _MAX_LEADING_BAD_ROWS:
            break
    if held:
        raise NotADelivery(_cause(head.lstrip(), held[0]))


def _records(rows: Rows) -> Iterator[tuple[Record | BadRow, bool]]:
    """Yield each row's result, and whether it proves the file to be a delivery."""
    place = "its start"
    try:
        for row in rows:
            if isinstance(row, BadRow):
                yield row, bool(row.url)
                continue
            place, value = row
            fields = value if isinstance(value, dict) else {}
            if record := to_record(fields):
                fields.clear()  # frees the fields that a record does not keep
                yield record, True
            elif url := requested_url(fields):
                yield BadRow(f"{place} has no page_html, markdown or error", url), False
            elif said := fields.get("message") or fields.get("error") or fields.get("status"):
                yield BadRow(f"{place} is a message, not a record: {str(said)[:200]!r}"), False
            else:
                yield BadRow(f"{place} has no page address in url or input.url"), False
    except _BrokenGzip:
        yield BadRow(f"the gzip data is cut off or damaged after {place}", cut_off=True), False


def _rows(head: bytes, chunks: Iterator[bytes]) -> Rows:
    for marks, cause in _OTHER_FILES.items():
        if head.startswith(marks):
            raise NotADelivery(cause)
    if head[257:262] == b"ustar":
        raise NotADelivery("it is a tar archive; unpack it")
    if head.startswith(b"{") and b"}\r{" in head and b"\n" not in head:
        raise NotADelivery(_BARE_CR)
    if _JSON.match(head):
        return json_rows(chunks)
    for header in _headers(head):
        if _is_delivery(header):
            return csv_rows(chunks, header)
    if _markup(head) and not re.search(rb'\n\{.*"(page_html|markdown|input)"', head):
        raise NotADelivery(_markup(head))
    # Also for a file that starts with anything else, since its first line may be the broken one.
    return ndjson_rows(chunks)


def _headers(head: bytes) -> Iterator[CsvHeader]:
    """Yield every reading of the first lines as a CSV header, which may stand below a title."""
    for number, line in enumerate(head.split(b"\n")[:_MAX_TITLE_LINES], 1):
        if line.lstrip().startswith((b"{", b"[")):
            return
        text = line.decode(errors="replace").partition("\r")[0]
        for delimiter in ",;\t|":
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
            columns = [column_name(cell) for cell in cells]
            while columns and not columns[-1]:
                columns.pop()
            if len(columns) > 1 or columns == ["url"]:
                if b"\r" in line.rstrip(b"\r"):
                    raise NotADelivery(_BARE_CR)
                yield CsvHeader(number, delimiter, columns)


def _is_delivery(header: CsvHeader) -> bool:
    return bool(_URL_COLUMNS & {*header.columns} and _OUTCOME_COLUMNS & {*header.columns})


def _markup(head: bytes) -> str:
    if not head.lstrip().startswith(b"<"):
        return ""
    if b"<urlset" in head or b"<sitemapindex" in head:
        return "it is a sitemap, which lists pages but does not hold them"
    return "it is an HTML or XML document"


def _cause(head: bytes, first: BadRow) -> str:
    if not head or head.startswith((b"{", b"[")):
        return first.reason
    if b"\0" in head:
        return "it is binary data, or text that is not UTF-8"
    for header in _headers(head):
        if _is_delivery(header):
            return first.reason
        if _URL_COLUMNS & {*header.columns}:
            return "it is a table with no page_html or markdown column"
    if any(header.line == 1 for header in _headers(head)) and b"\n" in head.rstrip():
        return "it is text or a table with no url column"
    start = head.splitlines()[0][:80].decode(errors="replace")
    return f"it is not NDJSON, JSON or CSV, and starts with {start!r}"


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Return the start of a stream, and the whole stream."""
    start = b""
    try:
        while len(start) < _HEAD_BYTES and (chunk := next(chunks, None)) is not None:
            start += chunk
    except _BrokenGzip:
        return start[:_HEAD_BYTES], _breaking_after(start)
    return start[:_HEAD_BYTES], chain([start], chunks)


def _breaking_after(start: bytes) -> Iterator[bytes]:
    yield start
    raise _BrokenGzip


def _without_bom(chunks: Iterator[bytes]) -> Iterator[bytes]:
    return chain([next(chunks).removeprefix(codecs.BOM_UTF8)], chunks)


def _gunzip(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Inflate every member of a gzip stream, a bounded piece at a time."""
    member = isal_zlib.decompressobj(wbits=31)
    try:
        for data in chunks:
            while data := data.lstrip(b"\0") if member.eof else data:
                if member.eof:
                    member = isal_zlib.decompressobj(wbits=31)
                yield member.decompress(data, _CHUNK_BYTES)
                data = member.unused_data if member.eof else member.unconsumed_tail
        yield member.flush()
    except isal_zlib.error as error:
        raise _BrokenGzip from error
    if not member.eof:
        raise _BrokenGzip
