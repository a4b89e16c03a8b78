"""The deployed stack from end to end, when nothing goes wrong."""

import gzip
import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.stack.rig import TOKEN, Stack
from tests.stack.scenes import PATHS, counts, document_writers, indexed, ringing, run, stored
from tests.stack.template import ACCOUNT
from tests.standins.website import html


def test_the_schedule_crawls_through_bright_data_and_the_pages_can_be_found(stack, site):
    stack.fire()
    stack.settle()

    assert list(stack.workflow.executions().values()) == ["SUCCEEDED"]
    assert stored(stack) == indexed(stack) == PATHS
    assert sorted(stack.brightdata.submitted) == [site.url + path for path in PATHS]
    assert "download" not in stack.brightdata.calls
    assert (stack.alerts(), stack.dead_letters(), ringing(stack)) == ([], [], set())
    assert stack.cli("search", "hold hands", "--json").json[0]["source_url"] == f"{site.url}/otters"


def test_an_unchanged_site_costs_no_write_and_no_job_and_an_edit_costs_one_page(stack, site):
    assert counts(run(stack)) == ("ok", {"added": 8})
    document_writers(stack)

    assert counts(run(stack)) == ("ok", {})
    assert (document_writers(stack), len(stack.bedrock.jobs)) == ([], 1)

    site.pages["/voles"] = html("Voles", "Where voles live.", "They have moved upstream.")
    assert counts(run(stack)) == ("ok", {"changed": 1})
    assert set(document_writers(stack)) == {"NormalizeFunctionRole"}
    assert stack.bedrock.jobs[1]["statistics"]["numberOfModifiedDocumentsIndexed"] == 1


@pytest.mark.slow
def test_a_page_that_is_gone_twice_is_removed(stack, site):
    run(stack)
    del site.pages["/newts"]

    assert (run(stack)["removed"], stored(stack)) == (0, PATHS)
    assert run(stack)["removed"] == 1
    assert stored(stack) == indexed(stack) == [path for path in PATHS if path != "/newts"]


def test_a_mass_removal_is_held_and_alerts_until_it_is_approved(stack, site):
    name = run(stack)["site"]
    for path in ("/badgers", "/herons", "/newts", "/stoats", "/voles"):
        del site.pages[path]
    run(stack)

    assert (run(stack)["status"], stored(stack)) == ("held", PATHS)
    assert ringing(stack) == {"HeldRunAlarm"}
    [alert] = stack.alerts()
    assert f"sitekb approve {name}" in alert

    assert stack.cli("approve", name).code == 0
    assert stored(stack) == indexed(stack) == ["/", "/holts", "/otters"]


@pytest.mark.slow
def test_rollback_restores_the_bytes_and_keeps_the_schedule_away_until_resumed(stack, site):
    name = run(stack)["site"]
    before = stack.objects("docs/")
    site.pages["/voles"] = html("Voles", "Buy cheap watches.", links=["/spam"])
    site.pages["/spam"] = html("Watches")
    assert counts(run(stack)) == ("ok", {"added": 1, "changed": 1})

    assert stack.cli("rollback", name).code == 0
    assert (stack.objects("docs/"), indexed(stack)) == (before, PATHS)

    stack.fire()
    assert "RUNNING" not in stack.workflow.executions().values()
    assert stack.cli("resume", name).code == 0
    stack.fire()
    stack.settle()
    assert "/spam" in stored(stack)


def test_a_dry_run_changes_no_document(stack):
    assert counts(run(stack, "--dry-run")) == ("ok", {"added": 8})
    assert (stored(stack), stack.bedrock.jobs) == ([], [])


@pytest.mark.slow
def test_without_a_customer_id_the_stack_fetches_the_same_documents_itself(deploy, site):
    with Stack(Seeds=site.url, CustomerId="hl_1a2b3c4d") as paid:
        paid.cli("token", stdin=TOKEN)
        run(paid)
        expected = paid.objects("docs/")

    stack = deploy()
    assert counts(run(stack)) == ("ok", {"added": 8})
    assert (stack.objects("docs/"), indexed(stack)) == (expected, PATHS)
    assert stack.brightdata.calls == []


@pytest.mark.parametrize("kind", ["VECTOR", "MANAGED"])
def test_an_existing_knowledge_base_reads_the_new_bucket(deploy, site, kind):
    stack = deploy(
        ExistingKnowledgeBaseId="OTHERKB123",
        ExistingKnowledgeBaseRoleArn=f"arn:aws:iam::{ACCOUNT}:role/other",
        ExistingKnowledgeBaseType=kind,
    )

    assert (run(stack)["status"], indexed(stack)) == ("ok", PATHS)
    assert stack.cli("search", "hold hands", "--json").json[0]["source_url"] == f"{site.url}/otters"


@pytest.mark.slow
def test_published_sites_replace_the_seeds_and_keep_their_own_pace(stack, site, tmp_path):
    (config := tmp_path / "sites.toml").write_text(
        f'[sites.daily]\nseeds = ["{site.url}/"]\nevery = "1d"\nrate = 1000\n'
        'exclude = ["/otters"]\n'
    )
    assert stack.cli("publish", "--config", config).code == 0

    for hours, executions in ((0, 1), (2, 1), (25, 2)):
        stack.fire("Hourly", datetime.now(UTC) + timedelta(hours=hours))
        stack.settle()
        assert list(stack.workflow.executions().values()) == ["SUCCEEDED"] * executions
    assert {key.split("/")[1] for key in stack.objects("docs/")} == {"daily"}
    assert "/otters" not in stored(stack)


@pytest.mark.slow
def test_a_schedule_that_fires_twice_starts_one_run(stack):
    at = datetime.now(UTC)
    for _ in range(2):
        stack.fire(at=at)
        stack.fire(at=at)
        stack.settle()

    assert list(stack.workflow.executions().values()) == ["SUCCEEDED"]
    assert stack.dead_letters() == []


@pytest.mark.slow
def test_the_hourly_check_reports_a_site_and_pages_that_have_stopped_refreshing(stack, site):
    stack.fire("Hourly")
    assert stack.functions.metric("sitekb", "OverdueSites", {"stack": stack.deployment.name})
    run(stack)
    stack.brightdata.page_errors[f"{site.url}/newts"] = ["timeout"] * 2
    assert counts(run(stack)) == ("ok", {"failed": 1})
    stack.fire("Hourly")
    assert ringing(stack) == set()

    stack.fire("Hourly", datetime.now(UTC) + timedelta(days=30))
    assert ringing(stack) == {"OverdueSiteAlarm", "StalePagesAlarm"}
    stack.settle()  # the second look that it started


def test_ingest_and_a_loose_file_reach_the_knowledge_base(stack, site, tmp_path):
    def record(path):
        return json.dumps({"url": site.url + path, "page_html": site.pages[path]}) + "\n"

    (delivery := tmp_path / "delivery.ndjson").write_text(record("/otters") + record("/voles"))
    report = stack.cli("ingest", delivery, "--site", "river", "--json").json
    assert (counts(report), indexed(stack)) == (("ok", {"added": 2}), ["/otters", "/voles"])

    stack.s3.put_object(Bucket=stack.bucket, Key="landing/river/a b+c.json", Body=record("/newts"))
    stack.settle()
    assert stored(stack) == ["/newts", "/otters", "/voles"]
    assert stack.cli("sync").code == 0
    assert indexed(stack) == ["/newts", "/otters", "/voles"]


def test_logs_name_the_site_and_the_run(stack):
    report = run(stack)

    messages = [record for record in stack.functions.records() if "message" in record]
    assert {record["function_name"].split("-")[-1] for record in messages} >= {
        "NormalizeFunction",
        "ReconcileFunction",
    }
    assert {(m["site"], m["run"]) for m in messages} == {(report["site"], report["run_id"])}


@pytest.mark.slow
def test_the_token_is_in_no_payload_log_alert_or_object(stack):
    outputs = [stack.cli("run", stack.outputs["Seeds"], "--rate", 1000), stack.cli("doctor")]
    stack.brightdata.fail("trigger", 401, f"Invalid credentials: Bearer {TOKEN}")
    outputs.append(stack.cli("run", stack.outputs["Seeds"], "--rate", 1000))

    assert outputs[-1].code == 1
    places = {
        "terminal": outputs,
        "histories": [stack.workflow.history(arn) for arn in stack.workflow.executions()],
        "payloads": stack.functions.payloads,
        "log": stack.functions.log.getvalue(),
        "alerts": stack.alerts(),
        "objects": {
            key: gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
            for key, data in stack.objects().items()
        },
    }
    assert all(places.values())
    assert [place for place, content in places.items() if TOKEN in repr(content)] == []
