"""All that one run learned. Pure."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from shared.corpus.manifest import INCONCLUSIVE, Outcome
from shared.corpus.receipt import Observation
from shared.corpus.reports import Action
from shared.discover.frontier_entry import FrontierEntry

# When one wave holds several records of an address, the later outcome in this list wins.
_PRECEDENCE = [
    Outcome.GONE,
    Outcome.FAILED,
    Outcome.REJECTED,
    Outcome.REDIRECT,
    Outcome.SKIPPED,
    Outcome.NOINDEX,
    Outcome.PAGE,
]


@dataclass
class Observations:
    """One observation for each address, whatever order the records came in."""

    best: dict[str, Observation] = field(default_factory=dict)
    repeats: int = 0  # good records of an address that had one already

    def add_wave(self, observations: Iterable[Observation]) -> None:
        """A later wave has the last word, unless it failed where an earlier one did not."""
        wave: dict[str, Observation] = {}
        for seen in observations:
            if rival := wave.get(seen.url) or self.best.get(seen.url):
                self.repeats += bool(rival.version and seen.version)
            wave[seen.url] = max(wave[seen.url], seen, key=_rank) if seen.url in wave else seen
        for url, seen in wave.items():
            if seen.outcome not in INCONCLUSIVE or self.best.get(url, seen).outcome in INCONCLUSIVE:
                self.best[url] = seen


def _rank(seen: Observation) -> tuple[object, ...]:
    digest = seen.version.digest if seen.version else ""
    return _PRECEDENCE.index(seen.outcome), bool(digest), seen.timestamp, digest, repr(seen.reason)


@dataclass(frozen=True)
class Evidence:
    seen: Observations
    action: Action
    now: float
    recipe: str = ""
    settings: str = ""  # names those of its fetches, if it made any
    frontier: Mapping[str, FrontierEntry] = field(default_factory=dict)  # the addresses that it met
    whole_site: bool = False  # a complete ingest, so absence from it is evidence
    every_link: bool = False  # it read every page, so what it did not meet is linked no more
    error: str = ""
