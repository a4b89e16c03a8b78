"""The commands that act on a site without crawling it."""

import sys
from typing import Annotated

import typer

from shared.codes import Code
from shared.corpus import pause as pausing
from shared.corpus.reports import Action
from shared.errors import SettingsError
from shared.run.request import Request
from shared.run.site_settings import saved_settings
from shared.site.config import check_site_name
from sitekb.corpus import Corpus, connect
from sitekb.options import ConfigFile, Data, DryRun, Json, SiteName, Stack
from sitekb.output import say
from sitekb.summary import conclude


def approve(
    site: SiteName,
    config: ConfigFile = None,
    data: Data = None,
    stack: Stack = None,
    as_json: Json = False,
) -> None:
    """Carry out the removals that the latest run held."""
    corpus = connect(data, stack, config)
    conclude(corpus, [corpus.execute(_request(site, "approve"))], as_json=as_json)


def rollback(
    site: SiteName,
    config: ConfigFile = None,
    data: Data = None,
    stack: Stack = None,
    as_json: Json = False,
) -> None:
    """Undo a site's last change, and pause the site."""
    corpus = connect(data, stack, config)
    report = corpus.execute(_request(site, "rollback"))
    if pausing.paused_because(corpus.store, site):
        say(f"{site} is paused until `sitekb resume {site}{corpus.flags}`.", err=True)
    conclude(corpus, [report], as_json=as_json)


def retire(
    site: SiteName,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    dry_run: DryRun = False,
    data: Data = None,
    stack: Stack = None,
    as_json: Json = False,
) -> None:
    """Remove all of a site's documents and pause it. `rollback` brings them back."""
    corpus = connect(data, stack)
    _check_known(corpus, site)
    if not (yes or dry_run):
        if not sys.stdin.isatty():
            raise SettingsError(f"Retiring removes every document of {site}: confirm with --yes.")
        typer.confirm(f"Remove every document of {site}?", abort=True, err=True)
    request = Request(site=site, action="retire", dry_run=dry_run)
    conclude(corpus, [corpus.execute(request)], as_json=as_json)


def sync(
    site: Annotated[str | None, typer.Argument(metavar="[SITE]", help="Without it, all.")] = None,
    config: ConfigFile = None,
    data: Data = None,
    stack: Stack = None,
    as_json: Json = False,
) -> None:
    """Bring the index up to date, and check that it is."""
    corpus = connect(data, stack, config)
    if not (names := [site] if site else corpus.site_names()):
        raise SettingsError(corpus.empty_message)
    requests = [_request(name, "sync") for name in names]
    reports = [corpus.execute(requests[0])] if site else corpus.execute_all(requests)
    conclude(corpus, reports, as_json=as_json, many=not site)


def pause(
    site: SiteName, config: ConfigFile = None, data: Data = None, stack: Stack = None
) -> None:
    """Stop a site from being crawled."""
    corpus = connect(data, stack, config)
    _check_known(corpus, site)
    pausing.pause(corpus.store, site, Code.BY_HAND)
    say(f"{site} is paused.")


def resume(
    site: SiteName, config: ConfigFile = None, data: Data = None, stack: Stack = None
) -> None:
    """Let a paused site be crawled again."""
    corpus = connect(data, stack, config)
    _check_known(corpus, site)
    pausing.resume(corpus.store, site)
    say(f"{site} is resumed.")


def _request(site: str, action: Action) -> Request:
    return Request(site=check_site_name(site), action=action)


def _check_known(corpus: Corpus, site: str) -> None:
    saved_settings(corpus.services, _request(site, "sync"))
