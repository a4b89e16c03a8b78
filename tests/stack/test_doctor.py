"""`sitekb doctor --stack`, the same checks before a run pays, and one page sent live."""

import pytest

from tests.stack.rig import TOKEN
from tests.stack.scenes import PATHS, counts, indexed, run
from tests.stack.template import ACCOUNT
from tests.standins.embedding import REQUESTS
from tests.standins.website import Reply, html

pytestmark = pytest.mark.slow

LIVE = ("fetch", "delivery", "record", "normalizer", "indexing", "search", "removal")


def doctor(stack, *options):
    """Return the status of each check."""
    result = stack.cli("doctor", "--json", *options)
    statuses = {finding["check"]: finding["status"] for finding in result.json["findings"]}
    assert result.code == ("fault" in statuses.values()), result
    return statuses


def live(stack, url):
    found = doctor(stack, "--live", url).items()
    return {check.removeprefix("live "): status for check, status in found if "live" in check}


def only_unlocked(page):
    return lambda request: page if request.headers["X-Stand-In"] else Reply("Forbidden", 403)


def test_a_new_stack_lacks_only_its_token(deploy):
    stack = deploy(CustomerId="hl_1a2b3c4d", EmbeddingDimension=512)

    assert {c: s for c, s in doctor(stack).items() if s != "ok"} == {"token": "fault"}
    assert "sitekb token --stack docs-kb" in stack.cli("doctor").out
    stack.cli("token", stdin=TOKEN)
    assert set(doctor(stack).values()) == {"ok"}
    assert (stack.brightdata.billed, stack.objects()) == (0, {})


@pytest.mark.parametrize(("kind", "faults"), [("VECTOR", 2), ("MANAGED", 1)])
def test_an_existing_knowledge_base_is_checked_too(deploy, kind, faults):
    stack = deploy(
        CustomerId="hl_1a2b3c4d",
        ExistingKnowledgeBaseId="OTHERKB123",
        ExistingKnowledgeBaseRoleArn=f"arn:aws:iam::{ACCOUNT}:role/other",
        ExistingKnowledgeBaseType=kind,
    )
    stack.cli("token", stdin=TOKEN)
    stack.bedrock.prefix, stack.embedding.non_filterable_keys = "landing/", []

    assert list(doctor(stack).values()).count("fault") == faults
    assert "make s3://" in run(stack)["error"]
    assert stack.brightdata.billed == 0


def test_a_fault_stops_a_run_with_its_fix_before_anything_is_paid(stack):
    stack.embedding.quotas[REQUESTS] = 0

    assert "Ask AWS Support" in run(stack)["error"]
    assert "Ask AWS Support" in stack.alerts()[0]
    assert ("trigger" in stack.brightdata.calls, stack.objects("state/spend/")) == (False, {})

    stack.embedding.quotas[REQUESTS], stack.embedding.calls = 60, []
    assert counts(run(stack)) == ("ok", {"added": 8})
    assert stack.embedding.calls.count("GetIndex") == 1  # for three waves


@pytest.mark.parametrize("blocked", ["/robots.txt", "/sitemap.xml", "/otters"])
def test_a_direct_site_is_checked_before_it_pays_to_be_unblocked(deploy, site, blocked):
    stack = deploy(UnlockerZone="unlocker")
    stack.cli("token", stdin=TOKEN)
    site.pages[blocked] = only_unlocked(html("Otters"))
    stack.embedding.dimension = 256

    report = run(stack, "--rate", 1000)
    assert "create one with 1024 dimensions" in " ".join([report["error"], *report["problems"]])
    assert stack.brightdata.unlocked == []


def test_a_check_that_cannot_be_made_stops_nothing(stack):
    stack.embedding.errors = dict.fromkeys(["GetIndex", "GetServiceQuota"], "AccessDeniedException")

    assert doctor(stack)["index"] == "unchecked"
    assert counts(run(stack)) == ("ok", {"added": 8})


def test_live_confirms_each_step_for_one_page_and_leaves_the_real_site_alone(stack, site):
    run(stack)
    before = stack.objects("docs/") | stack.objects("state/sites/")
    stack.brightdata.submitted.clear()

    assert live(stack, f"{site.url}/otters") == dict.fromkeys(LIVE, "ok")
    assert stack.brightdata.submitted == [f"{site.url}/otters"]
    stack.settle()
    assert stack.objects("docs/") | stack.objects("state/sites/") == before
    assert (indexed(stack), stack.alerts()) == (PATHS, [])


def test_live_tells_a_fallback_from_the_real_thing(stack, site):
    stack.brightdata.external_id = "hl_another"
    stack.brightdata.omit_fields = ("page_html",)
    stack.route = lambda events: []

    fell_back = dict.fromkeys(("delivery", "record", "normalizer"), "warning")
    assert live(stack, f"{site.url}/otters") == dict.fromkeys(LIVE, "ok") | fell_back


def test_live_finds_a_document_that_bedrock_drops_and_still_cleans_up(deploy, site):
    stack = deploy()
    stack.bedrock.drop = {"otters"}

    found = live(stack, f"{site.url}/otters")
    assert (found["delivery"], found["indexing"], found["removal"]) == ("skipped", "fault", "ok")
    assert stack.objects("docs/") == stack.objects("state/sites/") == {}


def test_live_says_why_a_page_was_not_stored(stack, site):
    result = stack.cli("doctor", "--live", f"{site.url}/nowhere")

    assert (result.code, "dead_page" in result.out) == (1, True)
    assert stack.objects("state/sites/") == {}


def test_live_sends_nothing_while_there_is_a_fault(stack, site):
    stack.bedrock.prefix = ""

    assert live(stack, site.url) == {"live": "unchecked"}
    assert not stack.workflow.executions()
