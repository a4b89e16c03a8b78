"""`sitekb render-check` against a site that treats each kind of fetch differently."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from shared.corpus.budget import Budget
from shared.store.folder import FolderStore
from tests.standins.website import Reply, Website, html, redirect

TEXT = "Otters hold hands as they sleep, so that the river does not carry them apart."
PAGE = html("Otters", TEXT)
LONGER = html("Otters", TEXT, *(f"Sighting {n} was made by the weir." for n in range(9)))
SHELL = '<html><body><div id="root"></div><script src="/app.js"></script></body></html>'
BLOCKED = Reply("Forbidden", 403)


def by_route(plain, unlocked, rendered):
    replies = {None: plain, "unlocker": unlocked, "render": rendered}
    return lambda request: replies[request.headers["X-Stand-In"]]


@pytest.fixture
def site():
    with Website({"/page": PAGE}) as website:
        yield website


@pytest.fixture
def check(sitekb, site):
    configure(site)
    return lambda *options: sitekb("render-check", f"{site.url}/page", *options)


def configure(site, setting="", budget=50):
    table = f'[sites.river]\nseeds = ["{site.url}/"]\nrate = 1000\n{setting}'
    Path("sites.toml").write_text(f"monthly_budget_usd = {budget}\n{table}")


def outcomes(result):
    return [fetch["outcome"] for fetch in result["fetches"]]


def spent_requests():
    return round(
        Budget(FolderStore(Path("sitekb-data")), 0, datetime.now(UTC)).spent_usd() / 0.0015
    )


@pytest.mark.parametrize(
    ("replies", "use", "settings"),
    [
        ((PAGE, PAGE, PAGE), "plain", 'fetcher = "direct"'),
        ((BLOCKED, PAGE, PAGE), "unlocked", 'fetcher = "unlocker"'),
        ((SHELL, SHELL, PAGE), "rendered", 'fetcher = "unlocker"\nrender = true'),
        ((PAGE, PAGE, LONGER), "rendered", 'fetcher = "unlocker"\nrender = true'),
        ((BLOCKED, BLOCKED, SHELL), None, ""),
    ],
)
def test_it_names_the_cheapest_fetch_that_gets_the_page(
    check, site, brightdata, replies, use, settings
):
    site.pages["/page"] = by_route(*replies)

    result = check("--json").json
    assert (result["use"], result["settings"]) == (use, settings)
    assert result["paid_requests"] == brightdata.billed == spent_requests() > 0


@pytest.mark.parametrize(
    ("probe", "use"), [("HOLD  hands", "plain"), ("Sighting 3", "rendered"), ("badger", None)]
)
def test_a_probe_outranks_size(check, site, brightdata, probe, use):
    site.pages["/page"] = by_route(PAGE, PAGE, LONGER)

    assert check("--probe", probe, "--json").json["use"] == use


@pytest.mark.parametrize(
    ("probe", "verdict"),
    [
        ("it's snake_case, says the guide", "found"),
        ("Imprint", "cut"),
        ("only in data", "missing"),
    ],
)
def test_a_probe_is_text_as_a_browser_shows_it(check, site, probe, verdict):
    marked = 'It&rsquo;s <b>snake_case</b>, says <a href="/g">the guide</a>.'
    script = '<script>x = "only in data"</script>'
    site.pages["/page"] = html("Otters", TEXT, marked + script, links=["/imprint"])

    result = check("--probe", probe, "--json").json
    assert result["fetches"][0]["probe"] == verdict
    assert ("keep_selectors" in result["reason"]) == (verdict == "cut")


def test_without_an_account_it_shows_the_plain_fetch_and_what_it_needs(check, tmp_path):
    result = check()

    assert result.code == 0
    for part in ('titled "Otters"', "BRIGHTDATA_TOKEN", "BRIGHTDATA_UNLOCKER_ZONE", '"direct"'):
        assert part in result.out
    assert not (tmp_path / "sitekb-data").exists()


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("BRIGHTDATA_UNLOCKER_ZONE", "", "set BRIGHTDATA_UNLOCKER_ZONE"),
        ("BRIGHTDATA_UNLOCKER_ZONE", "wrong", "no zone 'wrong'"),
        ("BRIGHTDATA_TOKEN", "revoked", "refused the token"),
    ],
)
def test_a_wrong_account_costs_nothing(check, brightdata, monkeypatch, name, value, said):
    monkeypatch.setenv(name, value)

    result = check("--json").json
    assert outcomes(result) == ["content", "not tried", "not tried"]
    assert said in result["fetches"][2]["reason"]
    assert spent_requests() == 0


def test_the_budget_stops_it(check, site, brightdata):
    configure(site, budget=0.002)

    result = check("--json").json
    assert outcomes(result) == ["content", "content", "not tried"]
    assert "budget" in result["fetches"][2]["reason"]
    assert brightdata.billed == spent_requests() == 1


@pytest.mark.parametrize("banned", ["/page", "/private"])
def test_a_banned_page_is_not_fetched_even_through_a_redirect(check, site, brightdata, banned):
    site.pages["/robots.txt"] = f"User-agent: *\nDisallow: {banned}"
    site.pages["/page"] = redirect("/private")

    result = check()
    assert (result.code, "robots.txt bans" in result.err) == (1, True)
    assert (banned in site.requests, brightdata.calls) == (False, [])


def test_a_blocked_robots_txt_is_bought_and_obeyed(check, site, brightdata):
    site.pages["/robots.txt"] = by_route(BLOCKED, "User-agent: *\nDisallow: /\n", None)

    assert check().code == 1
    assert (brightdata.unlocked, spent_requests()) == ([f"{site.url}/robots.txt"], 1)


def test_what_is_no_page_is_not_paid_for(check, sitekb, site, brightdata):
    site.pages["/page"] = Reply("%PDF", headers={"Content-Type": "application/pdf"})

    assert outcomes(check("--json").json) == ["failed", "not tried", "not tried"]
    assert sitekb("render-check", f"{site.url}/guide.pdf").code == 2
    assert brightdata.calls == []


def test_a_title_cannot_act_on_the_terminal(check, site):
    site.pages["/page"] = html("Otters\x1b[2J\u202e", TEXT)

    result = check()
    assert "Otters" in result.out
    assert not {"\x1b", "\u202e"} & set(result.out)
