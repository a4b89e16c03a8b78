"""The `sitekb` command: its subcommands, and errors turned into one sentence and an exit status."""

import sys
from collections.abc import Sequence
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

app = typer.Typer(
    help="Keep a searchable corpus, or an Amazon Bedrock Knowledge Base, in step with a website.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"sitekb {version('sitekb')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    pass


app.command()(run.run)
app.command()(run.ingest)
app.command()(run.reprocess)
app.command(context_settings=search.ANY_TEXT)(search.search)
app.command(context_settings=search.ANY_TEXT)(ask.ask)
app.command("eval")(evaluate.evaluate)
app.command()(mcp.mcp)
app.command()(status.status)
app.command()(explain.explain)
app.command()(report.report)
app.command()(manage.approve)
app.command()(manage.rollback)
app.command()(manage.pause)
app.command()(manage.resume)
app.command()(manage.retire)
app.command()(manage.sync)
app.command()(estimate.estimate)
app.command()(render_check.render_check)
app.command()(doctor.doctor)
app.command()(configure.publish)
app.command()(configure.token)
app.command()(invoke.invoke)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    try:
        app(arguments, prog_name="sitekb")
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
    # Told by module, because importing botocore would slow down every local command.
    if any(kind.__module__.startswith(("botocore", "boto3")) for kind in type(error).__mro__):
        return f"AWS: {str(error).rstrip('.')}."
    return None
