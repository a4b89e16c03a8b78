"""Looking at a stack's pages and runs, under the operator's policy."""

import json

import pytest

from tests.stack.scenes import PATHS, run, stored

pytestmark = pytest.mark.slow


def test_an_operator_narrows_a_run_and_sees_its_pages(stack, site):
    run(stack, "--exclude", "/voles")
    assert stored(stack) == PATHS[:-1]
    rows = {row["url"]: row for row in stack.cli("pages", "--json").json}
    assert rows[f"{site.url}/voles"]["code"] == "excluded"
    assert rows[f"{site.url}/otters"]["title"] == "Otters"
    assert stack.cli("show", f"{site.url}/otters/", "--json").json["text"].startswith("# Otters")
    assert stack.cli("run", site.url, "--exclude", "/otters").code == 2


def test_a_task_status_and_the_log_agree_on_where_a_run_stands(stack):
    stack.brightdata.running_polls = 3
    stack.fire()
    while "sd_000002" not in stack.brightdata.snapshots:
        stack.step()
    [site] = stack.cli("status", "--json").json["sites"]
    said = stack.cli("status").out
    stack.settle()

    counts = {"fetches": 1, "fetches_expected": 7, "paid_requests": 1}
    counts |= {"added": 0, "changed": 0, "removed": 0, "failed": 0}
    position = {"phase": "fetch", "wave": 2, "snapshot_id": "sd_000002", "counts": counts}
    assert site["position"] == position
    assert "Fetching wave 2, snapshot sd_000002 (1 of 7 fetched, 1 paid" in said

    [execution] = stack.workflow.executions()
    exits = [
        e["stateExitedEventDetails"]
        for e in stack.workflow.history(execution)
        if e["type"] == "TaskStateExited"
    ]
    results = [json.loads(each["output"]) for each in exits]
    assert position in [{name: result[name] for name in position} for result in results]
    assert (results[-1]["phase"], results[-1]["counts"]["added"]) == ("done", 8)

    ended = [line for line in stack.functions.records() if line.get("message") == "A phase ended"]
    assert [line["next_phase"] for line in ended] == [line["phase"] for line in ended[1:]] + [
        "done"
    ]
    assert [(line["wave"], line["snapshot_id"]) for line in ended if line["phase"] == "fetch"] == [
        (wave, f"sd_00000{wave}") for wave in (1, 2, 3)
    ]
    lasted = stack.cli("status", "--json").json["sites"][0]["last_run"]["seconds"]
    assert sum(line["seconds"] for line in ended) == pytest.approx(lasted, abs=2)


def test_following_a_run_shows_its_waves_and_counts(stack):
    stack.brightdata.running_polls = 3
    shown = stack.cli("run", stack.outputs["Seeds"]).err

    assert "Fetching wave 2, snapshot sd_000002 (1 of 7 fetched, 1 paid" in shown
    assert "Indexing (8 paid requests, 8 added)" in shown
