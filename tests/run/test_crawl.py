"""What a crawl fetches, and what it leaves alone."""

from dataclasses import replace
from datetime import timedelta

import pytest

from shared.corpus.budget import Budget
from shared.corpus.manifest import Outcome
from shared.fetch.brightdata.account import Account
from shared.fetch.registry import Accounts
from shared.run import crawl, workflow
from shared.run.request import Request
from tests.standins.website import Reply, chain, fetched, flat, html, redirect, sitemap


@pytest.mark.parametrize("fetcher", ["direct", "crawl-api", "unlocker"])
def test_a_site_with_everything_is_covered_exactly(corpus, web, vendor, fetcher):
    links = [
        "a",
        "a#part",
        "a?utm_source=x",
        "old",
        "private/x",
        "drafts/y",
        "/blog/",
        "manual.zip",
    ]
    links += ["hidden", "sealed", "missing", "shop/", "https://elsewhere.invalid/"]
    web.pages = {
        "/robots.txt": Reply(
            f"User-agent: *\nDisallow: /docs/private/\nSitemap: {web.url}/map.xml"
        ),
        "/map.xml": sitemap(web, {"/docs/orphan": "2026-01-01", "/blog/post": "2026-01-01"}),
        "/docs/llms.txt": Reply(
            f"- [Listed]({web.url}/docs/listed)", headers={"Content-Type": "text/plain"}
        ),
        "/docs": redirect("/docs/"),
        "/docs/": html("Docs", links=links),
        "/docs/a": html("A", links=["deep/b"]),
        "/docs/deep/b": html("B", links=["../a"]),
        "/docs/old": redirect("/docs/new"),
        "/docs/new": html("New"),
        "/docs/orphan": html("Orphan"),
        "/docs/listed": html("Listed"),
        "/docs/hidden": html(
            "Hidden", links=["behind"], head='<meta name="robots" content="noindex">'
        ),
        "/docs/behind": html("Behind"),
        "/docs/sealed": html(
            "Sealed", links=["never"], head='<meta name="robots" content="nofollow">'
        ),
        "/docs/shop/": html("Page not found", "Sorry, this page does not exist.", links=["shop/"]),
    }
    corpus.use_brightdata(vendor, "unlocker" if fetcher == "unlocker" else "")
    corpus.configure(seeds=[f"{web.url}/docs"], exclude=["/drafts/"], fetcher=fetcher)
    assert corpus.run().status == "ok"

    stored = ["", "a", "behind", "deep/b", "listed", "new", "orphan", "sealed"]
    assert sorted(corpus.texts()) == [f"/docs/{name}" for name in stored]
    others = ["/docs", "/docs/old", "/docs/hidden", "/docs/missing", "/docs/shop/", "/map.xml"]
    assert sorted(fetched(web)) == sorted([*corpus.texts(), *others])
    for path in ("/docs/private/x", "/docs/drafts/y", "/blog/", "/blog/post", "/docs/manual.zip"):
        entry = corpus.entry(web.url + path)
        assert (entry.outcome, bool(entry.reason)) == (Outcome.SKIPPED, True)

    assert corpus.run().sync == "not needed"
    assert sorted(fetched(web)) == sorted([*corpus.texts(), *others])


def test_a_lost_link_is_no_evidence_but_a_ban_acts_at_once(corpus, web):
    web.pages = flat(5)
    corpus.configure(seeds=[web.url])
    corpus.run()
    web.pages |= {"/": html("Home"), "/robots.txt": Reply("User-agent: *\nDisallow: /p0")}
    assert [corpus.run().removed for _ in range(3)] == [1, 0, 0]
    assert len(corpus.texts()) == 5


def test_an_unreachable_robots_txt_fails_the_run_and_bans_nothing(corpus, web):
    web.pages = flat(2)
    corpus.configure(seeds=[web.url])
    corpus.run()
    web.pages["/robots.txt"] = Reply("", 503)
    fetched(web)
    assert "robots.txt" in corpus.run().error
    assert (fetched(web), len(corpus.texts())) == ([], 3)


def test_depth_counts_links_from_the_seed(corpus, web):
    web.pages = chain(5)
    corpus.configure(seeds=[web.url], depth=2)
    for _ in range(2):
        corpus.run()
        assert sorted(fetched(web)) == ["/", "/1", "/2"]


@pytest.mark.parametrize("pages", [flat(24), chain(25)])
def test_runs_converge_on_a_site_larger_than_max_pages(corpus, web, pages):
    web.pages = pages
    corpus.configure(seeds=[web.url], max_pages=10)
    reports = [corpus.run() for _ in range(4)]
    assert [report.documents for report in reports] == [10, 15, 20, 25]
    assert "max_pages" in reports[0].problems[0]
    fetched(web)
    for _ in range(3):
        corpus.run()
    assert set(fetched(web)) == set(pages)


def test_pending_removals_come_first_when_fetches_are_short(corpus, web):
    web.pages = flat(6)
    corpus.configure(seeds=[web.url])
    corpus.run()
    del web.pages["/p5"]
    corpus.run()
    assert corpus.run(max_pages=1).removed == 1


def test_a_site_too_deep_for_one_execution_is_continued_by_the_next(corpus, web, monkeypatch):
    monkeypatch.setattr(crawl, "LAST_CALL_FOR_NEW_WAVES", 12)
    monkeypatch.setattr(crawl, "_POLLS_FOR_RECEIPTS", 0)
    monkeypatch.setattr(workflow, "SLICE_SECONDS", -1)  # one phase a call
    corpus.services = workflow.Services(**vars(corpus.services) | {"stack": "test"})
    web.pages = chain(8)
    corpus.configure(seeds=[web.url])
    first = corpus.run()
    assert (first.status, first.incomplete, first.documents) == ("ok", True, 5)
    monkeypatch.setattr(crawl, "LAST_CALL_FOR_NEW_WAVES", 24)  # known pages take a call each here
    assert corpus.run().documents == 8


def test_a_crawl_that_runs_out_of_days_in_mid_wave_is_ok_and_is_continued(corpus, web, monkeypatch):
    def slowly(request):
        corpus.now += timedelta(days=4)
        return html("Slow")

    monkeypatch.setattr(crawl, "_POLLS_FOR_RECEIPTS", 0)
    monkeypatch.setattr(workflow, "SLICE_SECONDS", -1)  # one page a call
    corpus.services = replace(corpus.services, stack="test")
    web.pages = flat(9) | {"/p1": slowly}
    corpus.configure(seeds=[web.url])
    first = corpus.run()
    assert (first.status, first.incomplete, first.failed, first.queued) == ("ok", True, 0, 7)
    web.pages = flat(9)
    assert corpus.run().documents == 10


@pytest.mark.parametrize("sitemap_path", ["/sitemap.xml", "/docs/sitemap.xml"])
@pytest.mark.parametrize("omitted", [(), ("page_html",)], ids=["html", "markdown only"])
def test_a_blocking_sites_seed_is_followed_by_its_record(
    corpus, web, vendor, omitted, sitemap_path
):
    pages = {
        "/robots.txt": "User-agent: *\nDisallow: /docs/private",
        "/old/": redirect("/docs/"),
        "/docs/": html("Docs", links=["a", "private"]),
        sitemap_path: sitemap(web, dict.fromkeys(["/docs/orphan", "/docs/a"], "2026-01-01")),
    } | {f"/docs/{name}": html(name) for name in ("a", "orphan", "private")}
    web.fallback = lambda r: (
        pages.get(r.path, Reply("", 404)) if "X-Stand-In" in r.headers else Reply("", 403)
    )
    vendor.omit_fields = omitted
    corpus.use_brightdata(vendor)
    corpus.configure(seeds=[f"{web.url}/old/"], fetcher="crawl-api")
    assert corpus.run().paid_requests == vendor.billed == 10  # with five files that are missing
    assert sorted(corpus.texts()) == ["/docs/", "/docs/a", "/docs/orphan"]
    assert corpus.run().sync == "not needed"
    assert (vendor.billed, f"{web.url}/docs/" in vendor.submitted) == (20, False)


def test_a_seeds_record_that_leads_to_a_login_is_not_followed(corpus, web, vendor):
    web.pages = {
        "/docs/": lambda r: redirect("/login/") if "X-Stand-In" in r.headers else Reply("", 403),
        "/login/": html("Members", links=["a"]),
    }
    corpus.use_brightdata(vendor)
    corpus.configure(seeds=[f"{web.url}/docs/"], fetcher="crawl-api")
    assert "give it as the seed" in corpus.run().problems[0]
    assert (corpus.texts(), len(vendor.submitted)) == ({}, 1)


def test_a_folder_without_its_slash_is_covered_when_records_hide_redirects(corpus, web, vendor):
    folders = {"/docs/": ["one", "two", "plain"], "/docs/one/": ["a"], "/docs/two/": ["a"]}
    web.pages = {path: html(path, links=links) for path, links in folders.items()}
    web.pages |= {path: html(path) for path in ("/docs/one/a", "/docs/two/a")}
    web.pages["/docs/plain"] = html("Plain", links=["one", "two", "typo", "/blog", "/docs/gone"])
    expected = sorted(path.rstrip("/") for path in web.pages)
    web.pages |= {path[:-1]: redirect(path) for path in folders}
    vendor.omit_fields = ["final_url"]
    corpus.use_brightdata(vendor)
    corpus.configure(seeds=[f"{web.url}/docs"], fetcher="crawl-api")
    corpus.run()
    assert sorted(path.rstrip("/") for path in corpus.texts()) == expected
    assert f"{web.url}/docs/plain/" not in vendor.submitted


def test_a_transient_error_gets_one_more_try(corpus, web, vendor):
    web.pages = flat(3)
    vendor.page_errors = {f"{web.url}/p0": ["timeout"], f"{web.url}/p1": ["timeout"] * 5}
    corpus.use_brightdata(vendor)
    corpus.configure(seeds=[web.url], fetcher="crawl-api")
    report = corpus.run()
    assert (report.added, report.failed, report.paid_requests) == (3, 1, vendor.billed)
    assert [vendor.submitted.count(f"{web.url}/p{n}") for n in range(3)] == [2, 2, 1]


def test_unchanged_pages_answer_304_until_the_settings_change(corpus, web):
    def tagged(request):
        known = request.headers.get("If-None-Match") == '"1"'
        return Reply("" if known else html("Tagged"), 304 if known else 200, {"ETag": '"1"'})

    web.pages = {"/": tagged}
    corpus.configure(seeds=[web.url])
    corpus.run()
    source = corpus.entry(f"{web.url}/").source
    assert (corpus.run().unchanged, corpus.entry(f"{web.url}/").source) == (1, source)
    corpus.configure(seeds=[web.url], metadata={"team": "docs"})
    assert corpus.run().changed == 1


def test_a_late_file_of_an_ended_run_writes_nothing(corpus, web):
    web.pages = {"/": html("Home", "The old text.")}
    corpus.configure(seeds=[web.url])
    corpus.run()
    [(key, data)] = corpus.files("landing/").items()
    web.pages["/"] = html("Home", "The new text.")
    corpus.run()
    corpus.store.put(f"{key}.late", data)
    corpus.store.writes.clear()
    assert corpus.deliver_event(f"{key}.late").skipped
    assert corpus.store.writes == []


def test_one_run_at_a_time(corpus, web):
    web.pages = flat(1)
    corpus.configure(seeds=[web.url])
    services = workflow.Services(**vars(corpus.services) | {"is_running": lambda owner: True})
    first, second = (workflow.Execution(Request(site="site"), name, corpus.now) for name in "ab")
    workflow.advance(services, first, crawl_only=True)
    with pytest.raises(workflow.SitekbError, match="in progress"):
        workflow.advance(services, second)
    assert corpus.run().status == "ok"  # once its holder is dead
    assert workflow.advance(services, first).report.error == "The run was stopped before it ended."


class TestPagesThatNeedMore:
    SHELL = '<title>App</title><div id="root"></div><script src="/app.js"></script>'

    @pytest.fixture(autouse=True)
    def _site(self, corpus, web):
        def by_route(routes, otherwise):
            return lambda r: html(r.path) if r.headers.get("X-Stand-In") in routes else otherwise

        web.pages = {
            "/": html("Home", links=["/app", "/guarded"]),
            "/app": by_route(["render"], self.SHELL),
            "/guarded": by_route(["unlocker"], Reply("Forbidden", 403)),
        }
        corpus.configure(seeds=[web.url])

    def test_are_reported_with_advice_when_there_is_no_zone(self, corpus):
        report = corpus.run()
        assert list(corpus.texts()) == ["/"]
        assert "blocked or need JavaScript: 2." in report.problems[0]

    def test_go_through_web_unlocker_after_a_free_try_in_each_run(self, corpus, web, vendor):
        corpus.use_brightdata(vendor, "unlocker")
        assert corpus.run().added == 3
        fetched(web)
        assert corpus.run().paid_requests == 2
        assert sorted(fetched(web)) == ["/", "/app", "/app", "/guarded", "/guarded"]

    def test_a_shell_that_was_rendered_is_not_rendered_again(self, corpus, web, vendor):
        web.pages["/app"] = self.SHELL
        corpus.use_brightdata(vendor, "unlocker")
        corpus.configure(seeds=[web.url], render=True)
        corpus.run()
        assert vendor.unlocked.count(f"{web.url}/app") == 1

    @pytest.mark.parametrize("fetcher", ["direct", "crawl-api"])
    def test_only_web_unlocker_can_render(self, corpus, fetcher):
        corpus.configure(render=True, fetcher=fetcher)
        with pytest.raises(workflow.SettingsError, match="cannot run JavaScript"):
            corpus.run()

    def test_a_spent_budget_does_not_stop_the_free_fetches(self, corpus, web, vendor):
        web.pages |= chain(4) | {"/": html("Home", links=["/1", "/guarded"])}
        corpus.use_brightdata(vendor, "unlocker")
        corpus.budget_usd = 0
        for report in (corpus.run(), corpus.run()):
            assert (report.fetched >= 4, report.documents, vendor.billed) == (True, 4, 0)
            assert list(report.alerts) == ["BudgetReached"]

    def test_a_zone_without_a_token_leaves_nothing_reserved(self, corpus):
        corpus.services = replace(corpus.services, accounts=Accounts(Account(unlocker_zone="zone")))
        assert "set BRIGHTDATA_TOKEN" in corpus.run().error
        assert Budget(corpus.store, 50, corpus.now).spent_usd() == 0
