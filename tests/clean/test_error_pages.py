import re

import pytest

from shared.clean.boilerplate import clean, learn
from shared.clean.error_pages import PHRASES, detect_after_cleaning, detect_error
from shared.clean.model import Page, Suspicion
from tests.clean.cleaning import TOPICS, about, draft, drafts, page

NAV = "<nav><a href=/>Home</a> <a href=/shop/>Shop</a></nav>"
MENU = "* [Home](/)\n* [Shop](shop/)\n\n"
SCRIPT = "<script src=/app.js></script>"
COLUMNS = "".join(f"\n\n#### Column {n}\n\n* [One](/a{n})\n* [Two](/b{n})" for n in range(6))


@pytest.mark.parametrize(
    ("code", "html"),
    [
        ("challenge", "<title>Just a moment...</title><noscript>Enable JavaScript and cookies"),
        ("challenge", "<title>Pricing</title><p>Just a moment… enable JavaScript and cookies"),
        ("challenge", "<h1>example.com</h1><h2>Verify you are human</h2><p>Ray ID: 8a1"),
        ("challenge", "<title>Un instant…</title><p>Activez JavaScript et les cookies."),
        ("challenge", "<title>example.com</title><script>window._cf_chl_opt={}</script>"),
        ("challenge", "<h1>Access Denied</h1>You don't have permission to access this server."),
        ("challenge", "<h1>Pricing</h1><p>Just a moment… enable JavaScript and cookies"),
        ("challenge", "<h1>a.com</h1><h2>Performing security verification</h2><p>Ray ID: 8a1"),
        ("challenge", "<title>Vercel Security Checkpoint</title><p>We're verifying your browser"),
        ("challenge", "<title>Client Challenge</title>A required part of this site couldn’t load."),
        ("login", "<h1>Session expired</h1><p>Please sign in again.</p><input type=password>"),
        ("login", "<h1>Plans</h1><p>Dieser Inhalt ist passwortgeschützt.<input type=password>"),
        (
            "login",
            "<h1>Plans</h1><p>This content is password protected. Enter your password below.",
        ),
        ("login", f"{NAV}<h1>Sign in</h1><form>Email <input type=password></form>"),
        ("login", "<title>Anmelden | Acme</title><p>Bitte melden Sie sich an, um fortzufahren."),
        ("login", "<h1>ログイン</h1><p>メール<p>パスワード"),
        ("not_found", f"{NAV}<main><h1>Page not found</h1></main>"),
        ("not_found", f"{NAV}<p>Page not found"),
        ("not_found", "<h1>Oops! Page not found</h1><p>We looked under every single rug."),
        ("not_found", "<h1>404</h1><p>The page you are looking for has been moved or deleted."),
        ("not_found", "<h1>Not Found</h1><p>The requested URL was not found on this server."),
        (
            "not_found",
            "<title>Seite nicht gefunden – Acme</title><p>Hier gibt es nichts zu sehen.",
        ),
        ("shell", "<h1>Acme</h1><p>Please enable JavaScript to view this site."),
        ("not_found", "<h1>Página no encontrada</h1>"),
        ("not_found", "<h1>Страница не найдена</h1>"),
        ("not_found", "<h1>404 页面不存在</h1>"),
        ("not_found", "<h1>ページが見つかりません</h1>"),
        ("server_error", "<h1>502 Bad Gateway</h1><hr>nginx"),
        ("maintenance", "<h1>Maintenance</h1><p>We are upgrading and will be back at noon."),
        ("server_error", "<h1>We'll be back soon!</h1><p>Our engineers are moving the shop."),
        ("maintenance", "<h1>Wartungsarbeiten</h1><p>Wir sind bald wieder für Sie da."),
        ("not_found", "<h1>Oops!</h1><p>We can't find the page you're looking for."),
        ("not_found", "<h1>404</h1><p>Nothing to see here."),
        ("not_found", "<h1>Product not found</h1><p>The item you are looking for has gone."),
        ("not_found", "<title>Error</title><pre>Cannot GET /pricing</pre>"),
        ("server_error", "<h1>Service Unavailable</h1>No server is available to handle this."),
        ("server_error", "<h1>403 Forbidden</h1><p>You don't have permission to access this."),
        (
            "server_error",
            "<h1>403 ERROR</h1>We can't connect to the server. Try again later.<pre>ID: 8a1</pre>",
        ),
        ("server_error", "<h1>Briefly unavailable for maintenance. Check back in a minute.</h1>"),
        ("server_error", "<h1>Rate limit exceeded</h1><p>Please try again later."),
        ("server_error", "<h2>Application error: a client-side exception has occurred.</h2>"),
        ("shell", f"<title>App</title><div id=root></div>{SCRIPT}"),
        ("shell", f"{NAV}<div id=app></div><footer>© 2026 Acme</footer>{SCRIPT}"),
        ("shell", f"{NAV}<div id=view>Loading…</div>{SCRIPT}"),
        (
            "shell",
            f"{NAV}<noscript>You need to enable JavaScript to run this app.</noscript>{SCRIPT}",
        ),
    ],
)
def test_an_error_page_is_rejected_with_its_links(code, html):
    assert draft(html).code == code


@pytest.mark.parametrize(
    ("code", "markdown"),
    [
        ("challenge", "Just a moment... Enable JavaScript and cookies to continue. " * 9),
        ("login", f"{MENU}# Log in\n\nEmail\n\nPassword\n\n© 2026 Acme. All rights reserved."),
        ("not_found", f"{MENU}# 404 Not Found\n\n© 2026 Acme. All rights reserved."),
        ("not_found", f"{MENU}# Page not found\n\n[Go home](/){COLUMNS}"),
        ("not_found", f"{MENU}Page not found{COLUMNS}"),
        ("shell", f"{MENU}Lädt…"),
        ("shell", f"{MENU}You need to enable JavaScript to run this app."),
    ],
)
def test_an_error_page_is_rejected_without_html(code, markdown):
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
        "<h1>Sharing</h1><p>If a page is password protected, readers get a form.",
        "<h1>Log in</h1><p>Enter your email and password, then choose a workspace.",
        "<h1>Log in</h1><ul><li><a href=sso>Single sign-on</a><li><a href=mfa>Two factors</a></ul>",
        "<h1>Maintenance</h1><ul><li>Oil the chain<li>Check the brakes</ul>",
        "<h1>Maintenance</h1><p>Descale the kettle. Rinse it, then check back after ten minutes.",
        "<h1>429 Too Many Requests</h1><p>Ten a minute are free. Past that limit, try again later.",
        "<h1>404 Not Found</h1><p>The API returns this when the requested URL names no project.",
        '<h1>Access denied</h1><p>"You don\'t have permission to access this" needs an owner.',
        "<h1>Sign in</h1><p>Open the app. If you use SSO, please sign in with your company.",
        "<h1>Welcome back</h1><p>Please sign in at the front office when you arrive.",
        "<h1>Wartungsvertrag</h1><p>Ihre Anlage ist in vier Stunden wieder erreichbar.",
        "<h1>Office closed</h1><p>We will be back on Monday. Sorry for the inconvenience.",
        "<h1>Blocked crawlers</h1><p>They are told to wait just a moment and to enable JavaScript"
        " and cookies.",
        "<h1>Status codes</h1>" + "<h2>404 Not Found</h2><p><a href=/more>Details</a></p>" * 6,
        f"<div id=app></div><h1>Cookie policy</h1><p>We use cookies to know you.{SCRIPT}",
        "<h1>Log in</h1><ul><li>Your email<li>Your password</ul>",
        "<h1>Page 404</h1><p>of the atlas",
        "<h1>Plugin</h1><p>This plugin requires JavaScript.",
        "<h1>Cookies</h1><p>We use butter in our cookies.",
        "<h1>Just a moment</h1><p>"
        + "A story about waiting, to enable JavaScript and cookies. " * 30,
    ],
)
def test_a_real_page_stays_however_short_and_whatever_it_quotes(html):
    assert isinstance(page(html), Page)


@pytest.mark.parametrize(
    "html",
    [
        "<h1>Page not found</h1><p>Sorry, we couldn't find it. Try a search.",
        "<h1>404 - Not found</h1>",
        "<h1>404</h1><h2>Page not found</h2><p>But if you keep looking, you may get somewhere.",
        "<title>404: This page could not be found</title><h1>404</h1><p>This page has gone away.",
    ],
)
def test_a_sites_own_404_page_is_rejected(html):
    assert page(html, url="https://example.com/404.html").code == "not_found"


@pytest.mark.parametrize(
    ("path", "html"),
    [
        ("/status/404", "<h1>404 Not Found</h1><p>The requested URL does not match a route."),
        ("/http-429.html", "<h1>429 Too Many Requests</h1><p>Wait, then try again later."),
        ("/help/signin/", "<h1>Sign in</h1><p>Please sign in with your staff number."),
        ("/maintenance", "<h1>Scheduled maintenance</h1><p>We are down each Sunday at two."),
    ],
)
def test_an_address_that_says_what_the_headline_says_is_about_it(path, html):
    assert isinstance(page(html, url=f"https://example.com{path}"), Page)
    assert page(html, url="https://example.com/shop/page").code in (
        "not_found",
        "server_error",
        "maintenance",
        "login",
    )


@pytest.mark.parametrize(
    "record",
    [
        {"html": "<h1>Log in</h1><p>Please log in with your email.</p><input type=password>"},
        {"markdown": "# Log in\n\nPlease log in with your email.\n\nEmail\n\nPassword"},
    ],
)
def test_a_login_form_is_one_at_its_own_address_too(record):
    assert draft(**record, url="https://example.com/login").code == "login"


@pytest.mark.parametrize("selector", ["footer", "main"])
def test_a_keep_selector_does_not_shield_an_error_page(selector):
    html = f"<main><h1>Page not found</h1></main><footer>{'We open at nine. ' * 90}</footer>"
    assert draft(html, keep_selectors=[selector]).code == "not_found"


def test_a_page_whose_text_is_all_kept_is_not_taken_for_a_bare_headline():
    html = "<h1>502 Bad Gateway</h1><p class=text>A proxy got no answer from the service."
    assert isinstance(page(html, keep_selectors=[".text"]), Page)


@pytest.mark.parametrize(
    ("doubtful", "html"),
    [
        (True, "<h1>Account suspended</h1><p>Write to your hosting provider."),
        (True, "<h1>Hello again</h1><form><input type=password></form>"),
        (True, "<h1>Hold tight</h1><p>Our hamsters rest, so try again later."),
        (True, "<h1>Maintenance</h1><p>Oil the chain every month."),
        (False, "<h1>Bike maintenance</h1><p>Oil the chain every month."),
        (False, "<header><input type=password></header><h1>Contact</h1><p>+1 555 0100"),
    ],
)
def test_one_clue_on_a_brief_page_leaves_a_doubt(doubtful, html):
    found = draft(html)
    verdict = detect_error(found.title, found.body.split("\n"), found.clues)
    assert isinstance(verdict, Suspicion) if doubtful else verdict is None


def test_an_error_page_shows_once_the_sites_closing_sentence_is_known():
    closing = "Acme makes tools for people who build boats."
    texts = ["# 502 Bad Gateway", *(f"# {topic}\n\n{about(topic)}" for topic in TOPICS)]
    found = drafts([f"{text}\n\n{closing}" for text in texts], "markdown")
    learned = learn(found, None)
    error, *others = [detect_after_cleaning(clean(one, learned), one, learned) for one in found]
    assert error.code == "server_error"
    assert not any(others)


def test_every_phrase_compiles_and_none_matches_empty_text():
    lists = [value for table in (PHRASES, *PHRASES["kinds"].values()) for value in table.values()]
    for phrase in (each for value in lists if isinstance(value, list) for each in value):
        assert not re.search(phrase, ""), phrase
