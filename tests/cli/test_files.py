"""Ingesting files from disk, and finding their pages."""

import json

import pytest

from sitekb.commands.mcp import read_part
from sitekb.options import connect
from tests.cli.history import History
from tests.standins.files import PICTURE, docx, pdf

pytestmark = pytest.mark.slow

FOLDER = "https://example.com/files/"


@pytest.fixture
def corpus(tmp_path):
    return History(tmp_path)


def write(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name


def test_a_hit_in_a_pdf_names_its_page_and_still_counts_as_that_file(corpus, tmp_path):
    manual = write(tmp_path, "Otter guide.pdf", pdf("Otters dig holts.", "They eat crabs."))
    memo = write(tmp_path, "memo", docx("Voles nibble reeds, says [page 4]."))
    assert corpus.cli("ingest", manual, memo, "--site", "river", "--url", FOLDER).code == 0

    url = f"{FOLDER}Otter%20guide.pdf"
    for query, expected in [("crabs", f"{url}#page=2"), ("voles", f"{FOLDER}memo")]:
        assert f'"source_url": "{expected}"' in json.dumps(
            corpus.cli("search", query, "--json").json
        )
    assert "# Otter guide.pdf" in corpus.cli("show", f"{url}#page=2").out
    assert "crabs" in read_part(connect(data=corpus.data), f"{url}#page=2", 0).text
    questions = [{"question": "crabs", "expect": each} for each in (url, f"{url}#page=2")]
    golden = write(tmp_path, "golden.json", json.dumps(questions).encode())
    assert corpus.cli("eval", golden, "--json").json["hit_rate"] == 1


@pytest.mark.parametrize(
    ("name", "content", "url", "message"),
    [
        ("b.pdf", pdf(PICTURE), FOLDER, "b.pdf: The file is a scan"),
        ("b.pdf", pdf("Two."), f"{FOLDER}a.pdf", "must end in a slash"),
        ("b.csv", b"name,price\nkettle,30\n", FOLDER, 'add "csv" to'),
    ],
    ids=["scan", "one address", "not opted in"],
)
def test_one_bad_file_stops_the_ingest(corpus, tmp_path, name, content, url, message):
    paths = write(tmp_path, "a.pdf", pdf("One.")), write(tmp_path, name, content)
    reply = corpus.cli("ingest", *paths, "--site", "river", "--url", url)
    assert (reply.code, message in reply.err) == (2, True)
    assert not list(tmp_path.rglob("*.md"))
