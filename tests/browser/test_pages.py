"""What the browser makes of a page, and what a page can make it do."""

import select
import socket
from datetime import UTC, datetime

import pytest

from shared.corpus.budget import Budget
from shared.fetch.base import Target
from shared.fetch.choosing import check_accounts
from shared.fetch.fetchers import Fetchers
from shared.fetch.http.client import HttpClient
from shared.fetch.login import Login
from shared.fetch.paying import Payer
from shared.fetch.registry import BROWSER, Accounts
from shared.fetch.secret_values import SecretValues
from shared.site.scope import Scope
from shared.site.settings import Site
from tests.standins.memory import MemoryStore
from tests.standins.website import Reply, Website, html, redirect

pytestmark = pytest.mark.slow

TEXT = "Otters hold hands as they sleep, so that the river does not carry them apart. " * 3
SHOW = "const show = (text) => root.innerHTML = `<h1>Otters</h1><p>${text}</p>`;"


def app(script, body=""):
    return f'<body><div id="root"></div>{body}<script type="module">{SHOW}{script}</script>'


def javascript(text):
    return Reply(text, headers={"Content-Type": "text/javascript"})


@pytest.fixture
def fetch(web, chromium):
    site = Site(name="s", seeds=(web.url,), rate=1000, headers={"X-Key": "${KEY}"})
    http = HttpClient(site, Login.of(site, SecretValues(lambda: {"KEY": "k3y-a8f3"})))
    payer = Payer(Budget(MemoryStore(), 0, datetime.now(UTC)), "test")
    accounts = Accounts(browser=lambda: chromium)
    fetcher = BROWSER.build(Fetchers(site, Scope(site), http, accounts, payer, 0))
    yield lambda path, at=web: fetcher.fetch(Target(at.url + path, etag='"shell"'))
    fetcher.close()


def test_text_that_comes_late_and_in_steps_is_waited_for(fetch, web):
    script = """root.innerText = "Loading…";
        await new Promise((done) => setTimeout(done, 1000));
        const cookie = await (await fetch("/moved")).text();
        show(`${cookie} ${await (await fetch("/text")).text()}`);
        host.attachShadow({mode: "open"}).innerHTML = "<p>In the shadow</p>";"""
    body = """<div id="host"></div><img src="/a.png"><a href="#top">Top</a><a href="#/a#b">A</a>
        <style>@font-face {font-family: F; src: url(/a.woff2)} * {font-family: F}</style>"""
    web.pages = {
        "/": Reply(app(script, body), headers={"Set-Cookie": "a=1", "ETag": '"shell"'}),
        "/moved": redirect("/cookie"),
        "/cookie": lambda request: f"Cookie {request.headers['Cookie']}.",
        "/text": TEXT,
    }

    row = fetch("/")
    assert f"Cookie a=1. {TEXT}" in row["page_html"]
    assert '<template shadowrootmode="open"><p>In the shadow' in row["page_html"]
    assert row["routes"] == [f"{web.url}/#/a"]
    assert not {"etag", "may_be_cut"} & row.keys()
    assert not {"/a.png", "/a.woff2"} & set(web.requests)


def test_a_script_s_redirect_obeys_robots_txt(fetch, web):
    web.pages = {
        "/robots.txt": "User-agent: *\nDisallow: /private",
        "/old": app('location.replace("/new")'),
        "/new": html("New", TEXT),
        "/trap": app('location.href = "/private"'),
        "/pushed": app(f'history.pushState(0, "", "/private"); show("{TEXT}")'),
    }

    row = fetch("/old")
    assert (row["input"]["url"], row["final_url"]) == (f"{web.url}/old", f"{web.url}/new")
    assert all("banned by robots.txt" in fetch(path)["error"] for path in ("/trap", "/pushed"))
    assert "/private" not in web.requests


def test_a_failed_request_is_not_taken_for_the_page_s_word(fetch, web):
    web.pages = {
        "/": app('await fetch("/text"); root.innerHTML = "<h1>404 - Not found</h1>"'),
        "/part": app(f'await fetch("/text"); show("{TEXT}")'),
        "/text": Reply("", 503),
    }

    assert fetch("/")["error"] == f"its request for {web.url}/text failed: HTTP 503"
    assert fetch("/part")["may_be_cut"]
    web.pages["/text"] = Reply("", 401)
    assert fetch("/")["error_code"] == "locked"


def test_a_neighbour_gets_no_use_of_the_login_and_its_failure_counts(fetch, web):
    with Website() as neighbour:
        neighbour.pages = {
            "/": app('show(await (await fetch("/bounce")).text())'),
            "/bounce": redirect(f"{web.url}/who"),
            "/text": Reply("", 503),
        }
        not_found = 'root.innerHTML = "<h1>404 - Not found</h1>"'
        web.pages = {
            "/": app(f'await fetch("{neighbour.url}/text").catch(() => 0); {not_found}'),
            "/who": lambda request: f"{TEXT} Logged in: {'X-Key' in request.headers}.",
        }

        assert "Logged in: False." in fetch("/", at=neighbour)["page_html"]
        assert fetch("/")["error"].endswith("failed: HTTP 503")


def test_a_page_that_hangs_or_never_settles_ends_and_harms_no_other(fetch, web, monkeypatch):
    web.pages = {
        "/hangs": app("for (;;);"),
        "/restless": app(f'show("{TEXT}"); setInterval(() => root.append("a"), 10)'),
    }
    with monkeypatch.context() as patch:
        patch.setattr("shared.fetch.browser.chromium.DEADLINE_SECONDS", 1)
        assert "still busy" in fetch("/hangs")["error"]

    monkeypatch.setattr("shared.fetch.browser.tab.SETTLE_SECONDS", 0.3)
    assert fetch("/restless")["may_be_cut"]


@pytest.fixture
def private():
    """A TCP and a UDP port of this test's own, at a loopback address that is no seed's."""
    with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        try:
            tcp.bind(("127.0.0.2", 0))
            udp.bind(("127.0.0.2", 0))
        except OSError:
            pytest.skip("This machine has no loopback address but 127.0.0.1.")
        tcp.listen()
        yield tcp, udp


def test_nothing_reaches_a_private_address(fetch, web, private):
    tcp, udp = (f"127.0.0.2:{each.getsockname()[1]}" for each in private)
    url = f"http://{tcp}/"
    ask = f'await fetch("{url}").catch(() => 0); new WebSocket("ws://{tcp}").onclose = () =>'
    script = f"""
        const ended = (it, event) => new Promise((done) => it.addEventListener(event, done));
        const peer = new RTCPeerConnection({{iceServers: [{{urls: "stun:{udp}"}},
            {{urls: "turn:{tcp}?transport=tcp", username: "a", credential: "b"}}]}});
        peer.createDataChannel("a");
        open("{url}"); open("/away"); navigator.sendBeacon("{url}");
        new SharedWorker("/worker.js", {{type: "module"}});
        const tries = Promise.allSettled([
            peer.setLocalDescription(), fetch("{url}"), fetch("/away"), import("{url}a.js"),
            ended(new WebSocket("ws://{tcp}"), "close"), ended(new EventSource("{url}"), "error"),
            ended(new Worker("/worker.js", {{type: "module"}}), "message"),
            new WebTransport("https://{udp}/").ready,
            navigator.serviceWorker.register("/worker.js", {{type: "module"}}),
        ]);
        const busy = setInterval(() => root.append("a"), 10);
        await tries; clearInterval(busy); show("All were " + "tried.");"""
    body = f"""<iframe src="{url}"></iframe><iframe src="/away"></iframe>
        <object data="{url}"></object><link rel="preconnect" href="{url}">
        <link rel="prefetch" href="{url}">
        <script type="speculationrules">{{"prefetch": [{{"urls": ["{url}", "/away"]}}]}}</script>"""
    web.pages = {
        "/": app(script, body),
        "/away": redirect(url),
        "/worker.js": javascript(f"{ask} postMessage(0)"),
        "/empty": app(f'show(await fetch("{url}"))'),
    }

    assert "All were tried." in fetch("/")["page_html"]
    assert "at a private address" in fetch("/empty")["error"]
    assert select.select(private, [], [], 0)[0] == []


def test_doctor_starts_it(chromium):
    [*_, finding] = check_accounts(Accounts(browser=lambda: chromium), {"the site": BROWSER})
    assert (finding.check, finding.status) == ("browser", "ok")
