"""The graph as one HTML page that needs no network. Cytoscape.js (MIT) draws it."""

from collections import defaultdict
from dataclasses import asdict
from importlib.resources import files

from shared.graph.build import Graph
from sitekb.output import terminal_safe
from sitekb.templates import templates_of

_FILES = {"library": "cytoscape-3.35.1.min.js", "script": "draw.js", "style": "style.css"}


def render_graph(graph: Graph, site: str | None = None) -> str:
    """The pages that state one fact share one line of the drawing."""
    sources: defaultdict[tuple[str, str, str], list[dict[str, str]]] = defaultdict(list)
    for edge in graph.edges:
        if site in (None, edge.site):
            said = {"url": edge.source_url, "quote": terminal_safe(edge.source_quote)}
            sources[edge.subject, edge.relation, edge.object].append(said | {"by": edge.source})
    facts = [
        {"source": subject, "relation": relation, "target": other, "quotes": quotes}
        for (subject, relation, other), quotes in sources.items()
    ]
    used = {key for subject, _, other in sources for key in (subject, other)}
    nodes = [asdict(node) for key, node in graph.nodes.items() if key in used]
    texts = {
        part: files(__package__).joinpath(name).read_text("utf-8") for part, name in _FILES.items()
    }
    data = {"labels": graph.settings.all_labels, "nodes": nodes, "facts": facts}
    return templates_of(__package__).get_template("page.html").render(data=data, **texts)
