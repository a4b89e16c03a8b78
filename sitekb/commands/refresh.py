"""`sitekb refresh`: fetch just these pages, now."""

from typing import Annotated

import typer

from shared.codes import Code
from shared.corpus.peek import peek
from shared.corpus.reports import Refreshed, Report
from shared.errors import SettingsError
from shared.run.chosen_pages import pages_to_refresh
from shared.run.request import Request
from shared.run.site_settings import crawled_sites, is_retired
from shared.site.scope import Scope
from shared.site.seeds import parse_seed
from sitekb.corpus import Corpus
from sitekb.options import Json, OnlySite
from sitekb.output import one_line, print_json, say
from sitekb.summary import EXIT_STATUS, print_report
from sitekb.tidy import tidy_up

_COUNTS = ("fetched", "added", "changed", "unchanged", "removed")
_WAIT = "How long to wait for another run of a local site to end."


def refresh(
    corpus: Corpus,
    urls: Annotated[list[str], typer.Argument(metavar="URL...", help="Pages, in any spelling.")],
    site: OnlySite = None,
    wait: Annotated[float, typer.Option(metavar="SECONDS", min=0, help=_WAIT)] = 30,
    as_json: Json = False,
) -> None:
    """Fetch just these pages, now. The exit status is 0 only if all of them were taken."""
    requests = _requests(corpus, [parse_seed(url) for url in urls], site)
    reports: list[Report] = []
    pages: list[Refreshed] = []
    for request in requests:
        (report,) = corpus.execute_all([request], wait_seconds=wait)
        reports.append(report)
        pages += report.pages or [
            Refreshed(url=url, result="not taken", reason=report.error) for url in request.urls
        ]
        print_report(corpus, report, err=as_json)
    tidy_up(corpus)
    results = {page.result for page in pages}
    failed = "not taken" in results or any(report.status == "failed" for report in reports)
    status = "failed" if failed else "held" if "held" in results else "ok"
    for page in pages:
        say(one_line(f"{page.result}: {page.url} ({page.reason.rstrip('.')})"), err=as_json)
    if as_json:
        errors = [report.error for report in reports if report.error]
        errors += [f"{page.url}: {page.reason}" for page in pages if page.result == "not taken"]
        print_json(
            {"status": status, "error": next(iter(errors), "")}
            | {name: sum(getattr(report, name) for report in reports) for name in _COUNTS}
            | {"pages": [page.model_dump() for page in pages]}
            | {"runs": [report.for_display(corpus.flags) for report in reports]}
        )
    raise typer.Exit(EXIT_STATUS[status])


def _requests(corpus: Corpus, urls: list[str], only: str | None) -> list[Request]:
    """Share the addresses among their sites. One that is wrong stops all, before any fetch."""
    names = corpus.select_sites(only)
    sites = [(site, scope) for site, scope in crawled_sites(corpus) if site.name in names]
    # Where old sites overlap, each has the page. A retired one counts only if no other does.
    retired = {site.name for site, _ in sites if is_retired(corpus.store, site.name)}
    shares: dict[str, list[str]] = {}
    for url in urls:
        owners = [site.name for site, scope in sites if _has_file(corpus, site.name, scope, url)]
        owners = owners or [site.name for site, scope in sites if not scope.page_refusal(url)]
        if not owners:
            raise SettingsError(_why_in_no_site(corpus, url, names, {s.name: c for s, c in sites}))
        for name in [name for name in owners if name not in retired] or owners:
            shares.setdefault(name, []).append(url)
    for site, _ in sites:
        if site.name in shares:
            pages_to_refresh(corpus.store, site, shares[site.name])
    return [Request(site=name, action="refresh", urls=tuple(shares[name])) for name in shares]


def _has_file(corpus: Corpus, name: str, scope: Scope, url: str) -> bool:
    """A file outside of a site's pages is the site's once one of them has linked to it."""
    if not scope.page_refusal(url) or scope.file_refusal(url):
        return False
    manifest = peek(corpus.store, name, [url])
    entries = manifest.entries.values() if manifest else ()
    return any(entry.is_file and entry.reason.code is not Code.OTHER_SITE for entry in entries)


def _why_in_no_site(corpus: Corpus, url: str, names: list[str], scopes: dict[str, Scope]) -> str:
    for name in (name for name in names if name not in scopes):
        if (manifest := peek(corpus.store, name, [url])) and manifest.entries:
            return f"{url} belongs to {name}, which has no seed and is only ingested."
    for name, scope in scopes.items():
        if scope.is_near(url):
            return f"{url} is not in the scope of {name}: it is {scope.page_refusal(url)}."
    return f"{url} is in no site of this corpus: `sitekb status{corpus.flags}` lists them."
