"""Fetching one page in each way, within robots.txt and the budget."""

from shared.codes import Code
from shared.corpus.reports import Report
from shared.errors import SitekbError
from shared.fetch import registry
from shared.fetch.fetchers import Fetchers
from shared.fetch.http.client import HttpClient
from shared.fetch.paying import Payer
from shared.fetch.site_files import Unblock
from shared.run.services import Services
from shared.site.scope import Scope
from shared.site.settings import Site
from sitekb.output import progress
from sitekb.render_check.advice import WAYS, Attempt, examine


class _OnePageFetchers(Fetchers):
    def refusal(self, url: str, spelling: str = "") -> None:
        """Scope does not apply. A ban stops the check, as paid fetchers follow redirects."""
        if self.ban(spelling or url):
            raise SitekbError(f"robots.txt bans {url}, so sitekb does not fetch it.")

    @property
    def unblock(self) -> Unblock | None:
        try:
            registry.require(registry.UNLOCKER, self.accounts)
        except SitekbError:
            return None
        return super().unblock


def compare_fetches(
    services: Services, site: Site, probe: str | None
) -> tuple[list[Attempt], Report]:
    """Fetch the site's one seed. The report counts what was paid."""
    url, payer = site.seeds[0], Payer(services.budget(), "render-check")
    fetchers = _OnePageFetchers(
        site, Scope(site), HttpClient(site), services.accounts, payer, services.poll_seconds
    )
    fetchers.refusal(url)
    attempts, why_not = [], ""
    for way, kind in WAYS.items():
        try:
            if not why_not:
                registry.require(kind, services.accounts)
                with progress() as show:
                    show(f"Trying the {way} fetch", 0, 0)
                    record = fetchers.fetch_one(kind, url)
                attempts.append(examine(way, record, site, probe))
                why_not = "Only a page is paid for." if record.error_code == Code.NOT_A_PAGE else ""
                why_not = "The page is locked." if attempts[-1].locked else why_not
                continue
        except SitekbError as error:  # the budget or the account, and not the page
            if not kind.is_paid:
                raise
            why_not = str(error)
        attempts.append(Attempt(way, "not tried", why_not))
    return attempts, payer.report
