import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

INGEST = """
import sys
from sitekb.cli import main
assert main(["ingest", "crawl.json", "--site", "acme"]) == 0
heavy = ("shared.graph", "sitekb.graph", "ladybug", "neo4j")
print([name for name in sys.modules if name.startswith(heavy)])
"""


def test_a_corpus_without_a_graph_imports_and_stores_none_of_it(tmp_path):
    record = {"url": "https://acme.example/", "page_html": "<h1>Acme</h1><p>We make anvils.</p>"}
    (tmp_path / "crawl.json").write_text(json.dumps([record]))
    paths = {"PYTHONPATH": str(Path(__file__).parents[2]), "SITEKB_MODEL": "any"}
    shown = subprocess.check_output([sys.executable, "-c", INGEST], cwd=tmp_path, env=paths)
    assert shown.splitlines()[-1] == b"[]"
    assert list(tmp_path.rglob("graph")) == []
