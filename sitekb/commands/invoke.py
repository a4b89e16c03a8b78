"""Running a Lambda handler on this machine."""

import json
import re
import sys
from contextlib import nullcontext, redirect_stdout
from contextvars import copy_context
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated

import typer
from pydantic import ValidationError

from shared.errors import SettingsError
from shared.site.config import read_json
from shared.site.settings import SITE_NAME
from shared.store.base import Store
from sitekb.options import ConfigFile, Data, connect
from sitekb.output import print_json
from sitekb.summary import EXIT_STATUS

FUNCTIONS = ("crawl", "dispatch", "normalize", "reconcile")


def invoke(
    function: Annotated[str, typer.Argument(help=", ".join(FUNCTIONS))],
    event_file: Annotated[Path, typer.Argument(metavar="EVENT.json")],
    config: ConfigFile = None,
    data: Data = None,
) -> None:
    """Run a Lambda handler against a local corpus.

    If a `landing/` folder lies beside the event, its files for the event's site are landed first.
    """
    from handlers.environment import invoked_locally  # boto3 is slow to import

    # The template's names, such as NormalizeFunction, mean the same.
    name = next((name for name in FUNCTIONS if function.lower().startswith(name)), None)
    if name is None:
        raise SettingsError(f"There is no function {function}: use {', '.join(FUNCTIONS)}.")
    if not isinstance(event := read_json(event_file), dict):
        raise SettingsError(f"{event_file} must hold one JSON object.")
    corpus = connect(config, data)
    named = re.search(rf'"(?:site": "|key": "landing/)({SITE_NAME})["/]', json.dumps(event))
    if named:
        _land_samples(corpus.store, event_file.parent, named[1])

    context = SimpleNamespace(
        function_name=name, memory_limit_in_mb=0, invoked_function_arn="", aws_request_id="local"
    )
    variables = copy_context()  # so that nothing stays set afterwards
    variables.run(invoked_locally.set, corpus)
    # A handler prints its logs and metrics, and stdout is for its result.
    with corpus.exclusively(named[1]) if named else nullcontext(), redirect_stdout(sys.stderr):
        try:
            result = variables.run(import_module(f"handlers.{name}").handler, event, context)
        except (ValidationError, KeyError, TypeError) as error:
            raise SettingsError(
                f"{event_file} is not an event for {name}: {_lacking(error)}."
            ) from error
    print_json(result)
    raise typer.Exit(EXIT_STATUS.get(result.get("status"), 0))


def _land_samples(store: Store, folder: Path, site: str) -> None:
    landed = set(store.keys(f"landing/{site}/"))
    for path in (folder / "landing" / site).rglob("*"):
        if path.is_file() and (key := path.relative_to(folder).as_posix()) not in landed:
            store.put(key, path.read_bytes())


def _lacking(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))}: {first['msg'].lower()}"
    return f"it has no {error}" if isinstance(error, KeyError) else str(error)
