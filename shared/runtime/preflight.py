"""Checking a stack's Knowledge Base, vector index, data source and quotas.

Every call is free, but for the embedding of one word.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from shared.errors import Finding
from shared.models.bedrock_calls import advice_on, is_transient

TITAN_V2 = "amazon.titan-embed-text-v2:0"
# Unless the Knowledge Base names another.
DIMENSIONS = {TITAN_V2: 1024, "cohere.embed-english-v3": 1024, "cohere.embed-multilingual-v3": 1024}
NON_FILTERABLE_KEYS = ("AMAZON_BEDROCK_TEXT", "AMAZON_BEDROCK_METADATA")
DOCUMENTS = "docs/"
# By unit: the quota's code, and the rate below which a few thousand pages take hours to index.
TITAN_V2_QUOTAS = {"requests": ("L-26C560CE", 600), "tokens": ("L-DE641971", 30_000)}

REDEPLOY = (
    "Undo the change if it was made by hand; otherwise check the stack's parameters and deploy "
    "again."
)

_NOT_DOCUMENTS = ("landing/", "state/")
_BROKEN = ("FAILED", "DELETING", "DELETE_UNSUCCESSFUL")
_NEW_INDEX = "An index cannot be changed: create one with {}, and a Knowledge Base on it."
# A run waits for these checks, and loses nothing if one gives up.
_IMPATIENT = Config(
    connect_timeout=5, read_timeout=10, retries={"mode": "standard", "total_max_attempts": 2}
)
_NOT_FOUND = ("ResourceNotFoundException", "NotFoundException")
_EMBEDDING = ("knowledgeBaseConfiguration", "vectorKnowledgeBaseConfiguration")
_MODEL_SETTINGS = (*_EMBEDDING, "embeddingModelConfiguration", "bedrockEmbeddingModelConfiguration")


def check_knowledge_base(
    session: boto3.Session, bucket: str, base_id: str, source_id: str
) -> list[Finding]:
    agent = session.client("bedrock-agent", config=_IMPATIENT)
    findings: list[Finding] = []
    base: Any = None
    with asking_aws("knowledge base", findings, about=f"Knowledge Base {base_id}"):
        base = agent.get_knowledge_base(knowledgeBaseId=base_id)["knowledgeBase"]
        findings.append(_judge_status(base["knowledgeBaseId"], base["status"]))
    with asking_aws("data source", findings, about=f"data source {source_id}"):
        reply = agent.get_data_source(knowledgeBaseId=base_id, dataSourceId=source_id)
        findings.append(_check_data_source(reply["dataSource"], bucket))
    if base is None:
        detail = "Only the Knowledge Base can say which one it uses."
        return findings + [Finding(c, "unchecked", detail) for c in ("index", "embedding quota")]
    model = (_dig(base, *_EMBEDDING, "embeddingModelArn") or "").rpartition("/")[2]
    findings += _check_index(session, base, model) + _check_quotas(session, model)
    with asking_aws("model access", findings):
        findings.append(_check_model_access(session, base_id))
    return findings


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


def _check_index(session: boto3.Session, base: Any, model: str) -> list[Finding]:
    if not (store := _dig(base, "storageConfiguration", "s3VectorsConfiguration")):
        return [Finding("index", "skipped", "The Knowledge Base does not use S3 Vectors.")]
    arn = store.get("indexArn") or f"{store.get('vectorBucketArn')}/index/{store.get('indexName')}"
    stated = _dig(base, *_MODEL_SETTINGS, "dimensions")
    findings: list[Finding] = []
    with asking_aws("index", findings, about=f"vector index {arn}"):
        client = session.client("s3vectors", config=_IMPATIENT)
        index: Any = client.get_index(indexArn=arn)["index"]
        keys = _dig(index, "metadataConfiguration", "nonFilterableMetadataKeys") or []
        findings += [_judge_keys(keys), _judge_dimension(index["dimension"], stated, model)]
    return findings


def _check_quotas(session: boto3.Session, model: str) -> list[Finding]:
    if not model:
        return [Finding("embedding quota", "skipped", "Bedrock manages the embedding itself.")]
    if model != TITAN_V2:
        detail = f"sitekb knows the quotas of Titan V2, and not those of {model}."
        return [Finding("embedding quota", "unchecked", detail, "Look in Service Quotas.")]
    findings: list[Finding] = []
    client = session.client("service-quotas", config=_IMPATIENT)
    for unit, (code, _) in TITAN_V2_QUOTAS.items():
        with asking_aws(f"embedding {unit}", findings):
            reply = client.get_service_quota(ServiceCode="bedrock", QuotaCode=code)
            findings.append(_judge_quota(unit, _dig(reply, "Quota", "Value")))
    return findings


def _check_model_access(session: boto3.Session, base_id: str) -> Finding:
    """Search once, since an account that has a quota may still be kept from the model."""
    client = session.client("bedrock-agent-runtime", config=_IMPATIENT)
    try:
        client.retrieve(knowledgeBaseId=base_id, retrievalQuery={"text": "sitekb"})
    except ClientError as error:
        said = error.response["Error"].get("Message", "")
        if is_transient(said) or not (advice_on(said) or "embedding model" in said):
            raise
        fix = advice_on(said) or "Let the Knowledge Base's role call bedrock:InvokeModel on it."
        return Finding("model access", "fault", f"A search fails: {said.rstrip('.')}.", fix)
    return Finding("model access", "ok", "A search works, so Bedrock lets the account embed.")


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
    if source["status"] in _BROKEN:
        return Finding("data source", "fault", f"The data source is {source['status']}.", REDEPLOY)
    return _judge_location(name or "", prefixes or [""], bucket)


def _judge_status(base_id: str, status: str) -> Finding:
    detail = f"The Knowledge Base {base_id} is {status}."
    if status in _BROKEN:
        fix = "Read the cause in the Bedrock console, repair it, and deploy again."
        return Finding("knowledge base", "fault", detail, fix)
    if status != "ACTIVE":
        fix = "If that lasts, look at it in the Bedrock console."
        return Finding("knowledge base", "warning", detail, fix)
    return Finding("knowledge base", "ok", detail)


def _judge_location(read_bucket: str, prefixes: list[str], bucket: str) -> Finding:
    wanted = f"s3://{bucket}/{DOCUMENTS}"
    reads = " and ".join(f"s3://{read_bucket}/{prefix}" for prefix in prefixes)
    strays = [
        folder
        for folder in _NOT_DOCUMENTS
        if any(folder.startswith(prefix) or prefix.startswith(folder) for prefix in prefixes)
    ]
    if read_bucket != bucket:
        problem = f"{reads if read_bucket else 'no S3 bucket'}, so no page would be indexed"
    elif not any(map(DOCUMENTS.startswith, prefixes)):
        problem = f"{reads}, so it would miss documents"
    elif strays:
        problem = f"{reads}, so it would index {' and '.join(strays)} too"
    else:
        return Finding("data source", "ok", f"The data source reads {wanted}.")
    fix = f"In the Bedrock console, make {wanted} its only S3 location."
    return Finding("data source", "fault", f"The data source reads {problem}.", fix)


def _judge_keys(non_filterable: list[str]) -> Finding:
    if missing := [key for key in NON_FILTERABLE_KEYS if key not in non_filterable]:
        return Finding(
            "index keys",
            "fault",
            f"The vector index lacks {' and '.join(missing)} among its non-filterable keys, so "
            "longer chunks would pass the 2 KB limit of filterable metadata and be refused.",
            _NEW_INDEX.format(f"{' and '.join(NON_FILTERABLE_KEYS)} non-filterable"),
        )
    return Finding("index keys", "ok", "Bedrock's two keys are non-filterable.")


def _judge_dimension(dimension: int, stated: int | None, model: str) -> Finding:
    expected = stated or DIMENSIONS.get(model)
    has = f"The vector index has {dimension} dimensions"
    if expected is None:
        detail = f"{has}, and the Knowledge Base does not say how many {model} makes."
        return Finding("index dimension", "unchecked", detail, "Compare with the model's page.")
    if dimension != expected:
        detail = f"{has} and the embeddings have {expected}, so every vector would be refused."
        fix = _NEW_INDEX.format(f"{expected} dimensions")
        return Finding("index dimension", "fault", detail, fix)
    return Finding("index dimension", "ok", f"{has}, like the embeddings.")


def _judge_quota(unit: str, per_minute: float | None) -> Finding:
    check, (code, too_low) = f"embedding {unit}", TITAN_V2_QUOTAS[unit]
    if per_minute is None:
        return Finding(check, "unchecked", "AWS gave no value for it.")
    allows = f"The account may send Titan V2 {per_minute:,.0f} {unit} a minute"
    fix = (
        f"Ask AWS Support to raise the Bedrock quota {code}, which Service Quotas cannot "
        "adjust, or deploy in another Region."
    )
    if per_minute <= 0:
        return Finding(check, "fault", f"{allows}, so nothing can be indexed.", fix)
    # No fault: a small site still gets through, and the user cannot raise the quota alone.
    if per_minute < too_low:
        return Finding(check, "warning", f"{allows}, so a large site takes hours.", fix)
    return Finding(check, "ok", f"{allows}.")


def _dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
