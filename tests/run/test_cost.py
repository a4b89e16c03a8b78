"""What a crawl pays for."""

import pytest

from shared.corpus.budget import Budget
from shared.corpus.manifest import Outcome
from shared.fetch.registry import CRAWL_API
from shared.run import workflow
from shared.run.request import Request
from tests.standins.website import Reply, flat, html, redirect, sitemap

PDF = Reply("%PDF-1.4", headers={"Content-Type": "application/pdf"})


@pytest.mark.parametrize("fetcher", ["crawl-api", "unlocker"])
def test_a_file_without_an_extension_is_paid_for_once_and_skipped(corpus, web, vendor, fetcher):
    web.pages = flat(2) | {"/p0": PDF}
    corpus.use_brightdata(vendor, "unlocker")
    corpus.configure(seeds=[web.url], fetcher=fetcher, files=[])
    reports = [corpus.run(), corpus.run(), corpus.run(days_later=90)]
    assert [(r.paid_requests, r.skipped, r.rejected) for r in reports] == [
        (3, 1, 0),
        (2, 1, 0),
        (3, 1, 0),
    ]
    assert vendor.billed == 8

    web.pages["/p1"] = PDF
    for is_kept in (True, False):
        assert (corpus.run().paid_requests, "/p1" in corpus.texts()) == (2, is_kept)
        assert corpus.entry(f"{web.url}/p1").outcome is Outcome.REJECTED


@pytest.mark.parametrize("phase", ["fetch", "await_receipts"])
def test_an_aborted_run_keeps_in_the_ledger_what_may_be_billed(
    corpus, web, vendor, monkeypatch, phase
):
    monkeypatch.setattr(workflow, "SLICE_SECONDS", -1)  # one phase a call
    web.pages = flat(0) | {"/sitemap.xml": sitemap(web, {"/gone": "2026-01-01"})}
    corpus.use_brightdata(vendor)
    corpus.configure(seeds=[web.url], fetcher="crawl-api")
    services = workflow.Services(**vars(corpus.services) | {"stack": "test"})
    execution = workflow.Execution(Request(site="site"), "owner", corpus.now)
    while not (
        vendor.snapshots
        and workflow.load_run(corpus.store, "site", execution.run_id).phase == phase
    ):
        workflow.advance(services, execution)
    assert workflow.abort(services, "site", execution.run_id, "Stopped.").paid_requests == 2
    assert Budget(corpus.store, 50, corpus.now).spent_usd() == CRAWL_API.price(2)


def test_a_twins_link_to_another_twin_leads_to_its_page(corpus, web, vendor):
    twin = Reply("# A\n\nSee [the next page](/b.md).", headers={"Content-Type": "text/markdown"})
    web.pages = {"/": html("Home", links=["/a"]), "/a.md": twin, "/b": html("B")}
    corpus.use_brightdata(vendor)
    corpus.configure(seeds=[web.url], fetcher="crawl-api", markdown_twins=True)
    corpus.run()
    assert sorted(corpus.texts()) == ["/", "/a", "/b"]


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

    def test_refresh_changed_pays_no_more_when_the_sitemaps_addresses_redirect(self, corpus, web):
        for path in [f"/p{number}" for number in range(99)]:
            web.pages |= {path: redirect(f"{path}/"), f"{path}/": html(path)}
        corpus.run()
        for path in ("/p1", "/p2"):
            web.pages[f"{path}/"], self.dates[path] = html(path, "It has changed."), "2026-02-02"
        report = corpus.run(refresh="changed")
        assert (report.changed, report.paid_requests, report.changed_saves_fetches) == (2, 7, 93)

    def test_refresh_changed_stays_cheap_when_records_hide_those_redirects(
        self, corpus, web, vendor
    ):
        paths = [f"/p{number}" for number in range(99)]
        for path in paths:
            web.pages |= {path: redirect(f"{path}/"), f"{path}/": html(path)}
        web.pages["/"] = html("Home", links=[f"{path}/" for path in paths])
        vendor.omit_fields = ["final_url"]
        corpus.run()
        for path in ("/p1", "/p2"):
            web.pages[f"{path}/"], self.dates[path] = html(path, "It has changed."), "2026-02-02"
        report = corpus.run(refresh="changed")
        assert (report.changed, report.documents, report.paid_requests) == (2, 100, 9)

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
