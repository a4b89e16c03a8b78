"""What embedding depends on, on loopback: an S3 Vectors index and Titan V2's Service Quotas."""

import json
from http.server import BaseHTTPRequestHandler

from tests.standins.server import LoopbackServer

REQUESTS, TOKENS = "L-26C560CE", "L-DE641971"
STATUSES = {"AccessDeniedException": 403, "NotFoundException": 404, "TooManyRequestsException": 429}


class EmbeddingStandIn:
    """`calls` holds the operations' names. The other attributes are switches."""

    def __init__(self, index_arn, dimension=1024, non_filterable_keys=None):
        self.index_arn, self.dimension = index_arn, dimension
        both = ["AMAZON_BEDROCK_TEXT", "AMAZON_BEDROCK_METADATA"]
        self.non_filterable_keys = both if non_filterable_keys is None else non_filterable_keys
        self.quotas = {REQUESTS: 6000, TOKENS: 300_000}
        self.errors = {}  # operation: the error code of every call
        self.calls = []

        self._server = LoopbackServer(_Handler)
        self._server.stand_in = self
        url = self._server.url
        self.environ = {"AWS_ENDPOINT_URL_S3VECTORS": url, "AWS_ENDPOINT_URL_SERVICE_QUOTAS": url}

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    def answer(self, operation, request):
        """Return a reply, or an error's code."""
        self.calls.append(operation)
        known = {"GetIndex": self._get_index, "GetServiceQuota": self._get_service_quota}
        return self.errors.get(operation) or known[operation](request)

    def _get_index(self, request):
        if request.get("indexArn") != self.index_arn:
            return "NotFoundException"
        index = {"indexArn": self.index_arn, "dataType": "float32", "dimension": self.dimension}
        if keys := self.non_filterable_keys:
            index["metadataConfiguration"] = {"nonFilterableMetadataKeys": keys}
        return {"index": index}

    def _get_service_quota(self, request):
        code = request["QuotaCode"]
        if request["ServiceCode"] != "bedrock" or code not in self.quotas:
            return "NoSuchResourceException"
        return {"Quota": {"QuotaCode": code, "Value": float(self.quotas[code])}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        operation = self.headers.get("X-Amz-Target", "").rpartition(".")[2] or self.path[1:]
        reply = self.server.stand_in.answer(operation, request)
        if isinstance(code := reply, str):
            reply = {"__type": code, "message": f"The stand-in refuses {operation}."}
            self.send_response(STATUSES.get(code, 400))
            self.send_header("x-amzn-ErrorType", code)
        else:
            self.send_response(200)
        self.send_header("Content-Length", len(data := json.dumps(reply).encode()))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
