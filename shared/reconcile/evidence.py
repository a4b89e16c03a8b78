"""What a run's observations mean for each address. Pure."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from shared.codes import Code, Reason
from shared.corpus.manifest import INCONCLUSIVE, MISSING, Entry, Outcome
from shared.corpus.receipt import Observation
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
    rival_digests: dict[str, set[str]] = field(default_factory=dict)

    def add_wave(self, observations: Iterable[Observation]) -> None:
        """A later wave has the last word, unless it failed where an earlier one did not."""
        wave: dict[str, Observation] = {}
        for seen in observations:
            if rival := wave.get(seen.url) or self.best.get(seen.url):
                digests = {each.version.digest for each in (rival, seen) if each.version}
                self.rival_digests.setdefault(seen.url, set()).update(digests)
                self.repeats += bool(rival.version and seen.version)
            wave[seen.url] = max(wave[seen.url], seen, key=_rank) if seen.url in wave else seen
        for url, seen in wave.items():
            if seen.outcome not in INCONCLUSIVE or self.best.get(url, seen).outcome in INCONCLUSIVE:
                self.best[url] = seen

    def digests(self, url: str) -> set[str]:
        version = self.best[url].version if url in self.best else None
        return self.rival_digests.get(url, set()) | ({version.digest} if version else set())


def _rank(seen: Observation) -> tuple[object, ...]:
    digest = seen.version.digest if seen.version else ""
    return _PRECEDENCE.index(seen.outcome), bool(digest), seen.timestamp, digest, repr(seen.reason)


@dataclass(frozen=True)
class Evidence:
    """All that one run learned."""

    seen: Observations
    recipe: str = ""
    fetched_at: float | None = None  # None when stored deliveries were only read again
    frontier: Mapping[str, FrontierEntry] = field(default_factory=dict)  # the addresses that it met
    whole_site: bool = False  # a complete ingest, so absence from it is evidence
    every_link: bool = False  # it read every page, so what it did not meet is linked no more
    error: str = ""


def weigh(entry: Entry, seen: Observation, *, recipe: str, grace_runs: int) -> Entry:
    """Return an entry as one observation leaves it. Without a version, it has no document."""
    entry = replace(entry, outcome=seen.outcome, reason=seen.reason)
    if seen.outcome in INCONCLUSIVE:
        # The last good text stays, and the runs that saw it gone are no longer in a row.
        return replace(entry, strikes=0, source=entry.source if entry.version else seen.source)
    entry = replace(entry, stands_for=seen.target)
    if seen.outcome in MISSING:
        strikes = min(entry.strikes + 1, grace_runs)
        return replace(
            entry, strikes=strikes, version=entry.version if strikes < grace_runs else None
        )
    if seen.outcome is not Outcome.PAGE:
        return replace(entry, strikes=0, version=None)
    if not (version := seen.version):
        if entry.version:
            return replace(entry, strikes=0)
        return replace(entry, outcome=Outcome.FAILED, reason=Reason(Code.NOT_MODIFIED))
    return replace(
        entry,
        version=version.if_unchanged(entry.version) or version,
        strikes=0,
        source=seen.source,
        recipe=recipe,
        etag=seen.etag,
        last_modified=seen.last_modified,
    )
