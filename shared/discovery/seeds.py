"""Seeds as people type them, and where they may lead."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from shared.discovery.scope import Place, seed_folder
from shared.errors import SettingsError
from shared.urls import identity

_WRAPPING = " \t\r\n\u00a0\u200b\ufeff\"'`<>“”‘’"
_SCHEME = re.compile(r"([a-z][a-z0-9+-]*):(?!\d+(?:[/?#]|$))", re.IGNORECASE)  # not host:port
_HOST = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?|[0-9a-f:]+")
_DETOUR = re.compile(
    r"(^|[/._-])(log[-_]?[io]n|sign[-_]?(in|on|up)|sso|saml2?|oauth2?|openid|auth[0n]?|idp|adfs"
    r"|authorize|authenticate|accounts?|okta|cloudflareaccess|consent|captcha|challenge"
    r"|maintenance|unavailable|offline|suspended(page)?|blocked|denied|error|40[134]|50[03]"
    r"|not[-_]?found|coming[-_]?soon)(?=$|[/._-])"
)
_WAY_BACK = re.compile(r"(^|&)(next|continue|return_?(to|url)|redirect_?(to|ur[il]))=")


def parse_seed(text: str) -> str:
    """Return the identity of a typed address, or raise SettingsError."""
    typed = text.strip(_WRAPPING)
    if re.match(r"([a-z]+:/+)?[^/?#]*@", typed, re.IGNORECASE) and not typed.startswith("mailto:"):
        # The address is not repeated, since it holds a password.
        raise SettingsError("A seed cannot hold a user name or password: sitekb does not log in.")
    scheme = _SCHEME.match(typed)
    if scheme and scheme[1].lower() not in ("http", "https"):
        raise SettingsError(f"{typed!r} is not a web address: use http:// or https://.")
    if re.search(r"\s+https?://|,https?://", typed):
        raise SettingsError(f"{typed!r} is several addresses: give each as a seed of its own.")
    seed = identity(typed if scheme else _with_scheme(typed))
    is_file_path = re.match(r"[.~]|/(?!/)|https?//", typed)
    if seed is None or is_file_path or not _HOST.fullmatch(urlsplit(seed).hostname or ""):
        raise SettingsError(f"{typed!r} is not a web address like https://example.com/docs/.")
    return seed


def _with_scheme(typed: str) -> str:
    host = urlsplit(identity(f"http://{typed}") or "").hostname or ""
    try:
        ip_address(host)
    except ValueError:
        is_local = host.rpartition(".")[2] == "localhost"
        return f"{'http' if is_local else 'https'}://{typed}"
    return f"http://{typed}"


def is_detour(source: str, target: str) -> bool:
    """Does a redirect lead to a login, consent, error or maintenance place, and not to content?"""
    asks_to_return = _WAY_BACK.search(urlsplit(target).query.lower()) and not urlsplit(source).query
    return bool(asks_to_return or _detour_words(target) - _detour_words(source))


def _detour_words(url: str) -> set[str]:
    place = Place.of(url)
    return {match[2] for match in _DETOUR.finditer(f"{place.host}{place.path}".lower())}


def may_adopt(seed: str, target: str, *, permanent: bool) -> bool:
    """May the place that a seed redirects to become a seed as well?"""
    if is_detour(seed, target):
        return False
    if permanent:
        return True
    old, new = seed_folder(seed), seed_folder(target)
    widens = old != new and old.startswith(new)
    return not widens and _are_related(seed, target)


def _are_related(first: str, second: str) -> bool:
    """Do two hosts carry one name, as example.com, de.example.com and example.co.uk do?"""
    return _name(first) == _name(second)


def _name(url: str) -> str:
    host = urlsplit(url).hostname or ""
    return (
        re.sub(
            r"\.((ac|com?|edu|go|gov|ne|net|or|org)\.[a-z]{2}|[a-z][a-z0-9-]+)$", "", host
        ).rpartition(".")[2]
        if not host[-1:].isdigit()
        else host
    )
