"""Score `sitekb ingest` against the true content of real sites, beside Trafilatura.

    python -m benchmarks.cleaning FOLDER [--trafilatura PYTHON]

`benchmarks.cleaning_sites` writes the folder.
"""

import argparse
import compileall
import gzip
import json
import resource
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import turbohtml

from benchmarks.cleaning_score import Scores, average, score_site
from shared.corpus.document import read_sidecar
from shared.urls import identity

ROOT = Path(__file__).parents[1]
# Otherwise the converter leaves many tables as HTML, whose tags would be scored as words.
TABLES_AS_TEXT = turbohtml.Markdown(tables=turbohtml.Markdown.Tables(mode="strip"))

# Cleans a delivery, and returns the Markdown by address and the CPU seconds that it took.
Method = Callable[[Path], tuple[dict[str, str], float]]


def read_field(path: Path, field: str) -> dict[str, str]:
    with gzip.open(path, "rt") as lines:
        return {record["url"]: record[field] for record in map(json.loads, lines)}


def by_identity(texts: dict[str, str]) -> dict[str, str]:
    return {identity(url) or url: text for url, text in texts.items()}


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def ingest(delivery: Path) -> tuple[dict[str, str], float]:
    documents = {}
    with tempfile.TemporaryDirectory() as data:
        command = ["sitekb", "ingest", str(delivery.resolve()), "--site", "site", "--data", data]
        before = children_cpu_seconds()
        subprocess.run([sys.executable, "-m", *command], cwd=ROOT, check=True, capture_output=True)
        seconds = children_cpu_seconds() - before
        for path in Path(data, "docs").rglob("*.md"):
            if sidecar := read_sidecar(Path(f"{path}.metadata.json").read_bytes()):
                documents[sidecar["source_url"]] = path.read_text("utf-8")
    return documents, seconds


def as_markdown_record(url: str, html: str) -> dict[str, str | None]:
    """Convert a whole page, as a crawler that delivers no HTML does."""
    page = turbohtml.parse(html)
    title = page.select_one("title")
    markdown = page.to_markdown(TABLES_AS_TEXT)
    return {"url": url, "markdown": markdown, "page_title": title.text if title else None}


def ingest_markdown(delivery: Path) -> tuple[dict[str, str], float]:
    with tempfile.NamedTemporaryFile("w", suffix=".ndjson") as converted:
        for url, html in read_field(delivery, "page_html").items():
            print(json.dumps(as_markdown_record(url, html)), file=converted, flush=True)
        return ingest(Path(converted.name))


def trafilatura(python: Path, delivery: Path) -> tuple[dict[str, str], float]:
    peer = ROOT / "benchmarks/cleaning_peer.py"
    result = json.loads(subprocess.check_output([python, peer, delivery]))
    return result["documents"], result["cpu_seconds"]


def print_row(site: str, method: str, scores: Scores, seconds: float) -> None:
    figures = " | ".join("" if score is None else f"{score:.3f}" for score in scores)
    print(f"| {site} | {method} | {figures} | {seconds:.1f} |", flush=True)


def report(truth_files: list[Path], methods: dict[str, Method]) -> None:
    print("| Site | Method | Content kept | Boilerplate removed | F1 | Code intact | CPU seconds |")
    print("|---|---|---|---|---|---|---|")
    scores: dict[str, list[Scores]] = defaultdict(list)
    total_seconds: dict[str, float] = defaultdict(float)
    # Site by site, so that a busy moment on the machine slows every method alike.
    for truth_file in truth_files:
        site = truth_file.name.removesuffix(".truth.ndjson.gz")
        delivery = truth_file.with_name(f"{site}.ndjson.gz")
        pages = by_identity(read_field(delivery, "page_html"))
        truths = by_identity(read_field(truth_file, "html"))
        for name, method in methods.items():
            documents, seconds = method(delivery)
            scores[name].append(score_site(pages, truths, by_identity(documents)))
            total_seconds[name] += seconds
            print_row(site, name, scores[name][-1], seconds)
    for name in methods:
        print_row("All", name, average(scores[name]), total_seconds[name])
    if "Trafilatura" in methods:
        ratio = total_seconds["sitekb"] / total_seconds["Trafilatura"]
        print(f"\nsitekb took {ratio:.2f} of Trafilatura's CPU time.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trafilatura", type=Path, metavar="PYTHON", help="one that has it")
    args = parser.parse_args()
    if not (truth_files := sorted(args.folder.glob("*.truth.ndjson.gz"))):
        parser.error(f"{args.folder} holds no site: run benchmarks.cleaning_sites first")

    # An installed program has its bytecode, so compiling it is not counted.
    for package in ("shared", "sitekb"):
        compileall.compile_dir(ROOT / package, quiet=1)
    methods: dict[str, Method] = {"sitekb": ingest, "sitekb, Markdown only": ingest_markdown}
    if args.trafilatura:
        methods["Trafilatura"] = partial(trafilatura, args.trafilatura)
    report(truth_files, methods)


if __name__ == "__main__":
    main()
