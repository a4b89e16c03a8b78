"""A store in memory, and a website without sockets, for tests that make hundreds of runs."""

import threading
from io import BytesIO
from types import SimpleNamespace
from uuid import uuid4

from urllib3 import HTTPHeaderDict

from shared.fetch.http import client, reply
from shared.store.base import ABSENT, Conflict
from tests.standins.website import Reply


class MemoryStore:
    """As in a bucket that KMS encrypts, every write gets an ETag that says nothing of its bytes."""

    parallelism = 1

    def __init__(self):
        self.objects, self._lock = {}, threading.Lock()

    def get_with_etag(self, key):
        return self.objects.get(key, (None, ABSENT))

    def get(self, key):
        return self.get_with_etag(key)[0]

    def open(self, key):
        return None if (data := self.get(key)) is None else BytesIO(data)

    def put(self, key, data, *, expect=None):
        with self._lock:
            if expect not in (None, self.objects.get(key, (None, ABSENT))[1]):
                raise Conflict(key)
            self.objects[key] = data, uuid4().hex
            return self.objects[key][1]

    def upload(self, key, file):
        self.put(key, file.read())

    def delete(self, keys):
        for key in keys:
            self.objects.pop(key, None)

    def delete_if(self, key, etag):
        with self._lock:
            if self.objects.get(key, (None, ABSENT))[1] == etag:
                self.objects.pop(key, None)

    def etags(self, prefix):
        return {k: etag for k, (_, etag) in sorted(self.objects.items()) if k.startswith(prefix)}

    def keys(self, prefix):
        return iter(self.etags(prefix))

    def folders(self, prefix):
        tails = (key.removeprefix(prefix) for key in self.keys(prefix))
        return sorted({tail.partition("/")[0] for tail in tails if "/" in tail})


class MemoryWebsite:
    """Like Website, for the direct fetcher alone. It takes the place of the client's one send."""

    url = "http://127.0.0.1:9"

    def __init__(self, monkeypatch):
        self.pages, self.fallback, self.requests = {}, Reply("Not found", 404), []
        monkeypatch.setattr(client.HttpClient, "_send", lambda _, *request: self._send(*request))

    def _send(self, url, options, *_):
        assert url.startswith(self.url)
        path = url.removeprefix(self.url)
        if options.method == "GET":
            self.requests.append(path)
        answer = self.pages.get(path, self.fallback)
        if callable(answer):
            answer = answer(SimpleNamespace(path=path, headers=HTTPHeaderDict(options.validators)))
        answer = answer if isinstance(answer, Reply) else Reply(answer)
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        usual = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
        headers = HTTPHeaderDict(
            {k: str(v) for k, v in (usual | answer.headers).items() if v is not None}
        )
        return reply.Reply(url, answer.status, headers, body)
