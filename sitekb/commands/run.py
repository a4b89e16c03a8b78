"""The commands that bring pages into a corpus."""

import re
from io import BytesIO
from pathlib import Path
from typing import Annotated
from uuid import uuid4

from typer import Argument, Option

from shared.errors import SettingsError
from shared.fetch.choosing import chosen_kind
from shared.fetch.registry import SETTINGS
from shared.records.deliveries import NotADelivery, read_records
from shared.run.request import Request
from shared.run.schedule import due_requests
from shared.run.site_settings import saved_settings
from shared.run.watch import dropped_message, newly_dropped
from shared.site.config import check_site_name, with_options
from shared.site.seeds import parse_seed
from shared.site.settings import Refresh, Site
from shared.store.keys import RunKeys, new_run_id
from shared.urls import default_site_name
from sitekb.corpus import Corpus
from sitekb.ingest_files import as_deliveries, how_to_take, is_file_of
from sitekb.options import DryRun, Json
from sitekb.output import say, warn
from sitekb.summary import conclude
from sitekb.tidy import tidy_up


def run(
    corpus: Corpus,
    target: Annotated[
        str | None,
        Argument(metavar="URL|SITE", help="Without it, every run that is due."),
    ] = None,
    site: Annotated[str | None, Option(metavar="NAME", help="The site's name, for a URL.")] = None,
    fetcher: Annotated[
        str | None, Option(metavar="|".join(SETTINGS), help="How pages are fetched.")
    ] = None,
    max_pages: Annotated[int | None, Option(metavar="N", help="Most fetches in this run.")] = None,
    rate: Annotated[
        float | None, Option(metavar="N", help="Direct requests a second, per host.")
    ] = None,
    refresh: Annotated[Refresh | None, Option(help="`changed` trusts the sitemap's dates.")] = None,
    include: Annotated[
        list[str] | None, Option(metavar="REGEX", help="In this run, only addresses that match.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="REGEX", help="In this run, no address that matches.")
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Crawl a site and bring its documents and index up to date."""
    options: dict[str, object] = {"include": include or (), "exclude": exclude or ()}
    options |= {"fetcher": fetcher, "max_pages": max_pages, "rate": rate, "refresh": refresh}
    chosen_kind(with_options(Site(name="any"), **options))  # so that a mistake shows at once
    options |= {"dry_run": dry_run}
    if (given := site if target is None else target) is None:
        if include or exclude:
            raise SettingsError("--include and --exclude are for one site: give its URL or name.")
        if not dry_run:
            tidy_up(corpus)  # even if no site is configured any more
        due = [Request.model_validate(dict(request) | options) for request in _due(corpus)]
        reports = corpus.execute_all(due)
        for name in () if dry_run or corpus.stack else newly_dropped(corpus, corpus.now()):
            warn(dropped_message(name, corpus.flags))
    else:
        name, seed = identify(corpus, given, site)
        reports = [corpus.execute(Request.model_validate(options | {"site": name, "seed": seed}))]
    conclude(corpus, reports, as_json=as_json, many=given is None)


def identify(corpus: Corpus, target: str, name: str | None = None) -> tuple[str, str | None]:
    """Return the name of the site that a URL or a name means, and the seed if it is a URL."""
    configured = corpus.config().sites
    is_known = target in configured or target in corpus.site_names()
    if name in (None, target) and (is_known or re.fullmatch(r"(?!localhost$)[\w-]+", target)):
        return check_site_name(target), None
    seed = parse_seed(target)
    # However its scheme, `www.` or last slash is typed, a configured seed means its site.
    usual = default_site_name(seed)
    for site in configured.values():
        if name in (None, site.name) and usual in map(default_site_name, site.seeds):
            return site.name, None
    return check_site_name(name or usual), seed


def _due(corpus: Corpus) -> list[Request]:
    if not corpus.select_sites(None):
        raise SettingsError("Give an address, as in `sitekb run https://example.com/docs/`.")
    if not (due := due_requests(corpus, corpus.now(), "cron")):
        say("No site is due.", err=True)
    return due


def ingest(
    corpus: Corpus,
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="NDJSON, JSON or CSV records, or PDF and office files."),
    ],
    site: Annotated[str, Option(metavar="NAME", help="The site that they are a crawl of.")],
    url: Annotated[
        str | None, Option(help="The address of a PDF or office file, or of their folder.")
    ] = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Take files of fetched pages, or PDFs, as a whole crawl."""
    run_id = new_run_id(corpus.now(), uuid4().hex)
    request = Request(site=check_site_name(site), action="ingest", run_id=run_id, dry_run=dry_run)
    settings = saved_settings(corpus, request)
    files = list(dict.fromkeys(files))
    others = [path for path in files if not _is_delivery(path, settings)]
    converted = as_deliveries(others, settings, url)
    for number, path in enumerate(files, 1):
        name = re.sub(r"[^A-Za-z0-9._-]+", "-", path.name)[-80:]
        with BytesIO(converted[path]) if path in converted else path.open("rb") as file:
            corpus.store.upload(f"{RunKeys(site, run_id).wave_landing(0)}{number}/{name}", file)
    conclude(corpus, [corpus.execute(request)], as_json=as_json)


def _is_delivery(path: Path, site: Site) -> bool:
    """Tell a delivery from a file to convert, and refuse what is neither."""
    if not path.is_file():
        problem = "is not a regular file" if path.exists() else "does not exist"
        raise SettingsError(f"{path} {problem}.")
    with path.open("rb") as file:
        try:
            next(read_records(file), None)
        except NotADelivery as error:
            if is_file_of(site, path):
                return False
            raise SettingsError(f"{path}: {error}{how_to_take(path)}") from None
    return True
