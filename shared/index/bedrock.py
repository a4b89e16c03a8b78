"""An Index in an Amazon Bedrock Knowledge Base."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

import boto3

from shared.corpus.document import full_url
from shared.errors import SettingsError
from shared.index.base import Hit, Query
from shared.index.bedrock_failures import failures_in
from shared.index.bedrock_filters import filters
from shared.index.knowledge_base import DOCUMENTS_PER_PAGE, Documents, Failure, Job, Listed
from shared.models.bedrock_calls import CLIENT_CONFIG, explained
from shared.models.regions import RERANK_MODEL, RERANK_REGIONS
from shared.store.keys import SiteKeys
from shared.store.s3 import S3Store
from shared.urls import short_hash

if TYPE_CHECKING:
    from mypy_boto3_bedrock_agent import AgentsforBedrockClient
    from mypy_boto3_bedrock_agent.type_defs import KnowledgeBaseDocumentDetailTypeDef
    from mypy_boto3_bedrock_agent_runtime import AgentsforBedrockRuntimeClient
    from mypy_boto3_bedrock_agent_runtime.type_defs import KnowledgeBaseRetrievalResultTypeDef

MAX_QUERY_CHARS = 1000
MAX_RESULTS = 100
CHUNKS_PER_PAGE = 5  # asked for at first, since Retrieve counts chunks and a search counts pages

_UNCUT_URL_CHARS = 128
_PENDING = {"PENDING", "STARTING", "IN_PROGRESS"}
_GONE = {"NOT_FOUND", "DELETING", "DELETE_IN_PROGRESS"}


@dataclass
class BedrockIndex:
    session: boto3.Session
    store: S3Store
    knowledge_base_id: str
    data_source_id: str
    lag_seconds: float = 180.0
    _managed: bool = False  # learned from the first search

    @cached_property
    def _agent(self) -> "AgentsforBedrockClient":
        return self.session.client("bedrock-agent", config=CLIENT_CONFIG)

    @cached_property
    def _runtime(self) -> "AgentsforBedrockRuntimeClient":
        return self.session.client("bedrock-agent-runtime", config=CLIENT_CONFIG)

    @property
    def source(self) -> dict[str, Any]:
        return {"knowledgeBaseId": self.knowledge_base_id, "dataSourceId": self.data_source_id}

    def identity(self) -> str:
        return f"bedrock:{self.knowledge_base_id}/{self.data_source_id}"

    def start_job(self, site: str, token: str) -> str:
        with explained(f"start an ingestion job in Knowledge Base {self.knowledge_base_id}"):
            reply = self._agent.start_ingestion_job(
                **self.source,
                clientToken=short_hash(f"{self.identity()} {site} {token}", 64),
                description=f"sitekb: {site}",
            )
        return reply["ingestionJob"]["ingestionJobId"]

    def job(self, job_id: str) -> Job:
        with explained(f"read ingestion job {job_id}"):
            reply = self._agent.get_ingestion_job(**self.source, ingestionJobId=job_id)
        job = reply["ingestionJob"]
        if job["status"] not in ("COMPLETE", "FAILED", "STOPPED"):
            return Job("running")
        failures = failures_in(job.get("failureReasons", []))
        if job["status"] != "COMPLETE":
            return Job("failed", failures or (Failure(f"The job ended as {job['status']}."),))
        statistics = job.get("statistics", {})
        if not failures and (count := statistics.get("numberOfDocumentsFailed")):
            failures = (Failure(f"Bedrock gave no reason for its failed documents ({count})."),)
        return Job(
            "complete",
            failures,
            started=job["startedAt"],
            scanned=statistics.get("numberOfDocumentsScanned", 0),
            modified=statistics.get("numberOfModifiedDocumentsIndexed", 0),
        )

    def list_page(self, cursor: str) -> tuple[Documents, str]:
        after: dict[str, Any] = {"nextToken": cursor} if cursor else {}
        with explained(f"list the documents of Knowledge Base {self.knowledge_base_id}"):
            reply = self._agent.list_knowledge_base_documents(
                **self.source, **after, maxResults=DOCUMENTS_PER_PAGE
            )
        return self._documents(reply["documentDetails"]), reply.get("nextToken", "")

    def look_up(self, keys: Sequence[str]) -> Documents:
        uris = (f"s3://{self.store.bucket}/{key}" for key in keys)
        with explained(f"look up documents in Knowledge Base {self.knowledge_base_id}"):
            reply = self._agent.get_knowledge_base_documents(
                **self.source,
                documentIdentifiers=[{"dataSourceType": "S3", "s3": {"uri": uri}} for uri in uris],
            )
        return self._documents(reply.get("documentDetails", []))

    def _documents(self, details: Iterable["KnowledgeBaseDocumentDetailTypeDef"]) -> Documents:
        bucket = f"s3://{self.store.bucket}/"
        return {
            detail["identifier"]["s3"]["uri"].removeprefix(bucket): _listed(detail)
            for detail in details
            if "s3" in detail["identifier"] and detail["status"] not in _GONE
        }

    def written_at(self, site: str) -> dict[str, datetime]:
        pages = self.store.client.get_paginator("list_objects_v2").paginate(
            Bucket=self.store.bucket, Prefix=SiteKeys(site).docs
        )
        files = (file for page in pages for file in page.get("Contents", []))
        return {file["Key"]: file["LastModified"] for file in files}

    def search(self, query: Query) -> list[Hit]:
        """Return the best passage of each of the best pages."""
        for wanted in sorted({min(query.limit * CHUNKS_PER_PAGE, MAX_RESULTS), MAX_RESULTS}):
            passages = self.passages(replace(query, limit=wanted))
            pages: dict[str, Hit] = {}
            for passage in passages:
                pages.setdefault(passage.source_url, passage)
            # Fewer passages than wanted does not mean that there are no more: some get merged.
            if len(pages) >= query.limit or not passages:
                break
        return list(pages.values())[: query.limit]

    def passages(self, query: Query) -> list[Hit]:
        """Return the best passages, of which several may come from one page."""
        if not query.text.strip():
            return []
        with explained(f"search Knowledge Base {self.knowledge_base_id}"):
            try:
                results = self._retrieve(query)
            except self._runtime.exceptions.ValidationException as error:
                # Learning the kind from this refusal saves every search a call and a permission.
                if self._managed or "managed" not in str(error).lower():
                    self._check_reranker(query)
                    raise
                self._managed = True
                results = self._retrieve(query)
        return [self._hit(result) for result in results]

    def _check_reranker(self, query: Query) -> None:
        """Asked only after a refusal, as AWS may have added a Region."""
        region = self._runtime.meta.region_name
        if query.rerank and not self._managed and region not in RERANK_REGIONS:
            raise SettingsError(
                f"Cohere Rerank is not offered in {region}, so leave out --rerank. "
                f"Its Regions are {', '.join(RERANK_REGIONS)}."
            )

    def _retrieve(self, query: Query) -> list["KnowledgeBaseRetrievalResultTypeDef"]:
        count = min(query.limit, MAX_RESULTS)
        search: dict[str, Any] = {"numberOfResults": count}
        if self._managed:
            search["rerankingModelType"] = "MANAGED" if query.rerank else "NONE"
        elif query.rerank:
            search["rerankingConfiguration"] = self._reranking(count)
        found: list[KnowledgeBaseRetrievalResultTypeDef] = []
        for each in filters(query):
            results = self.retrieve(query.text, search | each)
            found += [result for result in results if result not in found]
        return sorted(found, key=lambda result: -result.get("score", 0.0))[:count]

    def retrieve(
        self, text: str, search: dict[str, Any]
    ) -> list["KnowledgeBaseRetrievalResultTypeDef"]:
        """Send one search, with its settings as Bedrock spells them."""
        kind = "managedSearchConfiguration" if self._managed else "vectorSearchConfiguration"
        configuration: Any = {kind: search}
        pages = self._runtime.get_paginator("retrieve").paginate(
            knowledgeBaseId=self.knowledge_base_id,
            retrievalQuery={"text": text.strip()[:MAX_QUERY_CHARS]},
            retrievalConfiguration=configuration,
            PaginationConfig={"MaxItems": search["numberOfResults"]},
        )
        return [result for page in pages for result in page["retrievalResults"]]

    def _reranking(self, count: int) -> dict[str, Any]:
        meta = self._runtime.meta
        arn = f"arn:{meta.partition}:bedrock:{meta.region_name}::foundation-model/{RERANK_MODEL}"
        return {
            "type": "BEDROCK_RERANKING_MODEL",
            "bedrockRerankingConfiguration": {
                "modelConfiguration": {"modelArn": arn},
                "numberOfRerankedResults": count,
            },
        }

    def _hit(self, result: "KnowledgeBaseRetrievalResultTypeDef") -> Hit:
        metadata = {name: str(value) for name, value in result.get("metadata", {}).items()}
        location: Any = result.get("location", {})
        uri = location.get("s3Location", {}).get("uri", "")
        if "source_url" in metadata:
            source_url = self._whole_url(metadata["source_url"], uri)
        else:  # a Knowledge Base that is older than the stack may hold documents of other origins
            source_url = location.get("webLocation", {}).get("url", uri)
        return Hit(
            source_url=source_url,
            title=metadata.get("title", source_url),
            text=result["content"].get("text", ""),
            score=result.get("score", 0.0),
            site=metadata.get("site", ""),
            section=metadata.get("section", ""),
        )

    def _whole_url(self, source_url: str, uri: str) -> str:
        """Look into the document if the address is so long that its sidecar may have cut it."""
        if len(source_url) < _UNCUT_URL_CHARS or not uri.startswith(f"s3://{self.store.bucket}/"):
            return source_url
        document = self.store.get(uri.split("/", 3)[3]) or b""
        return full_url(source_url, document.decode(errors="replace"))


def _listed(detail: "KnowledgeBaseDocumentDetailTypeDef") -> Listed:
    if (status := detail["status"]) == "INDEXED":
        return Listed("indexed", updated=detail.get("updatedAt"))
    if status in _PENDING:
        return Listed("pending")
    return Listed("refused", detail.get("statusReason") or f"Bedrock lists it as {status}.")
