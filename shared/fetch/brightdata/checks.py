"""Checking a Bright Data token and its zones, with calls that cost nothing."""

from collections.abc import Mapping
from dataclasses import dataclass

from shared.errors import Finding, SettingsError
from shared.fetch.brightdata.account import Account
from shared.fetch.brightdata.client import BrightData, BrightDataError, Unavailable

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


def check_account(account: Account, needed_by: str, zone_needed_by: str) -> list[Finding]:
    """`needed_by` names what uses Bright Data, and `zone_needed_by` what uses Web Unlocker."""
    unlocker = Zone(account.unlocker_zone, "unblocker", account.unlocker_setting)
    zones = [z for z in (unlocker, Zone(account.serp_zone, "serp", account.serp_setting)) if z.name]
    findings = [_check_token(account, needed_by or next((zone.setting for zone in zones), ""))]
    if zones and findings[0].status == "ok":
        findings += _check_zones(account.api, zones)
    else:
        findings += [Finding(z.check, "unchecked", "That takes a token that works.") for z in zones]
    if zone_needed_by and not unlocker.name:
        detail = f"There is no Web Unlocker zone, and {zone_needed_by} needs one."
        fix = f"Create one in Bright Data's control panel, and set {unlocker.setting} to its name."
        findings.append(Finding(unlocker.check, "fault", detail, fix))
    return findings


def _check_token(account: Account, needed_by: str) -> Finding:
    fix = f"Copy an API token from Bright Data's control panel, and {account.how_to_set_token}."
    if not account.read_token().strip():
        if needed_by:
            detail = f"There is no Bright Data token, and {needed_by} needs one."
            return Finding("token", "fault", detail, fix)
        return Finding("token", "skipped", "There is no Bright Data token, and nothing needs one.")
    try:
        account.api.check_token()
    except Unavailable as error:
        return Finding("token", "unchecked", str(error), "Try again later.")
    except (BrightDataError, SettingsError) as error:
        return Finding("token", "fault", str(error), fix)
    return Finding("token", "ok", "Bright Data accepts the token.")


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
