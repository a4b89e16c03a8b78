"""`sitekb doctor` on a laptop: the settings, the token and the zones."""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from shared.corpus.budget import Budget
from shared.store.folder import FolderStore
from tests.standins.brightdata import Answer

SITE = '[sites.docs]\nseeds = ["https://example.com/docs/"]\n'


def findings(sitekb):
    result = sitekb("doctor", "--json")
    found = {finding["check"]: finding for finding in result.json["findings"]}
    faults = [finding for finding in found.values() if finding["status"] == "fault"]
    assert (result.code, result.json["status"]) == ((1, "failed") if faults else (0, "ok"))
    assert all(fault["fix"] for fault in faults)
    return found


def statuses(sitekb):
    return {check: finding["status"] for check, finding in findings(sitekb).items()}


def test_a_laptop_without_an_account_is_healthy_and_nothing_is_written(sitekb, tmp_path):
    assert statuses(sitekb) == {"settings": "skipped", "budget": "ok", "token": "skipped"}
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("setting", "faults"),
    [
        ("", set()),
        ('fetcher = "direct"', set()),
        ('fetcher = "crawl-api"', {"token"}),
        ('fetcher = "unlocker"', {"token", "Web Unlocker zone"}),
        ("render = true", {"token", "Web Unlocker zone"}),
    ],
)
def test_a_token_or_zone_is_missed_only_by_a_site_that_needs_it(sitekb, setting, faults):
    Path("sites.toml").write_text(SITE + setting)

    assert {check for check, status in statuses(sitekb).items() if status == "fault"} == faults


def test_a_zone_needs_a_token(sitekb, monkeypatch):
    monkeypatch.setenv("BRIGHTDATA_SERP_ZONE", "serp")

    found = findings(sitekb)
    assert "BRIGHTDATA_SERP_ZONE needs one" in found["token"]["detail"]
    assert "BRIGHTDATA_TOKEN" in found["token"]["fix"]
    assert found["SERP zone"]["status"] == "unchecked"


def test_a_good_account_passes_at_no_cost(sitekb, brightdata):
    Path("sites.toml").write_text(SITE + "render = true")

    assert set(statuses(sitekb).values()) == {"ok"}
    assert (brightdata.calls, brightdata.billed) == (["snapshots"], 0)


@pytest.mark.parametrize("token", ["revoked-token", "two words"])
def test_a_wrong_token_is_a_fault_and_is_not_shown(sitekb, brightdata, monkeypatch, token):
    monkeypatch.setenv("BRIGHTDATA_TOKEN", token)
    brightdata.fail("snapshots", 401, f"Invalid credentials: {token}", times=2)

    found = findings(sitekb)
    assert (found["token"]["status"], found["SERP zone"]["status"]) == ("fault", "unchecked")
    assert token not in repr((found, sitekb("doctor")))


@pytest.mark.parametrize("status", [0, 200, 404, 429, 503])
def test_an_outage_is_neither_a_pass_nor_a_fault(sitekb, brightdata, status):
    brightdata.fail("snapshots", status)

    result = sitekb("doctor")
    assert result.code == 0
    assert "could not check  token" in result.out


@pytest.mark.parametrize(
    ("zone", "status"), [("unlokcer", "fault"), ("serp", "fault"), ("proxies", "warning")]
)
def test_a_wrong_zone_is_found_and_the_right_one_named(
    sitekb, brightdata, monkeypatch, zone, status
):
    brightdata.zones += ({"name": "proxies", "type": "isp"},)
    monkeypatch.setenv("BRIGHTDATA_UNLOCKER_ZONE", zone)

    finding = findings(sitekb)["Web Unlocker zone"]
    assert finding["status"] == status
    assert finding["fix"] == "Set BRIGHTDATA_UNLOCKER_ZONE to 'unlocker'."


def test_a_zone_listed_without_its_type_passes(sitekb, brightdata):
    brightdata.zones = [{"name": "unlocker"}]

    found = statuses(sitekb)
    assert (found["Web Unlocker zone"], found["SERP zone"]) == ("ok", "fault")


@pytest.mark.parametrize(
    "answer", [Answer(404), Answer(401), Answer(403), Answer(200, {}), Answer(200, ["unlocker"])]
)
def test_zones_that_cannot_be_listed_are_unchecked(sitekb, brightdata, answer):
    brightdata.zones = answer

    found = statuses(sitekb)
    assert (found["token"], found["Web Unlocker zone"]) == ("ok", "unchecked")


def test_broken_settings_are_a_fault_and_the_other_checks_go_on(sitekb, brightdata):
    Path("sites.toml").write_text(SITE + "max_page = 3")

    found = findings(sitekb)
    assert (found["settings"]["status"], found["token"]["status"]) == ("fault", "ok")
    assert "sites.docs.max_page" in found["settings"]["detail"]


def test_a_spent_budget_is_a_warning(sitekb):
    Budget(FolderStore(Path("sitekb-data")), 50, datetime.now(UTC)).reserve(
        "earlier", 10**6, 0.0015
    )

    assert statuses(sitekb)["budget"] == "warning"


def test_live_needs_a_stack(sitekb):
    result = sitekb("doctor", "--live", "https://example.com/")

    assert (result.code, result.out) == (2, "")
    assert "--stack" in result.err
