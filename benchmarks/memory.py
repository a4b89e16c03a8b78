"""Whether a default run and the largest allowed inputs fit a small function.

    python -m benchmarks.memory [--mb 512] [--pages 5000] [--only WORD]

Each case is a process whose heap the kernel caps (RLIMIT_DATA, so Linux only). It is told its size
as Lambda tells a function, and first loads the handlers and their boto3 clients. The corpus is a
folder, and there is no index.
"""

import argparse
import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks.scale import page_html
from tests.standins.website import Reply, Website

CLIENTS = ("s3", "sns", "stepfunctions", "secretsmanager", "bedrock-agent", "bedrock-agent-runtime")
# Pages that take the most memory for their size. The emoji makes every character four bytes.
OPENING = "<title>Otters</title><main><h1>Otters 😀</h1><p>Otters hold hands.</p>"
SHAPES = {
    "prose": ("page_html", OPENING, "<p>😀 " + "They eat fish and more. " * 15),
    "paragraphs": ("page_html", OPENING, "<p>a"),
    "table": ("page_html", OPENING + "<table>", "<tr><td>a<td>b"),
    "links": ("page_html", OPENING, "<a href=/a>a</a> "),
    "Markdown": ("markdown", "# Otters 😀\n\n", "😀 " + "They eat fish and more. " * 15 + "\n\n"),
}
RECORD = "landing/big/record"
SITEMAP_ADDRESSES = 200_000  # the most that any run reads


def largest_page(shape: str) -> dict[str, str]:
    from shared.records.memory import too_large_to_clean

    field, opening, unit = SHAPES[shape]
    units = 1000
    for growth in (2, 1.1, 1.01):
        while not too_large_to_clean(opening + unit * int(units * growth)):
            units = int(units * growth)
    return {"url": "https://example.com/", field: opening + unit * units}


def write_record(path: Path, shape: str, form: str) -> None:
    """Write the largest page that is cleaned, in the largest record that is read."""
    from shared.records.formats import MAX_RECORD_BYTES

    row = largest_page(shape)
    room = MAX_RECORD_BYTES - len(json.dumps(row)) - 100
    row |= dict.fromkeys(("html2text", "ld_json"), "😀" + "a" * (room // 2))
    with path.open("w") as file:
        if form == "CSV":
            csv.writer(file).writerows([row, row.values()])
        else:
            json.dump([row] if form == "JSON" else row, file, ensure_ascii=False)


def run_case(folder: Path, seed: str, pages: int) -> str:
    import boto3

    from shared.corpus.manifest import load_manifest
    from shared.run.on_landed import normalize_landed
    from shared.run.request import Request
    from shared.run.services import Services
    from shared.run.workflow import run_here
    from shared.site.settings import Config, Site
    from shared.store.folder import FolderStore

    loaded = [import_module(f"handlers.{name}") for name in ("crawl", "normalize", "reconcile")]
    loaded += map(boto3.Session("dummy", "dummy", region_name="us-east-1").client, CLIENTS)
    site = Site(name="big", seeds=(seed,) if seed else (), rate=100_000, max_pages=pages)
    services = Services(FolderStore(folder), lambda: Config(sites={"big": site}))
    if not seed:
        normalize_landed(services, RECORD)
    run_here(services, Request(site="big", action="crawl" if seed else "sync"))
    manifest = load_manifest(services.store, "big")
    assert manifest
    fates = Counter(
        "stored" if entry.document else str(entry.reason) for entry in manifest.entries.values()
    )
    return "; ".join(f"{count:,} {fate}" for fate, count in fates.most_common(3))


def measure(label: str, mb: int, *arguments: object) -> None:
    cap = partial(resource.setrlimit, resource.RLIMIT_DATA, (mb * 2**20,) * 2)
    command = [sys.executable, "-m", "benchmarks.memory", "--case", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=cap)
    outcome = process.communicate()[0].strip() or "DID NOT FIT"
    print(f"{label:<40}{outcome}", flush=True)


def answer(listed: int, body: Callable[[int], str], request: object) -> object:
    path, host = request.path, f"http://{request.headers['Host']}"
    if path == "/robots.txt":
        files = range(0, listed, 50_000)
        return "".join(f"Sitemap: {host}/sitemap-{first}.xml\n" for first in files)
    if path.startswith("/sitemap-") and (first := path[9:-4]).isdigit():
        numbers = range(int(first), min(int(first) + 50_000, listed))
        urls = (f"<url><loc>{host}/p{n}</loc><lastmod>2026-01-01</lastmod></url>" for n in numbers)
        return f"<urlset>{''.join(urls)}</urlset>"
    number = path.removeprefix("/p") if path != "/" else "0"
    return body(int(number)) if number.isdigit() else Reply("", 404)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mb", type=int, default=512)
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--only", default="", help="the cases whose label has this in it")
    parser.add_argument("--case", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.case:
        outcome = run_case(Path(options.case[0]), options.case[1], int(options.case[2]))
        peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
        print(f"{int(peak) // 1024:>4} MB  {outcome}")
        return
    os.environ["AWS_LAMBDA_FUNCTION_MEMORY_SIZE"] = str(options.mb)
    from shared.fetch.http.client import MAX_PAGE_BYTES  # the limits are set as they are imported

    records = [(shape, "NDJSON") for shape in SHAPES] + [("prose", "JSON"), ("prose", "CSV")]
    for shape, form in records:
        if options.only in (label := f"largest record: {shape}, {form}"):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, RECORD).parent.mkdir(parents=True)
                write_record(Path(folder, RECORD), shape, form)
                measure(label, options.mb, folder, "", 1)

    def usual(number: int) -> str:
        return page_html(number, options.pages, paragraphs=50)

    def huge(number: int) -> str:
        return f"{OPENING}<p>Page {number}. " + "Fish and more. " * (MAX_PAGE_BYTES // 15 - 20)

    crawls = {
        "crawl of the largest pages": (12, 12, huge),
        "default crawl, largest sitemaps": (options.pages, SITEMAP_ADDRESSES, usual),
    }
    for label, (pages, listed, body) in crawls.items():
        if options.only in label:
            with Website({}) as site, tempfile.TemporaryDirectory() as folder:
                site.fallback = partial(answer, listed, body)
                measure(label, options.mb, folder, f"{site.url}/", pages)


if __name__ == "__main__":
    main()
