"""The `sitekb` command: its subcommands, and errors turned into one sentence and an exit status."""

import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Annotated

import typer

from shared.corpus.reports import Report
from shared.errors import SettingsError, SitekbError
from sitekb.commands import (
    ask,
    configure,
    doctor,
    estimate,
    evaluate,
    explain,
    invoke,
    manage,
    mcp,
    render_check,
    report,
    run,
    search,
    status,
)
from sitekb.output import one_line, print_json, say

COMMANDS: dict[str, Callable[..., None]] = {
    "run": run.run,
    "ingest": run.ingest,
    "reprocess": run.reprocess,
    "search": search.search,
    "ask": ask.ask,
    "eval": evaluate.evaluate,
    "mcp": mcp.mcp,
    "status": status.status,
    "explain": explain.explain,
    "report": report.report,
    "approve": manage.approve,
    "rollback": manage.rollback,
    "pause": manage.pause,
    "resume": manage.resume,
    "retire": manage.retire,
    "sync": manage.sync,
    "estimate": estimate.estimate,
    "render-check": render_check.render_check,
    "doctor": doctor.doctor,
    "publish": configure.publish,
    "token": configure.token,
    "invoke": invoke.invoke,
}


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
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in COMMANDS.keys() & arguments[:1] or COMMANDS:
        settings = {"ignore_unknown_options": name in ("search", "ask")}  # a query may start with -
        app.command(name, context_settings=settings)(COMMANDS[name])
    return app


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    try:
        _app(arguments)(arguments, prog_name="sitekb")
    except SystemExit as stop:
        return int(stop.code or 0)
    except Exception as error:
        if (sentence := _explain(error)) is None:
            raise
        say(one_line(sentence), color="red", err=True)
        if "--json" in arguments:
            failure = Report.of_failure("", sentence)
            fields = None if arguments[0] in ("run", "ingest") else {"status", "error"}
            print_json(failure.model_dump(include=fields, exclude={"format"}))
        return 2 if isinstance(error, SettingsError) else 1
    return 0


def _explain(error: Exception) -> str | None:
    """Return what a user should read, or None for a fault of ours, whose traceback is of use."""
    if isinstance(error, SitekbError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error}."
    # Told by module, as boto3's own errors would take 0.17 s to import.
    if any(kind.__module__.startswith(("botocore", "boto3")) for kind in type(error).__mro__):
        return f"AWS: {str(error).rstrip('.')}."
    return None
