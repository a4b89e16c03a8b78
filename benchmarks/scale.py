"""Time, memory and S3 requests at scale, on generated pages.

    python -m benchmarks.scale [--pages 10000 40000 100000] [--file-mb 1024]

Every measurement is a process of its own, so that its peak memory is its own too.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SITEKB = [sys.executable, "-m", "sitekb"]
LINKS_PER_PAGE = 20

_chance = random.Random(0)
WORDS = ["".join(_chance.choices("abcdefghijklmnop", k=_chance.randint(2, 9))) for _ in range(5000)]


def page_html(number: int, pages: int, paragraphs: int = 4) -> str:
    """Return a page that links to its children, so that page 0 leads to every other."""
    chance = random.Random(number)
    first = number * LINKS_PER_PAGE + 1
    menu = "".join(
        f'<a href="/p{n}">{n}</a>' for n in range(first, min(first + LINKS_PER_PAGE, pages))
    )
    text = "".join(f"<p>{' '.join(chance.choices(WORDS, k=60))}.</p>" for _ in range(paragraphs))
    title = " ".join(chance.choices(WORDS, k=3))
    return f"<title>{title} | Site</title><nav>{menu}</nav><main><h1>{title}</h1>{text}</main>"


def record(number: int, pages: int, paragraphs: int = 4) -> str:
    url = f"https://example.com/p{number}"
    return json.dumps({"url": url, "page_html": page_html(number, pages, paragraphs)}) + "\n"


def measure(label: str, command: list[str], pages: int) -> None:
    started = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{label} failed: {' '.join(command)}")
    cpu = usage.ru_utime + usage.ru_stime
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(
        f"{label:<28}{pages:>8,} pages{time.monotonic() - started:>8.1f} s{cpu:>8.1f} CPU s"
        f"{cpu / pages * 1000:>7.2f} CPU ms/page{peak_mb:>6.0f} MB",
        flush=True,
    )


@contextmanager
def serving(pages: int) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            number = self.path.removeprefix("/p")
            body = page_html(int(number), pages).encode() if number.isdigit() else b""
            self.send_response(200 if body else 404)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/p0"
        server.shutdown()


def ingest(folder: Path, pages: int) -> None:
    command = [*SITEKB, "ingest", f"{folder}/crawl.jsonl", "--site", "big", "--data", str(folder)]
    for label, edits in (("first", False), ("unchanged", False), ("a fifth changed", True)):
        with (folder / "crawl.jsonl").open("w") as file:
            file.writelines(record(n, pages, 4 + (edits and n % 5 == 0)) for n in range(pages))
        measure(f"ingest, {label}", command, pages)
    measure("report", [*SITEKB, "report", "--output", "-", "--data", str(folder)], pages)


def crawl(folder: Path, pages: int) -> None:
    with serving(pages) as seed:
        settings = f'seeds = ["{seed}"]\nscope = "host"\nrate = 100000\nmax_pages = {pages}'
        (folder / "sites.toml").write_text(f"[sites.big]\n{settings}")
        command = [*SITEKB, "run", "big", "--config", f"{folder}/sites.toml", "--data", str(folder)]
        measure("run, first", command, pages)
        measure("run, unchanged", command, pages)


def normalize(folder: Path, file_mb: int) -> None:
    key = "landing/big/one.jsonl"
    (folder / key).parent.mkdir(parents=True)
    pages = 0
    with (folder / key).open("w") as file:
        while file.tell() < file_mb * 2**20:
            file.write(record(pages := pages + 1, 0, paragraphs=50))
    (folder / "event.json").write_text(json.dumps({"Records": [{"s3": {"object": {"key": key}}}]}))
    command = [*SITEKB, "invoke", "normalize", f"{folder}/event.json", "--data", str(folder)]
    measure(f"normalizer, {file_mb:,} MB file", command, pages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, nargs="*", default=[10_000, 40_000, 100_000])
    parser.add_argument("--file-mb", type=int, default=1024)
    options = parser.parse_args()
    jobs: list[tuple[Callable[[Path, int], None], int]] = [
        (job, pages) for job in (ingest, crawl) for pages in options.pages
    ]
    for job, size in [*jobs, (normalize, options.file_mb)]:
        with tempfile.TemporaryDirectory() as folder:
            job(Path(folder), size)
    subprocess.run([sys.executable, "-m", "benchmarks.s3_requests"], check=True)


if __name__ == "__main__":
    main()
