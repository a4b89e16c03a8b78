"""Connections that end at a deadline, and that send an address exactly as it is spelled."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from requests.adapters import HTTPAdapter
from urllib3 import PoolManager
from urllib3.connection import HTTPConnection

from shared.urls import origin

# requests and urllib3 both quote an address anew, so its path travels past them in this header,
# which is never sent. Neither library logs that path, nor puts it in an error.
EXACT_PATH = "X-Exact-Path"


class Deadline:
    """Hangs up when time is over. A socket's timeout starts anew with each byte that comes."""

    def __init__(self) -> None:
        self.has_passed = False
        self._socket: socket.socket | None = None
        self._timer: threading.Timer | None = None
        self._lock = threading.Lock()

    def set(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(seconds, self._hang_up)
        self._timer.daemon = True
        self._timer.start()

    def watch(self, connected: socket.socket) -> None:
        with self._lock:
            if self._socket:
                self._socket.close()
            # A copy, because TLS takes the original's descriptor away.
            self._socket = socket.socket(fileno=socket.dup(connected.fileno()))
        if self.has_passed:
            self._hang_up()

    def close(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            if self._socket:
                self._socket.close()

    def _hang_up(self) -> None:
        with self._lock, suppress(OSError):  # the request has just ended
            self.has_passed = True
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)


_deadline: ContextVar[Deadline] = ContextVar("deadline")


@contextmanager
def time_limit(seconds: float) -> Iterator[Deadline]:
    """Raise TimeoutError unless a request through a Transport, with its body, ends in time."""
    deadline = Deadline()
    token = _deadline.set(deadline)
    deadline.set(seconds)
    try:
        yield deadline
    finally:
        deadline.close()
        _deadline.reset(token)
        if deadline.has_passed:
            raise TimeoutError from None


class _Connection(HTTPConnection):
    _exact_path = ""

    def _new_conn(self) -> socket.socket:
        connected = super()._new_conn()
        _deadline.get().watch(connected)
        return connected

    def request(  # type: ignore[override]
        self, method: str, url: str, *, headers: Any, **options: Any
    ) -> None:
        if self.sock:
            _deadline.get().watch(self.sock)
        headers = dict(headers)
        self._exact_path = headers.pop(EXACT_PATH, "")
        super().request(method, url, headers=headers, **options)

    def putrequest(self, method: str, url: str, *flags: bool, **named_flags: bool) -> None:
        if path := self._exact_path:
            url = path if url.startswith("/") else origin(url) + path  # a proxy gets it whole
        super().putrequest(method, url, *flags, **named_flags)


class Transport(HTTPAdapter):
    """Use it within `time_limit`. `direct` is mixed into the connections that use no proxy."""

    def __init__(self, *direct: type, connections: int = 10) -> None:
        super().__init__(pool_maxsize=connections)
        self._lock = threading.Lock()
        _mix_in(self.poolmanager, *direct)

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        with self._lock:
            if proxy not in self.proxy_manager:
                _mix_in(super().proxy_manager_for(proxy, **options))
            return self.proxy_manager[proxy]


def _mix_in(manager: PoolManager, *bases: type) -> None:
    def extended(pool: Any) -> Any:
        own = [] if pool.ConnectionCls is HTTPConnection else [pool.ConnectionCls]
        connection = type("Connection", (_Connection, *bases, *own), {})
        return type("Pool", (pool,), {"ConnectionCls": connection})

    pools = manager.pool_classes_by_scheme
    manager.pool_classes_by_scheme = {scheme: extended(pool) for scheme, pool in pools.items()}
