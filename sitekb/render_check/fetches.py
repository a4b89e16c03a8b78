"""Fetching one page in each way, within robots.txt and the budget."""

from dataclasses import replace

from shared.codes import Code, Reason
from shared.corpus.reports import Report
from shared.errors import SitekbError
from shared.fetch import choosing, registry
from shared.fetch.fetchers import Fetchers
from shared.fetch.http.client import HttpClient
from shared.fetch.login import Login
from shared.fetch.paying import Payer
from shared.fetch.registry import Accounts, FetcherKind
from shared.fetch.site_files import Unblock
from shared.run.services import Services
from shared.site.action_addresses import acts_on
from shared.site.scope import Scope
from shared.site.settings import Site
from sitekb.output import progress
from sitekb.render_check.advice import Attempt, examine


class _OnePageFetchers(Fetchers):
    def refusal(self, url: str, spelling: str = "") -> None:
        """Scope does not apply. A ban stops the check, as paid fetchers follow redirects."""
        if self.ban(spelling or url):
            raise SitekbError(f"robots.txt bans {url}, so sitekb does not fetch it.")

    @property
    def unblock(self) -> Unblock | None:
        if self.site.has_login:
            return None
        try:
            choosing.require(_ways(self.site, self.accounts)["unlocked"], self.accounts)
        except SitekbError:
            return None
        return super().unblock


def _ways(site: Site, accounts: Accounts) -> dict[str, FetcherKind]:
    """Choose what to try, cheapest first: of the paid services only one, that a run would use."""
    ready = choosing.nearest_first(choosing.chosen_kind(site), choosing.fallbacks(accounts, site))
    service = next((kind.service for kind in ready if kind.is_paid), registry.UNLOCKER.service)
    for_pages = (kind for kind in choosing.kinds_for(site) if not kind.takes_files)
    paid = (kind for kind in for_pages if kind.unblocks and kind.service == service)
    return {
        "plain": registry.DIRECT,
        **{kind.setting: kind for kind in ready if not kind.is_paid},
        **{"rendered" if kind.renders else "unlocked": kind for kind in paid},
    }


def compare_fetches(
    services: Services, owner: Site, url: str, probe: str | None
) -> tuple[list[Attempt], Report]:
    """The report counts what was paid."""
    if acts_on(owner, url):
        raise SitekbError(f"{url} is {Reason(Code.ACTION)}, so sitekb does not fetch it.")
    site = owner.model_copy(update={"seeds": (url,)})
    http = HttpClient(site, Login.of(owner, services.accounts.secrets))
    payer = Payer(services.budget(), "render-check", site=site)
    fetchers = _OnePageFetchers(
        site, Scope(site), http, services.accounts, payer, services.poll_seconds
    )
    fetchers.refusal(url)
    attempts, why_not = [], ""
    for way, kind in _ways(site, services.accounts).items():
        try:
            if not why_not:
                choosing.require(kind, services.accounts)
                with progress() as show:
                    show(f"Trying the {way} fetch", 0, 0)
                    record = fetchers.fetch_one(kind, url)
                attempts.append(replace(examine(way, record, site, probe), fetcher=kind.name))
                why_not = "Only a page is paid for." if record.error_code == Code.NOT_A_PAGE else ""
                why_not = "The page is locked." if attempts[-1].locked else why_not
                continue
        except SitekbError as error:  # the budget or the account, and not the page
            if not kind.is_paid:
                raise
            why_not = str(error)
        attempts.append(Attempt(way, "not tried", why_not, fetcher=kind.name))
    return attempts, payer.report
