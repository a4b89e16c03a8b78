"""What a killed or failed run has paid for is used by the next, and counted once."""

from itertools import count

import pytest

from shared.corpus.budget import Budget
from shared.corpus.manifest import load_manifest
from shared.corpus.reports import recent_reports
from shared.fetch import per_page
from shared.fetch.brightdata import backoff
from shared.fetch.registry import CRAWL_API
from shared.run import workflow
from shared.run.request import Request
from tests.standins.corpus import Corpus, Killed
from tests.standins.memory import MemoryStore
from tests.standins.website import Reply, chain, fetched, flat, html, redirect

SOON = 0.1  # days


def kill(corpus, part, *, written=True, days_later=SOON, action="crawl", **options):
    """Let a run die at its first write of a key that holds `part`."""
    write = corpus.store._write

    def dying(key, do):
        if part not in key:
            return write(key, do)
        if written:
            do()
        raise Killed(key)

    corpus.store._write = dying
    with pytest.raises(Killed):
        corpus.run(action, days_later=days_later, **options)
    del corpus.store._write


def counted(corpus):
    """The paid requests by the reports, which the ledger must agree with."""
    requests = sum(report.paid_requests for report in recent_reports(corpus.store, "site"))
    assert Budget(corpus.store, 50, corpus.now).spent_usd() == pytest.approx(
        CRAWL_API.price(requests)
    )
    return requests


class TestLandedRecords:
    @pytest.fixture
    def corpus(self, quick_web):
        corpus = Corpus(MemoryStore())
        quick_web.pages = flat(2)
        corpus.configure(seeds=[quick_web.url])
        return corpus

    def kill_before_commit(self, corpus, quick_web, **options):
        kill(corpus, "changes.jsonl", **options)
        quick_web.requests.clear()

    def pages_fetched_by_a_run(self, corpus, quick_web, days_later=SOON, **options):
        corpus.run(days_later=days_later, **options)
        return sorted(fetched(quick_web))

    def test_they_are_evidence_once(self, corpus, quick_web):
        quick_web.pages |= {"/p1": redirect("/moved"), "/moved": html("Moved")}
        self.kill_before_commit(corpus, quick_web)
        assert self.pages_fetched_by_a_run(corpus, quick_web) == []
        assert sorted(corpus.texts()) == ["/", "/moved", "/p0"]
        assert "/p0" in self.pages_fetched_by_a_run(corpus, quick_web)

    @pytest.mark.parametrize(
        "bad", [Reply("", 404), Reply("", 500), "<title>Just a moment...</title>_cf_chl_opt"]
    )
    def test_a_bad_answer_is_fetched_afresh(self, corpus, quick_web, bad):
        quick_web.pages["/p1"] = bad
        self.kill_before_commit(corpus, quick_web)
        quick_web.pages = flat(2)
        assert self.pages_fetched_by_a_run(corpus, quick_web) == ["/p1"]
        assert len(corpus.texts()) == 3

    def test_being_taken_over_makes_them_no_younger(self, corpus, quick_web):
        self.kill_before_commit(corpus, quick_web)
        self.kill_before_commit(corpus, quick_web, days_later=0.6)
        assert len(self.pages_fetched_by_a_run(corpus, quick_web, days_later=0.6)) == 3

    def test_other_fetch_settings_take_nothing(self, corpus, quick_web):
        self.kill_before_commit(corpus, quick_web)
        corpus.configure(seeds=[quick_web.url], country="DE")
        assert len(self.pages_fetched_by_a_run(corpus, quick_web)) == 3

    def test_a_refresh_takes_nothing_and_its_newer_text_stays(self, corpus, quick_web):
        corpus.run()
        self.kill_before_commit(corpus, quick_web)
        quick_web.pages["/p1"] = html("/p1", "The price is now five pounds.")
        assert corpus.run("refresh", days_later=SOON, urls=[f"{quick_web.url}/p1"]).changed == 1
        quick_web.requests.clear()
        assert self.pages_fetched_by_a_run(corpus, quick_web) == ["/p1"]
        assert "five pounds" in corpus.texts()["/p1"]

    def test_what_was_rolled_back_does_not_return(self, corpus, quick_web):
        corpus.run()
        quick_web.pages["/p1"] = html("/p1", "The price is a mistake.")
        self.kill_before_commit(corpus, quick_web)
        assert corpus.run(days_later=SOON).changed == 1
        corpus.run("rollback", days_later=SOON)
        corpus.lose("state/sites/site/paused")
        quick_web.pages = flat(2)
        corpus.run(days_later=SOON)
        assert "mistake" not in corpus.texts()["/p1"]


@pytest.mark.slow
class TestSnapshots:
    @pytest.fixture(autouse=True)
    def _site(self, corpus, web, vendor, monkeypatch):
        monkeypatch.setattr(backoff, "_MIN_WAIT_SECONDS", {"collect": 1800})  # a lost trigger's 7
        web.pages = chain(3) | {"/1": html("Step 1", links=["/2", "/gone"])}
        corpus.use_brightdata(vendor)
        corpus.configure(seeds=[web.url], fetcher="crawl-api")

    def pages_bought(self, vendor):
        """An error row counts in the bill, but is not taken over."""
        return sum(not url.endswith("/gone") for url in vendor.submitted)

    def assert_paid_once(self, corpus, vendor):
        assert corpus.run(days_later=SOON).status == "ok"
        assert sorted(corpus.texts()) == ["/", "/1", "/2"]
        assert (self.pages_bought(vendor), counted(corpus)) == (3, vendor.billed)

    @pytest.mark.parametrize("written", [False, True])
    @pytest.mark.parametrize("wave", [1, 2, 3])
    def test_a_kill_at_a_download(self, corpus, vendor, wave, written):
        kill(corpus, f"/{wave}/part-", written=written)
        self.assert_paid_once(corpus, vendor)

    @pytest.mark.parametrize("lost_replies", [0, 1])
    def test_a_kill_while_the_snapshot_runs(self, corpus, vendor, lost_replies):
        vendor.running_polls, vendor.lose_trigger_replies = 3, lost_replies
        workflow.advance(corpus.services, workflow.Execution(Request(site="site"), "a", corpus.now))
        assert vendor.billed == 1
        self.assert_paid_once(corpus, vendor)

    @pytest.mark.parametrize("written", [False, True])
    def test_a_kill_at_any_write_before_the_commit(self, web, vendor, written):
        web.pages = chain(2)
        for write in count():
            corpus, vendor.billed = Corpus(MemoryStore()), 0
            vendor.snapshots.clear()
            corpus.use_brightdata(vendor)
            corpus.configure(seeds=[web.url], fetcher="crawl-api")
            corpus.store.die_at, corpus.store.die_after_writing = write, written
            with pytest.raises(Killed):
                corpus.run()
            if (manifest := load_manifest(corpus.store, "site")) and manifest.entries:
                break
            corpus.store.die_at = None
            assert corpus.run(days_later=SOON).added == 2
            reported = sum(each.paid_requests for each in recent_reports(corpus.store, "site"))
            assert (vendor.billed, reported) == (2, 2), write

    def test_an_address_is_bought_as_spelled_and_found_by_its_identity(self, corpus, web, vendor):
        path = "/index.php?threads/pump.7/&page=2"
        web.pages = {"/": html("Home", links=[path]), path: html("Pump")}
        kill(corpus, "changes.jsonl")
        assert corpus.run(days_later=SOON).added == 2
        assert vendor.submitted == [f"{web.url}/", web.url + path]

    def test_a_chain_of_kills(self, corpus, vendor):
        for part in ("/2/part-", "again-", "taken-over", "/3/part-", "changes.jsonl"):
            kill(corpus, part, written=False)
        self.assert_paid_once(corpus, vendor)

    @pytest.mark.parametrize("route", ["download", "progress"])
    def test_a_run_that_could_not_get_its_snapshot(self, corpus, vendor, route):
        vendor.fail(route, 403)
        assert corpus.run().status == "failed"
        self.assert_paid_once(corpus, vendor)
        corpus.run(days_later=SOON)
        assert self.pages_bought(vendor) == 6

    def test_a_spent_budget_does_not_stand_in_the_way(self, corpus, vendor):
        corpus.budget_usd = CRAWL_API.price(4)
        kill(corpus, "/3/part-", written=False)
        corpus.budget_usd = CRAWL_API.price(3)
        self.assert_paid_once(corpus, vendor)


@pytest.mark.slow
def test_a_killed_slice_of_unlocker_requests_is_counted(corpus, web, vendor, monkeypatch):
    monkeypatch.setattr(per_page, "PAID_RECORDS_PER_FILE", 4)
    web.pages = flat(8)
    corpus.use_brightdata(vendor, "unlocker")
    corpus.configure(seeds=[web.url], fetcher="unlocker")
    kill(corpus, "/2/000004", written=False)
    assert corpus.run(days_later=SOON).added == 9
    assert vendor.billed == counted(corpus) == 9 + 4
