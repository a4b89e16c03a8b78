"""A local corpus with a past, for the commands that only read one."""

import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from io import StringIO

from shared.run.request import Request
from shared.run.workflow import run_here
from shared.store.folder import FolderStore
from shared.store.keys import RunKeys, new_run_id
from sitekb.cli import main
from sitekb.options import connect
from tests.cli.result import Result
from tests.standins.website import html

BASE = "https://example.com"
NAMES = ("otters", "badgers", "herons", "voles", "newts", "stoats", "toads", "eels")


def page(name, *paragraphs, title=None):
    return {"url": f"{BASE}/{name}", "page_html": html(title or name.title(), *paragraphs)}


def failure(name, code="crawl_error", error="timed out"):
    return {"input": {"url": f"{BASE}/{name}"}, "error_code": code, "error": error}


def gone(name):
    return failure(name, "dead_page", "HTTP 404")


def pages(**instead):
    """A record for each of NAMES, with these in their place or beside them."""
    return list(({name: page(name) for name in NAMES} | instead).values())


class History:
    def __init__(self, folder):
        self.data, self.config = folder / "data", folder / "settings.toml"
        self.store = FolderStore(self.data)

    def cli(self, *argv):
        out, err = StringIO(), StringIO()
        config = ["--config", self.config] if self.config.exists() else []
        with redirect_stdout(out), redirect_stderr(err):
            code = main([str(word) for word in (*argv, "--data", self.data, *config)])
        return Result(code, out.getvalue(), err.getvalue())

    def run(self, days_ago=0, records=None, site="river", **request):
        """Ingest `records`, or make any other request, as if that many days ago."""
        now = datetime.now(UTC) - timedelta(days=days_ago)
        run_id = new_run_id(now, "0000")
        if records is not None:
            lines = "\n".join(map(json.dumps, records)).encode()
            self.store.put(f"{RunKeys(site, run_id).wave_landing(0)}1/crawl.jsonl", lines)
            request["action"] = "ingest"
        services = connect(self.config if self.config.exists() else None, self.data)
        request = Request(site=site, run_id=run_id, **request)
        return run_here(replace(services, now=lambda: now), request)

    def ingest(self, records, days_ago=0, site="river"):
        return self.run(days_ago, records, site)

    def files(self):
        return {path: path.read_bytes() for path in self.data.rglob("*") if path.is_file()}
