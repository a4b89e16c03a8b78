"""What the template promises, in the places that no emulator reaches."""

import json
import re

import pytest

from tests.stack.iam import OPERATOR, Access, grants_of
from tests.stack.options import EXISTING
from tests.stack.template import Deployment, arn, expanded, parse_included


def deploy(**parameters):
    return Deployment(Seeds="https://example.com/docs/", **parameters)


def allowed(stack, principal, action, resource):
    return any(grant.covers(Access(principal, action, resource)) for grant in grants_of(stack))


def environment(stack, function):
    return stack.resources[f"{function}Function"]["Environment"]["Variables"]


def test_only_the_seeds_are_required_and_no_parameter_takes_the_token():
    parameters = expanded()["Parameters"]

    assert [name for name, spec in parameters.items() if "Default" not in spec] == ["Seeds"]
    assert not [name for name in parameters if re.search("token$|secret|key$", name.lower())]
    assert set(deploy().resources["TokenSecret"]) == {"Description"}


@pytest.mark.parametrize("token", ["ab12" * 16, "0b5e1f6a-3c1d-4e7f-9a2b-5c6d7e8f9a0b"])
def test_a_token_typed_as_the_customer_id_is_refused(token):
    with pytest.raises(ValueError, match="not the API token"):
        deploy(CustomerId=token)


def test_the_bucket_is_private_encrypted_and_tls_only_and_outlives_the_stack():
    stack = deploy()
    bucket, bucket_arn = stack.resources["Bucket"], stack.get("Bucket.Arn")

    assert list(bucket["PublicAccessBlockConfiguration"].values()) == [True] * 4
    [encryption] = bucket["BucketEncryption"]["ServerSideEncryptionConfiguration"]
    assert encryption["ServerSideEncryptionByDefault"] == {"SSEAlgorithm": "AES256"}
    [deny] = stack.resources["BucketPolicy"]["PolicyDocument"]["Statement"]
    assert (deny["Effect"], deny["Resource"]) == ("Deny", [bucket_arn, f"{bucket_arn}/*"])
    assert deny["Condition"] == {"Bool": {"aws:SecureTransport": "false"}}
    assert stack.left_behind() == ["Bucket", "BucketPolicy"]


def test_a_first_deployment_that_fails_leaves_nothing():
    assert deploy().left_behind(rolled_back=True) == []


def test_an_existing_knowledge_base_loses_its_access_with_the_stack():
    assert deploy(**EXISTING).left_behind() == ["Bucket"]


@pytest.mark.parametrize("text", ["Action: [s3:GetObject]", "A: { Fn::Sub: b }", "A: !Ref b"])
def test_an_included_file_must_be_plain_yaml(text):
    with pytest.raises(ValueError, match="AWS::Include"):
        parse_included(text)


@pytest.mark.parametrize(
    ("quota", "sizes"),
    [(512, {512}), (1024, {1024}), (3008, {1769, 3008}), (10240, {10240})],
)
def test_no_function_asks_for_more_memory_than_the_account_allows(quota, sizes):
    functions = deploy(MemoryMb=quota).of_type("Lambda::Function").values()

    assert {int(function["MemorySize"]) for function in functions} == sizes


def test_only_deliveries_expire():
    rules = deploy().resources["Bucket"]["LifecycleConfiguration"]["Rules"]

    expiring = {r.get("Prefix"): r["ExpirationInDays"] for r in rules if "ExpirationInDays" in r}
    assert expiring == {"landing/": 30}


def test_the_bucket_has_a_short_name_that_every_function_knows_and_a_new_stack_does_not_reuse():
    stack = deploy(name="A-Long--Stack-Name-" + "x" * 60)
    again = deploy(name=stack.name, uuid="77c01b20-e6b1-11f1-8a2d-0affd1c2b3a9")
    name = stack.outputs["BucketName"]

    assert re.fullmatch("[a-z0-9-]{3,30}", name)
    assert name != again.outputs["BucketName"]
    for function in ("Dispatch", "Crawl", "Normalize", "Reconcile"):
        assert environment(stack, function)["SITEKB_BUCKET"] == name


def test_bright_data_needs_the_external_id_and_reaches_only_landing():
    stack = deploy(CustomerId="hl_1a2b3c4d")

    [trust] = stack.resources["DeliveryRole"]["AssumeRolePolicyDocument"]["Statement"]
    assert trust["Principal"] == {"AWS": "arn:aws:iam::422310177405:role/brd.ec2.zs-dca-delivery"}
    assert trust["Condition"] == {"StringEquals": {"sts:ExternalId": "hl_1a2b3c4d"}}
    reach = {grant.resource for grant in grants_of(stack) if grant.principal == "DeliveryRole"}
    assert reach == {stack.get("Bucket.Arn") + "/landing/*"}


def test_without_a_customer_id_nobody_outside_the_account_is_trusted():
    stack = deploy()

    assert "422310177405" not in json.dumps(stack.resources)
    assert environment(stack, "Crawl")["SITEKB_DELIVERY_ROLE_ARN"] == ""


@pytest.mark.parametrize(
    ("action", "key", "principals"),
    [
        ("PutObject", "docs/a/b.md", {"NormalizeFunctionRole", "ReconcileFunctionRole"}),
        ("DeleteObject", "docs/a/b.md", {"ReconcileFunctionRole"}),
        ("PutObject", "landing/a/b", {"CrawlFunctionRole", "DeliveryRole", OPERATOR}),
        ("DeleteObject", "landing/a/b", set()),
        ("PutObject", "elsewhere", set()),
    ],
)
def test_who_may_change_the_corpus(action, key, principals):
    stack = deploy(CustomerId="hl_1a2b3c4d")
    resource = f"{stack.get('Bucket.Arn')}/{key}"

    everyone = {grant.principal for grant in grants_of(stack)}
    assert {who for who in everyone if allowed(stack, who, f"s3:{action}", resource)} == principals


def test_only_crawl_and_the_operator_read_the_token():
    grants = grants_of(deploy())

    readers = {grant.principal for grant in grants if grant.action.startswith("secretsmanager:")}
    assert readers == {"CrawlFunctionRole", OPERATOR}


def test_no_grant_is_a_wildcard_except_where_the_action_takes_no_resource():
    grants = grants_of(deploy(CustomerId="hl_1a2b3c4d"))

    assert {g.action for g in grants if "*" in g.action or g.resource == "*"} == {"bedrock:Rerank"}


def test_the_index_and_the_knowledge_base_agree():
    stack = deploy(EmbeddingDimension=512)
    index, base = stack.resources["VectorIndex"], stack.resources["KnowledgeBase"]
    embedding = base["KnowledgeBaseConfiguration"]["VectorKnowledgeBaseConfiguration"]

    model = embedding["EmbeddingModelConfiguration"]["BedrockEmbeddingModelConfiguration"]
    assert index["Dimension"] == model["Dimensions"] == "512"
    assert index["MetadataConfiguration"]["NonFilterableMetadataKeys"] == [
        "AMAZON_BEDROCK_TEXT",
        "AMAZON_BEDROCK_METADATA",
    ]
    assert allowed(
        stack, "KnowledgeBaseRole", "bedrock:InvokeModel", embedding["EmbeddingModelArn"]
    )
    for action in ("GetIndex", "GetVectors", "PutVectors", "QueryVectors", "DeleteVectors"):
        index_arn = stack.get("VectorIndex.IndexArn")
        assert allowed(stack, "KnowledgeBaseRole", f"s3vectors:{action}", index_arn)


@pytest.mark.parametrize(
    ("change", "replaced"),
    [
        ({"EmbeddingDimension": 256}, "KnowledgeBase"),
        ({"ChunkingStrategy": "SEMANTIC"}, "DataSource"),
        ({"ChunkTokens": 300}, "DataSource"),
        ({"ChunkOverlapPercent": 20}, "DataSource"),
    ],
)
def test_a_replacement_gets_a_new_and_valid_name(change, replaced):
    names = {deploy(name="a--b", **p).resources[replaced]["Name"] for p in ({}, change)}

    assert len(names) == 2
    assert all(re.fullmatch("([0-9a-zA-Z][_-]?){1,100}", name) for name in names)


@pytest.mark.parametrize(
    ("strategy", "blocks"),
    [
        ("FIXED_SIZE", ["FixedSizeChunkingConfiguration"]),
        ("SEMANTIC", ["SemanticChunkingConfiguration"]),
        ("NONE", []),
    ],
)
def test_a_chunking_strategy_brings_only_its_own_settings(strategy, blocks):
    source = deploy(ChunkingStrategy=strategy).resources["DataSource"]

    chunking = source["VectorIngestionConfiguration"]["ChunkingConfiguration"]
    assert list(chunking) == ["ChunkingStrategy", *blocks]
    assert source["DataSourceConfiguration"]["S3Configuration"]["InclusionPrefixes"] == ["docs/"]


def test_an_existing_knowledge_base_gets_a_data_source_and_may_read_only_the_documents():
    stack = deploy(**EXISTING)
    role, bucket = EXISTING["ExistingKnowledgeBaseRoleArn"], stack.get("Bucket.Arn")
    base = arn("bedrock", "knowledge-base/OTHERKB123")

    assert not {"KnowledgeBase", "KnowledgeBaseRole", "VectorBucket"} & set(stack.resources)
    assert stack.resources["DataSource"]["KnowledgeBaseId"] == "OTHERKB123"
    assert allowed(stack, role, "s3:ListBucket", bucket)
    assert allowed(stack, role, "s3:GetObject", f"{bucket}/docs/a/b.md")
    assert not allowed(stack, role, "s3:GetObject", f"{bucket}/state/a")
    assert allowed(stack, "ReconcileFunctionRole", "bedrock:StartIngestionJob", base)
    assert allowed(stack, OPERATOR, "bedrock:Retrieve", base)


def test_an_existing_knowledge_base_needs_its_role():
    with pytest.raises(ValueError, match="needs ExistingKnowledgeBaseRoleArn"):
        deploy(ExistingKnowledgeBaseId="OTHERKB123")


def test_a_managed_knowledge_base_gets_a_connector_and_no_chunking():
    source = deploy(**EXISTING, ExistingKnowledgeBaseType="MANAGED").resources["DataSource"]

    connector = source["DataSourceConfiguration"]["ManagedKnowledgeBaseConnectorConfiguration"]
    assert connector["ConnectorParameters"]["filterConfiguration"]["inclusionPrefixes"] == ["docs/"]
    assert "VectorIngestionConfiguration" not in source


def test_schedules_do_not_collide_across_stacks_and_the_first_crawl_waits_for_its_time():
    schedules = deploy().of_type("Scheduler::Schedule")

    assert not any("Name" in schedule for schedule in schedules.values())
    assert schedules["DispatchFunctionRefresh"]["ScheduleExpression"].startswith("cron(")


def test_every_alarm_reaches_the_topic_and_so_does_the_silence_of_the_hourly_check():
    stack = deploy(AlertEmail="ops@example.com")
    alarms, topic = stack.of_type("CloudWatch::Alarm"), stack.outputs["AlertTopicArn"]

    assert [alarm["AlarmActions"] for alarm in alarms.values()] == [[topic]] * 6
    assert alarms["OverdueSiteAlarm"]["InsufficientDataActions"] == [topic]
    assert stack.resources["AlertSubscription"]["TopicArn"] == topic


def test_logs_expire():
    stack = deploy()

    groups = {f["LoggingConfig"]["LogGroup"] for f in stack.of_type("Lambda::Function").values()}
    assert groups == {stack.outputs["LogGroupName"]}
    assert stack.resources["LogGroup"]["RetentionInDays"] == "90"


@pytest.mark.parametrize(
    "parameters", [{}, EXISTING, {"CustomerId": "hl_1", "UnlockerZone": "u", "SerpZone": "s"}]
)
def test_no_output_is_empty(parameters):
    assert all(deploy(**parameters).outputs.values())
