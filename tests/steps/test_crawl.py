"""What a crawl fetches, and what it leaves alone."""

import re

import pytest

from shared.corpus.manifest import Outcome
from shared.steps import crawl, workflow
from shared.steps.request import Request
from tests.standins.website import Reply, html, redirect


def sitemap(web, dates):
    entries = (
        f"<url><loc>{web.url}{p}</loc><lastmod>{d}</lastmod></url>" for p, d in dates.items()
    )
    return Reply(f"<urlset>{''.join(entries)}</urlset>", headers={"Content-Type": "text/xml"})


def fetched(web):
    """The pages that were requested since the last call."""
    paths = [path for path in web.requests if not re.search(r"robots|sitemap|llms", path)]
    web.requests.clear()
    return paths


def chain(length):
    return {
        f"/{n or ''}": html(f"Step {n}", links=[f"/{n + 1}"][: length - 1 - n])
        for n in range(length)
    }


def flat(count):
    paths = [f"/p{number}" for number in range(count)]
    return {"/": html("Home", links=paths)} | {path: html(path) for path in paths}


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
        "manual.pdf",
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
    for path in ("/docs/private/x", "/docs/drafts/y", "/blog/", "/blog/post", "/docs/manual.pdf"):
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
    reports = [corpus.run() for _ in range(3)]
    assert [report.documents for report in reports] == [10, 20, 25]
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
    corpus.services = workflow.Services(**vars(corpus.services) | {"hosted": True})
    web.pages = chain(8)
    corpus.configure(seeds=[web.url])
    first = corpus.run()
    assert (first.status, first.incomplete, first.documents) == ("ok", True, 5)
    monkeypatch.setattr(crawl, "LAST_CALL_FOR_NEW_WAVES", 24)  # known pages take a call each here
    assert corpus.run().documents == 8


def month_page(request):
    year, month = map(int, re.findall(r"\d+", request.path))
    around = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
    links = [re.sub(r"\d+(\D+)\d+", rf"{y}\g<1>{m + 1}", request.path) for y, m in around]
    return html(f"Month {month} of {year}", links=links)


@pytest.mark.parametrize(
    ("start", "generate"),
    [
        ("/calendar/2026/5", month_page),
        ("/events?year=2026&month=5", month_page),
        ("/2026-5/", month_page),
        ("/loop/", lambda request: html(f"Loop {request.path}", links=["loop/"])),
        ("/a/", lambda request: html("The same", links=["a/", "b/", "c/"])),
        ("/list?n=1", lambda request: html("Empty", links=[f"?n={int(request.path[8:]) + 1}"])),
    ],
)
def test_an_endless_site_stops_within_a_few_dozen_fetches_and_stays_stopped(
    corpus, web, start, generate
):
    web.pages = {"/": html("Home", links=[start])}
    web.fallback = lambda r: Reply("", 404) if re.search(r"\.(txt|xml)", r.path) else generate(r)
    corpus.configure(seeds=[web.url], max_pages=200)
    corpus.run()
    first = fetched(web)
    corpus.run()
    assert len(first) <= 36
    assert sorted(fetched(web)) == sorted(first)


def test_dated_posts_and_long_pagination_are_no_trap(corpus, web):
    posts = [f"/2024/01/15/{number}.html" for number in range(30)]
    days = [f"/notes/2024-03-{day:02}" for day in range(1, 31)]
    web.pages = chain(30) | {path: html(path) for path in posts + days}
    web.pages |= {
        "/": html("Home", links=["/1", "/2024/01/", *days]),
        "/2024/01/": html("January", links=posts),
    }
    corpus.configure(seeds=[web.url])
    assert corpus.run().documents == len(web.pages)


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


def test_a_late_file_of_an_ended_run_writes_only_its_receipt(corpus, web):
    web.pages = {"/": html("Home", "The old text.")}
    corpus.configure(seeds=[web.url])
    corpus.run()
    [(key, data)] = corpus.files("landing/").items()
    web.pages["/"] = html("Home", "The new text.")
    corpus.run()
    corpus.store.put(f"{key}.late", data)
    corpus.store.writes.clear()
    assert corpus.deliver_event(f"{key}.late").rows == 1
    assert ["/receipts/" in key for key in corpus.store.writes] == [True]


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
        assert "2 pages were blocked or need JavaScript" in report.problems[0]

    def test_go_through_web_unlocker_and_later_go_there_first(self, corpus, web, vendor):
        corpus.use_brightdata(vendor, "unlocker")
        assert corpus.run().added == 3
        fetched(web)
        assert corpus.run().paid_requests == 2
        assert sorted(fetched(web)) == ["/", "/app", "/guarded"]


class TestCost:
    @pytest.fixture(autouse=True)
    def _site(self, corpus, web, vendor):
        web.pages = flat(99)
        self.dates = dict.fromkeys(web.pages, "2026-01-01")
        web.pages["/sitemap.xml"] = lambda _: sitemap(web, self.dates)
        corpus.use_brightdata(vendor)
        corpus.configure(seeds=[web.url], fetcher="crawl-api")

    def edit(self, web, *paths, date="2026-02-02"):
        for path in paths:
            web.pages[path], self.dates[path] = html(path, "It has changed."), date

    def test_refresh_changed_pays_for_the_changes_and_an_audit(self, corpus, web):
        corpus.run()
        self.edit(web, "/p1", "/p2")
        report = corpus.run(refresh="changed")
        assert (report.changed, report.paid_requests, report.changed_saves_fetches) == (2, 7, 93)

    def test_an_audit_that_finds_a_hidden_change_fetches_everything(self, corpus, web):
        corpus.run()
        self.edit(web, *(f"/p{n}" for n in range(99)), date="2026-01-01")
        for number in range(99):
            web.pages[f"/p{number}"] = html(f"/p{number}", f"Change number {number}.")
        report = corpus.run(refresh="changed")
        assert (report.changed, report.paid_requests) == (99, 100)

    def test_lastmod_advances_only_after_a_conclusive_fetch(self, corpus, web, vendor):
        corpus.run()
        self.edit(web, "/p1")
        vendor.page_errors[f"{web.url}/p1"] = ["timeout"] * 2
        assert [corpus.run(refresh="changed").changed for _ in range(2)] == [0, 1]

    def test_a_full_refresh_says_what_changed_would_have_saved_and_missed(self, corpus, web):
        corpus.run()
        self.edit(web, "/p1", date="2026-01-01")
        report = corpus.run()
        assert (report.changed_saves_fetches, report.changed_misses) == (95, 1)

    def test_the_budget_stops_fetching_and_alerts_until_next_month(self, corpus, vendor):
        corpus.budget_usd = 0.09
        report = corpus.run()
        assert (vendor.billed, report.added, report.status) == (60, 60, "ok")
        assert "$0.09" in report.alerts["BudgetReached"]
        assert (corpus.run().status, vendor.billed) == ("failed", 60)
        assert corpus.run(days_later=31).documents == 100

    def test_a_markdown_twin_replaces_a_paid_fetch(self, corpus, web, vendor):
        for number in range(90):
            text = f"# Twin {number}\n\n<Note>Words of twin {number}.</Note>\n"
            web.pages[f"/p{number}.md"] = Reply(text, headers={"Content-Type": "text/markdown"})
        corpus.configure(seeds=[web.url], fetcher="crawl-api", markdown_twins=True)
        assert (corpus.run().added, vendor.billed) == (100, 10)
        assert corpus.texts()["/p7"] == "# Twin 7\n\nWords of twin 7.\n"
