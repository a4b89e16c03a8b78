"""Verifying a sync, against the stand-in's quotas and on a clock that nobody waits for."""

from collections import Counter
from dataclasses import replace
from uuid import uuid4

import pytest

from shared.corpus.change_feed import SyncJob
from shared.corpus.sync_state import LastSync, save_last_sync
from shared.errors import Busy, SitekbError
from shared.index import inspection
from shared.index.ingestion import OUTDATED, Ingestion
from tests.index.pages import write
from tests.standins.bedrock import THROTTLED
from tests.standins.clock import FakeClock

pytestmark = pytest.mark.slow

LIST, LOOK_UP = "ListKnowledgeBaseDocuments", "GetKnowledgeBaseDocuments"


class Site:
    def __init__(self, bucket, bedrock, knowledge_base):
        self.bucket, self.bedrock, self.wanted = bucket, bedrock, {}
        self.clock = bedrock.rates.clock = FakeClock()
        self.ingestion = Ingestion(bucket, knowledge_base, clock=self.clock)
        bedrock.polls = 0

    def write(self, name, text="Text.", **options):
        key = write(self.bucket, str(name), text, **options)
        self.wanted[key] = f"20270101-{uuid4().hex}"
        return key

    def remove(self, key):
        self.bucket.delete([key, f"{key}.metadata.json"])
        del self.wanted[key]

    def sync(self, name="docs"):
        """Return the result. `asked` then counts the requests about documents."""
        job, run_id, result = SyncJob(token=""), uuid4().hex, None
        self.bedrock.calls.clear()
        while not result:
            self.clock.sleep(10)
            try:
                result = replace(self.ingestion).apply(name, self.wanted, job, run_id)
            except Busy:
                job.polls += 1
                assert job.polls < 10
        last = LastSync(identity=self.ingestion.identity(), refused=result.refused)
        save_last_sync(self.bucket, name, "bedrock", last)
        self.asked = Counter(call for call, _ in self.bedrock.calls if call in (LIST, LOOK_UP))
        for document in self.bedrock.documents.values():
            document.updated -= 60  # S3 dates a write only to the second
        return result


@pytest.fixture
def site(bucket, bedrock, knowledge_base):
    return Site(bucket, bedrock, knowledge_base)


def test_a_sync_checks_what_changed_within_the_quota_and_resumes(site, bedrock, monkeypatch):
    keys = [site.write(number) for number in range(30)]
    bedrock.page_size = 2
    monkeypatch.setattr(inspection, "SLICE_SECONDS", 1.5)
    assert (site.sync().still_owed, site.asked) == ([], {LIST: 15})

    site.write(0, "Changed.")
    site.remove(keys[1])
    assert (site.sync().still_owed, site.asked) == ([], {LOOK_UP: 1})
    assert len(bedrock.requests(LOOK_UP)[0]["documentIdentifiers"]) == 2
    assert bedrock.rates.throttled == 0

    # With nothing changed it checks everything, and a throttle costs only its own request.
    del bedrock.documents[keys[2]]
    bedrock.drop, bedrock.rates.per_second = {keys[2]}, {LIST: 1}
    assert site.sync().still_owed == [keys[2]]
    assert site.asked[LIST] - bedrock.rates.throttled == 15
    assert bedrock.rates.throttled > 10
    assert list(site.bucket.keys("state/sites/docs/applied/")) == [site.ingestion._key("docs")]


@pytest.mark.parametrize("keeps_old_text", [True, False])
def test_a_dropped_update_fails_the_sync_wherever_the_old_text_goes(site, bedrock, keeps_old_text):
    key = site.write("a")
    site.sync()
    bedrock.drop, bedrock.keeps_old_text = {"Changed"}, keeps_old_text
    site.write("a", "Changed.")
    result = site.sync()
    assert result.still_owed == [key]
    assert (result.refused[key].reason == OUTDATED) == keeps_old_text
    assert bool(site.sync().still_owed) == keeps_old_text  # text that was taken back stays owed
    bedrock.drop = set()
    assert site.sync().refused == {}


def test_other_sites_updates_do_not_vouch_for_a_dropped_one(site, bedrock):
    def write_other_site(text):
        for name in "xy":
            write(site.bucket, name, text, site="other")

    key = site.write("a")
    write_other_site("Text.")
    site.sync()
    bedrock.drop = {"Changed"}
    bedrock.keeps_old_text = True
    site.write("a", "Changed.")
    write_other_site("New.")
    assert site.sync().still_owed == [key]


def test_an_update_passes_if_dates_never_move_or_another_job_took_it_in(site, bedrock):
    site.write("a")
    site.sync()
    site.write("a", "Changed.")
    site.clock.sleep(10)
    site.ingestion.knowledge_base.job(site.ingestion.knowledge_base.start_job("other", "run"))
    assert site.sync().still_owed == []
    bedrock.dates_updates = False
    site.write("a", "Changed again.")
    assert site.sync().still_owed == []


@pytest.mark.parametrize(("reason", "lasts"), [(THROTTLED, False), ("Too many tokens.", True)])
def test_only_a_documents_own_fault_counts_as_a_refusal(site, bedrock, reason, lasts):
    key = site.write("a")
    bedrock.refuse[key] = reason
    assert [site.sync().still_owed for _ in range(2)] == [[key], [] if lasts else [key]]


def test_a_page_that_only_a_failed_job_took_in_is_checked_when_it_goes(site, bedrock):
    key, bedrock.endings = site.write("a"), [{"status": "FAILED"}]
    with pytest.raises(SitekbError, match="failed"):
        site.sync()
    bedrock.documents, _ = bedrock._ingest()
    site.remove(key)
    site.write("b")
    bedrock._ingest = lambda: (bedrock.documents, {"status": "COMPLETE"})
    assert site.sync().lingering == [key]


def test_an_address_too_long_to_look_up_is_found_in_the_listing(site):
    site.write("a", site="n" * 110)
    assert (site.sync("n" * 110).still_owed, site.asked) == ([], {LOOK_UP: 1, LIST: 1})
