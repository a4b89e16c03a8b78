"""Running a Lambda handler on this machine."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from shared.errors import SettingsError
from shared.site.settings import SITE_NAME
from shared.store.base import Store
from sitekb.options import DEFAULT_DATA, ConfigFile, Data, config_path, connect
from sitekb.output import print_json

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
    # The template's names, such as NormalizeFunction, mean the same.
    name = next((name for name in FUNCTIONS if function.lower().startswith(name)), None)
    if name is None:
        raise SettingsError(f"There is no function {function}: use {', '.join(FUNCTIONS)}.")
    event, corpus = _read_event(event_file), connect(config, data)
    named = re.search(rf'"(?:site": "|key": "landing/)({SITE_NAME})["/]', json.dumps(event))
    if named:
        _land_samples(corpus.store, event_file.parent, named[1])

    settings = {
        "SITEKB_DATA": str(data or DEFAULT_DATA),
        "SITEKB_CONFIG": str(config_path(config) or ""),
    }
    context = SimpleNamespace(
        function_name=name, memory_limit_in_mb=0, invoked_function_arn="", aws_request_id="local"
    )
    with (
        corpus.exclusively(named[1]) if named else nullcontext(),
        _environment(settings),
        redirect_stdout(sys.stderr),  # logs and metrics
    ):
        try:
            result = import_module(f"handlers.{name}").handler(event, context)
        except (ValidationError, KeyError, TypeError) as error:
            raise SettingsError(
                f"{event_file} is not an event for {name}: {_lacking(error)}."
            ) from error
    print_json(result)
    raise typer.Exit({"failed": 1, "held": 3}.get(result.get("status"), 0))


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]


def _read_event(path: Path) -> dict[str, Any]:
    try:
        event = json.loads(path.read_bytes())
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise SettingsError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(event, dict):
        raise SettingsError(f"{path} must hold one JSON object.")
    return event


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
