"""One site with a login, linked files and a section that only a browser can build."""

import gzip
from pathlib import Path

import pytest

from sitekb.cli import main
from tests.cli.result import Result
from tests.standins.files import docx, pdf
from tests.standins.website import Reply, Website, html

pytestmark = pytest.mark.slow

TOKEN = "t-a8f3k2m9x7"
APP = """<body><div id="root"></div><script type="module">
await fetch("/api/logout").catch(() => {});
await fetch("OTHER/count", {mode: "no-cors"});
const answer = await fetch("/api/gauges");
const text = answer.ok ? await answer.text() : "This gauge is for members only. ".repeat(5);
root.innerHTML = `<h1>Gauges</h1><p>${text}</p><a href="#/bye">Log out</a>`;
</script>"""
GAUGES = f"The upper gauge reads turbidity every hour, for the holder of {TOKEN}. " * 3
ANSWERS = {
    "otters sleep": "/",
    "refund": "/help/billing",
    "torque": "/files/manual.pdf#page=1",
    "warranty": "/files/terms.docx",
    "turbidity": "/app/",
}


def private(reply):
    return lambda r: reply if r.headers["Authorization"] == f"Bearer {TOKEN}" else Reply("", 401)


def documents():
    files = Path("sitekb-data/docs").rglob("*.md*")
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}


@pytest.fixture
def sitekb(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("RIVER_TOKEN", TOKEN)
    return lambda *argv: Result(main([*argv, "--json"]), *capsys.readouterr())


@pytest.fixture
def other():
    with Website() as website:
        website.credentials = set()
        website.fallback = lambda r: website.credentials.add(r.headers["Authorization"]) or ""
        yield website


@pytest.fixture
def site(sitekb, web, other):
    files = ["/files/manual.pdf", "/files/terms.docx"]
    web.pages = {
        "/": html("River", "Otters sleep afloat.", links=["/help/billing", "/app/", "/logout"]),
        "/help/billing": private(html("Billing", "A refund takes ten days.", links=files)),
        "/files/manual.pdf": private(Reply(pdf("Tighten each bolt to a torque of nine units."))),
        "/files/terms.docx": private(Reply(docx("The warranty lasts for two floods."))),
        "/app/": APP.replace("OTHER", other.url),
        "/api/gauges": private(GAUGES),
    }
    table = f'[sites.river]\nseeds = ["{web.url}/"]\nrate = 1000\n'
    Path("sites.toml").write_text(table + 'headers = { Authorization = "Bearer ${RIVER_TOKEN}" }')
    return web


def test_it_is_crawled_whole_searched_and_crawled_again_with_no_write(sitekb, site, other):
    first = sitekb("run", "river").json
    assert (first["status"], first["documents"]) == ("ok", len(ANSWERS))
    for question, path in ANSWERS.items():
        assert sitekb("search", question).json[0]["source_url"] == site.url + path

    before = documents()
    second = sitekb("run", "river").json
    assert (second["status"], second["sync"], documents()) == ("ok", "not needed", before)

    assert other.credentials == {None}
    assert not [path for path in site.requests if "logout" in path]
    for path in filter(Path.is_file, Path().rglob("*")):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        assert TOKEN.encode() not in data, path


def test_a_login_that_only_a_page_s_script_needs_is_seen_to_expire(sitekb, site, monkeypatch):
    del site.pages["/help/billing"]
    assert sitekb("run", "river").json["documents"] == 2
    before = documents()
    monkeypatch.setenv("RIVER_TOKEN", "an-old-one")
    assert sitekb("run", "river").json["error"].startswith("The login has expired")
    assert documents() == before
