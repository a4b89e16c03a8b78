"""Score `sitekb ingest` against the known content of real sites, beside Trafilatura.

    python benchmarks/cleaning.py --scorer score.py --trafilatura PYTHON FOLDER... --words FOLDER

A folder holds NAME.ndjson.gz (a delivery) and NAME.truth.ndjson.gz for each of its sites.
"""

import argparse
import compileall
import gzip
import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean

SITEKB = Path(sys.executable).with_name("sitekb")
PEER = Path(__file__).with_name("cleaning_peer.py")
FIGURES = ("content_kept", "chrome_removed", "f1", "code_intact")
WORD_FIGURES = ("recall", "precision", "f1")

# Turns a delivery into documents below a folder; returns where they are and the CPU seconds.
Method = Callable[[Path, Path], tuple[Path, float]]


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def ingest(delivery: Path, work: Path) -> tuple[Path, float]:
    before = children_cpu_seconds()
    command = [SITEKB, "ingest", delivery, "--site", "site", "--data", work / "data", "--json"]
    subprocess.run(command, check=True, capture_output=True)
    return work / "data/docs/site", children_cpu_seconds() - before


def ingest_markdown(delivery: Path, work: Path) -> tuple[Path, float]:
    with gzip.open(delivery, "rt") as lines, (work / "markdown.ndjson").open("w") as out:
        for record in map(json.loads, lines):
            del record["page_html"]
            print(json.dumps(record), file=out)
    return ingest(work / "markdown.ndjson", work)


def as_delivered(delivery: Path, work: Path) -> tuple[Path, float]:
    with gzip.open(delivery, "rt") as lines:
        for number, record in enumerate(map(json.loads, lines)):
            sidecar = {"metadataAttributes": {"source_url": record["url"]}}
            (work / f"{number}.md").write_text(record["markdown"])
            (work / f"{number}.md.metadata.json").write_text(json.dumps(sidecar))
    return work, 0


def trafilatura(python: Path, delivery: Path, work: Path) -> tuple[Path, float]:
    done = subprocess.run([python, PEER, delivery, work], check=True, capture_output=True)
    return work, float(done.stdout)


def measure(method: Method, truth: Path, scorer: list[str]) -> dict[str, float]:
    delivery = truth.with_name(truth.name.replace(".truth", ""))
    with tempfile.TemporaryDirectory() as work:
        documents, seconds = method(delivery, Path(work))
        figures = json.loads(subprocess.check_output([*scorer, truth, delivery, documents]))
    return {**figures, "seconds": seconds}


def report(
    folder: Path, methods: dict[str, Method], scorer: list[str], figures: tuple[str, ...]
) -> None:
    results: dict[str, list[dict[str, float]]] = {name: [] for name in methods}
    # Site by site, so that a busy moment on the machine slows every method alike.
    for truth in sorted(folder.glob("*.truth.ndjson.gz")):
        for name, method in methods.items():
            results[name].append(measure(method, truth, scorer))
            print(truth.name.partition(".")[0], name, results[name][-1], file=sys.stderr)

    seconds = {name: sum(site["seconds"] for site in sites) for name, sites in results.items()}
    print(f"\n| {folder.name} | {' | '.join(figures)} | CPU seconds |")
    print("|---" * (len(figures) + 2) + "|")
    for name, sites in results.items():
        known = [[site[f] for site in sites if site[f] is not None] for f in figures]
        means = [f"{fmean(values):.4f}" if values else "" for values in known]
        print(f"| {name} | {' | '.join(means)} | {seconds[name]:.1f} |")
    if "Trafilatura" in seconds:
        print(f"\nsitekb took 1/{seconds['Trafilatura'] / seconds['sitekb']:.1f} of its CPU time.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*", help="whole sites, with Markdown truth")
    parser.add_argument("--words", type=Path, help="single pages, with plain-text truth")
    parser.add_argument("--scorer", required=True, help="the data's score.py")
    parser.add_argument("--trafilatura", type=Path, help="a Python that has it installed")
    args = parser.parse_args()

    # An installed program has its bytecode, so compiling it is not counted.
    compileall.compile_dir(Path(__file__).parents[1] / "shared", quiet=1)
    compileall.compile_dir(Path(__file__).parents[1] / "sitekb", quiet=1)
    scorer = [sys.executable, args.scorer, "--json"]
    from_html: dict[str, Method] = {"sitekb": ingest}
    if args.trafilatura:
        from_html["Trafilatura"] = partial(trafilatura, args.trafilatura)
    from_markdown = {
        "sitekb, Markdown only": ingest_markdown,
        "Markdown as delivered": as_delivered,
    }
    for folder in args.folders:
        report(folder, {**from_html, **from_markdown}, scorer, FIGURES)
    if args.words:
        report(args.words, from_html, [*scorer, "--words"], WORD_FIGURES)


if __name__ == "__main__":
    main()
