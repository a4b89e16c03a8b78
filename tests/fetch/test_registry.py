"""Choosing a fetcher, and paying for it."""

from contextlib import suppress
from datetime import UTC, datetime

import pytest

from shared.codes import Code, Reason
from shared.corpus.budget import Budget
from shared.corpus.manifest import Outcome
from shared.corpus.receipt import Observation
from shared.discover.frontier import Frontier, FrontierState
from shared.errors import SettingsError
from shared.fetch import choosing, registry
from shared.fetch.base import NotBilled
from shared.fetch.brightdata.account import Account, Destination
from shared.fetch.browser.installation import Installation, find_installation
from shared.fetch.fetchers import Fetchers
from shared.fetch.http.client import HttpClient
from shared.fetch.paying import Payer
from shared.fetch.registry import CRAWL_API, DIRECT, RENDER, UNLOCKER, Accounts, FetcherKind
from shared.fetch.secret_values import SecretValues
from shared.site.scope import Scope
from shared.site.settings import Site
from tests.standins.memory import MemoryStore

COURIER = FetcherKind(
    "courier", "courier", lambda fetchers: None, 0.25, unblocks=True, lacks=lambda accounts: ""
)
DELIVERS = Accounts(Account(destination=Destination("bucket", "region", "role", "id")))


@pytest.fixture
def payer():
    return Payer(Budget(MemoryStore(), 1, datetime(2027, 1, 4, tzinfo=UTC)), "test")


@pytest.mark.parametrize(
    ("settings", "accounts", "kind"),
    [
        ({}, Accounts(), DIRECT),
        ({}, DELIVERS, CRAWL_API),
        ({"fetcher": "direct"}, DELIVERS, DIRECT),
        ({"fetcher": "unlocker"}, Accounts(), UNLOCKER),
        ({"render": True}, DELIVERS, RENDER),
    ],
)
def test_settings_choose_a_fetcher(settings, accounts, kind):
    assert choosing.chosen_kind(Site(name="s", **settings), accounts) is kind


@pytest.mark.parametrize(
    ("settings", "said"),
    [({"fetcher": "twin"}, "^fetcher: "), ({"fetcher": "direct", "render": True}, "^render: ")],
)
def test_a_wrong_choice_names_its_key(settings, said):
    with pytest.raises(SettingsError, match=said):
        choosing.chosen_kind(Site(name="s", **settings))


def test_all_that_a_fetcher_lacks_is_named_at_once():
    with pytest.raises(SettingsError, match=r"BRIGHTDATA_TOKEN.*BRIGHTDATA_UNLOCKER_ZONE"):
        choosing.require(UNLOCKER, Accounts())


def test_a_new_kind_is_escalated_to_and_paid_for_at_its_own_price(payer, monkeypatch):
    monkeypatch.setitem(registry.KINDS, COURIER.name, COURIER)
    urls = [f"https://example.com/{n}" for n in range(6)]
    site, fallbacks = (
        Site(name="s", seeds=tuple(urls)),
        choosing.fallbacks(Accounts(), Site(name="s")),
    )
    frontier = Frontier(FrontierState(), site, {}, lambda url: None, DIRECT, fallbacks)
    frontier.open(urls, {})
    frontier.submit(urls)
    blocked = [Observation(url, Outcome.FAILED, Reason(Code.BLOCKED)) for url in urls]
    frontier.absorb(DIRECT, urls, blocked, is_cut_short=False)

    assert frontier.next_wave() == (COURIER, urls)
    assert payer.reserve("wave", COURIER, len(urls)) == 4
    assert "BudgetReached" in payer.report.alerts
    payer.settle("wave", COURIER, 3)
    assert (payer.budget.spent_usd(), payer.report.fetching_usd) == (0.75, 0.75)


@pytest.mark.parametrize(
    ("fetcher", "failure", "ways"),
    [
        ("direct", Code.SHELL, ["direct", "browser", "render"]),
        ("direct", Code.BLOCKED, ["direct", "unlocker"]),
        ("browser", Code.SHELL, ["browser", "render"]),
        ("browser", Code.CHALLENGE, ["browser", "render"]),
        ("crawl-api", Code.SHELL, ["crawl-api", "render"]),
        ("crawlbase", Code.SHELL, ["crawlbase", "crawlbase-js"]),
        ("crawlbase", Code.CHALLENGE, ["crawlbase"]),
    ],
)
def test_a_page_goes_to_free_ways_first_and_to_each_once(fetcher, failure, ways):
    secrets = SecretValues(lambda: {"CRAWLBASE_TOKEN": "a", "CRAWLBASE_JS_TOKEN": "b"})
    accounts = Accounts(Account(unlocker_zone="z"), secrets, lambda: Installation("chromium", ""))
    urls = ["https://example.com/"]
    site, used = Site(name="s", seeds=urls, fetcher=fetcher), []
    kinds = choosing.chosen_kind(site), choosing.fallbacks(accounts, site)
    frontier = Frontier(FrontierState(), site, {}, lambda url: None, *kinds)
    frontier.open(urls, {})
    while (wave := frontier.next_wave())[1] and len(used) < 5:
        used.append(wave[0].name)
        frontier.submit(urls)
        seen = [Observation(urls[0], Outcome.FAILED, Reason(failure))]
        frontier.absorb(wave[0], urls, seen, is_cut_short=False)

    assert used == ways


def test_a_block_alone_never_takes_the_javascript_token(payer):
    site = Site(name="s")
    accounts = Accounts(secrets=SecretValues(lambda: {"CRAWLBASE_JS_TOKEN": "b"}))
    ready = choosing.fallbacks(accounts, site)

    assert choosing.stronger(DIRECT, Code.SHELL, ready) is registry.CRAWLBASE_JS
    assert choosing.stronger(DIRECT, Code.BLOCKED, ready) is None
    assert Fetchers(site, Scope(site), HttpClient(site), accounts, payer, 0).unblock is None


def test_a_stack_refuses_the_browser_and_never_suggests_it():
    stack = Accounts(secrets=SecretValues(stack="kb"))

    with pytest.raises(
        SettingsError, match=r'no browser.*render = true.*"unlocker" or "crawlbase"'
    ):
        choosing.require(registry.BROWSER, stack)
    assert "browser" not in " ".join(choosing.remedies(DIRECT, Code.SHELL, stack, Site(name="s")))
    assert "extra `browser`" in choosing.remedies(DIRECT, Code.SHELL, Accounts(), Site(name="s"))[0]


@pytest.mark.parametrize(
    ("value", "said"), [("", "install Chromium"), ("nowhere", "Chromium's path"), (" Off", "unset")]
)
def test_a_missing_browser_says_how_to_get_it(monkeypatch, value, said):
    monkeypatch.setenv("SITEKB_CHROMIUM", value)
    monkeypatch.setattr("shutil.which", lambda program: None)

    assert said in find_installation().lacks


def test_reserving_twice_adds_nothing_and_a_free_fetcher_has_no_limit(payer):
    assert [payer.reserve("wave", COURIER, 3) for _ in range(2)] == [3, 3]
    assert (payer.reserve("other", DIRECT, 99), payer.budget.spent_usd()) == (99, 0.75)


@pytest.mark.parametrize(("error", "usd"), [(NotBilled("Refused."), 0), (OSError(), 0.5)])
def test_a_failure_counts_as_paid_unless_it_is_known_to_be_free(payer, error, usd):
    with suppress(type(error)), payer.paying(COURIER, 2):
        raise error
    assert payer.budget.spent_usd() == usd


def test_too_little_money_for_the_least_useful_work_pays_nothing(payer):
    with pytest.raises(NotBilled, match="budget"), payer.paying(COURIER, 9, at_least=5):
        pytest.fail("a request was made")
    assert payer.budget.spent_usd() == 0
