"""Read a delivery as a stream of records, whatever its format, and refuse what is no delivery."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

from isal import igzip, isal_zlib

from shared.errors import SitekbError
from shared.records import formats
from shared.records.formats import MAX_RECORD_BYTES, CsvHeader, Rows
from shared.records.record import PAGE_FIELDS, BadRow, Record, requested_url, to_record

__all__ = ["MAX_RECORD_BYTES", "BadRow", "NotADelivery", "read_records", "read_rows"]

_HEAD_BYTES = 2**16
_MAX_TITLE_LINES = 10
_MAX_LEADING_BAD_ROWS = 1000

_GZIP_ERRORS = (EOFError, igzip.BadGzipFile, isal_zlib.error)
_URL_COLUMNS = {"url", "input", "input_url", "input.url", "final_url"}
_OUTCOME_COLUMNS = {*PAGE_FIELDS, "error", "error_code", "warning_code"}
_OTHER_FILES = {
    rb"%PDF": "it is a PDF file",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "it is a zip archive or a workbook; unpack or export it",
    rb"(?s).{257}ustar(\0|  \0)": "it is a tar archive; unpack it",
    rb"PAR1": "it is a Parquet file; download the snapshot as NDJSON, JSON or CSV",
    rb"BZh9|\xfd7zXZ|\x28\xb5\x2f\xfd": "it is compressed, but not with gzip",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "it is an image",
    rb"\xff\xfe|\xfe\xff": "it is UTF-16 text; save it as UTF-8",
}
# An array of records, or an object that goes on in the second line.
_JSON = re.compile(r'\s*(\[\s*(\{|\]\s*\Z)|\{[^\n]*\n[ \t]*")')


class NotADelivery(SitekbError):
    """The file holds no Bright Data records at all."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"This is not a delivery: {cause}.")


class _Peeked(io.RawIOBase):
    """A stream that shows its `head` and is then read from the start, without seeking."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self.head, self._read = b"", read
        self._error: Exception | None = None
        try:
            # In small steps, since igzip drops the read that runs into a break.
            while len(self.head) < _HEAD_BYTES and (chunk := read(512)):
                self.head += chunk
        except _GZIP_ERRORS as error:
            self._error = error
        self._unread = io.BytesIO(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (data := self._unread.read(len(buffer))) and self._error:
            raise self._error
        return io.BytesIO(data or self._read(len(buffer))).readinto(buffer)


def read_records(stream: IO[bytes]) -> Iterator[Record | BadRow]:
    """Yield the records of an NDJSON, JSON or CSV file, plain or gzipped, in their order.

    NotADelivery is raised before anything is yielded, so bad rows at the start are held back
    until a record shows that the file is a delivery.
    """
    head, rows = _open(stream)
    items = _records(rows)
    held: list[BadRow] = []
    for item, is_proof in items:
        if is_proof or isinstance(item, Record):
            yield from held
            yield item
            del item  # it may be large
            yield from (item for item, _ in items)
            return
        held.append(item)
        if len(held) > _MAX_LEADING_BAD_ROWS:
            break
    if held:
        raise NotADelivery(_cause(head.lstrip(), held[0]))


def read_rows(stream: IO[bytes]) -> Rows:
    """Yield a file's rows with all their fields, whether or not they are records."""
    try:
        yield from _open(stream)[1]
    except _GZIP_ERRORS:
        yield BadRow("the gzip data is cut off or damaged", cut_off=True)


def _open(stream: IO[bytes]) -> tuple[str, Rows]:
    source = _Peeked(stream.read)
    if source.head.startswith(b"\x1f\x8b"):
        source = _Peeked(igzip.open(source).read1)
    for signature, cause in _OTHER_FILES.items():
        if re.match(signature, source.head):
            raise NotADelivery(cause)
    head = source.head.decode("utf-8-sig", "replace")
    return head, _rows(head, io.BufferedReader(source, formats.CHUNK_BYTES))


def _rows(head: str, file: io.BufferedReader) -> Rows:
    if _JSON.match(head):
        return formats.json_rows(file)
    header = next(filter(_is_delivery, _headers(head)), None)
    if "\r" in head.split("\n")[header.line - 1 if header else 0].strip():
        raise NotADelivery("its lines end in a bare CR; save it with LF or CRLF")
    if header:
        return formats.csv_rows(file, header)
    if head.lstrip().startswith("<") and not re.search(r'\n\{.*"(page_html|markdown|input)"', head):
        if "<urlset" in head or "<sitemapindex" in head:
            raise NotADelivery("it is a sitemap, which lists pages but does not hold them")
        raise NotADelivery("it is an HTML or XML document")
    # Also for a file that starts with anything else, since its first line may be the broken one.
    return formats.ndjson_rows(file)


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
    except _GZIP_ERRORS:
        yield BadRow(f"the gzip data is cut off or damaged after {place}", cut_off=True), False


def _headers(head: str) -> Iterator[CsvHeader]:
    """Yield every reading of the first lines as a CSV header, which may stand below a title."""
    for number, line in enumerate(head.split("\n")[:_MAX_TITLE_LINES], 1):
        if line.lstrip().startswith(("{", "[")):
            return
        for delimiter in ",;\t|":
            [cells] = csv.reader(line.split("\r")[:1], delimiter=delimiter, skipinitialspace=True)
            columns = [formats.column_name(cell) for cell in cells]
            while columns and not columns[-1]:
                columns.pop()
            if len(columns) > 1 or columns == ["url"]:
                yield CsvHeader(number, delimiter, columns)


def _is_delivery(header: CsvHeader) -> bool:
    return bool(_URL_COLUMNS & {*header.columns} and _OUTCOME_COLUMNS & {*header.columns})


def _cause(head: str, first: BadRow) -> str:
    """Say what a file is that had no record in it."""
    headers = list(_headers(head))
    if not head or head.startswith(("{", "[")) or any(map(_is_delivery, headers)):
        return first.reason
    if "\0" in head:
        return "it is binary data, or text that is not UTF-8"
    if any(_URL_COLUMNS & {*header.columns} for header in headers):
        return "it is a table with no page_html or markdown column"
    if headers and headers[0].line == 1 and "\n" in head.rstrip():
        return "it is text or a table with no url column"
    return f"it is not NDJSON, JSON or CSV, and starts with {head.splitlines()[0][:80]!r}"
