"""The frontier: every address that a run has met, and which of them to fetch next."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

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
from shared.discover.refresh import rest_quiet_pages
from shared.discover.trailing_slash import lead_nowhere
from shared.discover.traps import Traps
from shared.errors import SitekbError
from shared.fetch.registry import TWIN, FetcherKind, stronger
from shared.records.record import NO_PAGE
from shared.site.settings import Site
from shared.store.codec import Stored
from shared.urls import identity

AUDIT_SHARE = 0.05

_ERRORS = (Code.NOT_FOUND, Code.SERVER_ERROR, Code.MAINTENANCE)
_WORTH_A_RETRY = (Code.CRAWL_ERROR, Code.NO_RECORD)
_SITEMAP_DEPTH = 1
_NO_PAGE_SECONDS = 90 * 86400  # before a file is paid for again, in case it has become a page


class FrontierState(Stored):
    """A frontier between two waves."""

    leads: dict[str, FrontierEntry] = {}
    robots: dict[str, str] = {}
    trap_counts: dict[str, int] = {}
    guesses: dict[str, Link] = {}  # folders to fetch if their page's relative links lead nowhere
    fetches: int = 0


@dataclass
class Frontier:
    state: FrontierState
    site: Site
    known: Mapping[str, Entry]
    refusal: Callable[[str], Reason | None]  # raises SitekbError if robots.txt cannot be read
    fetcher: FetcherKind
    fallbacks: list[FetcherKind]
    now: float = 0  # only links and known pages are judged by the time

    @property
    def leads(self) -> dict[str, FrontierEntry]:
        return self.state.leads

    @cached_property
    def _traps(self) -> Traps:
        return Traps(self.state.trap_counts, datetime.fromtimestamp(self.now, UTC).year)

    def open(self, seeds: Iterable[str], listed: Mapping[str, str]) -> None:
        """Start from the seeds, the sitemaps and every known page: a lost link is no evidence."""
        self._add_listed(listed)
        for url in seeds:
            lead = self._meet(url, 0)
            lead.priority = lead.priority if url in self.site.seeds else REDIRECT_TARGET
        for url, entry in self.known.items():
            if url not in self.leads:
                trap = entry.reason.code if entry.reason.code in traps.CODES else None
                self._admit(url, self._new_lead(url), trap)
        self._spare_redirect_targets()
        rest_quiet_pages(self.leads, self.known, self.site.refresh, AUDIT_SHARE)

    def widen(self, listed: Mapping[str, str]) -> None:
        """Take in what a newly adopted seed has brought into scope."""
        for url, lead in self.leads.items():
            if lead.reason.code is Code.OTHER_PATH:
                self._admit(url, lead, None)
        self._add_listed(listed)

    def _add_listed(self, listed: Mapping[str, str]) -> None:
        for url, lastmod in listed.items():
            self._meet(url, _SITEMAP_DEPTH).lastmod = lastmod

    def next_wave(self, *, can_pay: bool = True) -> tuple[FetcherKind, list[str]]:
        """Choose what to fetch next, in order of need, all by the same means."""
        room = self.site.max_pages - self.state.fetches
        queued = sorted(
            (lead.priority, lead.fetched_at, lead.depth or 0, url)
            for url, lead in self.leads.items()
            if lead.state == "queued" and (can_pay or not self._fetcher_for(url).is_paid)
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
            self.leads[url].state = "submitted"

    def absorb(
        self,
        used: FetcherKind,
        submitted: Iterable[str],
        seen: Iterable[Observation],
        *,
        is_cut_short: bool,
    ) -> None:
        """Take in a wave's results, and queue again what deserves another try."""
        unanswered = set(submitted)
        sitemap_hid_a_change = False
        for observation in seen:
            url = observation.url
            lead = self.leads.get(url) or self._meet(url, None)
            if observation.target:
                target = self._meet(observation.target, lead.depth)
                target.lastmod = target.lastmod or lead.lastmod
            lead.is_dead = observation.outcome is Outcome.GONE or observation.reason.code in _ERRORS
            if url in unanswered:
                unanswered.remove(url)
                self._try_again(lead, observation, used)
            elif lead.state in ("queued", "resting") and not (lead.retried or lead.escalated_to):
                lead.state = "submitted"  # a redirect brought it
            sitemap_hid_a_change |= lead.quiet and differs(self.known.get(url), observation)
        if is_cut_short:
            self.requeue(unanswered)
            unanswered.clear()
        for url in unanswered:
            lead = self.leads[url]
            lead.state, lead.reason = "unreachable", Reason(Code.NO_RECORD)
            self._try_again(lead, Observation(url, Outcome.FAILED, lead.reason), used)
        if sitemap_hid_a_change:
            self.requeue(url for url, lead in self.leads.items() if lead.state == "resting")

    def follow(self, links: Mapping[str, Link]) -> None:
        # A calendar's next page comes last, as it is judged by what the other links led to.
        for url in sorted(links, key=lambda url: (traps.is_turn(url, links[url].parent), url)):
            if (link := links[url]).unless_found:
                self.state.guesses[url] = link
            else:
                self._meet(url, link.depth, link)

    def check_guesses(self) -> None:
        for url, link in list(self.state.guesses.items()):
            leads = [self.leads[each] for each in link.unless_found if each in self.leads]
            if lead_nowhere(leads):
                self._meet(url, link.depth)
            if not any(lead.state == "queued" for lead in leads):
                del self.state.guesses[url]

    def depth(self, url: str) -> int:
        """A page that no link has led to yet counts as the deepest allowed."""
        known = self.leads[url].depth
        return known if known is not None else self.site.depth or _SITEMAP_DEPTH

    def requeue(self, urls: Iterable[str]) -> None:
        for url in urls:
            self.leads[url].state = "queued"

    def _meet(self, url: str, depth: int | None, link: Link | None = None) -> FrontierEntry:
        is_new = url not in self.leads
        lead = self._new_lead(url) if is_new else self.leads[url]
        closer = depth is not None and (lead.depth is None or depth < lead.depth)
        lead.met, lead.depth = True, depth if closer else lead.depth
        if is_new or (lead.state == "refused" and (closer or lead.reason.code in traps.CODES)):
            self._admit(url, lead, self._trap(url, lead, link) if link else None)
        if is_new and link and lead.state == "queued":
            self._traps.credit(link.parent, url)
        return lead

    def _new_lead(self, url: str) -> FrontierEntry:
        lead = self.leads[url] = FrontierEntry()
        if entry := self.known.get(url):
            lead.depth, lead.fetched_at, lead.escalated_to = (
                entry.depth,
                entry.fetched_at,
                entry.escalated_to,
            )
            if entry.pending_removal:
                lead.priority = PENDING_REMOVAL
            elif entry.fetched_at or entry.version:
                lead.priority = KNOWN
        return lead

    def _admit(self, url: str, lead: FrontierEntry, trap: Code | None) -> None:
        try:
            reason = self._out_of_bounds(url, lead) or (Reason(trap) if trap else None)
        except SitekbError as error:
            lead.state, lead.reason = "unreachable", Reason(Code.ROBOTS_UNREACHABLE, str(error))
            return
        lead.state, lead.reason = ("refused", reason) if reason else ("queued", QUEUED)
        if not reason:
            self._traps.count(url)

    def _out_of_bounds(self, url: str, lead: FrontierEntry) -> Reason | None:
        limit, drop_params = self.site.depth, self.site.drop_params
        if "?" in url and (spelling := identity(url, drop_params)) != url:
            return Reason(Code.DROPPED_PARAMETER, spelling or "")
        if limit is not None and (lead.depth or 0) > limit:
            return Reason(Code.TOO_DEEP, str(limit))
        return self.refusal(url) or self._known_file(url)

    def _known_file(self, url: str) -> Reason | None:
        """Return the reason of an address that proved to be no page, if asking again would cost."""
        entry = self.known.get(url)
        if not entry or entry.version or entry.reason.code not in NO_PAGE:
            return None
        is_paid = self.fetcher.is_paid or entry.escalated_to is not None
        is_recent = self.now - entry.fetched_at < _NO_PAGE_SECONDS
        return entry.reason if is_paid and is_recent and url not in self.site.seeds else None

    def _trap(self, url: str, lead: FrontierEntry, link: Link) -> Code | None:
        known_parent = self.known.get(link.parent)
        if (
            lead.reason.code is Code.REPEATED_TEXT
            and known_parent
            and known_parent.outcome is Outcome.DUPLICATE
        ):
            return Code.REPEATED_TEXT
        return self._traps.judge(url, lead, link, self.leads.get(link.parent) or FrontierEntry())

    def _spare_redirect_targets(self) -> None:
        """Fetch a page through the address that redirects to it, rather than pay for both."""
        for url, entry in self.known.items():
            source, target = self.leads[url], self.leads.get(entry.stands_for)
            if entry.outcome is Outcome.REDIRECT and source.state == "queued" and target:
                target.priority = REDIRECT_TARGET if target.priority == KNOWN else target.priority
                target.lastmod = target.lastmod or source.lastmod

    def _fetcher_for(self, url: str) -> FetcherKind:
        lead, kind = self.leads[url], self.fetcher
        if lead.escalated_to and not kind.renders:
            kind = next((each for each in self.fallbacks if each.name == lead.escalated_to), kind)
        # A seed is fetched whole, because a twin has no menu to find other pages by.
        has_twin = self.site.markdown_twins and not lead.twin_missed and lead.depth != 0
        return TWIN if has_twin and kind.is_paid else kind

    def _try_again(self, lead: FrontierEntry, seen: Observation, used: FetcherKind) -> None:
        if used.is_shortcut and seen.outcome in INCONCLUSIVE:
            lead.twin_missed = True
            self.state.fetches -= 1
        elif better := stronger(used, seen.reason.code, self.fallbacks):
            lead.escalated_to = better.name
        elif seen.reason.code in _WORTH_A_RETRY and not lead.retried:
            lead.retried = True
        else:
            return
        lead.state = "queued"


def differs(entry: Entry | None, seen: Observation) -> bool:
    """Tell whether a conclusive fetch found a stored page changed or gone."""
    if not entry or not entry.version or seen.outcome in INCONCLUSIVE:
        return False
    if seen.outcome is Outcome.PAGE:
        return seen.version is not None and seen.version.digest != entry.version.digest
    return True
