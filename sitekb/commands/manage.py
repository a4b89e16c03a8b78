"""The commands that act on a site without crawling it."""

import sys
from typing import Annotated

import typer

from shared.corpus import pause as pausing
from shared.corpus.reports import Action
from shared.errors import SettingsError
from shared.run.request import Request
from shared.run.site_settings import saved_settings
from shared.run.undo import restorable_runs, undo_for
from shared.site.config import check_site_name
from sitekb.corpus import Corpus
from sitekb.options import DryRun, Json, SiteName
from sitekb.output import print_json, say
from sitekb.summary import conclude


def approve(corpus: Corpus, site: SiteName, as_json: Json = False) -> None:
    """Carry out the removals that the latest run held."""
    conclude(corpus, [corpus.execute(_request(site, "approve"))], as_json=as_json)


def rollback(
    corpus: Corpus,
    site: SiteName,
    to: Annotated[
        str | None, typer.Option(metavar="RUN_ID", help="Go back to how this run left the site.")
    ] = None,
    list_runs: Annotated[
        bool, typer.Option("--list", help="Only list the runs that --to accepts.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Undo a site's last change, or return to an earlier run.

    Any run of the last 30 days will do. The site is then paused.
    """
    _check_known(corpus, site)
    if list_runs:
        _list_runs(corpus, site, as_json)
        return
    if to is not None:
        undo_for(corpus, site, to := to.strip())  # so that a mistake leaves no failed run
    report = corpus.execute(Request(site=site, action="rollback", to_run=to))
    if pausing.paused_because(corpus.store, site):
        say(f"{site} is paused until `sitekb resume {site}{corpus.flags}`.", err=True)
    conclude(corpus, [report], as_json=as_json)


def _list_runs(corpus: Corpus, site: str, as_json: bool) -> None:
    shown = {"run_id", "action", "status", "added", "changed", "removed", "documents"}
    runs = [report.model_dump(include=shown) for report, _ in restorable_runs(corpus, site)]
    if as_json:
        print_json(runs)
        return
    line = "{run_id}  {action:<11} {status:<6} {added} added, {changed} changed, {removed} removed"
    say("\n".join(map(line.format_map, runs)) or f"{site} has no run to go back to.")


def reprocess(
    corpus: Corpus, site: SiteName, dry_run: DryRun = False, as_json: Json = False
) -> None:
    """Clean the fetched pages again, fetching nothing."""
    conclude(corpus, [corpus.execute(_request(site, "reprocess", dry_run))], as_json=as_json)


def retire(
    corpus: Corpus,
    site: SiteName,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Remove all of a site's documents and pause it. `rollback` brings them back."""
    _check_known(corpus, site)
    if not (yes or dry_run):
        if not sys.stdin.isatty():
            raise SettingsError(f"Retiring removes every document of {site}: confirm with --yes.")
        typer.confirm(f"Remove every document of {site}?", abort=True, err=True)
    conclude(corpus, [corpus.execute(_request(site, "retire", dry_run))], as_json=as_json)


def sync(
    corpus: Corpus,
    site: Annotated[str | None, typer.Argument(metavar="SITE", help="Without it, all.")] = None,
    as_json: Json = False,
) -> None:
    """Bring the index up to date, and check that it is."""
    if not (names := [site] if site else corpus.site_names()):
        raise SettingsError(corpus.empty_message)
    requests = [_request(name, "sync") for name in names]
    reports = [corpus.execute(requests[0])] if site else corpus.execute_all(requests)
    conclude(corpus, reports, as_json=as_json, many=not site)


def _request(site: str, action: Action, dry_run: bool = False) -> Request:
    return Request(site=check_site_name(site), action=action, dry_run=dry_run)


def _check_known(corpus: Corpus, site: str) -> None:
    saved_settings(corpus, _request(site, "sync"))
