"""`sitekb forget`: take pages out now, and keep them out."""

from typing import Annotated

from typer import Argument, Exit, Option

from shared.corpus import forgotten
from shared.corpus.lookup import spellings
from shared.corpus.manifest import Header, Manifest, Outcome, load_manifest
from shared.corpus.reports import Report
from shared.errors import SettingsError
from shared.run.request import Request
from shared.site.scope import Scope
from shared.site.settings import Site
from shared.urls import origin
from sitekb.corpus import Corpus
from sitekb.options import Json, OnlySite
from sitekb.output import one_line, print_json, say, warn
from sitekb.summary import print_report
from sitekb.tidy import tidy_up

_OUT_OF_REACH = (
    "A purge cannot reach Bright Data's snapshots, logs and alerts, HTML reports that were already "
    "written, backups or replicas, the files that you ingested from, or other pages that "
    "quote the text. The addresses stay on record, to keep them out."
)


def forget(
    corpus: Corpus,
    urls: Annotated[list[str], Argument(metavar="URL...", help="Pages, in any spelling.")],
    purge: Annotated[
        bool, Option("--purge", help="Also erase their text from all history. This is final.")
    ] = False,
    undo: Annotated[bool, Option("--undo", help="Let them back, from the next run on.")] = False,
    site: OnlySite = None,
    as_json: Json = False,
) -> None:
    """Remove pages and their duplicates now, and keep them out."""
    if purge and undo:
        raise SettingsError("Give --purge or --undo, not both.")
    manifests = {name: _manifest(corpus, name) for name in corpus.select_sites(site)}
    by_site = _share_out(corpus, urls, manifests, site, undo=undo)

    # The lists come first, so that they bind even a run that is in progress.
    for name, own in by_site.items():
        if undo:
            forgotten.let_back(corpus.store, name, _listed(corpus, manifests[name], *own))
        else:
            now = corpus.now().timestamp()
            forgotten.forget(corpus.store, manifests[name], own, now, purge=purge)
    reports = []
    for name, own in by_site.items():
        action = "unforget" if undo else "forget"
        request = Request.model_validate(
            {"site": name, "action": action, "urls": own, "purge": purge}
        )
        reports.append(_execute(corpus, request))
        for url in own:
            say(one_line(_outcome(corpus, manifests[name], url)), err=as_json)
    _conclude(corpus, reports, purge=purge, as_json=as_json)


def _share_out(
    corpus: Corpus, urls: list[str], manifests: dict[str, Manifest], site: str | None, *, undo: bool
) -> dict[str, list[str]]:
    """Return each site's addresses. All are checked before any is acted on."""
    by_site: dict[str, list[str]] = {}
    for typed in urls:
        if not (url := next(spellings(typed), None)):
            raise SettingsError(f"{typed!r} is not the address of a page.")
        if undo:
            names = [name for name, manifest in manifests.items() if _listed(corpus, manifest, url)]
        else:
            names = [site] if site else _sites_of(url, manifests)
        if not names:
            problem = "is not forgotten" if undo else "is in no site here: name one with --site"
            raise SettingsError(f"{url} {problem}.")
        for name in names:
            by_site.setdefault(name, []).append(url)
    return by_site


def _conclude(corpus: Corpus, reports: list[Report], *, purge: bool, as_json: bool) -> None:
    if purge:
        warn(_OUT_OF_REACH)
    if as_json:
        print_json(
            {
                "status": "failed" if any(report.error for report in reports) else "ok",
                "error": next((report.error for report in reports if report.error), ""),
                "removed": sum(report.removed for report in reports),
                "out_of_reach": _OUT_OF_REACH if purge else None,
                "runs": [report.for_display(corpus.flags) for report in reports],
            }
        )
    for report in reports:
        print_report(corpus, report, err=as_json)
    if any(report.error for report in reports):
        raise Exit(1)
    tidy_up(corpus)


def _manifest(corpus: Corpus, name: str) -> Manifest:
    """Return the site's manifest, or an empty one, with today's settings."""
    stored = load_manifest(corpus.store, name) or Manifest(Header(site=Site(name=name)))
    site = corpus.config().sites.get(name, stored.header.site)
    return stored.revised(stored.entries, site=site, seeds=stored.header.seeds_for(site))


def _listed(corpus: Corpus, manifest: Manifest, *urls: str) -> forgotten.Pages:
    pages = forgotten.load_forgotten(corpus.store, manifest.site)
    return forgotten.covering(pages, urls, manifest.header.site.drop_params)


def _sites_of(url: str, manifests: dict[str, Manifest]) -> list[str]:
    """Name the sites that have had a page, or could get it."""

    def could_hold(manifest: Manifest) -> bool:
        header, entries = manifest.header, manifest.entries
        spelt = list(spellings(url, header.site.drop_params))
        if not header.seeds:  # it is only ingested, or its state is lost
            origins = set(map(origin, spelt))
            return not entries or any(origin(each) in origins for each in entries)
        scope = Scope(header.site, header.seeds)
        return any(
            not scope.refusal(each) or (each in entries and entries[each].fetched_at)
            for each in spelt
        )

    def is_near(manifest: Manifest) -> bool:
        return Scope(manifest.header.site, manifest.header.seeds).is_near(url)

    holders = [name for name, manifest in manifests.items() if could_hold(manifest)]
    return holders or [name for name, manifest in manifests.items() if is_near(manifest)]


def _execute(corpus: Corpus, request: Request) -> Report:
    [report] = corpus.execute_all([request])
    report.action = request.action
    if report.status == "failed" and request.action == "forget":
        site, flags = request.site, corpus.flags
        report.error = report.alerts["RunsFailed"] = (
            f"{report.error} The pages are on record as forgotten, so no run keeps them, but they "
            "may not be gone yet. Repeat this command once no run is in progress: "
            f"`sitekb pause {site}{flags}` stops a crawl."
        )
    return report


def _outcome(corpus: Corpus, before: Manifest, url: str) -> str:
    if not (pages := _listed(corpus, before, url)):
        return f"{url} may come back with the next crawl or ingest of {before.site}."
    message = f"{url} is kept out of {before.site}"
    if others := sorted({each for page in pages.values() for each in page.duplicates} - {url}):
        message += f", and so is its text at {', '.join(others)}"
    entry = before.entries.get(url)
    target = entry.stands_for if entry and entry.outcome is Outcome.REDIRECT else ""
    if target and not _listed(corpus, before, target):
        message += f". It only redirected to {target}, which stays unless you forget it too"
    return f"{message}."
