"""What is remembered of a page while its answers put its stored text in doubt."""

from dataclasses import dataclass
from enum import StrEnum, auto

from shared.corpus.versions import Version


class Answer(StrEnum):
    """What an observation means for a stored page. `reconcile/page_state.py` acts on it."""

    GOOD = auto()
    WITHDRAWN = auto()  # noindex, banned or out of scope
    RENAMED = auto()  # a permanent redirect to the same text
    # The rest raise a doubt.
    GONE = auto()  # missing, locked, or moved for good
    REFUSED = auto()  # a bare 403 or a temporary redirect, either of which may be a firewall's
    SUSPECT = auto()  # text that may not be the page's own
    FAILED = auto()  # no answer about the page at all


@dataclass(frozen=True, slots=True)
class Doubt:
    since: float  # the first run without a good answer
    runs: int  # in a row, without one

    answer: Answer  # the latest
    answer_since: float
    answer_runs: int  # in a row, with that answer and the same text
    text_hash: str = ""
    version: Version | None = None  # the suspect text, if a fresh crawl would store it
    source: str = ""  # the landed file that it came from

    @property
    def wants_second_look(self) -> bool:
        return self.runs == 1 or (self.answer is Answer.GONE and self.answer_runs == 1)
