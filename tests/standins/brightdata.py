"""Bright Data on loopback: the Crawl API, Web Unlocker and SERP, as strict as the real ones.

It really fetches what is submitted, from loopback only, and names its route in `X-Stand-In`
(`crawl-api`, `unlocker` or `render`) so that a test site can block or render by it.
"""

import csv
import gzip
import html
import http.client
import io
import json
import random
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, quote, urljoin, urlsplit

from tests.standins.server import LoopbackServer

DATASET_ID = "gd_m6gjtfmeh43we6cqc"
FORMATS = ("json", "ndjson", "jsonl", "csv")
ROUTES = {
    ("POST", "/datasets/v3/trigger"): "trigger",
    ("POST", "/datasets/v3/scrape"): "scrape",
    ("GET", "/datasets/v3/progress/ID"): "progress",
    ("GET", "/datasets/v3/snapshots"): "snapshots",
    ("GET", "/datasets/v3/snapshot/ID"): "download",
    ("GET", "/datasets/v3/snapshot/ID/input"): "input",
    ("GET", "/datasets/v3/snapshot/ID/parts"): "parts",
    ("POST", "/datasets/v3/snapshot/ID/cancel"): "cancel",
    ("POST", "/datasets/v3/deliver/ID"): "deliver",
    ("GET", "/datasets/v3/delivery/ID"): "delivery",
    ("POST", "/request"): "request",
}


@dataclass
class Answer(Exception):
    """A reply, returned or raised. Status 0 hangs up without one."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    id: str
    query: dict
    body: object


@dataclass
class Snapshot:
    inputs: list
    rows: list
    include_errors: bool
    polls_left: int
    unlisted_for: int
    ending: dict | None
    created: float
    canceled: bool = False

    @property
    def status(self):
        if self.canceled:
            return "canceled"
        return "running" if self.polls_left > 0 else (self.ending or {}).get("status", "ready")


class BrightDataStandIn:
    """Set the switches, or call `fail`, at any time. `s3` is a boto3 client to deliver with."""

    def __init__(self, token="stand-in-token", s3=None, role_arn=None, external_id=None):
        self.token, self.s3 = token, s3
        self.role_arn, self.external_id = role_arn, external_id
        self.unlocker_zone, self.serp_zone = "unlocker", "serp"

        self.submitted = []  # every address that the Crawl API took
        self.unlocked = []  # every address that Web Unlocker took
        self.searches = []
        self.billed = 0
        self.calls = []  # the name of each request's route
        self.throttled_at = []
        self.snapshots = {}
        self.deliveries = {}

        self.running_polls = 1  # how often a new snapshot says "running"
        self.ending = (
            None  # in place of "ready", such as {"status": "failed", "error_message": ...}
        )
        self.lose_trigger_replies = 0  # the job starts, and the caller does not hear of it
        self.list_lag = 0  # how many listings miss a new snapshot
        self.building_downloads = 0
        self.cut_downloads = 0
        self.delivery_status = "done"  # "failed", "canceled", or anything else to stall
        self.delivery_id_key = "id"  # or "delivery_id"
        self.lose_delivered_rows = 0  # while the delivery says "done"
        self.stray_objects = True
        self.slow_scrapes = False  # /scrape answers 202 with a snapshot
        self.page_errors = {}  # address -> the error codes of its next fetches
        self.invalid_urls = set()
        self.validation_style = {"line": True, "first_index": 1}
        self.omit_fields = ()  # such as ("page_html",), or ("final_url",) for the older shape
        self.search_results = []
        self.hidden_links = {}  # the token in one of Google's /goto links -> where it leads

        self._faults = {}
        self._lock = threading.Lock()
        self._server = LoopbackServer(_Handler)
        self._server.stand_in = self
        self.url = self._server.url

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    @property
    def environ(self):
        """Set `unlocker_zone` or `serp_zone` to "" first, for an account without that zone."""
        return {
            "BRIGHTDATA_TOKEN": self.token,
            "BRIGHTDATA_API_URL": self.url,
            "BRIGHTDATA_UNLOCKER_ZONE": self.unlocker_zone,
            "BRIGHTDATA_SERP_ZONE": self.serp_zone,
        }

    def fail(self, route, status, body="", headers=None, times=1):
        """Answer the next requests to a route (a value of ROUTES) thus, and do nothing else."""
        self._faults.setdefault(route, []).extend([Answer(status, body, headers or {})] * times)

    def answer(self, method, target, authorization, data):
        parts = urlsplit(target)
        found = re.search(r"/(?:progress|snapshot|delivery?)/([^/]+)", parts.path)
        name = found[1] if found else ""
        route = ROUTES.get((method, parts.path.replace(name, "ID") if name else parts.path))
        with self._lock:
            self.calls.append(route)
            if sum(at > time.monotonic() - 300 for at in self.throttled_at) >= 25:
                return Answer(403, "Your IP is blocked, please contact support")
            if faults := self._faults.get(route):
                if faults[0].status == 429:
                    self.throttled_at.append(time.monotonic())
                return faults.pop(0)
        try:
            self._authorize(authorization)
            _require(route, 404, "Not found")
            call = Call(name, dict(parse_qsl(parts.query)), _parse(data))
            return getattr(self, f"_{route}")(call)
        except Answer as refusal:
            return refusal

    def _authorize(self, header):
        _require(header, 401, "Credentials are missing")
        _require(header.startswith("Bearer "), 401, "Auth method is not supported")
        _require(header == f"Bearer {self.token}", 401, "Invalid credentials")

    def _spend(self, switch):
        """Count a numeric switch down, and say whether it was on."""
        with self._lock:
            left = getattr(self, switch)
            setattr(self, switch, max(0, left - 1))
        return left > 0

    def _trigger(self, call):
        name = self._start(call)
        return (
            Answer(0) if self._spend("lose_trigger_replies") else Answer(200, {"snapshot_id": name})
        )

    def _scrape(self, call):
        name = self._start(call)
        if self.slow_scrapes:
            return Answer(202, {"snapshot_id": name})
        return Answer(200, _encode(_rows(self.snapshots[name]), call.query.get("format", "ndjson")))

    def _start(self, call):
        _check_dataset(call.query)
        _require("type" not in call.query, 400, "Incorrect discovery collector id Available types:")
        known = {"dataset_id", "include_errors", "format", "custom_output_fields"}
        _require(call.query.keys() <= known, 400, {"validation_errors": ["unknown parameter"]})
        inputs = call.body.get("input") if isinstance(call.body, dict) else call.body
        _require(inputs, 400, "No data to trigger")
        for index, given in enumerate(inputs):
            self._validate(index, given)
        created = time.time()
        with ThreadPoolExecutor(4) as pool:
            rows = list(pool.map(self._collect, inputs))
        random.Random(len(rows)).shuffle(rows)
        with self._lock:
            self.submitted += [given["url"] for given in inputs]
            self.billed += len(rows)  # error rows too, as one of Bright Data's FAQs has it
            name = f"sd_{len(self.snapshots) + 1:06}"
            self.snapshots[name] = Snapshot(
                inputs,
                rows,
                include_errors=call.query.get("include_errors") == "true",
                polls_left=self.running_polls,
                unlisted_for=self.list_lag,
                ending=self.ending,
                created=created,
            )
        if fields := call.query.get("custom_output_fields"):
            rows[:] = [{key: row[key] for key in fields.split("|") if key in row} for row in rows]
        return name

    def _validate(self, index, given):
        url = given.get("url", "")
        errors = [
            [key, "This input should not contain it"] for key in given.keys() - {"url", "country"}
        ]
        if not re.match(r"https?://\S+$", url) or url in self.invalid_urls:
            errors.append(["url", "This value should be a valid url"])
        if not re.fullmatch("[A-Z]{2}", given.get("country", "US")):
            errors.append(["country", "This value is not allowed"])
        body = {"error": "Invalid input provided", "code": "validation_error", "type": "validation"}
        body |= {"index": index + self.validation_style["first_index"], "errors": errors}
        body |= {"line": json.dumps(given)} if self.validation_style["line"] else {}
        _require(not errors, 400, body)

    def _collect(self, given):
        url = given["url"]
        row = {"timestamp": _timestamp(time.time()), "input": given}
        if codes := self.page_errors.get(url):
            return row | {"error": "Crawler error", "error_code": codes.pop(0)}
        status, headers, body, final_url = _fetch(url, "crawl-api")
        if status != 200 or len(body) > 16 * 2**20:
            known = {0: "proxy", 200: "page_too_big", 404: "dead_page", 410: "dead_page"}
            code = known.get(status, "blocked" if status in (401, 403, 429) else "crawl_error")
            return row | {"error": f"Crawler error: status {status}", "error_code": code}
        page = body.decode(headers.get_content_charset() or _meta_charset(body), "replace")
        title = re.search(r"<title>([^<]*)", page)
        text = _flatten(page)
        row |= {
            "markdown": text,
            "url": url if urlsplit(url).path else f"{url}/",
            "final_url": final_url,
            "html2text": text,
            "page_html": page,
            "page_title": title and html.unescape(title[1]),
            "country": given.get("country"),
        }
        return {key: value for key, value in row.items() if key not in self.omit_fields}

    def _snapshot(self, call):
        _require(call.id in self.snapshots, 404, "Snapshot does not exist")
        return self.snapshots[call.id]

    def _progress(self, call):
        snapshot = self._snapshot(call)
        body = {"status": snapshot.status, "snapshot_id": call.id, "dataset_id": DATASET_ID}
        if snapshot.status == "running":
            snapshot.polls_left -= 1
            return Answer(200, body | {"running_time": 291})
        if snapshot.canceled:
            return Answer(200, body | {"error_codes": {"aborted_page": len(snapshot.inputs)}})
        if snapshot.ending:
            return Answer(200, body | snapshot.ending)
        codes = Counter(row["error_code"] for row in snapshot.rows if "error_code" in row)
        body |= {"records": len(snapshot.rows) - codes.total(), "errors": codes.total()}
        return Answer(200, body | ({"error_codes": codes} if codes else {}))

    def _snapshots(self, call):
        _check_dataset(call.query)
        limit = int(call.query.get("limit", 1000))
        _require(limit <= 5000, 400, {"validation_errors": ["limit is too large"]})
        listed = []
        for name, snapshot in list(self.snapshots.items()):
            snapshot.unlisted_for -= 1
            created = _timestamp(snapshot.created)
            if snapshot.unlisted_for < 0 and created >= call.query.get("from_date", ""):
                item = {"id": name, "created": created, "status": snapshot.status}
                listed.append(item | {"dataset_id": DATASET_ID, "trigger": {"type": "API"}})
        random.Random(len(listed)).shuffle(listed)
        return Answer(200, listed[:limit])

    def _input(self, call):
        return Answer(200, _encode(self._snapshot(call).inputs, "csv"))

    def _cancel(self, call):
        snapshot = self._snapshot(call)
        _require(snapshot.status == "running", 400, "Snapshot is not running")
        snapshot.canceled = True
        return Answer(200, "OK")

    def _built(self, call):
        snapshot = self._snapshot(call)
        message = "Snapshot is not ready yet, try again in 30s"
        _require(snapshot.status != "running", 202, {"status": "running", "message": message})
        _require(
            not self._spend("building_downloads"), 202, {"status": "building", "message": message}
        )
        _require(not snapshot.canceled, 400, "Snapshot is empty")
        return _batches(_rows(snapshot), call.query.get("batch_size"))

    def _parts(self, call):
        return Answer(200, {"parts": len(self._built(call))})

    def _download(self, call):
        batches, part = self._built(call), int(call.query.get("part", 1))
        _require(1 <= part <= len(batches), 400, {"validation_errors": ["no such part"]})
        body = _encode(batches[part - 1], call.query.get("format", "json"))
        body = gzip.compress(body, 1) if call.query.get("compress") == "true" else body
        return Answer(200, body[: len(body) // 2] if self._spend("cut_downloads") else body)

    def _deliver(self, call):
        snapshot, body = self._snapshot(call), call.body or {}
        _require(snapshot.status == "ready", 400, "Snapshot is not ready")
        _require(options := body.get("deliver"), 400, "Deliver options are missing")
        filename, credentials = options.get("filename", {}), options.get("credentials", {})
        is_valid = (
            body.keys() <= {"deliver", "compress", "batch_size"}
            and options.keys()
            <= {"type", "bucket", "directory", "region", "credentials", "filename"}
            and options.get("type") == "s3"
            and options.get("bucket")
            and credentials.keys() == {"role_arn", "external_id"}
            and all(credentials.values())
            and filename.get("template")
            and filename.get("extension") in ("json", "jsonl", "csv")
        )
        _require(is_valid, 400, {"validation_errors": ["the deliver options are invalid"]})
        _require(rows := _rows(snapshot), 400, "Snapshot is empty")
        batches = _batches(rows[self.lose_delivered_rows :], body.get("batch_size"))
        may_write = (
            self.s3
            and self.role_arn in (None, credentials["role_arn"])
            and self.external_id in (None, credentials["external_id"])
            and options.get("directory", "").startswith("landing/")
        )
        name = f"d_{len(self.deliveries) + 1:06}"
        status = self.delivery_status if may_write else "failed"
        files = self._write(call.id, body, batches) if status == "done" else []
        self.deliveries[name] = {"id": name, "status": status, "delivery_files": files}
        return Answer(200, {self.delivery_id_key: name})

    def _write(self, snapshot_id, request, batches):
        options = request["deliver"]
        stem = options["filename"]["template"].replace("{[snapshot_id]}", snapshot_id)
        extension = options["filename"]["extension"]
        files = {}
        for number, batch in enumerate(batches, 1):
            data, name = _encode(batch, extension), f"{stem}_{number}.{extension}"
            files |= (
                {f"{name}.gz": gzip.compress(data, 1)} if request.get("compress") else {name: data}
            )
        strays = {"brd test+file.txt": b"Test of access."} if self.stray_objects else {}
        for name, data in (strays | files).items():
            key = f"{options['directory']}/{name}"
            self.s3.put_object(Bucket=options["bucket"], Key=key, Body=data)
        return [{"filename": name, "delivery_ts": _timestamp(time.time())} for name in files]

    def _delivery(self, call):
        _require(call.id in self.deliveries, 404, "Delivery does not exist")
        return Answer(200, self.deliveries[call.id])

    def _request(self, call):
        body = call.body or {}
        zone, url = body.get("zone"), body.get("url", "")
        invalid = {"error": "Request validation failed", "error_code": "validation"}
        is_url = re.match(r"https?://\S+$", url) and url not in self.invalid_urls
        _require(is_url, 400, invalid | {"details": ['"url" must be a valid uri']})
        is_valid = (
            zone
            and body.get("format") == "raw"
            and body.get("render", "true") == "true"
            and body.keys() <= {"zone", "url", "format", "method", "country", "render"}
        )
        _require(is_valid, 400, invalid)
        _require(zone in (self.unlocker_zone, self.serp_zone), 400, f'zone "{zone}" not found')
        if zone == self.serp_zone:
            return self._search(dict(parse_qsl(urlsplit(url).query)))
        self.unlocked.append(url)
        if codes := self.page_errors.get(url):
            return _unlocker_failure(codes.pop(0))
        target = self.hidden_links.get(url.removeprefix("https://www.google.com/goto?url="), url)
        route = "render" if "render" in body else "unlocker"
        status, headers, page, final_url = _fetch(target, route)
        if not status:
            return _unlocker_failure("proxy_error")
        with self._lock:
            self.billed += status < 400
        passed = {
            name: headers[name]
            for name in ("Content-Type", "X-Robots-Tag", "Retry-After")
            if name in headers
        }
        passed |= {"x-unblocker-redirected-to": final_url} if final_url != url else {}
        return Answer(200, page, passed | {"x-brd-status-code": status})

    def _search(self, query):
        if not {"hl", "gl"} <= query.keys():
            return _unlocker_failure("captcha")
        self.searches.append(query.get("q"))
        self.billed += 1
        organic = [{"link": link, "rank": n} for n, link in enumerate(self.search_results, 1)]
        body = {"general": {}} | ({"organic": organic} if organic else {})
        return Answer(200, body if "brd_json" in query else "<html>", {"x-brd-status-code": 200})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        authorization = self.headers.get("Authorization")
        answer = self.server.stand_in.answer(self.command, self.path, authorization, data)
        if not answer.status:
            self.close_connection = True
            return
        body = json.dumps(answer.body) if isinstance(answer.body, dict | list) else answer.body
        body = body.encode() if isinstance(body, str) else body
        self.send_response(answer.status)
        for name, value in ({"Content-Length": len(body)} | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def _require(condition, status, body):
    if not condition:
        raise Answer(status, body)


def _parse(data):
    try:
        return json.loads(data) if data else None
    except ValueError:
        raise Answer(400, {"error": "Invalid JSON", "code": "parse_error"}) from None


def _check_dataset(query):
    _require("dataset_id" in query, 404, "Collector not found")
    _require(query["dataset_id"] == DATASET_ID, 404, "dataset does not exist")


def _unlocker_failure(code):
    name = "x-brd-err-code" if code.startswith("client_") else "x-brd-error-code"
    return Answer(200, "", {"x-brd-status-code": 502, "x-brd-error": "Request failed", name: code})


def _rows(snapshot):
    return [row for row in snapshot.rows if snapshot.include_errors or "error" not in row]


def _batches(rows, size):
    if size is None or not rows:
        return [rows]
    _require((size := int(size)) >= 1000, 400, {"validation_errors": ["batch_size is too small"]})
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _encode(rows, form):
    _require(form in FORMATS, 400, {"validation_errors": ["unknown format"]})
    if form == "json":
        return json.dumps(rows, ensure_ascii=False).encode()
    if form != "csv":
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    writer = csv.DictWriter(text := io.StringIO(), sorted({key for row in rows for key in row}))
    writer.writeheader()
    for row in rows:
        writer.writerow({k: json.dumps(v) if isinstance(v, dict) else v for k, v in row.items()})
    return text.getvalue().encode()


def _timestamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def _meta_charset(body):
    found = re.search(rb"<meta[^>]+charset=\W?([\w-]+)", body[:1024], re.I)
    return found[1].decode() if found else "utf-8"


def _flatten(page):
    """A rough `markdown`: the whole page's text, navigation included, and no script run."""
    text = re.sub(r"(?s)<(head|script|style)\b.*?</\1>", "", page)
    text = re.sub(r'<a [^>]*?href="([^"]*)"[^>]*>([^<]*)</a>', r"[\2](\1)", text)
    text = re.sub(r"<h([1-6])[^>]*>", lambda tag: f"\n\n{'#' * int(tag[1])} ", text)
    text = re.sub(r"</(?:p|h[1-6]|li|nav|div)>", "\n\n", text)
    return html.unescape(re.sub(r"<[^>]*>", "", text)).strip()


def _fetch(url, route):
    """Return the status, headers, body and final address. Status 0 is a host out of reach."""
    for _ in range(10):
        parts = urlsplit(url)
        if parts.scheme != "http" or parts.hostname not in ("127.0.0.1", "localhost"):
            break
        connection = http.client.HTTPConnection("127.0.0.1", parts.port, timeout=30)
        try:
            path = parts._replace(scheme="", netloc="", fragment="").geturl() or "/"
            headers = {"Host": parts.netloc, "X-Stand-In": route}
            connection.request("GET", quote(path, safe="%/?=&+:;,@!$'()*[]~|"), headers=headers)
            reply = connection.getresponse()
            body = reply.read()
        except (OSError, http.client.HTTPException):
            break
        finally:
            connection.close()
        if reply.status not in (301, 302, 303, 307, 308):
            return reply.status, reply.headers, body, url
        url = urljoin(url, reply.headers["Location"])
    return 0, {}, b"", url
