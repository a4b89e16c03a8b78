"""A local corpus has no dispatcher, so the commands that write to it also tidy it."""

from shared.run.tidy import tidy_requests
from sitekb.corpus import Corpus
from sitekb.output import warn


def tidy_up(corpus: Corpus) -> None:
    if not corpus.stack:
        for report in corpus.execute_all(tidy_requests(corpus, corpus.now())):
            if report.error:
                warn(f"Tidying {report.site} failed: {report.error}")
