"""What `sitekb explain` shows of a page that the graph reads."""

from typing import Any

from shared.corpus.manifest import Manifest
from shared.graph.read import SiteFacts, with_graph_settings
from sitekb.corpus import Corpus
from sitekb.output import one_line, say


def describe(corpus: Corpus, manifest: Manifest, url: str) -> dict[str, Any] | None:
    facts = SiteFacts(corpus.store, with_graph_settings(corpus.store, corpus.config()), manifest)
    if url not in facts.versions:
        return None
    page = facts.page(url)
    return {
        "kept": [
            each.fact.model_dump() | {"source": each.source, "extracted_at": each.extracted_at}
            for each in page.kept
        ],
        "dropped": [
            {"claim": e.claim, "quote": e.quote, "code": e.flaw.value, "reason": e.flaw.sentence}
            for e in page.dropped
        ],
        "unread": [{"start": each.start, "reason": each.reason} for each in page.unread],
    }


def show(graph: dict[str, Any]) -> None:
    say("\nFacts in the graph", bold=True)
    for fact in graph["kept"]:
        detail = f" ({fact['detail']})" if fact["detail"] else ""
        claim = f"{fact['subject']} {fact['relation']} {fact['object']}{detail}"
        _show_quoted(f"{claim}, from {fact['source']}", fact["quote"])
    if not graph["kept"]:
        say("  None.")
    if graph["dropped"]:
        say("\nFacts that were dropped", bold=True)
    for fact in graph["dropped"]:
        _show_quoted(f"{fact['claim']}: {fact['reason']}", fact["quote"])
    if graph["unread"]:
        say("\nPassages that were not read", bold=True)
    for passage in graph["unread"]:
        _show_quoted(passage["reason"], f"{passage['start']}…")


def _show_quoted(line: str, quote: str) -> None:
    say(f"  {one_line(line)}")
    if quote:
        say(f"    > {one_line(quote)}")
