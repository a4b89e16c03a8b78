"""Crawl recorded blogs, wikis, shops and forums twice, and score what was fetched and stored.

    python -m benchmarks.platforms FOLDER... [--site NAME] [--keep FOLDER]

`benchmarks.platform_sites` writes such folders. docs/platforms.md defines the figures.
"""

import argparse
import gzip
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from benchmarks.cleaning_score import read_markdown, words_kept
from shared.corpus.document import read_sidecar

ROOT = Path(__file__).parents[1]
TRUTH = ".truth.ndjson.gz"
NOT_A_PAGE = re.compile(r"robots\.txt|llms\.txt|.*sitemap.*\.(xml|xml\.gz|txt)")
UNRECORDED = {"status": 404, "headers": {"content-type": "text/html"}, "body": "Not found"}


class Run(NamedTuple):
    fetches: int
    files: dict[Path, int]  # when each file under docs/ was written


class Figures(NamedTuple):
    real_pages_found: float
    junk_documents: float
    first_run_fetches: float
    second_run_fetches: float
    content_kept: float
    precision: float
    rewritten: float


def read_lines(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def request_key(url: str) -> tuple:
    """What a server tells apart: neither escapes nor the order of parameters."""
    parts = urlsplit(url)
    return unquote(parts.path), *sorted(parse_qsl(parts.query, keep_blank_values=True))


def page_key(url: str) -> tuple:
    """A document may also name its page without the last slash or `index.html`."""
    path, *parameters = request_key(url)
    return re.sub(r"/(index\.html?)?$", "", path), *parameters


class Replay(ThreadingHTTPServer):
    """Serves a recording as if it had been made at this server's address, and counts fetches."""

    request_queue_size = 128

    def __init__(self, answers: list[dict], recorded_origin: str) -> None:
        super().__init__(("127.0.0.1", 0), ReplayHandler)
        self.answers = {request_key(answer["path"]): answer for answer in answers}
        self.recorded_origin = recorded_origin
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.fetched: list[str] = []

    def relocate(self, text: str) -> str:
        return text.replace(self.recorded_origin, self.origin)


class ReplayHandler(BaseHTTPRequestHandler):
    server: Replay

    def send_head(self) -> bytes:
        answer = self.server.answers.get(request_key(self.path), UNRECORDED)
        body = self.server.relocate(answer["body"]).encode()
        self.send_response_only(answer["status"])
        for name, value in (answer["headers"] | {"content-length": str(len(body))}).items():
            self.send_header(name, self.server.relocate(value))
        self.end_headers()
        return body

    def do_HEAD(self) -> None:
        self.send_head()

    def do_GET(self) -> None:
        if not NOT_A_PAGE.fullmatch(urlsplit(self.path).path.rpartition("/")[2]):
            self.server.fetched.append(self.path)
        self.wfile.write(self.send_head())


@contextmanager
def replay(answers: list[dict], recorded_origin: str) -> Iterator[Replay]:
    with Replay(answers, recorded_origin) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield server
        finally:
            server.shutdown()


def crawl(server: Replay, data: Path) -> Run:
    """Run this checkout's sitekb from the data folder, where there is no sites.toml to find."""
    server.fetched.clear()
    command = ["sitekb", "run", f"{server.origin}/", "--rate", "500", "--data", str(data)]
    env = os.environ | {"PYTHONPATH": str(ROOT), "no_proxy": "127.0.0.1"}
    done = subprocess.run(
        [sys.executable, "-m", *command], cwd=data, env=env, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"sitekb failed on {data.name}:\n{done.stdout}{done.stderr}")
    files = (path for path in (data / "docs").rglob("*") if path.is_file())
    return Run(len(server.fetched), {path: path.stat().st_mtime_ns for path in files})


def read_documents(data: Path) -> list[tuple[str, str]]:
    """Return each document's address and Markdown."""
    return [
        (sidecar["source_url"], path.read_text("utf-8"))
        for path in sorted((data / "docs").rglob("*.md"))
        if (sidecar := read_sidecar(Path(f"{path}.metadata.json").read_bytes()))
    ]


def words_of(markdown: str) -> list[str]:
    """Two links that touch are two words in the file, though they would render as one."""
    return read_markdown(markdown.replace(")[", ") [")).words


def score(truth: list[dict], documents: list[tuple[str, str]], first: Run, second: Run) -> Figures:
    stored = {page_key(url): markdown for url, markdown in documents}
    real = [page for page in truth if not page.get("optional")]
    optional = {page_key(page["path"]) for page in truth if page.get("optional")}
    content_kept, precision = [], []
    for page in real:
        if keys := [
            key for key in map(page_key, [page["path"], *page["aliases"]]) if key in stored
        ]:
            wanted = words_of(page["markdown"])
            written = words_of(stored[keys[0]])
            kept = words_kept(wanted, written)
            content_kept.append(kept / len(wanted))
            precision.append(kept / max(len(written), 1))
    found = len(content_kept)
    junk = len(documents) - found - len(optional & stored.keys())
    return Figures(
        real_pages_found=found / len(real),
        junk_documents=junk / max(len(documents), 1),
        first_run_fetches=first.fetches / len(real),
        second_run_fetches=second.fetches / len(real),
        content_kept=fmean(content_kept or [0]),
        precision=fmean(precision or [0]),
        rewritten=len({path for path, _ in first.files.items() ^ second.files.items()}),
    )


def measure(folder: Path, site: str, data: Path) -> Figures:
    data.mkdir(parents=True)
    with replay(read_lines(folder / f"{site}.ndjson.gz"), f"https://{site}.example.com") as server:
        first, second = crawl(server, data), crawl(server, data)
    return score(read_lines(folder / f"{site}{TRUTH}"), read_documents(data), first, second)


def print_row(name: str, figures: Figures) -> None:
    print(f"| {name} | {' | '.join(f'{figure:.3f}' for figure in figures)} |", flush=True)


def report(sites: dict[Path, list[str]], corpora: Path) -> None:
    headings = ["Site", *(name.replace("_", " ").capitalize() for name in Figures._fields)]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for folder, names in sites.items():
        rows = []
        for name in names:
            rows.append(measure(folder, name, corpora / name))
            print_row(name, rows[-1])
        if rows:
            print_row(f"Mean of {folder.name}", Figures(*map(fmean, zip(*rows, strict=True))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--site", action="append", metavar="NAME", help="only this one; repeatable")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the corpora here")
    args = parser.parse_args()
    sites = {}
    for folder in args.folders:
        if not (
            names := sorted(path.name.removesuffix(TRUTH) for path in folder.glob(f"*{TRUTH}"))
        ):
            parser.error(f"{folder} holds no recording: run benchmarks.platform_sites first")
        sites[folder] = [name for name in names if name in (args.site or names)]
    chosen = [name for names in sites.values() for name in names]
    if unknown := set(args.site or []) - set(chosen):
        parser.error(f"no recording of {', '.join(sorted(unknown))}")
    if args.keep and any((args.keep / name).exists() for name in chosen):
        parser.error(f"{args.keep} holds an earlier corpus, which would spoil the first run")
    with tempfile.TemporaryDirectory() as temporary:
        report(sites, (args.keep or Path(temporary)).resolve())


if __name__ == "__main__":
    main()
