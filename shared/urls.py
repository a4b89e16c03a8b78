"""Page identity: the one spelling of an address, and the short names derived from it."""

import hashlib
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

import ada_url

MAX_URL_CHARS = 8000
MAX_SITE_NAME_CHARS = 40

_TRACKING = re.compile(
    r"utm_.*|gclid|dclid|gbraid|wbraid|fbclid|msclkid|yclid|srsltid|igshid|mc_[ce]id|_ga|_gl"
    r"|_hsenc|_hsmi|mkt_tok|phpsessid|jsessionid"
)
_CREDENTIALS = re.compile(r"^(https?://)[^/]*@")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}|%")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")


def identity(url: str, drop_params: Sequence[str] = ()) -> str | None:
    """Return the one spelling of `url`, or None if it is not a usable http(s) address.

    Only what cannot change the page goes: letter case in the host, a default port, dot segments,
    needless escapes, credentials, tracking parameters, parameter order and a plain fragment.
    `/post`, `/post/` and `/post/index.html` may serve different text, so they stay apart here
    and are merged later if their text is the same.
    """
    try:
        href = ada_url.normalize_url(url)
    except ValueError:
        return None
    if not href.startswith(("http://", "https://")):
        return None
    if "@" in href:
        href = _CREDENTIALS.sub(r"\1", href)
    if "%" in href:
        href = _ESCAPE.sub(_respell_escape, href)
    address, _, fragment = href.partition("#")
    address, _, query = address.partition("?")
    pairs = [pair for pair in query.split("&") if pair and not _is_dropped(pair, drop_params)]
    if pairs:
        # A stable sort by name: the order of a repeated parameter's values can matter.
        address += "?" + "&".join(sorted(pairs, key=lambda pair: pair.partition("=")[0]))
    if fragment.startswith(("/", "!")) and fragment.strip("/!"):
        address += "#" + fragment  # a single-page application's route
    return address if len(address) <= MAX_URL_CHARS else None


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
    parts = urlsplit(seed)
    path = re.sub(r"/index\.html?$", "", parts.path).rstrip("/")
    place = parts.netloc.removeprefix("www.") + path + (f"?{parts.query}" if parts.query else "")
    name = place.replace(":", "-", 1).replace("/", "_")
    if re.fullmatch(r"[a-z0-9][a-z0-9.-]*(:\d+)?(/[a-z0-9.-]+)*", place) and (
        len(name) <= MAX_SITE_NAME_CHARS
    ):
        return name
    readable = re.sub(r"[^a-z0-9._]+", "-", name.lower()).lstrip("._-")
    return f"{readable[: MAX_SITE_NAME_CHARS - 9]}-{short_hash(place, 8)}".lstrip("-")
