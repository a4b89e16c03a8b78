"""Which pages have good text and yet no document: listings, views, tools and copies. Pure.

Each keeps its version, so that it becomes a document if the pages that it stands for go.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from urllib.parse import urlsplit

from shared.codes import Code, Reason
from shared.corpus.lookup import spellings
from shared.corpus.manifest import GOOD, INCONCLUSIVE, Entries, Entry, Outcome
from shared.corpus.signs import OUTLINE_LINES, Kind, Sign, key_of, lines_in, openings_in
from shared.corpus.versions import Version
from shared.site.path_metadata import PathMetadata
from shared.site.patterns import Patterns
from shared.site.settings import Site

MAX_UNKNOWN_SHARE = 0.1  # a listing's pages that are elsewhere, unfetched or failing stay below it
MIN_VIEW_SHARE = 0.6  # of a likely view's lines, that its original has too
MAX_LABEL_WORDS = 15
MIN_LABEL_USES = 3
_MAX_HOPS = 4
_OUTCOMES = {
    Code.LISTING: Outcome.LISTING,
    Code.FOLLOW_ONLY: Outcome.LISTING,
    Code.VIEW: Outcome.VIEW,
    Code.TOOL: Outcome.VIEW,
    Code.CANONICAL: Outcome.DUPLICATE,
}
# The site or its operator wants no document of these.
_UNWANTED = (Outcome.GONE, Outcome.NOINDEX, Outcome.SKIPPED, Outcome.REJECTED, Outcome.LISTING)


def find_left_out(entries: Entries, site: Site) -> Entries:
    """Return the entries that get no document, whichever of the others do."""
    follow_only, always_store = Patterns(site.follow_only), Patterns(site.always_store)
    pages = _Pages(entries, site)
    reasons: dict[str, Reason] = {}
    copies: list[tuple[str, Version]] = []
    waiting: Entries = {}
    for url, entry in entries.items():
        version = entry.version
        if not version or not (version.signs or site.follow_only) or always_store.match(url):
            continue
        if pattern := follow_only.match(url):
            reasons[url] = Reason(Code.FOLLOW_ONLY, pattern)
        elif version.signs and not pages.is_seed(url):
            if reason := next(pages.confirmed(url, version), None):
                reasons[url] = reason
            elif pages.must_wait(entry):
                waiting[url] = replace(entry, lastmod="", fetched_with="")
            elif version.has_sign(Kind.COPY):
                copies.append((url, version))

    for url in pages.only_list_each_other(
        {u for u, r in reasons.items() if r.code is Code.LISTING}
    ):
        del reasons[url]

    originals: set[str] = set()
    by_path = PathMetadata(site)
    for url, version in sorted(copies, key=lambda copy: (-len(copy[0]), copy[0])):
        original = pages.original_of_copy(version)
        if (
            original
            and by_path.group(original) == by_path.group(url)
            and original not in reasons
            and original not in waiting
            and url not in originals
        ):
            reasons[url] = Reason(Code.CANONICAL, original)
            originals.add(original)
    return waiting | {url: _left_out(entries[url], reason) for url, reason in reasons.items()}


def _left_out(entry: Entry, reason: Reason) -> Entry:
    original = reason.detail if reason.code in (Code.VIEW, Code.CANONICAL) else ""
    entry = replace(entry, published=False, stands_for=original)
    if entry.outcome not in GOOD:
        return entry
    return replace(entry, outcome=_OUTCOMES[reason.code], reason=reason)


class _Pages:
    """Holds a page's signs against the rest of its site."""

    def __init__(self, entries: Entries, site: Site) -> None:
        self._entries = entries
        self._site = site

    @cached_property
    def _seeds(self) -> set[str]:
        named = {
            url for seed in self._site.seeds for url in spellings(seed, self._site.drop_params)
        }
        return named | {
            self._served(self._entries[url]).url for url in named & self._entries.keys()
        }

    @cached_property
    def _last_run(self) -> float:
        return max(max(entry.fetched_at, entry.good_at) for entry in self._entries.values())

    def is_seed(self, url: str) -> bool:
        """A host's front page counts as one, since a site that is only ingested has none."""
        return url in self._seeds or urlsplit(url)[2:4] == ("/", "")

    def must_wait(self, entry: Entry) -> bool:
        """Tell whether a page must be fetched before it returns: it may quote one that has gone."""
        was_left_out = entry.reason.code in (Code.LISTING, Code.VIEW) or (
            entry.outcome in INCONCLUSIVE and bool(entry.version and entry.version.may_stand_in)
        )
        return was_left_out and not entry.published and entry.good_at < self._last_run

    @cached_property
    def _by_key(self) -> dict[int, Entry]:
        """Find each page by its address, and by its heading for an item that has no link."""
        ordered = sorted(self._entries.values(), key=lambda e: (bool(e.version), e.url))
        titled = (e for e in ordered if e.version and not e.version.has_sign(Kind.LISTING))
        by_heading = {int(e.version.heading or "0", 16): e for e in titled if e.version}
        return by_heading | {key_of(entry.url): entry for entry in ordered}

    @cached_property
    def _labels(self) -> set[int]:
        """Return the openings of short lines that many listings share, such as a forum's rules."""
        uses = {
            (opening, entry.version.heading)
            for entry in self._entries.values()
            if entry.version
            for sign in entry.version.signs
            for opening, count in sign.passages
            if count <= MAX_LABEL_WORDS
        }
        counts = Counter(opening for opening, _ in uses)
        return {opening for opening, count in counts.items() if count >= MIN_LABEL_USES}

    def _served(self, entry: Entry) -> Entry:
        for _ in range(_MAX_HOPS):
            if entry.outcome is Outcome.REDIRECT and not entry.version:
                entry = self._entries.get(entry.stands_for, entry)
        return entry

    def _find(self, *keys: int) -> Entry | None:
        found = [self._served(self._by_key[key]) for key in keys if key in self._by_key]
        return max(found, key=lambda entry: bool(entry.version), default=None)

    def confirmed(self, url: str, version: Version) -> Iterator[Reason]:
        for sign in version.signs:
            found = (self._find(key_of(each)) for each in sign.originals)
            originals = [each for each in found if each and each.url != url]
            if sign.kind is Kind.TOOL:
                yield Reason(Code.TOOL, sign.what)
            elif sign.kind is Kind.LISTING and self._is_listing(sign, version, originals):
                yield Reason(Code.LISTING)
            for original in originals:
                if _is_view(sign, version, original):
                    yield Reason(Code.VIEW, original.url)

    def only_list_each_other(self, listings: set[str]) -> set[str]:
        """Return those whose items are mostly more of them, like short pages with teasers."""
        items = {
            url: [page.url for sign in version.signs for page in self._items(sign)]
            for url in listings
            if (version := self._entries[url].version)
        }
        while grounded := {
            url
            for url in listings
            if 2 * sum(page in listings for page in items[url]) <= len(items[url])
        }:
            listings = listings - grounded
        return listings

    def _items(self, sign: Sign) -> Iterator[Entry]:
        return filter(None, (self._find(*keys) for keys in sign.items))

    def _is_listing(self, sign: Sign, version: Version, first_pages: list[Entry]) -> bool:
        found = self._items(sign)
        # The permalinks of a thread's posts lead back to its own text.
        listed = [
            p for p in found if not (p.version and p.version.fingerprint == version.fingerprint)
        ]
        stored = [page for page in listed if page.version or page.reason.code is Code.FORGOTTEN]
        known = [page for page in listed if page.version or _is_unwanted(page)]
        total = len(sign.items)
        if 2 * len(stored) <= total or total - len(known) >= MAX_UNKNOWN_SHARE * total:
            return False
        if sign.needs_listings and 2 * sum(map(self._lists_pages, stored)) <= total:
            return False
        # Another listing is no source, since it may be quoting this page.
        sources = [
            each.version
            for each in stored
            if each.version and not each.version.has_sign(Kind.LISTING)
        ]
        sources += [each.version for each in first_pages if each.version]
        quotable: set[int] = set()
        for source in sources if sign.passages else ():
            if source.fingerprint != version.fingerprint:
                quotable |= openings_in(source.outline)
        own = sum(
            count
            for opening, count in sign.passages
            if opening not in quotable and opening not in self._labels
        )
        return own <= sign.max_own_words

    def _lists_pages(self, entry: Entry) -> bool:
        return (version := entry.version) is not None and any(
            sign.kind is Kind.LISTING and self._is_listing(sign, version, [])
            for sign in version.signs
            if not sign.needs_listings
        )

    def original_of_copy(self, version: Version) -> str:
        """Return a page's canonical address, if that has each of its lines in the same order."""
        [sign] = (sign for sign in version.signs if sign.kind is Kind.COPY)
        original = self._find(*map(key_of, sign.originals))
        if not original or not (text := original.version) or original.is_leaving:
            return ""
        if text.fingerprint == version.fingerprint:
            return ""  # the election of duplicates settles it
        lines, theirs = lines_in(version.outline), iter(lines_in(text.outline))
        is_part = len(lines) < OUTLINE_LINES and all(line in theirs for line in lines)
        is_copy = sign.fingerprint == text.fingerprint or (
            is_part and version.heading == text.heading
        )
        return original.url if is_copy else ""


def _is_unwanted(entry: Entry) -> bool:
    return entry.outcome in _UNWANTED and entry.reason.code not in (Code.ABSENT, Code.SHELL)


def _is_view(sign: Sign, version: Version, original: Entry) -> bool:
    if sign.kind is Kind.VIEW:  # it must not bring back a page that has been taken away
        return bool(original.version) or original.outcome in (Outcome.GONE, Outcome.NOINDEX)
    if sign.kind is not Kind.LIKELY_VIEW or not (text := original.version):
        return False
    lines = set(lines_in(version.outline))
    shared = lines.intersection(lines_in(text.outline))
    return version.heading == text.heading and len(shared) >= MIN_VIEW_SHARE * len(lines)
