"""The operator's word, through the state machine and under the template's policies."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.stack.scenes import PATHS, counts, indexed, run, stored
from tests.standins.traces import traces
from tests.standins.website import html, sitemap

pytestmark = pytest.mark.slow


def drop_loose(stack, name, site, **texts):
    rows = ({"url": f"{site.url}/{path}", "page_html": html(path, t)} for path, t in texts.items())
    body = "\n".join(map(json.dumps, rows)).encode()
    stack.s3.put_object(Bucket=stack.bucket, Key=f"landing/{name}/loose.jsonl", Body=body)


def test_a_purged_page_leaves_the_bucket_and_stays_out_until_it_is_let_back(stack, site):
    site.pages["/voles"] = html("Voles", "Voles eat xylqzv.")
    first = run(stack)
    drop_loose(stack, first["site"], site, voles="More xylqzv.", newts="An outdated text.")
    stack.settle()
    run(stack)

    result = stack.cli("forget", f"{site.url}/voles/", "--purge", "--json")
    stack.settle()
    assert (result.code, result.json["removed"]) == (0, 1)
    assert traces(stack.objects(), "xylqzv") == []
    assert counts(run(stack)) == ("ok", {})
    assert traces(stack.objects("docs/"), "outdated") == []

    site.pages["/newts"] = html("Newts", "Newts have changed.")
    run(stack)
    back = stack.cli("rollback", first["site"], "--to", first["run_id"], "--json")
    assert counts(back.json) == ("ok", {"changed": 1})
    assert stored(stack) == indexed(stack) == PATHS[:-1]

    assert stack.cli("forget", "--undo", f"{site.url}/voles").code == 0
    stack.cli("resume", first["site"])
    assert counts(run(stack)) == ("ok", {"added": 1, "changed": 1})


def test_a_run_in_progress_obeys_and_the_hourly_check_finishes_the_purge(stack, site):
    site.pages["/voles"] = html("Voles", "Voles eat xylqzv.")
    stack.brightdata.running_polls = 20
    stack.fire()
    while not stack.brightdata.snapshots:
        stack.step()
    stack.brightdata.running_polls = 1
    result = stack.cli("forget", f"{site.url}/voles", "--purge", "--json")
    assert "Repeat this command" in result.json["error"]
    stack.settle()
    assert stored(stack) == indexed(stack) == PATHS[:-1]
    stack.fire("Hourly")
    stack.settle()
    assert traces(stack.objects(), "xylqzv") == []


def test_a_retired_site_ignores_a_late_event_and_is_tidied_by_the_hourly_check(
    stack, site, monkeypatch
):
    name, late = run(stack)["site"], []
    stack.route = lambda events: late.extend(events) or []
    drop_loose(stack, name, site, mink="Mink hold hands too.")
    assert stack.cli("retire", name, "--yes").code == 0
    stack.route = lambda events: events
    stack.deliver(late)
    assert late
    assert stack.cli("sync").code == 0
    assert stored(stack) == indexed(stack) == []

    later = datetime.now(UTC) + timedelta(days=31)
    clock = type("Clock", (), {"now": staticmethod(lambda zone: later)})
    monkeypatch.setattr("shared.run.services.datetime", clock)
    stack.fire("Hourly", at=later)
    stack.settle()
    assert traces(stack.objects(), "hold hands") == []
    assert (stack.alerts(), stack.dead_letters()) == ([], [])


def test_new_settings_reach_unchanged_pages_and_explain_tells_of_a_doubt(stack, site, tmp_path):
    for path in ("/newts", "/voles"):
        site.pages[path] = html(path, f'Words of {path}. <span class="zq">Noise.</span>')
    site.pages["/sitemap.xml"] = sitemap(site, dict.fromkeys(PATHS, "2026-01-01"))
    config = tmp_path / "sites.toml"

    def run_with(setting):
        config.write_text(f'[sites.river]\nseeds = ["{site.url}/"]\nrefresh = "changed"\n{setting}')
        assert stack.cli("publish", "--config", config).code == 0
        return counts(run(stack))

    run_with("")
    del site.pages["/stoats"]
    assert run_with('drop_selectors = [".zq"]') == ("ok", {"changed": 2})
    assert stack.cli("explain", f"{site.url}/stoats", "--json").json["doubt"]["answer"] == "gone"


def test_a_forget_that_a_run_keeps_from_starting_binds_it_and_its_normalizer(stack, site):
    name, written = run(stack)["site"], []
    site.pages["/voles"] = html("Voles", "Where voles live, xylqzv.")
    stack.brightdata.running_polls, earlier = 20, len(stack.brightdata.snapshots)
    stack.fire()
    while len(stack.brightdata.snapshots) == earlier:
        stack.step()
    stack.brightdata.running_polls = 1
    stack.watch = lambda _, call, params: call == "PutObject" and written.append(params["Key"])
    stack.workflow.start({"site": name, "action": "forget", "urls": [f"{site.url}/voles"]})
    stack.settle()
    assert stored(stack) == indexed(stack) == PATHS[:-1]
    assert [key for key in written if key.startswith("docs/")] == []


def test_a_delivery_that_lands_after_its_run_and_a_purge_is_purged_too(stack, site):
    site.pages["/voles"] = html("Voles", "Voles eat xylqzv.")
    run(stack)
    [key] = traces(landed := stack.objects("landing/"), "xylqzv")
    assert stack.cli("forget", f"{site.url}/voles", "--purge").code == 0
    stack.s3.put_object(Bucket=stack.bucket, Key=f"{key}.late.gz", Body=landed[key])
    for hours in (0, 1, 2):
        stack.settle()
        stack.fire("Hourly", at=datetime.now(UTC) + timedelta(hours=hours))
    assert traces(stack.objects(), "xylqzv") == []
    assert list(stack.workflow.executions().values()) == ["SUCCEEDED"] * 3
