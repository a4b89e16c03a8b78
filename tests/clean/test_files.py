"""Converting PDF and office files."""

import os
import signal
from pathlib import Path

import pytest

from shared.clean.file_links import as_title
from shared.clean.files import pdf as pdf_module
from shared.clean.files.convert import Converter
from shared.clean.files.converters import to_markdown
from shared.clean.files.page_marks import MARK, MARK_EVERY_BYTES, page_of, with_page_marks
from shared.clean.files.pdf_repair import PdfPage, repaired
from shared.clean.files.result import Unconvertible
from shared.codes import Code
from shared.index.chunks import chunks
from shared.site.file_types import MEDIA_TYPES
from tests.standins import files
from tests.standins.files import PICTURE, archive, docx, pdf, text_page

ALL = tuple(MEDIA_TYPES)


def failure(data, claimed="", wanted=ALL, convert=to_markdown):
    with pytest.raises(Unconvertible) as raised:
        convert(data, wanted, claimed)
    return raised.value.code


@pytest.mark.parametrize("name", ["docx", "pptx", "xlsx", "odt", "odp", "ods"])
def test_an_office_file_is_told_by_its_bytes_and_keeps_only_what_it_shows(name):
    converted = to_markdown(getattr(files, name)("Otters hold hands"), ALL, claimed="pdf")
    assert converted.media_type == MEDIA_TYPES[name]
    assert "Otters hold hands" in converted.markdown
    assert "private" not in converted.markdown


def test_a_pdf_has_its_pages_marked_and_its_pictures_of_pages_named():
    converted = to_markdown(pdf("One otter.", PICTURE, PICTURE, "Two otters.", title="Holts"), ALL)
    assert converted.markdown == "[page 1]\n\nOne otter.\n\n[page 4]\n\nTwo otters."
    assert (converted.title, converted.unread_pages) == ("Holts", "2-3")


def test_a_footer_that_was_put_on_a_scan_does_not_hide_that_it_is_one():
    footer = "Copyright 2020 Acme Corporation. All rights reserved. Do not copy this. Page 2 of 2"
    scan = f"{PICTURE} {text_page(footer).replace('72 720', '72 30')}"
    assert to_markdown(pdf("One otter.", scan), ALL).unread_pages == "2"


@pytest.mark.parametrize(
    ("data", "claimed", "code"),
    [
        (pdf(PICTURE), "pdf", Code.SCAN),
        (pdf(f"{PICTURE} {text_page('Scanned with Acme')}"), "pdf", Code.SCAN),
        (pdf(""), "pdf", Code.NO_TEXT),
        (pdf("Secret.", locked=True), "pdf", Code.NEEDS_PASSWORD),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "", Code.NEEDS_PASSWORD),
        (pdf("One.", "Two.")[:400], "pdf", Code.DAMAGED),
        (docx("Otters")[:600], "", Code.DAMAGED),
        (docx("Otters").replace(b"Otters", b"Otterz"), "", Code.DAMAGED),
        (b"", "pdf", Code.DAMAGED),
        (b"caf\xe9", "txt", Code.DAMAGED),
        (b"\xef\xbb\xbf<!DOCTYPE html><title>Sign in</title>", "csv", Code.WEB_PAGE),
        (b"<p>Sign in", "pdf", Code.WEB_PAGE),
        (archive({"a.txt": "a"}), "", Code.NOT_A_PAGE),
        (b"\x89PNG\0", "txt", Code.NOT_A_PAGE),
    ],
    ids=range(14),
)
def test_a_file_that_gives_no_document_says_why(data, claimed, code):
    assert failure(data, claimed) is code


def test_types_and_pages_past_the_limits_are_refused_whole(monkeypatch):
    assert failure(docx("Otters"), "pdf", wanted=["pdf"]) is Code.NOT_A_PAGE
    monkeypatch.setattr(pdf_module, "MAX_PAGES", 1)
    assert failure(pdf("One.", "Two.")) is Code.FILE_TOO_BIG


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_read_however_it_was_saved(encoding):
    table = to_markdown("name;price\r\ncafé;3\r\n".encode(encoding), ALL, "csv").markdown
    assert "| café | 3 |" in table
    assert to_markdown("# 2 * 3\r\n".encode(encoding), ALL, "txt").markdown == "\\# 2 \\* 3\n"


@pytest.mark.slow
def test_the_child_has_no_secrets_and_is_replaced_when_it_hangs_or_dies(monkeypatch):
    monkeypatch.setenv("BRIGHTDATA_API_TOKEN", "secret")
    converter = Converter()
    assert "Otters" in converter.convert(docx("Otters"), ALL).markdown
    if (environment := Path(f"/proc/{converter._child.pid}/environ")).exists():
        assert "secret" not in environment.read_text()

    converter._child.send_signal(signal.SIGSTOP)
    with monkeypatch.context() as patch:
        patch.setattr(converter, "_seconds", 0.05)
        assert failure(docx("Otters"), convert=converter.convert) is Code.FILE_TOO_BIG
    assert "Otters" in converter.convert(docx("Otters"), ALL).markdown
    converter._child.kill()
    converter._child.wait()
    assert "Otters" in converter.convert(docx("Otters"), ALL).markdown
    converter.close()


@pytest.mark.slow
@pytest.mark.skipif(os.uname().sysname != "Linux", reason="only Linux limits memory")
def test_a_file_that_needs_too_much_memory_fails_alone():
    converter = Converter(memory_bytes=60 * 2**20)
    assert failure(docx("x" * 40_000_000), convert=converter.convert) is Code.FILE_TOO_BIG
    assert "Otters" in converter.convert(docx("Otters"), ALL).markdown
    converter.close()


def plain(*lines, bookmarks=()):
    return PdfPage("\n\n".join(lines), "\n".join(lines), "\n".join(lines), bookmarks)


def test_running_lines_and_contents_go_but_prices_and_steps_stay():
    names = ["Holts", "Food", "Play", "Sleep"]
    contents = plain(*(f"{name} . . . . {at}" for at, name in enumerate(names, 3)))
    prices = plain(
        *(f"{name} . . . . {at}" for at, name in enumerate(["Tea", "Pie", "Ale", "Jam"]))
    )
    pages = [
        plain(f"Step {at}", name, "Price: 5" + "0" * at, f"Otter guide    {at}")
        for at, name in enumerate(names, 3)
    ]
    first, second, *rest = repaired([contents, prices, *pages])
    assert (first, len(second)) == ([], 4)
    assert rest[0] == ["Step 3", "Holts", "Price: 5000"]


def test_columns_that_were_read_across_take_the_order_of_the_file():
    text = (
        "Holts\nOtters dig their holts in\nriver\ufffebanks.\nThey eat fish and\nalso some crabs."
    )
    across = "| Holts | They eat |\n|---|---|\n| Otters dig | fish and |\n| their | crabs |"
    [blocks] = repaired([PdfPage(across, "", text, [(2, "Holts")])])
    assert blocks[:2] == ["## Holts", "Otters dig their holts in\nriverbanks."]


def test_a_bookmark_makes_a_heading_and_a_frame_is_no_table():
    markdown = "```\n2.1 otter.conf\nsize = 3\n```\n\n| A note |\n|---|\n| in a box |"
    text = "2.1 otter.conf\nsize = 3\nA note\nin a box"
    [blocks] = repaired([PdfPage(markdown, "", text, [(2, "otter.conf")])])
    assert blocks == ["## 2.1 otter.conf", "```\nsize = 3\n```", "A note\nin a box"]


def test_every_chunk_has_a_mark_and_tables_and_code_stay_whole():
    table = "| a | b |\n|---|---|\n" + "\n".join(f"| row {n} | {n} |" for n in range(200))
    code = "```sh\n" + "echo otter\n" * 300 + "```"
    blocks = ["# Holts", "## Size", "A holt is small. " * 300, table, code, "獺" * 900]
    marked = with_page_marks([blocks, ["## Food", "See [page 9]."]])
    assert all(MARK.search(chunk.text) for chunk in chunks(marked))
    parts = MARK.split(marked)
    assert set(parts[1::2]) == {"1", "2"}
    assert max(len(part.encode()) for part in parts) < MARK_EVERY_BYTES + 40
    assert all(part.count("```") % 2 == 0 for part in parts)
    assert all("| a | b |" in part for part in parts if "| row" in part)
    assert [marked.count(each) for each in ("small", "| row", "echo", "獺")] == [300, 200, 300, 900]


def test_a_passage_over_two_pages_is_on_the_one_that_answers():
    passage = "[page 3]\n\nOtters swim.\n\n[page 4]\n\nThey eat crabs."
    assert [page_of(passage, asked) for asked in ("what do they eat", "swim", "?")] == [4, 3, 3]
    assert page_of("No mark", "mark") is None


def test_what_precedes_the_first_mark_of_a_passage_is_looked_up():
    document = "[page 3]\n\nOtters dive. Otters swim.\n\n## Food\n\n[page 4]\n\nThey eat crabs."
    passage = document[document.index("Otters swim") :]
    assert [page_of(passage, asked, lambda: document) for asked in ("swim", "food")] == [3, 4]
    assert page_of("They  eat", "eat", lambda: document) == 4


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Download the price list (PDF, 2 MB)", "Price list"),
        (" iPhone\n guide [PDF]", "iPhone guide"),
        ("Annual report (2026)", "Annual report (2026)"),
        ("Click here", ""),
        ("PDF version", ""),
        ("Click here to download", ""),
        ("Learn more", ""),
        ("picture_as_pdf Download", ""),
        ("Click here for the price list", "Price list"),
        ("https://example.com/a.pdf", ""),
    ],
)
def test_a_title_is_what_a_link_says_besides_that_it_is_a_file(text, title):
    assert as_title(text) == title
