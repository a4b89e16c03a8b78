"""The state machine alone, with scripted functions."""

import json

import boto3
import pytest

from shared.run.fetch import LAST_CALL_FOR_FETCHING
from shared.run.sync import POLLS_TO_END, POLLS_TO_EVALUATE, POLLS_TO_START
from tests.stack.aws import emulated
from tests.stack.functions import FunctionError
from tests.stack.template import Deployment
from tests.stack.workflow import Workflow

REQUEST = {"site": "docs", "dry_run": True}
CRASH = FunctionError("KeyError", "'wave'")
THROTTLED = FunctionError("Lambda.TooManyRequestsException")


def step(function):
    return {"next": function, "wait_seconds": 0, "status": "running", "message": ""}


def done(status, message=""):
    return {"next": "done", "wait_seconds": 0, "status": status, "message": message}


class Script:
    """Runs one execution in which the functions give these replies in turn."""

    def __init__(self, *replies):
        self.replies, self.functions, self.payloads = list(replies), [], []
        client, deployment = boto3.client("stepfunctions"), Deployment(Seeds="example.com")
        with Workflow(client, deployment, self._invoke) as workflow:
            self.arn = workflow.start(REQUEST)
            while workflow.serve():
                pass
        self.ended, self.history = workflow.describe(self.arn), workflow.history(self.arn)
        self.waits = workflow.retry_waits
        assert self.replies == []

    def _invoke(self, function_arn, payload):
        self.functions.append(function_arn.rpartition("-")[2].removesuffix("Function"))
        self.payloads.append(payload)
        if isinstance(reply := self.replies.pop(0), FunctionError):
            raise reply
        return reply


@pytest.fixture(autouse=True)
def _aws():
    with emulated():
        yield


def test_each_reply_names_the_next_function_and_every_call_gets_the_same_payload():
    run = Script(step("crawl"), step("reconcile"), step("reconcile"), done("ok"))

    assert run.functions == ["Crawl", "Crawl", "Reconcile", "Reconcile"]
    expected = {"request": REQUEST, "execution": run.arn, "started": run.payloads[0]["started"]}
    assert run.payloads == [expected] * 4
    assert json.loads(run.ended["output"]) == done("ok")


def test_a_held_run_succeeds():
    assert Script(step("reconcile"), done("held")).ended["status"] == "SUCCEEDED"


def test_a_failed_run_fails_the_execution_with_its_message():
    ended = Script(done("failed", "robots.txt is unreachable.")).ended

    assert (ended["status"], ended["cause"]) == ("FAILED", "robots.txt is unreachable.")


def test_a_passing_error_is_retried_with_back_off():
    run = Script(CRASH, CRASH, done("ok"))

    assert run.ended["status"] == "SUCCEEDED"
    assert run.waits == [15, 45]


def test_throttling_is_waited_out_for_longer():
    assert Script(*[THROTTLED] * 12, done("ok")).ended["status"] == "SUCCEEDED"


@pytest.mark.parametrize("cleaning_up", [[done("failed")], [FunctionError("OSError")] * 4])
def test_a_lasting_error_is_handed_to_crawl_and_then_fails_the_execution(cleaning_up):
    run = Script(step("reconcile"), *[CRASH] * 4, *cleaning_up)

    assert run.functions[:6] == ["Crawl", *["Reconcile"] * 4, "Crawl"]
    failure = run.payloads[5].pop("failure")
    assert run.payloads[5] == run.payloads[0]
    assert (failure["Error"], json.loads(failure["Cause"])) == ("KeyError", CRASH.payload)
    assert (run.ended["status"], run.ended["error"]) == ("FAILED", "KeyError")


def test_the_longest_run_fits_in_the_history_limit_with_room_for_retries():
    short = len(Script(step("reconcile"), done("ok")).history)
    longer = len(Script(step("crawl"), step("reconcile"), step("reconcile"), done("ok")).history)
    per_call, per_retry = (longer - short) / 2, 3

    assert per_call == 9
    assert LAST_CALL_FOR_FETCHING < 1800
    assert POLLS_TO_START + POLLS_TO_END + POLLS_TO_EVALUATE < 500
    assert short + per_call * (1800 + 500) + per_retry * 1000 < 25_000
