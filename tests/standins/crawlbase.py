"""Crawlbase's Crawling API on loopback. It fetches from loopback only, and refuses what is odd.

The site sees the header `X-Stand-In`: "crawlbase", or "crawlbase-js" for the JavaScript token.
Where the service's behaviour is not known, an attribute chooses between the readings.
"""

import threading
from contextlib import suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, urljoin, urlsplit

from tests.standins.server import LoopbackServer
from tests.standins.website import Reply

TOKEN, JS_TOKEN = "cb-normal-5f2Kq9", "cb-javascript-8Zt3w"
MAX_IN_FLIGHT = 20
_PARAMETERS = {"token", "url", "country"}
_JS_PARAMETERS = {"ajax_wait", "page_wait"}
_BILLED = (200, 201, 204, 404, 410)


class CrawlbaseStandIn:
    def __init__(self):
        self.verdict_header = "cb_status"  # or the older "pc_status"
        self.missing_is_a_verdict = True  # or the verdict is 200, with the site's status beside it
        self.mirrors_status = False  # in its own HTTP status
        self.tells_first_status = True  # of a redirect, and not the last hop's
        self.passes_headers = False  # the site's Content-Type and X-Robots-Tag
        self.next_replies = []  # to send instead, one for each request
        self.requests = []  # the token and the address of each
        self.billed = {TOKEN: 0, JS_TOKEN: 0}
        self.mistakes = []  # requests that the service's documentation does not allow
        self._slots = threading.Semaphore(MAX_IN_FLIGHT)
        self._lock = threading.Lock()
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                reply = stand_in._answer(self.path, self.headers)
                body = reply.body.encode() if isinstance(reply.body, str) else reply.body
                self.send_response(reply.status)
                for name, value in ({"Content-Length": len(body)} | reply.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                with suppress(ConnectionError):
                    self.wfile.write(body)

            def log_message(self, *_):
                pass

        self.server = LoopbackServer(Handler)
        self.url = self.server.url
        self.environ = {
            "CRAWLBASE_API_URL": self.url,
            "CRAWLBASE_TOKEN": TOKEN,
            "CRAWLBASE_JS_TOKEN": JS_TOKEN,
        }

    def __enter__(self):
        self.server.start()
        return self

    def __exit__(self, *_):
        self.server.stop()
        assert not self.mistakes

    def _answer(self, target, headers):
        path, _, text = target.partition("?")
        pairs = parse_qsl(text, keep_blank_values=True)
        query = dict(pairs)
        if self.next_replies:
            return self.next_replies.pop(0)
        if (token := query.get("token")) not in self.billed:
            return Reply(f"Invalid token: {token}", 401)
        if (path, query) == ("/account", {"token": token, "product": "crawling-api"}):
            return Reply('{"totalSuccess": 0, "totalFailed": 0, "totalDue": 0}')
        if query.keys() & _JS_PARAMETERS and token != JS_TOKEN:
            return self._mistake(target, 403)
        is_known = path == "/" and query.keys() <= _PARAMETERS | _JS_PARAMETERS
        is_encoded = "url=http%3A%2F%2F" in text and len(pairs) == len(query)
        if not (is_known and is_encoded) or {"Authorization", "Cookie"} & set(headers):
            return self._mistake(target, 422)
        if not self._slots.acquire(blocking=False):
            return Reply("", 429, {"Retry-After": "1"})
        try:
            self.requests.append((token, query["url"]))
            return self._crawl(token, query["url"])
        finally:
            self._slots.release()

    def _mistake(self, target, status):
        self.mistakes.append(target)
        return Reply("", status)

    def _crawl(self, token, url):
        statuses = []
        while len(statuses) < 10:
            if urlsplit(url).hostname != "127.0.0.1":
                return self._mistake(url, 422)
            try:
                status, headers, body = _get(url, "crawlbase" if token == TOKEN else "crawlbase-js")
            except OSError:
                return Reply("Sorry.", 520, {self.verdict_header: 521})
            statuses.append(status)
            if "Location" not in headers:
                break
            url = urljoin(url, headers["Location"])
        with self._lock:
            self.billed[token] += status in _BILLED
        is_missing = status in (404, 410, 451)
        verdict = status if status >= 500 or (is_missing and self.missing_is_a_verdict) else 200
        told = {
            self.verdict_header: verdict,
            "original_status": statuses[0]
            if self.tells_first_status and verdict == 200 and not is_missing
            else status,
            "url": url,
            "Content-Type": "text/html; charset=utf-8",
        }
        if self.passes_headers:
            told |= {k: headers[k] for k in ("Content-Type", "X-Robots-Tag") if k in headers}
        return Reply(body, status if self.mirrors_status else 200, told)


def _get(url, way):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    try:
        path = f"{parts.path}?{parts.query}" if parts.query else parts.path
        connection.request("GET", path, headers={"X-Stand-In": way})
        response = connection.getresponse()
        return response.status, response.headers, response.read()
    finally:
        connection.close()
