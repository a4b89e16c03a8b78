"""`sitekb init`: a first `sites.toml`."""

import json
import re
from pathlib import Path
from shlex import quote
from typing import Annotated, Any

from typer import Argument, Option

from shared.errors import SettingsError
from shared.fetch.choosing import chosen_kind
from shared.site.config import check_site_name
from shared.site.seeds import parse_seed
from shared.site.settings import Site
from shared.urls import default_site_name
from sitekb.options import DEFAULT_CONFIG, ConfigFile, Data, Json, Stack
from sitekb.output import print_json, say, warn
from sitekb.wording import count

_LIST_ENDINGS = ".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods"  # a workbook is told to become CSV
_TEMPLATE = """\
# Settings for sitekb. `sitekb publish` checks them, and docs/settings.md describes them all.
# To use an example, remove the # before it.

# monthly_budget_usd = 50    # for paid fetches, over all sites

[sites.{name}]
seeds = [{seed}]
{fetcher}
# Which pages. Patterns are regular expressions. `sitekb pages --summary` shows what there is.
# scope = "host"             # the whole host, and not only the seed's folder
# include = ['/guides/']     # only addresses that match
# exclude = ['/archive/']    # never these
# max_pages = 5000           # fetches in one run

# every = "daily"            # how often `sitekb run`, from cron, or a stack crawls it
# drop_selectors = [".ad"]   # what to cut from every page
"""


def init(
    source: Annotated[
        str,
        Argument(metavar="URL|FILE.csv", help="Where the crawl starts, or a list of companies."),
    ],
    site: Annotated[str | None, Option(metavar="NAME", help="The site's name.")] = None,
    fetcher: Annotated[str | None, Option(metavar="NAME", help="How to fetch the pages.")] = None,
    config: ConfigFile = None,
    data: Data = None,
    stack: Stack = None,
    as_json: Json = False,
) -> None:
    """Write a sites.toml for a site, or for a list of companies. It fetches nothing."""
    if data is not None and stack is not None:
        raise SettingsError("Give --data for a local corpus or --stack for a stack, not both.")
    path = (config or DEFAULT_CONFIG).expanduser()
    is_list = "://" not in source and source.lower().endswith(_LIST_ENDINGS)
    if is_list and site is not None:
        raise SettingsError("--site names one site. A list's sites are named by their addresses.")
    if is_list:
        result = _for_companies(Path(source).expanduser(), fetcher, path)
        run, effect = "run", f"crawls {count(len(result['sites']), 'site')}"
    else:
        result = _for_one_site(source, site, fetcher, path)
        run, effect = f"run {result['site']}", "crawls the site"
    if stack:
        run, effect = "publish", "replaces the stack's sites with it"

    given = {"--config": config and path, "--data": data and data.expanduser(), "--stack": stack}
    flags = "".join(f" {flag} {quote(str(each))}" for flag, each in given.items() if each)
    say(f"Wrote {path}. `sitekb {run}{flags}` {effect}.", err=as_json)
    if as_json:
        print_json({"config": str(path), **result, "next": f"sitekb {run}{flags}"})


def _for_one_site(url: str, site: str | None, fetcher: str | None, path: Path) -> dict[str, Any]:
    if re.fullmatch(r"(?!localhost$)[\w-]+|[^/]*\.toml", url):
        raise SettingsError(f"{url!r} is not a web address like https://example.com/docs/.")
    seed = parse_seed(url)
    name = check_site_name(default_site_name(seed) if site is None else site)
    chosen_kind(Site(name=name, fetcher=fetcher))
    key, value = f'"{name}"' if "." in name else name, json.dumps(seed, ensure_ascii=False)
    text = _TEMPLATE.format(
        name=key, seed=value, fetcher=f'fetcher = "{fetcher}"\n' * bool(fetcher)
    )
    advice = f"To add the site, end it with the lines `[sites.{key}]` and `seeds = [{value}]`."
    _create(path, text, advice)
    return {"site": name, "seed": seed}


def _for_companies(file: Path, fetcher: str | None, path: Path) -> dict[str, Any]:
    from sitekb.companies.sites import as_toml, sites_of
    from sitekb.companies.table import read_companies

    companies, left_out = read_companies(file)
    sites, changed = sites_of(companies, fetcher)
    _create(path, as_toml(sites), "Name a new file with --config, and copy its tables over.")
    for note in (*left_out, *changed):
        warn(note)
    shown = [site.model_dump(include={"name", "company", "seeds", "render"}) for site in sites]
    return {"sites": shown, "notes": [*left_out, *changed]}


def _create(path: Path, text: str, advice: str) -> None:
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise SettingsError(f"{path} already exists, and is left as it is. {advice}") from None
    except OSError as error:
        raise SettingsError(f"Cannot write {path}: {error.strerror}.") from None
