"""The requests that verify a sync, against a Knowledge Base in memory that keeps Bedrock's quotas.

    python -m benchmarks.sync_requests [--documents 100000]

Its clock is simulated: a request takes 0.1 s, and a step that must wait resumes after 10 s.
"""

import argparse
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from shared.corpus.change_feed import SyncJob
from shared.errors import Busy
from shared.index.ingestion import Ingestion
from shared.index.knowledge_base import Documents, Job, Listed
from shared.store.keys import SIDECAR_SUFFIX, SiteKeys
from tests.standins.bedrock import REQUESTS_PER_SECOND
from tests.standins.clock import FakeClock, Rates
from tests.standins.memory import MemoryStore

LATENCY_SECONDS, WAIT_SECONDS = 0.1, 10
PAGE_SIZE, LOOKUP_SIZE = 100, 10


class MemoryKnowledgeBase:
    def __init__(self, keys: list[str], clock: FakeClock) -> None:
        self.keys, self.clock = keys, clock
        self.rates = Rates(REQUESTS_PER_SECOND, clock)
        self.requests: Counter[str] = Counter()

    def identity(self) -> str:
        return "memory"

    def start_job(self, site: str, token: str) -> str:
        self._request("StartIngestionJob")
        return token

    def job(self, job_id: str) -> Job:
        self._request("GetIngestionJob")
        return Job("complete", scanned=len(self.keys))

    def list_page(self, cursor: str) -> tuple[Documents, str]:
        self._request("ListKnowledgeBaseDocuments")
        end = int(cursor or 0) + PAGE_SIZE
        page = dict.fromkeys(self.keys[end - PAGE_SIZE : end], Listed("indexed"))
        return page, str(end) if end < len(self.keys) else ""

    def look_up(self, keys: Sequence[str]) -> Documents:
        self._request("GetKnowledgeBaseDocuments")
        assert len(keys) <= LOOKUP_SIZE
        return dict.fromkeys(keys, Listed("indexed"))

    def _request(self, operation: str) -> None:
        self.requests[operation] += 1
        self.clock.sleep(LATENCY_SECONDS)
        if not self.rates.allow(operation):
            raise Busy("throttled")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=100_000)
    count = parser.parse_args().documents
    keys = [SiteKeys("big").document(f"https://example.com/p{n}") for n in range(count)]
    store, clock = MemoryStore(), FakeClock()
    for key in keys:
        store.put(key, b"")
        store.put(key + SIDECAR_SUFFIX, b"")
    knowledge_base = MemoryKnowledgeBase(keys, clock)
    ingestion = Ingestion(store, knowledge_base, clock=clock)

    wanted: dict[str, str] = {}
    for run, (label, changed) in enumerate((("first", keys), ("2% changed", keys[::50]))):
        wanted |= dict.fromkeys(changed, f"20270101-{run}")
        knowledge_base.requests.clear()
        job, result, steps = SyncJob(token=""), None, 0
        began, cpu = clock.now + WAIT_SECONDS, time.process_time()
        while not result:
            clock.sleep(WAIT_SECONDS)
            steps += 1
            with suppress(Busy):
                result = ingestion.apply("big", wanted, job, str(run))
        assert not result.still_owed
        print(
            f"{label}: {dict(knowledge_base.requests)}, {knowledge_base.rates.throttled} throttled,"
            f" {steps} steps, {clock.now - began:.0f} s, {time.process_time() - cpu:.1f} CPU s"
        )


if __name__ == "__main__":
    main()
