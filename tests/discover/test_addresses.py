"""Session ids, feeds and robots.txt groups, with no crawl around them."""

import pytest

from shared.clean.extract import extract
from shared.discover.sitemaps import read_sitemap
from shared.fetch.robots import Robots
from shared.records.record import Record
from shared.site.settings import Site
from shared.urls import identity

BASE = "https://example.com"
HEX = "9f86d081884c7d659a2feaa0c55ad015"


@pytest.mark.parametrize(
    "path",
    [
        *(f"/a;jsessionid={HEX}.node1?id=7", f"/a;SID={HEX}?id=7", f"/a?s={HEX}&id=7"),
        *("/a?id=7&sid=a1b2c3d4", "/a?id=7&sessionid=k3j9x0q2m8z7", "/a?CFID=1&CFTOKEN=2&id=7"),
        "/(S(lit3py55t21z5v55vlm25s55))/a?id=7",
        "/a?id=7&session_id=123e4567-e89b-12d3-a456-426614174000",
    ],
)
def test_a_session_id_is_no_part_of_an_address(path):
    assert identity(BASE + path) == f"{BASE}/a?id=7"


@pytest.mark.parametrize(
    "path",
    [
        *("/?sid=7", "/?sid=20240115", "/?sid=summer2024", "/?session=keynote2024day1"),
        *("/?s=deadbeef", f"/?id={HEX}", "/a;v=2", "/wiki/Ada_(S)"),
    ],
)
def test_what_may_name_a_page_stays(path):
    assert identity(BASE + path) == BASE + path


@pytest.mark.parametrize(
    ("feed", "lastmod"),
    [
        ("<rss><link>/</link><item><link><![CDATA[/a?b=1&c=2]]></link></item></rss>", ""),
        (f"<rss><item><guid>{BASE}/a?b=1&amp;c=2</guid><pubDate>Mon</pubDate></item></rss>", ""),
        (
            "<feed><link href='/'/><entry><source><link href='/from'/></source>"
            "<link rel='edit' href='/edit'/><link href='/a?b=1&amp;c=2'/>"
            "<updated>2026-01-01</updated></entry></feed>",
            "2026-01-01",
        ),
    ],
)
def test_a_feed_lists_its_entries(feed, lastmod):
    found = [(entry.url, entry.lastmod) for entry in read_sitemap(feed, BASE)]
    assert found == [(f"{BASE}/a?b=1&c=2", lastmod)]


@pytest.mark.parametrize(
    "line", ["Contact: x", "Request-rate: 1/5", "Disclaimer: x", "Sitemap: /m"]
)
def test_an_unknown_line_does_not_end_a_group(line):
    text = f"User-agent: sitekb\n{line}\nUser-agent: other\nDisallow: /private/"
    assert not Robots({BASE: text}, None).allows(f"{BASE}/private/a")


@pytest.mark.parametrize("title", ["PNG", "GIF89a", "PDF-1.7"])
def test_a_page_about_a_file_format_is_a_page(title):
    record = Record(requested=BASE, served=BASE, markdown=f"# {title}\n\nA format for images.")
    assert extract(record, Site(name="s")).title == title
