import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shared.site.settings import SITE_NAME
from shared.urls import default_site_name, identity, slug

pieces = [*"/?&=#%.!@: \\ü入aB1", "%2e", "%2E%2e", "%41", "%2f", "%25", "utm_x=", "//", "..", "\t"]
urls = st.lists(st.sampled_from(pieces)).map(lambda parts: "https://example.com/" + "".join(parts))


@pytest.mark.parametrize(
    ("given_url", "expected"),
    [
        ("HTTPS://Example.COM:443", "https://example.com/"),
        ("https://u:p@example.com/a/../b#top", "https://example.com/b"),
        ("https://example.com/über", "https://example.com/%C3%BCber"),
        ("https://example.com/%7e%c3%bc%2f", "https://example.com/~%C3%BC%2F"),
        ("https://example.com/?b=2&gclid=x&a=9&a=1", "https://example.com/?a=9&a=1&b=2"),
        ("https://example.com/#/route", "https://example.com/#/route"),
        ("mailto:a@example.com", None),
        ("/relative", None),
        ("https://example.com/" + "x" * 9000, None),
    ],
)
def test_identity(given_url, expected):
    assert identity(given_url) == expected


@given(urls | st.text())
def test_identity_is_idempotent_and_gives_short_ascii_names(url):
    if once := identity(url):
        assert identity(once) == once
        assert re.fullmatch(r"[a-z0-9][a-z0-9-]{0,47}", slug(once))
        assert re.fullmatch(SITE_NAME, default_site_name(once))


def test_sites_are_named_by_host_and_path_and_never_share_a_name():
    assert default_site_name("https://www.example.com/docs/index.html") == "example.com_docs"
    paths = ["", "docs", "blog", "a/b", "a-b", "a_b", "A/b", "x" * 60, "x" * 61, "?v=1"]
    assert len({default_site_name(f"https://example.com/{path}") for path in paths}) == len(paths)
