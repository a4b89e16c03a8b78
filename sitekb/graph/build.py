"""`sitekb graph build`: extract facts from the stored pages, and say what the graph holds."""

from collections import Counter
from typing import Annotated, Any

import typer

from shared.corpus.manifest import load_manifest
from shared.graph.build import build as merge
from shared.graph.extraction import NO_MODEL
from shared.graph.read import read_pages, with_graph_settings
from shared.run.consumers import extraction_of
from shared.run.request import Request
from shared.site.settings import Site
from shared.store.keys import SiteKeys
from sitekb.corpus import Corpus
from sitekb.graph.corpus_graph import graph_sites
from sitekb.options import Json
from sitekb.output import one_line, print_json, say, warn

_SUGGESTIONS_SHOWN = 10


def build(
    corpus: Corpus,
    only: Annotated[str | None, typer.Argument(metavar="SITE", help="Without it, all.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only estimate the cost.")] = False,
    as_json: Json = False,
) -> None:
    """Extract facts from the stored pages. Nothing is fetched."""
    sites = graph_sites(corpus, only)
    estimates = [extraction_of(corpus, site).estimate() for site in sites]
    passages, usd = sum(e.passages for e in estimates), round(sum(e.usd for e in estimates), 6)
    if corpus.graph_model:
        say(
            f"{corpus.graph_model} has {passages:,} passages to read, for about ${usd:.4f}.",
            err=as_json,
        )
    elif dry_run:
        warn(NO_MODEL)
    result: dict[str, Any] = {"status": "ok", "passages": passages, "estimate_usd": usd}
    if not dry_run:
        reports = corpus.execute_all(_request(corpus, site) for site in sites)
        notes = [each for r in reports for each in (*r.problems, r.error) if each]
        for note in dict.fromkeys(notes):
            warn(note)
        is_failed = any(report.status == "failed" for report in reports)
        result |= {
            "status": "failed" if is_failed else "ok",
            "problems": notes,
            **_contents(corpus),
        }
        _show(result, err=as_json)
    if as_json:
        print_json(result)
    raise typer.Exit(result["status"] != "ok")


def _request(corpus: Corpus, site: Site) -> Request:
    """Pages that were stored before the site had a graph are cleaned again, for their JSON-LD."""
    manifest = load_manifest(corpus.store, site.name)
    if manifest and not manifest.header.site.graph:
        sources = {entry.source for entry in manifest.entries.values() if entry.version}
        if sources.intersection(corpus.store.keys(SiteKeys(site.name).landing)):
            return Request(site=site.name, action="reprocess")
        if sources:
            warn(f"{site.name} has no landed file left, so its JSON-LD waits for the next crawl.")
    return Request(site=site.name, action="sync")


def _contents(corpus: Corpus) -> dict[str, Any]:
    config = with_graph_settings(corpus.store, corpus.config())
    pages = list(read_pages(corpus.store, config))
    graph = merge(pages, config.graph)
    return {
        "nodes": len(graph.nodes),
        "edges": len(graph.edges),
        "dropped": Counter(each.flaw.value for page in pages for each in page.dropped),
        "unread_passages": sum(len(page.unread) for page in pages),
        "suggestions": [[one.name, other.name] for one, other in graph.suggestions()],
    }


def _show(result: dict[str, Any], *, err: bool) -> None:
    say(
        f"The graph has {result['nodes']:,} nodes and {result['edges']:,} edges.",
        bold=True,
        err=err,
    )
    if dropped := sum(result["dropped"].values()):
        say(f"Facts that were dropped: {dropped:,}. `sitekb explain URL` says why.", err=err)
    if unread := result["unread_passages"]:
        say(f"Passages that no model has read: {unread:,}.", err=err)
    if result["suggestions"]:
        say("These names are alike. If a pair is one thing, add it to [graph.aliases]:", err=err)
    for one, other in result["suggestions"][:_SUGGESTIONS_SHOWN]:
        say(f"  {one_line(one)} | {one_line(other)}", err=err)
