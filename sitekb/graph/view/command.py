"""`sitekb graph view`."""

from pathlib import Path

from sitekb.corpus import Corpus
from sitekb.graph.corpus_graph import graph_sites, load_graph
from sitekb.graph.view.page import render_graph
from sitekb.options import OnlySite, Output
from sitekb.output import write_page


def view(corpus: Corpus, output: Output = Path("sitekb-graph.html"), site: OnlySite = None) -> None:
    """Write one HTML page that draws the graph. Each edge shows its quotes."""
    graph_sites(corpus, site)
    write_page(render_graph(load_graph(corpus), site), output)
