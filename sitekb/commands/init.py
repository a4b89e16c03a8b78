"""`sitekb init`: a first `sites.toml`."""

import json
import re
from shlex import quote
from typing import Annotated

from typer import Argument, Option

from shared.errors import SettingsError
from shared.site.config import check_site_name
from shared.site.seeds import parse_seed
from shared.urls import default_site_name
from sitekb.options import DEFAULT_CONFIG, ConfigFile, Data, Json, Stack
from sitekb.output import print_json, say

_TEMPLATE = """\
# Settings for sitekb. `sitekb publish` checks them, and docs/settings.md describes them all.
# To use an example, remove the # before it.

# monthly_budget_usd = 50    # for paid fetches, over all sites

[sites.{name}]
seeds = [{seed}]

# Which pages. Patterns are regular expressions. `sitekb pages --summary` shows what there is.
# scope = "host"             # the whole host, and not only the seed's folder
# include = ['/guides/']     # only addresses that match
# exclude = ['/archive/']    # never these
# max_pages = 5000           # fetches in one run

# every = "daily"            # how often `sitekb run`, from cron, or a stack crawls it
# drop_selectors = [".ad"]   # what to cut from every page
"""


def init(
    url: Annotated[str, Argument(metavar="URL", help="Where the crawl starts.")],
    site: Annotated[str | None, Option(metavar="NAME", help="The site's name.")] = None,
    config: ConfigFile = None,
    data: Data = None,
    stack: Stack = None,
    as_json: Json = False,
) -> None:
    """Write a short sites.toml for a site. It fetches and publishes nothing."""
    if data is not None and stack is not None:
        raise SettingsError("Give --data for a local corpus or --stack for a stack, not both.")
    if re.fullmatch(r"(?!localhost$)[\w-]+|[^/]*\.(csv|toml)", url):
        raise SettingsError(f"{url!r} is not a web address like https://example.com/docs/.")
    seed = parse_seed(url)
    name = check_site_name(default_site_name(seed) if site is None else site)
    key, value = f'"{name}"' if "." in name else name, json.dumps(seed, ensure_ascii=False)
    path = (config or DEFAULT_CONFIG).expanduser()
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(_TEMPLATE.format(name=key, seed=value))
    except FileExistsError:
        raise SettingsError(
            f"{path} already exists, and is left as it is. To add the site, end it with the lines "
            f"`[sites.{key}]` and `seeds = [{value}]`."
        ) from None
    except OSError as error:
        raise SettingsError(f"Cannot write {path}: {error.strerror}.") from None

    given = {"--config": config and path, "--data": data and data.expanduser(), "--stack": stack}
    flags = "".join(f" {flag} {quote(str(each))}" for flag, each in given.items() if each)
    command = f"sitekb publish{flags}" if stack else f"sitekb run {name}{flags}"
    effect = "replaces the stack's sites with it" if stack else "crawls the site"
    say(f"Wrote {path}. `{command}` {effect}.", err=as_json)
    if as_json:
        print_json({"config": str(path), "site": name, "seed": seed, "next": command})
