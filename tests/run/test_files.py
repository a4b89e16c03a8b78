"""Linked files, from the link to their removal."""

import gzip
import json

import pytest

from shared.codes import Code
from tests.standins.files import PICTURE, docx, pdf, served, text_page
from tests.standins.website import Reply, Website, fetched, html, redirect, sitemap

pytestmark = pytest.mark.slow

PRICES = pdf("A kettle costs 30 euros.", "A whistle costs 4 euros.")


def linking(title, *links, pages=()):
    """A page that answers conditional requests, with links given as (address, text)."""
    anchors = (f'See <a href="{address}">{text}</a> for more.' for address, text in links)
    return served(html(title, f"All about {title}.", *anchors, links=pages), "text/html")


@pytest.fixture
def site(corpus, web):
    web.pages = {
        "/docs/": linking("Docs", pages=["shop"]),
        "/docs/shop": linking("Shop", ("/media/prices.pdf", "Download the price list (PDF)")),
        "/media/prices.pdf": served(PRICES),
    }
    corpus.configure(seeds=[f"{web.url}/docs/"])
    return web


def codes(corpus, web, *paths):
    return [corpus.entry(web.url + path).reason.code for path in paths]


def test_a_file_is_a_document_that_is_confirmed_edited_retitled_and_rolled_back(corpus, site):
    assert corpus.run().added == 3
    first = corpus.texts()["/media/prices.pdf"]
    assert first.startswith("# Price list\n\n[page 1]\n\nA kettle costs 30 euros.\n\n[page 2]")
    for _ in range(3):  # its page answers 304, and still vouches for it
        report = corpus.run()
        assert (report.unchanged, report.problems, corpus.document_writes) == (3, [], [])
    assert site.pages["/media/prices.pdf"].not_modified == 3

    site.pages["/docs/shop"] = linking("Shop", ("/media/prices.pdf", "Prices for 2027"))
    corpus.run()
    assert corpus.texts()["/media/prices.pdf"].startswith("# Prices for 2027\n")
    corpus.run("reprocess")
    assert corpus.document_writes == []

    site.pages["/media/prices.pdf"] = served(pdf("A kettle costs 35 euros.", "So it goes."))
    assert corpus.run("refresh", urls=[f"{site.url}/media/prices.pdf"]).changed == 1
    corpus.run("rollback")
    assert "30 euros" in corpus.texts()["/media/prices.pdf"]


def test_a_file_goes_when_complete_runs_find_no_link_and_returns_with_one(corpus, site):
    corpus.run()
    shop, site.pages["/docs/shop"] = site.pages["/docs/shop"], Reply("", 500)
    assert [corpus.run().pending_removal for _ in range(2)] == [0, 0]

    site.pages["/docs/shop"] = linking("Shop")
    assert corpus.run().pending_removal == 1
    assert [corpus.run(max_pages=2).removed for _ in range(2)] == [0, 0]
    assert corpus.run().removed == 1
    fetched(site)
    corpus.run()
    assert "/media/prices.pdf" not in (*fetched(site), *corpus.texts())

    site.pages["/docs/shop"] = shop
    assert corpus.run().added == 1


@pytest.mark.parametrize("fetcher", ["direct", "crawl-api", "unlocker"])
def test_files_are_fetched_directly_whatever_their_address(corpus, site, vendor, fetcher):
    links = {"/docs/get?id=7": "Terms", "/download/8": "Recipes", "/docs/latest": "Manual"}
    site.pages |= {
        "/docs/": linking("Docs", *links.items(), ("about", "About us (PDF)"), pages=["shop"]),
        "/docs/get?id=7": served(pdf("No refunds on Sundays."), "application/pdf"),
        "/download/8": served(docx("Boil the water first.")),
        "/docs/latest": redirect("/media/v2.pdf", 302),
        "/media/v2.pdf": served(pdf("Press the lever."), "text/html"),
        "/docs/about": html("About"),
    }
    corpus.use_brightdata(vendor, "unlocker" if fetcher == "unlocker" else "")
    corpus.configure(seeds=[f"{site.url}/docs/"], fetcher=fetcher)
    corpus.run()
    titles = {path: text.partition("\n")[0] for path, text in corpus.texts().items()}
    assert {path: titles.get(path) for path in links} == {p: f"# {t}" for p, t in links.items()}
    assert len(titles) == 7
    for _ in range(3):
        assert corpus.run().paid_requests == (0 if fetcher == "direct" else 3)
        assert corpus.document_writes == []


def test_a_blocked_file_comes_through_web_unlocker(corpus, site, vendor):
    site.pages["/media/prices.pdf"] = lambda request: (
        Reply("", 403) if "sitekb" in str(request.headers) else served(PRICES)(request)
    )
    corpus.use_brightdata(vendor, "unlocker")
    assert corpus.run().paid_requests == 1
    assert "30 euros" in corpus.texts()["/media/prices.pdf"]


def test_the_rules_for_pages_apply_and_other_hosts_are_named(corpus, site):
    with Website({"/a.pdf": served(pdf("From the other host."))}) as cdn:
        paths = ["/banned.pdf", "/old/a.pdf", "/noindex.pdf", "/away.pdf", "/a.csv"]
        site.pages |= {
            "/robots.txt": "User-agent: *\nDisallow: /banned",
            "/docs/": html("Docs", links=[*paths, f"{cdn.url}/a.pdf"]),
            "/noindex.pdf": served(PRICES, **{"X-Robots-Tag": "noindex"}),
            "/away.pdf": redirect(f"{cdn.url}/b.pdf"),
            "/a.csv": served(b"name,price\nkettle,30\n", "text/csv"),
        }
        settings = {"seeds": [f"{site.url}/docs/"], "exclude": ["/old/"], "include": ["/docs/"]}
        corpus.configure(**settings)
        host = cdn.url.removeprefix("http://")
        assert f'set file_hosts = ["{host}"]' in corpus.run().problems[0]
        expected = [Code.BANNED, Code.EXCLUDED, Code.NOINDEX, Code.FILE_HOST, Code.OTHER_PATH]
        assert (codes(corpus, site, *paths), cdn.requests) == (expected, [])

        corpus.configure(**settings, file_hosts=[host], files=["pdf", "csv"])
        assert corpus.run().added == 2
    corpus.configure(**settings, files=[])
    assert corpus.run().removed == 2


def test_bad_files_are_reported_and_a_damaged_one_keeps_its_text(corpus, site):
    bad = {
        "/scan.pdf": pdf(PICTURE),
        "/locked.pdf": pdf("Secret.", locked=True),
        "/login.pdf": html("Sign in"),
        "/part.pdf": pdf("The first page.", PICTURE),
    }
    site.pages |= {path: served(body, "application/pdf") for path, body in bad.items()}
    site.pages["/huge.pdf"] = Reply("", headers={"Content-Length": 51 * 2**20})
    site.pages["/docs/"] = html("Docs", links=["shop", "/huge.pdf", *bad])
    report = corpus.run()
    assert (report.status, report.added) == ("ok", 4)
    assert codes(corpus, site, "/huge.pdf", *bad) == [
        *(Code.FILE_TOO_BIG, Code.SCAN, Code.NEEDS_PASSWORD, Code.WEB_PAGE, Code.STORED)
    ]
    for words in ("is a scan", "password", "larger than 50 MB", "no text on page 2"):
        assert words in " ".join(report.problems)

    site.pages["/media/prices.pdf"] = served(PRICES[:400])
    assert ["damaged" in " ".join(corpus.run().problems) for _ in range(3)] == [True, False, False]
    assert "30 euros" in corpus.texts()["/media/prices.pdf"]
    assert "page 2" in str(corpus.entry(f"{site.url}/part.pdf").reason)


def test_a_seed_that_is_a_file_stands_for_itself_and_a_sitemap_counts_as_a_link(corpus, site):
    site.pages["/media/other"] = html("Other")
    site.pages["/docs/listed.pdf"] = served(pdf("Only the sitemap knows this."))
    site.pages["/sitemap.xml"] = sitemap(site, {"/media/other": "", "/docs/listed.pdf": ""})
    corpus.configure("file", seeds=[f"{site.url}/media/prices.pdf"])
    for _ in range(3):
        corpus.run(site="file")
        corpus.run()
    assert list(corpus.texts("file")) == ["/media/prices.pdf"]
    assert sorted(corpus.texts()) == ["/docs/", "/docs/listed.pdf", "/docs/shop"]
    assert codes(corpus, site, "/media/prices.pdf") == [Code.OTHER_SITE]


def test_files_neither_hide_an_outage_of_the_pages_nor_make_one(corpus, site):
    refused = {f"/{number}.pdf": Reply("", 403) for number in range(6)}
    site.pages |= refused | {"/docs/": html("Docs", links=["shop", *refused])}
    assert corpus.run().status == "ok"
    site.pages |= {"/docs/": Reply("", 401), "/docs/shop": Reply("", 401)}
    assert [corpus.run().status for _ in range(3)] == ["failed"] * 3
    assert len(corpus.texts()) == 3


def test_a_purge_leaves_nothing_of_a_file(corpus, site):
    corpus.run()
    corpus.run("forget", urls=[f"{site.url}/media/prices.pdf"], purge=True)
    corpus.run()
    for key, data in corpus.files("").items():
        assert b"30 euros" not in (gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data), key


def test_a_site_without_files_stores_nothing_about_them(corpus, site):
    site.pages["/docs/shop"] = linking("Shop", ("/download/", "Downloads"), ("a.zip", "Source"))
    corpus.run()
    assert sorted(fetched(site)) == ["/docs/", "/docs/shop"]
    _, *lines = gzip.decompress(corpus.store.get("state/sites/site/manifest.jsonl.gz")).splitlines()
    assert not any(json.loads(line).get("file_links") for line in lines)


def test_a_sitemap_that_fails_removes_no_file_and_one_that_drops_it_does(corpus, site):
    site.pages["/docs/listed.pdf"] = served(pdf("Only the sitemap knows this."))
    site.pages["/sitemap.xml"] = sitemap(site, {"/docs/listed.pdf": ""})
    corpus.run()
    site.pages["/sitemap.xml"] = Reply("", 500)
    assert [corpus.run().pending_removal for _ in range(2)] == [0, 0]
    site.pages["/sitemap.xml"] = sitemap(site, {"/docs/": ""})
    assert [corpus.run().removed for _ in range(2)] == [0, 1]


def test_a_page_that_redirects_for_now_keeps_its_files(corpus, site):
    corpus.run()
    site.pages["/docs/shop"] = redirect("/docs/", 302)
    assert [corpus.run().removed for _ in range(3)] == [0, 0, 0]


def test_a_page_that_the_sitemap_calls_unchanged_keeps_its_files_until_it_changes(corpus, site):
    site.pages["/sitemap.xml"] = sitemap(site, {"/docs/": "2026-01-01", "/docs/shop": "2026-01-01"})
    corpus.configure(seeds=[f"{site.url}/docs/"], refresh="changed")
    assert [corpus.run().pending_removal for _ in range(3)] == [0, 0, 0]
    site.pages["/docs/shop"] = linking("Shop")
    site.pages["/sitemap.xml"] = sitemap(site, {"/docs/": "2026-01-01", "/docs/shop": "2026-02-02"})
    assert [corpus.run().removed for _ in range(2)] == [0, 1]


def test_a_scan_is_not_downloaded_again_and_its_readable_edition_returns(corpus, site):
    corpus.run()
    scan = site.pages["/media/prices.pdf"] = served(pdf(PICTURE))
    assert [corpus.run().removed for _ in range(5)] == [0, 1, 0, 0, 0]
    assert (scan.not_modified, codes(corpus, site, "/media/prices.pdf")) == (2, [Code.SCAN])
    site.pages["/media/prices.pdf"] = served(PRICES)
    assert corpus.run().added == 1


def test_a_redirect_to_another_host_names_the_setting(corpus, site):
    with Website({"/a.pdf": served(PRICES)}) as cdn:
        site.pages["/media/prices.pdf"] = redirect(f"{cdn.url}/a.pdf", 302)
        host = cdn.url.removeprefix("http://")
        assert f'set file_hosts = ["{host}"]' in corpus.run().problems[0]
        assert (corpus.run().problems, cdn.requests) == ([], [])
        corpus.configure(seeds=[f"{site.url}/docs/"], file_hosts=[host])
        assert corpus.run().added == 1


def test_links_with_other_texts_and_icons_give_one_steady_title(corpus, site):
    icon = '<i class="material-icons" aria-hidden="true">description</i>'
    site.pages["/docs/"] = linking(
        "Docs", ("/media/prices.pdf", f"{icon}Our prices"), pages=["shop"]
    )
    site.pages["/docs/shop"] = html("Shop", '<a href="/media/prices.pdf">Prices</a>')
    assert [corpus.run().changed for _ in range(3)] == [0, 0, 0]
    assert corpus.texts()["/media/prices.pdf"].startswith("# Our prices\n")


def test_a_stored_file_that_becomes_mostly_a_scan_says_so_when_its_text_goes(corpus, site):
    pages = [text_page(*[f"Kettle {name} boils water in no time at all."] * 9) for name in "ABC"]
    site.pages["/media/prices.pdf"] = served(pdf("The cover.", *pages))
    corpus.run()
    site.pages["/media/prices.pdf"] = served(pdf("The cover.", PICTURE, PICTURE))
    reports = [corpus.run() for _ in range(2)]
    assert [report.changed for report in reports] == [0, 1]
    assert "no text on page 2-3" in " ".join(reports[1].problems)
