"""What runs unattended, and what `status` and a search say meanwhile, on a clock that moves."""

from dataclasses import replace
from datetime import timedelta

import pytest

from shared.codes import Code
from shared.corpus.pause import pause
from shared.errors import SettingsError
from shared.index.knowledge_base import Job
from shared.run.attempts import note_start
from shared.run.schedule import due_requests
from shared.run.watch import check_freshness, newly_dropped
from shared.run.workflow import run_here
from shared.site.period import schedule_period
from shared.store.keys import new_run_id
from sitekb.concerns import concerns
from sitekb.health import read_health
from sitekb.wording import countdown
from tests.standins.corpus import Corpus, Killed, pages
from tests.standins.memory import MemoryStore
from tests.standins.website import Reply, fetched, flat, html

DOWN = Reply("Down", 500)


@pytest.fixture
def web(quick_web):
    quick_web.pages = flat(7)
    return quick_web


@pytest.fixture
def corpus(web):
    corpus = Corpus(MemoryStore())
    corpus.configure(seeds=[web.url], every="monthly")
    corpus.run()
    fetched(web)
    return corpus


def tick(corpus, hours, step=4, trigger="cron"):
    """Let that many hours pass under cron. Return each run's hour, action and status."""
    ran = []
    for hour in range(step, hours + 1, step):
        corpus.now += timedelta(hours=step)
        for request in due_requests(corpus.services, corpus.now, trigger):
            if trigger == "hourly":  # as the dispatcher does
                request = request.model_copy(update={"run_id": new_run_id(corpus.now, "abcd")})
                note_start(corpus.services, request)
            report = run_here(corpus.services, request)
            ran.append((hour, report.action, report.status))
    return ran


def labels(corpus):
    return [concern.label for concern in concerns(read_health(corpus.services, "site"))]


def test_a_doubt_gets_one_second_look_which_moves_no_schedule(corpus, web):
    web.pages |= {"/p1": Reply("Gone", 404), "/p2": DOWN}
    corpus.run()
    fetched(web)
    assert tick(corpus, 96) == [(24, "second-look", "ok")]
    assert {"/p1", "/p2"} < (paths := set(fetched(web)))
    assert len(paths) == 5
    assert "/p1" not in corpus.texts()
    assert tick(corpus, 26 * 24, step=24) == [(26 * 24, "crawl", "ok")]


def test_a_second_look_leaves_a_younger_doubt_for_its_own_day(corpus, web):
    web.pages |= dict.fromkeys(["/p1", "/p2"], Reply("Log in", 401))
    corpus.run("refresh", urls=[f"{web.url}/p1"])
    corpus.run("refresh", urls=[f"{web.url}/p2"], days_later=0.5)
    tick(corpus, 12)
    assert corpus.texts().keys() & {"/p1", "/p2"} == {"/p2"}
    assert tick(corpus, 48) == [(12, "second-look", "ok")]


@pytest.mark.slow
def test_a_failing_second_look_is_bounded(corpus, web):
    web.pages["/p1"] = Reply("Gone", 404)
    corpus.run()
    web.pages = dict.fromkeys(web.pages, DOWN)
    assert tick(corpus, 400) == [(hour, "second-look", "failed") for hour in (24, 44, 64, 84)]
    assert len(corpus.texts()) == 8


def test_only_a_crawled_site_that_is_not_paused_gets_second_looks(web):
    corpus = Corpus(MemoryStore())
    corpus.run(seed=f"{web.url}/", rate=10_000)
    del web.pages["/p1"]
    corpus.run(rate=10_000)
    corpus.ingest(pages(5), site="files")
    corpus.ingest(pages(4), site="files")
    later = corpus.now + timedelta(days=1)
    (request,) = due_requests(corpus.services, later, "hourly")
    assert (request.site, request.action, request.urls) == ("site", "second-look", ())
    assert list(newly_dropped(corpus.services, later)) == []
    pause(corpus.store, "site", Code.BY_HAND)
    assert due_requests(corpus.services, later, "hourly") == []


@pytest.mark.slow
def test_a_failed_crawl_is_tried_three_more_times_in_each_period(corpus, web):
    web.pages = dict.fromkeys(web.pages, DOWN)
    hours = [hour for hour, *_ in tick(corpus, 70 * 24, step=10)]
    assert hours == [720, 740, 760, 780, 1500, 1520, 1540, 1560]


def test_a_killed_crawl_is_tried_again_at_the_next_check(corpus):
    corpus.store.die_at = 3
    with pytest.raises(Killed):
        corpus.run()
    corpus.store.die_at = None
    assert tick(corpus, 48) == [(4, "crawl", "ok")]


@pytest.mark.slow
def test_a_failed_sync_is_tried_again_without_fetching(corpus, web):
    web.pages["/p1"], corpus.index.result = html("New"), Job("failed")
    assert corpus.run().status == "failed"
    ran = tick(corpus, 100, step=1, trigger="hourly")
    assert ran == [(hour, "sync", "failed") for hour in (1, 2, 3, 23, 43, 63)]

    corpus.index.name = "second"  # its owner has changed the chunking, which did not help
    assert tick(corpus, 100, step=1, trigger="hourly") == ran


@pytest.mark.parametrize("is_paused", [False, True])
def test_a_replaced_data_source_is_filled_within_the_hour(corpus, web, is_paused):
    corpus.ingest(pages(2), site="ingested")
    if is_paused:
        pause(corpus.store, "site", Code.ROLLED_BACK)
    corpus.index.name, corpus.index.held = "second", {}
    assert tick(corpus, 3, step=1, trigger="hourly") == [(1, "sync", "ok")] * 2
    assert (corpus.is_indexed, fetched(web)) == (True, [])


def test_a_loose_file_is_synced_within_the_hour(corpus, web):
    corpus.drop_loose("one.jsonl", [{"url": f"{web.url}/extra", "markdown": "# Extra\n\nText."}])
    assert tick(corpus, 3, step=1, trigger="hourly") == [(1, "sync", "ok")]


def test_a_doubt_dated_a_year_ahead_still_ends(corpus, web):
    web.pages["/p1"] = DOWN
    corpus.run(days_later=365)
    assert [corpus.run(days_later=days).removed for days in (-364, 30)] == [0, 1]


def test_a_run_dated_a_year_ahead_confirms_and_delays_nothing(corpus):
    corpus.run(days_later=365)
    corpus.now -= timedelta(days=364)
    assert labels(corpus) == ["unconfirmed"]
    assert tick(corpus, 48) == [(4, "crawl", "ok")]
    assert labels(corpus) == []


@pytest.mark.parametrize(
    ("days", "first_alert", "removal"), [(3, 15, 30), (7, 21, 35), (20, 20, 40), (30, 0, 30)]
)
@pytest.mark.slow
def test_an_alert_comes_before_a_failing_page_is_removed(corpus, web, days, first_alert, removal):
    corpus.configure(seeds=[web.url], every=f"{days}d")
    web.pages["/p1"], alerted, day = DOWN, [], 0
    while not (report := corpus.run(days_later=days)).removed:
        expiring = check_freshness(corpus.services, corpus.now)["site"].expiring_pages
        assert expiring == ("StalePages" in report.alerts)
        alerted += [day] * expiring
        day += days
    assert (alerted[0], day) == (first_alert, removal)


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (DOWN, "removed if it still fails in a run on or after 2027-02-05"),
        (Reply("No", 403), "removed if it still fails in a run on or after 2027-01-13"),
        (Reply("No", 401), "removed after 1 more run like this"),
    ],
)
def test_each_doubt_has_its_countdown(corpus, web, answer, text):
    web.pages["/p1"] = answer
    corpus.run()
    assert countdown(corpus.entry(f"{web.url}/p1"), corpus.sites["site"]) == text


def test_vanished_queued_and_old_pages_are_not_healthy(corpus, web):
    assert labels(corpus) == []
    corpus.now += timedelta(days=31)
    assert labels(corpus) == ["unconfirmed"]
    corpus.run(max_pages=3)
    assert labels(corpus) == ["unconfirmed", "incomplete"]
    web.pages = {"/": web.pages["/"], "/p0": web.pages["/p0"]}
    corpus.run()
    assert labels(corpus) == ["pending removal"]


def test_refreshes_hide_no_failed_crawl(corpus, web, monkeypatch):
    monkeypatch.setattr("sitekb.health.RUNS_READ", 1)
    good, web.pages = web.pages, dict.fromkeys(web.pages, DOWN)
    corpus.run()
    web.pages = good
    corpus.run("refresh", urls=[web.url], days_later=0.01)
    assert labels(corpus)[0] == "failed"
    assert tick(corpus, 24) == [(20, "crawl", "ok")]


def test_a_site_that_left_the_settings_is_announced_once(corpus):
    corpus.sites.clear()
    told = [list(newly_dropped(corpus.services, corpus.now)) for _ in range(2)]
    assert (told, labels(corpus)) == ([["site"], []], ["not configured"])
    corpus.run("retire")
    assert labels(corpus) == ["paused"]


@pytest.mark.parametrize("urls", [[], ["ftp://x"], ["https://elsewhere.example/"], ["a"] * 501])
def test_the_run_itself_refuses_wrong_addresses(corpus, web, urls):
    with pytest.raises(SettingsError):
        corpus.run("refresh", urls=urls)
    assert (web.requests, corpus.store.writes) == ([], [])


def test_a_site_on_the_stacks_schedule_has_its_period(corpus, web):
    corpus.configure(seeds=[web.url])
    corpus.services = replace(corpus.services, schedule="rate(2 days)")
    assert tick(corpus, 72, trigger="hourly") == []
    assert labels(corpus) == ["unconfirmed"]


@pytest.mark.parametrize(
    ("expression", "days"),
    [
        ("rate(3 days)", 3),
        ("cron(0 3 * * ? *)", 1),
        ("cron(0 3 ? * MON *)", 7),
        ("cron(0 3 ? * 2#1 *)", 31),
        ("cron(0 3 1 * ? *)", 31),
        ("at(2030-01-01T00:00:00)", None),
    ],
)
def test_a_schedules_period(expression, days):
    assert schedule_period(expression) == (days and timedelta(days=days))
