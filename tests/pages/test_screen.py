import pytest

from shared.pages.model import Page
from tests.pages.cleaning import draft, page

NAV = "<nav><a href=/>Home</a> <a href=/shop/>Shop</a></nav>"
MENU = "* [Home](/)\n* [Shop](shop/)\n\n"
SCRIPT = "<script src=/app.js></script>"


@pytest.mark.parametrize(
    ("code", "html"),
    [
        ("challenge", "<title>Just a moment...</title><noscript>Enable JavaScript and cookies"),
        ("challenge", "<title>Pricing</title><p>Just a moment… enable JavaScript and cookies"),
        ("challenge", "<h1>example.com</h1><h2>Verify you are human</h2><p>Ray ID: 8a1"),
        ("challenge", "<title>Un instant…</title><p>Activez JavaScript et les cookies."),
        ("challenge", "<title>example.com</title><script>window._cf_chl_opt={}</script>"),
        ("challenge", "<h1>Access Denied</h1>You don't have permission to access this server."),
        ("login", f"{NAV}<h1>Sign in</h1><form>Email <input type=password></form>"),
        ("login", "<title>Anmelden | Acme</title><p>Bitte melden Sie sich an, um fortzufahren."),
        ("login", "<h1>ログイン</h1><p>メール<p>パスワード"),
        ("error_page", f"{NAV}<main><h1>Page not found</h1></main>"),
        ("error_page", f"{NAV}<p>Page not found"),
        ("error_page", "<h1>Oops! Page not found</h1><p>We looked under every single rug."),
        ("error_page", "<h1>404</h1><p>The page you are looking for has been moved or deleted."),
        ("error_page", "<h1>Not Found</h1><p>The requested URL was not found on this server."),
        (
            "error_page",
            "<title>Seite nicht gefunden – Acme</title><p>Hier gibt es nichts zu sehen.",
        ),
        ("error_page", "<h1>Página no encontrada</h1>"),
        ("error_page", "<h1>Страница не найдена</h1>"),
        ("error_page", "<h1>404 页面不存在</h1>"),
        ("error_page", "<h1>ページが見つかりません</h1>"),
        ("error_page", "<h1>502 Bad Gateway</h1><hr>nginx"),
        ("error_page", "<h1>Maintenance</h1><p>We are upgrading and will be back at noon."),
        ("error_page", "<h1>We'll be back soon!</h1><p>Our engineers are moving the shop."),
        ("error_page", "<h1>Wartungsarbeiten</h1><p>Wir sind bald wieder für Sie da."),
        ("shell", f"<title>App</title><div id=root></div>{SCRIPT}"),
        ("shell", f"{NAV}<div id=app></div><footer>© 2026 Acme</footer>{SCRIPT}"),
        ("shell", f"{NAV}<div id=view>Loading…</div>{SCRIPT}"),
        (
            "shell",
            f"{NAV}<noscript>You need to enable JavaScript to run this app.</noscript>{SCRIPT}",
        ),
    ],
)
def test_a_stand_in_is_rejected_with_its_links(code, html):
    assert draft(html).code == code


@pytest.mark.parametrize(
    ("code", "markdown"),
    [
        ("challenge", "Just a moment... Enable JavaScript and cookies to continue. " * 9),
        ("login", f"{MENU}# Log in\n\nEmail\n\nPassword\n\n© 2026 Acme. All rights reserved."),
        ("error_page", f"{MENU}# 404 Not Found\n\n© 2026 Acme. All rights reserved."),
        ("shell", f"{MENU}You need to enable JavaScript to run this app."),
    ],
)
def test_a_stand_in_is_rejected_without_html(code, markdown):
    assert draft(markdown=markdown).code == code


@pytest.mark.parametrize(
    "html",
    [
        "<h1>Contact</h1><p>+1 555 0100",
        "<header><input type=password></header><h1>Contact</h1><p>+1 555 0100",
        f"<div id=root><h1>Contact</h1><a href=tel:5550100>555 0100</a></div>{SCRIPT}",
        '<h1>Why bots see "Just a moment"</h1><p>It says "enable JavaScript and cookies".',
        "<h1>404 Not Found</h1><p>The API answers with this status when an id is unknown.",
        "<h1>Page not found</h1><p>Set the template:</p><pre>not_found = 404.html</pre>",
        '<h1>Fixing "page not found"</h1><p>Sorry to say, the page you requested needs a route.',
        "<h1>Log in</h1><p>Enter your email and password, then choose a workspace.",
        "<h1>Log in</h1><ul><li><a href=sso>Single sign-on</a><li><a href=mfa>Two factors</a></ul>",
        "<h1>Maintenance</h1><ul><li>Oil the chain<li>Check the brakes</ul>",
        "<h1>Page 404</h1><p>of the atlas",
        "<h1>Plugin</h1><p>This plugin requires JavaScript.",
        "<h1>Cookies</h1><p>We use butter in our cookies.",
        "<h1>Just a moment</h1><p>"
        + "A story about waiting, to enable JavaScript and cookies. " * 30,
    ],
)
def test_a_real_page_stays_however_short_and_whatever_it_quotes(html):
    assert isinstance(page(html), Page)


def test_an_address_that_names_the_status_may_be_about_it():
    html = "<h1>404 Not Found</h1><p>The requested URL does not match a route."
    assert isinstance(page(html, url="https://example.com/status/404"), Page)
    assert page(html, url="https://example.com/shop/shop/").code == "error_page"
