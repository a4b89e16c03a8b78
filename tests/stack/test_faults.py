"""The deployed stack from end to end, when AWS or Bright Data misbehaves."""

import pytest
from botocore.exceptions import ClientError

from tests.stack.functions import Killed
from tests.stack.scenes import PATHS, counts, document_writers, indexed, ringing, run, stored
from tests.standins.website import html

pytestmark = pytest.mark.slow

MOVED = html("Voles", "Where voles live.", "Voles have moved upstream.")


def voles(stack):
    [text] = [data for data in stack.objects("docs/").values() if data.startswith(b"# Voles")]
    return text.decode()


@pytest.mark.parametrize("copies", [0, 2], ids=["lost", "doubled"])
def test_a_run_needs_no_s3_event_and_minds_no_second_one(stack, site, copies):
    stack.route = lambda events: events * copies

    assert counts(run(stack)) == ("ok", {"added": 8})
    site.pages["/voles"] = MOVED
    assert counts(run(stack)) == ("ok", {"changed": 1})
    assert stored(stack) == indexed(stack) == PATHS
    assert len(stack.brightdata.submitted) == 2 * len(PATHS)


def test_late_events_of_an_old_run_do_not_overwrite_newer_text(stack, site):
    late = []
    stack.route = lambda events: late.extend(events) or []
    run(stack)
    stack.route = lambda events: events
    site.pages["/voles"] = MOVED
    run(stack)
    document_writers(stack)

    stack.deliver(late)

    assert late
    assert (document_writers(stack), stack.dead_letters()) == ([], [])
    assert "upstream" in voles(stack)


def test_a_normalizer_that_keeps_dying_is_dead_lettered_and_the_run_still_ends_well(stack, site):
    def die_between_the_two_files_of_a_page(principal, operation, params):
        is_document = operation == "PutObject" and params["Key"].startswith("docs/")
        if principal == "NormalizeFunctionRole" and is_document and params["Key"].endswith(".md"):
            raise Killed

    run(stack)
    site.pages["/voles"] = MOVED
    stack.watch = die_between_the_two_files_of_a_page

    assert counts(run(stack)) == ("ok", {"changed": 1})
    assert "upstream" in voles(stack)
    assert stored(stack) == indexed(stack) == PATHS
    [letter] = stack.dead_letters()
    assert letter["responsePayload"]["errorType"] == "Sandbox.Timedout"


@pytest.mark.parametrize("fault", [{"delivery_status": "failed"}, {"lose_delivered_rows": 1}])
def test_a_failed_delivery_is_downloaded_and_not_paid_for_twice(stack, fault):
    vars(stack.brightdata).update(fault)

    assert counts(run(stack)) == ("ok", {"added": 8})
    assert "download" in stack.brightdata.calls
    assert (stack.brightdata.billed, indexed(stack)) == (len(PATHS), PATHS)


def test_throttled_functions_and_a_passing_s3_error_only_delay_a_run(stack):
    errors = [ClientError({"Error": {"Code": "SlowDown"}}, "PutObject")] * 2

    def slow_down(principal, operation, params):
        if errors and (principal, operation) == ("ReconcileFunctionRole", "PutObject"):
            raise errors.pop()

    stack.watch = slow_down
    stack.functions.errors["CrawlFunction"] = ["Lambda.TooManyRequestsException"] * 6

    assert (counts(run(stack)), indexed(stack)) == (("ok", {"added": 8}), PATHS)
    assert len(stack.workflow.retry_waits) == 8


def test_a_step_that_keeps_failing_leaves_the_snapshot_alerts_and_unlocks(stack):
    stack.brightdata.running_polls = 1000
    stack.fire()
    while not stack.brightdata.snapshots:
        stack.step()
    stack.functions.errors["CrawlFunction"] = ["Runtime.OutOfMemory"] * 4
    stack.settle()

    assert list(stack.workflow.executions().values()) == ["FAILED"]
    assert [snapshot.status for snapshot in stack.brightdata.snapshots.values()] == ["running"]
    [alert] = stack.alerts()
    assert "Runtime.OutOfMemory" in alert
    assert ringing(stack) == {"FailedRunAlarm"}
    assert not [key for key in stack.objects("state/") if "lock" in key]


def test_a_running_execution_blocks_the_next_and_an_aborted_one_does_not(stack):
    stack.brightdata.running_polls = 1000
    stack.fire()
    while not stack.brightdata.snapshots:
        stack.step()
    [first] = stack.workflow.executions()
    stack.brightdata.running_polls = 1

    assert "in progress" in run(stack)["error"]

    stack.workflow.abort(first)
    assert (counts(run(stack)), indexed(stack)) == (("ok", {"added": 8}), PATHS)
    assert stack.brightdata.snapshots["sd_000001"].status == "canceled"


def test_a_stack_without_its_token_says_so_and_spends_nothing(deploy):
    stack = deploy(CustomerId="hl_1a2b3c4d")
    stack.fire()
    stack.settle()

    [alert] = stack.alerts()
    assert f"sitekb token --stack {stack.deployment.name}" in alert
    assert (ringing(stack), stack.brightdata.calls) == ({"FailedRunAlarm"}, [])


def test_a_sync_waits_out_another_job(stack):
    stack.bedrock.conflicts = 3

    assert (run(stack)["status"], indexed(stack)) == ("ok", PATHS)
    assert len(stack.bedrock.requests("StartIngestionJob")) == 4


def test_a_failed_sync_alerts_and_is_made_up_by_a_run_that_changes_nothing(stack):
    stack.bedrock.endings = [{"status": "FAILED", "failureReasons": ["The model is unavailable."]}]

    assert (run(stack)["status"], indexed(stack)) == ("failed", [])
    assert "FailedSyncAlarm" in ringing(stack)
    assert "The model is unavailable" in stack.alerts()[0]
    assert (counts(run(stack)), indexed(stack)) == (("ok", {}), PATHS)


def test_a_schedule_whose_function_fails_is_dead_lettered(stack):
    stack.functions.errors["DispatchFunction"] = ["Runtime.ExitError"] * 3
    stack.fire()

    [letter] = stack.dead_letters()
    assert letter["requestPayload"]["trigger"] == "schedule"
