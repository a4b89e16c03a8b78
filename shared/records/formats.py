"""Cut NDJSON, JSON and CSV into rows, holding one row at a time.

A row that is malformed or too large becomes a BadRow, and reading goes on with the next one.
Half a surrogate pair becomes U+FFFD, so every string can be written as UTF-8.
"""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from pydantic_core import from_json

from shared.records.record import BadRow

# Bright Data's largest page is 16 MB, and a record holds it as HTML, as Markdown and as text.
MAX_RECORD_BYTES = 64 * 2**20

TOO_BIG = f"is larger than the limit of {MAX_RECORD_BYTES // 2**20} MB for one record"
NOT_UTF8 = "is not UTF-8 text"
NOT_JSON = "is cut off or is not valid JSON"

# A row's place in its file, such as "line 7", and its value.
Rows = Iterator[tuple[str, Any] | BadRow]

_MAX_FIELDS = 1000
_SURROGATE = re.compile("[\ud800-\udfff]")
_REST_OF_CELL = re.compile(rb'[^"]*+(?:""[^"]*+)*+')
_JSON_URL = re.compile(rb'"url"\s*:\s*"(https?://[^"\\\s]{1,8000})"')
_CSV_URL = re.compile(rb'"?(https?://[^"\s,;]{1,8000})"?[,;\t]')


def ndjson_rows(chunks: Iterable[bytes]) -> Rows:
    for number, line, url in _lines(chunks, quoted=False):
        if line is None:
            yield BadRow(f"line {number} {TOO_BIG}", url)
        elif line and not line.isspace():
            try:
                yield f"line {number}", _parse_json(line)
            except ValueError as error:
                url, cut_off = _find_url(line, quoted=False), not line.endswith(b"\n")
                yield BadRow(f"line {number} {_problem(error)}", url, cut_off)


def _parse_json(data: bytearray) -> Any:
    try:
        return from_json(data, cache_strings="keys")
    except ValueError:
        return from_json(_mend_json(data))


def _mend_json(data: bytearray) -> bytes:
    """Respell JSON that only a lenient parser takes: half surrogates, raw control characters."""
    try:
        # Files joined with `cat` keep their byte order marks.
        value = json.loads(data.decode("utf-8-sig", "surrogatepass"), strict=False)
        return _SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)).encode()
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _problem(error: ValueError) -> str:
    is_encoding = isinstance(error, UnicodeDecodeError) and error.end < len(error.object)
    return NOT_UTF8 if is_encoding else NOT_JSON


def json_rows(chunks: Iterable[bytes]) -> Rows:
    """Read a JSON array of records, or records that are printed over several lines."""
    # Imported here, because most deliveries are NDJSON and start-up time counts.
    import ijson  # type: ignore[import-untyped]

    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    builder = _RowBuilder()
    try:
        for piece in _json_pieces(chunks):
            builder.size += len(piece)
            if isinstance(piece, bytearray):
                # ijson reads the structure only. It would hold a string of any size, scan it
                # again for every chunk, and give up on the whole file at half a surrogate pair.
                parser.send(b'""')
                events[-1] = (events[-1][0], piece)
            else:
                parser.send(piece)
            yield from builder.take(events)
        parser.close()
    except ijson.JSONError:
        yield from builder.take(events)
        yield builder.refuse(f"{NOT_JSON}, so nothing after it can be read", cut_off=True)


class _RowBuilder:
    """Builds rows from ijson's events. Of a row's nested values only `input.url` is kept.

    Keys and strings stay as they are in the file until the row is known to be within the limit.
    """

    def __init__(self) -> None:
        self.size = 0
        self._number = 1
        self._fields: dict[bytes, Any] = {}
        self._in_array = False
        self._keys: list[bytes] = []  # one for each container that is open within the row

    def take(self, events: list[tuple[str, Any]]) -> Rows:
        keys = self._keys
        for event, value in events:
            if not keys and event == ("end_array" if self._in_array else "start_array"):
                self._in_array = not self._in_array
                continue
            if event == "map_key":
                keys[-1] = bytes(value[1:100].removesuffix(b'"'))
            elif event in ("start_map", "start_array"):
                keys.append(b"")
            elif event in ("end_map", "end_array"):
                keys.pop()
            elif len(keys) == 1 or keys == [b"input", b"url"]:
                self._keep(b".".join(keys), value)
            if not keys:
                yield self._finish()
                self._number, self._fields, self.size = self._number + 1, {}, 0
        events.clear()

    def refuse(self, problem: str, *, cut_off: bool = False) -> BadRow:
        url = self._fields.get(b"input.url") or self._fields.get(b"url")
        url = _find_url(bytearray(b'"url":') + url, quoted=False) if type(url) is bytearray else ""
        return BadRow(f"record {self._number} {problem}", url, cut_off)

    def _keep(self, key: bytes, value: Any) -> None:
        is_address = key in (b"url", b"input.url")
        if is_address or (self.size <= MAX_RECORD_BYTES and len(self._fields) < _MAX_FIELDS):
            self._fields[key] = float(value) if isinstance(value, Decimal) else value

    def _finish(self) -> tuple[str, Any] | BadRow:
        if self.size > MAX_RECORD_BYTES:
            return self.refuse(TOO_BIG)
        try:
            row = {
                key.decode(): _parse_json(value) if isinstance(value, bytearray) else value
                for key, value in self._fields.items()
            }
        except ValueError as error:
            return self.refuse(_problem(error))
        self._fields.clear()
        return f"record {self._number}", row


def _json_pieces(chunks: Iterable[bytes]) -> Iterator[bytes | bytearray]:
    """Cut JSON into its strings, as bytearrays with their quotes, and the bytes between them.

    A string is shortened once it is past the limit for a record.
    """
    string = bytearray()  # the one that is open
    escape = b""
    for chunk in chunks:
        data = escape + chunk
        masked = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
        escape = b"\\" if masked.endswith(b"\\") else b""
        start = 0
        while (quote := masked.find(b'"', start)) >= 0:
            if string:
                string += data[start : quote + 1]
                yield string
                string = bytearray()
            else:
                if quote > start:
                    yield data[start:quote]
                string += b'"'
            start = quote + 1
        rest = data[start : len(data) - len(escape)]
        if not string and rest:
            yield rest
        elif len(string) <= MAX_RECORD_BYTES:
            string += rest
    if string:
        yield b'"'  # never closed, which is ijson's to report


@dataclass(frozen=True)
class CsvHeader:
    """The line of a CSV file that names its columns."""

    line: int
    delimiter: str
    columns: list[str]


def csv_rows(chunks: Iterable[bytes], header: CsvHeader) -> Rows:
    csv.field_size_limit(MAX_RECORD_BYTES // 2)  # the module takes four bytes a character
    width = len(header.columns)
    for number, data, url in _lines(chunks, quoted=True):
        if number <= header.line:
            continue
        if data is None:
            yield BadRow(f"line {number} {TOO_BIG}", url)
            continue
        try:
            cells = _cells(data, header.delimiter)
        except (UnicodeDecodeError, csv.Error) as error:
            problem = "is cut off, or has a stray quote or a cell that is too large"
            problem = problem if isinstance(error, csv.Error) else NOT_UTF8
            yield BadRow(f"line {number} {problem}", _find_url(data, quoted=True))
            continue
        if not any(cell and not cell.isspace() for cell in cells):
            continue
        if len(cells) < width or any(cells[width:]):
            reason = f"line {number} has {len(cells)} cells where the header has {width}"
            yield BadRow(reason, _find_url(data, quoted=True))
        elif list(map(column_name, cells[:width])) != header.columns:  # joined files repeat it
            yield f"line {number}", dict(zip(header.columns, cells, strict=False))


def column_name(cell: str) -> str:
    return cell[:100].strip("\ufeff \t\xa0").lower().replace(" ", "_")


def _cells(data: bytearray, delimiter: str) -> list[str]:
    try:
        lines = [data.decode()] if len(data) < 2**20 else map(bytes.decode, io.BytesIO(data))
        return _one_row(lines, delimiter)
    except UnicodeDecodeError:
        text = _SURROGATE.sub("\ufffd", data.decode(errors="surrogatepass"))
        return _one_row([text], delimiter)


def _one_row(lines: Iterable[str], delimiter: str) -> list[str]:
    rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    if len(rows) > 1:
        raise csv.Error("a stray quote joined several rows")
    return rows[0] if rows else []


def _lines(chunks: Iterable[bytes], *, quoted: bool) -> Iterator[tuple[int, bytearray | None, str]]:
    """Yield each line's number and content, or for one that is too large, None and its address.

    With `quoted`, a line goes on while a CSV quote is open.
    """
    number, breaks, quotes, size, url = 1, 0, 0, 0, ""
    line = bytearray()
    for chunk in chunks:
        start = 0
        while start < len(chunk):
            cell = _REST_OF_CELL.match(chunk, start) if quotes % 2 else None
            end = chunk.find(b"\n", cell.end() if cell else start) + 1 or len(chunk)
            piece, start = chunk[start:end], end
            line += piece
            size += len(piece)
            if quoted:
                quotes += piece.count(b'"')
                breaks += piece.count(b"\n")
            if size > MAX_RECORD_BYTES:
                url = url or _find_url(line, quoted=quoted)
                line = bytearray(b" ") + line[-10_000:]  # an address may straddle two pieces
            if piece.endswith(b"\n") and not quotes % 2:
                yield number, (line if size <= MAX_RECORD_BYTES else None), url
                number += breaks or 1
                line.clear()  # the caller's name for it would keep it alive during the next
                line, breaks, size, url = bytearray(), 0, 0, ""
    if size:
        yield number, (line if size <= MAX_RECORD_BYTES else None), url


def _find_url(data: bytearray, *, quoted: bool) -> str:
    """Pick the address out of a row that cannot be parsed."""
    # Only a CSV row's first cell can be told from the text of its page.
    match = _CSV_URL.match(data) if quoted else _JSON_URL.search(data)
    return match[1].decode(errors="replace") if match else ""
