"""Checking a Bright Data token and its zones, with calls that cost nothing."""

from collections.abc import Mapping
from dataclasses import dataclass

from shared.errors import Finding, SettingsError
from shared.fetch.brightdata.client import BrightData, BrightDataError, Unavailable
from shared.run.services import connect_brightdata

_PRODUCTS = {"unblocker": "Web Unlocker", "serp": "SERP"}  # by Bright Data's zone type
_ZONES_SHOWN = 5


@dataclass(frozen=True)
class Zone:
    name: str
    kind: str
    setting: str  # where the user names it

    @property
    def check(self) -> str:
        return f"{_PRODUCTS[self.kind]} zone"


@dataclass(frozen=True)
class Account:
    """What is configured, on a laptop or in the named stack."""

    unlocker_zone: str = ""
    serp_zone: str = ""
    stack: str = ""

    @property
    def unlocker(self) -> Zone:
        setting = "the stack's UnlockerZone" if self.stack else "BRIGHTDATA_UNLOCKER_ZONE"
        return Zone(self.unlocker_zone, "unblocker", setting)

    @property
    def zones(self) -> list[Zone]:
        setting = "the stack's SerpZone" if self.stack else "BRIGHTDATA_SERP_ZONE"
        return [z for z in (self.unlocker, Zone(self.serp_zone, "serp", setting)) if z.name]


def check_account(account: Account, token: str, needed_by: str) -> list[Finding]:
    """`needed_by` names what is set to use Bright Data, if anything is."""
    if not token.strip():
        verdict = judge_missing_token(account, needed_by)
    else:
        verdict, api = _check_token(account, token)
        if api and account.zones:
            return [verdict, *_check_zones(api, account.zones)]
    detail = "That takes a token that works."
    return [verdict, *(Finding(zone.check, "unchecked", detail) for zone in account.zones)]


def judge_missing_token(account: Account, needed_by: str) -> Finding:
    if user := needed_by or next((zone.setting for zone in account.zones), ""):
        detail = f"There is no Bright Data token, and {user} needs one."
        stack = account.stack
        how = f"run `sitekb token --stack {stack}`" if stack else "set BRIGHTDATA_TOKEN"
        fix = f"Copy an API token from Bright Data's control panel, and {how}."
        return Finding("token", "fault", detail, fix)
    return Finding("token", "skipped", "There is no Bright Data token, and nothing needs one.")


def judge_missing_zone(account: Account, site: str) -> Finding:
    zone = account.unlocker
    detail = f"There is no Web Unlocker zone, and the site {site} needs one."
    fix = f"Create one in Bright Data's control panel, and set {zone.setting} to its name."
    return Finding(zone.check, "fault", detail, fix)


def judge_zone(zone: Zone, active: Mapping[str, str]) -> Finding:
    """`active` maps the account's zones to their types, which Bright Data may leave out."""
    product, kind = _PRODUCTS[zone.kind], active.get(zone.name)
    if kind in (zone.kind, ""):
        return Finding(zone.check, "ok", f"The zone {zone.name!r} is active.")
    fitting = [repr(name) for name, other in active.items() if other == zone.kind]
    if fitting:
        fix = f"Set {zone.setting} to {' or '.join(fitting[:_ZONES_SHOWN])}."
    else:
        fix = f"Create a {product} zone in the control panel, and set {zone.setting} to its name."
    if kind is None:
        return Finding(zone.check, "fault", f"Bright Data has no active zone {zone.name!r}.", fix)
    # The types are not a closed list, and one that we do not know may serve all the same.
    detail = f"The zone {zone.name!r} is of the type {kind!r}, and not a {product} zone."
    return Finding(zone.check, "fault" if kind in _PRODUCTS else "warning", detail, fix)


def _check_token(account: Account, token: str) -> tuple[Finding, BrightData | None]:
    """Return a client too, if the token works."""
    try:
        api = connect_brightdata(token)
        api.check_token()
    except Unavailable as error:
        return Finding("token", "unchecked", *_cause_and_advice(error)), None
    except (BrightDataError, SettingsError) as error:
        cause, advice = _cause_and_advice(error)
        how = f" `sitekb token --stack {account.stack}` stores a token." if account.stack else ""
        return Finding("token", "fault", cause, advice + how), None
    return Finding("token", "ok", "Bright Data accepts the token."), api


def _cause_and_advice(error: Exception) -> tuple[str, str]:
    """The client words its errors as "cause; what to do"."""
    cause, _, advice = str(error).rpartition("; ")
    return (f"{cause}.", advice[0].upper() + advice[1:]) if cause else (advice, "Correct it.")


def _check_zones(api: BrightData, zones: list[Zone]) -> list[Finding]:
    try:
        listed = api.json(api.send("GET", "/zone/get_active_zones"), list)
        active = {api.quote(zone["name"]): api.quote(zone.get("type") or "") for zone in listed}
    # A token may be allowed to fetch, and not to read the account.
    except (BrightDataError, KeyError, TypeError):
        detail = "Bright Data did not list the account's zones for this token."
        fix = "Compare the zone's name with Bright Data's control panel."
        return [Finding(zone.check, "unchecked", detail, fix) for zone in zones]
    return [judge_zone(zone, active) for zone in zones]
