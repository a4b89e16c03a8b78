"""Counting a site's pages from its robots.txt and sitemaps, without paying for either."""

from collections import Counter
from dataclasses import dataclass, field

from shared.discover.frontier import Frontier, FrontierState
from shared.discover.survey import survey
from shared.errors import SitekbError
from shared.fetch.fetchers import Fetchers
from shared.fetch.http.client import HttpClient
from shared.fetch.login import Login
from shared.fetch.paying import Payer
from shared.fetch.registry import DIRECT
from shared.fetch.site_files import Unblock
from shared.run.services import Services
from shared.site.scope import Scope
from shared.site.settings import Site

_FILES = "a file, which is fetched directly and for free"


@dataclass
class _FreeFetchers(Fetchers):
    notes: list[str] = field(default_factory=list)

    @property
    def unblock(self) -> Unblock:
        return self._skip_blocked_file

    def _skip_blocked_file(self, url: str) -> None:
        if not url.endswith("/robots.txt"):
            raise SitekbError("the site blocks it, and an estimate pays for nothing")
        self.notes.append(f"The site blocks {url}, so pages that it bans may be counted.")


def count_pages(services: Services, site: Site) -> tuple[list[str] | None, Counter[str], list[str]]:
    """Return each paid page's lastmod, why others do not count, and what was unreadable."""
    payer = Payer(services.budget(), "estimate")
    http = HttpClient(site, Login.of(site, services.accounts.secrets))
    fetchers = _FreeFetchers(site, Scope(site), http, services.accounts, payer, 0)
    found = survey(fetchers)
    fetchers.scope = Scope(site, found.seeds)
    refusal = fetchers.scope.refusal
    frontier = Frontier(FrontierState(), site, {}, refusal, DIRECT, [], ban=fetchers.ban)
    # Of the seeds, only those given: where one redirects to is the same page.
    frontier.open(found.seeds[: len(site.seeds)], found.listed)
    wanted, left_out = {}, Counter[str]()
    for url, entry in frontier.entries.items():
        if entry.state != "queued":
            left_out[str(entry.reason)] += 1
        elif entry.is_file:
            left_out[_FILES] += 1
        else:
            wanted[url] = entry.lastmod
    is_known = not wanted or site.depth == 0 or any(url in found.listed for url in wanted)
    return list(wanted.values()) if is_known else None, left_out, [*fetchers.notes, *found.problems]
