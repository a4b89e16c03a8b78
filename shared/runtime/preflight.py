"""Reading a stack's Knowledge Base from AWS, for the checks. Every call is free."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from shared.errors import Finding
from shared.runtime.knowledge_base_checks import (
    REDEPLOY,
    TITAN_V2,
    TITAN_V2_QUOTAS,
    DataSource,
    KnowledgeBase,
    VectorIndex,
    judge_data_source,
    judge_index,
    judge_knowledge_base,
    judge_quota,
)

# A run waits for these checks, and loses nothing if one gives up.
_IMPATIENT = Config(
    connect_timeout=5, read_timeout=10, retries={"mode": "standard", "total_max_attempts": 2}
)
_NOT_FOUND = ("ResourceNotFoundException", "NotFoundException")


def check_knowledge_base(
    session: boto3.Session, bucket: str, base_id: str, source_id: str
) -> list[Finding]:
    agent = session.client("bedrock-agent", config=_IMPATIENT)
    findings: list[Finding] = []
    base = None
    with asking_aws("knowledge base", findings, about=f"Knowledge Base {base_id}"):
        base = _knowledge_base(agent.get_knowledge_base(knowledgeBaseId=base_id)["knowledgeBase"])
        findings.append(judge_knowledge_base(base))
    with asking_aws("data source", findings, about=f"data source {source_id}"):
        reply = agent.get_data_source(knowledgeBaseId=base_id, dataSourceId=source_id)
        findings.append(_check_data_source(reply["dataSource"], bucket))
    if base is None:
        detail = "Only the Knowledge Base can say which one it uses."
        return findings + [Finding(c, "unchecked", detail) for c in ("index", "embedding quota")]
    return findings + _check_index(session, base) + _check_quotas(session, base)


@contextmanager
def asking_aws(check: str, findings: list[Finding], *, about: str = "") -> Iterator[None]:
    """Add a finding if AWS gives no answer: a fault only if what it is `about` does not exist."""
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        code = error.response["Error"]["Code"] if isinstance(error, ClientError) else ""
        if about and code in _NOT_FOUND:
            findings.append(Finding(check, "fault", f"The {about} does not exist.", REDEPLOY))
            return
        fix = "Attach the stack's OperatorPolicyArn." if "Denied" in code else "Try again later."
        findings.append(Finding(check, "unchecked", f"{str(error).rstrip('.')}.", fix))


def _check_index(session: boto3.Session, base: KnowledgeBase) -> list[Finding]:
    if not base.index_arn:
        return [Finding("index", "skipped", "The Knowledge Base does not use S3 Vectors.")]
    findings: list[Finding] = []
    with asking_aws("index", findings, about=f"vector index {base.index_arn}"):
        client = session.client("s3vectors", config=_IMPATIENT)
        index: Any = client.get_index(indexArn=base.index_arn)["index"]
        keys = _dig(index, "metadataConfiguration", "nonFilterableMetadataKeys") or ()
        findings += judge_index(VectorIndex(index["dimension"], tuple(keys)), base)
    return findings


def _check_quotas(session: boto3.Session, base: KnowledgeBase) -> list[Finding]:
    if not base.model:
        return [Finding("embedding quota", "skipped", "Bedrock manages the embedding itself.")]
    if base.model != TITAN_V2:
        detail = f"sitekb knows the quotas of Titan V2, and not those of {base.model}."
        return [Finding("embedding quota", "unchecked", detail, "Look in Service Quotas.")]
    findings: list[Finding] = []
    client = session.client("service-quotas", config=_IMPATIENT)
    for quota in TITAN_V2_QUOTAS:
        with asking_aws(quota.check, findings):
            reply = client.get_service_quota(ServiceCode="bedrock", QuotaCode=quota.code)
            if (value := _dig(reply, "Quota", "Value")) is None:
                findings.append(Finding(quota.check, "unchecked", "AWS gave no value for it."))
            else:
                findings.append(judge_quota(quota, value))
    return findings


def _knowledge_base(base: Any) -> KnowledgeBase:
    vector = _dig(base, "knowledgeBaseConfiguration", "vectorKnowledgeBaseConfiguration") or {}
    model = _dig(vector, "embeddingModelConfiguration", "bedrockEmbeddingModelConfiguration")
    store = _dig(base, "storageConfiguration", "s3VectorsConfiguration") or {}
    by_name = store and f"{store.get('vectorBucketArn')}/index/{store.get('indexName')}"
    return KnowledgeBase(
        id=base["knowledgeBaseId"],
        status=base["status"],
        model=vector.get("embeddingModelArn", "").rpartition("/")[2],
        dimension=_dig(model, "dimensions"),
        index_arn=store.get("indexArn") or by_name or "",
    )


def _check_data_source(source: Any, bucket: str) -> Finding:
    configuration = source["dataSourceConfiguration"]
    if managed := configuration.get("managedKnowledgeBaseConnectorConfiguration"):
        # A free-form document to the API, so it may be an object or that object's JSON.
        connector = managed.get("connectorParameters")
        with suppress(TypeError, ValueError):
            connector = json.loads(connector)
        name = _dig(connector, "connectionConfiguration", "bucketName")
        prefixes = _dig(connector, "filterConfiguration", "inclusionPrefixes")
        if not name and _dig(connector, "type") in (None, "S3"):
            detail = "Bedrock did not say which bucket the connector reads."
            return Finding("data source", "unchecked", detail, "Look in the Bedrock console.")
    else:
        name = (_dig(configuration, "s3Configuration", "bucketArn") or "").rpartition(":")[2]
        prefixes = _dig(configuration, "s3Configuration", "inclusionPrefixes")
    found = DataSource(source["status"], name or "", tuple(prefixes or ()))
    return judge_data_source(found, bucket)


def _dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
