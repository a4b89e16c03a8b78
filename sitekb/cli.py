"""The `sitekb` command: its subcommands, and errors turned into one sentence and an exit status."""

import sys
from collections.abc import Callable, Sequence
from functools import wraps
from importlib.metadata import version
from inspect import Signature, signature
from pkgutil import resolve_name
from typing import Annotated, Any

import typer

from shared.corpus.reports import Report
from shared.errors import SettingsError, user_message
from sitekb.output import one_line, print_json, say

# Each is a module of `sitekb.commands` and a function. Only the one that is asked for is imported.
COMMANDS = {
    "init": "init:init",
    "run": "run:run",
    "refresh": "refresh:refresh",
    "ingest": "run:ingest",
    "reprocess": "manage:reprocess",
    "search": "search:search",
    "ask": "search:ask",
    "eval": "evaluate:evaluate",
    "mcp": "mcp:mcp",
    "status": "status:status",
    "pages": "pages:pages",
    "show": "show:show",
    "explain": "explain:explain",
    "report": "report:report",
    "approve": "manage:approve",
    "forget": "forget:forget",
    "rollback": "manage:rollback",
    "pause": "pause:pause",
    "resume": "pause:resume",
    "retire": "manage:retire",
    "sync": "manage:sync",
    "estimate": "estimate:estimate",
    "render-check": "render_check:render_check",
    "doctor": "doctor:doctor",
    "publish": "configure:publish",
    "token": "configure:token",
    "invoke": "invoke:invoke",
}
# A command's parameter of one of these names is built from the options that its builder declares.
_OPTION_GROUPS = {"options": "sitekb.questions:SearchOptions", "corpus": "sitekb.options:connect"}


def _with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    own = signature(command).parameters
    builders = {name: resolve_name(path) for name, path in _OPTION_GROUPS.items() if name in own}
    groups = {name: signature(build).parameters for name, build in builders.items()}

    @wraps(command)
    def call(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = builders[name](**{option: values.pop(option) for option in group})
        command(**values)

    shown = [own[name] for name in own if name not in groups]
    shown += [option for group in groups.values() for option in group.values()]
    shown.sort(key=lambda option: option.name == "as_json")  # last in --help
    call.__signature__ = Signature(shown)  # type: ignore[attr-defined]
    return call


def _print_version(asked: bool) -> None:
    if asked:
        say(f"sitekb {version('sitekb')}")
        raise typer.Exit


def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Keep a searchable corpus, or an Amazon Bedrock Knowledge Base, in step with a website."""


def _app(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_options,
        epilog="Start with `sitekb run URL`, and then `sitekb search WORDS`.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in COMMANDS.keys() & arguments[:1] or COMMANDS:
        command = resolve_name(f"sitekb.commands.{COMMANDS[name]}")
        settings = {"ignore_unknown_options": name in ("search", "ask")}  # a query may start with -
        app.command(name, context_settings=settings)(_with_option_groups(command))
    if not COMMANDS.keys() & arguments[:1]:
        from sitekb.graph.commands import GRAPH_COMMANDS  # other commands pay nothing for these

        graph = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
        for name, command in GRAPH_COMMANDS.items():
            graph.command(name)(_with_option_groups(command))
        app.add_typer(graph, name="graph", help="Build and query a knowledge graph of the sites.")
    return app


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    try:
        _app(arguments)(arguments, prog_name="sitekb")
    except SystemExit as stop:
        return int(stop.code or 0)
    except Exception as error:
        if (sentence := user_message(error)) is None:
            raise
        say(one_line(sentence), color="red", err=True)
        if "--json" in arguments:
            failure = Report.of_failure("", sentence)
            fields = None if arguments[0] in ("run", "ingest") else {"status", "error"}
            print_json(failure.model_dump(include=fields, exclude={"format", "configured_in"}))
        return 2 if isinstance(error, SettingsError) else 1
    return 0
