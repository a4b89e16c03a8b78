"""What each option makes of the template, and which combinations are refused."""

import json
import re
import sys
from fnmatch import fnmatch
from pathlib import Path
from unittest import mock

import pytest

from tests.stack.iam import READER, grants_of, keys_of
from tests.stack.options import (
    CERTIFICATES,
    COHERE,
    COMPANY,
    EXISTING,
    HIERARCHICAL,
    KEY,
    OPENSEARCH,
    ROLES,
    VPC,
)
from tests.stack.template import ROOT, expanded
from tests.stack.test_template import allowed, deploy, environment

WITH_KEY = {"KmsKeyArn": KEY}
MANAGED = EXISTING | {"ExistingKnowledgeBaseType": "MANAGED"}
LINTED = [
    *({}, ROLES, VPC, CERTIFICATES, WITH_KEY, COHERE, OPENSEARCH, HIERARCHICAL, EXISTING, MANAGED),
    {"BucketVersionDays": 30, "LogRetentionDays": 365, "MemoryMb": 512},
    COMPANY | COHERE | CERTIFICATES | {"ChunkingStrategy": "SEMANTIC"},
    COMPANY | COHERE | HIERARCHICAL | {"ChunkTokens": 300, "ParentChunkTokens": 512},
    COMPANY | EXISTING | {"ChunkingStrategy": "HIERARCHICAL"},
    WITH_KEY | MANAGED,
    {"GraphModel": "us.amazon.nova-pro-v1:0"},
]


@pytest.fixture(scope="module")
def schemas():
    from tests.stack import schemas  # cfn-lint takes a second to import

    return schemas


@pytest.mark.slow
def test_the_resources_fit_their_schemas_with_the_options_on(schemas):
    stacks, misspelt = [deploy(**options) for options in LINTED], deploy(**OPENSEARCH)
    misspelt.resources["Collection"]["Type"] = "VECTOR_SEARCH"

    [only] = schemas.errors([*stacks, misspelt])
    assert "VECTOR_SEARCH" in only


@pytest.mark.slow
def test_the_deployers_policy_covers_every_kind_of_resource(schemas):
    statements = json.loads((ROOT / "sam/deployer-policy.json").read_text())["Statement"]
    granted = [action for statement in statements for action in statement["Action"]]
    kinds = {resource["Type"] for resource in expanded()["Resources"].values()}
    needed = set().union(*map(schemas.own_permissions, kinds - {"Custom::Wait"}))

    missing = {each for each in needed if not any(fnmatch(each, action) for action in granted)}
    assert {
        each for each in missing if not re.fullmatch(r"iam:\w+(User|Group)Policy", each)
    } == set()


@pytest.mark.slow
def test_updating_a_released_stack_replaces_nothing(schemas):
    released = json.loads(Path(__file__).with_name("released.json").read_text())
    now = schemas.identities(schemas.Deployment(**schemas.RELEASED))

    assert {name: now.get(name) for name in released} == released


@pytest.mark.slow
@pytest.mark.parametrize("store", [{}, OPENSEARCH])
@pytest.mark.parametrize("change", [COHERE, {"EmbeddingDimension": 256}])
def test_other_vectors_get_another_index_and_knowledge_base(schemas, store, change):
    before, after = (schemas.identities(deploy(**store, **each)) for each in ({}, change))
    index = "CollectionIndex" if store else "VectorIndex"

    assert {name for name in before if before[name] != after[name]} == {index, "KnowledgeBase"}
    assert before["KnowledgeBase"]["Name"] != after["KnowledgeBase"]["Name"]


def test_each_kind_of_knowledge_base_has_a_name_of_its_own():
    kinds = [{}, COHERE, WITH_KEY, OPENSEARCH, COHERE | WITH_KEY, OPENSEARCH | COHERE | WITH_KEY]
    names = {deploy(**kind).resources["KnowledgeBase"]["Name"] for kind in kinds}

    assert len(names) == len(kinds)
    assert all(re.fullmatch("([0-9a-zA-Z][_-]?){1,100}", name) for name in names)


def test_every_parameter_is_in_one_group_and_in_the_docs():
    groups = expanded()["Metadata"]["AWS::CloudFormation::Interface"]["ParameterGroups"]
    names = list(expanded()["Parameters"])
    docs = (ROOT / "docs/parameters.md").read_text()

    assert [name for group in groups for name in group["Parameters"]] == names
    assert [name for name in names if f"`{name}`" not in docs] == []


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"ChunkingStrategy": "HIERARCHICAL"}, "needs OPENSEARCH_SERVERLESS"),
        (HIERARCHICAL | {"ChunkTokens": 2000}, "need ChunkTokens of"),
        ({"VectorStore": "OPENSEARCH_SERVERLESS"}, "needs DeployerArn"),
        (COHERE | {"EmbeddingDimension": 512}, "EmbeddingDimension of 1024"),
        (COHERE | {"ChunkTokens": 1000}, "need ChunkTokens of"),
        (COHERE | {"ChunkingStrategy": "NONE"}, "512 tokens at most"),
        (COHERE | HIERARCHICAL, "ParentChunkTokens of 512"),
        (HIERARCHICAL | {"ParentChunkTokens": 512}, "less than ParentChunkTokens"),
        (EXISTING | COHERE, "keeps its own"),
        (EXISTING | OPENSEARCH, "keeps its own"),
        ({"region": "ap-southeast-1"}, "not offered in this Region"),
        ({"SubnetIds": VPC["SubnetIds"]}, "or neither"),
        ({"SecurityGroupIds": VPC["SecurityGroupIds"]}, "or neither"),
        ({"KmsKeyArn": "alias/mine"}, "not an alias"),
        ({"RolePath": "teams"}, "begin and end with a slash"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_created(parameters, cause):
    with pytest.raises(ValueError, match=cause):
        deploy(**parameters)


def test_the_boundary_and_the_path_reach_every_role():
    stack = deploy(**COMPANY, **OPENSEARCH)
    roles, policies = stack.of_type("IAM::Role"), stack.of_type("IAM::ManagedPolicy")

    assert len(roles) == 10
    assert {role["PermissionsBoundary"] for role in roles.values()} == {
        ROLES["PermissionsBoundary"]
    }
    assert {each["Path"] for each in (roles | policies).values()} == {ROLES["RolePath"]}


@pytest.mark.parametrize(("store", "vectors"), [({}, "VectorIndex"), (OPENSEARCH, "Collection")])
def test_the_key_encrypts_all_that_is_stored(store, vectors):
    stack = deploy(**WITH_KEY, **store)

    assert set(keys_of(stack).values()) == {KEY}
    for name in (vectors, "DataSource", "LogGroup"):
        assert KEY in json.dumps(stack.resources[name])
    assert allowed(stack, "KnowledgeBaseRole", "kms:GenerateDataKey", KEY)
    assert not allowed(stack, "CrawlFunctionRole", "kms:Decrypt", KEY)  # except through a service


def test_with_no_option_on_no_role_gains_a_right_for_one():
    resources = json.dumps(deploy().resources)

    assert not re.search("kms|aoss|VPC|Vpc|DeleteObjectVersion|Boundary|CA_BUNDLE", resources)


def test_only_the_crawler_joins_the_vpc_and_trusts_its_authorities():
    stack = deploy(**VPC, **CERTIFICATES)
    functions = stack.of_type("Lambda::Function")

    assert {name: each["VpcConfig"] for name, each in functions.items() if "VpcConfig" in each} == {
        "CrawlFunction": {name: ids.split(",") for name, ids in VPC.items()}
    }
    [policy] = stack.resources["CrawlFunctionRole"]["ManagedPolicyArns"]
    assert policy.endswith("/AWSLambdaVPCAccessExecutionRole")
    assert functions["CrawlFunction"]["Layers"] == list(CERTIFICATES.values())
    assert environment(stack, "Crawl")["REQUESTS_CA_BUNDLE"] == "/opt/ca-bundle.pem"


def test_cohere_is_allowed_and_given_no_dimension():
    stack = deploy(**COHERE, region="ap-southeast-1")
    base = stack.resources["KnowledgeBase"]["KnowledgeBaseConfiguration"]

    [model] = base["VectorKnowledgeBaseConfiguration"].values()
    assert model.endswith(COHERE["EmbeddingModel"])
    assert allowed(stack, "KnowledgeBaseRole", "bedrock:InvokeModel", model)


@pytest.mark.parametrize("model", [{}, COHERE])
def test_the_collection_its_policies_and_the_knowledge_base_agree(model):
    stack = deploy(**OPENSEARCH, **model)
    resources, index = stack.resources, stack.resources["CollectionIndex"]
    store = resources["KnowledgeBase"]["StorageConfiguration"]["OpensearchServerlessConfiguration"]
    name = resources["Collection"]["Name"]

    assert not {"VectorBucket", "VectorIndex"} & set(resources)
    assert store["VectorIndexName"] == index["IndexName"]
    assert list(store["FieldMapping"].values()) == list(index["Mappings"]["Properties"])
    assert allowed(stack, "KnowledgeBaseRole", "aoss:APIAccessAll", store["CollectionArn"])
    [network] = json.loads(resources["CollectionNetworkPolicy"]["Policy"])
    assert network["Rules"][0]["Resource"] == [f"collection/{name}"]
    access = json.loads(resources["CollectionAccessPolicy"]["Policy"])
    assert {each["Principal"][0]: each["Rules"][0]["Resource"] for each in access} == {
        stack.get("KnowledgeBaseRole.Arn"): [f"index/{name}/*"],
        OPENSEARCH["DeployerArn"]: [f"index/{name}/*"],
    }


@pytest.mark.parametrize(
    ("request_type", "seconds"), [("Create", 90), ("Update", 90), ("Delete", 0)]
)
def test_the_knowledge_base_waits_for_its_opensearch_index(request_type, seconds):
    stack, module, outside = deploy(**OPENSEARCH), {}, mock.Mock()
    function, wait = stack.resources["WaitFunction"], stack.resources["CollectionIndexReady"]
    event = {"RequestType": request_type, "ResourceProperties": wait}
    with mock.patch.dict(sys.modules, cfnresponse=outside, time=outside):
        exec(function["Code"]["ZipFile"], module)
    module["handler"](event, "context")

    assert outside.mock_calls == [
        mock.call.sleep(seconds),
        mock.call.send(event, "context", outside.SUCCESS, {}, "titan-1024"),
    ]
    assert seconds < function["Timeout"]
    assert stack.declared["CollectionIndexReady"]["DependsOn"] == "CollectionIndex"
    assert '{"Ref": "CollectionIndexReady"}' in json.dumps(stack.declared["KnowledgeBase"])


def test_another_size_of_parent_chunks_gets_another_data_source():
    sources = [
        deploy(**HIERARCHICAL, ParentChunkTokens=n).resources["DataSource"] for n in (1000, 1500)
    ]
    chunking = sources[0]["VectorIngestionConfiguration"]["ChunkingConfiguration"]

    levels = chunking["HierarchicalChunkingConfiguration"]["LevelConfigurations"]
    assert levels == [{"MaxTokens": "1000"}, {"MaxTokens": "512"}]
    assert sources[0]["Name"] != sources[1]["Name"]


def test_a_reader_can_only_read_and_reaches_no_token_or_earlier_text():
    stack = deploy(**COMPANY)
    actions = {grant.action for grant in grants_of(stack) if grant.principal == READER}

    assert actions == {
        *("cloudformation:DescribeStacks", "bedrock:Retrieve", "bedrock:InvokeModel"),
        *("s3:ListBucket", "s3:GetObject", "kms:Decrypt"),
    }
    for key in ("landing/a/b", "state/sites/a/versions/b", "state/sites/a/runs/b/run.json"):
        assert not allowed(stack, READER, "s3:GetObject", f"{stack.get('Bucket.Arn')}/{key}")
