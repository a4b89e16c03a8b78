"""A list of links to routes, such as `/#/guide`, is no table of contents."""

import pytest

from shared.clean.toc import without_toc

APP = "https://example.com/"


@pytest.mark.parametrize(
    ("page", "start", "is_cut"),
    [
        ("", "#", True),
        ("", "#/?id=", True),
        ("", "#/", False),
        ("", "#!/", False),
        ("#/guide", "#/guide?id=", True),
        ("#/guide", "#/guide#", True),
        ("#/guide", "#/guide/", False),
    ],
)
def test_only_links_into_the_page_itself_are_cut(page, start, is_cut):
    lines = [f"- [{name}]({APP}{start}{name})" for name in ("one", "two", "three")]

    assert without_toc(lines, APP + page, set())[0] == ([""] * 3 if is_cut else lines)
