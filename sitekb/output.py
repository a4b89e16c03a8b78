"""Writing to the terminal. Crawled text passes through here, so control codes are replaced."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

_PLAIN_PROGRESS_SECONDS = 5
# Control characters, the overrides that reorder text, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

OnProgress = Callable[[str, int, int], None]


def terminal_safe(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return " ".join(text.split())


def say(text: str = "", *, color: str | None = None, bold: bool = False, err: bool = False) -> None:
    typer.secho(terminal_safe(text), fg=color, bold=bold or None, err=err)


def warn(text: str) -> None:
    say(one_line(text), color="yellow", err=True)


def print_json(value: Any) -> None:
    # ASCII, so that no control character of a page reaches a terminal.
    typer.echo(json.dumps(value, indent=2).replace("\x7f", "\\u007f"))


def write_page(page: str, output: Path) -> None:
    if output == Path("-"):
        typer.echo(page)
        return
    output = output.expanduser()
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(page, encoding="utf-8")
    say(f"Wrote {output}")


@contextmanager
def progress() -> Iterator[OnProgress]:
    """Show what a run is doing on stderr: as a bar on a terminal, and as a few lines in a log."""
    if not sys.stderr.isatty():
        yield _plain_progress()
        return
    from rich.console import Console  # 0.04 s that a run without a terminal need not spend
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), "{task.description}", BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)

        def show(activity: str, done: int, total: int) -> None:
            text = _describe(activity, done, total)
            bar.update(task, description=text, completed=done, total=total + 1)

        yield show


def _plain_progress() -> OnProgress:
    shown_at: dict[str, float] = {}

    def show(activity: str, done: int, total: int) -> None:
        now = time.monotonic()
        is_new = activity not in shown_at
        if is_new or (total and now - shown_at[activity] > _PLAIN_PROGRESS_SECONDS):
            shown_at[activity] = now
            say(_describe(activity, done, total), err=True)

    return show


def _describe(activity: str, done: int, total: int) -> str:
    return f"{activity}: {done:,} of {total:,}" if done else activity
