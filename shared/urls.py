"""An address as it is requested, its identity for comparing, and the names derived from that."""

import hashlib
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import unquote, urlsplit

import ada_url

MAX_URL_CHARS = 8000
MAX_SITE_NAME_CHARS = 40

_TRACKING = re.compile(
    r"utm_.*|gclid|dclid|gbraid|wbraid|fbclid|msclkid|yclid|srsltid|igshid|mc_[ce]id|_ga|_gl"
    r"|_hsenc|_hsmi|mkt_tok"
)
_TOKEN = (  # what no one would name a page by, unlike 7, 20240115 or summer2024
    r"(?=\d*[a-f])[\da-f]{8,}|[\da-f]{24,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
    r"|(?=[a-z]*\d+[a-z]+\d)[a-z\d]{12,}|[a-z\d]{26,}"
    r"|(?-i:(?=(?:[\w-]*?[a-z\d][A-Z]){2})[\w-]{20,})"
)
_SESSION = re.compile(
    r"(?:jsessionid|phpsessid|aspsessionid[a-z]*|cfid|cftoken|oscsid|zenid)(?:=.*)?"
    rf"|(?:_*sid|sess(?:ion)?[_-]?id)=(?:{_TOKEN})|s(?:ess|ession)?=[\da-f]{{32}}",
    re.IGNORECASE,
)
_PATH_PARAMETER = re.compile(r";([^;/]*)")
_ASP_SESSION = re.compile(r"/\(S\([a-z\d]{24}\)\)(?=/)")
_CREDENTIALS = re.compile(r"^(https?://)[^/]*@")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}|%")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")

_normalized = lru_cache(maxsize=8)(ada_url.normalize_url)  # each step asks about the page at hand


def identity(url: str, drop_params: Sequence[str] = ()) -> str | None:
    """Return what all spellings of `url` share, or None if it is not a usable http(s) address.

    Beyond `as_sent`, needless escapes and the order of parameters go. `/post`, `/post/` and
    `/post/index.html` may serve different text, so they stay apart here and are merged later if
    their text is the same.
    """
    if not (href := url and as_sent(url, drop_params)):
        return None
    if "%" in href:
        href = as_sent(_ESCAPE.sub(_respell_escape, href), drop_params)
    address, mark, fragment = href.partition("#")
    address, _, query = address.partition("?")
    if pairs := [pair for pair in query.split("&") if pair]:
        # A stable sort by name: the order of a repeated parameter's values can matter.
        address += "?" + "&".join(sorted(pairs, key=lambda pair: pair.partition("=")[0]))
    address += mark + fragment
    return address if 0 < len(address) <= MAX_URL_CHARS else None


def as_sent(url: str, drop_params: Sequence[str] = ()) -> str:
    """Return `url` as a browser would request it, or "" if it is not an http(s) address.

    Credentials, session ids, tracking and dropped parameters and a plain fragment are left out.
    """
    try:
        href = _normalized(url)
    except ValueError:
        return ""
    if not href.startswith(("http://", "https://")):
        return ""
    if "@" in href:
        href = _CREDENTIALS.sub(r"\1", href)
    address, _, fragment = href.partition("#")
    address, _, query = without_session(address).partition("?")
    pairs = [pair for pair in query.split("&") if not (pair and _is_dropped(pair, drop_params))]
    if any(pairs):
        address += "?" + "&".join(pairs)
    if fragment.startswith(("/", "!")) and fragment.strip("/!"):
        address += "#" + fragment  # a single-page application's route
    return address


def spelling_of(url: str, drop_params: Sequence[str] = ()) -> str:
    """Return the address to request for `url` if that is not its identity, and otherwise ""."""
    sent = as_sent(url, drop_params)
    return "" if sent == identity(url, drop_params) else sent


def without_session(address: str) -> str:
    """Take any session id out of an address that has no fragment."""
    path, mark, query = address.partition("?")
    if ";" in path or "(" in path:
        path = _PATH_PARAMETER.sub(lambda m: "" if _SESSION.fullmatch(m[1]) else m[0], path)
        path = _ASP_SESSION.sub("", path)
    pairs = [pair for pair in query.split("&") if not _SESSION.fullmatch(pair)] if mark else []
    return f"{path}?{'&'.join(pairs)}" if pairs else path


def _respell_escape(match: re.Match[str]) -> str:
    if match[0] == "%":
        return "%25"
    character = chr(int(match[0][1:], 16))
    return character if _UNRESERVED.match(character) else match[0].upper()


def _is_dropped(pair: str, drop_params: Sequence[str]) -> bool:
    name = unquote(pair.partition("=")[0])
    return bool(_TRACKING.fullmatch(name.lower())) or any(
        fnmatchcase(name, pattern) for pattern in drop_params
    )


def origin(url: str) -> str:
    """Return the scheme, host and port of an identity."""
    return "/".join(url.split("/", 3)[:3])


def short_hash(text: str, chars: int = 16) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:chars]


def slug(url: str) -> str:
    """Return an ASCII file name of at most 48 characters for a page's identity."""
    path = re.sub(r"\.html?$", "", unquote(urlsplit(url).path).lower())
    words = "-".join(re.findall(r"[a-z0-9]+", path))
    return f"{words[-31:].lstrip('-') or 'index'}-{short_hash(url)}"


def default_site_name(seed: str) -> str:
    """Name a site after its seed: `https://example.com/docs/` is `example.com_docs`.

    A seed that the name cannot spell exactly gets a hash, so that two sites never share a name.
    """
    parts = urlsplit(identity(seed) or seed)
    path = re.sub(r"/index\.html?$", "", parts.path).rstrip("/")
    place = parts.netloc.removeprefix("www.") + path + (f"?{parts.query}" if parts.query else "")
    name = place.replace(":", "-", 1).replace("/", "_")
    if re.fullmatch(r"[a-z0-9][a-z0-9.-]*(:\d+)?(/[a-z0-9.-]+)*", place) and (
        len(name) <= MAX_SITE_NAME_CHARS
    ):
        return name
    readable = re.sub(r"[^a-z0-9._]+", "-", name.lower()).lstrip("._-")
    return f"{readable[: MAX_SITE_NAME_CHARS - 9]}-{short_hash(place, 8)}".lstrip("-")
