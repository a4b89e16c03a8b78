"""A site's addresses and their fates, as the data that `search.js` looks through. Pure."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from shared.codes import Code, Reason
from shared.corpus.fates import Fate, fate
from shared.corpus.manifest import STORED, Entry
from sitekb.health import SiteHealth
from sitekb.output import terminal_safe
from sitekb.wording import countdown

_LEVELS = {Fate.STORED: "ok", Fate.FAILED: "bad"}


class Verdict(NamedTuple):
    fate: Fate
    level: str
    why: str


_NO_LONGER_KNOWN = Verdict(Fate.LEFT_OUT, "info", str(Reason(Code.UNKNOWN)))


def address_data(health: SiteHealth, lists: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """Name each address and each fate once. Rows and `lists` refer to them by position."""
    stale = {entry.url for entry in health.stale}
    fates = {url: _NO_LONGER_KNOWN for urls in lists.values() for url in urls}
    fates |= {entry.url: _verdict(entry, health, entry.url in stale) for entry in health.entries}
    spellings = {entry.url: entry.spelling for entry in health.entries}
    rows = {url: row for row, url in enumerate(sorted(fates))}
    distinct = {each: place for place, each in enumerate(dict.fromkeys(fates.values()))}
    return {
        "site": health.site.name,
        "fates": [each._replace(why=terminal_safe(each.why)) for each in distinct],
        # The address to show, its fate, and its normal form if that is another.
        "rows": [
            [terminal_safe(spelling), distinct[fates[url]], terminal_safe(url)]
            if (spelling := spellings.get(url))
            else [terminal_safe(url), distinct[fates[url]]]
            for url in rows
        ],
        "lists": {name: [rows[url] for url in urls] for name, urls in lists.items()},
    }


def _verdict(entry: Entry, health: SiteHealth, is_stale: bool) -> Verdict:
    refusal = health.refused.get(entry.url)
    notes = (
        "pending removal" if entry.pending_removal else "stale" if is_stale else "",
        "" if entry.reason == STORED else str(entry.reason),
        countdown(entry, health.site),
        refusal and f"not indexed: {refusal}",
    )
    is_amiss = entry.pending_removal or is_stale or refusal
    level = "warn" if is_amiss else _LEVELS.get(fate(entry), "info")
    return Verdict(fate(entry), level, "; ".join(note.rstrip(".") for note in notes if note))
