"""Deadlines, and addresses that are sent as they are spelled."""

import socket
import threading
from contextlib import contextmanager, suppress
from io import BytesIO
from socketserver import BaseRequestHandler

import pytest

from shared.fetch.base import Target
from shared.fetch.brightdata import snapshots, unlocker
from shared.fetch.brightdata.client import BrightData, Unavailable
from shared.fetch.direct import fetch_page
from shared.fetch.http import throttle
from shared.fetch.http.client import HttpClient
from shared.site.settings import Site
from shared.urls import identity
from tests.standins.brightdata import BrightDataStandIn
from tests.standins.server import LoopbackServer
from tests.standins.website import Website, redirect

IN_HEADERS, IN_BODY = b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.1 200 OK\r\n\r\n"
IN_TLS = b"\x16\x03\x03\x40\x00"  # a handshake record of 16 KB begins
SPELLINGS = ["/index.php?threads/pump.7/&page=2", "/?cat=caf%e9", "/%7Ea%2e?b[]=1|2&c=100%&d={x}"]


@contextmanager
def trickling(start):
    class Handler(BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.recv(65536)
                self.request.sendall(start)
                while not threading.Event().wait(0.01):
                    self.request.sendall(b" ")

    server = LoopbackServer(Handler)
    server.start()
    yield server.url
    server.stop()


def client(url):
    return HttpClient(Site(name="s", seeds=(url,), rate=1000))


@pytest.mark.parametrize("start", [IN_HEADERS, IN_BODY])
def test_every_call_to_bright_data_ends_at_its_deadline(start, monkeypatch):
    monkeypatch.setattr(snapshots, "_DOWNLOAD_SECONDS", 0.1)
    monkeypatch.setattr(unlocker, "_TIMEOUT_SECONDS", 0.1)
    with trickling(start) as url:
        api = BrightData("dummy", url)
        with pytest.raises(Unavailable, match="Timeout"):
            api.send("GET", "/datasets/v3/snapshots", seconds=0.1)
        with pytest.raises(Unavailable, match="Timeout"):
            snapshots.download(api, "sd_1", None, BytesIO())
        with pytest.raises(unlocker.PageFailed, match="Timeout"):
            unlocker.unlock(api, "zone", url)


@pytest.mark.parametrize(("start", "is_proxy"), [(IN_TLS, False), (IN_HEADERS, True)])
def test_a_handshake_or_a_proxy_that_trickles_is_given_up(start, is_proxy, monkeypatch):
    monkeypatch.setattr(throttle, "TIMEOUT_SECONDS", 0.1)
    with trickling(start) as url:
        if is_proxy:
            monkeypatch.setenv("HTTPS_PROXY", url)
        url = url.replace("http:", "https:") + "/"
        assert fetch_page(client(url), None, Target(url))["error"] == "it did not answer in time"


def test_a_deadline_leaves_a_kept_connection_usable():
    with BrightDataStandIn() as vendor:
        api, connect, connections = BrightData(vendor.token, vendor.url), socket.socket.connect, []
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(socket.socket, "connect", lambda *a: connections.append(connect(*a)))
            api.check_token()
            api.check_token()
    assert len(connections) == 1


@pytest.mark.parametrize("is_proxy", [False, True])
@pytest.mark.parametrize("path", SPELLINGS)
def test_an_address_is_sent_as_spelled_and_recorded_by_its_identity(path, is_proxy, monkeypatch):
    with Website() as web:
        if is_proxy:
            monkeypatch.setenv("HTTP_PROXY", web.url)
        web.fallback = lambda request: f"Sent: {request.headers}"
        url = identity(web.url + path)
        row = fetch_page(client(web.url), None, Target(url, spelling=web.url + path))
    assert web.requests == [web.url + path if is_proxy else path]
    assert (row["input"]["url"], row["final_url"]) == (url, url)
    assert "Path" not in row["page_html"]


def test_a_redirect_is_judged_as_it_would_be_sent():
    with Website({"/a": redirect(SPELLINGS[0])}) as web:
        asked = []
        fetch_page(client(web.url), lambda *both: asked.append(both), Target(f"{web.url}/a"))
    assert asked == [(identity(web.url + SPELLINGS[0]), web.url + SPELLINGS[0])]
    assert web.requests == ["/a", SPELLINGS[0]]


def test_web_unlocker_gets_the_spelling():
    with Website({SPELLINGS[0]: "Pump"}) as web, BrightDataStandIn() as vendor:
        target = Target(identity(web.url + SPELLINGS[0]), spelling=web.url + SPELLINGS[0])
        api = BrightData(vendor.token, vendor.url, unlocker_zone="unlocker")
        row = unlocker.unlock_page(api, client(web.url), target, render=False, country=None)
    assert (row["input"]["url"], row["page_html"]) == (target.url, "Pump")
