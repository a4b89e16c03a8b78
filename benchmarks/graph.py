"""CPU time to read a graph from a store, at several sizes. A scripted model states the facts.

python -m benchmarks.graph [--facts 25000 50000 100000]
"""

import argparse
import json
import re
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from shared.graph.read import read_graph
from shared.models.base import Ending, Prompt, Reply
from shared.run.request import Request
from shared.run.workflow import run_here
from shared.runtime.local import local_services
from shared.site.graph import GraphSettings
from shared.site.settings import Config, Site
from shared.store.keys import RunKeys, new_run_id

FACTS_PER_PAGE = 100


class ScriptedModel:
    name, parallelism, safe_message_chars = "scripted", 4, 10_000

    def reply(self, prompt: Prompt) -> Reply:
        said = {"subject": "Acme", "subject_label": "Company", "relation": "INTEGRATES_WITH"}
        found = re.finditer(r"We connect to (\w+)\.", json.loads(prompt.message)["text"])
        facts = [
            said | {"object": m[1], "object_label": "Integration", "quote": m[0]} for m in found
        ]
        return Reply(json.dumps({"facts": facts}), Ending.COMPLETE)


def record(page: int) -> dict[str, str]:
    tools = range(page * FACTS_PER_PAGE, (page + 1) * FACTS_PER_PAGE)
    lines = "".join(f"<p>We connect to Tool{number}. It takes a minute.</p>" for number in tools)
    return {
        "url": f"https://acme.example/{page}",
        "page_html": f"<main><h1>Page {page}</h1>{lines}",
    }


def measure(facts: int, folder: Path) -> str:
    free = GraphSettings(usd_per_million_input_tokens=0.0, usd_per_million_output_tokens=0.0)
    config = Config(graph=free, sites={"acme": Site(name="acme", graph=True)})
    services = replace(
        local_services(folder, None),
        config=lambda: config,
        consumers=(),
        model=lambda name: ScriptedModel(),
        graph_model=ScriptedModel.name,
    )
    run_id = new_run_id(services.now(), "0000")
    records = json.dumps([record(page) for page in range(facts // FACTS_PER_PAGE)])
    services.store.put(f"{RunKeys('acme', run_id).wave_landing(0)}pages.json", records.encode())

    began = time.process_time()
    run_here(services, Request(site="acme", action="ingest", run_id=run_id))
    extracted = time.process_time()
    graph = read_graph(services.store, config)
    built = time.process_time()
    graph.suggestions()
    suggested = time.process_time()
    return (
        f"{len(graph.edges):>8,} edges: ingest and extract {extracted - began:.1f} s, "
        f"guard and merge {built - extracted:.1f} s, suggest aliases {suggested - built:.1f} s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, nargs="+", default=[25_000, 50_000, 100_000])
    for size in parser.parse_args().facts:
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(size, Path(scratch)), flush=True)
