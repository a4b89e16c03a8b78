import pytest

from shared.discover.shapes import shape


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/", "/"),
        ("/about/", "/*"),
        ("/tag/otters/", "/tag/*"),
        ("/2024/05/a-post/?replytocom=7", "/N/N/*?replytocom=*"),
        ("/category/river-life/page/2/", "/category/*/page/N"),
        ("/t/why-otters/123", "/t/*/N"),
        ("/en-us/docs/api/client.html", "/en-us/docs/*/*"),
        ("/index.php?title=Otter&action=edit", "/index.php?action=edit&title=*"),
        ("/shop/?size=1&colour=red&size=2", "/*?colour=*&size=*"),
    ],
)
def test_an_address_keeps_only_what_tells_its_kind(path, expected):
    assert shape(f"https://example.com{path}") == f"example.com{expected}"
