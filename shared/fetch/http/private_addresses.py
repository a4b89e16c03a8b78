"""Connections that a public site cannot steer to a private address."""

import socket
import threading
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from urllib3.connection import HTTPConnection
from urllib3.exceptions import NewConnectionError
from urllib3.util.connection import create_connection

from shared.fetch.http.transport import Transport

MAX_ADDRESSES_TRIED = 3

_NAT64 = ip_network("64:ff9b::/96")


class PrivateAddress(Exception):
    """Not an OSError, so that the HTTP libraries let it through as it is."""


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(inner))
        if address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast


class AddressGuard:
    """Admits public addresses, and the private ones that the user named by giving a seed there."""

    def __init__(self, seed_hosts: Iterable[str]) -> None:
        self._unresolved = set(seed_hosts)
        self._private_hosts: set[str] = set()
        self._trusted: set[str] = set()
        self._lock = threading.Lock()

    def resolve(self, host: str) -> list[str]:
        """Return the addresses of a host that may be connected to, or raise PrivateAddress."""
        self._judge_seeds()
        found = _look_up(host)
        if host in self._private_hosts:  # a load balancer's addresses change during a run
            self._trust(found)
        if admitted := [each for each in found if is_public(each) or each in self._trusted]:
            return admitted
        raise PrivateAddress(f"{host} is at a private address ({found[0]})")

    def _judge_seeds(self) -> None:
        # Only a seed's first answer counts, so a public seed cannot turn private later.
        with self._lock:
            while self._unresolved:
                with suppress(OSError, UnicodeError):
                    found = _look_up(host := self._unresolved.pop())
                    if not any(map(is_public, found)):
                        self._private_hosts.add(host)
                        self._trust(found)

    def _trust(self, addresses: list[str]) -> None:
        # No site lives on a link-local address, but cloud credentials do.
        self._trusted.update(each for each in addresses if not ip_address(each).is_link_local)


def _look_up(host: str) -> list[str]:
    answers = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(answer[4][0]) for answer in answers))


class _Connection(HTTPConnection):
    guard: AddressGuard

    def _new_conn(self) -> socket.socket:
        """Connect to the very address that was checked: a second look-up could answer another."""
        try:
            *others, last = self.guard.resolve(self.host)[:MAX_ADDRESSES_TRIED]
            for address in others:
                with suppress(OSError):
                    return self._connect_to(address)
            return self._connect_to(last)
        except OSError as error:
            raise NewConnectionError(self, str(error)) from error

    def _connect_to(self, address: str) -> socket.socket:
        return create_connection((address, self.port), self.timeout, None, self.socket_options)


def guarded_adapter(guard: AddressGuard, connections: int) -> Transport:
    """Return a transport whose own connections all go through the guard."""
    return Transport(type("Guarded", (_Connection,), {"guard": guard}), connections=connections)
