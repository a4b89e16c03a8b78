"""Answering a page's requests for scripts, styles and data, through sitekb's own HTTP client."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from shared.fetch.http.client import (
    MAX_PAGE_BYTES,
    MAX_REDIRECTS,
    PAGE_LIMIT,
    BadRedirect,
    HttpClient,
    HttpError,
    RequestOptions,
)
from shared.fetch.http.reply import Reply
from shared.urls import identity, origin

WANTED = ("script", "stylesheet", "xhr", "fetch")  # so no image, font, video, frame or beacon
METHODS = ("GET", "HEAD", "POST")  # GraphQL reads by POST

_REUSED = ("script", "stylesheet")
_MAX_REUSED_BYTES = 4 * MAX_PAGE_BYTES
_OF_THE_CONNECTION = (
    "connection",
    "content-encoding",
    "content-length",
    "host",
    "keep-alive",
    "transfer-encoding",
)


@dataclass(frozen=True)
class Asked:
    url: str
    kind: str
    method: str
    headers: Mapping[str, str]
    body: bytes | None


@dataclass
class Resources:
    """Scripts and styles are fetched once for all the pages that share them."""

    http: HttpClient
    _kept: dict[str, Reply] = field(default_factory=dict)

    def fetch(self, asked: Asked) -> Reply:
        """Raise HttpError if there is no answer, as for a private address."""
        if asked.kind not in _REUSED:
            return self._follow(asked)
        if not (reply := self._kept.get(asked.url)):
            reply = self._follow(asked)
            kept_bytes = sum(len(each.body) for each in self._kept.copy().values())
            if reply.ok and kept_bytes < _MAX_REUSED_BYTES:
                self._kept[asked.url] = reply
        return reply

    def _follow(self, asked: Asked) -> Reply:
        """The browser never sees a redirect, which it would try to follow by itself."""
        address = asked.url
        options = RequestOptions(
            asked.method,
            accept=asked.headers.get("accept", "*/*"),
            headers={k: v for k, v in asked.headers.items() if k not in _OF_THE_CONNECTION},
            body=asked.body,
            is_paced=False,
        )
        for _ in range(MAX_REDIRECTS + 1):
            reply = next(self.http.hops(identity(address) or address, options, address))
            if reply.is_cut and reply.ok:
                raise HttpError(f"it is larger than {PAGE_LIMIT}")
            if not reply.location:
                return reply
            if origin(reply.location) != origin(address):
                options = replace(options, headers={})  # such as the first host's cookies
            if reply.status not in (307, 308):
                options = replace(options, method="GET", body=None)
            address = reply.location_spelling
        raise BadRedirect("it redirects in a loop")


def headers_for_browser(reply: Reply, url: str) -> dict[str, str]:
    """Return the headers of the answer to a request for `url`."""
    headers = {
        name.lower(): value
        for name, value in reply.headers.itermerged()
        if name.lower() not in (*_OF_THE_CONNECTION, "set-cookie", "location")
    }
    if origin(reply.url) == origin(url) and (cookies := reply.headers.getlist("Set-Cookie")):
        headers["set-cookie"] = "\n".join(cookies)
    # Without this header, Playwright adds one that lets any origin read the answer.
    headers.setdefault("access-control-allow-origin", "none")
    return headers
