import gzip
import threading
import tomllib
from email.utils import formatdate
from pathlib import Path

import pytest

from shared.codes import Code, Reason
from shared.fetch.base import Target
from shared.fetch.direct import fetch_page
from shared.fetch.http import client, throttle
from shared.fetch.robots import RobotsUnreachable
from shared.site.settings import Site
from tests.standins.website import Reply, Website, redirect

LONG_AGO = "Wed, 01 May 2024 00:00:00 GMT"


class Clock:
    now = 0.0

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(throttle, "sleep", clock.sleep)
    for module in (throttle, client):
        monkeypatch.setattr(module, "monotonic", lambda: clock.now)
    return clock


@pytest.fixture
def site():
    with Website({"/b": "<p>B</p>"}) as site:
        site.web = client.HttpClient(
            Site(name="s", seeds=(site.url,), rate=4, user_agent_suffix="(acme)")
        )
        yield site


def outside(url, _):
    return Reason(Code.OTHER, "outside") if "/out" in url else None


def fetch(site, reply, refusal=outside, **validators):
    site.pages["/a"] = reply
    return fetch_page(site.web, refusal, Target(f"{site.url}/a", **validators))


def test_a_redirected_page_is_a_row_of_a_delivery(site):
    row = fetch(site, redirect("/b#top"))
    assert row.pop("timestamp")
    a, b = f"{site.url}/a", f"{site.url}/b"
    assert row == {"input": {"url": a}, "url": a, "final_url": b, "page_html": "<p>B</p>"}


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        *((Reply("", status), "dead_page") for status in (404, 410)),
        *((Reply("", status), "locked") for status in (401, 451)),
        (Reply("", 403), "blocked"),
        *((Reply("", status), "crawl_error") for status in (429, 500, 503)),
        (Reply("<title>Just a moment...</title>", 503), "challenge"),
        (Reply("half", headers={"Content-Length": 100}), "crawl_error"),
        (Reply("not gzip", headers={"Content-Encoding": "gzip"}), "crawl_error"),
        (Reply("%PDF", headers={"Content-Type": "application/pdf"}), "not_a_page"),
        (redirect("/out"), "moved_away"),
        (redirect("/out", 302), "moved_for_now"),
        (redirect("/out/login"), "locked"),
        *((redirect(target), "bad_input") for target in ("/a", "ftp://a.org/", "http://[")),
        (Reply("", 302), "bad_input"),
    ],
)
def test_failures_have_a_code_and_a_reason(site, reply, code):
    row = fetch(site, reply)
    assert (row["error_code"], bool(row["error"])) == (code, True)
    assert set(site.requests) == {"/a"}


def test_a_move_behind_a_temporary_redirect_is_only_for_now(site):
    site.pages["/b"] = redirect("/out")
    assert fetch(site, redirect("/b", 307))["error_code"] == "moved_for_now"


def test_unknown_rules_at_a_redirect_fail_only_that_page(site):
    def refusal(*_):
        raise RobotsUnreachable("Cannot read robots.txt.")

    assert fetch(site, redirect("/b"), refusal)["error_code"] == "crawl_error"


def test_a_redirect_is_requested_as_spelled_and_with_its_cookie(site):
    site.pages["/%C3%BC?z=1&utm_id=2"] = lambda request: request.headers["Cookie"]
    location = "/ü?z=1&utm_id=2".encode().decode("latin-1")
    row = fetch(site, Reply("", 302, {"Location": location, "Set-Cookie": "seen=1"}))
    assert (row["final_url"], row["page_html"]) == (f"{site.url}/%C3%BC?z=1", "seen=1")


@pytest.mark.parametrize(
    ("text", "encoding", "content_type"),
    [
        ("<p>日本語", "utf-8", "text/html"),
        ("<p>日本語", "shift_jis", 'Text/HTML; Charset="Shift_JIS"'),
        ("<meta charset=euc-jp><p>日本語", "euc-jp", "text/html"),
        ("<meta charset=utf-8><p>“café”", "cp1252", "text/html; charset=iso-8859-1"),
        ("<p>日本語", "utf-16", "text/html; charset=iso-8859-1"),
        ("<p>日本語", "utf-8", "text/html; charset=nonsense"),
        ("<p>日本語", "utf-8", "text/html; charset=hex"),
    ],
)
def test_charsets(site, text, encoding, content_type):
    reply = Reply(text.encode(encoding), headers={"Content-Type": content_type})
    assert fetch(site, reply)["page_html"] == text


def test_markdown_is_kept_as_markdown(site):
    assert fetch(site, Reply("# A", headers={"Content-Type": "text/markdown"}))["markdown"] == "# A"


def test_size_is_limited_after_decompression(site):
    bomb = gzip.compress(b" " * (client.MAX_PAGE_BYTES + 1), 1)
    row = fetch(site, Reply(bomb, headers={"Content-Encoding": "gzip"}))
    assert row["error_code"] == "page_too_big"


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_an_answer_that_trickles_is_given_up(site, monkeypatch, start):
    monkeypatch.setattr(throttle, "TIMEOUT_SECONDS", 0.2)
    monkeypatch.setattr(client, "BODY_SECONDS", 0.2)
    over = threading.Event()

    def trickle(request):
        request.wfile.write(start)
        while not over.wait(0.01):
            request.wfile.write(b"a")

    site.server.handle_error = lambda *_: None
    row = fetch(site, trickle)
    over.set()
    assert (row["error_code"], row["error"]) == ("crawl_error", "it did not answer in time")


def test_validators_give_a_not_modified_row(site):
    def page(request):
        sent = request.headers["If-None-Match"], request.headers["If-Modified-Since"]
        status = 304 if sent == ('"1"', LONG_AGO) else 200
        return Reply("", status, {"ETag": '"1"', "Last-Modified": LONG_AGO})

    first = fetch(site, page)
    second = fetch(site, page, etag=first["etag"], last_modified=first["last_modified"])
    assert (second["not_modified"], second["etag"]) == (True, '"1"')


def test_validators_are_not_sent_to_another_page(site):
    site.pages["/b"] = lambda r: Reply("", 304) if r.headers["If-Modified-Since"] else "B"
    assert fetch(site, redirect("/b"), last_modified=LONG_AGO)["page_html"] == "B"


def test_a_date_from_this_very_second_is_no_validator(site):
    row = fetch(site, lambda _: Reply("A", headers={"Last-Modified": formatdate(usegmt=True)}))
    assert (row["page_html"], row.get("last_modified")) == ("A", None)


def test_a_new_noindex_header_gets_the_whole_page(site):
    def page(request):
        status = 304 if request.headers["If-None-Match"] else 200
        return Reply("A", status, {"X-Robots-Tag": "noindex"})

    row = fetch(site, page, etag='"1"')
    assert (row["page_html"], row["x_robots_tag"]) == ("A", "noindex")


def test_requests_are_honest_and_carry_no_credentials(site, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password dummy")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    site.pages["/b"] = lambda r: f"{r.headers['User-Agent']} {r.headers['Authorization']}"
    row = fetch(site, redirect(site.url.replace("//", "//me:dummy@") + "/b"))
    assert row["page_html"] == f"sitekb/{project['version']} (acme) None"


@pytest.mark.parametrize(("crawl_delay", "seconds"), [(0, 1), (3, 12)])
def test_the_slower_of_rate_and_crawl_delay_sets_the_pace(site, clock, crawl_delay, seconds):
    site.web.crawl_delay = lambda _: crawl_delay
    for _ in range(4):
        fetch(site, "A")
    assert clock.now == seconds


@pytest.mark.parametrize(("status", "header", "wait"), [(429, 7, 7), (503, 7, 7), (429, "?", 1)])
def test_retry_after_is_obeyed(site, clock, status, header, wait):
    replies = ["A", Reply("", status, {"Retry-After": header})]
    assert fetch(site, lambda _: replies.pop())["page_html"] == "A"
    assert clock.now == 0.25 + wait


@pytest.mark.parametrize("header", [86400, formatdate(2**32, usegmt=True)])
def test_a_long_retry_after_fails_the_page_at_once(site, clock, header):
    assert fetch(site, Reply("", 429, {"Retry-After": header}))["error_code"] == "crawl_error"
    assert (site.requests, clock.now) == (["/a"], 0.25)


def test_a_silent_host_costs_few_timeouts_and_can_recover(clock):
    host = throttle.Throttle(0)
    timeouts = []
    for _ in range(5000):
        if timeout := host.timeout():
            timeouts.append(timeout)
            host.record(answered=False)
    assert timeouts == [30] * 8 + [3] * 42
    clock.sleep(31)
    assert host.timeout() == 30
    host.record(answered=True)
    assert host.timeout() == 30
