"""Any history of edits, outages, crashes and repeated events keeps the corpus's promises."""

import re

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from shared.corpus.manifest import load_manifest
from tests.standins.corpus import Corpus, Killed
from tests.standins.memory import MemoryStore, MemoryWebsite
from tests.standins.website import Reply, html

PATHS = [f"/p{number}" for number in range(6)]
OUTAGES = {
    "error": Reply("", 500),
    "blocked": Reply("", 403),
    "challenge": "<title>Just a moment...</title><p>Enable JavaScript and cookies to continue</p>",
}
paths = st.sampled_from(PATHS)


class History(RuleBasedStateMachine):
    @initialize()
    def first_run(self):
        self.web = MemoryWebsite(self.patches)
        self.corpus = Corpus(MemoryStore())
        self.corpus.configure(seeds=[self.web.url])
        self.corpus.normalize_on_landing()
        self.web.pages["/"] = html("Home", links=PATHS)
        self.edits, self.texts, self.gone_for, self.dirty = 0, {}, dict.fromkeys(PATHS, 0), False
        for path in PATHS:
            self.edit(path)
        self.corpus.run()
        self.stored = self.corpus.texts()

    def __init__(self):
        super().__init__()
        self.patches = pytest.MonkeyPatch()

    def teardown(self):
        self.patches.undo()

    @rule(path=paths)
    def edit(self, path):
        self.edits += 1
        self.serve(path, f"Edition{self.edits}")

    @rule(path=paths, source=paths)
    def copy(self, path, source):
        # Only of stored text: the same new text on many pages is a notice, tested elsewhere.
        if self.texts.get(source) and self.texts[source] == self.edition(source) and not self.dirty:
            self.serve(path, self.texts[source])

    @rule(path=paths)
    def delete(self, path):
        self.web.pages[path], self.texts[path] = Reply("", 404), None

    @rule(broken=st.sets(paths, min_size=1), kind=st.sampled_from(sorted(OUTAGES)))
    def outage(self, broken, kind):
        for path in broken:
            self.web.pages[path], self.texts[path] = OUTAGES[kind], ""

    @rule(at=st.integers(0, 40), after=st.booleans())
    def crash(self, at, after):
        self.corpus.store.die_at, self.corpus.store.die_after_writing = at, after
        try:
            self.corpus.run()
        except Killed:
            self.dirty = True
        self.corpus.store.die_at = None
        self.count_absences()
        entries = load_manifest(self.corpus.store, "site").entries
        committed = {url.removeprefix(self.web.url) for url, e in entries.items() if e.published}
        self.stored = {path: self.stored.get(path) for path in committed}
        self.dirty = True

    @rule(data=st.data())
    def repeat_an_event(self, data):
        if self.dirty or not (landed := list(self.corpus.store.keys("landing/"))):
            return
        before = self.corpus.files()
        self.corpus.deliver_event(landed[data.draw(st.integers(0, 50)) % len(landed)])
        assert self.corpus.files() == before

    @precondition(lambda self: not self.dirty)
    @rule()
    def lose_state(self):
        self.corpus.lose("state/sites/")
        self.run()

    @rule()
    def run(self):
        report = self.corpus.run()
        self.count_absences()
        now = self.corpus.texts()
        for path, text in self.stored.items():
            if self.texts.get(path) == "" and not self.dirty:  # it failed
                assert text in now.values(), path
            if self.texts.get(path, "") is None and self.gone_for[path] < 2 and not self.dirty:
                assert text in now.values(), path
        for path, edition in self.texts.items():
            if edition and not (report.held or report.error):
                assert sum(edition == self.edition(p, now) for p in now) == 1, path
        assert len(self.corpus.files()) == 2 * len(now)
        assert all(self.corpus.entry(self.web.url + path).reason for path in PATHS)
        assert self.corpus.is_indexed
        self.stored, self.dirty = now, False

    @rule()
    def settle(self):
        self.run()
        self.run()
        jobs = len(self.corpus.index.jobs)
        report = self.corpus.run()
        self.count_absences()
        assert (self.corpus.document_writes, len(self.corpus.index.jobs)) == ([], jobs)
        if report.status == "ok":
            assert not any(self.texts.get(path, "") is None for path in self.corpus.texts())

    @invariant()
    def no_document_lacks_its_sidecar_or_holds_junk(self):
        files = self.corpus.files()
        for key in (key for key in files if key.endswith(".md")):
            assert f"{key}.metadata.json" in files
            assert re.match(rb"# (Home|Edition)", files[key])

    def serve(self, path, edition):
        self.web.pages[path], self.texts[path] = html(edition), edition

    def edition(self, path, texts=None):
        text = (texts or self.stored).get(path)
        return text and text.split()[1]

    def count_absences(self):
        for path in PATHS:
            self.gone_for[path] += self.texts[path] is None


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=25, stateful_step_count=14)
