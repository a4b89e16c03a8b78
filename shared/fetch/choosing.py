"""Which fetcher a site uses, and which a page that it could not get is handed to."""

from shared.codes import Code
from shared.errors import Finding, SettingsError
from shared.fetch.registry import CRAWL_API, KINDS, SETTINGS, Accounts, FetcherKind, Users
from shared.site.settings import Site


def kinds_for(site: Site) -> list[FetcherKind]:
    """Return the fetchers that may be told a site's addresses."""
    return [kind for kind in KINDS.values() if kind.logs_in or not site.has_login]


def chosen_kind(site: Site, accounts: Accounts | None = None) -> FetcherKind:
    """Return the fetcher that a site's settings ask for. The error starts with the wrong key."""
    able = [k for k in kinds_for(site) if k.setting and (k.renders or not site.render)]
    if site.fetcher is None:
        if accounts and accounts.brightdata.destination and CRAWL_API in able and not site.headers:
            return CRAWL_API
        return next((kind for kind in able if accounts and not kind.lacks(accounts)), able[0])
    if site.fetcher not in SETTINGS:
        choices = f"{', '.join(map(repr, SETTINGS[:-1]))} or {SETTINGS[-1]!r}"
        raise SettingsError(f"fetcher: it must be {choices}, not {site.fetcher!r:.60}.")
    if kind := next((kind for kind in able if kind.setting == site.fetcher), None):
        return kind
    choices = " or ".join(f'"{kind.setting}"' for kind in able)
    if all(kind.setting != site.fetcher for kind in kinds_for(site)):
        raise SettingsError(
            f"fetcher: {site.name} has a login, so its addresses are not sent to a vendor; "
            f"use fetcher = {choices}."
        )
    raise SettingsError(
        f"render: the {site.fetcher} fetcher cannot run JavaScript; use fetcher = {choices}."
    )


def require(kind: FetcherKind, accounts: Accounts) -> None:
    """Raise SettingsError, naming all that the fetcher still needs."""
    missing = []
    try:
        kind.connect(accounts)
    except SettingsError as error:
        missing.append(str(error))
    if remedy := kind.lacks(accounts):
        missing.append(f"The {kind.setting} fetcher is not set up: {remedy}.")
    if missing:
        raise SettingsError(" ".join(missing))


def fallbacks(accounts: Accounts, site: Site) -> list[FetcherKind]:
    """Return the fetchers that are set up to get a page which the site's own could not."""
    return [k for k in kinds_for(site) if k.needs_setting_up and not k.lacks(accounts)]


def stronger(used: FetcherKind, failure: Code, among: list[FetcherKind]) -> FetcherKind | None:
    """Return a fetcher that might get a page which failed in this way."""
    return next(iter(_all_stronger(used, failure, among)), None)


def remedies(used: FetcherKind, failure: Code, accounts: Accounts, site: Site) -> list[str]:
    """Say what could be set up to get such a page, unless one of those ways is set up."""
    possible = [k for k in kinds_for(site) if k.runs_in_a_stack or not accounts.secrets.stack]
    by_service: dict[str, str] = {}
    for kind in _all_stronger(used, failure, possible):
        if not (remedy := kind.lacks(accounts)):
            return []
        by_service.setdefault(kind.service, remedy)
    return list(by_service.values())


def _all_stronger(used: FetcherKind, failure: Code, among: list[FetcherKind]) -> list[FetcherKind]:
    """Each can do all that `used` can and more, so a page never goes round in a circle."""
    is_shell, is_blocked = failure is Code.SHELL, failure in (Code.CHALLENGE, Code.BLOCKED)

    def helps(kind: FetcherKind) -> bool:
        if kind.takes_files != used.takes_files:
            return False
        if kind.renders < used.renders or kind.unblocks < used.unblocks:
            return False
        if used.is_paid and not kind.is_paid:
            return False  # the site is not to be fetched from here
        # What a browser loads may be blocked, which leaves a shell too.
        unblocks_more = kind.unblocks > used.unblocks
        renders_more = kind.renders and (unblocks_more or not used.renders)
        only_unblocks = unblocks_more and kind.renders == used.renders  # rendering costs more
        return (is_shell and renders_more) or (is_blocked and only_unblocks)

    return nearest_first(used, list(filter(helps, among)))


def nearest_first(own: FetcherKind, kinds: list[FetcherKind]) -> list[FetcherKind]:
    """Put free fetchers first, and then those of the service that is in use."""
    return sorted(kinds, key=lambda kind: (kind.is_paid, kind.service != own.service))


def check_accounts(accounts: Accounts, users: Users) -> list[Finding]:
    """Make each service's free checks, knowing what depends on it."""
    return [
        finding
        for checks in dict.fromkeys(kind.checks for kind in KINDS.values() if kind.checks)
        for finding in checks(accounts, {u: k for u, k in users.items() if k.checks is checks})
    ]
