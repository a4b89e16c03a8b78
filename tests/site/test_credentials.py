"""A credential in the settings, a request and an answer, and the links that it must not follow."""

import html
import json
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote, quote_plus

import pytest

from shared.clean.extract import extract
from shared.errors import SettingsError
from shared.fetch.login import Login
from shared.fetch.secret_values import SecretValues
from shared.records.record import Record
from shared.runtime.local import read_config
from shared.site.action_addresses import is_action
from shared.site.scope import Scope
from shared.site.settings import Site

SEED = "https://example.com/"
BEARER = {"Authorization": "Bearer ${TOKEN}"}
SITE = Site(name="s", seeds=[SEED], headers=BEARER)


def read(tmp_path, lines):
    (path := tmp_path / "sites.toml").write_text(f"[sites.s]\n{lines}\n")
    return read_config(path).sites["s"]


def login(site=SITE, **values):
    return Login.of(site, SecretValues(lambda: values))


@pytest.mark.parametrize(
    "lines",
    [
        'headers = { Authorization = "Bearer hunter2" }',
        'headers = { cookie = "id=hunter2" }',
        'headers = { X-Api-Key = "hunter2" }',
        'headers = { X-Shop = "Bearer hunter2" }',
        'headers = { X-Shop = "hunter2a8f3k2m9x7q1" }',
        'headers = { Cookie = "a=${A}; b=hunter2a8f3k2m9x7q1" }',
        'headers = { Authorization = "Bearer $hunter2" }',
        'headers = { Authorization = "${A} ${hunter2" }',
        'headers = { Authorization = ["hunter2"] }',
        'headers = { X-Note = "a\\nhunter2: b" }',
        'headers = { "Authorization: hunter2" = "" }',
        'headers = { Host = "hunter2" }',
        'headers = "Authorization: Bearer hunter2"',
        'headers = ["Authorization: Bearer hunter2"]',
        'basic_auth = "ann:hunter2"',
        'basic_auth = "${USER}:hunter2"',
        'basic_auth = "ann:hunter2${PIN}"',
        'basic_auth = ["ann", "hunter2"]',
        'basic_auth = "hunter2:${A}"\nheaders = { authorization = "${B}" }',
        'password = "hunter2"',
        'seeds = [{ url = "https://example.com", password = "hunter2" }]',
        'scope = { Authorization = "hunter2" }',
        'seeds = "https://ann:hunter2@example.com/"',
        'seeds = "https://ann:hunter2/x@example.com/"',
        'seeds = "ann:hunter2#x@example.com"',
        'seeds = "https://example.org/, https://ann:hunter2@example.com/"',
    ],
)
def test_a_mistake_in_the_settings_is_refused_without_its_value(tmp_path, lines):
    with pytest.raises(SettingsError, match=r"sites\.s") as error:
        read(tmp_path, lines)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("lines", "has_login"),
    [
        ('headers = { Accept-Language = "de", Accept = "application/vnd.api.v3+json" }', False),
        ('headers = { Cookie = "logged_in_0123456789abcdef0123=${A}; theme=dark" }', True),
        ('basic_auth = "reader:${A}"', True),
        ('basic_auth = "${PAIR}"', True),
        ('seeds = ["https://example.com:8443/@ann", "https://example.org/a?b=c:d@e"]', False),
    ],
)
def test_references_and_ordinary_headers_are_accepted(tmp_path, lines, has_login):
    assert read(tmp_path, lines).has_login is has_login


@pytest.mark.parametrize("fetcher", ["crawl-api", "unlocker", "crawlbase"])
def test_a_paid_fetcher_is_a_mistake(tmp_path, fetcher):
    with pytest.raises(SettingsError, match=r"sites\.s\.fetcher: .* has a login"):
        read(tmp_path, f'basic_auth = "a:${{B}}"\nfetcher = "{fetcher}"')


@pytest.mark.parametrize("value", ["", " ", "hunter2\r\nX-Other: 1", "hunter2\0", "hunter2…"])
def test_an_unusable_value_is_named_and_not_shown(value):
    with pytest.raises(SettingsError, match="set TOKEN in the environment") as error:
        login(TOKEN=value)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    "url",
    [
        "http://example.com/",
        "https://www.example.com/",
        "https://docs.example.com/",
        "https://example.com:8443/",
        "https://example.com.evil.test/",
        "https://example.com@evil.test/",
    ],
)
def test_headers_go_only_to_a_seeds_origin(url):
    sent = login(TOKEN="t-123456\n")
    assert sent.headers_for("https://EXAMPLE.com:443/a") == {"Authorization": "Bearer t-123456"}
    assert sent.headers_for(url) == {}
    assert "t-123456" not in repr(sent)


@pytest.mark.parametrize(
    "escape",
    [
        str,
        quote,
        quote_plus,
        html.escape,
        json.dumps,
        lambda text: quote(quote(text, safe="")).lower(),
        lambda text: text.replace("/", "\\/"),
        lambda text: b64encode(f"ann:{text}".encode()).decode(),
    ],
)
def test_an_echo_is_masked_however_it_is_escaped(escape):
    site = Site(name="s", seeds=[SEED], basic_auth="ann:${PASSWORD}")
    masked = login(site, PASSWORD=(password := "pä55 w/&'<rd")).mask_text(escape(password))
    assert masked.strip('"=') == "REDACTED"


@pytest.mark.parametrize("encode", [b64encode, urlsafe_b64encode])
@pytest.mark.parametrize("before", ["", "a", "ab"])
def test_an_echo_inside_base64_is_masked(encode, before):
    token = "t0k~en?a8f>3k2m9"
    masked = login(TOKEN=token).mask_text(quote(encode(f"{before}{token}".encode())))
    start, _, end = masked.replace("%3D", "").partition("REDACTED")
    assert len(start + end) <= 4


def test_a_part_of_a_value_is_masked_but_no_plain_word():
    site = Site(name="s", seeds=[SEED], headers={"Cookie": "${JAR}"}, basic_auth="${USER}:${WORD}")
    sent = login(site, JAR="theme=purple; sid=a8f3k2m9", USER="reader", WORD="password")
    text = "A purple reader forgot the password: a8f3k2m9, reader:password"
    assert sent.mask_text(text) == "A purple reader forgot the password: REDACTED, REDACTED"


ACTIONS = """logout Logout.aspx users/sign_out account/log-off/ abmelden
    d%C3%A9connexion cerrar-sesion
    wp-login.php?action=logout ucp.php?mode=logout ?logout index.php?route=account/logout #/logout
    wiki/Special:UserLogout logout;jsessionid=1 logout/a8f3 posts/7/delete delete/7 unsubscribe?u=7
    orders/7/approve delete-user?id=7 deleteUser.php?userId=7 settings/delete-account cart/clear
    page?action=delete page?delete=7 page?_wpnonce=a8f3 shop?add-to-cart=7
    j_spring_security_logout auth-logout logout.jsf"""
PAGES = """help/how-to-log-out docs/delete-a-user docs/delete-a-user?lang=de help/delete-account
    hc/articles/7-delete docs/7/delete-a-user docs/admin/delete-users docs/logout-settings watch?v=7
    docs/enable blog/2024/archive issues/7 wiki?action=view help/logging-out docs/reset catalogo"""


def test_an_action_is_told_from_an_article():
    assert [path for path in ACTIONS.split() if not is_action(SEED + path)] == []
    assert [path for path in PAGES.split() if is_action(SEED + path)] == []


def test_only_a_login_keeps_an_action_out_of_scope_and_a_seed_brings_it_in():
    url = f"{SEED}cli/logout"
    assert Scope(SITE).refusal(url).code == Scope(SITE, [url]).refusal(url).code == "action"
    assert not Scope(Site(name="s", seeds=[SEED])).refusal(url)
    assert not Scope(Site(name="s", seeds=[SEED, url], headers=BEARER)).refusal(url)


def test_a_link_that_says_that_it_acts_is_not_followed():
    links = """<a href=/a>Log out (ann)</a> <a href=/a>»</a> <a href=/b title="Se déconnecter"></a>
        <a href=/c rel=logout>Bye</a> <a href=/d data-method=post>Go</a>
        <a href=/e>Delete this post</a>
        <a href=/f><img alt=Abmelden></a> <a href=/post data-turbo-method=delete>Delete</a>
        <a href=/post>A post</a> <a href=/how-to-log-out>Log out</a>
        <a href=/users>Delete a user</a> <a href=/g><i class="fa fa-sign-out"></i></a>
        <a href=/help/signing-out>Sign out</a> <a href=/articles/7>Delete my account</a>
        <a href=/help/bye>Sign out</a> <a href=/blog class=blog-outline></a>"""
    page = Record(requested=SEED, served=SEED, html=f"<h1>Home</h1><p>Welcome home.</p>{links}")
    pages = ("post", "how-to-log-out", "users", "help/signing-out", "articles/7", "blog")
    assert extract(page, SITE).links == tuple(SEED + path for path in pages)
    text = Record(requested=SEED, served=SEED, markdown="# Home\n\n[Sign out](/a) or [read](/b).")
    assert extract(text, SITE).links == (f"{SEED}b",)
