"""Copying a delivery without some of its pages."""

import json
from collections.abc import Collection, Iterator
from typing import IO, Any

from shared.records.deliveries import read_rows
from shared.records.record import BadRow, requested_url, to_record
from shared.urls import identity


def rows_by_page(stream: IO[bytes], drop_params: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    """Yield each row's fields, or None if it is unreadable, with the page whose text it holds."""
    for row in read_rows(stream):
        if isinstance(row, BadRow):
            url, fields = row.url, None
        elif isinstance(fields := row[1], dict):
            url = record.served if (record := to_record(fields)) else requested_url(fields)
        else:
            url, fields = "", None
        yield identity(url, drop_params) or "", fields


def copy_without(
    stream: IO[bytes], out: IO[bytes], urls: Collection[str], drop_params: tuple[str, ...]
) -> None:
    """Write NDJSON, whatever was read. Unreadable rows go too, as they may hold anything."""
    for url, fields in rows_by_page(stream, drop_params):
        if fields is not None and url not in urls:
            out.write(json.dumps(fields, ensure_ascii=False).encode(errors="replace") + b"\n")
