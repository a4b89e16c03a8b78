"""One page through Crawlbase, under each reading of its replies, and never its token."""

import json
import logging
import traceback

import pytest

from shared.errors import SitekbError
from shared.fetch import crawlbase
from shared.fetch.base import Target
from shared.fetch.http.client import HttpClient
from shared.fetch.per_page import is_billed
from shared.fetch.secret_values import SecretValues
from shared.site.settings import Site
from tests.standins.crawlbase import JS_TOKEN, TOKEN, CrawlbaseStandIn
from tests.standins.website import Reply, Website, html, redirect

OTHER_READINGS = {
    "verdict_header": "pc_status",
    "missing_is_a_verdict": False,
    "mirrors_status": True,
    "tells_first_status": False,
    "passes_headers": True,
}


@pytest.fixture
def service(monkeypatch):
    with CrawlbaseStandIn() as stand_in:
        monkeypatch.setenv("CRAWLBASE_API_URL", stand_in.url)
        monkeypatch.setattr(crawlbase, "_BACK_OFF_SECONDS", (0, 0))
        yield stand_in


@pytest.fixture
def web():
    with Website({"/": html("Home")}) as website:
        yield website


@pytest.fixture
def fetch(service, web):
    def fetch(path="/", token=TOKEN):
        api = crawlbase.Crawlbase(SecretValues(lambda: {"T": token}), "T")
        http, target = HttpClient(Site(name="s")), Target(web.url + path)
        return crawlbase.fetch_page(api, http, target, render=token == JS_TOKEN, country="DE")

    return fetch


def told(verdict, site, status=200, body="<p>Sorry.</p>", **headers):
    return Reply(body, status, {"cb_status": verdict, "original_status": site, **headers})


@pytest.mark.parametrize("reading", [None, *OTHER_READINGS])
def test_the_site_s_answer_is_understood_and_billed_alike(fetch, service, web, reading):
    if reading:
        setattr(service, reading, OTHER_READINGS[reading])
    latin = {"Content-Type": "text/html; charset=iso-8859-1"}
    web.pages |= {
        "/old": redirect("/a%20b?x=1&y=2", 308),
        "/a%20b?x=1&y=2": Reply(b"<meta charset=latin1><p>Caf\xe9", headers=latin),
        "/lost": redirect("/nowhere"),
        "/file": Reply("%PDF-1.7", headers={"Content-Type": "application/pdf"}),
        "/zip": Reply(b"PK\3\4\0\0\xff", headers={"Content-Type": "application/zip"}),
        **{f"/{status}": Reply("No.", status) for status in (401, 403, 410, 429, 451, 500)},
    }
    expected = {
        "/old": None,
        "/a%20b?x=1&y=2": None,
        "/lost": "dead_page",
        "/file": "not_a_page",
        "/zip": "not_a_page",
        "/401": "locked",
        "/403": "blocked",
        "/410": "dead_page",
        "/429": "crawl_error",
        "/451": "locked",
        "/500": "crawl_error",
    }

    rows = {path: fetch(path) for path in expected}
    assert {path: row.get("error_code") for path, row in rows.items()} == expected
    assert rows["/old"]["final_url"] == f"{web.url}/a%20b?x=1&y=2"
    assert rows["/old"]["page_html"].endswith("Café")
    assert sum(map(is_billed, rows.values())) == service.billed[TOKEN]


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (told(0, 308, 520), "crawl_error"),
        (told(503, 200), "challenge"),
        (told(525, 403), "challenge"),
        (told(520, 404), "crawl_error"),
        (told(404, 302), "moved_for_now"),
        (told(200, 200, body=""), "crawl_error"),
        (told("²", "9" * 5000), "crawl_error"),
        (Reply("Not found", 404), "crawl_error"),
        (Reply("<p>Welcome to this proxy.</p>"), "crawl_error"),
        (Reply("", 422), "bad_input"),
    ],
)
def test_the_service_s_failure_is_never_a_page_nor_a_missing_one(fetch, service, reply, code):
    service.next_replies = [reply]
    assert fetch()["error_code"] == code


def test_a_page_that_was_recoded_is_not_read_by_its_own_declaration(fetch, service):
    service.next_replies = [told(200, 200, body="<meta charset=latin1><p>Café")]
    assert fetch()["page_html"].endswith("Café")


def test_too_many_requests_are_waited_out_but_not_for_ever(fetch, service):
    service.next_replies = [Reply("", 429)]
    assert "Home" in fetch(token=JS_TOKEN)["page_html"]

    service.next_replies = [Reply("", 429)] * 2
    with pytest.raises(SitekbError, match="keeps limiting"):
        fetch()


@pytest.mark.parametrize(("status", "said"), [(401, "not know"), (402, "credit"), (403, "kind")])
def test_a_refused_account_stops_the_run(fetch, service, status, said):
    service.next_replies = [Reply("", status, {"pc_status": status})]
    with pytest.raises(SitekbError, match=said):
        fetch()


@pytest.mark.parametrize(
    "reply",
    [
        "no service",
        Reply(f"Invalid token {TOKEN}", 401),
        Reply(f"Failed: /?token={TOKEN}", 500),
        Reply("", 302, {"Location": f"/?token={TOKEN}"}),
        Reply("short", headers={"Content-Length": 99}),
        Reply("not gzip", headers={"Content-Encoding": "gzip"}),
        Reply("", headers={"a line\r\nthat is no header": ""}),
        told(200, 200, body=f"<p>{TOKEN}", url=f"http://127.0.0.1/?token={TOKEN}"),
    ],
)
def test_no_row_error_or_log_shows_the_token(fetch, service, caplog, reply):
    caplog.set_level(logging.DEBUG)
    service.next_replies = [reply]
    if reply == "no service":
        service.server.stop()

    try:
        shown = json.dumps(fetch())
    except SitekbError as error:
        shown = "".join(traceback.format_exception(error))
    assert "127.0.0.1" in caplog.text
    assert TOKEN not in shown + caplog.text
