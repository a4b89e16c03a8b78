"""`sitekb graph eval`: how well a model extracts facts that are known."""

import json
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any
from uuid import uuid4

from typer import Argument, Exit

from shared.corpus.reports import Report
from shared.graph.read import read_pages
from shared.models.choice import choose_model
from shared.run.request import Request
from shared.run.services import Services
from shared.run.workflow import run_here
from shared.runtime.local import local_services
from shared.site.settings import Config, Site
from shared.store.keys import RunKeys, new_run_id
from sitekb.graph.known_facts import KnownFacts, KnownPage, load_known_facts, score
from sitekb.options import Json, ModelName
from sitekb.output import one_line, print_json, progress, say, warn


def evaluate(
    file: Annotated[Path, Argument(metavar="FILE", help="Pages and their facts, in TOML.")],
    model: ModelName = None,
    as_json: Json = False,
) -> None:
    """Score a model's facts for precision and recall. No corpus is touched."""
    known, name = load_known_facts(file), choose_model(model).name
    with TemporaryDirectory() as folder:
        services, reports = _extract(known, name, Path(folder))
        pages = list(read_pages(services.store, services.config()))
    found, errors = score(known, pages), [report.error for report in reports if report.error]
    result: dict[str, Any] = {
        "status": "failed" if errors else "ok",
        "model": name,
        "precision": found.precision,
        "recall": found.recall,
        "right": found.right,
        "wrong": [{"url": url, "fact": fact} for url, fact in found.wrong],
        "missed": [{"url": url, "fact": fact} for url, fact in found.missed],
        "dropped": Counter(each.flaw.value for page in pages for each in page.dropped),
        "unread_passages": sum(len(page.unread) for page in pages),
        "pages_not_stored": sorted({p.url for p in known.pages} - {p.url for p in pages}),
        "model_usd": round(sum(report.model_usd for report in reports), 6),
        "errors": errors,
    }
    if as_json:
        print_json(result)
    else:
        _show(result)
    raise Exit(bool(errors))


def _extract(known: KnownFacts, model: str, folder: Path) -> tuple[Services, list[Report]]:
    """Ingest the pages into a corpus of their own, so that they take the way of any other."""
    by_company: defaultdict[str, list[KnownPage]] = defaultdict(list)
    for page in known.pages:
        by_company[page.company].append(page)
    sites = [
        Site(name=f"site-{number}", company=company, graph=True, always_store=("/",))
        for number, company in enumerate(by_company, 1)
    ]
    config = Config(graph=known.graph, sites={site.name: site for site in sites})
    local = local_services(folder, None)
    services = replace(local, config=lambda: config, graph_model=model, consumers=())
    reports = []
    with progress() as show:
        for site, pages in zip(sites, by_company.values(), strict=True):
            reports.append(_ingest(replace(services, on_progress=show), site.name, pages))
    return services, reports


def _ingest(services: Services, site: str, pages: list[KnownPage]) -> Report:
    run_id = new_run_id(services.now(), uuid4().hex)
    records = json.dumps([{"url": page.url, "page_html": page.html} for page in pages])
    services.store.put(f"{RunKeys(site, run_id).wave_landing(0)}pages.json", records.encode())
    return run_here(services, Request(site=site, action="ingest", run_id=run_id))


def _show(result: dict[str, Any]) -> None:
    for kind in ("wrong", "missed"):
        for each in result[kind]:
            say(f"{kind.capitalize():<8}{one_line(each['fact'])}  ({each['url']})")
    for url in result["pages_not_stored"]:
        warn(f"{url} got no document, as an empty page or a duplicate does, so it was not read.")
    for error in result["errors"]:
        warn(error)
    figures = (
        f"{name} {'none' if result[name] is None else format(result[name], '.3f')} "
        f"({result['right']} of {result['right'] + len(result[others])})"
        for name, others in (("precision", "wrong"), ("recall", "missed"))
    )
    say(f"{result['model']}: {', '.join(figures)}", bold=True)
    dropped = ", ".join(f"{count} {code}" for code, count in result["dropped"].most_common())
    say(f"Dropped by the guards: {dropped or 'none'}.")
    say(f"Passages not read: {result['unread_passages']}. Cost: about ${result['model_usd']:.4f}.")
