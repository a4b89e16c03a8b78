"""Choosing one document for each text. Pure."""

from collections import defaultdict
from dataclasses import replace

from shared.clean.near_duplicates import Neighbours
from shared.codes import Code, Reason
from shared.corpus.manifest import GOOD, STORED, Entries, Entry, Outcome
from shared.reconcile.left_out import find_left_out
from shared.site.path_metadata import PathMetadata
from shared.site.settings import Site


def elect(before: Entries, entries: Entries, site: Site) -> Entries:
    """Publish one address for each text that is content, and mark the others as its duplicates.

    The address whose document already holds a text keeps it. Otherwise the plainest address
    wins, so that the order of records never matters.
    """

    def claim(entry: Entry) -> tuple[object, ...]:
        old = before[entry.url].document if entry.url in before else None
        holds = bool(old and entry.version and old.fingerprint == entry.version.fingerprint)
        url = entry.url
        plainness = (
            bool(entry.version and entry.version.signs),
            "?" in url,
            url.startswith("http:"),
            len(url),
            url,
        )
        return not holds, not old, entry.outcome not in GOOD, *plainness

    left_out = find_left_out(entries, site)
    elected = entries | left_out
    by_path = PathMetadata(site)
    groups: dict[str, tuple[dict[str, str], Neighbours]] = defaultdict(lambda: ({}, Neighbours()))
    for entry in sorted((e for url, e in entries.items() if url not in left_out), key=claim):
        # A duplicate that is on its way out does not take over.
        leaving = entry.is_leaving and not entry.published and entry.url in before
        if not (version := entry.version) or leaving:
            elected[entry.url] = replace(entry, published=False) if entry.published else entry
            continue
        holders, neighbours = groups[by_path.group(entry.url)]
        signature = version.minhash if site.near_duplicates else ""
        if holder := holders.get(version.fingerprint):
            elected[entry.url] = _duplicate(entry, holder, Code.DUPLICATE)
        elif signature and (holder := neighbours.find(signature)):
            elected[entry.url] = _duplicate(entry, holder, Code.NEAR_DUPLICATE)
        else:
            holders[version.fingerprint] = entry.url
            if signature:
                neighbours.add(entry.url, signature)
            elected[entry.url] = _document(entry)
    return elected


def _document(entry: Entry) -> Entry:
    if entry.outcome not in GOOD:
        return replace(entry, published=True)
    if entry.published and (entry.outcome, entry.reason) == (Outcome.PAGE, STORED):
        return entry  # most are, and a copy of each would double the memory
    return replace(entry, published=True, outcome=Outcome.PAGE, reason=STORED, stands_for="")


def _duplicate(entry: Entry, holder: str, relation: Code) -> Entry:
    entry = replace(entry, published=False, stands_for=holder)
    if entry.outcome not in GOOD:
        return entry
    return replace(entry, outcome=Outcome.DUPLICATE, reason=Reason(relation, holder))
