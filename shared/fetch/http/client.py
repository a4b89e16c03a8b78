"""Polite HTTP for a crawl: throttled by host, bounded in time and size, and safe for threads."""

import re
import socket
import ssl
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache
from string import punctuation
from time import monotonic
from typing import Any
from urllib.parse import quote, urlsplit

import ada_url
import requests
import urllib3
from requests.cookies import RequestsCookieJar

from shared.codes import Code, Reason
from shared.fetch.base import PutOff
from shared.fetch.http.private_addresses import AddressGuard, PrivateAddress, guarded_adapter
from shared.fetch.http.reply import Reply, retry_after
from shared.fetch.http.throttle import TIMEOUT_SECONDS, Throttle
from shared.fetch.http.transport import EXACT_PATH, time_limit
from shared.fetch.login import Login
from shared.records.memory import limit_of
from shared.site.action_addresses import acts_on
from shared.site.settings import Site
from shared.urls import as_sent, identity, origin

USER_AGENT = "sitekb/0.1.0"
MAX_PAGE_BYTES, PAGE_LIMIT = limit_of(16, copies=128)  # several are in flight
MAX_ERROR_BYTES = 64 * 1024
MAX_REDIRECTS = 10
BACK_OFF_SECONDS = (1.0, 2.0)  # before each further try, when a 429 names no time
MAX_PAUSE_SECONDS = 300  # that a site may ask for in a row
MAX_PAUSE_IN_A_WAVE_SECONDS = 10  # a longer one is kept between two steps, where it costs nothing
MAX_CRAWL_DELAY_SECONDS = 120  # any longer, and a page's redirects outlast a Lambda call
CONNECT_SECONDS = 10
BODY_SECONDS = 60
CONNECTIONS_PER_HOST = 32

_CAUSES: tuple[tuple[type[BaseException], str], ...] = (
    (socket.gaierror, "there is no such host"),
    (ConnectionRefusedError, "the connection was refused"),
    (ssl.SSLCertVerificationError, "its TLS certificate is not valid"),
    (TimeoutError, "it did not answer in time"),
    (ssl.SSLError, "it did not answer in HTTPS"),
    (urllib3.exceptions.DecodeError, "its compressed answer is corrupt"),
    (urllib3.exceptions.ProtocolError, "the connection broke off"),
)


class HttpError(Exception):
    """There is no answer. The message is a clause that names the cause."""


class NotListening(HttpError):
    """Nothing at that port speaks the protocol."""


class DeadEnd(HttpError):
    """Trying again would be futile."""


class BadRedirect(DeadEnd):
    """Redirects go round in a loop, or to something that cannot be requested."""


@dataclass(frozen=True)
class RequestOptions:
    method: str = "GET"
    accept: str = "*/*"
    validators: Mapping[str, str] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)  # sitekb's own replace these
    body: bytes | None = None
    max_bytes: int = MAX_PAGE_BYTES  # after decompression
    wants_body: Callable[[Reply], bool] = lambda _: True
    keep_reply: bool = False  # to answer the next request for this address without sending it
    obeys_crawl_delay: bool = True  # robots.txt cannot: it is where the delay comes from
    is_paced: bool = True  # what a page loads in the browser does not wait for a turn


class HttpClient:
    def __init__(self, site: Site, login: Login | None = None) -> None:
        self._site = site
        self.login = login or Login.anonymous(site)
        self._agent = f"{USER_AGENT} {site.user_agent_suffix}".strip()
        self._guard = AddressGuard(urlsplit(seed).hostname or "" for seed in site.seeds)
        # A transport and not a Session, which would send ~/.netrc and read redirects' bodies whole.
        self._adapter = guarded_adapter(self._guard, CONNECTIONS_PER_HOST)
        self._environment = cache(_environment)
        # The step before this one may have asked a moment ago, so the first request waits too.
        self._since = monotonic()
        self._throttles: dict[str, Throttle] = {}
        self._kept_replies: dict[str, Reply] = {}
        self.crawl_delay: Callable[[str], float] = lambda _: 0
        self._must_return: Callable[[], bool] | None = None  # set during a wave

    def without(self, header: str = "") -> "HttpClient":
        """Return a client without one credential, or without any, that shares this one's rate."""
        other = copy(self)
        other.login, other._kept_replies = self.login.without(header), {}
        return other

    @contextmanager
    def in_wave(self, must_return: Callable[[], bool]) -> Iterator[None]:
        """Raise PutOff for a request that cannot be sent soon, where it would sleep or fail."""
        self._must_return = must_return
        try:
            yield
        finally:
            self._must_return = None

    def assume_just_asked(self) -> None:
        """Another process may have made the latest request to any host."""
        self._since = monotonic()
        for throttle in self._throttles.values():
            throttle.last_start = self._since

    def throttle(self, url: str) -> Throttle:
        host = urlsplit(url).netloc.removeprefix("www.")
        return self._throttles.setdefault(host, Throttle(self._since))

    def paused(self, urls: Iterable[str]) -> list[Throttle]:
        """Return the throttles of those of these addresses' hosts that must not be asked now."""
        throttles = set(map(self.throttle, set(map(origin, urls))))
        return [throttle for throttle in throttles if throttle.pause_left]

    def wait_for_turn(self, url: str, gap_seconds: float = 0, *, for_robots: bool = False) -> None:
        """Obey Crawl-delay and Retry-After before a request, whoever is to send it."""
        delay = 0 if for_robots else self.crawl_delay(url)
        if delay > MAX_CRAWL_DELAY_SECONDS:
            raise DeadEnd(too_slow(delay))
        gap, must_return = max(gap_seconds, delay), self._must_return or (lambda: False)
        try:
            self.throttle(url).wait_for_turn(gap, self._max_pause, must_return)
        except PutOff:
            if self._must_return and not for_robots:
                raise
            raise HttpError("the site has asked for a pause") from None

    @property
    def _max_pause(self) -> float:
        return MAX_PAUSE_IN_A_WAVE_SECONDS if self._must_return else MAX_PAUSE_SECONDS

    def get(
        self, url: str, options: RequestOptions, allows: Callable[[str], bool] = lambda _: True
    ) -> Reply:
        """Follow redirects while `allows` agrees, and return the last reply."""
        hops = self.hops(url, options)
        return next(hop for hop in hops if not (hop.location and allows(hop.location_spelling)))

    def hops(self, url: str, options: RequestOptions, spelling: str = "") -> Iterator[Reply]:
        """Yield each reply of a redirect chain. A hop is requested only when it is asked for."""
        # Some sites redirect until their cookie comes back. A login's stay with their origin.
        jars: dict[str, RequestsCookieJar] = defaultdict(RequestsCookieJar)
        address = spelling or url
        for _ in range(MAX_REDIRECTS + 1):
            if acts_on(self._site, address) and origin(as_sent(address)) in self.login.origins:
                raise BadRedirect(f"it leads to {Reason(Code.ACTION)}")
            cookies = jars[origin(url) if self._site.has_login else ""]
            reply = replace(self._request_or_reuse(address, options, cookies), url=url)
            if reply.status not in (301, 302, 303, 307, 308):
                yield reply
                return
            # The server's own spelling is requested: it may insist on what identity() drops.
            address, url = self._redirect_target(address, reply)
            yield replace(reply, location=url, location_spelling=address)
            options = replace(options, validators={})  # they describe the first address only
        raise BadRedirect("it redirects in a loop")

    def _redirect_target(self, address: str, reply: Reply) -> tuple[str, str]:
        for location in reply.headers.getlist("Location")[:1]:
            with suppress(ValueError):
                escaped = quote(location.strip(), safe=punctuation, encoding="latin-1")
                target = ada_url.URL(escaped, base=address)
                target.username = target.password = ""
                if url := identity(target.href, self._site.drop_params):
                    return target.href, url
        raise BadRedirect("it redirects to something that is not a web address")

    def _request_or_reuse(
        self, url: str, options: RequestOptions, cookies: RequestsCookieJar
    ) -> Reply:
        if not options.keep_reply:
            kept = self._kept_replies.pop(url, None)
            lacks_body = kept and kept.ok and not kept.body and options.wants_body(kept)
            return kept if kept and not lacks_body else self._request(url, options, cookies)
        self._kept_replies[url] = self._request(url, options, cookies)
        return self._kept_replies[url]

    def _request(self, url: str, options: RequestOptions, cookies: RequestsCookieJar) -> Reply:
        throttle, back_offs = self.throttle(url), iter(BACK_OFF_SECONDS)
        if not options.is_paced:
            if _asks_to_wait(reply := self._exchange(url, options, cookies, TIMEOUT_SECONDS)):
                throttle.pause(retry_after(reply.headers) or next(back_offs))
            return reply
        while timeout := throttle.timeout():
            self.wait_for_turn(url, 1 / self._site.rate, for_robots=not options.obeys_crawl_delay)
            reply = self._exchange(url, options, cookies, timeout)
            if not _asks_to_wait(reply):
                throttle.record(answered=True)
                return reply
            back_off = next(back_offs, None)
            throttle.pause(retry_after(reply.headers) or back_off or 0)
            is_long = throttle.paused_in_a_row > self._max_pause
            if back_off is None or is_long or throttle.is_struggling:
                throttle.record(answered=False)
                return reply
        raise HttpError("the host has stopped answering")

    def _exchange(
        self, url: str, options: RequestOptions, cookies: RequestsCookieJar, timeout: float
    ) -> Reply:
        try:
            return self._send(url, options, cookies, timeout)
        except PrivateAddress as error:
            raise DeadEnd(str(error)) from None
        except ValueError as error:
            raise DeadEnd("it is not an address that can be requested") from error
        except (OSError, urllib3.exceptions.HTTPError) as error:
            if options.is_paced:
                self.throttle(url).record(answered=False)
            raise _explained(error) from error

    def _send(
        self, url: str, options: RequestOptions, cookies: RequestsCookieJar, timeout: float
    ) -> Reply:
        headers = {"User-Agent": self._agent, "Accept": options.accept, "Accept-Encoding": "gzip"}
        headers[EXACT_PATH] = _path(url)
        headers = {**options.headers, **headers, **options.validators}
        request = requests.Request(options.method, url, headers, data=options.body, cookies=cookies)
        settings = self._environment(origin(url))
        if requests.utils.select_proxy(url, settings["proxies"]):
            with suppress(socket.gaierror):  # a name that only the proxy can look up
                self._guard.resolve(urlsplit(url).hostname or "")
        timeouts = (min(CONNECT_SECONDS, timeout), timeout)
        with (
            time_limit(timeouts[0] + timeout) as deadline,
            self._adapter.send(
                self._with_login(request, url), timeout=timeouts, **settings
            ) as response,
        ):
            cookies.update(response.cookies)
            reply = Reply(url, response.status_code, self._masked(response.raw.headers))
            if reply.ok and not options.wants_body(reply):
                return reply
            limit = options.max_bytes if reply.ok else MAX_ERROR_BYTES
            deadline.set(BODY_SECONDS)
            body = read_body(response, limit)
            return replace(reply, body=self.login.mask(body[:limit]), is_cut=len(body) > limit)

    def _with_login(self, request: requests.Request, url: str) -> requests.PreparedRequest:
        prepared = request.prepare()
        prepared.headers.update(self.login.headers_for(url, prepared.headers.get("Cookie", "")))
        return prepared

    def _masked(self, headers: urllib3.HTTPHeaderDict) -> urllib3.HTTPHeaderDict:
        masked = [(name, self.login.mask_text(value, "latin-1")) for name, value in headers.items()]
        return urllib3.HTTPHeaderDict(masked)


def too_slow(crawl_delay: float) -> str:
    return (
        f"robots.txt asks for {crawl_delay:g} seconds between requests, and sitekb can wait at "
        f"most {MAX_CRAWL_DELAY_SECONDS}"
    )


def _path(url: str) -> str:
    """Return what follows the host in a request, with only that escaped which cannot be sent."""
    path = url.partition("#")[0].removeprefix(re.split(r"(?<![:/])[/?#]", url)[0])
    return quote(path if path.startswith("/") else f"/{path}", safe=punctuation)


def _environment(url: str) -> Mapping[str, Any]:
    """Return the proxy and the certificate authorities that the environment names."""
    return requests.Session().merge_environment_settings(url, {}, True, None, None)


def read_body(response: requests.Response, limit: int) -> bytes:
    """Stop reading once the body is known to be longer than the limit."""
    body = bytearray()
    for chunk in response.iter_content(64 * 1024):
        body += chunk
        if len(body) > limit:
            break
    return bytes(body)


def _asks_to_wait(reply: Reply) -> bool:
    busy = reply.status == 429 or (reply.status == 503 and "Retry-After" in reply.headers)
    return busy and not reply.is_challenge


def _explained(error: BaseException) -> HttpError:
    """Name the failure that lies under the HTTP libraries' wrappers."""
    if isinstance(error, requests.exceptions.ProxyError):
        return HttpError("the proxy did not connect to it")
    chain = [error]
    while inner := chain[-1].__cause__ or chain[-1].__context__:
        chain.append(inner)
    for kind, cause in _CAUSES:
        if any(isinstance(each, kind) for each in chain):
            is_not_listening = kind in (ConnectionRefusedError, ssl.SSLError)
            return NotListening(cause) if is_not_listening else HttpError(cause)
    return HttpError("the connection failed")
