import gzip

import pytest

from shared.discover.sitemaps import read_llms_txt, read_sitemap
from shared.fetch import site_files
from shared.fetch.site_files import file_text, unwrap
from tests.standins.website import html

E = "https://example.com"
A, B = f"{E}/a?x=1&copy=2", f"{E}/b"
CLEAN = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
    f"<url><loc>{E}/a?x=1&amp;copy=2</loc><lastmod>2024-05-01</lastmod></url>\n"
    f"<url><loc>{B}</loc></url>\n</urlset>"
)


def entries(text):
    return [(entry.url, entry.lastmod) for entry in read_sitemap(text, f"{E}/sitemap.xml")]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\n<b>Warning</b>: headers already sent\n" + CLEAN,
        CLEAN.replace("&amp;", "&"),
        CLEAN.replace(f"{E}/a?x=1&amp;copy=2", f"\n  <![CDATA[{A}]]>\n"),
        CLEAN.replace("<loc>", "<sm:loc>").replace("</loc>", "</sm:loc>"),
        CLEAN.replace("loc>", "LOC>"),
        CLEAN.replace(E, ""),
        CLEAN.replace(E, "example.com"),
        CLEAN.replace("</url>", f"<image:image><image:loc>{E}/i</image:loc></image:image></url>"),
        CLEAN.replace("</urlset>", f"<!-- <url><loc>{E}/old</loc></url> --></urlset>"),
        CLEAN.replace("</urlset>", f"<url><loc>{E}/cut-of"),
        CLEAN.replace("<url>", "").replace("</url>", ""),
        f"<urlset><url><lastmod>2024-05-01</lastmod><loc>{A}</loc></url><url><loc>{B}</loc></url>",
        f"<html><body>{CLEAN}</body></html>",
        f"<html><body><pre>{CLEAN.replace('&', '&amp;').replace('<', '&lt;')}</pre></body></html>",
        f"{A} 2024-05-01 daily 0.5 {B}",
        f"{A}2024-05-01daily0.5{B}",
    ],
)
def test_sloppy_sitemaps_read_like_a_clean_one(text):
    assert entries(unwrap(text)) == [(A, "2024-05-01"), (B, "")]


@pytest.mark.parametrize(
    "body",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode()),
        gzip.compress(CLEAN.encode())[:-8],
    ],
    ids=["bom", "utf-16", "gzip", "cut gzip"],
)
def test_encodings_and_compression(body):
    assert entries(file_text(body)) == entries(CLEAN)


def test_a_text_sitemap_keeps_each_line_whole():
    lines = [f"{E}/log/2024-05-01", f"{E}/go?to=https://b.org/", f"{E}/my page.html"]
    assert entries("\r\n\r\n".join(lines)) == [(line, "") for line in lines]


def test_a_page_is_not_a_sitemap():
    assert entries(html("Not found", links=[B])) == []


def test_a_bomb_is_unpacked_only_to_the_limit(monkeypatch):
    monkeypatch.setattr(site_files, "MAX_FILE_BYTES", 1000)
    assert len(file_text(gzip.compress(b" " * 10**6))) == 1000


def test_llms_txt_links_stand_for_pages():
    text = (
        "# Docs\n- [A](/a.md): about a\n- [B](b/index.html.md)\n- [C](c.html.md#x 'title')\n"
        f"- [D]({E}/d_(e))\nSee {E}/f/index.md.\n"
    )
    assert [entry.url for entry in read_llms_txt(text, f"{E}/docs/llms.txt")] == [
        E + path for path in ("/a", "/docs/b/", "/docs/c.html", "/d_(e)", "/f/")
    ]
