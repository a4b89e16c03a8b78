"""A site's Retry-After and Crawl-delay, on a clock that only sleeping moves."""

import time
from email.utils import formatdate
from itertools import pairwise
from types import SimpleNamespace

import pytest

from shared.fetch.brightdata import unlocker
from shared.fetch.http import client, throttle
from shared.run import workflow
from tests.standins.corpus import Corpus
from tests.standins.memory import MemoryStore
from tests.standins.website import Reply, fetched, flat

IN_FLIGHT = 8


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)

    def sleep(seconds):
        clock.now += max(seconds, 1e-9)

    monkeypatch.setattr(throttle, "sleep", sleep)
    monkeypatch.setattr(workflow, "time", SimpleNamespace(sleep=sleep, monotonic=time.monotonic))
    for module in (throttle, client):
        monkeypatch.setattr(module, "monotonic", lambda: clock.now)
    return clock


class Limited:
    """After every `quota` pages, a site refuses all requests for some seconds."""

    def __init__(self, web, clock, seconds, status=429, quota=10, as_date=False):
        self.pages, self.clock, self.seconds, self.status = flat(30), clock, seconds, status
        self.quota, self.left, self.until, self.refused, self.as_date = quota, quota, 0, [], as_date
        web.pages = dict.fromkeys(self.pages, self.answer)

    def answer(self, request):
        if self.left <= 0:
            self.left, self.until = self.quota, self.clock.now + self.seconds
        if self.clock.now >= self.until:
            self.left -= 1
            return self.pages[request.path]
        self.refused.append(request.path)
        date = formatdate(time.time() + self.seconds + 1, usegmt=True)
        return Reply("", self.status, {"Retry-After": date if self.as_date else str(self.seconds)})


@pytest.fixture
def quick(quick_web):
    corpus = Corpus(MemoryStore())
    corpus.configure(seeds=[quick_web.url])
    return corpus


@pytest.mark.parametrize("how", [{}, {"status": 503, "as_date": True}])
def test_a_pause_is_kept_and_the_run_goes_on(quick, quick_web, clock, how):
    site = Limited(quick_web, clock, 120, quota=20, **how)
    report = quick.run()
    assert (report.added, report.failed, report.incomplete) == (31, 0, False)
    assert len(site.refused) <= IN_FLIGHT
    assert 120 <= clock.now < 125


def test_a_long_pause_stops_the_run_and_the_next_starts_with_what_it_missed(
    quick, quick_web, clock
):
    site = Limited(quick_web, clock, 301, quota=20)
    report = quick.run()
    assert (report.status, report.incomplete, clock.now < 5) == ("ok", True, True)
    assert "pause of 301 seconds" in report.problems[0]
    missed = set(site.pages) - set(fetched(quick_web))
    assert missed
    assert not any(quick.entry(quick_web.url + path).doubt for path in missed)

    clock.now += 301
    quick.run()
    assert missed <= set(quick.texts())


@pytest.mark.parametrize("seconds", [2, 120])
def test_a_site_that_never_relents_is_left_within_five_minutes(quick, quick_web, clock, seconds):
    quick_web.pages = {"/": flat(200)["/"]}
    quick_web.fallback = Reply("", 429, {"Retry-After": str(seconds)})
    quick_web.pages |= dict.fromkeys(
        ["/robots.txt", "/sitemap.xml", "/sitemap_index.xml", "/llms.txt"], Reply("", 404)
    )
    report = quick.run()
    assert (report.incomplete, clock.now <= 300) == (True, True)
    assert len(fetched(quick_web)) < 80


def test_a_crawl_delay_is_never_shortened(quick, quick_web, clock):
    quick_web.pages = flat(3) | {"/robots.txt": "User-agent: *\nCrawl-delay: 90"}
    assert quick.run().added == 4
    assert clock.now >= 90 * (len(quick_web.requests) - 1)

    quick_web.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 3600"
    quick_web.requests.clear()
    assert "3600 seconds between requests" in quick.run().error
    assert (quick_web.requests, len(quick.texts())) == (["/robots.txt"], 4)


@pytest.mark.slow
class TestThroughUnlocker:
    @pytest.fixture(autouse=True)
    def _site(self, corpus, web, vendor, monkeypatch):
        monkeypatch.setattr(unlocker, "MAX_IN_FLIGHT", 1)  # so that each request sees its own time
        corpus.use_brightdata(vendor, "unlocker")
        corpus.configure(seeds=[web.url], fetcher="unlocker")

    def test_crawl_delay(self, corpus, web, clock):
        pages, times = flat(4), []
        web.pages = dict.fromkeys(pages, lambda r: times.append(clock.now) or pages[r.path])
        web.pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 1"
        assert corpus.run().added == 5
        assert min(b - a for a, b in pairwise(times)) >= 0.999

    def test_retry_after(self, corpus, web, vendor, clock):
        site = Limited(web, clock, 120, quota=20)
        assert (corpus.run().added, len(site.refused), vendor.billed) == (31, 1, 31)
