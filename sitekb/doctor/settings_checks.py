"""Checking a corpus's settings and budget, and what they ask of the fetchers."""

from collections.abc import Iterator

from shared.errors import Finding, SettingsError, SitekbError
from shared.fetch.choosing import check_accounts, chosen_kind
from shared.fetch.login import Login
from shared.fetch.registry import Users
from shared.prices import USD_PER_PAID_REQUEST
from shared.run.services import Services
from shared.site.settings import Site


def check_settings(services: Services) -> Iterator[Finding]:
    users: Users = {}
    try:
        config = services.config()
    except SitekbError as error:
        then = f", and run `sitekb publish --stack {services.stack}`" if services.stack else ""
        yield Finding("settings", "fault", str(error), f"Correct the settings file{then}.")
    else:
        crawled = (site for site in config.sites.values() if site.seeds)
        users = {f"the site {s.name}": chosen_kind(s, services.accounts) for s in crawled}
        if config.sites:
            yield Finding("settings", "ok", f"The settings are valid: {', '.join(config.sites)}.")
        else:
            yield Finding("settings", "skipped", "No site is configured, so the defaults apply.")
        yield from (_check_login(services, s) for s in config.sites.values() if s.has_login)
        yield _check_budget(services)

    yield from check_accounts(services.accounts, users)


def _check_login(services: Services, site: Site) -> Finding:
    try:
        Login.of(site, services.accounts.secrets)
    except SettingsError as error:
        return Finding("login", "fault", f"{site.name} cannot log in.", str(error))
    return Finding("login", "ok", f"{site.name} has its values, which only a run can try.")


def _check_budget(services: Services) -> Finding:
    spent_usd, monthly_usd = services.budget().spent_usd(), services.config().monthly_budget_usd
    spent = f"${spent_usd:,.2f} of this month's ${monthly_usd:,.2f} is spent"
    if round(monthly_usd - spent_usd, 6) < USD_PER_PAID_REQUEST:
        fix = "Raise monthly_budget_usd, or wait for next month."
        return Finding("budget", "warning", f"{spent}, so no paid request is made.", fix)
    return Finding("budget", "ok", f"{spent}.")
