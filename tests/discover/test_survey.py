import gzip

import pytest

from shared.discover import sitemap_walk
from shared.discover.adoption import Adoption
from shared.discover.survey import survey
from shared.fetch.base import Target
from shared.fetch.direct import fetch_page
from shared.fetch.fetchers import Fetchers
from shared.fetch.http.client import HttpClient
from shared.fetch.registry import Accounts
from shared.fetch.robots import RobotsUnreachable
from shared.site.scope import Scope
from shared.site.settings import Site
from tests.standins.website import Reply, Website, html, redirect


@pytest.fixture
def site():
    with Website({"/docs/": html("Docs")}) as site:
        yield site


def fetchers_for(site, unblock=None, **settings):
    class WithUnblock(Fetchers):
        @property
        def unblock(self):
            return unblock

    settings = Site(name="s", seeds=(f"{site.url}/docs/",), rate=1000, **settings)
    return WithUnblock(settings, Scope(settings), HttpClient(settings), Accounts(), None, 0)


def run(site, unblock=None, known=()):
    return survey(fetchers_for(site, unblock), Adoption(tuple(known)))


def paths(site, urls):
    return [url.removeprefix(site.url) for url in urls]


def urlset(*urls, tag="url"):
    return "<urlset>" + "".join(f"<{tag}><loc>{url}</loc></{tag}>" for url in urls) + "</urlset>"


def test_every_source_is_read_once_and_the_seed_page_not_at_all(site):
    site.pages |= {
        "/robots.txt": f"User-agent: *\nDisallow: /secret\nSitemap: {site.url}/index.xml",
        "/index.xml": urlset(
            "/index.xml", "/one.xml.gz", "/secret.xml", "/gone.xml", tag="sitemap"
        ),
        "/one.xml.gz": Reply(gzip.compress(urlset("/docs/a?utm_source=x&s=1", "/blog").encode())),
        "/sitemap.xml": "<urlset><url><loc>/docs/a</loc><lastmod>2024</lastmod></url></urlset>",
        "/docs/sitemap.txt": f"{site.url}/docs/b\nhttps://elsewhere.invalid/c",
        "/llms.txt": "- [C](/docs/c.md)",
    }
    fetchers = fetchers_for(site, drop_params=("s",))
    found = survey(fetchers)
    listed = {url.removeprefix(site.url): each.lastmod for url, each in found.listed.items()}
    assert listed == {"/docs/a": "2024", "/docs/b": "", "/docs/c": "", "/blog": ""}
    assert found.problems == (
        f"{site.url}/secret.xml was not read: robots.txt bans it.",
        f"{site.url}/gone.xml was not read: HTTP 404.",
    )
    assert fetchers.robots_texts == {site.url: site.pages["/robots.txt"]}
    assert len(site.requests) == len(set(site.requests))
    assert not {"/docs/", "/secret.xml"} & set(site.requests)


@pytest.mark.parametrize("fallback", [html("Home", links=["https://a.org/"]), redirect("/docs/")])
def test_a_site_that_answers_everything_lists_nothing(site, fallback):
    site.pages["/robots.txt"], site.fallback = "", fallback
    found = run(site)
    assert (found.listed, found.problems) == ({}, ())
    assert "/docs/" not in site.requests


def test_the_rest_of_a_large_host_leaves_room_for_the_site(site, monkeypatch):
    monkeypatch.setattr(sitemap_walk, "MAX_OUT_OF_SCOPE", 1)
    monkeypatch.setattr(sitemap_walk, "MAX_LISTED", 3)
    site.pages["/sitemap.xml"] = urlset("/a", "/b", "/c", "/docs/a", "/docs/b", "/docs/c")
    found = run(site)
    assert paths(site, found.listed) == ["/a", "/docs/a", "/docs/b"]
    assert "too large" in found.problems[0]


def test_a_sitemap_of_many_chunks_is_read_whole(site):
    site.pages["/sitemap.xml"] = urlset(*(f"{site.url}/docs/{n}" for n in range(3000)))
    assert len(run(site).listed) == 3000


def test_endless_indexes_stop(site, monkeypatch):
    monkeypatch.setattr(sitemap_walk, "MAX_FILES", 20)
    site.pages["/robots.txt"] = ""
    site.fallback = lambda _: urlset(f"/{len(site.requests)}.xml", tag="sitemap")
    assert "too many" in run(site).problems[0]
    assert len(site.requests) <= 21


def test_blocked_files_come_through_the_fallback(site):
    site.pages, site.fallback = {}, Reply("", 403)
    files = {"/robots.txt": b"User-agent: *", "/sitemap.xml": urlset("/docs/a").encode()}
    paid = []
    found = run(site, lambda url: paid.append(url) or files.get(url.removeprefix(site.url)))
    assert paths(site, [*found.seeds, *found.listed]) == ["/docs/", "/docs/a"]
    assert (len(paid), found.problems) == (5, ())


def test_an_unreachable_robots_txt_ends_the_survey(site):
    site.pages["/robots.txt"] = Reply("", 500)
    with pytest.raises(RobotsUnreachable):
        run(site)
    assert (set(site.requests), site.heads) == ({"/robots.txt"}, [])


@pytest.mark.parametrize(
    ("reply", "adopted"),
    [
        (redirect("/manual/"), ["/manual/"]),
        (redirect("/manual/", 302), ["/manual/"]),
        (redirect("/down/", 302), []),
        (redirect("/", 302), []),
        (redirect("/login"), []),
        (redirect("/docs/", 302), []),
        (Reply("", 403), []),
    ],
)
def test_seed_redirects(site, reply, adopted):
    site.pages |= {"/docs/": reply, "/manual/": "", "/": "", "/login": "", "/down/": Reply("", 503)}
    assert paths(site, run(site).seeds) == ["/docs/", *adopted]


@pytest.mark.parametrize("status", [301, 302])
def test_another_host_is_adopted_only_for_good(site, status):
    with Website({"/": "", "/sitemap.xml": urlset("/a")}) as other:
        site.pages["/docs/"] = redirect(other.url, status)
        found = run(site)
    if status == 301:
        assert paths(other, [found.seeds[1], *found.listed]) == ["/", "/a"]
    else:
        assert (len(found.seeds), other.requests, other.heads) == (1, [], [])
        assert "give it as the seed" in found.problems[0]


@pytest.mark.parametrize("status", [403, 404, 405, 500])
def test_a_server_that_refuses_head_is_asked_with_get(site, status):
    site.pages["/docs/"] = lambda r: Reply("", status) if r.command == "HEAD" else redirect("/new/")
    assert paths(site, run(site).seeds) == ["/docs/", "/new/"]


def test_a_seed_probed_with_get_is_not_fetched_twice(site):
    site.pages["/docs/"] = lambda r: Reply("", 501) if r.command == "HEAD" else "Docs"
    fetchers = fetchers_for(site)
    survey(fetchers)
    for requests in (1, 2):  # a later try does ask again
        row = fetch_page(fetchers.http, lambda _: None, Target(f"{site.url}/docs/"))
        assert row["page_html"] == "Docs"
        assert site.requests.count("/docs/") == requests


@pytest.mark.parametrize("banned", ["/docs/", "/new/"])
def test_a_banned_page_is_not_probed(site, banned):
    site.pages |= {"/robots.txt": f"User-agent: *\nDisallow: {banned}", "/docs/": redirect("/new/")}
    run(site)
    assert not [path for path in site.heads + site.requests if path.startswith(banned)]


def test_a_bad_night_does_not_narrow_the_scope(site):
    site.pages["/docs/"] = Reply("", 503)
    assert paths(site, run(site, known=[f"{site.url}/new/"]).seeds) == ["/docs/", "/new/"]
