import json
from pathlib import Path

import pytest

from shared.graph.read import read_graph
from shared.runtime.local import local_services
from sitekb.cli import main


@pytest.fixture
def sitekb(tmp_path, monkeypatch, capsys):
    """Run commands in an empty folder, whose one site is Acme's."""
    monkeypatch.chdir(tmp_path)
    Path("sites.toml").write_text('[sites.acme]\ngraph = true\ncompany = "Acme"\n')

    def run(*arguments):
        status, (out, run.err) = main([*arguments, "--json"]), capsys.readouterr()
        return status, json.loads(out or "null")

    def ingest(pages, site="acme"):
        """`pages` maps a path to its HTML."""
        rows = [
            {"url": f"https://{site}.example/{p}", "page_html": html} for p, html in pages.items()
        ]
        Path("crawl.json").write_text(json.dumps(rows))
        return run("ingest", "crawl.json", "--site", site)

    def graph():
        services = local_services(Path("sitekb-data"), Path("sites.toml"))
        return read_graph(services.store, services.config())

    def facts():
        found = graph()
        names = {key: node.name for key, node in found.nodes.items()}
        return {f"{names[e.subject]} {e.relation} {names[e.object]}" for e in found.edges}

    run.ingest, run.graph, run.facts = ingest, graph, facts
    return run
