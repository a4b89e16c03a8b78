"""The HTTP client for Bright Data: one request at a time, and what each refusal means."""

import threading
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import requests

from shared.errors import SettingsError
from shared.fetch.base import NotBilled
from shared.fetch.http.reply import retry_after
from shared.fetch.http.transport import Transport, time_limit
from shared.urls import identity

DEFAULT_API_URL = "https://api.brightdata.com"
DATASET_ID = "gd_m6gjtfmeh43we6cqc"  # the Crawl API, the same for every account

# Bright Data blocks an address, until its support lifts the block, at 25 in this time.
THROTTLE_WINDOW_SECONDS = 300
NO_SUCH_CALL = (404, 405)  # from a server that cannot list snapshots or count parts
_CONNECT_SECONDS = 10


class BrightDataError(NotBilled):
    """Bright Data refused, and asking again would not help."""


class Unavailable(BrightDataError):
    """A transient failure. The request may or may not have been carried out."""

    def __init__(self, message: str, wait_seconds: float = 0) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds  # from Retry-After


class Throttled(Unavailable):
    """A 429: the request was not carried out."""


class BrightData:
    """Safe to share between threads. It never sleeps and never repeats a request."""

    def __init__(
        self, token: str, api_url: str = "", *, unlocker_zone: str = "", serp_zone: str = ""
    ) -> None:
        self._token = token.strip().removeprefix("Bearer ").strip()
        if not all("!" <= character <= "~" for character in self._token):
            raise SettingsError(
                "The Bright Data token holds a space or another stray character; copy it again."
            )
        self.api_url = api_url.strip().rstrip("/") or DEFAULT_API_URL
        if identity(self.api_url) is None:
            raise SettingsError(f"BRIGHTDATA_API_URL is not an http(s) address: {api_url!r}.")
        self.unlocker_zone = unlocker_zone.strip()
        self.serp_zone = serp_zone.strip()
        self._local = threading.local()
        self._throttles: deque[tuple[float, float]] = deque(maxlen=100)

    def check_token(self) -> None:
        """Raise BrightDataError unless the token opens the Crawl API. This costs nothing."""
        query = {"dataset_id": DATASET_ID, "limit": 1}
        reply = self.send("GET", "/datasets/v3/snapshots", query=query)
        if reply.status_code in NO_SUCH_CALL:  # a crawl can do without the list
            raise Unavailable(self._message(reply, "lists no snapshots", "a crawl tests the token"))
        self.json(reply, list)

    def send(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        body: Any = None,
        seconds: float = 60,
    ) -> requests.Response:
        """Make one request, and read its whole answer."""
        with self.stream(method, path, query=query, body=body, seconds=seconds) as reply:
            _ = reply.content
        return reply

    @contextmanager
    def stream(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        body: Any = None,
        seconds: float,
    ) -> Iterator[requests.Response]:
        """Make one request, which has `seconds` from connecting to the last byte of its body.

        Raise for the answers that mean the same on every path, and for a network failure.
        """
        try:
            with (
                time_limit(seconds),
                self._session().request(
                    method,
                    self.api_url + path,
                    params=query,
                    json=body,
                    stream=True,
                    timeout=(_CONNECT_SECONDS, seconds),
                    allow_redirects=False,
                ) as reply,
            ):
                if not is_from_unlocker(reply):
                    self._check(reply)
                yield reply
        except (requests.RequestException, TimeoutError) as error:
            # Not chained: the original holds the request, and so the token.
            raise Unavailable(
                f"Bright Data did not answer at {self.api_url} ({type(error).__name__}); "
                "check the network and try again."
            ) from None

    def json(self, reply: requests.Response, kind: type) -> Any:
        """Return the body of a successful reply, which must be a JSON value of this kind."""
        if reply.status_code >= 300:
            raise self.refusal(reply)
        try:
            value = reply.json()
        except ValueError:
            value = None
        if not isinstance(value, kind):
            raise Unavailable(
                f"Bright Data's answer makes no sense ({self.quote(reply.text) or 'it is empty'}); "
                "check the token and BRIGHTDATA_API_URL."
            )
        return value

    def refusal(self, reply: requests.Response) -> BrightDataError:
        advice = "check the account in its control panel"
        return BrightDataError(self._message(reply, "refused the request", advice))

    def quote(self, text: object) -> str:
        """Make Bright Data's words fit for a message: one short line, without the token."""
        words = str(text).replace(self._token, "[token]")[:1000].split()
        return "".join(filter(str.isprintable, " ".join(words)))[:200]

    def recent_throttles(self) -> list[tuple[float, float]]:
        """Return when each 429 that still counts arrived (monotonic), and its Retry-After."""
        since = time.monotonic() - THROTTLE_WINDOW_SECONDS
        return [throttle for throttle in self._throttles.copy() if throttle[0] > since]

    def _check(self, reply: requests.Response) -> None:
        status = reply.status_code
        if status == 401:
            advice = "put a current API token in BRIGHTDATA_TOKEN or the stack's secret"
            raise BrightDataError(self._message(reply, "refused the token", advice))
        if status in (402, 403, 407):
            advice = "check its balance and the token's permissions"
            raise BrightDataError(self._message(reply, "refused the account", advice))
        if status == 429:
            self._throttles.append((time.monotonic(), wait := retry_after(reply.headers)))
            raise Throttled(self._message(reply, "is limiting this account"), wait)
        if status == 408 or status >= 500:
            raise Unavailable(self._message(reply, "is failing"), retry_after(reply.headers))

    def _message(self, reply: requests.Response, what: str, advice: str = "run again later") -> str:
        said = f"HTTP {reply.status_code} {self.quote(reply.text)}".strip()
        return f"Bright Data {what} ({said}); {advice}."

    def _session(self) -> requests.Session:
        if (session := getattr(self._local, "session", None)) is None:
            session = self._local.session = requests.Session()
            session.auth = self._authorize  # a plain header would lose to ~/.netrc
            for scheme in ("http://", "https://"):
                session.mount(scheme, Transport())
        return session

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def is_from_unlocker(reply: requests.Response) -> bool:
    """Did the request get past the API to Web Unlocker, whose headers then tell the outcome?"""
    outcomes = ("x-brd-status-code", "x-brd-error", "x-brd-error-code", "x-brd-err-code")
    return reply.status_code != 429 and any(name in reply.headers for name in outcomes)
