import csv
import gzip
import io
import json
import tracemalloc
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.records import formats
from shared.records.deliveries import BadRow, NotADelivery, read_records
from shared.records.record import Record


def row(name, **fields):
    url = f"https://example.com/{name}"
    return {
        "markdown": f'# {name}\n\nSay "hi", \\ then\n\n  go.',
        "url": url,
        "page_html": f'<h1 class="a">{name}</h1>\n<p>入门</p>',
        "page_title": name,
        "input": {"url": url},
    } | fields


def as_ndjson(rows, **options):
    return "".join(json.dumps(row, **options) + "\n" for row in rows)


def as_csv(rows, **options):
    columns = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.DictWriter(text := io.StringIO(), columns, lineterminator="\n", **options)
    writer.writeheader()
    for row in rows:
        writer.writerow({k: json.dumps(v) if isinstance(v, dict) else v for k, v in row.items()})
    return text.getvalue()


FORMATS = {
    "ndjson": as_ndjson,
    "raw ndjson": lambda rows: as_ndjson(rows, ensure_ascii=False),
    "array": json.dumps,
    "pretty array": lambda rows: json.dumps(rows, indent=2, ensure_ascii=False),
    "pretty objects": lambda rows: as_ndjson(rows, indent=2),
    "csv": as_csv,
    "semicolons": lambda rows: as_csv(rows, delimiter=";"),
    "tabs": lambda rows: as_csv(rows, delimiter="\t"),
}
SAVED = {
    "plain": lambda data: data,
    "windows": lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
    "blank lines": lambda data: b"\n\n" + data + b"\n \n",
    "no last line end": bytes.rstrip,
    "gzip": gzip.compress,
    "gzip members": lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:]) + b"\0\0",
}
every_format = pytest.mark.parametrize("write", FORMATS.values(), ids=FORMATS)


class Pipe:
    """A stream that cannot seek, and gives at most `step` bytes at a time."""

    def __init__(self, data, step):
        self.file, self.step = io.BytesIO(data), step

    def read(self, size):
        return self.file.read(min(size, self.step))


def read(data, step=2**20):
    data = data.encode() if isinstance(data, str) else data
    return list(read_records(Pipe(data, step)))


def names(items):
    return [item.title if isinstance(item, Record) else "bad" for item in items]


@every_format
@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_every_format_gives_the_same_records(write, save):
    gone = {"input": {"url": "https://example.com/x"}, "error": "404", "error_code": "dead_page"}
    long = row("long", page_html='<p id="x">line</p>\n' * 10_000)

    first, second, third = read(save(write([row("a"), long, gone]).encode()), step=4099)

    assert first == Record(
        requested="https://example.com/a",
        served="https://example.com/a",
        html='<h1 class="a">a</h1>\n<p>入门</p>',
        markdown='# a\n\nSay "hi", \\ then\n\n  go.',
        title="a",
    )
    assert second.html == long["page_html"]
    assert (third.requested, third.error_code) == ("https://example.com/x", "dead_page")


@every_format
def test_odd_characters_stay_in_one_record_that_is_valid_utf8(write):
    text = "a\u2028b\u2029c\x85d\0e\x1bf😀 \\ud800"

    records = read(write([row("a", markdown=text, page_title=2024), row("b", page_title=None)]))

    assert records[0].markdown == text
    assert names(records) == ["2024", ""]


@pytest.mark.parametrize("form", ["ndjson", "array", "pretty objects"])
def test_half_a_surrogate_pair_is_replaced_and_its_neighbours_are_kept(form):
    text = "\ufeffa\ud83d b\udc00c\ud83dé😀\ud83d"

    first, second = read(FORMATS[form]([row("a\ud83d", markdown=text), row("b")]))

    assert first.markdown == "\ufeffa\ufffd b\ufffdc\ufffdé😀\ufffd"
    assert first.requested == "https://example.com/a\ufffd"
    assert second.title == "b"


@given(
    st.lists(st.text('\\"\n,;[]{}u é😀'), min_size=1, max_size=4),
    st.integers(1, 9),
    st.sampled_from(sorted(FORMATS)),
)
def test_text_survives_wherever_the_stream_is_cut_into_chunks(texts, step, form):
    rows = [row("a", markdown=f"<{text}") for text in texts]

    with mock.patch.object(formats, "CHUNK_BYTES", step):
        texts_read = [record.markdown for record in read(FORMATS[form](rows), step)]

    assert texts_read == [row["markdown"] for row in rows]


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize(
    "line",
    ["oops", '{"url": "x', 'end", "a": 1}', "[1, 2", "{", "42", "<html>", "[" * 5000],
    ids=lambda line: line[:10],
)
def test_a_malformed_line_is_named_and_the_others_are_kept(position, line):
    lines = as_ndjson([row("a"), row("b")]).splitlines()
    lines.insert(position, line)

    items = read("\n".join(lines))

    assert items.pop(position).reason.startswith(f"line {position + 1} ")
    assert names(items) == ["a", "b"]


@every_format
def test_a_cut_off_file_keeps_its_whole_records(write):
    text = write([row("a"), row("b")])

    items = read(text[: text.rindex("入门" if "入门" in text else "page_title")])

    assert names(items) == ["a", "bad"]
    assert items[1].cut_off


@pytest.mark.parametrize("end", ["", ",", ", {"])
def test_an_array_that_is_cut_off_between_records_says_so(end):
    record, last = read(json.dumps([row("a")])[:-1] + end)

    assert record.title == "a"
    assert last.cut_off
    assert last.reason.startswith("record 2 is cut off")


def test_joined_ndjson_files_may_each_have_a_byte_order_mark():
    assert names(read(("\ufeff" + as_ndjson([row("a")])) * 2)) == ["a", "a"]


def test_a_cut_off_line_still_names_its_page():
    assert read(as_ndjson([row("a")])[:-30]) == [
        BadRow("line 1 is cut off or is not valid JSON", "https://example.com/a", cut_off=True)
    ]


@every_format
@pytest.mark.parametrize("count", [30, 3000])
def test_a_cut_off_gzip_file_keeps_its_whole_records(write, count):
    data = gzip.compress(write([row(str(n)) for n in range(count)]).encode())

    *records, last = read(data[:-40])

    assert count / 2 < len(records) < count
    assert names(records) == [str(n) for n in range(len(records))]
    assert "gzip data is cut off" in last.reason
    assert last.cut_off


def test_a_gzip_file_with_a_wrong_checksum_is_reported():
    data = gzip.compress(as_ndjson([row(str(n)) for n in range(30)]).encode())

    assert "damaged" in read(data[:-8] + bytes(4) + data[-4:])[-1].reason


@every_format
def test_a_record_in_another_encoding_is_refused_and_not_misread(write):
    data = write([row("a"), row("b", markdown="CAFE au lait"), row("c")]).encode()

    items = read(data.replace(b"CAFE", "café".encode("cp1252")))

    assert names(items) == ["a", "bad", "c"]
    assert "not UTF-8" in items[1].reason


@pytest.mark.parametrize("form", FORMATS)
def test_a_record_past_the_limit_is_refused_without_being_held(form, monkeypatch):
    monkeypatch.setattr(formats, "MAX_RECORD_BYTES", 2**19)
    huge = row("huge", page_html=('<a href="b">Some words of text</a>' * 100 + "\n") * 2000)
    rows = [row("a"), huge, row("b"), huge]
    data = FORMATS[form]([{"url": row["url"]} | row for row in rows]).encode()

    tracemalloc.start()
    items = read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    if form in ("array", "pretty array", "pretty objects"):
        assert names(items) == ["a", "bad"]
        assert "nothing after it can be read" in items[1].reason
    else:
        assert names(items) == ["a", "bad", "b", "bad"]
    assert "larger than the limit" in items[1].reason
    assert items[1].url == "https://example.com/huge"
    assert not items[-1].cut_off
    assert peak < len(data) / 4


@pytest.mark.parametrize("column", ["input_url", "input.url", "Input URL"])
def test_a_table_as_a_spreadsheet_saves_it(column):
    text = (
        f"Crawl of example.com;;;\n;;;\n URL ;Markdown;{column};\n"
        "https://example.com/;# Home;https://example.com;\n;;;\n"
    )

    assert read(text) == [
        Record(requested="https://example.com", served="https://example.com/", markdown="# Home")
    ]


def test_joined_tables_repeat_their_header_and_lose_no_page():
    table = "\ufeffmarkdown,url\nMarkdown,https://example.com/\n"

    assert [record.markdown for record in read(table * 2)] == ["Markdown", "Markdown"]


def test_a_bad_table_row_is_named_by_its_line():
    text = 'url,markdown\nhttps://e.com/a,"one\ntwo"\nhttps://e.com/b\nhttps://e.com/c,x,y\n'

    assert [item.reason for item in read(text)[1:]] == [
        "line 4 has 1 cells where the header has 2",
        "line 5 has 3 cells where the header has 2",
    ]


@pytest.mark.parametrize(
    "data", ["", "\n \n", "[]", "\ufeff[ ]\n", "url,markdown\n", gzip.compress(b"", mtime=0)]
)
def test_an_empty_delivery_has_no_records(data):
    assert read(data) == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('<!doctype html>\n<script>\n{"url": "https://e.com/",\n</script>', "HTML"),
        (b"%PDF-1.7\n", "PDF"),
        (b"a.json".ljust(257, b"\0") + b"ustar\x0000", "tar"),
        (b"PK\x03\x04\x14\0", "zip"),
        ('<?xml version="1.0"?><urlset></urlset>', "sitemap"),
        ('{"name": "x"}', "no page address"),
        ('[{"question": "Why?"}]', "no page address"),
        ('["https://example.com/"]', "no page address"),
        ('[{"url": "https://example.com/"}]', "no page_html"),
        ('{"status":"running","message":"Snapshot is not ready yet"}', "not ready yet"),
        ('{\n  "error": "Invalid input provided"\n}', "Invalid input"),
        ("Invalid credentials", "Invalid credentials"),
        ("name,markdown\na,b\n", "no url column"),
        ("url,title\nhttps://example.com/,b\n", "no page_html or markdown column"),
        ("url,markdown\rhttps://example.com/,b\r", "bare CR"),
        ('Title\nurl,markdown\rhttps://example.com/,"b\nc"\r', "bare CR"),
        (as_ndjson([row("a")]).encode("utf-16"), "UTF-16"),
        (bytes(range(256)), "binary"),
        (b"\x1f\x8bnot really", "gzip"),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_a_file_that_is_no_delivery_is_refused_before_anything_is_yielded(data, cause):
    records = read_records(io.BytesIO(data.encode() if isinstance(data, str) else data))

    with pytest.raises(NotADelivery, match=cause):
        next(records)


def test_a_json_array_may_have_bare_carriage_returns():
    assert names(read(json.dumps([row("a")], indent=2).replace("\n", "\r"))) == ["a"]


def test_ndjson_with_bare_carriage_returns_is_refused_with_the_cause():
    line = b'{"url": "https://example.com/", "markdown": "Hi"}\r'
    with pytest.raises(NotADelivery, match="bare CR"):
        next(read_records(io.BytesIO(line * 2)))
