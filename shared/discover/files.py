"""Which files the site's pages link to, and when an address is a file and not a page. Pure.

Each page's links to files are remembered with the page. So a page that answers "not modified",
fails or is not fetched still vouches for its files.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from shared.clean.model import FileLinks
from shared.codes import Code
from shared.corpus.manifest import INCONCLUSIVE, Entry, Outcome
from shared.corpus.receipt import Observation
from shared.discover.frontier_entry import FrontierEntry, Listing
from shared.site.extensions import non_page_reason
from shared.site.file_types import BINARY_TYPES, NAMES, may_be_one_of, type_by_extension
from shared.site.seeds import is_login
from shared.site.settings import Site
from shared.urls import identity

_SHOWS_NO_LINKS = (Code.EMPTY, Code.LOCKED, Code.LOGIN, Code.NOT_FOUND)
_TEXTLESS = (Code.SCAN, Code.NEEDS_PASSWORD, Code.NO_TEXT)


class FileLink(NamedTuple):
    address: str  # as the page spells it
    text: str
    page: str


def linked_files(entries: Mapping[str, FrontierEntry], site: Site) -> dict[str, FileLink]:
    """Return a link to each file, with the text that most of its links have."""
    pages: dict[tuple[str, str], str] = {}
    uses: Counter[tuple[str, str]] = Counter()
    for page, entry in entries.items():
        if entry.file_links and entry.state != "refused":
            uses.update(entry.file_links)
            pages |= {link: page for link in entry.file_links if link not in pages}
    links = defaultdict(list)
    for address, text in uses:
        if url := identity(address, site.drop_params):
            links[url].append(FileLink(address, text, pages[address, text]))
    return {
        url: max(each, key=lambda link: (bool(link.text), uses[link[:2]], len(link.text), link[:2]))
        for url, each in links.items()
    }


def remembered_links(stored: Entry) -> FileLinks:
    has_lost_text = stored.good_at and stored.outcome in INCONCLUSIVE
    is_over = not stored.version and (has_lost_text or stored.outcome is Outcome.REDIRECT)
    return () if is_over else stored.file_links


def listed_before(known: Mapping[str, Entry]) -> dict[str, Listing]:
    """Return the stored files that a sitemap listed, for a run in which one cannot be read."""
    return {
        url: Listing(spelling=stored.spelling)
        for url, stored in known.items()
        if stored.file and stored.version and not stored.found_on
    }


def links_after(seen: Observation, before: FileLinks) -> FileLinks:
    """Return a page's links to files, which an answer that shows nothing leaves as they were."""
    is_not_modified = seen.outcome is Outcome.PAGE and not seen.source
    has_failed = seen.outcome in INCONCLUSIVE and seen.reason.code not in _SHOWS_NO_LINKS
    is_detour = seen.is_temporary and seen.target and not is_login(seen.url, seen.target)
    return before if is_not_modified or has_failed or is_detour else seen.file_links


def may_have_unseen_link(stored: Entry) -> bool:
    """Pages that were read before an address was known to be a file did not note their links."""
    is_leaving = stored.reason.code is Code.UNLINKED and stored.version is not None
    return is_leaving and not type_by_extension(stored.url)


def is_textless(stored: Entry) -> bool:
    """Tell whether a file is known to give no text for as long as its bytes stay the same."""
    return stored.is_file and not stored.version and stored.reason.code in _TEXTLESS


def is_file(url: str, stored: Entry | None, site: Site) -> bool:
    """Tell whether to fetch an address as a file, going by all but the links to it."""
    if stored and stored.version and stored.file:
        return NAMES.get(stored.file.media_type) in site.files
    if (extension := type_by_extension(url)) and (
        extension in BINARY_TYPES or not _is_page(stored)
    ):
        return extension in site.files
    return bool(site.files and stored and stored.is_file)


def _is_page(stored: Entry | None) -> bool:
    return bool(stored and stored.version and stored.fetched_at)


def trusts_link(url: str, entry: FrontierEntry, stored: Entry | None, site: Site) -> bool:
    """A link that calls an address a file is believed, unless a fetch knows better."""
    is_fetched = entry.has_switched or entry.state == "submitted" or (stored and stored.fetched_at)
    return bool(site.files) and not (is_fetched or non_page_reason(url))


def settle(url: str, entry: FrontierEntry, seen: Observation) -> None:
    """What has proved to be neither a page nor a file may rest, like any other such address."""
    is_neither = entry.state != "queued" and seen.reason.code is Code.NOT_A_PAGE
    if is_neither and not (entry.is_stored or type_by_extension(url)):
        entry.is_file = False


def note_found_links(entries: Mapping[str, FrontierEntry]) -> None:
    """Let a page remember its link to a file that nothing showed to be one until it was fetched."""
    for url, entry in entries.items():
        page = entries.get(entry.found_on) if entry.is_file and entry.has_switched else None
        if page and (address := entry.spelling or url) not in dict(page.file_links):
            page.file_links += ((address, entry.link_text),)


def may_be_file(seen: Observation, site: Site) -> bool:
    """Tell whether what was fetched as a page is worth fetching as a file."""
    return seen.reason.code is Code.NOT_A_PAGE and may_be_one_of(site.files, seen.media_type)


def may_be_page(entry: FrontierEntry, seen: Observation) -> bool:
    """The reverse. What is blocked may be a page, which the site's own fetcher might get."""
    is_blocked = seen.reason.code in (Code.BLOCKED, Code.CHALLENGE) and not entry.is_stored
    return (seen.reason.code is Code.WEB_PAGE or is_blocked) and not non_page_reason(seen.url)
