"""Wrote format_1.tar.gz. It runs only in a checkout of 05be5bc, whose modules it imports:

PYTHONPATH=. python write_format_1.py format_1.tar.gz
"""

import json
import sys
import tarfile
import tempfile
from contextlib import chdir, redirect_stdout, suppress
from dataclasses import replace
from io import StringIO
from pathlib import Path
from unittest import mock

from shared.corpus.folder import FolderStore
from shared.fetch.reply import Reply as Answer
from shared.fetch.web import Web
from shared.steps import workflow
from shared.steps.request import Request
from urllib3 import HTTPHeaderDict

from shared.corpus.pause import pause
from shared.index.base import Query
from shared.index.keyword import KeywordIndex
from sitekb.cli import main
from tests.standins.brightdata import BrightDataStandIn
from tests.standins.corpus import Corpus, Killed, page, pages
from tests.standins.website import Website, flat, html

SHOP = "http://127.0.0.1:9"
TEXTS = {f"/{name}": (200, {}, html(name)) for name in ("a", "b", "gone", "blocked", "login")}
FIRST = TEXTS | {
    "/robots.txt": (200, {}, "User-agent: *\nDisallow: /private"),
    "/copy": TEXTS["/a"],
    "/moved": (301, {"Location": "/b"}, ""),
    "/hidden": (200, {}, html("Hidden", head='<meta name="robots" content="noindex">')),
    "/file": (200, {"Content-Type": "application/pdf"}, "%PDF"),
}
FIRST["/"] = (
    200,
    {},
    html("Shop", links=[*list(FIRST)[:5], *list(FIRST)[6:], "/private", "/x.png"]),
)
SECOND = FIRST | {
    "/b": (200, {}, html("b", "Kettles now cost twelve pounds.")),
    "/gone": (404, {}, ""),
    "/blocked": (403, {}, ""),
    "/login": (200, {}, "<title>Just a moment...</title>Enable JavaScript and cookies to continue"),
}


def crawl_shop(corpus, site):
    def send(_, url, *__):
        status, headers, body = site.get(url.removeprefix(SHOP), (404, {}, ""))
        return Answer(
            url, status, HTTPHeaderDict({"Content-Type": "text/html"} | headers), body.encode()
        )

    with mock.patch.object(Web, "_send", send):
        corpus.run(site="shop")


def write(folder, index):
    store = FolderStore(folder)
    corpus = Corpus(store, index and index(store))
    corpus.index.name = "bedrock:KB/SOURCE"
    corpus.configure("shop", seeds=[SHOP])
    crawl_shop(corpus, FIRST)
    crawl_shop(corpus, SECOND)
    if index:
        corpus.index.search(Query("kettles"))

    for count in (10, 2, 2):
        corpus.ingest(pages(count), site="held")
    corpus.ingest(pages(2), site="paused")
    pause(store, "paused", "by hand")
    corpus.ingest(pages(2), site="site")
    corpus.drop_loose("extra.jsonl", [page("/extra")])

    corpus.ingest(pages(2), site="owed")
    with mock.patch.object(corpus.index, "start_job", side_effect=workflow.SitekbError("No.")):
        corpus.ingest(pages(3), site="owed")

    with Website(flat(2)) as web, BrightDataStandIn() as vendor:
        corpus.use_brightdata(vendor)
        corpus.configure("paid", seeds=[web.url], fetcher="crawl-api")
        corpus.run(site="paid")
        # A run that is waiting for its snapshot, and one that has committed and not synced.
        execution = workflow.Execution(Request(site="paid"), "execution", corpus.now)
        workflow.advance(replace(corpus.services, hosted=True), execution)
    with mock.patch.object(corpus.index, "job", side_effect=Killed), suppress(Killed):
        corpus.ingest(pages(2), site="syncing")

    if index:
        seen = {}
        for site in store.folders("state/sites/"):
            with redirect_stdout(StringIO()) as out:
                main(["status", site, "--json", "--data", str(folder)])
            seen[site] = json.loads(out.getvalue())["sites"][0]
        (folder.parent / "status.json").write_text(json.dumps(seen, indent=1))
    (folder.parent / "shop.json").write_text(json.dumps(SECOND))


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


with (
    tarfile.open(sys.argv[1], "w:gz") as archive,
    tempfile.TemporaryDirectory() as scratch,
    chdir(scratch),
):
    write(Path("local"), KeywordIndex)
    write(Path("stack"), None)
    archive.add(".", filter=anonymous)
