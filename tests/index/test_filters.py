"""Metadata by path, and the values that filters take."""

import json
from pathlib import Path

import pytest

from shared.corpus.manifest import load_manifest
from shared.store.folder import FolderStore
from sitekb.cli import main
from sitekb.filter_values import filters_of
from tests.index.pages import address

SETTINGS = """
[sites.docs]
metadata = { version = "none", tags = ["a", "b"] }
[sites.docs.metadata_by_path]
'/v1/' = { version = 1, old = true }
'/v2/' = { version = 2 }
"""
PAGE = '<html lang="en-GB"><h1>Install</h1><p>Run the installer, and then restart.</p>'


@pytest.fixture
def sitekb(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("sites.toml").write_text(SETTINGS)
    names = ["v1/install", "v2/install", "v2/setup", "latest/install"]
    Path("a.json").write_text(json.dumps([{"url": address(n), "page_html": PAGE} for n in names]))

    def run(*arguments):
        main([*arguments, "--json"])
        return json.loads(capsys.readouterr().out)

    return run


def test_each_version_keeps_its_own_copy_of_an_unchanged_page(sitekb):
    sitekb("ingest", "a.json", "--site", "docs")
    for version, name in [("1", "v1/install"), ("2", "v2/setup"), ("none", "latest/install")]:
        hits = sitekb("search", "installer", "--where", f"version={version}")
        assert [hit["source_url"] for hit in hits] == [address(name)]

    filters = filters_of(load_manifest(FolderStore(Path("sitekb-data")), "docs"))
    assert (filters.site, filters.pages) == ("docs", 3)
    assert filters.values == {
        "section": {"v1": 1, "v2": 1, "latest": 1},
        "language": {"en": 3},
        "version": {"1": 1, "2": 1, "none": 1},
        "tags": {"a": 3, "b": 3},
        "old": {"true": 1},
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("'*.html' = { a = 1 }", "is a glob"),
        ("'/x/' = { site = 'x' }", "sitekb's own attributes"),
        ("'/x/' = 'one'", "must be a table"),
        (f"'/x/' = {{ a = '{'a' * 200}' }}\n'/y/' = {{ b = '{'b' * 200}' }}", "has room for 300"),
    ],
)
def test_a_mistake_in_a_rule_is_named(sitekb, line, cause):
    Path("sites.toml").write_text(SETTINGS + line)
    assert cause in sitekb("ingest", "a.json", "--site", "docs")["error"]
