import pytest

from shared.discover.shapes import Look, look_of, shape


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
        ("/catalogue/hat_7/reviews/add/", "/catalogue/*/*/add"),
        ("/wiki/Talk:Otter", "/wiki/Talk:*"),
        ("/shop/?size=1&colour=red&size=2", "/*?colour=*&size=*"),
    ],
)
def test_an_address_keeps_only_what_tells_its_kind(path, expected):
    assert shape(f"https://example.com{path}") == f"example.com{expected}"


@pytest.mark.parametrize(
    ("path", "look"),
    [
        ("/docs/editing/", Look.PLAIN),
        ("/search/results/otters", Look.PLAIN),
        ("/wiki/Help:Contents", Look.PLAIN),
        ("/viewtopic.php?f=2&t=7", Look.PICKS_A_PAGE),
        ("/index.php?route=product/product&product_id=7", Look.PICKS_A_PAGE),
        ("/index.php?title=Edit", Look.PICKS_A_PAGE),
        ("/index.php?action=article&id=7", Look.PICKS_A_PAGE),
        ("/view?report_id=7", Look.PICKS_A_PAGE),
        ("/blog?offset=20&limit=10", Look.PICKS_A_PAGE),
        ("/shop?colour=red", Look.QUERY),
        ("/blog?limit=10", Look.VIEW),
        ("/index.php?action=view&id=7", Look.PICKS_A_PAGE),
        ("/wiki.php?do=media&id=otter", Look.VIEW),
        ("/node/7/edit", Look.VIEW),
        ("/wiki/Special:Log/Otter", Look.VIEW),
        ("/index.php?route=account/login", Look.VIEW),
        ("/shop?page=2&selected_facets=red", Look.VIEW),
        ("/members?redirect_to=/", Look.VIEW),
    ],
)
def test_what_an_address_suggests(path, look):
    assert look_of(f"https://example.com{path}") is look
