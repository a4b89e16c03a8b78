"""`pages`, `show`, `init`, a run's one-off patterns and its summary."""

import json
import re

import pytest

from shared.runtime.local import read_config
from sitekb.cli import main
from tests.cli.history import BASE, History, failure, gone, page, pages
from tests.standins.website import Website, flat, html

NOINDEX = html("Private", head='<meta name="robots" content="noindex">')


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    corpus = History(tmp_path_factory.mktemp("seeing"))
    corpus.ingest(pages(), days_ago=1)
    records = pages(
        otters=failure("otters", error="timed\nout \x1b[2J"),
        copy=page("eels") | {"url": f"{BASE}/fish/eels"},
        toads=page("toads") | {"input": {"url": f"{BASE}/frogs"}},
        mink=gone("mink"),
        private={"url": f"{BASE}/private", "page_html": NOINDEX},
        feed=failure("feed", "not_a_page", "RSS"),
        app={"url": f"{BASE}/app", "page_html": '<div id="root"></div><script src="a"></script>'},
    )
    delivery = corpus.data.parent / "crawl.jsonl"
    delivery.write_text("\n".join(map(json.dumps, records)))
    corpus.summary = corpus.cli("ingest", delivery, "--site", "river").out
    return corpus


def listed(corpus, *options):
    rows = corpus.cli("pages", "--json", *options).json
    return {row["url"].removeprefix(BASE): row for row in rows}


def test_the_summary_tells_left_out_from_failed(corpus):
    assert "Left out  1 duplicate, 1 noindex, 1 with nothing to store, 1 gone\n" in corpus.summary
    assert "Failed    1 not fetched, 1 unusable: `sitekb pages river --fate" in corpus.summary
    assert set(listed(corpus, "river", "--fate", "failed")) == {"/otters", "/app"}


def test_every_address_is_listed_with_its_fate(corpus):
    rows = listed(corpus)
    left_out = {path for path, row in rows.items() if row["fate"] == "left-out"}
    assert left_out == {"/fish/eels", "/frogs", "/mink", "/private", "/feed"}
    assert [(rows[p]["stored"], rows[p]["title"]) for p in ("/eels", "/otters", "/mink")] == [
        (True, "Eels"),
        (True, "Otters"),
        (False, None),
    ]
    text = corpus.cli("pages").out
    assert len(text.splitlines()) == len(rows) == 14
    assert "\x1b" not in text


def test_filters_combine(corpus):
    assert set(listed(corpus, "--match", "eels", "--outcome", "page")) == {"/eels"}
    assert set(listed(corpus, "--code", "noindex", "--code", "dead_page")) == {"/private", "/mink"}
    assert corpus.cli("pages", "--match", "(").code == 2


def test_a_shape_of_the_summary_selects_its_addresses(corpus):
    top, fish = corpus.cli("pages", "--summary", "--json").json
    assert (top["total"], top["stored"], top["left_out"], top["failed"]) == (13, 7, 4, 2)
    assert set(listed(corpus, "--shape", fish["shape"])) == {"/fish/eels"}


@pytest.mark.parametrize(
    ("typed", "path"),
    [
        ("www.example.com/eels/#a", "eels"),
        (f"{BASE}/fish/eels", "eels"),
        (f"{BASE}/frogs", "toads"),
    ],
)
def test_show_prints_the_document_that_stands_for_an_address(corpus, typed, path):
    shown = corpus.cli("show", typed, "--json").json
    assert shown["url"] == f"{BASE}/{path}"
    stored = (corpus.data / shown["document"]).read_text()
    assert corpus.cli("show", typed).out == shown["text"] == stored


@pytest.mark.parametrize(("path", "why"), [("private", "noindex"), ("nowhere", "no run")])
def test_show_says_why_there_is_no_document(corpus, path, why):
    result = corpus.cli("show", f"{BASE}/{path}")
    assert (result.code, result.out) == (1, "")
    assert why in result.err


def test_init_writes_settings_whose_examples_load_and_never_overwrites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "sites.toml"
    assert main(["init", "companies.csv"]) == 2
    assert main(["init", "example.com/docs/"]) == 0
    assert read_config(path).sites["example.com_docs"].seeds == (f"{BASE}/docs/",)
    path.write_text(edited := re.sub(r"(?m)^# (\w+ = )", r"\1", path.read_text()))
    assert read_config(path).sites["example.com_docs"].exclude == ("/archive/",)
    assert main(["init", "example.org"]) == 2
    assert path.read_text() == edited


@pytest.mark.slow
def test_patterns_last_for_one_run_and_remove_nothing(tmp_path):
    corpus = History(tmp_path)

    def run(*options):
        return corpus.cli("run", "web", "--rate", 1000, "--json", *options)

    with Website(flat(4)) as web:
        assert corpus.cli("init", web.url, "--site", "web", "--config", corpus.config).code == 0
        assert run("--include", "/p[012]", "--exclude", "/p2").json["added"] == 3
        assert run().json["added"] == 2
        before = corpus.files()
        refused = run("--exclude", "/p2")
        assert (refused.code, corpus.files()) == (2, before)
        assert f"{web.url}/p2" in refused.err
        assert run("--exclude", "/p2", "--dry-run").json["removed"] == 1
        corpus.config.write_text(corpus.config.read_text() + "include = ['/p']\n")
        assert run("--include", "/").code == 2
        assert corpus.cli("run", "--exclude", "/p2").code == 2
