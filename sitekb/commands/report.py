"""`sitekb report`: the corpus's health as one HTML page."""

from pathlib import Path

from shared.errors import SettingsError
from sitekb.corpus import Corpus
from sitekb.options import OnlySite, Output
from sitekb.output import write_page


def report(
    corpus: Corpus, output: Output = Path("sitekb-report.html"), site: OnlySite = None
) -> None:
    """Write one HTML page of runs, costs, diffs and failures."""
    from sitekb.report.page import render_report  # 0.04 s that other commands need not spend

    if not (names := corpus.select_sites(site)):
        raise SettingsError(corpus.empty_message)
    write_page(render_report(corpus, names), output)
