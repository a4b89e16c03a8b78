"""The frontier: every address that a run has met, and which of them to fetch next."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from shared.codes import Code, Reason
from shared.corpus.manifest import INCONCLUSIVE, Entry, Outcome
from shared.corpus.receipt import Link, Observation
from shared.discover import traps
from shared.discover.frontier_entry import (
    KNOWN,
    NEVER_FETCHED,
    PENDING_REMOVAL,
    QUEUED,
    REDIRECT_TARGET,
    FrontierEntry,
)
from shared.discover.refresh import skip_unchanged_pages
from shared.discover.traps import Traps
from shared.errors import SitekbError
from shared.fetch.registry import TWIN, FetcherKind, stronger
from shared.records.record import NO_PAGE
from shared.site.settings import Site
from shared.store.codec import Stored
from shared.urls import identity

_ERRORS = (Code.NOT_FOUND, Code.SERVER_ERROR, Code.MAINTENANCE)
_WORTH_A_RETRY = (Code.CRAWL_ERROR, Code.NO_RECORD)
_SITEMAP_DEPTH = 1
_NO_PAGE_SECONDS = 90 * 86400  # before a file is paid for again, in case it has become a page


class FrontierState(Stored):
    """A frontier between two waves."""

    entries: dict[str, FrontierEntry] = {}
    robots: dict[str, str] = {}
    trap_counts: dict[str, int] = {}
    guesses: dict[str, Link] = {}  # folders that may have to be fetched: see trailing_slash.py
    fetches: int = 0
    is_partial: bool = False  # only some addresses are wanted, so no link is followed


@dataclass
class Frontier:
    state: FrontierState
    site: Site
    known: Mapping[str, Entry]
    refusal: Callable[[str], Reason | None]  # raises SitekbError if robots.txt cannot be read
    fetcher: FetcherKind
    fallbacks: list[FetcherKind]
    now: float = 0  # for the age of known files, and a calendar's current year

    def __post_init__(self) -> None:
        self.entries = self.state.entries
        self._traps = Traps(self.state.trap_counts, datetime.fromtimestamp(self.now, UTC).year)

    def open(self, seeds: Iterable[str], listed: Mapping[str, str]) -> None:
        """Start from the seeds, the sitemaps and every known page, linked to or not."""
        self.widen(listed)
        for url in seeds:
            entry = self._discover(url, 0)
            entry.priority = entry.priority if url in self.site.seeds else REDIRECT_TARGET
        for url, stored in self.known.items():
            if url not in self.entries:
                trap = stored.reason.code if stored.reason.code in traps.CODES else None
                self._queue_or_refuse(url, self._new_entry(url), trap)
        self._put_redirect_targets_last()
        skip_unchanged_pages(self.entries, self.known, self.site.refresh)

    def open_only(self, urls: Iterable[str]) -> None:
        for url in urls:
            self._discover(url, None)

    def widen(self, listed: Mapping[str, str]) -> None:
        """Add sitemap entries, and queue what a newly adopted seed has brought into scope."""
        for url, entry in self.entries.items():
            if entry.reason.code is Code.OTHER_PATH:
                self._queue_or_refuse(url, entry, None)
        for url, lastmod in listed.items():
            self._discover(url, _SITEMAP_DEPTH).lastmod = lastmod

    def next_wave(self, *, can_pay: bool = True) -> tuple[FetcherKind, list[str]]:
        """Choose what to fetch next, in order of need, all by the same means."""
        room = self.site.max_pages - self.state.fetches
        queued = sorted(
            (entry.priority, entry.fetched_at, entry.depth or 0, url)
            for url, entry in self.entries.items()
            if entry.state == "queued" and (can_pay or not self._fetcher_for(url).is_paid)
        )
        if not queued or room <= 0:
            return self.fetcher, []
        # When not all fit, known pages wait until new pages have stopped leading to more.
        up_to = max(queued[0][0], KNOWN if len(queued) <= room else NEVER_FETCHED)
        urls = [url for priority, *_, url in queued if priority <= up_to][:room]
        kind = self._fetcher_for(urls[0])
        return kind, [url for url in urls if self._fetcher_for(url) is kind]

    def submit(self, urls: list[str]) -> None:
        self.state.fetches += len(urls)
        for url in urls:
            self.entries[url].state = "submitted"

    def absorb(
        self,
        used: FetcherKind,
        submitted: Iterable[str],
        observations: Iterable[Observation],
        *,
        is_cut_short: bool,
    ) -> None:
        """Take in a wave's results, and queue again what deserves another try."""
        unanswered = set(submitted)
        sitemap_hid_a_change = False
        for seen in observations:
            url = seen.url
            entry = self.entries.get(url) or self._discover(url, None)
            if seen.target:
                target = self._discover(seen.target, entry.depth)
                target.lastmod = target.lastmod or entry.lastmod
            entry.is_dead = seen.outcome is Outcome.GONE or seen.reason.code in _ERRORS
            is_second_try = entry.retried or entry.escalated_to
            if url in unanswered:
                unanswered.remove(url)
                self._try_again(entry, seen, used)
            elif entry.state in ("queued", "deferred") and not is_second_try:
                entry.state = "submitted"  # a redirect brought it
            sitemap_hid_a_change |= entry.same_date and differs(self.known.get(url), seen)
        if is_cut_short:
            self.requeue(unanswered)
            unanswered.clear()
        for url in unanswered:
            entry = self.entries[url]
            entry.state, entry.reason = "unreachable", Reason(Code.NO_RECORD)
            self._try_again(entry, Observation(url, Outcome.FAILED, entry.reason), used)
        if sitemap_hid_a_change:
            self.requeue(url for url, entry in self.entries.items() if entry.state == "deferred")

    def follow(self, links: Mapping[str, Link]) -> None:
        if self.state.is_partial:
            return
        # A calendar's next page comes last, as it is judged by what the other links led to.
        for url in sorted(links, key=lambda url: (traps.is_paging(url, links[url].parent), url)):
            if (link := links[url]).unless_found:
                self.state.guesses[url] = link
            else:
                self._discover(url, link.depth, link)

    def check_guesses(self) -> None:
        """Queue `/docs/` if half of the relative links of `/docs` are dead or out of scope."""
        for url, link in list(self.state.guesses.items()):
            entries = [self.entries[each] for each in link.unless_found if each in self.entries]
            lost = sum(each.is_dead or each.reason.code is Code.OTHER_PATH for each in entries)
            if lost and 2 * lost >= len(entries):
                self._discover(url, link.depth)
            if not any(entry.state == "queued" for entry in entries):
                del self.state.guesses[url]

    def depth(self, url: str) -> int:
        """A page that no link has led to yet counts as the deepest allowed."""
        known = self.entries[url].depth
        return known if known is not None else self.site.depth or _SITEMAP_DEPTH

    def requeue(self, urls: Iterable[str]) -> None:
        for url in urls:
            self.entries[url].state = "queued"

    def _discover(self, url: str, depth: int | None, link: Link | None = None) -> FrontierEntry:
        is_new = url not in self.entries
        entry = self._new_entry(url) if is_new else self.entries[url]
        closer = depth is not None and (entry.depth is None or depth < entry.depth)
        entry.discovered, entry.depth = True, depth if closer else entry.depth
        if is_new or (entry.state == "refused" and (closer or entry.reason.code in traps.CODES)):
            self._queue_or_refuse(url, entry, self._trap(url, entry, link) if link else None)
        if is_new and link and entry.state == "queued":
            self._traps.restart_count(link.parent, url)
        return entry

    def _new_entry(self, url: str) -> FrontierEntry:
        entry = self.entries[url] = FrontierEntry()
        if stored := self.known.get(url):
            entry.depth, entry.fetched_at = stored.depth, stored.fetched_at
            entry.escalated_to = stored.escalated_to
            if stored.pending_removal:
                entry.priority = PENDING_REMOVAL
            elif stored.fetched_at or stored.version:
                entry.priority = KNOWN
        return entry

    def _queue_or_refuse(self, url: str, entry: FrontierEntry, trap: Code | None) -> None:
        try:
            reason = self._out_of_bounds(url, entry) or (Reason(trap) if trap else None)
        except SitekbError as error:
            entry.state, entry.reason = "unreachable", Reason(Code.ROBOTS_UNREACHABLE, str(error))
            return
        entry.state, entry.reason = ("refused", reason) if reason else ("queued", QUEUED)
        if not reason:
            self._traps.count(url)

    def _out_of_bounds(self, url: str, entry: FrontierEntry) -> Reason | None:
        limit, drop_params = self.site.depth, self.site.drop_params
        if "?" in url and (spelling := identity(url, drop_params)) != url:
            return Reason(Code.DROPPED_PARAMETER, spelling or "")
        if limit is not None and (entry.depth or 0) > limit:
            return Reason(Code.TOO_DEEP, str(limit))
        return self.refusal(url) or self._known_file(url)

    def _known_file(self, url: str) -> Reason | None:
        """Return the reason of an address that proved to be no page, if asking again would cost."""
        stored = self.known.get(url)
        if not stored or stored.version or stored.reason.code not in NO_PAGE:
            return None
        is_paid = self.fetcher.is_paid or stored.escalated_to is not None
        is_recent = self.now - stored.fetched_at < _NO_PAGE_SECONDS
        return stored.reason if is_paid and is_recent and url not in self.site.seeds else None

    def _trap(self, url: str, entry: FrontierEntry, link: Link) -> Code | None:
        parent = self.known.get(link.parent)
        was_refused = entry.reason.code is Code.REPEATED_TEXT
        if was_refused and parent and parent.outcome is Outcome.DUPLICATE:
            return Code.REPEATED_TEXT
        return self._traps.judge(url, entry, link, self.entries.get(link.parent) or FrontierEntry())

    def _put_redirect_targets_last(self) -> None:
        """Fetch a page through the address that redirects to it, rather than pay for both."""
        for url, stored in self.known.items():
            source, target = self.entries[url], self.entries.get(stored.stands_for)
            if stored.outcome is Outcome.REDIRECT and source.state == "queued" and target:
                target.priority = REDIRECT_TARGET if target.priority == KNOWN else target.priority
                target.lastmod = target.lastmod or source.lastmod

    def _fetcher_for(self, url: str) -> FetcherKind:
        entry, kind = self.entries[url], self.fetcher
        if entry.escalated_to and not kind.renders:
            kind = next((each for each in self.fallbacks if each.name == entry.escalated_to), kind)
        # A seed is fetched whole, because a twin has no menu to find other pages by.
        has_twin = self.site.markdown_twins and not entry.twin_missed and entry.depth != 0
        return TWIN if has_twin and kind.is_paid else kind

    def _try_again(self, entry: FrontierEntry, seen: Observation, used: FetcherKind) -> None:
        if used.is_shortcut and seen.outcome in INCONCLUSIVE:
            entry.twin_missed = True
            self.state.fetches -= 1
        elif better := stronger(used, seen.reason.code, self.fallbacks):
            entry.escalated_to = better.name
        elif seen.reason.code in _WORTH_A_RETRY and not entry.retried:
            entry.retried = True
        else:
            return
        entry.state = "queued"


def differs(stored: Entry | None, seen: Observation) -> bool:
    """Tell whether a conclusive fetch found a stored page changed or gone."""
    if not stored or not stored.version or seen.outcome in INCONCLUSIVE:
        return False
    if seen.outcome is Outcome.PAGE:
        return seen.version is not None and seen.version.digest != stored.version.digest
    return True
