from concurrent.futures import ThreadPoolExecutor

import pytest

from shared.fetch.base import Target
from shared.fetch.brightdata import unlocker
from shared.fetch.brightdata.client import BrightData, BrightDataError
from shared.fetch.brightdata.unlocker import search_web, unlock_page
from shared.fetch.http.client import HttpClient
from shared.records.record import to_record
from shared.site.settings import Site
from tests.standins.brightdata import BrightDataStandIn
from tests.standins.website import Reply, Website

PAGES = {
    "/app": lambda request: "Drawn" if request.headers["X-Stand-In"] == "render" else "Shell",
    "/old": Reply("", 301, {"Location": "/ja"}),
    "/ja": Reply(
        "入門".encode("shift_jis"),
        headers={"Content-Type": "text/html; charset=Shift_JIS", "X-Robots-Tag": "noindex"},
    ),
    "/pdf": Reply(b"%PDF-1.7", headers={"Content-Type": "application/pdf"}),
    "/large": "x" * 2000,
    **{f"/{status}": Reply("No", status) for status in (403, 404, 410, 429, 500)},
}


@pytest.fixture
def vendor():
    with BrightDataStandIn() as vendor:
        yield vendor


@pytest.fixture(scope="module")
def site():
    with Website(PAGES) as site:
        yield site


@pytest.fixture
def api(vendor):
    return BrightData(vendor.token, vendor.url, unlocker_zone="unlocker", serp_zone="serp")


@pytest.fixture
def fetch(api, site):
    http = HttpClient(Site(name="s"))
    return lambda path, render=False: to_record(
        unlock_page(api, http, Target(site.url + path), render=render, country="DE")
    )


def test_scripts_run_only_when_asked(fetch):
    assert (fetch("/app").html, fetch("/app", render=True).html) == ("Shell", "Drawn")


def test_redirect_charset_and_robots_header_reach_the_record(fetch, site):
    record = fetch("/old")

    assert (record.requested, record.served) == (f"{site.url}/old", f"{site.url}/ja")
    assert (record.html, record.x_robots_tag) == ("入門", "noindex")


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("/404", "dead_page"),
        ("/410", "dead_page"),
        ("/403", "blocked"),
        ("/429", "crawl_error"),
        ("/500", "crawl_error"),
        ("/pdf", "not_a_page"),
        ("/large", "page_too_big"),
        ("/not valid", "bad_input"),
    ],
)
def test_the_sites_own_failures_become_error_rows(fetch, path, code, monkeypatch):
    monkeypatch.setattr(unlocker, "MAX_PAGE_BYTES", 1000)

    assert fetch(path).error_code == code


@pytest.mark.parametrize(
    ("status", "headers", "code"),
    [
        (200, {"x-brd-error": "Blocked", "x-brd-error-code": "reject_block"}, "crawl_error"),
        (200, {"x-brd-error": "No", "x-brd-status-code": 404}, "crawl_error"),
        (200, {"x-brd-err-code": "target_40001", "x-brd-err-msg": "No host"}, "crawl_error"),
        (200, {"x-brd-error": "No", "x-brd-error-code": "premium"}, "bad_input"),
        (502, {"x-brd-error": "No", "x-brd-error-code": "ub_bad_endpoint_robots"}, "bad_input"),
        (500, {}, "crawl_error"),
        (0, {}, "crawl_error"),
    ],
)
def test_the_vendors_failures_never_pass_as_a_page_or_as_gone(fetch, vendor, status, headers, code):
    vendor.fail("request", status, "<p>Error</p>", headers)

    assert fetch("/app").error_code == code


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((401, "Invalid credentials"), "token"),
        ((400, 'zone "unlocker" not found'), "no zone 'unlocker'"),
        ((200, ""), "token and the zone"),
        ((404, "Not found"), "HTTP 404"),
        ((200, "", {"x-brd-err-code": "client_10100"}), "usage limit"),
        ((429, "", {"Retry-After": "600"}), "limiting"),
    ],
)
def test_a_failure_of_the_account_stops_the_work(fetch, vendor, reply, said):
    vendor.fail("request", *reply)

    with pytest.raises(BrightDataError, match=said):
        fetch("/app")


def test_a_429_is_waited_out(fetch, vendor):
    vendor.fail("request", 429, headers={"Retry-After": "0.01"}, times=2)

    assert fetch("/app").html == "Shell"


def test_429s_are_counted_over_all_threads(fetch, vendor):
    vendor.fail("request", 429, headers={"Retry-After": "0.01"}, times=99)

    with ThreadPoolExecutor(32) as pool:
        attempts = [pool.submit(fetch, "/app") for _ in range(50)]

    assert all(isinstance(attempt.exception(), BrightDataError) for attempt in attempts)
    assert len(vendor.throttled_at) <= 17


def test_a_search_gives_distinct_web_addresses(api, vendor):
    assert search_web(api, "nothing", 2) == []
    links = ["https://a.example/", "/search?q=x", "https://a.example/", "https://b.example/"]
    vendor.search_results = [*links, "https://c.example/"]

    assert search_web(api, "R&D #1 入門?", 2) == ["https://a.example/", "https://b.example/"]
    assert vendor.searches[-1] == "R&D #1 入門?"


@pytest.mark.parametrize("reply", [("<html>",), ("", {"x-brd-error-code": "captcha"})])
def test_a_failed_search_is_not_taken_for_no_results(api, vendor, reply):
    vendor.fail("request", 200, *reply)

    with pytest.raises(BrightDataError, match="search"):
        search_web(api, "anything", 3)
