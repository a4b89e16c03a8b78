"""A corpus for tests: either store, a clock, an index that can misbehave, and crashes on demand."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from io import BytesIO
from uuid import uuid4

from shared.corpus.document import read_sidecar
from shared.corpus.manifest import load_manifest
from shared.errors import Busy
from shared.fetch.brightdata.account import Account
from shared.fetch.registry import Accounts
from shared.index.ingestion import Ingestion
from shared.index.knowledge_base import Job, Listed
from shared.run.on_landed import normalize_landed
from shared.run.request import Request
from shared.run.services import Services
from shared.run.workflow import run_here
from shared.site.settings import Config, Site
from shared.store.keys import RunKeys, new_run_id
from tests.standins.website import html

BASE = "https://example.com"


def page(path, text=None, title=None, **fields):
    """A record of a good page."""
    body = html(title or f"Page {path}", text or f"Everything that there is to say of {path}.")
    return {"input": {"url": BASE + path}, "url": BASE + path, "page_html": body, **fields}


def error(path, code):
    return {"input": {"url": BASE + path}, "error": "It went wrong.", "error_code": code}


def pages(count, first=0):
    return [page(f"/p{number}") for number in range(first, count)]


def ndjson(records):
    lines = (each if isinstance(each, str) else json.dumps(each) for each in records)
    return "".join(f"{line}\n" for line in lines).encode()


class Killed(BaseException):
    """The process dies, so no handler of ordinary errors runs."""


class WatchedStore:
    """Notes every write, can die at one, and can call the normalizer as S3 does."""

    parallelism = 1

    def __init__(self, store):
        self.store, self.writes = store, []
        self.die_at, self.die_after_writing = None, False
        self.on_landed = None

    def __getattr__(self, name):
        return getattr(self.store, name)

    def put(self, key, data, **condition):
        return self._write(key, lambda: self.store.put(key, data, **condition))

    def upload(self, key, file):
        self._write(key, lambda: self.store.upload(key, file))

    def delete(self, keys):
        for key in keys:
            self._write(key, lambda key=key: self.store.delete([key]))

    def delete_if(self, key, etag):
        self._write(key, lambda: self.store.delete_if(key, etag))

    def _write(self, key, write):
        dying = self.die_at == len(self.writes)
        self.writes.append(key)
        if not dying or self.die_after_writing:
            result = write()
        if dying:
            raise Killed(key)
        if self.on_landed and key.startswith("landing/"):
            self.on_landed(key)
        return result


class MemoryIndex:
    """Like Bedrock, a job takes in every site's files as they are at that moment."""

    lag_seconds = 0

    def __init__(self, store):
        self.store, self.name = store, "first"
        self.held, self.jobs = {}, {}
        self.busy_for, self.result, self.drops = 0, Job("complete"), set()

    def identity(self):
        return self.name

    def start_job(self, site, token):
        if self.busy_for:
            self.busy_for -= 1
            raise Busy("another job is running")
        if token not in self.jobs and self.result.status == "complete":
            self.held = {
                k: self.store.get(k) for k in self.store.keys("docs/") if k not in self.drops
            }
        self.jobs.setdefault(token, self.result)
        return token

    def job(self, job_id):
        return self.jobs[job_id]

    def list_page(self, cursor):
        return self.look_up(self.held), ""

    def look_up(self, keys):
        return {key: Listed("indexed") for key in keys if key in self.held and key.endswith(".md")}


class Corpus:
    def __init__(self, store, index=None):
        self.store = WatchedStore(store)
        self.index = index or MemoryIndex(store)
        self.now = datetime(2027, 1, 4, 3, tzinfo=UTC)
        self.sites, self.budget_usd = {}, 50
        self.services = Services(
            self.store,
            config=lambda: Config(sites=self.sites, monthly_budget_usd=self.budget_usd),
            index=self.index,
            consumers=[index or Ingestion(self.store, self.index)],
            poll_seconds=0.0001,
            now=lambda: self.now,
        )

    def configure(self, name="site", **settings):
        self.sites[name] = Site(name=name, **{"rate": 10_000, **settings})

    def use_brightdata(self, stand_in, zone=""):
        account = Account(lambda: stand_in.token, zone, api_url=stand_in.url)
        self.services = replace(self.services, accounts=Accounts(account))

    def normalize_on_landing(self):
        self.store.on_landed = self.deliver_event

    def deliver_event(self, key):
        return normalize_landed(self.services, key)

    def run(self, action="crawl", site="site", *, days_later=1, **options):
        self.now += timedelta(days=days_later)
        self.store.writes.clear()
        return run_here(self.services, Request(site=site, action=action, **options))

    def ingest(self, *files, site="site", **options):
        run_id = new_run_id(self.now + timedelta(days=1), uuid4().hex)
        for number, records in enumerate(files):
            key = f"{RunKeys(site, run_id).wave_landing(0)}{number}.jsonl"
            self.store.store.upload(key, BytesIO(ndjson(records)))
        return self.run("ingest", site, run_id=run_id, **options)

    def drop_loose(self, name, records, *, event=True):
        key = f"landing/site/{name}"
        self.store.store.put(key, ndjson(records))
        return self.deliver_event(key) if event else None

    def files(self, prefix="docs/"):
        return {key: self.store.get(key) for key in self.store.keys(prefix)}

    def texts(self, site="site"):
        """Map each document's path to its text."""
        files = self.files(f"docs/{site}/")
        sidecars = {key: read_sidecar(files.get(f"{key}.metadata.json", b"")) for key in files}
        return {
            "/" + sidecar["source_url"].split("/", 3)[3]: files[key].decode()
            for key, sidecar in sidecars.items()
            if sidecar
        }

    def entry(self, url, site="site"):
        return load_manifest(self.store, site).entries.get(url if "://" in url else BASE + url)

    @property
    def document_writes(self):
        return [key for key in self.store.writes if key.startswith("docs/")]

    @property
    def is_indexed(self):
        return self.index.held == self.files()

    def lose(self, prefix):
        self.store.store.delete(list(self.store.keys(prefix)))

    def checkpoint(self):
        """Return a function that puts the corpus, its index and the clock back as they are now."""
        saved = {p: self.files(p) for p in ("docs/", "landing/", "state/sites/")}
        now, held = self.now, dict(self.index.held)

        def restore():
            for prefix, files in saved.items():
                found = self.files(prefix)
                self.store.store.delete([key for key in found if key not in files])
                for key, data in files.items():
                    if found.get(key) != data:
                        self.store.store.put(key, data)
            self.now, self.index.held = now, dict(held)

        return restore
