"""A site's addresses and their fates, as the data that `search.js` looks through. Pure."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from shared.codes import Code, Reason
from shared.corpus.manifest import STORED, Entry, Outcome
from sitekb.health import SiteHealth, countdown
from sitekb.output import terminal_safe

FAILURES = (Outcome.FAILED, Outcome.REJECTED, Outcome.GONE)


class Fate(NamedTuple):
    label: str
    level: str
    why: str


_NO_LONGER_KNOWN = Fate("removed", "info", str(Reason(Code.UNKNOWN)))


def address_data(health: SiteHealth, lists: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """Name each address and each fate once. Rows and `lists` refer to them by position."""
    stale = {entry.url for entry in health.stale}
    fates = {url: _NO_LONGER_KNOWN for urls in lists.values() for url in urls}
    fates |= {entry.url: _fate(entry, health, entry.url in stale) for entry in health.entries}
    spellings = {entry.url: entry.spelling for entry in health.entries}
    rows = {url: row for row, url in enumerate(sorted(fates))}
    distinct = {fate: place for place, fate in enumerate(dict.fromkeys(fates.values()))}
    return {
        "site": health.site.name,
        "fates": [fate._replace(why=terminal_safe(fate.why)) for fate in distinct],
        # The address to show, its fate, and its normal form if that is another.
        "rows": [
            [terminal_safe(spelling), distinct[fates[url]], terminal_safe(url)]
            if (spelling := spellings.get(url))
            else [terminal_safe(url), distinct[fates[url]]]
            for url in rows
        ],
        "lists": {name: [rows[url] for url in urls] for name, urls in lists.items()},
    }


def _fate(entry: Entry, health: SiteHealth, is_stale: bool) -> Fate:
    reason = "" if entry.reason == STORED else str(entry.reason)
    if not entry.published:
        return Fate(entry.outcome.value, "bad" if entry.outcome in FAILURES else "info", reason)
    refusal = health.refused.get(entry.url)
    notes = (reason, countdown(entry, health.site), refusal and f"the index refused it: {refusal}")
    why = "; ".join(note.rstrip(".") for note in notes if note)
    if entry.pending_removal:
        return Fate("pending removal", "warn", why)
    if is_stale:
        return Fate("stale", "warn", why)
    if entry.url in health.refused:
        return Fate("not indexed", "bad", why)
    return Fate("stored", "ok", why)
