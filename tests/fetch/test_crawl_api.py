import gzip
from contextlib import suppress

import boto3
import pytest
from moto import mock_aws

from shared.fetch.base import Progress, Target, Wave
from shared.fetch.brightdata import backoff
from shared.fetch.brightdata.account import Destination
from shared.fetch.brightdata.client import BrightData
from shared.fetch.brightdata.crawl_api import CrawlApiFetcher
from shared.fetch.brightdata.job import CrawlJob
from shared.records.deliveries import NotADelivery, read_records
from shared.store.folder import FolderStore
from shared.store.s3 import S3Store
from tests.standins.brightdata import BrightDataStandIn
from tests.standins.website import Website, html

PREFIX = "landing/site/run/0/"
DESTINATION = Destination("corpus", "us-east-1", "arn:aws:iam::123456789012:role/deliver", "hl_1")
ALL_LANDED = {"a": "", "b": "", "gone": "dead_page"}


class Crawl:
    """A caller that keeps progress as JSON, and notes its waits without waiting."""

    def __init__(self, vendor, site, store):
        self.vendor, self.store = vendor, store
        self.urls = [f"{site.url}/{name}" for name in ALL_LANDED]
        api = BrightData(vendor.token, vendor.url)
        self.fetcher = CrawlApiFetcher(api, store, country=None, destination=None, poll_seconds=10)
        self.stored = Progress().model_dump_json()
        self.waits = []
        self.hurried = False

    @property
    def progress(self):
        return Progress.model_validate_json(self.stored)

    def save(self, progress):
        self.stored = progress.model_dump_json()

    def advance(self):
        wave = Wave([Target(url) for url in self.urls], PREFIX, self.save, lambda: self.hurried)
        return self.fetcher.advance(wave, self.progress)

    def finish(self):
        while not self.progress.done:
            self.save(self.advance())
            self.waits.append(self.progress.wait_seconds)
            assert len(self.waits) < 500
        return self.progress

    def landed(self):
        codes = {}
        for key in self.store.keys(PREFIX):
            with suppress(NotADelivery), self.store.open(key) as file:
                codes |= {r.requested.rpartition("/")[2]: r.error_code for r in read_records(file)}
        return codes

    def assert_complete(self):
        progress = self.finish()
        assert (progress.error, progress.rows, progress.billed) == ("", 3, 3)
        assert self.landed() == ALL_LANDED


@pytest.fixture(scope="module")
def site():
    with Website({"/a": html("A"), "/b": html("B")}) as site:
        yield site


@pytest.fixture
def vendor():
    with BrightDataStandIn(role_arn=DESTINATION.role_arn, external_id="hl_1") as vendor:
        yield vendor


@pytest.fixture
def crawl(vendor, site, tmp_path):
    return Crawl(vendor, site, FolderStore(tmp_path))


@pytest.fixture
def few_polls(monkeypatch):
    monkeypatch.setattr(backoff, "_MAX_WAITS", dict.fromkeys(backoff._MAX_WAITS, 3))
    monkeypatch.setattr(backoff, "_MIN_WAIT_SECONDS", {})


@pytest.fixture(scope="module")
def s3():
    with mock_aws():
        client = boto3.client("s3")
        client.create_bucket(Bucket="corpus")
        yield client


@pytest.fixture
def delivered(vendor, site, s3):
    vendor.s3 = s3
    crawl = Crawl(vendor, site, S3Store(s3, "corpus"))
    crawl.store.delete(list(crawl.store.keys(PREFIX)))
    crawl.fetcher.destination = DESTINATION
    return crawl


def test_a_wave_is_paid_for_once_and_polled_with_back_off(crawl, vendor):
    vendor.running_polls = 6
    crawl.fetcher.country = "de"

    crawl.assert_complete()

    assert vendor.submitted == crawl.urls
    assert vendor.snapshots["sd_000001"].inputs[0]["country"] == "DE"
    assert crawl.waits == [10, 20, 40, 60, 60, 60, 60, 0]
    assert vendor.token not in crawl.stored


def test_a_snapshot_of_only_errors_still_lands_its_rows(crawl):
    crawl.urls = crawl.urls[2:]

    assert (crawl.finish().rows, crawl.progress.billed) == (1, 1)
    assert crawl.landed() == {"gone": "dead_page"}


@pytest.mark.parametrize("lag", [0, 4])
def test_a_lost_trigger_reply_is_found_again(crawl, vendor, lag):
    vendor.lose_trigger_replies, vendor.list_lag = 1, lag

    crawl.assert_complete()

    assert vendor.submitted == crawl.urls


def test_a_process_killed_after_its_trigger_does_not_pay_again(crawl, vendor):
    crawl.advance()  # and its result is never stored

    assert crawl.progress.billed == 3
    crawl.assert_complete()
    assert vendor.submitted == crawl.urls


@pytest.mark.parametrize(("age_seconds", "lag"), [(0, 0), (60, 2)])
def test_an_older_snapshot_of_the_same_inputs_is_not_adopted(crawl, vendor, age_seconds, lag):
    crawl.finish()
    vendor.snapshots["sd_000001"].created -= age_seconds
    vendor.snapshots["sd_000001"].unlisted_for = lag
    crawl.save(Progress())
    vendor.fail("trigger", 500, "Internal server error")

    assert crawl.finish().job["snapshot_id"] == "sd_000002"


def test_another_sites_snapshot_is_not_adopted(crawl, vendor, site, tmp_path):
    vendor.fail("trigger", 0)
    crawl.save(crawl.advance())
    other = Crawl(vendor, site, FolderStore(tmp_path / "other"))
    other.urls = other.urls[:2]
    other.finish()

    crawl.assert_complete()


def test_a_lost_trigger_is_not_repeated_while_the_list_cannot_be_read(crawl, vendor):
    vendor.lose_trigger_replies = 1
    crawl.save(crawl.advance())
    vendor.fail("snapshots", 500, times=99)

    assert "HTTP 500" in crawl.finish().error
    assert (crawl.progress.billed, vendor.calls.count("trigger")) == (3, 1)


def test_triggers_that_keep_failing_are_given_up(crawl, vendor):
    vendor.fail("trigger", 502, times=99)

    assert "failed to start a job" in crawl.finish().error
    assert (crawl.progress.billed, vendor.calls.count("trigger")) == (0, 3)


@pytest.mark.parametrize("route", ["snapshots", "trigger", "progress", "download"])
@pytest.mark.parametrize("status", [0, 429, 503])
def test_passing_failures_are_borne(crawl, vendor, route, status):
    vendor.fail(route, status, times=2)

    crawl.assert_complete()

    assert vendor.submitted == crawl.urls


@pytest.mark.parametrize(
    ("destination", "poll_seconds", "waits"),
    [(DESTINATION, 10, [310] * 5), (None, 10, [4, 8, 16, 32, 32]), (None, 0.01, [1] * 5)],
)
def test_429s_obey_retry_after_back_off_and_end(crawl, vendor, destination, poll_seconds, waits):
    crawl.fetcher.destination, crawl.fetcher.poll_seconds = destination, poll_seconds
    vendor.fail("trigger", 429, "too many running jobs", {"Retry-After": "900"})
    vendor.fail("trigger", 429, "too many running jobs", {"Retry-After": "1"}, times=99)

    assert "too many running jobs" in crawl.finish().error
    assert crawl.waits == [900, *waits, 0]
    assert crawl.progress.billed == 0


def test_the_tenth_429_in_a_window_is_followed_by_a_whole_window(crawl, vendor):
    vendor.fail("trigger", 429, times=5)
    vendor.fail("progress", 429, times=5)

    crawl.assert_complete()

    assert crawl.waits.count(310) == 1


@pytest.mark.parametrize(
    ("stage", "counter", "poll_seconds", "least_seconds", "most_seconds"),
    [
        ("collect", "waits", 10, 6 * 3600, 6 * 3600 + 120),
        ("collect", "waits", 0, 1800, 1832),
        ("download", "waits", 0, 300, 332),
        ("download", "failures", 0, 15, 47),
        ("find", "waits", 0, 7, 39),
    ],
)
def test_waits_end_but_short_polls_do_not_shrink_a_deadline_to_nothing(
    stage, counter, poll_seconds, least_seconds, most_seconds
):
    next_wait = backoff.after_poll if counter == "waits" else backoff.after_failure
    waits = []
    while wait := next_wait(CrawlJob(stage=stage, **{counter: len(waits)}), poll_seconds):
        waits.append(int(wait))
        assert len(waits) < 500

    assert least_seconds <= sum(waits) <= most_seconds


@pytest.mark.parametrize(("status", "said"), [(202, "in time"), (500, "HTTP 500")])
def test_a_download_that_never_comes_is_given_up(crawl, vendor, few_polls, status, said):
    vendor.fail("download", status, times=99)

    assert said in crawl.finish().error


def test_a_server_without_the_list_parts_or_counts_is_downloaded_whole(crawl, vendor):
    vendor.ending = {"status": "ready"}
    for route in ("snapshots", "parts"):
        vendor.fail(route, 404, "Not found", times=99)

    assert (crawl.finish().error, crawl.landed()) == ("", ALL_LANDED)


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (401, "Invalid credentials", "token"),
        (400, "Customer is not active", "not active"),
        (404, "dataset does not exist", "dataset does not exist"),
        (400, {"errors": [["country", "not allowed"]], "index": 1}, "country setting"),
    ],
)
def test_a_refused_trigger_ends_the_wave_at_no_cost(crawl, vendor, status, body, said):
    vendor.fail("trigger", status, body)

    assert said in crawl.finish().error
    assert (crawl.progress.billed, crawl.waits) == (0, [0])


@pytest.mark.parametrize("invalid", [[0], [1], [2], [0, 1], [1, 2], [0, 1, 2]])
@pytest.mark.parametrize(("line", "first_index"), [(True, 1), (False, 0), (False, 1)])
def test_an_invalid_input_fails_alone(crawl, vendor, invalid, line, first_index):
    vendor.invalid_urls = {crawl.urls[at] for at in invalid}
    vendor.validation_style = {"line": line, "first_index": first_index}

    assert (crawl.finish().rows, crawl.progress.error) == (3, "")
    assert crawl.landed() == ALL_LANDED | {list(ALL_LANDED)[at]: "bad_input" for at in invalid}


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ({"status": "failed", "error_message": "Account is suspended"}, "suspended"),
        ({"status": "error"}, "no reason"),
        ({"status": "canceled"}, "cancelled"),
        ({"status": "cancelled"}, "cancelled"),
        ({"status": "digesting"}, "in time"),
    ],
)
def test_a_snapshot_that_ends_badly_fails_the_wave_and_counts_as_paid(
    crawl, vendor, few_polls, ending, said
):
    vendor.ending = ending

    assert said in crawl.finish().error
    assert (crawl.progress.rows, crawl.progress.billed) == (0, 3)


def test_an_empty_snapshot_is_no_rows(crawl, vendor):
    vendor.ending = {"status": "failed", "error_message": "Snapshot is empty"}

    assert (crawl.finish().rows, crawl.progress.billed, crawl.progress.error) == (0, 0, "")


@pytest.mark.parametrize(
    "ending",
    [{"status": "ready"}, {"status": "failed", "error_message": "Failed to deliver snapshot"}],
)
def test_without_counts_the_rows_are_counted_and_all_are_taken_as_billed(delivered, vendor, ending):
    vendor.ending = ending

    assert (delivered.finish().rows, delivered.progress.billed) == (3, 3)
    assert delivered.landed() == ALL_LANDED


def test_the_deadline_cancels_the_snapshot(crawl, vendor, few_polls):
    vendor.running_polls = 10**6

    assert "in time" in crawl.finish().error
    assert vendor.snapshots["sd_000001"].canceled


@pytest.mark.parametrize("lost", [0, 1])
def test_cancel_stops_the_snapshot_and_never_raises(crawl, vendor, lost):
    vendor.lose_trigger_replies = lost
    progress = crawl.advance()
    vendor.fail("cancel", 500)

    crawl.fetcher.cancel(progress)
    crawl.fetcher.cancel(progress)

    assert vendor.snapshots["sd_000001"].canceled


@pytest.mark.parametrize(
    "reply",
    [
        (202, {"status": "building"}),
        (409, "Snapshot is not ready"),
        (200, {"status": "building", "message": "Try again in 10s"}),
        (200, ""),
        (200, gzip.compress(b'{"url": "https://e.com/x", "markdown": "x"}\n', mtime=0)[:-4]),
        (200, '{"url": "https://e.com/x", "markdown": "x"}\n{"url": "ht'),
        (
            200,
            '{"url": "https://e.com/x", "markdown": "x"}\n',
            {"Content-Length": 99, "Connection": "close"},
        ),
    ],
)
def test_a_body_that_is_not_the_whole_snapshot_never_lands(crawl, vendor, reply):
    vendor.fail("download", *reply)

    crawl.assert_complete()


def test_an_expired_snapshot_fails_the_wave(crawl, vendor):
    vendor.fail("download", 400, "Snapshot is expired")

    assert "expired" in crawl.finish().error


def test_a_large_snapshot_is_downloaded_in_parts_over_several_calls(crawl, vendor):
    crawl.urls = [f"https://out-of-reach.invalid/{n}" for n in range(2001)]
    crawl.hurried, vendor.building_downloads = True, 1

    assert crawl.finish().rows == len(crawl.landed()) == 2001
    assert vendor.calls.count("download") == len(list(crawl.store.keys(PREFIX))) == 3


@pytest.mark.parametrize("key", ["id", "delivery_id"])
def test_with_a_destination_bright_data_delivers(delivered, vendor, key):
    vendor.delivery_id_key = key

    delivered.assert_complete()

    assert "download" not in vendor.calls
    assert f"{PREFIX}sd_000001_1.jsonl.gz" in delivered.store.keys(PREFIX)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda vendor: setattr(vendor, "delivery_status", "canceled"),
        lambda vendor: setattr(vendor, "delivery_status", "pending"),
        lambda vendor: setattr(vendor, "external_id", "someone else's"),
        lambda vendor: vendor.fail("deliver", 400, "Snapshot is empty"),
        lambda vendor: vendor.fail("deliver", 400, "Snapshot is not ready", times=99),
        lambda vendor: vendor.fail("deliver", 500, times=99),
        lambda vendor: vendor.fail("delivery", 404, "Delivery does not exist"),
    ],
)
def test_a_delivery_that_fails_or_stalls_is_downloaded(delivered, vendor, spoil):
    spoil(vendor)

    delivered.assert_complete()

    assert vendor.calls.count("download") == 1


def test_missing_rows_are_landed_again_once_at_no_cost(delivered, vendor):
    vendor.lose_delivered_rows = 1
    first = delivered.finish()
    assert len(delivered.landed()) == 2

    delivered.save(delivered.fetcher.land_again(first))

    delivered.assert_complete()
    assert vendor.submitted == delivered.urls
    assert delivered.fetcher.land_again(delivered.progress) is None
