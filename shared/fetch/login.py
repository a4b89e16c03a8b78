"""A site's `headers` and `basic_auth` with their values: where they go, and hiding them."""

import re
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from html.entities import codepoint2name

from shared.errors import SettingsError
from shared.fetch.secret_values import SecretValues
from shared.site.credentials import REFERENCE
from shared.site.settings import Site
from shared.urls import as_sent, origin

MASK = b"REDACTED"  # which means nothing in an address, HTML, JSON or Markdown
MIN_MASKED_CHARS = 6  # anything shorter occurs by chance
_PACKED = (b"%PDF", b"PK\x03\x04", b"\x1f\x8b")
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]{0,10}")  # such as a user's name


@dataclass(frozen=True)
class Login:
    origins: frozenset[str]
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    secrets: frozenset[str] = field(default=frozenset(), repr=False)
    credentials: tuple[str, ...] = ()  # the names of the headers that hold one

    @classmethod
    def of(cls, site: Site, values: SecretValues) -> "Login":
        """Raise SettingsError, naming a variable that has no usable value."""
        headers, secrets = [], set()
        credentials = [name for name, value in site.headers.items() if REFERENCE.search(value)]
        for name, template in site.headers.items():
            headers.append((name, value := _filled(template, values, ascii_only=True)))
            secrets |= {value} if value != template else set()
        if site.basic_auth:
            if ":" not in (pair := _filled(site.basic_auth, values, ascii_only=False)):
                raise SettingsError(f"{site.basic_auth} must hold a user, a colon and a password.")
            encoded = b64encode(pair.encode()).decode()
            headers.append(("Authorization", f"Basic {encoded}"))
            credentials.append("Authorization")
            secrets |= {pair, encoded.rstrip("=")}
        secrets.update(part for name in site.variables for part in _parts(values.get(name)))
        # What a seed spells out is no secret, and every link holds it.
        masked = (s for s in secrets if len(s) >= MIN_MASKED_CHARS and s not in str(site.seeds))
        origins = frozenset(map(origin, site.seeds))
        return cls(origins, tuple(headers), frozenset(masked), tuple(credentials))

    @classmethod
    def anonymous(cls, site: Site) -> "Login":
        """Send only those of the site's headers that hold no credential."""
        plain = [pair for pair in site.headers.items() if not REFERENCE.search(pair[1])]
        return cls(frozenset(map(origin, site.seeds)), tuple(plain))

    def without(self, header: str = "") -> "Login":
        """Leave out one credential, or all."""
        left_out = (header,) if header else self.credentials
        return replace(self, headers=tuple(h for h in self.headers if h[0] not in left_out))

    def headers_for(self, url: str, cookies: str = "") -> dict[str, str]:
        """`cookies` are those that the site has set on the way."""
        if not self.headers or origin(as_sent(url)) not in self.origins:
            return {}
        return {
            name: _with_cookies(value, cookies) if name.lower() == "cookie" else value
            for name, value in self.headers
        }

    def mask(self, data: bytes) -> bytes:
        """Hide each secret that a site sends back, however that has escaped it.

        That would damage a PDF or an archive, whose text is masked once it has been read.
        """
        return self._echo.sub(MASK, data) if self.secrets and not data.startswith(_PACKED) else data

    def mask_text(self, text: str, encoding: str = "utf-8") -> str:
        if not self.secrets:
            return text
        masked = self._echo.sub(MASK, text.encode(encoding, "surrogatepass"))
        return masked.decode(encoding, "surrogatepass")

    @cached_property
    def _echo(self) -> re.Pattern[bytes]:
        encoded = {form for secret in self.secrets for form in _in_base64(secret)}
        longest_first = sorted(self.secrets | encoded, key=len, reverse=True)
        return re.compile("|".join("".join(map(_spellings, s)) for s in longest_first).encode())


def _filled(template: str, values: SecretValues, *, ascii_only: bool) -> str:
    def value_of(reference: re.Match[str]) -> str:
        name = reference[1]
        if not (value := values.require(name)).isprintable() or (
            ascii_only and not value.isascii()
        ):
            text = "ASCII text" if ascii_only else "text"
            raise SettingsError(f"{name} must be one line of {text}: {values.how_to_set(name)}.")
        return value

    return REFERENCE.sub(value_of, template)


def _with_cookies(own: str, others: str) -> str:
    names = {pair.partition("=")[0].strip() for pair in own.split(";")}
    more = [pair for pair in others.split("; ") if pair and pair.partition("=")[0] not in names]
    return "; ".join([own, *more])


def _parts(value: str) -> Iterable[str]:
    """A variable may hold `Bearer TOKEN`, `user:password` or cookies, each echoed by itself."""
    parts = [value, *(part.split("=", 1)[-1].strip('"') for part in re.split("[ ;:]", value))]
    return (part for part in parts if not _PLAIN_WORD.fullmatch(part))


def _in_base64(secret: str) -> Iterator[str]:
    """Yield the characters that only the secret decides, at each place in a group of three bytes.

    >>> list(_in_base64("s3cr3t"))[::2]
    ['czNjcjN0', 'MzY3Izd', 'zM2NyM3']
    """
    for before in range(3):
        data = bytes(before) + secret.encode()
        for encode in (b64encode, urlsafe_b64encode):
            yield encode(data).decode()[before + bool(before) : len(data) * 4 // 3]


def _spellings(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    return f"(?:(?i:{'|'.join(_escapes(character))})|{re.escape(character)})"


def _escapes(character: str) -> Iterator[str]:
    number = ord(character)
    yield "".join(f"%(?:25)*{byte:02x}" for byte in character.encode())
    yield rf"&#0*{number};|&#x0*{number:x};|\\u{number:04x}|\\x{number:02x}"
    yield rf"\\{re.escape(character)}"
    if name := (codepoint2name | {ord("'"): "apos"}).get(number):
        yield f"&{name};"
    if character == " ":
        yield r"\+"
