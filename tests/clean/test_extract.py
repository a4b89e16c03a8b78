import pytest
from pydantic import TypeAdapter

from shared.clean.model import MAX_CUTS, Cut, Draft
from shared.site.settings import Site
from tests.clean.cleaning import TOPICS, about, draft, page, site

TEXT = about("Backups")
ARTICLE = f"<h1>Backups</h1><p>{TEXT}</p>"
LINKS = "".join(f'<li><a href="/{topic}">{topic}</a>' for topic in TOPICS)


@pytest.mark.parametrize(
    "html",
    [
        f"<div>Anything at all</div><main>{ARTICLE}</main><p>More of it",
        f"<header><a href=/>Acme</a></header><nav>{LINKS}</nav>{ARTICLE}<footer>Acme Inc</footer>",
        f'<div class="siteNav"><ul>{LINKS}</ul></div>{ARTICLE}<div id="footer">Acme</div>',
        f'<main>{ARTICLE}<div class="share-box">Share this with a friend</div></main>',
        f'<div class="has-sidebar">{ARTICLE}</div><div class="sidebar">About our company</div>',
        f'{ARTICLE}<div class="footer">© 2026 Acme. {"Small print. " * 40}</div>',
        f"<form>{ARTICLE}<input value=x><script>code()</script><button>Go</button></form>",
        f'{ARTICLE}<h2>On this page</h2><ul><li><a href="#a">A</a><li><a href="page#b">B</a></ul>',
        f"{ARTICLE}<p>Also in: <a hreflang=de href=/de>de</a> <a hreflang=fr href=/fr>fr</a>",
    ],
)
def test_one_page_shows_its_boilerplate(html):
    assert page(html).body == f"# Backups\n\n{TEXT}"


@pytest.mark.parametrize(
    "content",
    [
        '<div class="sidebar"><p>Keep this box.</p></div>',
        '<section id="cookies"><h2>Cookies</h2><p>Keep this section.</p></section>',
        '<aside class="footnote">Keep this footnote.</aside>',
        '<ul class="menu"><li>Keep this soup<li>Bread</ul>',
        '<div class="footer"><pre>Keep this code</pre></div>',
        '<ul class="menu"><li><a href="/one">Keep this section</a></ul>',
        "<p><span aria-hidden=true>Keep this price</span><span class=sr-only>Price</span>",
        "<h2><button>Keep this question</button></h2><div hidden>Answer</div>",
        "<article><footer>Keep this date: 2026-01-05</footer></article>",
        "<p>Choose:<ul><li><a href=#a>Keep this</a><li><a href=#b>B</a><li><a href=#c>C</a>",
    ],
)
def test_a_name_alone_removes_nothing(content):
    assert "Keep this" in page(f"<main>{ARTICLE}{content}</main>").body


@pytest.mark.parametrize("wrapper", ["ul", "nav", "div class=menu", "div class=toc"])
def test_a_landing_page_keeps_its_list_of_links(wrapper):
    body = page(f"<nav><a href=/>Home</a></nav><h1>Guides</h1><{wrapper}>{LINKS}").body
    assert all(f"[{topic}](https://example.com/{topic})" in body for topic in TOPICS)
    assert "Home" not in body


def test_a_byte_order_mark_changes_nothing():
    html = f"<!doctype html><title>Backups</title>{ARTICLE}<p class=A>Keep this<p class=a>Ad"
    assert page("\ufeff" + html, drop_selectors=[".a"]) == page(html, drop_selectors=[".a"])


def test_an_empty_main_is_not_believed():
    assert TEXT in page(f"<main></main><div>{ARTICLE}</div>").body


def test_links_come_from_the_whole_page():
    found = draft(
        '<link rel=next href="?page=2"><link rel=canonical href="/"><link rel=icon href=/i.png>'
        '<nav><a href="../a#x">a</a><a href="/a">a</a><a href="//cdn.example.com/b">b</a></nav>'
        '<main><a href="./c/../d">d</a><a href="e">e</a><a href="#top">top</a>'
        '<a rel="ugc NoFollow" href="/no">no</a><a href="mailto:a@example.com">m</a></main>'
    )
    assert set(found.links) == {
        "https://example.com/docs/page?page=2",
        "https://example.com/a",
        "https://cdn.example.com/b",
        "https://example.com/docs/d",
        "https://example.com/docs/e",
    }
    assert len(found.links) == 5
    assert found.url == "https://example.com/docs/page"


@pytest.mark.parametrize(
    "record",
    [
        {"html": '<frameset><frame src="/a"></frameset>'},
        {"html": '<meta http-equiv=Refresh content="0; url=/a"><p>Redirecting…'},
        {"html": '<nav><a href="/a">A</a></nav><script src=stats.js></script>'},
        {"markdown": "[ ](/a)"},
    ],
)
def test_a_page_of_nothing_but_links_gives_them_and_is_empty(record):
    assert draft(**record).links == ("https://example.com/a",)
    assert page(**record).code == "empty"


def test_a_slow_refresh_is_no_redirect():
    assert TEXT in page(f'<meta http-equiv=refresh content="900; url=/out">{ARTICLE}').body


@pytest.mark.parametrize(
    ("meta", "header", "noindex", "follow"),
    [
        ('name=ROBOTS content="NoIndex, follow"', "", True, True),
        ("name=sitekb content=none", "", True, False),
        ("name=googlebot content=none", "", False, True),
        ('name=robots content="max-image-preview: none"', "", False, True),
        ("", "nofollow", False, False),
        ("", "googlebot: noindex, nofollow", False, True),
        ("", "otherbot: nofollow, SiteKB: noindex", True, True),
        ("", "unavailable_after: 25 Jun 2030 15:00:00 PST, noindex", True, True),
    ],
)
def test_robots_directives_for_this_bot_are_read(meta, header, noindex, follow):
    found = draft(f"<meta {meta}>{ARTICLE}<a href=/a>a</a>", x_robots_tag=header)
    assert (found.noindex, bool(found.links)) == (noindex, follow)


@pytest.mark.parametrize(
    ("record", "title"),
    [
        ({"html": "<title> 入门\n指南\x07 </title><p>x", "title": "Other"}, "入门 指南"),
        ({"html": "<svg><title>Icon</title></svg><h2>Part</h2><h1>Whole</h1>"}, "Whole"),
        ({"markdown": "```\n# comment\n```\n\n# **Real** one"}, "Real one"),
        ({"markdown": "Text", "url": "https://example.com/%C3%BCber/index.html"}, "über"),
        ({"markdown": "Text", "url": "https://example.com/"}, "example.com"),
    ],
)
def test_every_page_gets_a_title(record, title):
    assert page(**record).title == title


def test_selectors_override_the_cleaner():
    html = (
        f'<nav><a href=/>Home</a><p class="hours">Open daily</p></nav><main>{ARTICLE}'
        '<p class="legal">Small print</p></main><footer><p>Call us</p><i>Ad</i></footer>'
    )
    cleaned = page(html, keep_selectors=(".hours", "footer"), drop_selectors=(".legal", "i"))
    assert cleaned.body == f"Open daily\n\n# Backups\n\n{TEXT}\n\nCall us"
    assert Cut("drop selector .legal", "Small print") in cleaned.cuts


def test_what_is_kept_survives_being_repeated():
    texts = [f"<h1>{t}</h1><p>{about(t)}<p id=k>© 2026 <a href=/l>Licence</a>" for t in TOPICS]
    assert "Licence" not in site(texts)[0].body
    assert "Licence" in site(texts, keep_selectors=("#k",))[0].body


@pytest.mark.parametrize("css", ["", "div >", "a[", "p:nonsense"])
def test_a_wrong_selector_is_refused(css):
    with pytest.raises(ValueError, match="selector"):
        Site(name="site", keep_selectors=[css])


@pytest.mark.parametrize(
    ("record", "code"),
    [
        ({"html": "<div>" * 401 + "x"}, "too_complex"),
        ({"html": "<div>" * 20_000 + f"<main>{ARTICLE}</main>"}, "too_complex"),
        ({"html": "<p>" * 1_000_001}, "too_complex"),
        ({"html": f"<base href=/{'a' * 7000}/>" + "<a href=b>c</a>" * 10_000}, "too_complex"),
        ({"html": "%PDF-1.7 ..."}, "not_a_page"),
        ({"html": '<?xml version="1.0"?>\n<rss><item>x</item></rss>'}, "not_a_page"),
        ({"html": " ", "markdown": " "}, "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_input_past_a_limit_is_rejected(record, code):
    assert draft(**record).code == code


def test_deep_nesting_within_the_limit_is_cleaned():
    assert TEXT in page("<div>" * 390 + ARTICLE).body


def test_a_draft_is_small_and_survives_json():
    found = draft(ARTICLE + "".join(f"<nav>\ud800 {n} {'x' * 999}</nav>" for n in range(99)))
    adapter = TypeAdapter(Draft)
    assert adapter.validate_json(adapter.dump_json(found)) == found
    assert len(found.cuts) == MAX_CUTS
