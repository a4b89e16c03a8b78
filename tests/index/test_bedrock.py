import json
from uuid import uuid4

import boto3
import pytest
from botocore.exceptions import ClientError

from shared.errors import Busy, SitekbError
from shared.index.base import Query
from shared.index.bedrock import BedrockIndex
from shared.index.bedrock_failures import failures_in
from shared.index.knowledge_base import Failure, Job, Listed
from tests.index.pages import names, write
from tests.standins.bedrock import BLOCKED, THROTTLED


def sync(index):
    job_id = index.start_job("docs", uuid4().hex)
    while (job := index.job(job_id)).status == "running":
        pass
    return job


def test_a_job_runs_and_then_lists_its_documents_page_by_page(bucket, bedrock, knowledge_base):
    keys = [write(bucket, name, "Text.") for name in "abcde"]
    bedrock.page_size = 3
    job_id = knowledge_base.start_job("docs", "run-1")
    assert knowledge_base.job(job_id) == Job("running")
    assert knowledge_base.job(job_id) == Job("complete")
    first, cursor = knowledge_base.list_page("")
    second, end = knowledge_base.list_page(cursor)
    assert (len(first), first | second, end) == (3, dict.fromkeys(keys, Listed("indexed")), "")


@pytest.mark.parametrize("token", ["", "run_1:2", "入" * 300], ids=["empty", "marks", "long"])
def test_any_token_is_valid_and_its_repeat_starts_nothing(bedrock, knowledge_base, token):
    assert knowledge_base.start_job("docs", token) == knowledge_base.start_job("docs", token)
    assert len(bedrock.jobs) == 1


def test_a_second_site_waits_for_its_own_job(knowledge_base):
    knowledge_base.start_job("docs", "run-1")
    with pytest.raises(Busy, match="ConflictException"):
        knowledge_base.start_job("blog", "run-1")


@pytest.mark.parametrize(
    "code", ["ThrottlingException", "ServiceQuotaExceededException", "InternalServerException"]
)
def test_passing_errors_mean_busy(bedrock, knowledge_base, code):
    bedrock.errors["StartIngestionJob"] = [code]
    with pytest.raises(Busy):
        knowledge_base.start_job("docs", "run-1")


def test_lasting_errors_are_sentences(session, bedrock, knowledge_base):
    bedrock.errors["Retrieve"] = ["AccessDeniedException"]
    with pytest.raises(SitekbError, match=r"search Knowledge Base KB12345678 \(AccessDenied"):
        knowledge_base.search(Query("anything"))
    replaced = BedrockIndex(session, knowledge_base.store, "KB12345678", "DS00000000")
    assert replaced.identity() != knowledge_base.identity()
    with pytest.raises(SitekbError, match="DS00000000 is not found"):
        replaced.start_job("docs", "run-1")


@pytest.mark.parametrize(
    ("ending", "job"),
    [
        ({"status": "STARTING"}, Job("running")),
        ({"status": "STOPPING"}, Job("running")),
        ({"status": "STOPPED"}, Job("failed", (Failure("The job ended as STOPPED."),))),
        ({"status": "FAILED", "failureReasons": ["403"]}, Job("failed", (Failure("403"),))),
        ({"statistics": {}}, Job("complete")),
        (
            {"statistics": {"numberOfDocumentsFailed": 2}},
            Job("complete", (Failure("Bedrock gave no reason for its failed documents (2)."),)),
        ),
    ],
)
def test_every_ending_of_a_job_is_understood(bedrock, knowledge_base, ending, job):
    bedrock.polls, bedrock.endings = 0, [ending]
    assert knowledge_base.job(knowledge_base.start_job("docs", "run-1")) == job


@pytest.mark.parametrize(
    ("reason", "keys"),
    [
        ("Ignored 2 files [Files: s3://b/docs/s/a.md, s3://b/docs/t/b.md].", ["s/a.md", "t/b.md"]),
        ("Issue occurred while processing file: docs/s/a.md. Call failed.", ["s/a.md"]),
        ("Issue occurred while processing file: s3://b/docs/x.com_docs/a.md", ["x.com_docs/a.md"]),
        ("[Files: s3://b/docs/s/a.md.metadata.json, s3://b/docs/s/a.md]", ["s/a.md"]),
        ("[Files: docs/s/a.md]", ["s/a.md"]),
        ('["Too long [Files: s3://b/docs/s/a.md]", "Cut off at 2,048 charac', ["s/a.md"]),
        ("See https://example.com/docs/s/a.md", []),
        ("null", []),
    ],
)
def test_reasons_name_their_documents(reason, keys):
    assert failures_in([reason]) == (Failure(reason, tuple(f"docs/{key}" for key in keys)),)


def test_a_json_list_inside_a_reason_is_several_reasons():
    nested = json.dumps(["[Files: s3://b/docs/s/a.md]", json.dumps(["Throttled"])])
    assert failures_in([nested, "Throttled", "[]"]) == (
        Failure("[Files: s3://b/docs/s/a.md]", ("docs/s/a.md",)),
        Failure("Throttled"),
    )


def test_refused_documents_are_named_by_every_job(bucket, bedrock, knowledge_base):
    long, script, empty = (write(bucket, name, "Text.") for name in ("long", "script", "empty"))
    bedrock.refuse[long] = "Too many input tokens."
    bucket.put(script, b"#!/bin/sh\n")
    bucket.put(f"{empty}.metadata.json", b'{"metadataAttributes": {"tags": []}}')
    for _ in range(2):
        job = sync(knowledge_base)
        assert job.status == "complete"
        assert {failure.keys for failure in job.failures} == {(long,), (script,), (empty,)}
    assert knowledge_base.look_up([long])[long] == Listed("refused", "Too many input tokens.")


def test_an_oversized_sidecar_shows_only_as_an_absent_document(bucket, knowledge_base):
    sidecar = write(bucket, "a", "Text.") + ".metadata.json"
    bucket.put(sidecar, bucket.get(sidecar).ljust(1025))
    assert sync(knowledge_base) == Job("complete")
    assert knowledge_base.list_page("") == ({}, "")


def test_every_document_status_is_understood(bucket, bedrock, knowledge_base):
    meanings = {
        "indexed": "INDEXED",
        "pending": "PENDING STARTING IN_PROGRESS",
        "refused": "FAILED IGNORED PARTIALLY_INDEXED METADATA_PARTIALLY_INDEXED"
        " METADATA_UPDATE_FAILED",
        None: "NOT_FOUND DELETING DELETE_IN_PROGRESS",
    }
    key = write(bucket, "a", "Text.")
    sync(knowledge_base)
    for meaning, statuses in meanings.items():
        for bedrock.documents[key].status in statuses.split():
            listed = knowledge_base.look_up([key]).get(key)
            assert (listed and listed.status) == meaning


@pytest.mark.parametrize("managed", [False, True])
def test_search_filters_and_reranks(bucket, bedrock, knowledge_base, managed):
    write(bucket, "old", "Otters swim.", date=20250101, version=2, tags=["a", "b"])
    write(bucket, "api", "Otters swim.", section="api", version="2", published_date=20260301)
    write(bucket, "post", "Otters swim.", site="blog", date=20250101)
    bedrock.managed, bedrock.page_size = managed, 2
    sync(knowledge_base)

    def found(**filters):
        return sorted(names(knowledge_base.search(Query("otters", **filters))))

    assert found() == ["api", "old", "post"]
    assert found(site="blog") == ["post"]
    assert found(changed_since=20260101) == ["api"]
    assert found(site="docs", section="guide") == ["old"]
    assert found(where={"version": ["2"]}) == ["api", "old"]
    assert found(where={"version": ["2", "3"], "tags": ["b"]}) == ["old"]
    assert found(published_since=20260301) == ["api"]
    assert found(where={"version": ["0", "1", "2"]}) == ["api", "old"]  # over two groups
    assert found(where={"tags": list("acdefb")}) == ["old"]
    four = {"site": "docs", "section": "api", "changed_since": 1, "published_since": 1}
    assert found(**four, where={"version": ["2"], "site": ["docs"]}) == ["api"]
    with pytest.raises(SitekbError, match="fewer keys or values"):
        found(where=dict.fromkeys("abcdef", ("1",)))
    plain, reranked = (knowledge_base.search(Query("otters", rerank=r)) for r in (False, True))
    assert (plain[0].score, reranked[0].score) == (0.8, 0.5)


def test_reranking_says_what_it_lacks(bucket, bedrock, knowledge_base):
    query, bedrock.subscribed = Query("otters", rerank=True), False
    with pytest.raises(SitekbError, match="administrator must call the model once"):
        knowledge_base.search(query)
    london = BedrockIndex(boto3.Session(region_name="eu-west-2"), bucket, "KB12345678", "")
    with pytest.raises(SitekbError, match=r"not offered in eu-west-2.*eu-central-1"):
        london.search(query)
    bedrock.managed = True  # which has a reranker of its own
    assert london.search(query) == []


@pytest.mark.parametrize("said", [THROTTLED, "Internal error (Status Code: 503)", BLOCKED])
def test_the_models_own_error_says_whether_a_start_is_worth_repeating(
    bedrock, knowledge_base, said
):
    bedrock.model_errors = [said]
    with pytest.raises(SitekbError, match="ValidationException") as raised:
        knowledge_base.start_job("docs", "run-1")
    assert (raised.type is Busy, "AWS Support" in str(raised.value)) == (
        said != BLOCKED,
        said == BLOCKED,
    )


@pytest.mark.parametrize("line", ["Sea otters swim. ", "| Sea otters | swim |\n"])
def test_a_search_counts_pages_although_one_fills_the_first_reply(bucket, knowledge_base, line):
    write(bucket, "long", line * 2000)
    write(bucket, "short", "Otters sleep.")
    sync(knowledge_base)
    assert names(knowledge_base.search(Query("sea otters", limit=2))) == ["long", "short"]


def test_a_query_is_fitted_to_the_limits(bucket, knowledge_base):
    write(bucket, "a", "Otters swim.")
    sync(knowledge_base)
    assert names(knowledge_base.search(Query("otters " * 500, limit=500))) == ["a"]
    assert knowledge_base.search(Query(" \n")) == []


def test_hits_carry_whole_addresses_or_else_their_file(bucket, knowledge_base):
    long = ["x" * 1500 + end for end in "12"]
    for name in long:
        write(bucket, name, "Otters swim.", title="Long")
    bucket.put("docs/notes.txt", b"Beavers build.")
    sync(knowledge_base)
    assert sorted(names(knowledge_base.search(Query("otters")))) == [
        "s3://corpus/docs/notes.txt",
        *long,
    ]


@pytest.mark.parametrize("wrong", [{"clientToken": "run_1" * 8}, {"description": "x" * 201}])
def test_the_stand_in_checks_what_botocore_does_not(session, bedrock, wrong):
    with pytest.raises(ClientError, match="ValidationException"):
        session.client("bedrock-agent").start_ingestion_job(
            knowledgeBaseId="KB12345678", dataSourceId="DS12345678", **wrong
        )
    assert bedrock.jobs == []
