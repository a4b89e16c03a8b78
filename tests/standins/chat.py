"""An OpenAI-compatible Chat Completions server on loopback."""

import json
from http.server import BaseHTTPRequestHandler

from tests.standins.server import LoopbackServer


class ChatStandIn:
    """`requests` holds each body that it was sent. The other attributes are switches."""

    model = "small-model"
    key = "stand-in-model-key"

    def __init__(self):
        self.requests = []
        self.answer = "The first passage says so [1]."  # or a function of the request
        self.finish_reason = "stop"
        self.replies = []  # (status, body) for the next requests, one each
        self.server = LoopbackServer(_handler(self))
        self.url = f"{self.server.url}/v1"
        self.environ = {
            "SITEKB_MODEL": self.model,
            "SITEKB_MODEL_URL": self.url,
            "SITEKB_MODEL_KEY": self.key,
        }

    def __enter__(self):
        self.server.start()
        return self

    def __exit__(self, *_):
        self.server.stop()

    def reply(self, path, authorization, request):
        self.requests.append(request)
        if self.replies:
            return self.replies.pop(0)
        if path != "/v1/chat/completions" or request["model"] != self.model:
            return 404, {"error": {"message": "Not found"}}
        if authorization != f"Bearer {self.key}":
            return 401, {"error": {"message": f"Incorrect API key provided: {authorization}"}}
        schema = request.get("response_format", {}).get("json_schema", {}).get("schema", {})
        if not _is_strict(schema):
            return 400, {"error": {"message": "Invalid schema for response_format"}}
        answer = self.answer(request) if callable(self.answer) else self.answer
        return 200, completion(answer, self.finish_reason)


def completion(content, finish_reason="stop", **more):
    message = {"role": "assistant", "content": content, **more}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10},
    }


def _is_strict(schema):
    """Every object must require all its properties, and allow no others."""
    if isinstance(schema, dict) and schema.get("type") == "object":
        is_closed = schema.get("additionalProperties") is False
        if not is_closed or set(schema.get("required", [])) != set(schema["properties"]):
            return False
    parts = schema.values() if isinstance(schema, dict) else schema
    return not isinstance(schema, dict | list) or all(map(_is_strict, parts))


def _handler(stand_in):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status, reply = stand_in.reply(self.path, self.headers["Authorization"], request)
            data = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Length", len(data))
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    return Handler
