"""`sitekb init companies.csv`."""

from pathlib import Path

import pytest

from shared.errors import SettingsError
from shared.runtime.local import read_config
from shared.site.overlaps import overlapping
from shared.site.scope import Scope
from shared.site.settings import Site
from sitekb.companies.sites import sites_of
from sitekb.companies.table import Company, read_companies

CLEAN = (
    'name,url,use_js\n"Müller, Söhne",https://a.example,true\nSocket.io,https://b.example,false\n'
)
A, B = "Müller, Söhne", "Socket.io"


def read(tmp_path, text):
    (path := tmp_path / "companies.csv").write_bytes(text.encode() if type(text) is str else text)
    return read_companies(path)


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN.encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n\r\n,,\r\n"),
        f"Rivals 2027\n\n{CLEAN}",
        f"sep=;\nFirma;Webseite;JS nötig\n{A};a.example;x\n{B};b.example;\n",
        f"Needs JavaScript?\tWEBSITE\tCompany Name\nYes\ta.example\t{A}\nno\tb.example\t{B}",
        f"{A}; a.example; 1\n{B}; b.example",
        f"7|{A}|a.example|TRUE\n8|{B}|b.example|FALSE",
        "Contact name;Company;Active;LinkedIn URL;Website;use_js\n"
        f"Al;{A};no;c.example/1;a.example;y\n"
        f"Bo;{B};yes;c.example/2;b.example;",
    ],
)
def test_a_list_is_read_however_it_was_saved(tmp_path, text):
    companies, notes = read(tmp_path, text)
    found = [(each.name, each.address, each.needs_javascript) for each in companies]
    assert (found, notes) == (
        [(A, "https://a.example/", True), (B, "https://b.example/", False)],
        [],
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "has no web address"),
        ("name,url\nAcme,soon", "has no web address"),
        ("name,url,js\nAcme,a.example,maybe", "line 2: say yes or no"),
        ('A,a.example\n"B,b.example\nC,c.example', "line 2: a quotation mark"),
        (b"PK\x03\x04", "save its sheet as CSV"),
        pytest.param(b"a" * 2**21, "larger than", id="large"),
        pytest.param("a.example\n" * 5001, "5,000 companies", id="long"),
    ],
)
def test_a_list_that_cannot_be_read_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(SettingsError, match=cause):
        read(tmp_path, text)


def scope_of(address):
    [site], _ = sites_of([Company(1, "Acme", address, False)], None)
    return Scope(site)


@pytest.mark.parametrize("given", ["", "en/", "about", "index.html", "?ref=list"])
def test_only_a_companys_pages_about_itself_are_in_scope(given):
    wanted = "", "de", "about-us/", "pt-br/careers", "company/team", "Partners.html", "our-story"
    others = "pricing", "blog/team", "teamwork", "integrations/stripe", "jobs?page=2", "about.pdf"
    scope = scope_of(f"https://acme.example/{given}")
    inside = [path for path in wanted + others if not scope.refusal(f"https://acme.example/{path}")]
    assert inside == list(wanted)


def test_a_company_on_a_shared_host_gets_only_its_folder():
    scope = scope_of("https://host.example/view/acme")
    assert not scope.refusal("https://host.example/view/acme/team")
    assert scope.refusal("https://host.example/team")


@pytest.mark.parametrize(
    ("fetcher", "fetchers"), [("crawlbase", ["crawlbase"] * 2), ("direct", [None, "direct"])]
)
def test_init_writes_settings_that_load(sitekb, fetcher, fetchers):
    rows = (
        '"A ""B"" \\ C\'s\x7f]",a.example\nNowhere,\n,b.example\nAgain,http://www.a.example/en,yes'
    )
    Path("list.CSV").write_text(rows)
    assert "already exists" in sitekb("init", "list.CSV")[1]["error"]

    status, result = sitekb("init", "list.CSV", "--fetcher", fetcher, "--config", "new.toml")
    sites = read_config(Path("new.toml")).sites.values()
    assert [(s.name, s.company, s.render, s.graph) for s in sites] == [
        ("a.example", 'A "B" \\ C\'s ]', True, True),
        ("b.example", None, False, True),
    ]
    assert (status, [site.fetcher for site in sites]) == (0, fetchers)
    assert [note[:14] for note in result["notes"][:2]] == ["Line 2 is left", "Line 4 repeats"]


def test_only_sites_on_related_hosts_are_compared(monkeypatch):
    sites = {f"s{n}": Site(name="s", seeds=[f"s{n}.example"]) for n in range(50)}
    sites["blog"] = Site(name="s", seeds=["blog.a.example"])
    sites["all"] = Site(name="s", seeds=["www.a.example"], scope="subdomains")
    assert list(overlapping(sites)) == [("blog", "all")]
    monkeypatch.setattr(Scope, "overlaps", lambda *_: True)
    assert list(overlapping(sites)) == [("blog", "all")]
