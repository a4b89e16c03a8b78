"""What the commands that look at a site do with its login."""

from pathlib import Path

import pytest

from tests.standins.website import Reply, Website, html, sitemap


@pytest.fixture
def site(sitekb, monkeypatch):
    def private(page):
        return lambda r: page if r.headers["X-Key"] == "k-a8f3k2m9" else Reply("", 403)

    with Website() as web:
        web.pages["/docs/otters"] = private(html("Otters", "Otters hold hands as they sleep."))
        web.pages["/sitemap.xml"] = private(sitemap(web, {"/docs/otters": "2027-01-01"}))
        table = f'[sites.river]\nseeds = ["{web.url}/docs/"]\nrate = 1000\n'
        Path("sites.toml").write_text(table + 'headers = { X-Key = "${RIVER_KEY}" }')
        monkeypatch.setenv("RIVER_KEY", "k-a8f3k2m9")
        yield web


@pytest.mark.slow
def test_render_check_and_estimate_log_in_and_ask_no_vendor(sitekb, site, brightdata):
    site.pages["/robots.txt"] = site.pages["/blog"] = Reply("", 403)
    for path, outcome in {"/docs/otters": "content", "/blog": "failed"}.items():
        fetches = sitekb("render-check", site.url + path, "--json").json["fetches"]
        assert [(each["way"], each["outcome"]) for each in fetches] == [("plain", outcome)]
    assert sitekb("render-check", f"{site.url}/logout").code == 1
    assert sitekb("estimate", "river", "--json").json["with_lastmod"] == 1
    assert (brightdata.calls, "/logout" in site.requests) == ([], False)


def test_doctor_names_a_missing_variable(sitekb, site, monkeypatch):
    monkeypatch.delenv("RIVER_KEY")
    result = sitekb("doctor")
    assert (result.code, "set RIVER_KEY in the environment" in result.out) == (1, True)
