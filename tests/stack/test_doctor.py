"""`sitekb doctor --stack`, the same checks before a run pays, and one page sent live."""

from functools import partial

import pytest

from tests.stack.rig import TOKEN
from tests.stack.scenes import PATHS, counts, indexed, run
from tests.stack.template import ACCOUNT
from tests.standins.bedrock import BLOCKED
from tests.standins.embedding import REQUESTS
from tests.standins.website import Reply, html

pytestmark = pytest.mark.slow

LIVE = ("fetch", "delivery", "record", "normalizer", "indexing", "search", "change", "removal")


def doctor(stack, *options):
    """Return the status of each check."""
    result = stack.cli("doctor", "--json", *options)
    statuses = {finding["check"]: finding["status"] for finding in result.json["findings"]}
    assert result.code == ("fault" in statuses.values()), result
    return statuses


def live(stack, url):
    found = doctor(stack, "--live", url).items()
    return {check.removeprefix("live "): status for check, status in found if "live" in check}


def kept(stack):
    return stack.objects("docs/") | stack.objects("landing/") | stack.objects("state/sites/")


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


def test_a_blocked_account_stops_a_run_before_anything_is_paid(stack):
    stack.bedrock.model_errors = [BLOCKED]

    assert ("ask AWS Support" in run(stack)["error"], stack.brightdata.billed) == (True, 0)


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
    before = kept(stack)
    stack.brightdata.submitted.clear()

    assert live(stack, f"{site.url}/otters") == dict.fromkeys(LIVE, "ok")
    page, missing = sorted(stack.brightdata.submitted)
    assert (page, missing[:-8]) == (f"{site.url}/otters", f"{site.url}/otters/doctor-")
    stack.settle()
    assert kept(stack) == before
    assert (indexed(stack), stack.alerts()) == (PATHS, [])


def facts(stack, url):
    result = stack.cli("doctor", "--json", "--live", url)
    assert (result.code, kept(stack), stack.bedrock.documents) == (0, {}, {}), result
    return result.json["facts"]


READINGS = {  # each question, with its answer from the stand-ins as they are, and as they may be
    "A record has final_url": ("yes", "no"),
    "A missing page comes back as": ("dead_page", "a page"),
    "/snapshots lists the snapshot": ("yes", "no"),
    "Its /input is what was submitted": ("yes", "no"),
    "A delivery writes the files": (
        "brd test+file.txt, SNAPSHOT_1.jsonl.gz",
        "SNAPSHOT_1.jsonl.gz",
    ),
    "It has as many rows as /progress counts": ("yes", "no"),
    "A listing takes 1,000 documents a page": ("no", "yes"),
    "So can an address of over 128 characters": ("no", "yes"),
    "A search can be HYBRID": ("no", "yes"),
    "An update that is dropped": (
        "keeps its old text, and is INDEXED",
        "loses its old text, and is NOT_FOUND",
    ),
    "Writing the same bytes indexes them again": ("no", "yes"),
    "A new embedded attribute is embedded": ("no", "yes"),
    "A change moves updatedAt": ("yes", "yes"),
    "A change leaves only the new text": ("yes", "yes"),
    "A deleted document is": ("NOT_FOUND", "NOT_FOUND"),
}


def notice_rewrites(bedrock, principal, operation, params):
    if operation == "PutObject" and (document := bedrock.documents.get(params["Key"])):
        document.version = ()


@pytest.mark.parametrize("reading", [0, 1])
def test_live_settles_what_is_unknown_either_way(stack, site, reading):
    if reading:
        vars(stack.brightdata).update(
            omit_fields=("final_url",), list_lag=99, stray_objects=False, lose_delivered_rows=1
        )
        stack.brightdata.fail("input", 200, "url\nhttps://example.com/")
        site.fallback = html("Home", "Welcome to the river, whatever you were looking for.")
        stack.watch = partial(notice_rewrites, stack.bedrock)
        vars(stack.bedrock).update(
            most_listed=1000,
            limits_lookups=False,
            lists_deleted=False,
            searches_hybrid=True,
            keeps_old_text=False,
            embeds_attributes=True,
        )

    found = facts(stack, f"{site.url}/otters")
    assert {q: found[q] for q in READINGS} == {q: both[reading] for q, both in READINGS.items()}


def test_live_passes_where_dates_do_not_follow_changes_and_lookups_are_refused(stack, site):
    stack.bedrock.dates_updates = False
    stack.bedrock.errors["GetKnowledgeBaseDocuments"] = ["ValidationException"] * 2

    found = facts(stack, f"{site.url}/otters")
    assert found["A document can be looked up"].startswith("not settled: Bedrock could not")
    assert found["Writing the same bytes indexes them again"].startswith("not settled")


def test_lives_result_holds_no_secret(stack, site):
    url = f"{site.url}/otters?X-Amz-Signature=c0ffee"
    site.pages[url.removeprefix(site.url)] = site.pages["/otters"]
    secrets = [TOKEN, ACCOUNT, stack.bucket, "c0ffee", site.url, stack.outputs["CustomerId"]]
    secrets += [password := f"swordfish {ACCOUNT}", "10.1.2.3", "fd00:1::2"]
    assert stack.cli("token", "--name", "PASSWORD", stdin=password).code == 0
    said = " and ".join([*secrets[:3], *secrets[4:], url.removeprefix("http://")])
    stack.bedrock.refuse = {"otters": f"Refused {url} for {said}."}
    secrets += ["swordfish", "127.0.0.1"]

    result = stack.cli("doctor", "--live", url)
    assert "Refused [address] for [BRIGHTDATA_TOKEN] and [account] and [bucket]" in result.out
    assert "Paste it into a bug report" in result.out
    assert [secret for secret in secrets if secret in result.out + result.err] == []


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
    assert kept(stack) == stack.bedrock.documents == {}


def test_live_says_why_a_page_was_not_stored(stack, site):
    result = stack.cli("doctor", "--live", f"{site.url}/nowhere")

    assert (result.code, "dead_page" in result.out) == (1, True)
    assert stack.objects("state/sites/") == {}


def test_live_sends_nothing_while_there_is_a_fault(stack, site):
    stack.bedrock.prefix = ""

    assert live(stack, site.url) == {"live": "unchecked"}
    assert not stack.workflow.executions()
