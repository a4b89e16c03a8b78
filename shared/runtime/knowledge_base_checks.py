"""Judging a Knowledge Base, its vector index, its data source and its quotas. Pure."""

from dataclasses import dataclass

from shared.errors import Finding

TITAN_V2 = "amazon.titan-embed-text-v2:0"
TITAN_V2_DIMENSION = 1024  # unless the Knowledge Base names another
NON_FILTERABLE_KEYS = ("AMAZON_BEDROCK_TEXT", "AMAZON_BEDROCK_METADATA")
DOCUMENTS = "docs/"

REDEPLOY = (
    "Undo the change if it was made by hand; otherwise check the stack's parameters and deploy "
    "again."
)

_NOT_DOCUMENTS = ("landing/", "state/")
_BROKEN = ("FAILED", "DELETING", "DELETE_UNSUCCESSFUL")
_NEW_INDEX = "An index cannot be changed: create one with {}, and a Knowledge Base on it."


@dataclass(frozen=True)
class KnowledgeBase:
    id: str
    status: str
    model: str = ""  # empty if Bedrock manages the embedding
    dimension: int | None = None
    index_arn: str = ""  # empty unless its vectors are in S3 Vectors


@dataclass(frozen=True)
class VectorIndex:
    dimension: int
    non_filterable_keys: tuple[str, ...]


@dataclass(frozen=True)
class DataSource:
    status: str
    bucket: str  # empty if it reads something else
    prefixes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Quota:
    code: str
    unit: str
    tiny: int  # below this, a site of a few thousand pages takes hours to index

    @property
    def check(self) -> str:
        return f"embedding {self.unit}"


TITAN_V2_QUOTAS = (Quota("L-26C560CE", "requests", 600), Quota("L-DE641971", "tokens", 30_000))


def judge_knowledge_base(base: KnowledgeBase) -> Finding:
    detail = f"The Knowledge Base {base.id} is {base.status}."
    if base.status in _BROKEN:
        fix = "Read the cause in the Bedrock console, repair it, and deploy again."
        return Finding("knowledge base", "fault", detail, fix)
    if base.status != "ACTIVE":
        fix = "If that lasts, look at it in the Bedrock console."
        return Finding("knowledge base", "warning", detail, fix)
    return Finding("knowledge base", "ok", detail)


def judge_data_source(source: DataSource, bucket: str) -> Finding:
    wanted = f"s3://{bucket}/{DOCUMENTS}"
    prefixes = source.prefixes or ("",)
    reads = " and ".join(f"s3://{source.bucket}/{prefix}" for prefix in prefixes)
    strays = [
        folder
        for folder in _NOT_DOCUMENTS
        if any(folder.startswith(prefix) or prefix.startswith(folder) for prefix in prefixes)
    ]
    if source.status in _BROKEN:
        return Finding("data source", "fault", f"The data source is {source.status}.", REDEPLOY)
    if source.bucket != bucket:
        problem = f"{reads if source.bucket else 'no S3 bucket'}, so no page would be indexed"
    elif not any(map(DOCUMENTS.startswith, prefixes)):
        problem = f"{reads}, so it would miss documents"
    elif strays:
        problem = f"{reads}, so it would index {' and '.join(strays)} too"
    else:
        return Finding("data source", "ok", f"The data source reads {wanted}.")
    fix = f"In the Bedrock console, make {wanted} its only S3 location."
    return Finding("data source", "fault", f"The data source reads {problem}.", fix)


def judge_index(index: VectorIndex, base: KnowledgeBase) -> list[Finding]:
    return [_judge_keys(index), _judge_dimension(index, base)]


def _judge_keys(index: VectorIndex) -> Finding:
    if missing := [key for key in NON_FILTERABLE_KEYS if key not in index.non_filterable_keys]:
        return Finding(
            "index keys",
            "fault",
            f"The vector index lacks {' and '.join(missing)} among its non-filterable keys, so "
            "longer chunks would pass the 2 KB limit of filterable metadata and be refused.",
            _NEW_INDEX.format(f"{' and '.join(NON_FILTERABLE_KEYS)} non-filterable"),
        )
    return Finding("index keys", "ok", "Bedrock's two keys are non-filterable.")


def _judge_dimension(index: VectorIndex, base: KnowledgeBase) -> Finding:
    expected = base.dimension or (TITAN_V2_DIMENSION if base.model == TITAN_V2 else None)
    has = f"The vector index has {index.dimension} dimensions"
    if expected is None:
        detail = f"{has}, and the Knowledge Base does not say how many {base.model} makes."
        return Finding("index dimension", "unchecked", detail, "Compare with the model's page.")
    if index.dimension != expected:
        detail = f"{has} and the embeddings have {expected}, so every vector would be refused."
        fix = _NEW_INDEX.format(f"{expected} dimensions")
        return Finding("index dimension", "fault", detail, fix)
    return Finding("index dimension", "ok", f"{has}, like the embeddings.")


def judge_quota(quota: Quota, per_minute: float) -> Finding:
    allows = f"The account may send Titan V2 {per_minute:,.0f} {quota.unit} a minute"
    fix = (
        f"Ask AWS Support to raise the Bedrock quota {quota.code}, which Service Quotas cannot "
        "adjust, or deploy in another Region."
    )
    if per_minute <= 0:
        return Finding(quota.check, "fault", f"{allows}, so nothing can be indexed.", fix)
    # No fault: a small site still gets through, and the user cannot raise the quota alone.
    if per_minute < quota.tiny:
        return Finding(quota.check, "warning", f"{allows}, so a large site takes hours.", fix)
    return Finding(quota.check, "ok", f"{allows}.")
