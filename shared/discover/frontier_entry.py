"""An address that a run has met, and what the run means to do about it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from shared.clean.model import FileLinks
from shared.codes import Code, Reason
from shared.discover.shapes import Look
from shared.discover.yields import Gave

# Priorities: the order in which `max_pages` is spent.
IN_DOUBT = 0
MISSED = 1  # an earlier run met it, and left it for later
NEVER_FETCHED = 2
DUE = 3  # one of the known pages for which a share is set aside
KNOWN = 4
REDIRECT_TARGET = 5

QUEUED = Reason(Code.QUEUED)

State = Literal["queued", "deferred", "waiting", "resting", "submitted", "refused", "unreachable"]


class Listing(NamedTuple):
    """What the sitemaps, feeds and llms.txt say of an address."""

    lastmod: str = ""  # as the file spells it
    spelling: str = ""
    in_sitemap: bool = False  # and not only in llms.txt, which also lists plain files


@dataclass(slots=True)
class FrontierEntry:
    # "deferred": `refresh = "changed"` leaves it unfetched, unless the audit finds a change.
    # "waiting": a sample of its shape is fetched first.
    # "resting": it gave nothing last time, so it is fetched only if something wakes it.
    state: State = "queued"
    reason: Reason = QUEUED  # why it is refused or unreachable
    spelling: str = ""  # the address to request, if that is not its identity
    in_sitemap: bool = False
    depth: int | None = None
    discovered: bool = False  # a seed, sitemap or link of this run names it
    priority: int = NEVER_FETCHED
    fetched_at: float = 0
    lastmod: str = ""
    same_date: bool = False  # its sitemap's lastmod is that of the stored page
    audit: bool = False  # it has the same date, but is fetched to check the sitemap
    escalated_to: str | None = None  # the name of a stronger fetcher that it needs
    tries_free_first: bool = False  # it needed that fetcher in an earlier run, but may not now
    twin_missed: bool = False
    retried: bool = False
    is_dead: bool = False  # it answered that there is no such page, or with no content
    # What it is good for, to learn which shapes give nothing.
    look: Look = Look.PLAIN
    sampled_as: str = ""  # its shape, unless its look is plain
    is_stored: bool = False
    is_wanted: bool = False  # it is fetched whatever its shape gives
    gave: Gave | None = None  # in this run, or else in the last that fetched it
    text: str = ""  # a hash of what it gave
    has_changed: bool = False  # this run's answer is not the last one
    found_on: str = ""
    # Linked files: see files.py.
    file_links: FileLinks = ()  # those of its page
    is_file: bool = False
    link_text: str = ""
    is_listed: bool = False  # a seed, or in a sitemap and in the scope for pages
    is_linked: bool = False  # a page links to this file, or it is listed
    has_switched: bool = False  # in this run, from a page to a file or back
    # How it was first reached, to recognize traps by. The hashes are those of its `Link`.
    is_traced: bool = False  # this run has seen the whole way there from a seed or a sitemap
    parent_text: str = ""
    parent_wording: str = ""
    parent_branches: str = ""
    text_repeats: int = 0  # how many pages in a row repeated the text of the page before
    via_paging: bool = False  # its parent is another page of the same calendar

    @property
    def is_left(self) -> bool:
        """Tell whether a run that ends now leaves it for a later one."""
        return self.state in ("queued", "waiting")
