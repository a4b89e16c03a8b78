"""What a crawl finds, asks for and leaves alone, run after run."""

import re
from itertools import count
from uuid import uuid4

import pytest

from shared.corpus.manifest import Outcome
from shared.store.folder import FolderStore
from tests.standins.corpus import Corpus
from tests.standins.memory import MemoryStore
from tests.standins.website import Reply, Website, chain, fetched, flat, html, redirect, sitemap

XML = {"Content-Type": "application/xml"}
CHALLENGE = Reply("<html><title>Just a moment...</title></html>")


@pytest.fixture(params=["memory", pytest.param("folder", marks=pytest.mark.slow)])
def corpus(request, tmp_path):
    return Corpus(MemoryStore() if request.param == "memory" else FolderStore(tmp_path))


def crawl(corpus, web, pages, seed="/", **settings):
    web.pages = pages
    corpus.configure(seeds=[web.url + seed], **settings)
    return corpus.run()


def refresh_to(path):
    return f'<html><head><meta http-equiv="refresh" content="0; url={path}"></head></html>'


def section(folder, count=4):
    pages = {f"{folder}p{n}": html(f"Page {n}") for n in range(count)}
    return pages | {folder: html("Start", links=list(pages))}


class TestMaxPages:
    def test_stored_pages_get_half_and_what_was_missed_comes_first(self, corpus, quick_web):
        crawl(corpus, quick_web, flat(11), max_pages=4)
        stored = fetched(quick_web)
        quick_web.pages |= {"/sitemap.xml": sitemap(quick_web, {"/a": ""}), "/a": html("A")}
        corpus.run()
        second = fetched(quick_web)
        assert (len(second), len(set(second) & set(stored)), "/a" in second) == (4, 2, False)
        corpus.run()
        assert set(stored) <= {*second, *fetched(quick_web)}

    def test_pages_in_doubt_come_first_but_leave_room(self, corpus, quick_web):
        crawl(corpus, quick_web, flat(11))
        failing = {f"/p{n}": Reply("", 400) for n in range(6, 11)}
        quick_web.pages |= failing
        corpus.run()
        fetched(quick_web)
        corpus.run(max_pages=4)
        assert [path in failing for path in fetched(quick_web)].count(True) == 1


def test_a_long_chain_takes_few_waves_and_one_request_a_page(corpus, quick_web):
    pages = chain(40) | {"/20": html("Step 20", links=["/21", "/gone", "/banned"])}
    pages["/robots.txt"] = "User-agent: *\nDisallow: /banned"
    assert crawl(corpus, quick_web, pages, depth=35).documents == 36
    assert sorted(fetched(quick_web)) == sorted([*chain(36), "/gone"])
    assert len(corpus.files("landing/")) == 10


class TestFilters:
    @pytest.mark.parametrize(
        "query",
        [
            lambda chosen: "&".join(f"f{n}=1" for n in chosen),
            pytest.param(lambda chosen: "&".join(f"f={n}" for n in chosen), marks=pytest.mark.slow),
            pytest.param(lambda chosen: "f=" + ",".join(chosen), marks=pytest.mark.slow),
        ],
        ids=["names", "one name", "one value"],
    )
    def test_stop_early_and_stay_stopped(self, corpus, quick_web, query):
        def shop(request):
            if not request.path.startswith("/shop"):
                return Reply("", 404)
            chosen = re.findall(r"\d\d", request.path)
            more = [[*chosen, str(n)] for n in range(10, 30) if str(n) not in chosen]
            return html("Shop", f"Items for {chosen}.", links=[f"/shop?{query(m)}" for m in more])

        quick_web.fallback = shop
        pages = {"/": html("Home", links=["/shop", "/price"]), "/price": html("Price", "It is $1.")}
        crawl(corpus, quick_web, pages, max_pages=60)
        first = fetched(quick_web)
        pages["/price"] = html("Price", "It is $2.")
        corpus.run()
        assert (len(first), sorted(fetched(quick_web))) == (39, sorted(first))
        assert "$2" in corpus.texts()["/price"]

    def test_real_pages_with_queries_are_none(self, corpus, quick_web):
        queries = [f"cat={n}" for n in range(3)] + ["lang=de", "view=list", "page=2"]
        queries += [f"cat={n % 3}&item={n}" for n in range(18)]
        queries += [f"id={n}{rest}" for n in range(18) for rest in ("", "&lang=de")]
        pages = {f"/?{query}": html(query) for query in queries}
        pages["/"] = html("Home", links=list(pages))
        assert crawl(corpus, quick_web, pages).documents == len(pages)


def test_an_old_verdict_of_a_trap_wears_off(corpus, quick_web):
    quick_web.fallback = lambda r: (
        html(r.path, links=["a/", "b/", "c/"]) if r.path.endswith("/") else Reply("", 404)
    )
    crawl(corpus, quick_web, {})
    path = "/a/a/b/a/"
    assert corpus.entry(quick_web.url + path).outcome is Outcome.SKIPPED
    quick_web.pages = {"/a/a/b/": html("Now a real page", links=["a/"])}
    corpus.run()
    assert path in corpus.texts()


class TestAddresses:
    @pytest.mark.parametrize("form", ["?sid={}", ";sid=s{}", "?session_id={}&utm_source=x"])
    def test_so_short_an_id_is_a_sessions_if_every_link_has_one(self, corpus, quick_web, form):
        ids, paths = count(), ["/", "/a", "/b"]

        def page(request):
            return html(request.path, links=[path + form.format(next(ids)) for path in paths])

        crawl(corpus, quick_web, dict.fromkeys(paths, page))
        corpus.run()
        assert (sorted(fetched(quick_web)), sorted(corpus.texts())) == (sorted(paths * 2), paths)

    @pytest.mark.parametrize(
        "links",
        [
            ["/story?sid=1", "/story?sid=2"],
            ["/story?sid=1", "/talk?sid=1", "/about"],
            [f"/{kind}?sid={number}" for kind in ("story", "talk") for number in range(3)],
        ],
    )
    def test_an_id_that_names_a_page_stays(self, corpus, quick_web, links):
        pages = {"/": html("Home", links=links)} | {link: html(link) for link in links}
        crawl(corpus, quick_web, pages)
        assert set(corpus.texts()) == set(pages)

    @pytest.mark.parametrize("form", [";jsessionid={}", "?sid={}", "?PHPSESSID={}"])
    def test_a_session_id_costs_nothing_and_is_stored_nowhere(self, corpus, quick_web, form):
        def page(request):
            links = [path + form.format(uuid4().hex) for path in ("/", "/a", "/b")]
            return html(
                request.path, f'Go <a href="{links[1]}">on</a> from {request.path}.', links=links
            )

        crawl(corpus, quick_web, dict.fromkeys(["/", "/a", "/b"], page))
        corpus.run()
        assert sorted(fetched(quick_web)) == ["/", "/", "/a", "/a", "/b", "/b"]
        assert (f"({quick_web.url}/a)" in corpus.texts()["/b"], corpus.document_writes) == (
            True,
            [],
        )

    @pytest.mark.parametrize("source", ["link", "sitemap", "seed"])
    def test_is_requested_and_cited_as_it_is_written(self, corpus, quick_web, source):
        path = "/index.php?threads/pump.7/&page=2"
        pages = {
            path: html("Pump"),
            "/": html("Home", links=[f"{path}&utm_source=x"] * (source == "link")),
        }
        if source == "sitemap":
            pages["/sitemap.xml"] = sitemap(quick_web, {path: ""})
        crawl(corpus, quick_web, pages, path if source == "seed" else "/")
        files = corpus.files()
        assert path in corpus.texts()
        pages |= {"/": html("Home"), "/sitemap.xml": Reply("", 404)}
        fetched(quick_web)
        corpus.run()
        assert (path in fetched(quick_web), corpus.files()) == (True, files)
        corpus.lose("state/sites/")
        corpus.run("sync")
        assert corpus.entry(f"{quick_web.url}/index.php?page=2&threads/pump.7/").published

    def test_robots_txt_sees_the_address_as_it_is_sent(self, corpus, quick_web):
        pages = {
            "/robots.txt": "User-agent: *\nDisallow: /index.php?members/",
            "/": html("Home", links=["/index.php?members/ann/&a=1"]),
        }
        crawl(corpus, quick_web, pages)
        assert fetched(quick_web) == ["/"]

    def test_a_query_is_in_the_pages_own_character_set(self, corpus, quick_web):
        home = html("Home", links=["/é?cat=café"]).encode("latin-1")
        pages = {"/": Reply(home, headers={"Content-Type": "text/html; charset=iso-8859-1"})}
        crawl(corpus, quick_web, pages)
        assert fetched(quick_web) == ["/", "/%C3%A9?cat=caf%E9"]

    def test_translations_and_pages_named_like_files_are_found(self, corpus, quick_web):
        listed = "<url><loc>/p5.js</loc><xhtml:link hreflang='fr' href='/fr'/></url>"
        pages = {path: html(path) for path in ("/de", "/fr", "/p5.js", "/app.js")} | {
            "/": html(
                "Home", links=["/app.js"], head='<link rel="alternate" hreflang="de" href="/de">'
            ),
            "/sitemap.xml": Reply(f"<urlset>{listed}</urlset>", headers=XML),
        }
        crawl(corpus, quick_web, pages)
        del pages["/sitemap.xml"]
        corpus.run()
        assert sorted(corpus.texts()) == ["/", "/de", "/fr", "/p5.js"]


class TestSeeds:
    @pytest.mark.parametrize("seed", ["/post-sitemap.xml", "/news/feed/", "/maps/all.xml"])
    def test_a_sitemap_or_feed(self, corpus, quick_web, seed):
        feed = f"<rss><item><link>{quick_web.url}/news/flood</link></item></rss>"
        pages = {seed: Reply(feed, headers=XML), "/news/flood": html("Flood")}
        reports = [crawl(corpus, quick_web, pages, seed), corpus.run()]
        assert [(each.status, each.problems) for each in reports] == [("ok", [])] * 2
        assert list(corpus.texts()) == ["/news/flood"]

    @pytest.mark.parametrize("folder", ["/manual/", "/"])
    def test_a_meta_refresh_is_followed_until_it_ends(self, corpus, quick_web, folder):
        pages = section(folder, 1) | {"/docs/": refresh_to(folder)}
        crawl(corpus, quick_web, pages, "/docs/")
        corpus.run()
        assert sorted(corpus.texts()) == [folder, f"{folder}p0"]
        pages["/docs/"] = html("Docs")
        assert corpus.run().held == 2  # they are all that the site had
        corpus.run("approve")
        assert list(corpus.texts()) == ["/docs/"]

    @pytest.mark.parametrize(
        "night",
        [Reply("", 503), Reply("", 404), CHALLENGE, html("Down for maintenance", "Back soon.")],
    )
    def test_a_bad_night_does_not_narrow_the_scope(self, corpus, quick_web, night):
        pages = section("/manual/", 1) | {"/docs/": redirect("/manual/")}
        crawl(corpus, quick_web, pages, "/docs/")
        pages["/docs/"] = night
        report = corpus.run()
        assert (report.removed, report.held, report.skipped) == (0, 0, 0)

    def test_a_site_that_moves_twice_is_renamed_twice(self, corpus, quick_web):
        pages = section("/v1/", 6)
        crawl(corpus, quick_web, pages, "/v1/")
        for folder in ("/v2/", "/v3/"):
            pages |= {path: redirect(folder + path[4:]) for path in pages} | section(folder, 6)
            assert (corpus.run().status, sorted(corpus.texts())) == (
                "ok",
                sorted(section(folder, 6)),
            )

    @pytest.mark.slow
    @pytest.mark.parametrize("away", [redirect, refresh_to])
    def test_another_host_is_adopted_aloud_and_only_while_that_lasts(self, corpus, web, away):
        crawl(corpus, web, flat(9))
        with Website({"/": html("Parked"), "/robots.txt": ""}) as other:
            web.pages["/"] = away(f"{other.url}/")
            assert "was not adopted" in corpus.run().problems[0]
            assert other.requests == other.heads == []
            assert "is crawled for as long" in corpus.run().problems[0]
            assert "Parked" in corpus.texts()["/"]
            web.pages = flat(9)
            fetched(other)
            assert (corpus.run().documents, fetched(other)) == (10, [])
        assert "Parked" not in "".join(corpus.texts().values())

    def test_one_whose_links_are_all_out_of_scope_names_the_setting(self, corpus, quick_web):
        pages = {"/wiki/Main_Page": html("Wiki", links=["/wiki/A", "/wiki/B"])}
        [advice] = crawl(corpus, quick_web, pages, "/wiki/Main_Page").problems
        assert "2 of the addresses found are outside" in advice
        assert 'scope = "host"' in advice


@pytest.mark.parametrize(
    "answer",
    [
        *(CHALLENGE, Reply("", 403), Reply(CHALLENGE.body, 503)),
        *(html("Bitte warten", "Wir prüfen Ihren Browser."), redirect("/robots.txt", 302)),
    ],
)
def test_the_last_rules_hold_for_a_month_while_robots_txt_is_withheld(corpus, quick_web, answer):
    pages = flat(2) | {"/robots.txt": "User-agent: *\nDisallow: /p0"}
    crawl(corpus, quick_web, pages)
    pages["/robots.txt"] = answer
    assert corpus.run(days_later=40).status == "ok"
    corpus.run("refresh", urls=(f"{quick_web.url}/p0",))
    assert "/p0" not in fetched(quick_web)
    pages["/robots.txt"] = CHALLENGE
    corpus.run(days_later=31)
    assert "/p0" in corpus.texts()


@pytest.mark.parametrize("action", ["refresh", "second-look"])
def test_a_partial_run_reads_no_sitemap_and_loses_nothing(corpus, quick_web, action):
    pages = section("/docs/", 2) | {"/sitemap.xml": sitemap(quick_web, {"/docs/p0": "2026"})}
    crawl(corpus, quick_web, pages, "/docs/")
    quick_web.requests.clear()
    corpus.run(action, urls=(f"{quick_web.url}/docs/p0",))
    entry = corpus.entry(f"{quick_web.url}/docs/p0")
    assert (quick_web.requests, entry.lastmod, entry.depth) == (
        ["/robots.txt", "/docs/p0"],
        "2026",
        1,
    )


@pytest.mark.slow
class TestEscalation:
    @pytest.fixture(autouse=True)
    def _blocked(self, corpus, web, vendor):
        self.answer, pages = Reply("", 403), flat(3)
        corpus.use_brightdata(vendor, "unlocker")
        guarded = {
            path: lambda r: (
                pages[r.path] if "X-Stand-In" in r.headers or not self.answer else self.answer
            )
            for path in pages
        }
        assert crawl(corpus, web, guarded, max_pages=4).documents == 4

    def test_a_site_that_always_blocks_is_paid_for_once_a_page(self, corpus):
        report = corpus.run()
        assert (report.unchanged, report.paid_requests) == (4, 4)

    @pytest.mark.parametrize("answer", [None, Reply("", 401)])
    def test_it_wears_off_and_is_never_used_on_a_lock(self, corpus, answer):
        self.answer = answer
        assert corpus.run().paid_requests == 0

    def test_a_free_try_is_no_evidence_while_the_budget_is_spent(self, corpus, web):
        corpus.budget_usd = 0
        corpus.run()
        assert corpus.entry(f"{web.url}/p0").doubt is None
