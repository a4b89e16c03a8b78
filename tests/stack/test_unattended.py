"""Refreshes, second looks, new tries and alerts, through the dispatcher and the state machine."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.stack.scenes import indexed, ringing
from tests.standins.website import Reply, fetched, html

pytestmark = pytest.mark.slow


@pytest.fixture
def publish(deploy, site, tmp_path):
    stack = deploy()

    def publish(settings=""):
        table = f'[sites.river]\nseeds = ["{site.url}"]\nrate = 1000\n{settings}'
        (config := tmp_path / "sites.toml").write_text(
            "[sites.other]" if settings is None else table
        )
        assert stack.cli("publish", "--config", config).code == 0
        return stack

    return publish


def fire(stack, hours, schedule="Hourly"):
    """Return the actions of the runs that a tick started."""
    before = set(stack.workflow.executions())
    stack.fire(schedule, datetime.now(UTC) + timedelta(hours=hours))
    stack.settle()
    new = (stack.workflow.describe(arn) for arn in stack.workflow.executions() if arn not in before)
    return [json.loads(execution["input"]).get("action", "crawl") for execution in new]


def test_a_hook_refreshes_by_command_or_by_execution(publish, site):
    stack = publish()
    assert stack.cli("run", "river").code == 0
    fetched(site)
    site.pages["/eels"] = html("Eels")
    assert stack.cli("refresh", f"{site.url}/eels", "--json").json["added"] == 1
    (hit, *_) = stack.cli("search", "eels", "--json").json
    assert (hit["title"], hit["stale"], bool(hit["last_confirmed"])) == ("Eels", False, True)

    del site.pages["/voles"], site.pages["/newts"]
    for url in (f"{site.url}/voles/?utm_source=cms", f"{site.url}/newts", "localhost/x"):
        stack.workflow.start({"site": "river", "action": "refresh", "urls": [url]})
    stack.settle()
    assert sorted(stack.workflow.executions().values()) == ["FAILED", *["SUCCEEDED"] * 4]
    assert sorted(fetched(site)) == ["/eels", "/newts", "/voles"]
    assert not {"/voles", "/newts"} & set(indexed(stack))


def test_a_site_on_the_stacks_schedule_gets_second_looks_and_alerts(publish, site):
    stack = publish("max_stale_days = 8")
    assert fire(stack, 0, "Refresh") == ["crawl"]
    site.pages |= {"/voles": Reply("Gone", 404), "/newts": Reply("Down", 500)}
    assert fire(stack, 1, "Refresh") == ["crawl"]
    assert (fire(stack, 2), stack.alerts(), ringing(stack)) == ([], [], set())
    assert [fire(stack, hours) for hours in (25, 50)] == [["second-look"], []]
    assert "/voles" not in indexed(stack)
    (alert,) = stack.alerts()
    assert (f"{site.url}/newts" in alert, ringing(stack)) == (True, {"StalePagesAlarm"})


def test_a_run_that_never_began_or_failed_is_tried_three_more_times(publish, site):
    def refuse(principal, operation, params):
        if operation == "StartExecution":
            raise ConnectionError

    stack = publish()
    stack.watch = refuse
    assert fire(stack, 0, "Refresh") == []
    stack.watch, site.pages["/"] = lambda *call: None, Reply("Down", 500)
    started = [fire(stack, hours) for hours in (1, 2, 22, 43, 64, 200)]
    assert started == [["crawl"], [], ["crawl"], ["crawl"], [], []]


def test_a_scheduled_crawl_waits_for_a_refresh(publish, site):
    stack = publish()
    stack.workflow.start({"site": "river", "action": "refresh", "urls": [site.url]})
    stack.step()
    assert fire(stack, 0, "Refresh") == ["crawl"]
    assert list(stack.workflow.executions().values()) == ["SUCCEEDED"] * 2


def test_a_site_that_left_the_settings_is_announced_once(publish):
    stack = publish()
    fire(stack, 0, "Refresh")
    publish(None)
    assert fire(stack, 1) + fire(stack, 2) == []
    (alert,) = stack.alerts()
    assert "sitekb retire river --yes --stack" in alert
    assert stack.cli("status", "river", "--json").json["sites"][0]["health"] == "not configured"


def test_a_site_that_is_due_at_every_check_still_gets_its_purge(publish, site):
    stack = publish('every = "hourly"')
    stack.fire("Hourly")
    stack.step()
    assert stack.cli("forget", f"{site.url}/voles", "--purge").code == 1
    stack.settle()
    assert [fire(stack, hours) for hours in (1, 2)] == [["forget"], ["crawl"]]


def test_a_change_of_chunking_is_followed_by_one_sync(publish):
    stack = publish()
    fire(stack, 0, "Refresh")
    before = indexed(stack)
    stack.bedrock.data_source_id, stack.bedrock.documents = "REPLACED12", {}
    for function in stack.deployment.of_type("Lambda::Function").values():
        variables = function["Environment"]["Variables"]
        if "SITEKB_DATA_SOURCE_ID" in variables:
            variables["SITEKB_DATA_SOURCE_ID"] = "REPLACED12"

    assert [fire(stack, hours) for hours in (1, 2)] == [["sync"], []]
    assert indexed(stack) == before != []
