"""Serve a small site on loopback, crawl it, edit it, crawl again and search. Or crawl a URL."""

import shlex
import shutil
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from sitekb.cli import main
from sitekb.output import say


class _QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def sitekb(why: str, *arguments: str) -> None:
    say(f"\n# {why}", color="cyan")
    say(f"$ sitekb {shlex.join(arguments)}", bold=True)
    if status := main(arguments):
        sys.exit(status)


def crawl(url: str) -> None:
    sitekb("Crawl the site. Ctrl-C stops it, and nothing is harmed.", "run", url)
    say('\nThe documents are in sitekb-data/docs/. Try: .venv/bin/sitekb search "some words"')


def tour(folder: Path) -> None:
    site = Path(
        shutil.copytree(
            Path(__file__).with_name("site"), folder / "site", copy_function=shutil.copy
        )
    )
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietFiles, directory=str(site)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    data = "--data", str(folder / "corpus")
    run = (
        "run",
        f"http://127.0.0.1:{server.server_port}/",
        "--site",
        "kettles",
        "--rate",
        "50",
        *data,
    )

    sitekb("Crawl a small site from its front page.", *run)
    [document] = (folder / "corpus/docs/kettles").glob("care-descaling-*.md")
    say(f"\n# One of its documents, {document.name}:", color="cyan")
    say(document.read_text(encoding="utf-8").rstrip())
    sitekb("Nothing has changed, so nothing is written.", *run)

    page = site / "warranty.html"
    page.write_text(page.read_text("utf-8").replace("two years", "five years"), "utf-8")
    (site / "guide/whistle.html").unlink()
    sitekb("One page is edited, and one deleted. That one keeps its document for now.", *run)
    sitekb("A second run that finds it gone removes it.", *run)
    sitekb("The index has the new text.", "search", "how long is the warranty", *data)


if len(sys.argv) > 1:
    crawl(sys.argv[1])
else:
    with tempfile.TemporaryDirectory(prefix="sitekb-") as scratch:
        tour(Path(scratch))
