import subprocess
import sys

import pytest

from shared.site.extensions import non_page_reason
from shared.site.patterns import check_pattern
from shared.site.scope import Scope
from shared.site.settings import Site

E = "https://example.com"


def scope(*seeds, **settings):
    return Scope(Site(name="s", seeds=seeds, **settings))


@pytest.mark.parametrize("seed", ["/docs", "/docs/", "/docs/index.html", "/docs/intro.php?a=1"])
def test_every_spelling_of_a_seed_means_its_folder(seed):
    docs = scope(E + seed)
    for inside in (f"{E}/docs", f"{E}/docs/", f"{E}/docs/a/b", "http://www.example.com/docs/a"):
        assert docs.refusal(inside) is None
    assert str(docs.refusal(f"{E}/docs-old")) == "outside the site's path (/docs/)"
    assert "hosts" in str(docs.refusal(f"{E}:8443/docs/"))


def test_a_version_is_not_a_file_name():
    assert scope(f"{E}/v1.2").refusal(f"{E}/v1.2/a") is None
    assert scope(f"{E}/v1.2").refusal(f"{E}/v1.3/a")


@pytest.mark.parametrize(
    ("kind", "url", "admitted", "near"),
    [
        ("path", f"{E}/blog", False, True),
        ("host", f"{E}/blog", True, True),
        ("host", "https://api.example.com/", False, False),
        ("subdomains", "https://a.b.example.com/x", True, True),
        ("subdomains", "https://notexample.com/", False, False),
        ("subdomains", "https://example.com.other.org/", False, False),
    ],
)
def test_kinds_of_scope(kind, url, admitted, near):
    site = scope("https://www.example.com/docs/", scope=kind)
    assert (site.refusal(url) is None, site.is_near(url)) == (admitted, near)


def test_exclusion_wins_and_a_seed_needs_no_inclusion():
    site = scope(f"{E}/docs", include=("/api/",), exclude=("über", r"\?print"))
    assert site.refusal(f"{E}/docs/") is None
    assert site.refusal(f"{E}/docs/api/a") is None
    assert str(site.refusal(f"{E}/docs/guide")) == "not included by any pattern"
    assert str(site.refusal(f"{E}/docs/api/%C3%BCber")) == "excluded by the pattern 'über'"
    assert site.refusal(f"{E}/docs/api/a?print=1")


def test_without_seeds_only_patterns_apply():
    site = scope(exclude=("/old/",))
    assert site.refusal("https://any.org/a") is None
    assert site.refusal("https://any.org/old/a")
    assert site.section("https://any.org/guide/a") == "guide"


def test_a_pattern_that_would_backtrack_for_ever_ends():
    assert scope(E, exclude=("(a+)+$",)).refusal(f"{E}/{'a' * 5000}!") is None


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("*.pdf", r"try '\.pdf$'"),
        ("/blog/**", "try '/blog/'"),
        ("(a", "not a regular expression"),
        ("/(?!en)", "look-around"),
        ("", "empty"),
    ],
)
def test_a_wrong_pattern_is_explained(pattern, message):
    with pytest.raises(ValueError, match=r"pattern|expression") as error:
        check_pattern(pattern)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("path", "section"),
    [
        ("/docs", "home"),
        ("/docs/a.html", "home"),
        ("/docs/guide/", "guide"),
        ("/docs/guide/a/b", "guide"),
        ("/docs/%C3%BCber/a", "über"),
        ("/docs/%20/a", "home"),
        ("/blog/a", "blog"),
        ("/docs/2024/05/17/a/", "home"),
        ("/docs/2024/talks/a", "talks"),
        ("/docs/3000/a", "3000"),
    ],
)
def test_section_is_the_first_folder_below_the_seed(path, section):
    assert scope(f"{E}/docs/", f"{E}/docs/guide/start.html").section(E + path) == section


@pytest.mark.parametrize(
    ("outer", "overlaps"),
    [
        (scope(f"{E}/"), True),
        (scope("http://www.example.com/docs/index.html"), True),
        (scope(f"{E}/blog/", scope="host"), True),
        (scope(f"{E}/", exclude=("/docs/",)), False),
        (scope(f"{E}/docs-old/"), False),
        (scope(f"{E}/", include=("/docs/p",)), True),
        (scope(f"{E}/", include=(r"^https://example\.com/(blog|docs)/v\d+/.*",)), True),
        (scope(f"{E}/", include=("/blog/",)), False),
        (scope(f"{E}/", include=("/docs/p",), exclude=("/docs/",)), False),
        (scope(), False),
    ],
)
def test_overlap(outer, overlaps):
    docs = scope(f"{E}/docs")
    assert outer.overlaps(docs) == docs.overlaps(outer) == overlaps


@pytest.mark.parametrize(
    "path", ["/a.PNG", "/a.pdf?v=2", "/a.tar.gz", "/app.js", "/_sources/a.rst.txt", "/wiki/a.pdf"]
)
def test_files_are_not_pages(path):
    assert "not a page" in str(non_page_reason(E + path))


@pytest.mark.parametrize(
    "path",
    ["/", "/pdf", "/v1.2", "/wiki/Node.js", "/docs/next.js/", "/a.json.html", "/view?f=a.pdf"],
)
def test_pages_that_look_like_files_are_pages(path):
    assert non_page_reason(E + path) is None


def test_scope_without_patterns_imports_nothing_slow():
    code = (
        "import sys, shared.site.seeds, shared.fetch.per_page;"
        "print({'requests', 're2', 'boto3'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
