"""`sitekb estimate`: the arithmetic, and the command against a site."""

from pathlib import Path

import pytest

from shared.site.settings import Site
from sitekb.estimate.pricing import Cost, estimate_site
from tests.standins.website import Reply, Website, html, redirect

DATES = [f"2026-01-{day:02}" for day in range(1, 11)]


def sitemap(site, lastmods):
    entries = (
        f"<url><loc>{site.url}{path}</loc><lastmod>{lastmod}</lastmod></url>"
        for path, lastmod in lastmods.items()
    )
    return f"<urlset>{''.join(entries)}</urlset>"


@pytest.fixture
def site():
    """Five pages to fetch below /docs/, three of them dated, and three addresses to leave."""
    pages = dict.fromkeys(["/docs/a", "/docs/b", "/docs/c"], DATES[0]) | {"/docs/undated": ""}
    others = dict.fromkeys(["/docs/private/x", "/docs/guide.pdf", "/blog/post"], DATES[0])
    with Website({path: html(path) for path in ["/docs/", *pages]}) as website:
        website.pages["/robots.txt"] = "User-agent: *\nDisallow: /docs/private/"
        website.pages["/sitemap.xml"] = sitemap(website, pages | others)
        yield website


def configure(site, *settings, seed="/docs/"):
    table = ["[sites.docs]", f'seeds = ["{site.url}{seed}"]', "rate = 1000", *settings]
    Path("sites.toml").write_text("\n".join(table))


def test_a_refresh_of_changed_pays_for_the_undated_the_changed_and_the_audit():
    result = estimate_site(Site(name="a"), DATES * 100 + [""] * 200, 50, 0)

    assert (result.pages, result.with_lastmod, result.notes) == (1200, 1000, ())
    assert result.prices.first_run == result.prices.refresh["all"] == Cost(1200, 1.8)
    assert result.prices.refresh["changed"].fetches == 200 + 20 + 49
    assert result.prices.embedding_usd == pytest.approx(0.072)
    assert result.prices.monthly_usd["all"] == pytest.approx(1.8 * 4.35, abs=0.01)


def test_max_pages_caps_a_run_and_the_whole_site_is_priced_too():
    result = estimate_site(Site(name="a"), [""] * 12_000, 50, 0)

    assert result.prices.first_run == result.prices.refresh["changed"] == Cost(5000, 7.5)
    assert "3 runs and $18.00" in result.notes[0]


@pytest.mark.parametrize(
    ("settings", "lastmods", "spent", "notes"),
    [
        ({"every": "1d"}, DATES * 200, 0, ['set refresh = "changed"']),
        ({"every": "1d"}, [""] * 2000, 0, ["refresh less often"]),
        ({"every": "1d", "refresh": "changed"}, DATES * 200, 0, []),
        ({}, DATES * 200, 48, ["$2.00 of this month's budget is left"]),
        ({}, [f"2026-01-01T00:00:{second:02}Z" for second in range(20)], 0, ["the same day"]),
    ],
)
def test_what_would_surprise_is_noted(settings, lastmods, spent, notes):
    result = estimate_site(Site(name="a", **settings), lastmods, 50, spent)

    assert all(part in note for part, note in zip(notes, result.notes, strict=True))


def test_it_counts_what_a_run_then_pays_for(sitekb, site, brightdata, tmp_path):
    configure(site, 'fetcher = "crawl-api"')

    result = sitekb("estimate", "docs", "--json").json
    assert (result["pages"], result["with_lastmod"], len(result["left_out"])) == (5, 3, 3)
    assert [path for path in site.requests if "." not in path] == []
    assert (brightdata.calls, [path.name for path in tmp_path.iterdir()]) == ([], ["sites.toml"])

    assert sitekb("run", "docs", "--json").json["fetching_usd"] == 0.0075
    assert result["prices"]["first_run"] == {"fetches": 5, "usd": 0.0075}
    assert sitekb("estimate", "docs", "--json").json["spent_usd"] == 0.0075


@pytest.mark.parametrize(("setting", "pages"), [("exclude = ['undated']", 4), ("depth = 0", 1)])
def test_an_address_means_its_configured_site(sitekb, site, setting, pages):
    configure(site, setting)

    result = sitekb("estimate", f"{site.url}/docs")
    assert f"docs: {pages} pages" in result.out
    assert "Fetching directly, as now, is free" in result.out


def test_a_seed_and_where_it_redirects_to_are_one_page(sitekb, site):
    site.pages["/old/"] = redirect("/docs/")
    configure(site, seed="/old/")

    assert sitekb("estimate", "docs", "--json").json["pages"] == 5


@pytest.mark.parametrize(("status", "said"), [(404, "size is unknown"), (403, "site blocks it")])
def test_without_a_sitemap_there_is_only_a_ceiling(sitekb, site, brightdata, status, said):
    site.pages["/sitemap.xml"] = Reply("No", status)
    configure(site, 'fetcher = "unlocker"')

    result = sitekb("estimate", "docs", "--json").json
    assert (result["pages"], result["prices"], result["most_per_run_usd"]) == (None, None, 7.5)
    assert said in sitekb("estimate", "docs").err
    assert brightdata.calls == []


def test_a_blocked_robots_txt_is_owned_up_to(sitekb, site):
    site.pages["/robots.txt"] = Reply("No", 403)
    configure(site)

    result = sitekb("estimate", "docs", "--json").json
    assert (result["pages"], "may be counted" in result["notes"][0]) == (6, True)


def test_an_unknown_site_gets_one_sentence(sitekb):
    result = sitekb("estimate", "nowhere")

    assert (result.code, result.err.count("\n")) == (2, 1)
