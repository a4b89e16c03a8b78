"""A run is killed at each of its writes in turn. The next run must end in the same corpus."""

import random
from contextlib import suppress

import pytest

from tests.standins.corpus import Killed
from tests.standins.memory import MemoryStore
from tests.standins.website import html

SAMPLE = 4  # in memory every write is tried, and on the slower stores a seeded sample
SEED = 4

NOTICE = html("A short break", "We are rearranging the shelves and will open again shortly.")
SHARED = html("Shared", "One text at two addresses.")
HIDDEN = '<meta name="robots" content="noindex">'
BEFORE = {name: html(f"Page {name}") for name in ("/edit", "/title", "/hide", "/n1", "/n2", "/n3")}
BEFORE |= {"/a": SHARED, "/b": SHARED}
AFTER = BEFORE | dict.fromkeys(("/n1", "/n2", "/n3"), NOTICE)
AFTER |= {
    "/edit": html("Page /edit", "Other words."),
    "/title": html("A new title"),
    "/hide": html("Page /hide", head=HIDDEN),
    "/a": html("No longer shared"),
    "/new": html("New"),
}


def serve(web, pages):
    web.pages = pages | {"/": html("Home", links=AFTER)}


def kill_points(corpus, writes):
    points = [(at, after) for at in range(writes) for after in (False, True)]
    if not isinstance(corpus.store.store, MemoryStore):
        return random.Random(SEED).sample(points, SAMPLE)
    # Dying after one write is dying before the next, unless the write sets off the normalizer.
    landings = [at for at, key in enumerate(corpus.store.writes) if key.startswith("landing/")]
    return [(at, after) for at, after in points if not after or at in landings]


def kill(corpus, point, *arguments):
    corpus.store.die_at, corpus.store.die_after_writing = point
    # Pages land in any order, so a run can need a write or two fewer than the one that was counted.
    with suppress(Killed):
        corpus.run(*arguments)
        assert point[0] >= len(corpus.store.writes)
    corpus.store.die_at = None


def next_run(corpus, *arguments, days_later=0.01):
    corpus.run(*arguments, days_later=days_later)
    assert corpus.is_indexed
    return corpus.files()


@pytest.fixture
def web(quick_web):
    return quick_web


@pytest.fixture
def stored(either, web):
    either.configure(seeds=[web.url])
    either.normalize_on_landing()
    serve(web, BEFORE)
    return either


@pytest.mark.slow
def test_a_first_run(stored):
    restore = stored.checkpoint()
    stored.run()
    expected = stored.files()
    for point in kill_points(stored, len(stored.store.writes)):
        restore()
        kill(stored, point)
        assert next_run(stored) == expected, point


def test_a_run_that_adds_changes_removes_and_meets_a_notice(stored, web):
    stored.run()
    serve(web, AFTER)
    restore = stored.checkpoint()
    stored.run()
    expected = stored.files()
    assert sorted(stored.texts()) == [
        "/",
        "/a",
        "/b",
        "/edit",
        "/n1",
        "/n2",
        "/n3",
        "/new",
        "/title",
    ]
    for point in kill_points(stored, len(stored.store.writes)):
        restore()
        kill(stored, point)
        assert next_run(stored) == expected, point


@pytest.mark.slow
def test_when_the_site_has_meanwhile_changed_back(stored, web):
    stored.run()
    original, restore = stored.files(), stored.checkpoint()
    serve(web, AFTER)
    stored.run()
    commit = stored.store.writes.index("state/sites/site/manifest.jsonl.gz")
    points = kill_points(stored, len(stored.store.writes))
    serve(web, BEFORE)
    there_and_back = next_run(stored, days_later=1)  # too late to take anything over
    for point in points:
        restore()
        serve(web, AFTER)
        kill(stored, point)
        serve(web, BEFORE)
        # A run has happened if, and only if, it wrote its manifest.
        expected = there_and_back if sum(point) > commit else original
        assert next_run(stored, days_later=1) == expected, point


def test_a_rollback(stored, web):
    stored.run()
    original = stored.files()
    serve(web, AFTER)
    stored.run()
    restore = stored.checkpoint()
    stored.run("rollback")
    for point in kill_points(stored, len(stored.store.writes)):
        restore()
        kill(stored, point, "rollback")
        assert next_run(stored, "rollback") == original, point
