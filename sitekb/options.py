"""The options that several commands share, and the corpus that three of them select."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from shared.errors import SettingsError
from shared.runtime.local import local_services
from sitekb.corpus import Corpus
from sitekb.output import warn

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
Output = Annotated[
    Path, Option("--output", "-o", metavar="FILE", help="Where to write; - for stdout.")
]
ModelName = Annotated[
    str | None, Option("--model", metavar="ID", help="A model.", show_default="$SITEKB_MODEL")
]
Rerank = Annotated[bool, Option("--rerank", help="Have Bedrock rerank the results.")]


def connect(config: ConfigFile = None, data: Data = None, stack: Stack = None) -> Corpus:
    if stack is not None:
        if data is not None:
            raise SettingsError("Give --data for a local corpus or --stack for a stack, not both.")
        if config is not None:
            raise SettingsError(
                f"A stack uses its published settings: run `sitekb publish --config {config} "
                f"--stack {stack}` first, and leave out --config here."
            )
        from sitekb.deployment import StackCorpus  # boto3 is slow to import

        return StackCorpus.find(stack)

    folder = (data or DEFAULT_DATA).expanduser()
    if folder.exists() and not folder.is_dir():
        raise SettingsError(f"--data must be a folder, and {folder} is a file.")
    given = {"--data": data and folder, "--config": config}
    flags = "".join(f" {flag} {shlex.quote(str(path))}" for flag, path in given.items() if path)
    config = config or (DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None)
    return Corpus(**vars(local_services(folder, config, flags, warn)))
