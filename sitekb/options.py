"""The options that several commands share."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

MAX_LIMIT = 100
DEFAULT_DATA = Path("sitekb-data")
DEFAULT_CONFIG = Path("sites.toml")

Data = Annotated[
    Path | None,
    Option("--data", metavar="DIR", help="A local corpus.", show_default=f"./{DEFAULT_DATA}"),
]
Stack = Annotated[str | None, Option("--stack", metavar="NAME", help="A deployed stack.")]
ConfigFile = Annotated[
    Path | None,
    Option("--config", metavar="FILE", help="Site settings.", show_default=f"./{DEFAULT_CONFIG}"),
]
Json = Annotated[bool, Option("--json", help="Print one JSON value, and all else to stderr.")]
DryRun = Annotated[bool, Option("--dry-run", help="Print the plan and change no document.")]
SiteName = Annotated[str, Argument(metavar="SITE", help="A site's name, as `status` shows it.")]

OnlySite = Annotated[str | None, Option("--site", metavar="NAME", help="Only this site.")]
OnlySection = Annotated[str | None, Option("--section", metavar="NAME", help="Only this section.")]
ChangedSince = Annotated[
    datetime | None,
    Option(
        "--changed-since",
        formats=["%Y-%m-%d", "%Y%m%d"],
        metavar="YYYY-MM-DD",
        help="Only pages that changed on this day or later.",
    ),
]
Rerank = Annotated[bool, Option("--rerank", help="Have Bedrock rerank the results.")]
Live = Annotated[
    bool,
    Option("--live", help="If the corpus has no answer, send the question to the open web (paid)."),
]
