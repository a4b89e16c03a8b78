"""Cut NDJSON, JSON and CSV into rows, holding one row at a time.

A row that is malformed or too large becomes a BadRow, and reading goes on if it can.
"""

import codecs
import csv
import io
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from pydantic_core import from_json

from shared.records.memory import limit_of
from shared.records.record import BadRow

# Bright Data's largest page is 16 MB, and a record holds it as HTML, as Markdown and as text.
MAX_RECORD_BYTES, _RECORD_LIMIT = limit_of(64, copies=32)
CHUNK_BYTES = 2**16

_TOO_BIG = f"is larger than the limit of {_RECORD_LIMIT} for one record"
_NOT_UTF8 = "is not UTF-8 text"
_NOT_JSON = "is cut off or is not valid JSON"
_NOT_CSV = "is cut off, or has a stray quote or a cell that is too large"

_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
# These pick the address out of a row that cannot be parsed. In CSV only the first cell will do.
_JSON_URL = re.compile(rb'"url"\s*:\s*"(https?://[^"\\\s]{1,8000})"')
_CSV_URL = re.compile(rb'\A"?(https?://[^"\s,;]{1,8000})"?[,;\t]')

# A row's place in its file, such as "line 7", and its value.
Rows = Iterator[tuple[str, Any] | BadRow]


class CsvHeader(NamedTuple):
    line: int
    delimiter: str
    columns: list[str]


def _replace_lone_surrogates(fields: dict[str, Any]) -> dict[str, Any]:
    """JSON may escape half a surrogate pair, which no UTF-8 file can hold. It becomes U+FFFD."""
    for key, value in fields.items():
        if isinstance(value, str) and not value.isascii():
            fields[key] = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return fields


_JSON = json.JSONDecoder(object_hook=_replace_lone_surrogates, strict=False)


def ndjson_rows(file: io.BufferedReader) -> Rows:
    for number, data in _lines(file, is_csv=False):
        try:
            yield f"line {number}", _parse_json(data)
        except (ValueError, RecursionError) as error:
            yield _bad_line(number, data, error, _NOT_JSON, _JSON_URL)


def _parse_json(data: bytearray) -> Any:
    _check_size(data)
    try:
        return from_json(data, cache_strings="keys")  # three times as fast, but strict
    except ValueError:
        return _JSON.decode(data.decode())


def json_rows(file: io.BufferedReader) -> Rows:
    """Read a JSON array of records, or records that are printed over several lines.

    A record that is not whole yet is parsed again from its start, so each try doubles its text.
    """
    chunks = iter(lambda: file.read1(CHUNK_BYTES), b"")
    pieces = codecs.iterdecode(chunks, "utf-8-sig", "surrogateescape")
    text, number, open_arrays = "", 1, 0
    while (room := MAX_RECORD_BYTES - len(text)) >= 0 and (
        more := "".join(islice(pieces, 1 + min(len(text), room) // CHUNK_BYTES))
    ):
        text, end = text + more, 0
        while gap := _BETWEEN_RECORDS.match(text, end):
            open_arrays += gap[0].count("[") - gap[0].count("]")
            try:
                value, end = _JSON.raw_decode(text, gap.end())
            except (ValueError, RecursionError):
                text = text[gap.end() :]
                break
            if _UNDECODED_BYTE.search(text, gap.end(), end):
                yield BadRow(f"record {number} {_NOT_UTF8}", _json_url(text[gap.end() : end]))
            else:
                yield f"record {number}", value
            number += 1
    if text or open_arrays:
        problem = f"{_TOO_BIG} or is not valid JSON" if room < 0 else _NOT_JSON
        reason = f"record {number} {problem}, so nothing after it can be read"
        yield BadRow(reason, _json_url(text), cut_off=room >= 0)


def csv_rows(file: io.BufferedReader, header: CsvHeader) -> Rows:
    csv.field_size_limit(MAX_RECORD_BYTES // 2)  # the module takes four bytes a character
    reader = partial(csv.reader, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    width = len(header.columns)
    for number, data in _lines(file, is_csv=True):
        if number <= header.line:
            continue
        try:
            _check_size(data)
            [cells] = reader([data.decode()])
        except (ValueError, csv.Error) as error:
            yield _bad_line(number, data, error, _NOT_CSV, _CSV_URL)
            continue
        if not any(map(str.strip, cells)):
            continue
        if len(cells) < width or any(cells[width:]):
            reason = f"line {number} has {len(cells)} cells where the header has {width}"
            yield BadRow(reason, _url(_CSV_URL, data))
        elif list(map(column_name, cells[:width])) != header.columns:  # joined files repeat it
            yield f"line {number}", dict(zip(header.columns, cells, strict=False))


def column_name(cell: str) -> str:
    return cell[:100].strip().lower().replace(" ", "_")


def _lines(file: io.BufferedReader, *, is_csv: bool) -> Iterator[tuple[int, bytearray]]:
    """Yield each line that is not blank, with its number. A CSV line goes on inside quotes.

    Of a line that is past the limit, only enough is kept to show that.
    """
    data, first, number, quotes = bytearray(), 1, 1, 0
    while piece := file.readline(2**18):
        if len(data) <= MAX_RECORD_BYTES:
            # Any line may start with the mark, since files get joined with `cat`.
            data += piece if data else piece.removeprefix(codecs.BOM_UTF8)
        quotes += piece.count(b'"') if is_csv else 0
        if piece.endswith(b"\n"):
            number += 1
            if quotes % 2 == 0:
                if not data.isspace():
                    yield first, data
                data.clear()
                first = number
    if data and not data.isspace():
        yield first, data


def _check_size(data: bytearray) -> None:
    if len(data) > MAX_RECORD_BYTES:
        raise ValueError(_TOO_BIG)


def _bad_line(
    number: int, data: bytearray, error: Exception, problem: str, url: re.Pattern[bytes]
) -> BadRow:
    if len(data) > MAX_RECORD_BYTES:
        return BadRow(f"line {number} {_TOO_BIG}", _url(url, data))
    if isinstance(error, UnicodeDecodeError) and error.end < len(error.object):
        problem = _NOT_UTF8
    return BadRow(f"line {number} {problem}", _url(url, data), cut_off=not data.endswith(b"\n"))


def _json_url(text: str) -> str:
    return _url(_JSON_URL, text.encode(errors="replace"))


def _url(pattern: re.Pattern[bytes], data: bytes | bytearray) -> str:
    return match[1].decode(errors="replace") if (match := pattern.search(data)) else ""
