"""Crawl a folder of HTML from its front page three ways, and check that they agree.

    python -m benchmarks.three_ways /usr/share/doc/python3.11/html

The ways are the direct fetcher, the Bright Data stand-in, and the real state machine on moto.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from shared.store.folder import FolderStore
from tests.stack.rig import TOKEN, Stack
from tests.standins.brightdata import BrightDataStandIn

Files = dict[str, bytes | None]


class _QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


class _Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.targets: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            self.targets.append(dict(attrs).get("href") or "")


def reachable(root: Path) -> set[str]:
    """Follow links through the files themselves, sharing no code with sitekb."""
    found, queue = set(), ["/index.html"]
    while queue:
        if (path := queue.pop()) in found or not (root / path[1:]).is_file():
            continue
        found.add(path)
        anchors = _Anchors()
        anchors.feed((root / path[1:]).read_text("utf-8"))
        links = (urlsplit(urljoin(path, target)) for target in anchors.targets)
        queue += [unquote(to.path) for to in links if not to.netloc and to.path.endswith(".html")]
    return found


def check(way: str, sitekb: Callable[..., Any], files: Callable[[], Files], url: str) -> Files:
    _, root = sys.argv
    first = sitekb("run", url, "--rate", "500")
    written = files()
    second = sitekb("run", url, "--rate", "500")
    sidecars = (json.loads(data or "") for key, data in written.items() if key.endswith(".json"))
    stored = {each["metadataAttributes"]["source_url"].removeprefix(url) for each in sidecars}
    stored = {path + "index.html" * path.endswith("/") for path in stored}
    print(
        f"{way}: {first['added']} documents, missing {sorted(reachable(Path(root)) - stored)}; "
        f"second run {second['unchanged']} unchanged, sync {second['sync']}, "
        f"same bytes {files() == written}",
        flush=True,
    )
    return written


def locally(way: str, url: str, environ: dict[str, str], *fetcher: str) -> Files:
    with tempfile.TemporaryDirectory() as data:
        store = FolderStore(Path(data))

        def sitekb(*arguments: str) -> Any:
            command = [sys.executable, "-m", "sitekb", *arguments, *fetcher, "--json"]
            run = subprocess.run(
                [*command, "--data", data],
                env=os.environ | environ,
                capture_output=True,
                check=True,
            )
            return json.loads(run.stdout)

        return check(way, sitekb, lambda: {key: store.get(key) for key in store.keys("docs/")}, url)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietFiles, directory=sys.argv[1]))
    server.socket.listen(64)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"

    corpora = [locally("direct", url, {})]
    with BrightDataStandIn() as vendor:
        environ = vendor.environ | {"SITEKB_POLL_SECONDS": "0.1"}
        corpora.append(locally("Crawl API", url, environ, "--fetcher", "crawl-api"))
    with Stack(Seeds=url, CustomerId="hl_1a2b3c4d") as stack:
        stack.cli("token", stdin=TOKEN)
        documents = partial(stack.objects, "docs/")
        corpora.append(
            check("state machine", lambda *a: stack.cli(*a, "--json").json, documents, url)
        )
    print(f"The three corpora are byte for byte the same: {corpora[0] == corpora[1] == corpora[2]}")


if __name__ == "__main__":
    main()
