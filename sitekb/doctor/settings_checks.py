"""Checking a corpus's settings and budget, and what they ask of Bright Data."""

from collections.abc import Callable, Iterator

from shared.errors import Finding, SitekbError
from shared.fetch.brightdata.checks import Account, check_account, judge_missing_zone
from shared.prices import USD_PER_PAID_REQUEST
from shared.run.request import fetcher_for
from shared.run.services import Services


def check_settings(
    services: Services, account: Account, read_token: Callable[[], str]
) -> Iterator[Finding]:
    fetchers: dict[str, str] = {}
    try:
        config = services.config()
    except SitekbError as error:
        then = f", and run `sitekb publish --stack {account.stack}`" if account.stack else ""
        yield Finding("settings", "fault", str(error), f"Correct the settings file{then}.")
    else:
        fetchers = {
            n: fetcher_for(services, site) for n, site in config.sites.items() if site.seeds
        }
        if config.sites:
            yield Finding("settings", "ok", f"The settings are valid: {', '.join(config.sites)}.")
        else:
            yield Finding("settings", "skipped", "No site is configured, so the defaults apply.")
        budget = services.budget()
        yield judge_budget(budget.spent_usd(), budget.monthly_usd)

    paying = [name for name, fetcher in fetchers.items() if fetcher != "direct"]
    yield from check_account(account, read_token(), f"the site {paying[0]}" if paying else "")
    unlocking = [name for name in paying if fetchers[name] == "unlocker"]
    if unlocking and not account.unlocker_zone:
        yield judge_missing_zone(account, unlocking[0])


def judge_budget(spent_usd: float, monthly_usd: float) -> Finding:
    spent = f"${spent_usd:,.2f} of this month's ${monthly_usd:,.2f} is spent"
    if round(monthly_usd - spent_usd, 6) < USD_PER_PAID_REQUEST:
        fix = "Raise monthly_budget_usd, or wait for next month."
        return Finding("budget", "warning", f"{spent}, so no paid request is made.", fix)
    return Finding("budget", "ok", f"{spent}.")
