"""The deployed stack when functions overlap, and when a run is paused or stopped."""

import json
from collections import Counter

import pytest

from shared.fetch.registry import CRAWL_API
from tests.stack.scenes import PATHS, counts, indexed, ringing, run, stored
from tests.standins.traces import traces
from tests.standins.website import Reply, flat, html, redirect, sitemap

pytestmark = pytest.mark.slow

MOVED = html("Voles", "Where voles live, upstream.")


def name_of(stack):
    [key] = [key for key in stack.objects("state/sites/") if key.endswith("/manifest.jsonl.gz")]
    return key.split("/")[2]


def state(stack, part):
    return [json.loads(data) for key, data in stack.objects("state/").items() if part in key]


def spent(stack):
    return round(
        sum(usd for ledger in state(stack, "/spend/") for usd in ledger["usd"].values()), 6
    )


def latest(stack):
    return next(a for a, status in stack.workflow.executions().items() if status == "RUNNING")


def in_index(stack):
    return "\n".join(sorted(document.text for document in stack.bedrock.documents.values()))


def put_by(function, part):
    def matches(principal, operation, params):
        is_put = (principal, operation) == (f"{function}FunctionRole", "PutObject")
        return is_put and part in params["Key"]

    return matches


def start_snapshot(stack):
    stack.brightdata.running_polls = 1000
    stack.fire()
    while not stack.brightdata.snapshots:
        stack.step()
    return latest(stack)


def assert_cleaned_up(stack):
    assert [each.status for each in stack.brightdata.snapshots.values()] == ["canceled"]
    assert spent(stack) == CRAWL_API.price(len(stack.brightdata.submitted))
    assert [(r["action"], r["status"]) for r in state(stack, "/reports/")] == [
        ("crawl", "failed"),
        ("sync", "ok"),
    ]
    assert not state(stack, "lock.json")


def test_pause_cancels_the_snapshot_and_rings_no_alarm(stack):
    execution = start_snapshot(stack)

    result = stack.cli("pause", name_of(stack), "--json")
    stack.settle()

    assert (result.code, result.json["run"]["outcome"]) == (0, "stopped")
    assert_cleaned_up(stack)
    assert stack.workflow.executions()[execution] == "SUCCEEDED"
    assert (stack.alerts(), ringing(stack)) == ([], set())


def test_pause_does_not_wait_for_the_executions_next_step(stack):
    execution = start_snapshot(stack)
    stack.workflow.suspend()

    assert stack.cli("pause", name_of(stack)).code == 0
    assert_cleaned_up(stack)

    stack.workflow.wake()
    stack.settle()
    assert (stack.workflow.executions()[execution], stack.alerts()) == ("SUCCEEDED", [])


def test_pause_takes_back_what_the_normalizer_had_published(stack, site):
    run(stack)
    before = stack.objects("docs/")
    site.pages["/voles"] = MOVED
    stack.fire()
    while stack.objects("docs/") == before:
        assert stack.step()

    assert stack.cli("pause", name_of(stack), "--json").json["run"]["outcome"] == "stopped"
    assert stack.objects("docs/") == before


def test_a_run_that_has_committed_finishes_although_paused(stack):
    def pause():
        body = json.dumps({"reason": {"code": "by_hand"}}).encode()
        stack.s3.put_object(
            Bucket=stack.bucket, Key=f"state/sites/{name_of(stack)}/paused", Body=body
        )

    stack.interrupt(put_by("Reconcile", "docs/"), pause)

    assert (counts(run(stack)), indexed(stack)) == (("ok", {"added": 8}), PATHS)
    assert "paused" in run(stack)["error"]


@pytest.mark.parametrize("notice", ["ABORTED", "TIMED_OUT", "Hourly"])
def test_an_execution_that_is_stopped_is_cleaned_up(stack, notice):
    execution = start_snapshot(stack)
    stack.workflow.abort(execution)

    if notice == "Hourly":
        stack.fire("Hourly")
    else:
        stack.report_ending(execution, notice, deliveries=2)
    stack.settle()

    assert_cleaned_up(stack)
    assert stack.dead_letters() == stack.alerts() == []


@pytest.mark.parametrize("held_up_at", ["lock.json", "/spend/", "/targets-", "/frontier-"])
def test_a_retry_during_the_survey_pays_once(stack, held_up_at):
    def retry_until_it_has_paid():
        while not stack.brightdata.snapshots:
            stack.retry()

    stack.interrupt(put_by("Crawl", held_up_at), retry_until_it_has_paid)

    assert (counts(run(stack)), indexed(stack)) == (("ok", {"added": 8}), PATHS)
    assert (stack.brightdata.billed, spent(stack)) == (8, CRAWL_API.price(8))
    assert stack.alerts() == stack.workflow.retry_waits == []


def stop_and_roll_back(stack):
    stack.workflow.stop(latest(stack))
    assert stack.cli("rollback", name_of(stack)).code == 0


@pytest.mark.parametrize("late", ["delete", "edit", "new page"])
def test_a_write_that_lands_after_a_stop_and_a_rollback_is_repaired(stack, site, late):
    run(stack)
    before, index_before = stack.objects("docs/"), in_index(stack)
    if late == "delete":
        site.pages["/voles"] = html("Voles", head='<meta name="robots" content="noindex">')
        stack.interrupt(
            lambda _, operation, params: operation == "DeleteObjects" and "docs/" in str(params),
            lambda: stop_and_roll_back(stack),
        )
    else:
        text = " ".join(f"Mink fact number {n} is well known." for n in range(99))
        site.pages["/holts"] = html("Holts", "A holt is dug into the bank.", links=["/mink"])
        site.pages |= {"/voles": MOVED} if late == "edit" else {"/mink": html("Mink", text)}
        # An earlier write of the run, which makes it the change that the rollback undoes.
        site.pages["/"] = site.pages["/"].replace("River life.", "River life and more.")
        path = "voles" if late == "edit" else "mink"
        stack.interrupt(put_by("Normalize", path), lambda: stop_and_roll_back(stack))
    stack.fire()
    stack.settle()

    assert [r["action"] for r in state(stack, "/reports/")][-2:] == ["rollback", "sync"]
    assert (stack.objects("docs/"), in_index(stack)) == (before, index_before)
    assert state(stack, "/paused")
    assert spent(stack) == CRAWL_API.price(stack.brightdata.billed)
    assert stack.dead_letters() == stack.alerts() == []


def test_a_reservation_that_lands_after_a_stop_is_refused(stack):
    def stop():
        stack.workflow.stop(execution := latest(stack))
        stack.report_ending(execution)
        stack.settle()

    stack.interrupt(put_by("Crawl", "/spend/"), stop)
    stack.fire()
    stack.settle()

    assert (len(state(stack, "/reports/")), spent(stack), stack.brightdata.snapshots) == (2, 0, {})


def test_a_delivery_that_is_read_after_the_recipe_is_final_changes_nothing(stack, site):
    def serve(ending):
        site.pages = {
            path: f"<title>Animal {name}{ending}</title><main><p>All about {name}.</p></main>"
            for path, name in zip(flat(12), "ABCDEFGHIJKLM", strict=True)
        }
        site.pages["/sitemap.xml"] = sitemap(site, dict.fromkeys(flat(12), "2026-01-01"))

    def is_learning(principal, operation, params):
        return operation == "GetObject" and "/drafts/" in params["Key"]

    def deliver_after_all():
        [(key, data)] = stack.objects("landing/").items() - landed.items()
        stack.s3.put_object(Bucket=stack.bucket, Key=f"{key}.delivered", Body=data)
        stack.interrupt(put_by("Normalize", "/receipts/"), go_on_to_the_commit)
        stack.deliver(stack._drain(stack._events))

    def go_on_to_the_commit():
        while stack.retry()["next"] == "crawl":
            pass

    serve("")
    run(stack)
    before, landed = stack.objects("docs/"), stack.objects("landing/")
    serve(" | River Shop")  # which the next run learns to take off
    stack.brightdata.delivery_status = "failed"
    stack.interrupt(is_learning, deliver_after_all)
    stack.fire()
    stack.settle()

    assert any(key.endswith(".delivered") for key in stack.objects("landing/"))
    assert (len(stored(stack)), stack.objects("docs/")) == (13, before)


def test_a_finished_executions_input_is_refused_the_second_time(stack):
    first = run(stack)
    [execution] = stack.workflow.executions()

    again = stack.workflow.start(json.loads(stack.workflow.describe(execution)["input"]))
    stack.settle()

    assert "leave out run_id" in stack.workflow.describe(again)["cause"]
    assert [(r["run_id"], r["status"]) for r in state(stack, "/reports/")] == [
        (first["run_id"], "ok")
    ]


def test_a_first_crawl_writes_each_document_once(stack, site):
    site.pages = flat(100)

    assert counts(run(stack)) == ("ok", {"added": 101})

    calls = [call for call in stack.iam.calls if call.principal.endswith("FunctionRole")]
    pages = Counter(
        (call.action, call.resource)
        for call in calls
        if "/docs/" in call.resource or "/versions/" in call.resource
    )
    assert set(pages.values()) == {1}
    assert len(pages) == 4 * 101  # a version is written and read, then a document and its sidecar


@pytest.mark.parametrize("answer", ["notice", "banned"])
def test_what_a_run_will_reject_is_never_in_docs_for_another_sites_job(stack, site, answer):
    site.pages = flat(12) | {"/robots.txt": Reply("User-agent: *\nDisallow: /private")}
    run(stack)
    for number in range(12):
        site.pages[f"/p{number}"] = (
            html("Back soon", f"We are doing some work. Reference {number}f3a{number * 977}.")
            if answer == "notice"
            else redirect("/private", 302)
        )
    site.pages["/private"] = html("Salaries", "What everyone earns. " * 60)
    written = []
    stack.watch = lambda *call: put_by("Normalize", "docs/")(*call) and written.append(call)

    run(stack)

    assert written == []
    assert "Back soon" not in in_index(stack)
    assert "Salaries" not in in_index(stack)


@pytest.mark.parametrize("loser", ["refresh", "crawl"])
def test_an_execution_that_loses_the_race_for_the_lock_waits_its_turn(deploy, site, loser):
    stack = deploy()
    name = run(stack)["site"]
    site.pages["/voles"] = MOVED

    def another_hook_is_quicker():
        stack.workflow.start({"site": name, "action": "refresh", "urls": [f"{site.url}/newts"]})
        stack.step()

    stack.interrupt(put_by("Crawl", "lock.json"), another_hook_is_quicker)
    urls = [f"{site.url}/voles"] if loser == "refresh" else []
    stack.workflow.start({"site": name, "action": loser, "urls": urls, "rate": 1000})
    stack.settle()

    assert list(stack.workflow.executions().values()) == ["SUCCEEDED"] * 3
    assert ("upstream" in in_index(stack), stack.alerts()) == (True, [])


@pytest.mark.parametrize("source", ["crawl", "loose file"])
def test_what_a_slow_normalizer_writes_after_a_purge_is_purged_too(deploy, site, source):
    stack = deploy()
    name, url = run(stack)["site"], f"{site.url}/voles"
    site.pages["/voles"] = html("Voles", "Where voles live, xylqzv.")

    def pause_and_purge():
        assert stack.cli("pause", name).code == stack.cli("forget", url, "--purge").code == 0

    stack.interrupt(put_by("Normalize", "/versions/"), pause_and_purge)
    if source == "crawl":
        stack.workflow.start({"site": name, "rate": 1000})
    else:
        row = json.dumps({"url": url, "page_html": site.pages["/voles"]}).encode()
        stack.s3.put_object(Bucket=stack.bucket, Key=f"landing/{name}/loose.jsonl", Body=row)
    stack.step()
    stack.settle()
    assert traces(stack.objects(), "xylqzv")
    stack.fire("Hourly")
    stack.settle()

    assert (traces(stack.objects(), "xylqzv"), indexed(stack)) == ([], PATHS[:-1])
