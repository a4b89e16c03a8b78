"""`sitekb report`: the corpus's health as one HTML page."""

from pathlib import Path
from typing import Annotated

import typer

from shared.errors import SettingsError
from sitekb.corpus import Corpus
from sitekb.options import OnlySite
from sitekb.output import say


def report(
    corpus: Corpus,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write; - for stdout.")
    ] = Path("sitekb-report.html"),
    site: OnlySite = None,
) -> None:
    """Write one HTML page of runs, costs, diffs and failures."""
    from sitekb.report.page import render_report  # 0.04 s that other commands need not spend

    if not (names := corpus.select_sites(site)):
        raise SettingsError(corpus.empty_message)
    page = render_report(corpus, names)
    if output == Path("-"):
        typer.echo(page)
        return
    output = output.expanduser()
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(page, encoding="utf-8")
    say(f"Wrote {output}")
