"""The frontier: every address that a run has met, and which of them to fetch next."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import Field

from shared.codes import Code, Reason
from shared.corpus.manifest import INCONCLUSIVE, Entry, Outcome
from shared.corpus.receipt import Link, Observation
from shared.discover import files, order, resting, sampling, traps
from shared.discover.adoption import SeedMoves
from shared.discover.filters import Filters
from shared.discover.frontier_entry import (
    KNOWN,
    MISSED,
    QUEUED,
    REDIRECT_TARGET,
    FrontierEntry,
    Listing,
)
from shared.discover.refresh import skip_unchanged_pages
from shared.discover.shapes import look_of, shape
from shared.discover.traps import Traps
from shared.discover.yields import Gave, gave_before, gave_now, is_like_before, settings_name
from shared.errors import SitekbError
from shared.fetch.choosing import stronger
from shared.fetch.registry import FILE, TWIN, FetcherKind
from shared.records.record import NO_PAGE
from shared.site.extensions import non_page_reason
from shared.site.patterns import Patterns
from shared.site.settings import Site
from shared.store.codec import Stored
from shared.urls import identity, spelling_of

_ERRORS = (Code.NOT_FOUND, Code.SERVER_ERROR, Code.MAINTENANCE)
_WORTH_A_RETRY = (Code.CRAWL_ERROR, Code.NO_RECORD)
_SITEMAP_DEPTH = 1
_NO_PAGE_SECONDS = 90 * 86400  # before a file is paid for again, in case it has become a page
_ESCALATION_SECONDS = 90 * 86400  # how often a site's own paid fetcher is given another try
_OUT_OF_SCOPE = (Code.OTHER_PATH, Code.OTHER_HOST)
_REMEDIES = {
    Code.OTHER_PATH: 'set scope = "host", or give a folder above it as the seed',
    Code.NOT_INCLUDED: "change `include`",
    Code.EXCLUDED: "change `exclude`",
}


class FrontierState(Stored):
    """A frontier between two waves."""

    entries: dict[str, FrontierEntry] = {}
    robots: dict[str, str] = {}
    trap_counts: dict[str, int] = {}
    guesses: dict[str, Link] = {}  # folders that may have to be fetched: see trailing_slash.py
    seed_moves: SeedMoves = Field(default_factory=SeedMoves)
    fetches: int = 0
    is_partial: bool = False  # only some addresses are wanted, so no link is followed


@dataclass
class Frontier:
    state: FrontierState
    site: Site
    known: Mapping[str, Entry]
    refusal: Callable[[str], Reason | None]  # by the scope for pages
    fetcher: FetcherKind
    fallbacks: list[FetcherKind]
    now: float = 0  # for the age of known files, and a calendar's current year
    # Takes an address as it is requested, and raises SitekbError if robots.txt cannot be read.
    ban: Callable[[str], Reason | None] = lambda url: None
    file_refusal: Callable[[str], Reason | None] = lambda url: None

    def __post_init__(self) -> None:
        self.entries = self.state.entries
        year, filters = datetime.fromtimestamp(self.now, UTC).year, Filters(self.entries)
        self._traps = Traps(self.state.trap_counts, year, filters)
        self._seeds = {identity(seed, self.site.drop_params): seed for seed in self.site.seeds}
        self._settings = settings_name(self.site)
        self._asked_for = Patterns(
            self.site.include + self.site.always_store + self.site.follow_only
        )

    def open(self, seeds: Iterable[str], listed: Mapping[str, Listing]) -> None:
        """Start from the seeds, the sitemaps and every known page, linked to or not."""
        self._traps.filters.add([*listed, *self.known])
        self.widen(listed)
        for url in seeds:
            spelling = spelling_of(self._seeds.get(url, url), self.site.drop_params)
            entry = self._discover(url, 0, spelling=spelling if url in self._seeds else None)
            entry.priority = entry.priority if url in self._seeds else REDIRECT_TARGET
            entry.is_traced = entry.is_wanted = entry.is_listed = True
        # Pages that were fetched go first, as they have used up part of what a trap is allowed.
        for url, stored in sorted(self.known.items(), key=lambda each: not each[1].fetched_at):
            if url not in self.entries:
                self._queue_or_refuse(url, self._new_entry(url), self._known_trap(stored))
        self._review_files()
        sampling.mark_path_filters(self.entries)
        resting.let_rest(self.entries, self.known, self.now)
        sampling.review(self.entries, self.known)
        resting.audit(self.entries, self.now)
        order.put_redirect_targets_last(self.entries, self.known)
        skip_unchanged_pages(self.entries, self.known, self.site.refresh)
        order.set_shares_aside(self.entries, self.known, self.site.max_pages, self.depth)

    def open_only(self, addresses: Iterable[str]) -> None:
        for address in addresses:
            if url := identity(address, self.site.drop_params):
                spelling = spelling_of(address, self.site.drop_params)
                self._discover(url, None, spelling=spelling or None)

    def widen(self, listed: Mapping[str, Listing]) -> None:
        """Add sitemap entries, and queue what a newly adopted seed has brought into scope."""
        for url, entry in self.entries.items():
            if entry.reason.code in _OUT_OF_SCOPE:
                self._queue_or_refuse(url, entry, None)
        for url, listing in listed.items():
            entry = self._discover(
                url, _SITEMAP_DEPTH, spelling=listing.spelling, in_sitemap=listing.in_sitemap
            )
            entry.lastmod, entry.is_traced = listing.lastmod, True
            entry.is_wanted, entry.found_on = True, ""
            entry.is_listed = entry.is_listed or not self.refusal(url)
            if entry.state == "resting" or _is_unsampled(entry):
                entry.state, entry.reason = "queued", QUEUED

    def review(self) -> None:
        """Apply what the answers so far say about the addresses that have not been fetched."""
        if not self.state.is_partial:
            self._review_files()
            sampling.mark_duplicates(self.entries)
            sampling.mark_path_filters(self.entries)
            resting.wake(self.entries, self.known)
            sampling.review(self.entries, self.known)

    def next_wave(self, *, can_pay: bool = True) -> tuple[FetcherKind, list[str]]:
        """Choose what to fetch next, in order of need, all by the same means."""
        queued = {
            url: entry
            for url, entry in self.entries.items()
            if entry.state == "queued" and (can_pay or not self._fetcher_for(url).is_paid)
        }
        room = self.site.max_pages - self.state.fetches
        if len(queued) <= room:  # files come last, once every link to them has been seen
            queued = {url: entry for url, entry in queued.items() if not entry.is_file} or queued
        if not (urls := order.next_in_turn(queued, room)):
            return self.fetcher, []
        kind = self._fetcher_for(urls[0])
        return kind, [url for url in urls if self._fetcher_for(url) is kind]

    def submit(self, urls: list[str]) -> None:
        self.state.fetches += len(urls)
        for url in urls:
            self.entries[url].state, self.entries[url].is_wanted = "submitted", True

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
                target.is_traced |= entry.is_traced
                _note_way(target, url)
            self._note_answer(entry, seen)
            entry.is_dead = seen.outcome is Outcome.GONE or seen.reason.code in _ERRORS
            entry.spelling = entry.spelling or seen.spelling
            is_second_try = entry.retried or (entry.escalated_to and not entry.tries_free_first)
            if url in unanswered:
                unanswered.remove(url)
                self._try_again(entry, seen, used)
                files.settle(url, entry, seen)
            elif _is_unfetched(entry) and not is_second_try:
                entry.state, entry.reason = "submitted", QUEUED  # a redirect brought it
            sitemap_hid_a_change |= entry.same_date and differs(self.known.get(url), seen)
        if is_cut_short:
            self.requeue(unanswered)
            unanswered.clear()
        for url in unanswered:
            entry = self.entries[url]
            entry.state, entry.reason = "unreachable", Reason(Code.NO_RECORD)
            entry.gave = Gave.FAILED
            self._try_again(entry, Observation(url, Outcome.FAILED, entry.reason), used)
        if sitemap_hid_a_change:
            self.requeue(url for url, entry in self.entries.items() if entry.state == "deferred")

    def follow(self, links: Mapping[str, Link]) -> None:
        if self.state.is_partial:
            return
        self._traps.filters.add(links)

        def place(url: str) -> tuple[int, bool, str]:
            # A calendar's next page comes last, as it is judged by what the other links led to.
            return links[url].depth, traps.is_paging(url, links[url].parent), url

        for url in sorted(links, key=place):
            if (link := links[url]).unless_found:
                self.state.guesses[url] = link
            else:
                self._discover(url, link.depth, link, spelling=link.spelling)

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

    def dead_end(self) -> str:
        """Say which setting to change if the scope has left nothing but the seeds."""
        others = [entry for entry in self.entries.values() if entry.depth != 0]
        if self.state.is_partial or any(entry.state != "refused" for entry in others):
            return ""
        reasons = Counter(entry.reason for entry in others if entry.reason.code in _REMEDIES)
        if not reasons:
            return ""
        [(reason, count)] = reasons.most_common(1)
        verb = "is" if count == 1 else "are"
        return (
            f"Only the seed is in scope, and {count} of the addresses found {verb} {reason}. "
            f"To crawl further, {_REMEDIES[reason.code]}."
        )

    def requeue(self, urls: Iterable[str]) -> None:
        for url in urls:
            self.entries[url].state = "queued"

    def refuse(self, url: str, reason: Reason) -> None:
        self.entries[url].state, self.entries[url].reason = "refused", reason

    def _review_files(self) -> None:
        """Queue the files that are linked, and take out those that no longer are."""
        files.note_found_links(self.entries)
        linked = files.linked_files(self.entries, self.site)
        for url, link in linked.items():
            spelling = spelling_of(link.address, self.site.drop_params)
            is_new, stored = url not in self.entries, self.known.get(url)
            entry = self._new_entry(url) if is_new else self.entries[url]
            entry.is_file |= files.trusts_link(url, entry, stored, self.site)
            if is_new or (entry.is_file and not entry.discovered):
                self._discover(url, self.depth(link.page) + 1, spelling=spelling)
                entry.found_on = entry.found_on or link.page
            if is_new:
                self._queue_or_refuse(url, entry, None)
            if entry.is_file and entry.state != "submitted":
                entry.link_text = link.text
        for url, entry in self.entries.items():
            if entry.is_file and entry.is_linked != (url in linked or entry.is_listed):
                entry.is_linked, entry.is_wanted = not entry.is_linked, True
                if entry.state not in ("submitted", "deferred", "unreachable"):
                    self._queue_or_refuse(url, entry, None)

    def _discover(
        self,
        url: str,
        depth: int | None,
        link: Link | None = None,
        *,
        spelling: str | None = None,
        in_sitemap: bool = False,
    ) -> FrontierEntry:
        is_new = url not in self.entries
        entry = self._new_entry(url) if is_new else self.entries[url]
        closer = depth is not None and (entry.depth is None or depth < entry.depth)
        is_news = not entry.discovered or closer or in_sitemap
        stored = self.known.get(url)
        # A spelling that brought the page's text stays, so that its citation does.
        is_settled = entry.discovered or (stored and stored.outcome is Outcome.PAGE)
        if spelling is not None and not is_settled:
            entry.spelling = spelling
        entry.discovered, entry.depth = True, depth if closer else entry.depth
        entry.in_sitemap |= in_sitemap
        if link:
            _note_way(entry, link.parent)
            entry.link_text = entry.link_text or link.label
        is_refused = entry.state == "refused" and entry.reason.code is not Code.BARREN_SHAPE
        if is_new or (is_refused and (is_news or entry.reason.code in traps.CODES)):
            self._queue_or_refuse(url, entry, self._trap(url, entry, link) if link else None)
        elif link and not entry.is_traced and (parent := self._parent(link)).is_traced:
            traps.trace(url, entry, link, parent)
        if is_new and link and entry.state == "queued":
            self._traps.restart_count(link.parent, url)
        return entry

    def _new_entry(self, url: str) -> FrontierEntry:
        entry = self.entries[url] = FrontierEntry(look=look_of(url))
        entry.sampled_as = shape(url) if entry.look else ""
        entry.is_file = files.is_file(url, self.known.get(url), self.site)
        entry.is_wanted = entry.is_file or bool(self._asked_for.match(url))
        if stored := self.known.get(url):
            self._recall(entry, stored)
            entry.depth, entry.fetched_at = stored.depth, stored.fetched_at
            entry.spelling = stored.spelling and spelling_of(stored.spelling, self.site.drop_params)
            entry.lastmod = stored.lastmod if self.state.is_partial else ""  # no sitemap is read
            entry.priority = KNOWN if stored.fetched_at or stored.version else MISSED
            periods = {at // _ESCALATION_SECONDS for at in (self.now, stored.fetched_at)}
            if not self.fetcher.is_paid or len(periods) == 1:
                entry.escalated_to = stored.escalated_to
            entry.tries_free_first = bool(entry.escalated_to) and not self._own(entry).is_paid
        return entry

    def _recall(self, entry: FrontierEntry, stored: Entry) -> None:
        entry.is_stored, entry.found_on = stored.published, stored.found_on
        entry.file_links = files.remembered_links(stored)
        entry.link_text = stored.file.link_text if stored.file else ""
        entry.gave = gave_before(stored, self._settings)
        entry.text = stored.version.fingerprint if stored.version else ""
        # A page that has lost its text must return by itself, and no text is dropped unseen.
        has_lost_text = bool(stored.good_at and not stored.version)
        entry.is_wanted |= stored.published or has_lost_text or bool(entry.text and not entry.gave)

    def _note_answer(self, entry: FrontierEntry, seen: Observation) -> None:
        entry.file_links = files.links_after(seen, entry.file_links)
        stored = self.known.get(seen.url)
        before = gave_before(stored, self._settings) if stored else None
        entry.gave = before if before and is_like_before(stored, seen) else gave_now(seen)
        if seen.version or seen.text_hash:
            entry.text = seen.version.fingerprint if seen.version else seen.text_hash
        entry.has_changed = differs(stored, seen) or entry.gave not in (before, Gave.FAILED)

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
        if (plain := identity(url, drop_params)) != url:
            return Reason(Code.DROPPED_PARAMETER, plain or "")
        if entry.is_file:
            return self._file_out_of_bounds(url, entry)
        if limit is not None and (entry.depth or 0) > limit:
            return Reason(Code.TOO_DEEP, str(limit))
        stored = self.known.get(url)
        is_vouched_for = entry.in_sitemap or bool(stored and stored.version)
        return (
            self.refusal(url)
            or non_page_reason(url, is_vouched_for=is_vouched_for)
            or self.ban(entry.spelling or url)
            or self._known_file(url)
        )

    def _file_out_of_bounds(self, url: str, entry: FrontierEntry) -> Reason | None:
        """A stored file is fetched with or without a link, until reconcile lets it go."""
        stored = self.known.get(url)
        if not (entry.is_linked or self.state.is_partial or (stored and stored.version)):
            return self.file_refusal(url) or Reason(Code.UNLINKED)
        return self.file_refusal(url) or self.ban(entry.spelling or url) or self._known_file(url)

    def _known_file(self, url: str) -> Reason | None:
        """Return the reason of an address that proved to be no page, if asking again would cost."""
        stored = self.known.get(url)
        if not stored or stored.version or stored.reason.code not in NO_PAGE:
            return None
        is_paid = self._own(self.entries[url]).is_paid or stored.escalated_to is not None
        is_recent = self.now - stored.fetched_at < _NO_PAGE_SECONDS
        is_asked_for = url in self._seeds or self.state.is_partial
        return stored.reason if is_paid and is_recent and not is_asked_for else None

    def _known_trap(self, stored: Entry) -> Code | None:
        if stored.reason.code in traps.CODES:
            return stored.reason.code
        is_untried = not (stored.fetched_at or stored.version)
        return (
            Code.FILTERS if is_untried and self._traps.is_one_filter_too_many(stored.url) else None
        )

    def _trap(self, url: str, entry: FrontierEntry, link: Link) -> Code | None:
        parent, stored = self._parent(link), self.known.get(link.parent)
        was_refused = entry.reason.code is Code.REPEATED_TEXT and not parent.is_traced
        if was_refused and stored and stored.outcome is Outcome.DUPLICATE:
            return Code.REPEATED_TEXT
        return self._traps.judge(url, entry, link, parent)

    def _parent(self, link: Link) -> FrontierEntry:
        return self.entries.get(link.parent) or FrontierEntry()

    def _own(self, entry: FrontierEntry) -> FetcherKind:
        return FILE if entry.is_file else self.fetcher

    def _fetcher_for(self, url: str) -> FetcherKind:
        entry = self.entries[url]
        kind = self._own(entry)
        if entry.escalated_to and not (kind.can_do_all or entry.tries_free_first):
            kind = next((each for each in self.fallbacks if each.name == entry.escalated_to), kind)
        # A seed is fetched whole, because a twin has no menu to find other pages by.
        has_twin = self.site.markdown_twins and not entry.twin_missed and entry.depth != 0
        return TWIN if has_twin and kind.is_paid and not entry.is_file else kind

    def _is_of_the_other_kind(self, entry: FrontierEntry, seen: Observation) -> bool:
        """Tell whether a page has turned out to be a file, or a file a page."""
        if entry.has_switched:
            return False
        if not entry.is_file:
            return files.may_be_file(seen, self.site)
        return files.may_be_page(entry, seen) and not self.refusal(seen.url)

    def _try_again(self, entry: FrontierEntry, seen: Observation, used: FetcherKind) -> None:
        needed_before = None
        if entry.tries_free_first:
            needed_before = next((k for k in self.fallbacks if k.name == entry.escalated_to), None)
            entry.escalated_to, entry.tries_free_first = None, False
        if used.is_shortcut and seen.outcome in INCONCLUSIVE:
            entry.twin_missed = True
            self.state.fetches -= 1
        elif better := stronger(used, seen.reason.code, self.fallbacks):
            # Straight to JavaScript if it was needed before, rather than pay for a shell first.
            if needed_before and needed_before.can_do_all and better.is_paid:
                better = needed_before
            entry.escalated_to = better.name
            if not used.is_paid:
                self.state.fetches -= 1
        elif self._is_of_the_other_kind(entry, seen):
            entry.is_file, entry.has_switched, entry.escalated_to = not entry.is_file, True, None
            entry.is_linked, entry.retried = entry.is_file, False
            self.state.fetches -= not used.is_paid
        elif seen.reason.code in _WORTH_A_RETRY and not entry.retried:
            entry.retried = True
        else:
            return
        entry.state, entry.gave = "queued", None


def _is_unsampled(entry: FrontierEntry) -> bool:
    return entry.state == "waiting" or entry.reason.code is Code.BARREN_SHAPE


def _is_unfetched(entry: FrontierEntry) -> bool:
    return entry.state in ("queued", "deferred", "resting") or _is_unsampled(entry)


def _note_way(entry: FrontierEntry, parent: str) -> None:
    """Keep the first way to an address, or a plainer one. Seeds and listed pages need none."""
    if entry.in_sitemap or entry.depth == 0:
        return
    if not entry.found_on or look_of(parent) < look_of(entry.found_on):
        entry.found_on = parent


def differs(stored: Entry | None, seen: Observation) -> bool:
    """Tell whether a conclusive fetch found a stored page changed or gone."""
    if not stored or not stored.version or seen.outcome in INCONCLUSIVE:
        return False
    if seen.outcome is Outcome.PAGE:
        return seen.version is not None and seen.version.digest != stored.version.digest
    return True
