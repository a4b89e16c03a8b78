from datetime import UTC, datetime
from urllib.parse import quote

import pytest

from shared.corpus.budget import Budget
from shared.errors import SettingsError, SitekbError
from shared.fetch.brightdata.client import BrightData
from shared.fetch.registry import CRAWL_API
from shared.index.base import Query
from shared.store.folder import FolderStore
from sitekb.web_search import search_live
from tests.standins.brightdata import BrightDataStandIn
from tests.standins.website import Website, html

QUERY = Query("What do otters eat?")
PAGES = {
    "/otters": html("Otters", "They swim.</p><h2>Food</h2><p>Otters eat fish.", links=["/menu"]),
    "/seals": html("Seals", "Seals eat squid."),
}


@pytest.fixture
def web():
    with Website(PAGES) as site, BrightDataStandIn() as bright_data:
        bright_data.search_results = [site.url + path for path in ("/seals", "/gone", "/otters")]
        yield bright_data


def client(web, **zones):
    zones = {"unlocker_zone": web.unlocker_zone, "serp_zone": web.serp_zone} | zones
    return BrightData(web.token, web.url, **zones)


def budget(folder, requests=100):
    return Budget(FolderStore(folder), CRAWL_API.price(requests), datetime(2027, 1, 1, tzinfo=UTC))


def test_live_hits_are_the_best_cleaned_passages_of_the_pages_that_opened(web, tmp_path):
    hits = search_live(client(web), budget(tmp_path), QUERY)
    assert [(hit.title, hit.live) for hit in hits] == [("Otters", True), ("Seals", True)]
    assert hits[0].source_url == web.search_results[2]
    assert hits[0].text == "## Food\n\nOtters eat fish."
    assert budget(tmp_path).spent_usd() == CRAWL_API.price(4)
    assert not (tmp_path / "docs").exists()


def test_the_budget_limits_the_pages_and_then_stops_the_search(web, tmp_path):
    assert len(search_live(client(web), budget(tmp_path, 3), Query("seals", limit=1))) == 1
    with pytest.raises(SitekbError, match="monthly budget"):
        search_live(client(web), budget(tmp_path, 3), QUERY)
    assert (len(web.searches), len(web.unlocked)) == (1, 1)
    assert budget(tmp_path).spent_usd() == CRAWL_API.price(2)


def test_a_search_without_results_pays_for_no_page(web, tmp_path):
    web.search_results = []
    assert search_live(client(web), budget(tmp_path), QUERY) == []
    assert budget(tmp_path).spent_usd() == CRAWL_API.price(1)


@pytest.mark.parametrize("zone", ["unlocker_zone", "serp_zone"])
def test_nothing_is_sent_without_both_zones(web, tmp_path, zone):
    with pytest.raises(SettingsError, match=zone.upper()):
        search_live(client(web, **{zone: ""}), budget(tmp_path), QUERY)
    assert web.calls == []


def test_links_that_google_hides_are_followed_to_their_pages(web, tmp_path):
    seals, _, otters = web.search_results
    web.search_results = ["/goto?url=CAESx", f"/url?q={quote(seals)}&sa=U"]
    web.hidden_links = {"CAESx": otters}
    hits = search_live(client(web), budget(tmp_path), QUERY)
    assert [hit.source_url for hit in hits] == [otters, seals]


def test_a_search_whose_links_all_stay_hidden_says_so_and_is_paid_for(web, tmp_path):
    web.search_results = ["/goto?url=CAESx"]
    with pytest.raises(SitekbError, match="Google hid"):
        search_live(client(web), budget(tmp_path), QUERY)
    assert budget(tmp_path).spent_usd() == CRAWL_API.price(2)
