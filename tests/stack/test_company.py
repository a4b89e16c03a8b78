"""A stack with a company's options, from end to end."""

import gzip
import hashlib
import re

import pytest

from tests.stack.iam import READER
from tests.stack.options import COMPANY, KEY, VPC
from tests.stack.rig import TOKEN, Stack
from tests.stack.scenes import PATHS, counts, document_writers, indexed, run, stored
from tests.stack.template import ROOT
from tests.standins.website import html

pytestmark = pytest.mark.slow


@pytest.fixture
def stack(deploy):
    stack = deploy(**COMPANY)
    stack.cli("token", stdin=TOKEN)
    return stack


def versions_with(stack, text):
    """Name the keys of which any version, current or not, holds a text."""
    found = set()
    for page in stack.s3.get_paginator("list_object_versions").paginate(Bucket=stack.bucket):
        for each in page["Versions"]:
            version = {"Key": each["Key"], "VersionId": each["VersionId"]}
            data = stack.s3.get_object(Bucket=stack.bucket, **version)["Body"].read()
            if text in (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data):
                found.add(each["Key"])
    return found


def test_under_a_key_an_unchanged_site_still_costs_no_write_and_an_edit_one_page(stack, site):
    assert counts(run(stack)) == ("ok", {"added": 8})
    key, data = stack.objects("docs/").popitem()
    etag = stack.s3.head_object(Bucket=stack.bucket, Key=key)["ETag"]
    assert hashlib.md5(data).hexdigest() not in etag
    assert {call.principal for call in stack.iam.calls if call.resource == KEY} >= {
        *("DeliveryRole", "KnowledgeBaseRole", "NormalizeFunctionRole", "OperatorPolicy")
    }
    document_writers(stack)

    assert counts(run(stack)) == ("ok", {})
    assert (document_writers(stack), len(stack.bedrock.jobs)) == ([], 1)

    site.pages["/voles"] = html("Voles", "Where voles live.", "They have moved upstream.")
    assert counts(run(stack)) == ("ok", {"changed": 1})
    assert document_writers(stack) == ["NormalizeFunctionRole"]
    assert stored(stack) == indexed(stack) == PATHS


def test_under_a_key_an_event_that_fails_still_reaches_the_queue(stack):
    stack.functions.errors["DispatchFunction"] = ["KeyError"] * 3
    stack.fire()

    assert len(stack.dead_letters()) == 1


def test_a_purge_leaves_the_text_in_no_version(stack, site):
    run(stack)
    assert stack.cli("forget", f"{site.url}/holts").code == 0
    assert {key.split("/")[0] for key in versions_with(stack, b"dug into")} == {
        *("docs", "landing", "state")
    }

    assert stack.cli("forget", f"{site.url}/holts", "--purge").code == 0
    assert versions_with(stack, b"dug into") == set()
    assert stored(stack) == indexed(stack) == [path for path in PATHS if path != "/holts"]


def test_a_purge_fails_if_versioning_was_turned_on_from_outside(deploy, site):
    stack = deploy()
    enabled = {"Status": "Enabled"}
    stack.s3.put_bucket_versioning(Bucket=stack.bucket, VersioningConfiguration=enabled)
    run(stack)

    result = stack.cli("forget", f"{site.url}/holts", "--purge", "--json")
    assert (result.code, "BucketVersionDays" in result.json["error"]) == (1, True)
    assert {call.action for call in stack.iam.denied} == {"s3:DeleteObjectVersion"}
    stack.iam.denied.clear()


def test_an_intranet_site_is_fetched_from_the_vpc_and_never_named_to_bright_data(site):
    with Stack(Seeds=site.url, CustomerId="hl_1a2b3c4d", **VPC) as stack:
        assert counts(run(stack, "--fetcher", "direct")) == ("ok", {"added": 8})
        assert stack.brightdata.calls == []


def test_the_reader_policy_is_enough_to_search_and_ask_and_for_nothing_more(stack, site, tmp_path):
    (config := tmp_path / "sites.toml").write_text(f'[sites.river]\nseeds = ["{site.url}/"]\n')
    stack.cli("publish", "--config", config)
    run(stack)

    [hit, *_] = stack.cli("search", "hold hands", "--site", "river", "--json", policy=READER).json
    assert (hit["source_url"], hit["stale"]) == (f"{site.url}/otters", False)
    answer = stack.cli("ask", "Which animals hold hands?", "--json", policy=READER).json
    assert answer["citations"][0]["source_url"] == f"{site.url}/otters"
    assert stack.cli("show", f"{site.url}/otters", policy=READER).code == 0
    assert {g for g in stack.iam.grants if g.principal == READER} <= stack.iam.used
    assert stack.iam.denied == []

    assert stack.cli("run", "river", policy=READER).code != 0
    assert stack.cli("token", stdin="another", policy=READER).code != 0
    assert len(stack.workflow.executions()) == 1
    stack.iam.denied.clear()


def test_the_guide_leads_to_an_application_that_filters_and_cites(stack, site, tmp_path, capsys):
    config = "--config", tmp_path / "sites.toml"
    steps = [
        ("init", site.url, "--site", "docs", *config),
        ("publish", *config),
        ("estimate", "docs"),
    ]
    assert [stack.cli(*step).code for step in steps] == [0, 0, 0]
    assert stack.brightdata.snapshots == {}
    site.pages["/voles"] = html("Voles", "How do I install it? Dig a burrow.")
    run(stack)
    other = '{"url": "https://example.com/", "markdown": "# How do I install it?\\n\\nElsewhere."}'
    (tmp_path / "other.ndjson").write_text(other)
    assert stack.cli("ingest", tmp_path / "other.ndjson", "--site", "other").code == 0
    [example] = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/deployment.md").read_text())

    with stack.acting_with(READER, KNOWLEDGE_BASE_ID=stack.outputs["KnowledgeBaseId"]):
        exec(example, {})

    printed = capsys.readouterr().out
    assert printed.startswith(f"[1] Voles, {site.url}/voles\n")
    assert "Dig a burrow." in printed
    assert "example.com" not in printed
