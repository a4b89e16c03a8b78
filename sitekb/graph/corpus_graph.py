"""The graph of the corpus that a command was given."""

from shared.errors import SettingsError
from shared.graph.build import Graph
from shared.graph.read import read_graph
from shared.graph.state import graph_site
from shared.run.site_settings import find_site
from shared.site.settings import Site
from sitekb.corpus import Corpus


def graph_sites(corpus: Corpus, only: str | None = None) -> list[Site]:
    """Return the stored sites that have opted in, or say how to."""
    stored = set(corpus.site_names())
    names = [name for name in corpus.select_sites(only) if name in stored]
    if not names:
        raise SettingsError(corpus.empty_message)
    found = filter(None, (find_site(corpus, name) for name in names))
    current = (graph_site(corpus.store, corpus.config(), site) for site in found)
    sites = [site for site in current if site.graph]
    if not sites:
        lacking = f"{only} has no graph" if only else "No site has a graph"
        raise SettingsError(f"{lacking}: set `graph = true` for it in sites.toml.")
    return sites


def load_graph(corpus: Corpus) -> Graph:
    graph_sites(corpus)
    return read_graph(corpus.store, corpus.config())
