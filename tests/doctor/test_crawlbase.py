"""The commands with `fetcher = "crawlbase"`."""

import gzip
from pathlib import Path

import pytest

from tests.standins.crawlbase import JS_TOKEN, TOKEN, CrawlbaseStandIn
from tests.standins.website import Reply, Website, html, sitemap

SHELL = '<html><body><div id="root"></div><script src="/app.js"></script></body></html>'


def only_through(ways, page, otherwise):
    return lambda request: page if request.headers["X-Stand-In"] in ways else otherwise


@pytest.fixture
def service(monkeypatch):
    with CrawlbaseStandIn() as stand_in:
        for name, value in stand_in.environ.items():
            monkeypatch.setenv(name, value)
        yield stand_in


@pytest.fixture
def web(sitekb):
    pages = {
        "/": html("Home", links=["/app", "/gone"]),
        "/app": only_through(["crawlbase-js"], html("App"), SHELL),
    }
    with Website(pages) as website:
        configure(website)
        yield website


def configure(web, settings='fetcher = "crawlbase"', budget=50):
    table = f'[sites.river]\nseeds = ["{web.url}/"]\nrate = 1000\ncrawlbase_usd_per_1000 = 10\n'
    Path("sites.toml").write_text(f"monthly_budget_usd = {budget}\n{table}{settings}")


def run(sitekb):
    return sitekb("run", "river", "--json").json


def findings(sitekb):
    return {each["check"]: each["status"] for each in sitekb("doctor", "--json").json["findings"]}


def test_javascript_is_bought_only_for_a_shell_and_no_file_holds_a_token(
    sitekb, web, service, brightdata
):
    report = run(sitekb)

    assert (report["added"], brightdata.calls) == (2, [])
    assert service.billed == {TOKEN: 3, JS_TOKEN: 1}
    assert (report["paid_requests"], report["fetching_usd"]) == (4, 0.05)
    assert sitekb("report").code == 0
    for path in filter(Path.is_file, Path().rglob("*")):
        data = path.read_bytes()
        data = gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
        assert not any(token.encode() in data for token in (TOKEN, JS_TOKEN)), path


def test_render_needs_only_the_javascript_token(sitekb, web, service, monkeypatch):
    monkeypatch.delenv("CRAWLBASE_TOKEN")
    configure(web, 'fetcher = "crawlbase"\nrender = true')

    assert run(sitekb)["added"] == 2
    assert service.billed == {TOKEN: 0, JS_TOKEN: 3}


def test_a_shell_without_the_javascript_token_names_it(sitekb, web, service, monkeypatch):
    monkeypatch.delenv("CRAWLBASE_JS_TOKEN")

    assert "To fetch them, set CRAWLBASE_JS_TOKEN" in run(sitekb)["problems"][0]


def test_the_budget_holds_at_the_site_s_price(sitekb, web, service):
    configure(web, budget=0.025)

    assert "BudgetReached" in run(sitekb)["alerts"]
    assert service.billed == {TOKEN: 2, JS_TOKEN: 0}


def test_a_blocked_robots_txt_is_bought_and_obeyed(sitekb, web, service):
    rules = "User-agent: *\nDisallow: /app\n"
    web.pages["/robots.txt"] = only_through(["crawlbase"], rules, Reply("Forbidden", 403))

    assert run(sitekb)["added"] == 1
    assert "/app" not in web.requests


def test_the_estimate_uses_the_site_s_price(sitekb, web):
    web.pages["/sitemap.xml"] = sitemap(web, {"/": "", "/app": ""})

    assert sitekb("estimate", "river", "--json").json["prices"]["first_run"]["usd"] == 0.02


def test_doctor_checks_each_token_for_free(sitekb, web, service, monkeypatch):
    assert findings(sitekb).items() >= {"CRAWLBASE_TOKEN": "ok", "CRAWLBASE_JS_TOKEN": "ok"}.items()
    service.next_replies = [Reply("", 429)]
    assert findings(sitekb)["CRAWLBASE_TOKEN"] == "unchecked"

    monkeypatch.delenv("CRAWLBASE_TOKEN")
    monkeypatch.setenv("CRAWLBASE_JS_TOKEN", "revoked-token")
    found = findings(sitekb)
    assert (found["CRAWLBASE_TOKEN"], found["CRAWLBASE_JS_TOKEN"]) == ("fault", "fault")
    assert "revoked-token" not in sitekb("doctor").out
    assert service.requests == []


def test_render_check_compares_the_two_tokens(sitekb, web, service):
    result = sitekb("render-check", f"{web.url}/app", "--json").json

    assert result["settings"] == 'fetcher = "crawlbase"\nrender = true'
    assert result["fetching_usd"] == 0.03
