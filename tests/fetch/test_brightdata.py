import traceback
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from shared.errors import SettingsError, SitekbError
from shared.fetch.brightdata import blocked_files
from shared.fetch.brightdata.account import Account
from shared.fetch.brightdata.blocked_files import fetch_site_file
from shared.fetch.brightdata.client import BrightData, BrightDataError, Throttled, Unavailable
from tests.standins.brightdata import BrightDataStandIn
from tests.standins.website import Reply, Website

ROBOTS = "User-agent: *\nDisallow: /a&b\n"


@pytest.fixture
def vendor():
    with BrightDataStandIn() as vendor:
        yield vendor


@pytest.fixture(scope="module")
def site():
    shown = '<html><head></head><body><pre style="a">User-agent: *\nDisallow: /a&amp;b\n</pre>'
    pages = {"/robots.txt": ROBOTS, "/shown.txt": shown, "/down.txt": Reply("", 503)}
    with Website(pages) as site:
        yield site


def test_a_pasted_token_works_and_checking_it_is_free(vendor, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password else")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))

    BrightData(f" Bearer {vendor.token}\r\n", vendor.url + "/").check_token()

    assert (vendor.calls, vendor.billed) == (["snapshots"], 0)


@pytest.mark.parametrize("token", ["", " \n", "secret\nsecret", "secret…"])
def test_a_token_that_cannot_be_sent_is_refused_and_not_shown(token):
    with pytest.raises(SettingsError, match="token") as caught:
        _ = Account(lambda: token).api

    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("status", "kind"),
    [
        (401, BrightDataError),
        (403, BrightDataError),
        (404, Unavailable),
        (302, BrightDataError),
        (429, Throttled),
        (500, Unavailable),
        (200, Unavailable),
        (0, Unavailable),
    ],
)
def test_every_failure_is_one_line_without_the_token(vendor, status, kind):
    api = BrightData(vendor.token, vendor.url)
    vendor.fail("snapshots", status, f"Bad\n\x1b[31m key {vendor.token}", {"Location": vendor.url})

    with pytest.raises(BrightDataError) as caught:
        api.check_token()

    assert type(caught.value) is kind
    assert str(caught.value).isprintable()
    assert vendor.token not in repr(api) + "".join(traceback.format_exception(caught.value))


def test_retry_after_is_read_as_seconds_or_as_a_date(vendor):
    api, waits = BrightData(vendor.token, vendor.url), []
    for value in ("7", "soon", formatdate(0, usegmt=True), formatdate(2**33, usegmt=True)):
        vendor.fail("snapshots", 429, headers={"Retry-After": value})
        with pytest.raises(Throttled) as caught:
            api.check_token()
        waits.append(min(caught.value.wait_seconds, 99))

    assert waits == [7, 0, 0, 99]


@pytest.mark.parametrize("route", ["unlocker", "scrape", "slow scrape"])
def test_a_blocked_file_is_fetched_missing_or_unknown(vendor, site, route):
    zone = vendor.unlocker_zone if route == "unlocker" else ""
    api = BrightData(vendor.token, vendor.url, unlocker_zone=zone)
    vendor.slow_scrapes = route == "slow scrape"

    assert fetch_site_file(api, f"{site.url}/robots.txt", 0.001) == ROBOTS.encode()
    assert fetch_site_file(api, f"{site.url}/sitemap.xml", 0.001) is None
    with pytest.raises(SitekbError, match="503"):
        fetch_site_file(api, f"{site.url}/down.txt", 0.001)
    assert len(vendor.unlocked if zone else vendor.submitted) == 3


def test_a_text_file_is_taken_out_of_a_browsers_wrapping(vendor, site):
    api = BrightData(vendor.token, vendor.url)

    assert fetch_site_file(api, f"{site.url}/shown.txt", 0.001) == ROBOTS.encode()


def test_a_file_that_comes_only_as_markdown_loses_its_escapes(vendor, site):
    row = {"input": {"url": site.url}, "markdown": r"User-agent: \* Disallow: /a\_b/\*.x$"}
    vendor.fail("scrape", 200, row)

    file = fetch_site_file(BrightData(vendor.token, vendor.url), site.url, 0.001)

    assert file == b"User-agent: * Disallow: /a_b/*.x$"


def test_a_file_that_takes_too_long_is_cancelled(vendor, site, monkeypatch):
    waits = []
    monkeypatch.setattr(blocked_files, "time", SimpleNamespace(sleep=waits.append))
    vendor.slow_scrapes, vendor.running_polls = True, 99

    with pytest.raises(SitekbError, match="no answer"):
        fetch_site_file(BrightData(vendor.token, vendor.url), f"{site.url}/robots.txt", 0.001)

    assert (vendor.snapshots["sd_000001"].canceled, round(sum(waits))) == (True, 15)
