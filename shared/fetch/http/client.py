"""Polite HTTP for a crawl: throttled by host, bounded in time and size, and safe for threads."""

import socket
import ssl
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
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

from shared.fetch.http.private_addresses import (
    AddressGuard,
    PrivateAddress,
    guarded_adapter,
    time_limit,
)
from shared.fetch.http.reply import Reply, retry_after
from shared.fetch.http.throttle import Throttle
from shared.site.settings import Site
from shared.urls import identity, origin

USER_AGENT = "sitekb/0.1.0"
MAX_PAGE_BYTES = 16 * 2**20
MAX_ERROR_BYTES = 64 * 1024
MAX_REDIRECTS = 10
BACK_OFF_SECONDS = (1.0, 2.0)  # before each further try, when a 429 names no time
CONNECT_SECONDS = 10
BODY_SECONDS = 60
CONNECTIONS_PER_HOST = 32

_CAUSES: tuple[tuple[type[BaseException], str], ...] = (
    (socket.gaierror, "there is no such host"),
    (ConnectionRefusedError, "the connection was refused"),
    (ssl.SSLCertVerificationError, "its TLS certificate is not valid"),
    (ssl.SSLError, "it did not answer in HTTPS"),
    (TimeoutError, "it did not answer in time"),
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
    """Redirects go round in a loop, or to something that is not a web address."""


@dataclass(frozen=True)
class RequestOptions:
    method: str = "GET"
    accept: str = "*/*"
    validators: Mapping[str, str] = field(default_factory=dict)
    max_bytes: int = MAX_PAGE_BYTES  # after decompression
    max_wait_seconds: float = 60  # in all, when the server asks for it
    wants_body: Callable[[Reply], bool] = lambda _: True
    keep_reply: bool = False  # to answer the next request for this address without sending it
    obeys_crawl_delay: bool = True  # robots.txt cannot: it is where the delay comes from


class HttpClient:
    def __init__(self, site: Site) -> None:
        self._site = site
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

    def get(
        self, url: str, options: RequestOptions, allows: Callable[[str], bool] = lambda _: True
    ) -> Reply:
        """Follow redirects while `allows` agrees, and return the last reply."""
        hops = self.hops(url, options)
        return next(reply for reply in hops if not (reply.location and allows(reply.location)))

    def hops(self, url: str, options: RequestOptions) -> Iterator[Reply]:
        """Yield each reply of a redirect chain. A hop is requested only when it is asked for."""
        cookies = RequestsCookieJar()  # some sites redirect until their cookie comes back
        address = url
        for _ in range(MAX_REDIRECTS + 1):
            reply = replace(self._request_or_reuse(address, options, cookies), url=url)
            if reply.status not in (301, 302, 303, 307, 308):
                yield reply
                return
            # The server's own spelling is requested: it may insist on what identity() drops.
            address, url = self._redirect_target(address, reply)
            yield replace(reply, location=url)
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
            return self._kept_replies.pop(url, None) or self._request(url, options, cookies)
        self._kept_replies[url] = self._request(url, options, cookies)
        return self._kept_replies[url]

    def _request(self, url: str, options: RequestOptions, cookies: RequestsCookieJar) -> Reply:
        host = urlsplit(url).netloc.removeprefix("www.")
        throttle = self._throttles.setdefault(host, Throttle(self._since))
        gap = max(1 / self._site.rate, self.crawl_delay(url) if options.obeys_crawl_delay else 0)
        back_offs, waited = iter(BACK_OFF_SECONDS), 0.0
        while timeout := throttle.wait_for_turn(gap):
            try:
                reply = self._send(url, options, cookies, timeout)
            except PrivateAddress as error:
                raise DeadEnd(str(error)) from None
            except ValueError as error:
                raise DeadEnd("it is not an address that can be requested") from error
            except (OSError, urllib3.exceptions.HTTPError) as error:
                throttle.record(answered=False)
                raise _explained(error) from error
            if not _asks_to_wait(reply):
                throttle.record(answered=True)
                return reply
            back_off = next(back_offs, None)
            wait = retry_after(reply.headers) or back_off or 0
            waited += wait
            if wait <= options.max_wait_seconds:
                throttle.pause(wait)
            if back_off is None or waited > options.max_wait_seconds or throttle.is_struggling:
                throttle.record(answered=False)
                return reply
        raise HttpError("the host has stopped answering")

    def _send(
        self, url: str, options: RequestOptions, cookies: RequestsCookieJar, timeout: float
    ) -> Reply:
        headers = {"User-Agent": self._agent, "Accept": options.accept, "Accept-Encoding": "gzip"}
        request = requests.Request(
            options.method, url, {**headers, **options.validators}, cookies=cookies
        )
        settings = self._environment(origin(url))
        if requests.utils.select_proxy(url, settings["proxies"]):
            with suppress(socket.gaierror):  # a name that only the proxy can look up
                self._guard.resolve(urlsplit(url).hostname or "")
        timeouts = (min(CONNECT_SECONDS, timeout), timeout)
        with self._adapter.send(request.prepare(), timeout=timeouts, **settings) as response:
            cookies.update(response.cookies)
            reply = Reply(url, response.status_code, response.raw.headers)
            if reply.ok and not options.wants_body(reply):
                return reply
            limit = options.max_bytes if reply.ok else MAX_ERROR_BYTES
            with time_limit(BODY_SECONDS, response.raw.shutdown):
                body = read_body(response, limit)
            return replace(reply, body=body[:limit], is_cut=len(body) > limit)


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
