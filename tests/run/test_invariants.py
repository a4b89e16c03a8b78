"""Any history of edits, locks, moves, outages, crashes and waits keeps the corpus's promises."""

from contextlib import suppress

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from shared.corpus.manifest import load_manifest
from tests.standins.answers import BAD, LOGIN, article
from tests.standins.corpus import Corpus, Killed
from tests.standins.memory import MemoryStore, MemoryWebsite
from tests.standins.website import Reply, html, redirect

NAMES = ["ash", "beech", "cedar", "elm", "fir", "oak"]
names, kinds = st.sampled_from(NAMES), st.sampled_from(sorted(BAD))
waits = st.sampled_from([0.1, 1, 8, 31])


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.patches = pytest.MonkeyPatch()
        self.web = MemoryWebsite(self.patches)
        self.web.pages = {f"/{name}": article(name) for name in NAMES}
        self.web.pages["/"] = html("Home", links=list(self.web.pages))
        self.web.pages |= {f"/login?next=/{name}": LOGIN for name in NAMES}
        self.edits, self.is_dirty = 0, False
        self.corpus = self.crawl_afresh()

    def teardown(self):
        self.patches.undo()

    def crawl_afresh(self):
        corpus = Corpus(MemoryStore())
        corpus.configure(seeds=[self.web.url])
        corpus.normalize_on_landing()
        corpus.run()
        return corpus

    # What the site does

    @rule(name=names)
    def edit(self, name):
        self.edits += 1
        self.web.pages[f"/{name}"] = article(name, price=self.edits)

    @rule(name=names, source=names)
    def copy(self, name, source):
        if "Buy now" in str(self.web.pages[f"/{source}"]):
            self.web.pages[f"/{name}"] = self.web.pages[f"/{source}"]

    @rule(name=names, status=st.sampled_from([301, 302]))
    def move(self, name, status):
        self.web.pages[f"/new/{name}"] = self.web.pages[f"/{name}"]
        self.web.pages[f"/{name}"] = redirect(f"/new/{name}", status)

    @rule(name=names)
    def hide(self, name):
        self.web.pages[f"/{name}"] = Reply(article(name), headers={"X-Robots-Tag": "noindex"})

    @rule(broken=st.sets(names, min_size=1), kind=kinds)
    def go_bad(self, broken, kind):
        self.web.pages |= {f"/{name}": BAD[kind](name) for name in broken}

    # What happens to the corpus

    @rule(at=st.integers(0, 40), after=st.booleans())
    def crash(self, at, after):
        self.corpus.store.die_at, self.corpus.store.die_after_writing = at, after
        with suppress(Killed):
            self.corpus.run()
        self.corpus.store.die_at, self.is_dirty = None, True

    @precondition(lambda self: not self.is_dirty)
    @rule(at=st.integers(0, 50))
    def repeat_an_event(self, at):
        landed, before = list(self.corpus.store.keys("landing/")), self.corpus.files()
        self.corpus.deliver_event(landed[at % len(landed)])
        assert self.corpus.files() == before

    @precondition(lambda self: not self.is_dirty)
    @rule()
    def lose_state(self):
        self.corpus.lose("state/sites/")
        self.run(1)

    @rule(days=waits)
    def wait_and_run(self, days):
        self.run(days)

    def run(self, days):
        report = self.corpus.run(days_later=days)
        assert len(self.corpus.files()) == 2 * len(self.corpus.texts())
        assert all(self.corpus.entry(f"{self.web.url}/{name}") for name in NAMES)
        assert self.corpus.is_indexed
        self.is_dirty = False
        return report

    # The two sides of the promise

    @rule(broken=st.sets(names, min_size=1), kind=kinds, days=waits)
    def one_bad_answer_changes_nothing(self, broken, kind, days):
        self.run(1)
        entries = load_manifest(self.corpus.store, "site").entries
        good = [entries[f"{self.web.url}/{name}"] for name in broken]
        paths = [
            e.url.removeprefix(self.web.url)
            for e in good
            if e.published and not (e.doubt or e.held)
        ]
        before, pages = self.corpus.texts(), dict(self.web.pages)
        paths = [path for path in paths if "Buy now" in before[path]]
        self.go_bad({path[1:] for path in paths}, kind)
        self.run(days)
        assert [self.corpus.texts().get(path) for path in paths] == [before[p] for p in paths]
        self.web.pages = pages

    @rule()
    def a_site_that_has_settled_matches_a_fresh_crawl(self):
        for days in (1, 1, 31, 1):
            if self.run(days).held:
                assert self.corpus.run("approve").status == "ok"
        self.run(1)
        jobs = len(self.corpus.index.jobs)
        assert (self.run(1).held, self.corpus.document_writes) == (0, [])
        assert len(self.corpus.index.jobs) == jobs

        fresh = self.crawl_afresh()
        met = load_manifest(fresh.store, "site").entries
        ours = load_manifest(self.corpus.store, "site").entries
        for url, entry in met.items():
            assert (url, text_of(ours[url])) == (url, text_of(entry))
        assert set(fresh.texts().values()) <= set(self.corpus.texts().values())

    @invariant()
    def no_document_lacks_its_sidecar_or_holds_an_error_page(self):
        files = self.corpus.files()
        for key in (key for key in files if key.endswith(".md")):
            assert f"{key}.metadata.json" in files
            assert files[key].split()[1].decode() in ("Home", *NAMES)


def text_of(entry):
    """A duplicate has its text too, whichever address is cited."""
    return entry.version and entry.version.fingerprint


@pytest.mark.timeout(900)
@pytest.mark.parametrize("histories", [3, pytest.param(80, marks=pytest.mark.slow)])
def test_histories(histories):
    limits = settings(max_examples=histories, stateful_step_count=12, phases=[Phase.generate])
    run_state_machine_as_test(History, settings=limits)
