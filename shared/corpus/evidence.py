"""What a run's observations mean for each address. Pure."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from shared.corpus.manifest import INCONCLUSIVE, Entry, Outcome
from shared.corpus.receipt import Observation

NOTICE = "the same notice replaced many pages"

# New text on this many stored pages at once is a notice, if it is as short as notices are.
_NOTICE_PAGES = 3
_NOTICE_BYTES = 3000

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
class Sightings:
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
            wave[seen.url] = max(wave.get(seen.url, seen), seen, key=_rank)
        for url, seen in wave.items():
            if seen.outcome not in INCONCLUSIVE or self.best.get(url, seen).outcome in INCONCLUSIVE:
                self.best[url] = seen

    def digests(self, url: str) -> set[str]:
        version = self.best[url].version
        return self.rival_digests.get(url, set()) | ({version.digest} if version else set())


def _rank(seen: Observation) -> tuple[object, ...]:
    digest = seen.version.digest if seen.version else ""
    return _PRECEDENCE.index(seen.outcome), bool(digest), seen.timestamp, digest, seen.reason


def reject_disguised_failures(
    known: Mapping[str, Entry], seen: Mapping[str, Observation]
) -> dict[str, Observation]:
    """Return, as rejections, what looked fine alone: a site-wide notice, or a redirect to junk."""
    rejected = {}
    notices = _notices(known, seen)
    for url, observation in seen.items():
        served = seen.get(observation.target, observation)
        if served.version and served.version.fingerprint in notices:
            reason = NOTICE
        elif served is not observation and served.outcome in INCONCLUSIVE:
            reason = f"{observation.reason}: {served.reason}"
        else:
            continue
        rejected[url] = replace(observation, outcome=Outcome.REJECTED, reason=reason, target="")
    return rejected


def _notices(known: Mapping[str, Entry], seen: Mapping[str, Observation]) -> set[str]:
    """Return the fingerprints of new texts that replaced many different pages."""
    stored = {entry.version.fingerprint for entry in known.values() if entry.version}
    notices, looked_at = set(), 0
    replaced: Counter[str] = Counter()
    for url, observation in seen.items():
        if not (entry := known.get(url)) or not entry.published:
            continue
        looked_at += 1
        if (new := seen.get(observation.target, observation).version) is None:
            continue
        replaced[new.fingerprint] += new.fingerprint not in stored
        # A notice is still one when only a page or two go on showing it.
        lingers = entry.reason == NOTICE and new.digest in entry.passed_over
        if lingers or (
            replaced[new.fingerprint] >= _NOTICE_PAGES and new.size_bytes <= _NOTICE_BYTES
        ):
            notices.add(new.fingerprint)
    return notices | {text for text, pages in replaced.items() if pages > max(1, looked_at // 2)}


def weigh(entry: Entry, seen: Observation, *, recipe: str, grace_runs: int) -> Entry:
    """Return an entry as one observation leaves it. Without a version, it has no document."""
    entry = replace(entry, outcome=seen.outcome, reason=seen.reason, stands_for=seen.target)
    if seen.outcome in INCONCLUSIVE:
        # The last good text stays, and the runs that saw it gone are no longer in a row.
        return replace(entry, strikes=0, source=entry.source if entry.version else seen.source)
    if seen.outcome in (Outcome.GONE, Outcome.REDIRECT):
        strikes = min(entry.strikes + 1, grace_runs)
        return replace(
            entry, strikes=strikes, version=entry.version if strikes < grace_runs else None
        )
    if seen.outcome is not Outcome.PAGE:
        return replace(entry, strikes=0, version=None)
    if not (version := seen.version):
        if entry.version:
            return replace(entry, strikes=0)
        return replace(entry, outcome=Outcome.FAILED, reason="answered 304 with no text stored")
    return replace(
        entry,
        version=version.as_stored(entry.version) or version,
        strikes=0,
        source=seen.source,
        recipe=recipe,
        etag=seen.etag,
        last_modified=seen.last_modified,
    )
