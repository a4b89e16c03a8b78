"""Bedrock on loopback: a Knowledge Base that ingests `docs/` from S3, and a model that answers.

It refuses what the service refuses and fails as silently. Requests are checked against botocore's
own model, including the patterns and maxima that botocore leaves to the service. Its ranking is
word overlap, and says nothing about Bedrock's.
"""

import json
import operator
import re
import threading
import time
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote

import botocore.session

from tests.standins.clock import Rates
from tests.standins.server import LoopbackServer

SIDECAR = ".metadata.json"
OPERATIONS = {
    "bedrock-agent": (
        "StartIngestionJob",
        "GetIngestionJob",
        "ListKnowledgeBaseDocuments",
        "GetKnowledgeBaseDocuments",
        "GetKnowledgeBase",
        "GetDataSource",
    ),
    "bedrock-agent-runtime": ("Retrieve",),
    "bedrock-runtime": ("Converse",),
}
REQUESTS_PER_SECOND = {
    "StartIngestionJob": 0.1,
    "GetIngestionJob": 10,
    "ListKnowledgeBaseDocuments": 5,
    "GetKnowledgeBaseDocuments": 5,
    "Retrieve": 20,
}
RERANK_REGIONS = ("ap-northeast-1", "ca-central-1", "eu-central-1", "us-east-1", "us-west-2")
# What the embedding model may say, which the Knowledge Base passes on as a ValidationException.
THROTTLED = "Too many requests, please wait before trying again. (Status Code: 429)"
BLOCKED = "Error 002: Access to Bedrock models is not allowed for this account (Status Code: 400)"
COMPARISONS = {
    "equals": lambda held, value: value in held if isinstance(held, list) else held == value,
    "notEquals": operator.ne,
    "greaterThan": operator.gt,
    "greaterThanOrEquals": operator.ge,
    "lessThan": operator.lt,
    "lessThanOrEquals": operator.le,
}


class Refusal(Exception):
    def __init__(self, message, code="ValidationException"):
        super().__init__(message)
        self.code = code


@dataclass
class Document:
    version: tuple
    status: str
    reason: str = ""
    text: str = ""
    attributes: dict = field(default_factory=dict)
    updated: float = field(default_factory=time.time)


class BedrockStandIn:
    """`jobs` holds the ingestion jobs as the API shows them, `documents` what they took in by key,
    and `calls` every (operation, parameters). The other attributes are switches.

    A job reads the bucket when it starts, so it misses later writes. Give `rates` a clock to be
    held to the request quotas.
    """

    def __init__(self, s3, bucket, knowledge_base_id="KB12345678", data_source_id="DS12345678"):
        self.s3, self.bucket = s3, bucket
        self.knowledge_base_id, self.data_source_id = knowledge_base_id, data_source_id
        self.jobs, self.documents, self.calls = [], {}, []

        self.errors = {}  # operation: the error codes of its next calls, one each
        self.conflicts = 0  # starts to refuse because of somebody else's job
        self.polls = 1  # times that a job is seen running before it ends
        self.endings = []  # fields that override the outcome of the next jobs, one dict each
        self.refuse = {}  # part of a key or text: the reason with which it fails in every job
        self.drop = set()  # parts of keys or texts that vanish without a word
        self.model_errors = []  # what the embedding model says to the next starts and searches
        self.subscribed = True  # to the reranker, in AWS Marketplace
        self.managed = False
        self.prefix = "docs/"
        self.dimension = 1024
        self.index_arn = "arn:aws:s3vectors:us-east-1:123456789012:bucket/vectors/index/pages"
        self.page_size = 1000
        self.rates = Rates(REQUESTS_PER_SECOND)
        # What is not known of the service. Each starts at its harsher reading.
        self.most_listed = 100  # in one page; botocore says 1,000
        self.lists_deleted = True  # as NOT_FOUND
        self.keeps_old_text = True  # of a document whose update is dropped
        self.limits_lookups = True  # to addresses of 128 characters
        # And these at the likelier or simpler one.
        self.dates_updates = True
        self.embeds_attributes = False  # so that a changed one moves a score
        self.searches_hybrid = False
        self.answer = "The first passage says so [1]."  # or a function of the request

        self._tokens, self._running, self._deleted = {}, None, set()
        self._lock = threading.Lock()
        self.server = LoopbackServer(_handler(self))
        self.url = self.server.url
        self.environ = {
            f"AWS_ENDPOINT_URL_{service.upper().replace('-', '_')}": self.url
            for service in OPERATIONS
        }

    def __enter__(self):
        self.server.start()
        return self

    def __exit__(self, *_):
        self.server.stop()

    def requests(self, operation):
        return [parameters for name, parameters in self.calls if name == operation]

    def call(self, operation, parameters):
        with self._lock:
            self.calls.append((operation.name, parameters))
            if codes := self.errors.get(operation.name):
                raise Refusal("The stand-in was told to refuse this.", codes.pop(0))
            if not self.rates.allow(operation.name):
                raise Refusal("Rate exceeded", "ThrottlingException")
            if operation.name != "GetKnowledgeBaseDocuments" or self.limits_lookups:
                _validate(operation.input_shape, parameters, "request")
            ours = {"knowledgeBaseId": self.knowledge_base_id, "dataSourceId": self.data_source_id}
            for name, value in ours.items():
                if parameters.get(name, value) != value:
                    raise Refusal(f"{parameters[name]} is not found", "ResourceNotFoundException")
            return getattr(self, f"_{botocore.xform_name(operation.name)}")(parameters)

    def _start_ingestion_job(self, request):
        if job := self._tokens.get(request["clientToken"]):
            return {"ingestionJob": job}
        self._embed()
        if self.conflicts or self._running:
            self.conflicts = max(self.conflicts - 1, 0)
            self._advance()  # time passes for a job that nobody polls, too
            raise Refusal("An ingestion job is already running.", "ConflictException")
        job = {
            "knowledgeBaseId": self.knowledge_base_id,
            "dataSourceId": self.data_source_id,
            "ingestionJobId": f"JOB{len(self.jobs) + 1:07}",
            "status": "STARTING",
            "startedAt": time.time(),
            "updatedAt": time.time(),
        }
        self.jobs.append(job)
        self._tokens[request["clientToken"]] = job
        self._running = self._run(job, *self._ingest())
        return {"ingestionJob": job}

    def _embed(self):
        if self.model_errors:
            raise Refusal(
                "Knowledge base role arn:aws:iam::123456789012:role/kb is not able to call "
                f"specified bedrock embedding model titan: {self.model_errors.pop(0)}"
            )

    def _run(self, job, documents, outcome):
        for _ in range(self.polls):
            job["status"] = "IN_PROGRESS"
            yield True
        job.update(outcome | (self.endings.pop(0) if self.endings else {}))
        if job["status"] == "COMPLETE":
            self._deleted = {*self._deleted, *self.documents} - documents.keys()
            self.documents = documents

    def _advance(self):
        if self._running and not next(self._running, False):
            self._running = None

    def _get_ingestion_job(self, request):
        for job in self.jobs:
            if job["ingestionJobId"] == request["ingestionJobId"]:
                if job is self.jobs[-1]:
                    self._advance()
                return {"ingestionJob": job}
        raise Refusal("The ingestion job is not found", "ResourceNotFoundException")

    def _ingest(self):
        pages = self.s3.get_paginator("list_objects_v2").paginate(
            Bucket=self.bucket, Prefix=self.prefix
        )
        tags = {item["Key"]: item["ETag"] for page in pages for item in page.get("Contents", [])}
        keys = [key for key in tags if not key.endswith(SIDECAR)]
        documents, fresh = {}, []
        for key in keys:
            version, old = (tags[key], tags.get(key + SIDECAR)), self.documents.get(key)
            if old and old.version == version and old.status == "INDEXED":
                documents[key] = old
            elif document := self._read(key, version):
                documents[key] = document
                fresh += [key] * (document.status == "INDEXED")
                if old and not self.dates_updates:
                    document.updated = old.updated
            elif old and self.keeps_old_text:
                documents[key] = old
        statistics = {
            "numberOfDocumentsScanned": len(keys),
            "numberOfMetadataDocumentsScanned": len(tags) - len(keys),
            "numberOfNewDocumentsIndexed": len(set(fresh) - set(self.documents)),
            "numberOfModifiedDocumentsIndexed": len(set(fresh) & set(self.documents)),
            "numberOfDocumentsDeleted": len(set(self.documents) - set(keys)),
            "numberOfDocumentsFailed": sum(d.status == "FAILED" for d in documents.values()),
        }
        outcome = {"status": "COMPLETE", "statistics": statistics}
        if reasons := [self._reason(key, d) for key, d in documents.items() if d.reason]:
            outcome["failureReasons"] = [json.dumps(reasons[:1]), *reasons[1:2048]]
        return documents, outcome

    def _reason(self, key, document):
        if document.status == "FAILED":
            return f"{document.reason} Issue occurred while processing file: {key}. Call failed."
        return f"Ignored 1 files as {document.reason} [Files: s3://{self.bucket}/{key}]."

    def _read(self, key, version):
        data, sidecar = self._get(key), self._get(key + SIDECAR) if version[1] else None
        text = data.decode(errors="replace")
        too_large = len(sidecar or b"") > (10_240 if self.managed else 1024)
        if too_large or any(part in key or part in text for part in self.drop):
            return None
        supported = key.endswith((".md", ".txt", ".html", ".csv")) and text.encode() == data
        if not supported or not text.strip() or text.startswith("#!/"):
            return Document(version, "IGNORED", "their file format was not supported.")
        attributes = {} if sidecar is None else self._attributes(sidecar)
        if attributes is None:
            return Document(version, "IGNORED", "their metadata attributes were invalid.")
        for part, reason in self.refuse.items():
            if part in key or part in text:
                return Document(version, "FAILED", reason)
        return Document(version, "INDEXED", text=text, attributes=attributes)

    def _get(self, key):
        try:
            return self.s3.get_object(Bucket=self.bucket, Key=key)["Body"].read()
        except self.s3.exceptions.NoSuchKey:  # deleted since the listing
            return b""

    def _attributes(self, sidecar):
        try:
            attributes = json.loads(sidecar)["metadataAttributes"]
            attributes = {name: _plain(value) for name, value in attributes.items()}
        except (ValueError, KeyError, TypeError, AttributeError):
            return None
        reserved = ("x-amz-bedrock", "_") if self.managed else "x-amz-bedrock"
        valid = len(attributes) <= 35 and not any(
            value in ("", [], None) or name.startswith(reserved)
            for name, value in attributes.items()
        )
        return attributes if valid else None

    def _list_knowledge_base_documents(self, request):
        if (size := request.get("maxResults", 100)) > self.most_listed:
            raise Refusal(f"maxResults must be less than or equal to {self.most_listed}.")
        keys = [*self.documents, *(sorted(self._deleted) if self.lists_deleted else ())]
        page = self._page("documentDetails", keys, request, size)
        return page | {"documentDetails": list(map(self._detail, page["documentDetails"]))}

    def _get_knowledge_base_documents(self, request):
        uris = (each["s3"]["uri"] for each in request["documentIdentifiers"])
        keys = (uri.removeprefix(f"s3://{self.bucket}/") for uri in uris)
        return {"documentDetails": list(map(self._detail, keys))}

    def _detail(self, key):
        document = self.documents.get(key) or Document((), "NOT_FOUND")
        return {
            "knowledgeBaseId": self.knowledge_base_id,
            "dataSourceId": self.data_source_id,
            "identifier": {"dataSourceType": "S3", "s3": {"uri": f"s3://{self.bucket}/{key}"}},
            "status": document.status,
            "updatedAt": document.updated,
            **({"statusReason": document.reason} if document.reason else {}),
        }

    def _page(self, name, items, request, size):
        start = int(request.get("nextToken", 0))
        end = start + min(size, self.page_size)
        return {name: items[start:end]} | ({"nextToken": str(end)} if end < len(items) else {})

    def _get_knowledge_base(self, _):
        model = {
            "embeddingModelArn": (
                "arn:aws:bedrock:us-east-1::foundation-model/amazon.titan-embed-text-v2:0"
            ),
            "embeddingModelConfiguration": {
                "bedrockEmbeddingModelConfiguration": {"dimensions": self.dimension}
            },
        }
        storage = {"type": "S3_VECTORS", "s3VectorsConfiguration": {"indexArn": self.index_arn}}
        base = {"knowledgeBaseId": self.knowledge_base_id, "name": "pages", "status": "ACTIVE"}
        if self.managed:
            return {"knowledgeBase": base | {"knowledgeBaseConfiguration": {"type": "MANAGED"}}}
        kind = {"type": "VECTOR", "vectorKnowledgeBaseConfiguration": model}
        base |= {"knowledgeBaseConfiguration": kind, "storageConfiguration": storage}
        return {"knowledgeBase": base}

    def _get_data_source(self, request):
        prefixes = {"inclusionPrefixes": [self.prefix]} if self.prefix else {}
        s3 = {"bucketArn": f"arn:aws:s3:::{self.bucket}", **prefixes}
        configuration = {"type": "S3", "s3Configuration": s3}
        if self.managed:
            connector = {
                "type": "S3",
                "version": "1",
                "connectionConfiguration": {"bucketName": self.bucket},
                "filterConfiguration": prefixes,
            }
            configuration = {
                "type": "MANAGED_KNOWLEDGE_BASE_CONNECTOR",
                "managedKnowledgeBaseConnectorConfiguration": {"connectorParameters": connector},
            }
        source = {"name": "docs", "status": "AVAILABLE", "dataSourceConfiguration": configuration}
        return {"dataSource": request | source}

    def _retrieve(self, request):
        question = request["retrievalQuery"].get("text", "")
        if not question.strip() or len(question) > 1000:
            raise Refusal("The query must have between 1 and 1000 characters.")
        kind = "managedSearchConfiguration" if self.managed else "vectorSearchConfiguration"
        configuration = request.get("retrievalConfiguration", {})
        if wrong := set(configuration) - {kind}:
            raise Refusal(f"{wrong.pop()} is not supported for this knowledge base. Use {kind}.")
        search = configuration.get(kind, {})
        if search.get("overrideSearchType") == "HYBRID" and not self.searches_hybrid:
            raise Refusal("HYBRID search is not supported with S3 Vectors.")
        self._embed()
        if reranking := search.get("rerankingConfiguration"):
            self._check_reranker(reranking["bedrockRerankingConfiguration"]["modelConfiguration"])
        reranked = (
            "rerankingConfiguration" in search or search.get("rerankingModelType") == "MANAGED"
        )
        unrelated = 0.0 if reranked else 0.6  # a vector search always finds something
        accepts = _predicate(search["filter"]) if "filter" in search else lambda _: True
        asked = _words(question)
        results = [
            {
                "content": {"type": "TEXT", "text": chunk},
                "location": {"type": "S3", "s3Location": {"uri": f"s3://{self.bucket}/{key}"}},
                "metadata": document.attributes
                | {"x-amz-bedrock-kb-data-source-id": self.data_source_id},
                "score": unrelated
                + (1 - unrelated) * len(asked & self._embedded(document, chunk)) / (len(asked) + 1),
            }
            for key, document in self.documents.items()
            if document.status == "INDEXED" and accepts(document.attributes)
            for chunk in re.findall(r"(?s)\S.{0,1200}(?!\S)|\S{1,1200}", document.text)
        ]
        results.sort(key=lambda result: -result["score"])
        count = search.get("numberOfResults", 5)
        return self._page("retrievalResults", _merged(results[:count]), request, count)

    def _embedded(self, document, chunk):
        title = document.attributes.get("title", "") if self.embeds_attributes else ""
        return _words(f"{title} {chunk}")

    def _check_reranker(self, model):
        if model["modelArn"].split(":")[3] not in RERANK_REGIONS:
            raise Refusal("The provided model identifier is invalid.")
        if not self.subscribed:
            raise Refusal(
                "Model access is denied, as the role is not authorized to perform the required AWS "
                "Marketplace actions (aws-marketplace:Subscribe).",
                "AccessDeniedException",
            )

    def _converse(self, request):
        messages = request.get("messages", [])
        if not messages or messages[0]["role"] != "user":
            raise Refusal("A conversation must start with a user message.")
        answer = self.answer(request) if callable(self.answer) else self.answer
        return {
            "output": {"message": {"role": "assistant", "content": [{"text": answer}]}},
            "stopReason": "end_turn",
            "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2},
            "metrics": {"latencyMs": 1},
        }


def _merged(results):
    """The chunks of one document's tables come back as one result."""
    merged = {}
    for place, result in enumerate(results):
        text = result["content"]["text"]
        key = result["location"]["s3Location"]["uri"] if " | " in text else place
        if merged.setdefault(key, result) is not result:
            merged[key]["content"]["text"] += f"\n{text}"
    return list(merged.values())


def _words(text):
    return set(re.findall(r"\w+", text.lower()))


def _plain(attribute):
    if not isinstance(attribute, dict):
        return attribute
    names = {
        "STRING": "string",
        "NUMBER": "number",
        "BOOLEAN": "boolean",
        "STRING_LIST": "stringList",
    }
    return attribute["value"][names[attribute["value"]["type"]] + "Value"]


def _predicate(rule, depth=0):
    ((name, operand),) = rule.items()
    if name in ("andAll", "orAll"):
        if len(operand) > 5 or depth > 1:
            raise Refusal("A filter group has up to 5 members, and one level of embedding.")
        members, combine = (
            [_predicate(member, depth + 1) for member in operand],
            all if name == "andAll" else any,
        )
        return lambda attributes: combine(member(attributes) for member in members)
    if name not in COMPARISONS:
        raise Refusal(f"The {name} filter is not supported with S3 Vectors.")
    key, value = operand["key"], operand["value"]
    if "Than" in name and not isinstance(value, int | float):
        raise Refusal(f"The {name} filter needs a number.")
    return lambda attributes: key in attributes and COMPARISONS[name](attributes[key], value)


def _validate(shape, value, path):
    rules = shape.metadata
    if shape.type_name == "structure":
        for name in value.keys() & shape.members.keys() if not shape.is_document_type else ():
            _validate(shape.members[name], value[name], f"{path}.{name}")
        return
    if shape.type_name == "list":
        for member in value:
            _validate(shape.member, member, path)
    size = value if isinstance(value, int | float) else len(value)
    if not rules.get("min", size) <= size <= rules.get("max", size):
        raise Refusal(f"Value at '{path}' failed to satisfy its size constraint.")
    if "pattern" in rules and not re.fullmatch(rules["pattern"], value):
        raise Refusal(f"Value at '{path}' failed to satisfy the pattern {rules['pattern']}.")
    if value not in rules.get("enum", [value]):
        raise Refusal(f"Value at '{path}' must be one of {rules['enum']}.")


@cache
def _routes():
    session = botocore.session.get_session()
    models = [
        model.operation_model(name)
        for service, names in OPERATIONS.items()
        for model in [session.get_service_model(service)]
        for name in names
    ]
    return {
        re.sub(r"{(\w+)}", r"(?P<\1>[^/]+)", "{method} {requestUri}".format(**model.http)): model
        for model in models
    }


def _reply(stand_in, request_line, body):
    for pattern, operation in _routes().items():
        if match := re.fullmatch(pattern, request_line):
            in_path = {name: unquote(value) for name, value in match.groupdict().items()}
            try:
                return operation.http["responseCode"], {}, stand_in.call(operation, body | in_path)
            except Refusal as refusal:
                shape = operation.service_model.shape_for(refusal.code)
                status = shape.metadata["error"]["httpStatusCode"]
                return status, {"x-amzn-ErrorType": refusal.code}, {"message": str(refusal)}
    return 404, {"x-amzn-ErrorType": "UnknownOperationException"}, {"message": request_line}


def _handler(stand_in):
    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or b"{}")
            status, headers, reply = _reply(stand_in, f"{self.command} {self.path}", body)
            data = json.dumps(reply).encode()
            self.send_response(status)
            headers |= {"Content-Type": "application/json", "Content-Length": len(data)}
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_PUT = respond

        def log_message(self, *_):
            pass

    return Handler
