"""Paid work and a site's pauses, through the real state machine."""

import json
from collections import Counter
from itertools import pairwise

import pytest

from shared.fetch.brightdata import unlocker
from shared.fetch.http import client, throttle
from shared.fetch.registry import CRAWL_API
from shared.run import fetch
from shared.store.s3 import S3Store
from tests.stack.functions import Killed
from tests.stack.rig import TOKEN
from tests.stack.scenes import PATHS, counts, indexed, run
from tests.standins.website import Reply, flat

pytestmark = pytest.mark.slow


def spent(stack):
    [ledger] = stack.objects("state/spend/").values()
    return round(sum(json.loads(ledger)["usd"].values()), 6)


def on_new_machines(stack):
    """Let no step find the last one's HTTP client. Return the waits that the steps ask for."""
    waits, invoke = [], stack.workflow.invoke

    def on_a_new_machine(*task):
        fetch._http_client.cache_clear()
        waits.append((result := invoke(*task))["wait_seconds"])
        return result

    stack.workflow.invoke = on_a_new_machine
    return waits


@pytest.mark.parametrize("landed", [False, True])
def test_the_next_run_uses_the_snapshots_of_one_whose_function_kept_dying(stack, landed):
    vendor = stack.brightdata
    stack.fire()
    while len(vendor.deliveries if landed else vendor.snapshots) < 2:
        stack.step()
    stack.functions.errors["CrawlFunction"] = ["Runtime.OutOfMemory"] * 4
    stack.settle()
    assert list(stack.workflow.executions().values()) == ["FAILED"]

    report = run(stack)
    assert (counts(report), indexed(stack)) == (("ok", {"added": 8}), PATHS)
    assert (vendor.billed, spent(stack), report["paid_requests"]) == (8, CRAWL_API.price(8), 1)


@pytest.mark.parametrize(("budget", "added"), [(200, 21), (45, 5)])
def test_killed_slices_stay_in_the_ledger_and_within_the_budget(
    deploy, site, monkeypatch, budget, added
):
    site.pages = flat(20)
    stack = deploy(UnlockerZone="unlocker", MonthlyBudgetUsd=str(CRAWL_API.price(budget)))
    stack.cli("token", stdin=TOKEN)
    kills, upload = [Killed, Killed], S3Store.upload

    def die_before_landing(store, key, file):
        if kills and "/2/000000" in key:
            raise kills.pop()
        upload(store, key, file)

    monkeypatch.setattr(S3Store, "upload", die_before_landing)
    report = run(stack, "--fetcher", "unlocker")
    billed = stack.brightdata.billed
    assert (report["added"], report["paid_requests"], billed) == (added, billed, 40 + added)
    assert spent(stack) == CRAWL_API.price(billed) <= CRAWL_API.price(budget)


def test_the_state_machine_keeps_a_sites_pause(deploy, site, monkeypatch):
    monkeypatch.setattr("shared.fetch.http.client.MAX_PAUSE_IN_A_WAVE_SECONDS", 0)
    stack, replies = deploy(), [site.pages["/voles"], Reply("", 429, {"Retry-After": "2"})]
    site.pages["/voles"] = lambda _: replies.pop()
    waits = on_new_machines(stack)
    assert (counts(run(stack)), indexed(stack)) == (("ok", {"added": 8}), PATHS)
    assert max(waits) == 2
    assert [path for path, times in Counter(site.requests).items() if times > 1] == ["/voles"]


def test_a_crawl_delay_holds_from_one_function_to_the_next(deploy, site, monkeypatch):
    slept, times, pages = [], [], site.pages
    monkeypatch.setattr(throttle, "sleep", slept.append)
    for module in (throttle, client):
        monkeypatch.setattr(module, "monotonic", lambda: sum(slept))
    monkeypatch.setattr(unlocker, "MAX_IN_FLIGHT", 1)  # so that each request sees its own time
    site.pages = dict.fromkeys(pages, lambda r: times.append(sum(slept)) or pages[r.path])
    site.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 5"
    stack = deploy(UnlockerZone="unlocker")
    stack.cli("token", stdin=TOKEN)
    on_new_machines(stack)

    assert counts(run(stack, "--fetcher", "unlocker")) == ("ok", {"added": 8})
    assert min(later - earlier for earlier, later in pairwise(times)) >= 5


def test_one_night_of_403_is_paid_for_on_that_night_only(deploy, site):
    stack, voles = deploy(UnlockerZone="unlocker"), site.pages["/voles"]
    stack.cli("token", stdin=TOKEN)
    site.pages["/voles"] = lambda r: voles if r.headers["X-Stand-In"] else Reply("", 403)
    assert (run(stack)["paid_requests"], indexed(stack)) == (1, PATHS)
    site.pages["/voles"] = voles
    assert (run(stack)["paid_requests"], stack.brightdata.billed) == (0, 1)


@pytest.mark.parametrize("word", ["pause", "pause the heir", "retire", "rollback"])
def test_the_operators_word_cancels_a_snapshot_that_a_failed_run_left(stack, word):
    vendor, name = stack.brightdata, run(stack)["site"]
    vendor.running_polls = 1000
    vendor.snapshots.clear()
    stack.fire()
    while not vendor.snapshots:
        stack.step()
    stack.functions.errors["CrawlFunction"] = ["Runtime.OutOfMemory"] * 4
    stack.settle()
    if word == "pause the heir":
        stack.workflow.start({"site": name})
        stack.step()
    assert [each.status for each in vendor.snapshots.values()] == ["running"]

    assert stack.cli(word.split()[0], name, *["--yes"] * (word == "retire")).code == 0
    stack.settle()
    assert [each.status for each in vendor.snapshots.values()] == ["canceled"]

    vendor.running_polls = 1
    stack.cli("resume", name)
    assert (run(stack)["status"], indexed(stack)) == ("ok", PATHS)
