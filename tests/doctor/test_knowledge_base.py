"""The checks of a Knowledge Base, against stand-ins for the services that describe it."""

import json

import boto3
import pytest

from shared.errors import Finding, SitekbError, raise_faults
from shared.runtime.preflight import check_knowledge_base
from tests.standins.bedrock import BLOCKED, THROTTLED, BedrockStandIn
from tests.standins.embedding import REQUESTS, TOKENS, EmbeddingStandIn

SESSION = boto3.Session()


@pytest.fixture
def bedrock():
    with BedrockStandIn(None, "corpus") as stand_in:
        yield stand_in


@pytest.fixture
def embedding(bedrock):
    with EmbeddingStandIn(bedrock.index_arn) as stand_in:
        yield stand_in


@pytest.fixture
def check(bedrock, embedding, monkeypatch):
    """Return the findings that are not "ok", by their check."""
    for name, value in (bedrock.environ | embedding.environ).items():
        monkeypatch.setenv(name, value)

    def run():
        findings = check_knowledge_base(SESSION, "corpus", "KB12345678", "DS12345678")
        assert all(finding.fix for finding in findings if finding.status == "fault")
        return {finding.check: finding for finding in findings if finding.status != "ok"}

    return run


def statuses(check):
    return {name: finding.status for name, finding in check().items()}


def edit(bedrock, operation, change):
    """Have the stand-in describe something that the stack itself would not create."""
    describe = getattr(bedrock, operation)

    def changed(request):
        [described] = (reply := describe(request)).values()
        change(described)
        return reply

    setattr(bedrock, operation, changed)


def test_a_sound_knowledge_base_passes_every_check(check, embedding):
    assert check() == {}
    assert embedding.calls == ["GetIndex", "GetServiceQuota", "GetServiceQuota"]


@pytest.mark.parametrize(
    ("code", "value", "expected"),
    [
        (REQUESTS, 0, {"embedding requests": "fault"}),
        (REQUESTS, 60, {"embedding requests": "warning"}),
        (TOKENS, 0, {"embedding tokens": "fault"}),
        (TOKENS, 3000, {"embedding tokens": "warning"}),
    ],
)
def test_a_zero_quota_is_a_fault_and_a_tiny_one_a_warning(check, embedding, code, value, expected):
    embedding.quotas[code] = value

    assert statuses(check) == expected
    assert all(code in finding.fix for finding in check().values())


@pytest.mark.parametrize(("said", "status"), [(BLOCKED, "fault"), (THROTTLED, "unchecked")])
def test_an_account_with_a_quota_may_still_be_blocked(check, bedrock, said, status):
    bedrock.model_errors = [said]

    assert statuses(check) == {"model access": status}


@pytest.mark.parametrize("keys", [[], ["AMAZON_BEDROCK_TEXT"]])
def test_an_index_must_have_both_keys_non_filterable(check, embedding, keys):
    embedding.non_filterable_keys = keys

    assert statuses(check) == {"index keys": "fault"}
    assert "AMAZON_BEDROCK_METADATA" in check()["index keys"].detail


@pytest.mark.parametrize(
    ("model", "index", "is_right"),
    [(256, 256, True), (256, 1024, False), (None, 1024, True), (None, 512, False)],
)
def test_an_index_must_have_the_embeddings_dimension(
    check, bedrock, embedding, model, index, is_right
):
    bedrock.dimension, embedding.dimension = model, index

    assert statuses(check) == ({} if is_right else {"index dimension": "fault"})


@pytest.mark.parametrize("managed", [False, True])
@pytest.mark.parametrize(
    ("bucket", "prefix", "problem"),
    [
        ("corpus", "docs/", None),
        ("corpus", "docs", None),
        ("corpus", "", "would index landing/ and state/ too"),
        ("corpus", "landing/", "would miss documents"),
        ("corpus", "docs/one-site/", "would miss documents"),
        ("corpus", "/docs/", "would miss documents"),
        ("older", "docs/", "reads s3://older/docs/"),
    ],
)
def test_a_data_source_must_read_the_documents_and_nothing_else(
    check, bedrock, managed, bucket, prefix, problem
):
    bedrock.managed, bedrock.bucket, bedrock.prefix = managed, bucket, prefix

    finding = check().get("data source")
    if problem:
        assert (finding.status, problem in finding.detail) == ("fault", True)
        assert "s3://corpus/docs/" in finding.fix
    else:
        assert finding is None


def test_a_managed_knowledge_base_has_no_index_or_quota_of_ours(check, bedrock, embedding):
    bedrock.managed = True

    assert statuses(check) == {"index": "skipped", "embedding quota": "skipped"}
    assert embedding.calls == []


@pytest.mark.parametrize(("spell", "status"), [(json.dumps, "fault"), (repr, "unchecked")])
def test_a_connector_may_be_described_as_json_or_unreadably(check, bedrock, spell, status):
    def change(source):
        managed = source["dataSourceConfiguration"]["managedKnowledgeBaseConnectorConfiguration"]
        managed["connectorParameters"] = spell(managed["connectorParameters"])

    bedrock.managed, bedrock.prefix = True, "landing/"
    edit(bedrock, "_get_data_source", change)

    assert statuses(check)["data source"] == status


def test_an_index_may_be_named_by_its_bucket_and_name(check, bedrock, embedding):
    bucket, _, name = bedrock.index_arn.rpartition("/index/")
    by_name = {"s3VectorsConfiguration": {"vectorBucketArn": bucket, "indexName": name}}
    edit(bedrock, "_get_knowledge_base", lambda b: b["storageConfiguration"].update(by_name))

    assert (check(), embedding.calls[0]) == ({}, "GetIndex")


def test_cohere_needs_an_index_of_its_only_dimension(check, bedrock, embedding):
    model = {"embeddingModelArn": "arn:aws:bedrock:::foundation-model/cohere.embed-english-v3"}
    vector = {"type": "VECTOR", "vectorKnowledgeBaseConfiguration": model}
    edit(
        bedrock, "_get_knowledge_base", lambda base: base.update(knowledgeBaseConfiguration=vector)
    )
    embedding.dimension = 512

    assert statuses(check) == {"index dimension": "fault", "embedding quota": "unchecked"}


def test_another_store_is_skipped_and_another_model_is_unchecked(check, bedrock):
    def change(base):
        base["storageConfiguration"] = {"type": "OPENSEARCH_SERVERLESS"}
        vector = base["knowledgeBaseConfiguration"]["vectorKnowledgeBaseConfiguration"]
        vector["embeddingModelArn"] = "arn:aws:bedrock:us-east-1::foundation-model/cohere.embed"

    edit(bedrock, "_get_knowledge_base", change)

    assert statuses(check) == {"index": "skipped", "embedding quota": "unchecked"}


@pytest.mark.parametrize(("state", "status"), [("FAILED", "fault"), ("UPDATING", "warning")])
def test_a_knowledge_base_should_be_active(check, bedrock, state, status):
    edit(bedrock, "_get_knowledge_base", lambda base: base.update(status=state))

    assert statuses(check) == {"knowledge base": status}


def test_what_was_deleted_is_a_fault(check, bedrock, embedding):
    bedrock.data_source_id, embedding.index_arn = "ANOTHER123", "another"

    assert statuses(check) == {"data source": "fault", "index": "fault"}


@pytest.mark.parametrize("code", ["AccessDeniedException", "TooManyRequestsException"])
def test_a_refused_call_is_unchecked_and_hides_no_other_fault(check, bedrock, embedding, code):
    embedding.errors["GetIndex"], embedding.quotas = code, {TOKENS: 0}
    bedrock.errors["GetDataSource"] = ["AccessDeniedException"]

    assert statuses(check) == {
        "data source": "unchecked",
        "index": "unchecked",
        "embedding requests": "unchecked",
        "embedding tokens": "fault",
    }


def test_nothing_passes_that_depends_on_an_unreadable_knowledge_base(check, bedrock):
    bedrock.errors["GetKnowledgeBase"] = ["AccessDeniedException"]

    expected = ("knowledge base", "index", "embedding quota")
    assert statuses(check) == dict.fromkeys(expected, "unchecked")


def test_only_a_fault_stops_a_run():
    others = [Finding("a", status, "Odd.") for status in ("ok", "warning", "unchecked", "skipped")]
    raise_faults(others)

    with pytest.raises(SitekbError, match=r"anything\. Broken\. Mend it\.$"):
        raise_faults([*others, Finding("b", "fault", "Broken.", "Mend it.")])
