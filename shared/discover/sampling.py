"""Fetching a sample of a shape first, and the rest only if the sample gives something. Pure.

Only addresses with a query or the look of a view are sampled. Nothing about a plain address
follows from its neighbours: one translated page may stand among fifty dead links.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from shared.codes import Code, Reason
from shared.discover.address_words import read_address
from shared.discover.frontier_entry import QUEUED, FrontierEntry
from shared.discover.shapes import Look
from shared.discover.yields import Gave
from shared.urls import short_hash

Entries = Mapping[str, FrontierEntry]

# The less an address suggests that it gives nothing, the more answers have to say so.
SAMPLE_SIZES = {Look.VIEW: 3, Look.QUERY: 12, Look.PICKS_A_PAGE: 48}
_PARTS_OF_AN_ORIGIN = 3  # of `https://host`, split at its slashes


@dataclass(slots=True)
class _Sample:
    """The answers of a group of addresses."""

    size: int
    is_fruitful: bool = False
    in_vain: int = 0
    unclear: int = 0
    awaited: int = 0
    texts: set[str] = field(default_factory=set)

    @property
    def is_barren(self) -> bool:
        return not self.is_fruitful and self.in_vain >= self.size

    @property
    def has_room(self) -> bool:
        is_open = self.is_fruitful or self.unclear >= self.size
        return is_open or self.in_vain + self.awaited < self.size


class Samples:
    """What the addresses of each shape have given so far."""

    def __init__(self, entries: Entries, leading: Iterable[str]) -> None:
        self._entries = entries
        self._groups: dict[tuple[str, str], _Sample] = {}
        for url, entry in entries.items():
            if entry.look and entry.state != "refused":
                self._count(url, entry)
        for url in leading:
            if entries[url].look:
                self._sample(entries[url], "").is_fruitful = True

    def is_barren(self, url: str) -> bool:
        samples = self._samples(url) if self._entries[url].look else ()
        return any(sample.is_barren for sample in samples)

    def decide(self, urls: Iterable[str]) -> None:
        """Queue each address, skip it, or let it wait for its sample."""
        for url in sorted(urls, key=short_hash):  # so that a sample is spread over its shape
            entry, samples = self._entries[url], self._samples(url)
            if any(sample.is_barren for sample in samples):
                entry.state, entry.reason = "refused", Reason(Code.BARREN_SHAPE, entry.sampled_as)
            elif all(sample.has_room for sample in samples):
                entry.state, entry.reason = "queued", QUEUED
                for sample in samples:
                    sample.awaited += 1
            else:
                entry.state, entry.reason = "waiting", QUEUED

    def _count(self, url: str, entry: FrontierEntry) -> None:
        of_shape, of_path = self._samples(url)
        of_shape.is_fruitful |= entry.is_stored
        if not entry.gave:
            is_awaited = entry.is_wanted and entry.state in ("queued", "submitted")
            of_shape.awaited += is_awaited
            of_path.awaited += is_awaited
            return

        may_lead_on = is_listing(self._entries, url) and not read_address(url).is_profile
        if entry.gave is Gave.PAGE or may_lead_on:
            of_shape.is_fruitful = True
        elif entry.gave in (Gave.DEAD, Gave.FAILED) and entry.look != Look.VIEW:
            of_shape.unclear += 1
        else:
            of_shape.in_vain += 1

        # With a fresh token on every link, the shape has pages, but each path has only one.
        of_path.in_vain += 1
        has_text = entry.text and entry.gave in (Gave.PAGE, Gave.LINKS, Gave.ALIAS)
        of_path.texts.add(entry.text if has_text else url)
        of_path.is_fruitful = len(of_path.texts) > 1

    def _samples(self, url: str) -> tuple[_Sample, _Sample]:
        """Return that of an address's shape, and that of the shape on its own path."""
        entry = self._entries[url]
        return self._sample(entry, ""), self._sample(entry, url.partition("?")[0])

    def _sample(self, entry: FrontierEntry, path: str) -> _Sample:
        if (key := (entry.sampled_as, path)) not in self._groups:
            self._groups[key] = _Sample(SAMPLE_SIZES[entry.look])
        return self._groups[key]


def review(entries: Entries, known: Mapping[str, object]) -> None:
    """Decide anew about each address that is fetched only if its shape gives something."""
    if not (undecided := [url for url, entry in entries.items() if _is_undecided(entry)]):
        return
    pages = [url for url, entry in entries.items() if entry.gave is Gave.PAGE]
    Samples(entries, leading_to(entries, (url for url in pages if url in known))).decide(undecided)
    # A plainer way to a new page may yet turn up, as long as there is something else to fetch.
    if not any(entry.state == "queued" for entry in entries.values()):
        Samples(entries, leading_to(entries, pages)).decide(undecided)


def is_listing(entries: Entries, url: str) -> bool:
    """Tell whether an address gave links of its own, which a filter or a sort order does not."""
    entry, whole = entries[url], entries.get(url.partition("?")[0])
    if entry.gave is not Gave.LINKS:
        return False
    if entry.look == Look.VIEW:  # a tag may be called "history" or "new"
        return "?" not in url and read_address(url).names_a_group
    is_of_a_list = whole is not None and whole.gave is Gave.LINKS and whole.depth != 0
    is_filter = is_of_a_list or read_address(url).shows_results
    return not (entry.look == Look.QUERY and is_filter)


def leading_to(entries: Entries, pages: Iterable[str]) -> set[str]:
    """Return the addresses by way of which those pages were found."""
    leading: set[str] = set()
    for url in pages:
        while (url := entries[url].found_on) in entries and url not in leading:
            leading.add(url)
    return leading


def _is_undecided(entry: FrontierEntry) -> bool:
    is_open = entry.is_left or entry.reason.code is Code.BARREN_SHAPE
    return is_open and bool(entry.look) and not entry.is_wanted


def mark_path_filters(entries: Entries) -> None:
    """`/shop/red/large` has the look of a view if `/shop/red` and `/shop/large` are listings."""
    listings = {url.rstrip("/") for url, entry in entries.items() if entry.gave is Gave.LINKS}
    for url, entry in entries.items() if listings else ():
        if not entry.look and (whole := _narrowed_list(url, listings)):
            entry.look, entry.sampled_as = Look.VIEW, f"{whole.partition('://')[2]}/*/*"


def _narrowed_list(url: str, listings: set[str]) -> str:
    parts = url.rstrip("/").split("/")
    for start in range(_PARTS_OF_AN_ORIGIN, len(parts) - 1):
        whole = "/".join(parts[:start])
        if all(f"{whole}/{name}" in listings and not name.isdecimal() for name in parts[start:]):
            return whole
    return ""


def mark_duplicates(entries: Entries) -> None:
    """Of the addresses with one text, only the plainest has given a page."""
    by_text = defaultdict(list)
    for url, entry in entries.items():
        if entry.gave is Gave.PAGE and entry.text:
            by_text[entry.text].append(url)
    for urls in by_text.values():
        urls.sort(key=lambda url: (not entries[url].is_stored, entries[url].look, len(url), url))
        for url in urls[1:]:
            entries[url].gave = Gave.ALIAS
