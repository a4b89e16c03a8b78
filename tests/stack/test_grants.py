"""No role holds more than it uses. That each holds enough, the rig checks in every test."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.stack.iam import OPERATOR
from tests.stack.options import COMPANY
from tests.stack.rig import TOKEN
from tests.stack.scenes import run
from tests.standins.website import html

# Used only when something fails: test_faults.py shows the first, and boto3 makes the second call.
FOR_FAILURES = {"sqs:SendMessage", "s3:AbortMultipartUpload"}
# And only after a write that came too late, which test_side_by_side.py shows.
FOR_REPAIRS = {
    (f"{name}FunctionRole", "states:StartExecution") for name in ("Normalize", "Reconcile")
}


@pytest.mark.slow
def test_a_tour_of_the_commands_uses_every_grant(deploy, site, tmp_path):
    stack = deploy(**COMPANY)  # whose key also makes every ETag random
    stack.cli("token", stdin=TOKEN)

    def cli(*argv):
        result = stack.cli(*argv)
        assert result.code == 0, result

    golden = [{"question": "Which animals hold hands?", "expect": [f"{site.url}/otters"]}]
    (tmp_path / "golden.json").write_text(json.dumps(golden))
    (tmp_path / "sites.toml").write_text(
        f'[sites.river]\nseeds = ["{site.url}/"]\nrate = 1000\ngolden = "golden.json"\n'
    )
    cli("publish", "--config", tmp_path / "sites.toml")
    cli("doctor", "--live", f"{site.url}/otters")
    stack.brightdata.snapshots.clear()
    earlier = len(stack.workflow.executions())

    stack.brightdata.running_polls = 1000  # a run that holds the lock, and so refuses another
    stack.fire()
    while not stack.brightdata.snapshots:
        stack.step()
    stack.fire(at=datetime.now(UTC) + timedelta(hours=1))
    assert len(stack.workflow.executions()) == earlier + 1
    assert run(stack)["status"] == "failed"
    stack.functions.errors["CrawlFunction"] = ["Runtime.OutOfMemory"] * 4
    stack.settle()
    stack.brightdata.snapshots["sd_000001"].polls_left = 0  # the next run takes it over
    stack.brightdata.running_polls, stack.brightdata.delivery_status = 1, "failed"
    cli("run", "river")

    stack.route = lambda events: []  # so that the run's own steps write the documents
    site.pages["/voles"] = html("Voles", "Voles have moved upstream.")
    stack.bedrock.endings = [{"status": "FAILED"}]
    assert run(stack)["status"] == "failed"
    cli("sync")
    cli("status")
    cli("explain", f"{site.url}/voles")
    cli("report", "--output", tmp_path / "report.html")
    cli("ask", "Which animals hold hands?")
    cli("eval", tmp_path / "golden.json")
    cli("rollback", "river")
    cli("resume", "river")

    stack.route = lambda events: events
    stack.s3.delete_object(Bucket=stack.bucket, Key="state/sites/river/manifest.jsonl.gz")
    stack.cli("explain", f"{site.url}/voles")
    cli("run", "river")  # which recovers the manifest from the documents
    site.pages["/voles"] = html("Voles", "Voles have come back.")
    cli("run", "river")
    cli("forget", f"{site.url}/newts", "--purge")
    (tmp_path / "one.ndjson").write_text('{"url": "https://example.com/", "markdown": "# Hi"}')
    cli("ingest", tmp_path / "one.ndjson", "--site", "other")
    (tmp_path / "sites.toml").write_text("[sites.other]\n")
    cli("publish", "--config", tmp_path / "sites.toml")
    stack.fire("Hourly")  # which says that river is no longer configured
    cli("retire", "river", "--yes")

    unused = {
        f"{grant.principal} {grant.action} {grant.resource}"
        for grant in stack.iam.grants - stack.iam.used
        if grant.principal == OPERATOR or grant.principal.endswith(("FunctionRole", "MachineRole"))
        if grant.action not in FOR_FAILURES and (grant.principal, grant.action) not in FOR_REPAIRS
    }
    assert not unused, "\n".join(sorted(unused))
