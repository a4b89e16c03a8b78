import pytest

from shared.errors import SettingsError
from shared.site.seeds import may_adopt, parse_seed

E = "https://example.com"


@pytest.mark.parametrize(
    ("typed", "seed"),
    [
        ("example.com", f"{E}/"),
        (' "HTTPS://Example.COM/Docs" \n', f"{E}/Docs"),
        ("<example.com/docs/index.html#top>", f"{E}/docs/index.html"),
        ("//example.com/my docs/", f"{E}/my%20docs/"),
        ("example.com/@team/?utm_source=x", f"{E}/@team/"),
        ("https://example.com/@team", f"{E}/@team"),
        ("example.com:8443", f"{E}:8443/"),
        ("bücher.de", "https://xn--bcher-kva.de/"),
        ("localhost:8000/docs", "http://localhost:8000/docs"),
        ("127.0.0.1:8000", "http://127.0.0.1:8000/"),
        ("[::1]:8000", "http://[::1]:8000/"),
    ],
)
def test_seeds_as_people_type_them(typed, seed):
    assert parse_seed(typed) == seed


@pytest.mark.parametrize(
    "typed",
    [
        *("", "not an address", "./site", "/docs/", "https://", "https//example.com"),
        *("ftp://example.com", "file:///a", "mailto:a@example.com", "*.example.com"),
        *("example.com:99999", "https://a.org/, https://b.org/", "example..com"),
    ],
)
def test_anything_else_is_refused(typed):
    with pytest.raises(SettingsError, match="address"):
        parse_seed(typed)


@pytest.mark.parametrize("typed", ["https://me:hunter2@example.com", "me:hunter2@example.com"])
def test_a_password_is_refused_and_not_repeated(typed):
    with pytest.raises(SettingsError, match="password") as error:
        parse_seed(typed)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("target", "when_permanent", "when_temporary"),
    [
        ("https://www.example.com/docs/", True, True),
        ("https://example.co.uk/docs/", True, True),
        ("https://de.example.com/docs/", True, True),
        ("https://docs.example.com/", True, True),
        (f"{E}/en/docs/error-handling/", True, True),
        (f"{E}/", True, False),
        ("https://other.org/docs/", True, False),
        (f"{E}/users/sign_in", False, False),
        (f"{E}/gate/?next=/docs/", False, False),
        ("https://sso.example.com/docs/", False, False),
        (f"{E}/docs/maintenance.html", False, False),
    ],
)
def test_where_a_seed_may_lead(target, when_permanent, when_temporary):
    assert may_adopt(f"{E}/docs/", target, permanent=True) == when_permanent
    assert may_adopt(f"{E}/docs/", target, permanent=False) == when_temporary


def test_a_site_about_logins_may_move():
    assert may_adopt(f"{E}/sso/", "https://www.example.com/sso/", permanent=False)
