"""Keyword and hybrid search, measured on golden sets.

    python -m benchmarks.search PAGES.ndjson.gz:GOLDEN.json... [--keep FOLDER] [--passages 100000]

With --passages, the first delivery's documents are also copied until they have that many, to
measure time and memory. The copies get random vectors, since a search costs the same with any.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, median, stdev

import numpy as np

from shared.corpus.change_feed import SyncJob
from shared.corpus.document import lay_out
from shared.corpus.lookup import Lookup
from shared.index.base import Index, Query
from shared.index.evaluate import evaluate
from shared.index.pages import read_page
from shared.index.vectors import Vectors
from shared.models.embedder import Embedder
from shared.runtime.local import local_services
from shared.site.config import load_golden
from shared.site.embedding import Embedding
from shared.site.settings import Question
from shared.store.folder import FolderStore
from shared.store.keys import SIDECAR_SUFFIX, SiteKeys, is_document_key

SITEKB = [sys.executable, "-m", "sitekb"]
KINDS = ("keyword", "hybrid")
# Run in a small process of its own, since a child's peak memory starts from its parent's.
USAGE_OF = """
import os, subprocess, sys
usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)[2]
print([usage.ru_utime + usage.ru_stime, usage.ru_maxrss])
"""
COLUMNS = "Set", "Search", "hit@1", "hit@5", "MRR@5", "Let through", "Turned away", "Warm query"


def settings(folder: Path, kind: str) -> Path:
    path = folder / f"{kind}.toml"
    path.write_text(f'search = "{kind}"\n')
    return path


def warm_ms(index: Index, questions: tuple[Question, ...]) -> float:
    """Return the median time of a query, in a process that has already made one."""
    times = []
    for question in questions:
        began = time.perf_counter()
        index.search(Query(question.question))
        times.append(time.perf_counter() - began)
    return 1000 * median(times[1:])


def score(folder: Path, name: str, questions: tuple[Question, ...]) -> None:
    answerable, ranks = [each for each in questions if each.expect], {}
    for kind in KINDS:
        services = local_services(folder / name, settings(folder, kind))
        index, resolve = services.index, Lookup(services.store).resolve
        ranks[kind] = [evaluate(index, [each], k=5, resolve=resolve).mrr for each in answerable]
        result = evaluate(index, questions, k=5, resolve=resolve)
        errors, answered = result.floor_errors, result.answerable - len(result.misses)
        print_row(
            name,
            kind,
            *(
                f"{x:.2f}"
                for x in (fmean(r == 1 for r in ranks[kind]), result.hit_rate, result.mrr)
            ),
            f"{errors.unanswerable_let_through} of {result.unanswerable}" if errors else "",
            f"{errors.answered_turned_away} of {answered}" if errors else "",
            f"{warm_ms(index, questions):.0f} ms",
        )
    gains = [after - before for before, after in zip(*ranks.values(), strict=True)]
    margin = 1.96 * stdev(gains) / len(gains) ** 0.5
    print_row(name, "paired gain", "", "", f"{fmean(gains):+.2f} ± {margin:.2f}", "", "", "")


def multiply(source: FolderStore, target: FolderStore, passages: int) -> None:
    pages = [read_page(source, key) for key in source.keys("docs/") if is_document_key(key)]
    wanted = {}
    while passages > 0:
        page, url = pages[len(wanted) % len(pages)], f"https://example.com/{len(wanted)}"
        text, title = source.get(page.key).decode(), f"{page.title} {len(wanted)}"
        files = lay_out(text, url=url, title=title, section="a", date=1, attributes={"site": "a"})
        key = SiteKeys("a").document(url)
        target.put(key + SIDECAR_SUFFIX, files.sidecar)
        target.put(key, files.document)
        wanted[key], passages = files.version_name(), passages - len(page.passages)

    embedder, chance = Embedder(Embedding()), np.random.default_rng(0)
    width = len(embedder.model.embed_query(""))
    embedder.model.embed_passage = lambda text: chance.normal(size=width) / width**0.5
    while Vectors(target, embedder).apply("a", wanted, SyncJob(token=""), "").unfinished:
        pass


def measure_scale(folder: Path, questions: tuple[Question, ...]) -> None:
    for kind in KINDS:
        data, config = folder / "scale", settings(folder, kind)
        warm = warm_ms(local_services(data, config).index, questions[:21])
        command = [*SITEKB, "search", questions[0].question, "--data", data, "--config", config]
        seconds, kilobytes = json.loads(
            subprocess.check_output([sys.executable, "-c", USAGE_OF, *command])
        )
        print(
            f"{kind}: a warm query {warm:.0f} ms; the command {seconds:.1f} s, {kilobytes >> 10} MB"
        )
    for name in ("index", "vectors"):
        print(f"{name}.sqlite: {(folder / f'scale/state/{name}.sqlite').stat().st_size >> 20} MB")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", metavar="PAGES:GOLDEN")
    parser.add_argument("--keep", type=Path, help="keep the corpora, so that a rerun is quick")
    parser.add_argument("--passages", type=int)
    arguments = parser.parse_args()
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    sets = [[Path(path) for path in each.split(":")] for each in arguments.sets]
    names = [pages.name.partition(".")[0] for pages, _ in sets]
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        print_row(*COLUMNS)
        for name, (pages, golden) in zip(names, sets, strict=True):
            options = (
                "--site",
                name,
                "--data",
                folder / name,
                "--config",
                settings(folder, "hybrid"),
            )
            subprocess.run([*SITEKB, "ingest", pages, *options], check=True, capture_output=True)
            score(folder, name, load_golden(golden))
        if arguments.passages:
            multiply(
                FolderStore(folder / names[0]), FolderStore(folder / "scale"), arguments.passages
            )
            measure_scale(folder, load_golden(sets[0][1]))


if __name__ == "__main__":
    main()
