"""Names resolve through a table here, and no connection is ever opened."""

import socket

import pytest

from shared.fetch.base import Target
from shared.fetch.direct import fetch_page
from shared.fetch.http import private_addresses
from shared.fetch.http.client import HttpClient
from shared.site.settings import Site

PUBLIC = "93.184.216.34"


class Network:
    def __init__(self):
        self.names = {"example.com": [PUBLIC]}
        self.dialled = []

    def getaddrinfo(self, host, *_, **__):
        if host not in self.names:
            raise socket.gaierror
        return [(0, 0, 0, "", (address, 0)) for address in self.names[host]]

    def create_connection(self, address, *_):
        self.dialled.append(address[0])
        raise ConnectionRefusedError


@pytest.fixture(autouse=True)
def network(monkeypatch):
    network = Network()
    monkeypatch.setattr(socket, "getaddrinfo", network.getaddrinfo)
    monkeypatch.setattr(private_addresses, "create_connection", network.create_connection)
    return network


@pytest.fixture
def fetch():
    web = HttpClient(Site(name="s", seeds=("https://example.com/",), rate=1000))
    return lambda url: fetch_page(web, lambda _: None, Target(url))


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.0.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1"),
        *("224.0.0.1", "::1", "fd00::1", "fe80::1", "fec0::1", "::ffff:10.0.0.1", "::10.0.0.1"),
        *("64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_a_public_site_never_leads_to_a_private_address(network, fetch, scheme, address):
    network.names["a.example.com"] = [address]
    row = fetch(f"{scheme}://a.example.com/")
    assert (row["error_code"], network.dialled) == ("bad_input", [])
    assert "private address" in row["error"]


def test_only_the_checked_public_address_is_dialled(network, fetch):
    network.names["example.com"] = ["10.0.0.1", PUBLIC]
    assert fetch("https://example.com/")["error"] == "the connection was refused"
    assert network.dialled == [PUBLIC]


def test_a_public_seed_cannot_turn_private(network, fetch):
    fetch("https://example.com/")
    network.names["example.com"] = ["10.0.0.1"]
    assert fetch("https://example.com/")["error_code"] == "bad_input"
    assert network.dialled == [PUBLIC]


def test_a_private_seed_opens_its_own_address_and_no_other(network, fetch):
    network.names = {"example.com": ["10.0.0.1"], "a.example.com": ["10.0.0.2"]}
    fetch("https://example.com/")
    fetch("https://a.example.com/")
    assert network.dialled == ["10.0.0.1"]


def test_a_private_seed_is_followed_to_a_new_address_unless_that_is_link_local(network, fetch):
    for address in ("10.0.0.1", "10.0.1.7", "169.254.0.1"):
        network.names["example.com"] = [address]
        fetch("https://example.com/")
    assert network.dialled == ["10.0.0.1", "10.0.1.7"]


def test_a_link_local_seed_is_refused(network, fetch):
    network.names["example.com"] = ["169.254.0.1"]
    assert (fetch("https://example.com/")["error_code"], network.dialled) == ("bad_input", [])


def test_a_proxy_is_not_asked_for_a_private_address(network, fetch, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.invalid:3128")
    network.names["a.example.com"] = ["10.0.0.1"]
    assert fetch("https://a.example.com/")["error_code"] == "bad_input"
    assert fetch("https://example.com/")["error"] == "the proxy did not connect to it"


def test_an_unknown_host_is_named_as_such(fetch):
    assert fetch("https://typo.example.com/")["error"] == "there is no such host"
