"""Seeds as people type them, and where they may lead."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from shared.errors import SettingsError
from shared.site.extensions import non_page_reason
from shared.site.file_types import BINARY_TYPES, type_by_extension
from shared.urls import as_sent, identity

_PAGE_FILE = re.compile(r"\.([sx]?html?|php\d?|aspx?|jspx?|cfm|cgi)$", re.IGNORECASE)
_WRAPPING = " \t\r\n\u00a0\u200b\ufeff\"'`<>“”‘’"
_SCHEME = re.compile(r"([a-z][a-z0-9+-]*):(?!\d+(?:[/?#]|$))", re.IGNORECASE)  # not host:port
# The second form is for a password with a / ? or # in it, where a port would be.
_HAS_USER = re.compile(
    r"(?:^|[\s,])(?:[a-z]+:/+)?+(?:[^/?#\s,]*@|[^/?#:\[\s,]*:(?!\d*(?:[/?#]|$))\S*@)", re.IGNORECASE
)
_HOST = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?|[0-9a-f:]+")
# In each, first words that count anywhere, then those that count only as a whole folder or label.
_LOGIN = re.compile(
    r"(?<![a-z0-9])(?:log[-_]?[io]n|sign[-_]?(?:in|on|up)|sso|saml2?|oauth2?|openid|adfs|auth0"
    r"|okta|cloudflareaccess|microsoftonline)(?![a-z0-9])"
    r"|(?<![^/.])(?:auth|authorize|authenticate|accounts?|idp)(?![^/.])"
)
_TROUBLE = re.compile(
    r"(?<![a-z0-9])(?:captcha|maintenance|unavailable|suspendedpage)(?![a-z0-9])"
    r"|(?<![^/.])(?:consent|challenge|status|offline|sorry|blocked|error|40[134]|50[03]"
    r"|not-?found|coming-?soon)(?![^/.])"
)
_PUBLIC_SUFFIX = re.compile(r"\.((ac|com?|edu|go|gov|ne|net|or|org)\.[a-z]{2}|[a-z][a-z0-9-]+)$")
_RETURN_PARAMETER = re.compile(r"(^|&)(next|continue|return_?(to|url)|redirect_?(to|ur[il]))=")


@dataclass(frozen=True, slots=True)
class Place:
    """An address without what does not matter to scope: its scheme and a leading `www.`."""

    host: str  # with its port, unless that is the default
    path: str
    query: str

    @classmethod
    def of(cls, url: str) -> "Place":
        parts = urlsplit(url)
        return cls(parts.netloc.removeprefix("www."), parts.path, parts.query)

    def is_in(self, folder: str) -> bool:
        return f"{self.path}/".startswith(folder)


def seed_folder(seed: str) -> str:
    """Return the folder that a seed stands for, with a slash at both ends."""
    path = urlsplit(seed).path
    if type_by_extension(path) in BINARY_TYPES:
        return f"{path}/"  # a file stands only for itself
    if _PAGE_FILE.search(path) or non_page_reason(seed):
        path = path.rpartition("/")[0]
    return path.rstrip("/") + "/"


def parse_seed(text: str) -> str:
    """Return a typed address as it is to be requested, or raise SettingsError."""
    typed = text.strip(_WRAPPING)
    if _HAS_USER.search(typed) and not typed.startswith("mailto:"):
        # The address is not repeated, since it holds a password.
        raise SettingsError(
            "A seed cannot hold a user name or password: "
            'set basic_auth = "USER:${PASSWORD}" in sites.toml.'
        )
    scheme = _SCHEME.match(typed)
    if scheme and scheme[1].lower() not in ("http", "https"):
        raise SettingsError(f"{typed!r} is not a web address: use http:// or https://.")
    if re.search(r"\s+https?://|,https?://", typed):
        raise SettingsError(f"{typed!r} is several addresses: give each as a seed of its own.")
    address = typed if scheme else _with_scheme(typed)
    seed = identity(address)
    is_file_path = re.match(r"[.~]|/(?!/)|https?//", typed)
    if seed is None or is_file_path or not _HOST.fullmatch(urlsplit(seed).hostname or ""):
        raise SettingsError(f"{typed!r} is not a web address like https://example.com/docs/.")
    return as_sent(address) if "?" in seed else seed


def _with_scheme(typed: str) -> str:
    host = urlsplit(identity(f"http://{typed}") or "").hostname or ""
    try:
        ip_address(host)
    except ValueError:
        is_local = host.rpartition(".")[2] == "localhost"
        return f"{'http' if is_local else 'https'}://{typed}"
    return f"http://{typed}"


def is_login(source: str, target: str) -> bool:
    """Does a redirect's address say that it leads to a login?"""
    asks_to_return = (
        _RETURN_PARAMETER.search(urlsplit(target).query.lower()) and not urlsplit(source).query
    )
    return _adds_word(_LOGIN, source, target) or bool(
        asks_to_return and not _adds_word(_TROUBLE, source, target)
    )


def is_detour(source: str, target: str) -> bool:
    """The same, or to a consent, error or maintenance page."""
    return is_login(source, target) or _adds_word(_TROUBLE, source, target)


def _adds_word(words: re.Pattern[str], source: str, target: str) -> bool:
    old, new = (words.findall(f"{p.host}{p.path}".lower()) for p in map(Place.of, (source, target)))
    return bool(set(new) - set(old))


def may_adopt(seed: str, target: str, *, permanent: bool) -> bool:
    """May the place that a seed redirects to become a seed as well?"""
    if is_detour(seed, target):
        return False
    if permanent:
        return True
    return _is_related(seed, target) and not _widens(seed, target)


def not_adopted(seed: str, target: str) -> str:
    advice = "if that is the site, give it as the seed"
    return f"{seed} redirects to {target}, which was not adopted: {advice}."


def changes_host(seed: str, target: str) -> bool:
    """Is the target on another host, by more than a move to https or `www.`?"""
    old, new = (urlsplit(url) for url in (seed, target))
    names = {(parts.hostname or "").removeprefix("www.") for parts in (old, new)}
    return len(names) > 1 or (old.scheme == new.scheme and old.port != new.port)


def _is_related(seed: str, target: str) -> bool:
    """example.com is related to www.example.com, de.example.com and example.co.uk."""
    old, new = urlsplit(seed), urlsplit(target)
    if old.scheme == new.scheme and old.port != new.port:
        return False
    old_name, new_name = (
        _PUBLIC_SUFFIX.sub("", (parts.hostname or "").removeprefix("www.")) for parts in (old, new)
    )
    return f".{new_name}".endswith(f".{old_name}")


def _widens(seed: str, target: str) -> bool:
    old, new = seed_folder(seed), seed_folder(target)
    subdomain = Place.of(target).host.partition(".")[0]
    # example.com/docs/ and docs.example.com/ are equally wide.
    return old != new and old.startswith(new) and old != f"{new}{subdomain}/"
