"""Two normalizers at once, in threads that take turns at every request to the store."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.standins.corpus import Corpus, page, pages
from tests.standins.memory import MemoryStore


class Interleaved(MemoryStore):
    """Once every thread is waiting to read or write, a seeded choice lets one of them go on."""

    def __init__(self, seed):
        super().__init__()
        self.random, self.turns = random.Random(seed), threading.Condition()
        self.names, self.running, self.waiting, self.chosen = {}, set(), set(), None

    def side_by_side(self, *tasks):
        def run(name, task):
            self.names[threading.get_ident()] = name
            try:
                return task()
            finally:
                with self.turns:
                    self.running.remove(name)
                    self._choose()

        self.running = set(range(len(tasks)))
        with ThreadPoolExecutor(len(tasks)) as pool:
            results = list(pool.map(run, range(len(tasks)), tasks))
        self.names.clear()
        return results

    def _choose(self):
        if self.waiting and self.waiting == self.running:
            self.chosen = self.random.choice(sorted(self.waiting))
            self.waiting.remove(self.chosen)
            self.turns.notify_all()

    def _take_turn(self):
        if (name := self.names.get(threading.get_ident())) is not None:
            with self.turns:
                self.waiting.add(name)
                self._choose()
                assert self.turns.wait_for(lambda: self.chosen == name, 10)
                self.chosen = None

    def get_with_etag(self, key):
        self._take_turn()
        return super().get_with_etag(key)

    def put(self, key, data, **condition):
        self._take_turn()
        return super().put(key, data, **condition)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("second", ["one.jsonl", "two.jsonl"], ids=["same file", "same pages"])
def test_two_normalizers_leave_whole_documents_and_the_next_run_agrees(seed, second):
    store = Interleaved(seed)
    corpus = Corpus(store)
    corpus.ingest(pages(3))
    for name in ("one", "two"):
        records = [
            page(path, f"File {name} on {path}.", f"{name} {path}") for path in ("/p1", "/new")
        ]
        corpus.drop_loose(f"{name}.jsonl", records, event=False)

    keys = "landing/site/one.jsonl", f"landing/site/{second}"
    results = store.side_by_side(*(lambda key=key: corpus.deliver_event(key) for key in keys))

    assert max(result.rows for result in results) == 2
    assert len(corpus.files()) == 2 * len(corpus.texts()) == 8
    assert corpus.run("sync").status == "ok"
    for key, text in corpus.files().items():
        if key.endswith(".md"):
            title = text.partition(b"\n")[0].removeprefix(b"# ")
            assert title in corpus.files()[f"{key}.metadata.json"]
    assert all("File" in corpus.texts()[path] for path in ("/p1", "/new"))
    assert corpus.is_indexed
