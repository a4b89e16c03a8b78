"""The plan, case by case: an entry, what a run saw of it, and the entry that follows."""

from dataclasses import replace

import pytest

from shared.codes import Code, Reason
from shared.corpus.manifest import Entry, Outcome
from shared.corpus.receipt import Observation
from shared.corpus.versions import Version
from shared.discover.frontier_entry import FrontierEntry
from shared.reconcile.evidence import Evidence, Observations
from shared.reconcile.plan import approved, changes, make_plan, partial_ingest
from shared.site.settings import Site

SITE = Site(name="site")


def version(text, **fields):
    return Version(text, 20270101, text, text, 5000, **fields)


def stored(url, **fields):
    return Entry(url, Outcome.PAGE, version=version(url), published=True, **fields)


def page(url, text=None):
    return Observation(url, Outcome.PAGE, version=version(text or url), source="file")


def other(url, outcome, code, **fields):
    return Observation(url, outcome, Reason(code), **fields)


def gone(url):
    return other(url, Outcome.GONE, Code.DEAD_PAGE)


def failed(url):
    return other(url, Outcome.FAILED, Code.CRAWL_ERROR)


HEALTHY = [f"/h{number}" for number in range(9)]


def evidence(*seen, **fields):
    return Evidence(Observations({each.url: each for each in seen}), fetched_at=1, **fields)


def plan(entries, *seen, **fields):
    """Plan among healthy pages, unless `seen` speaks of those."""
    before = {entry.url: entry for entry in [*map(stored, HEALTHY), *entries]}
    return make_plan(before, evidence(*map(page, HEALTHY), *seen, **fields), SITE)


A = stored("/a")
MOVED = other("/a", Outcome.REDIRECT, Code.REDIRECT, target="/h0")
BANNED = {"frontier": {"/a": FrontierEntry("refused", Reason(Code.BANNED))}}
CASES = {
    "a new page": (None, [page("/a")], {}, ("/a", Code.STORED, 0)),
    "an edit": (A, [page("/a", "new")], {}, ("new", Code.STORED, 0)),
    "not modified": (A, [Observation("/a", Outcome.PAGE)], {}, ("/a", Code.STORED, 0)),
    "304 with no text": (None, [Observation("/a", Outcome.PAGE)], {}, (None, Code.NOT_MODIFIED, 0)),
    "not fetched": (A, [], {}, ("/a", Code.STORED, 0)),
    "a failure": (A, [failed("/a")], {}, ("/a", Code.CRAWL_ERROR, 0)),
    "gone once": (A, [gone("/a")], {}, ("/a", Code.DEAD_PAGE, 1)),
    "gone twice": (replace(A, strikes=1), [gone("/a")], {}, (None, Code.DEAD_PAGE, 2)),
    "back again": (replace(A, strikes=1), [page("/a")], {}, ("/a", Code.STORED, 0)),
    "gone, then failing": (replace(A, strikes=1), [failed("/a")], {}, ("/a", Code.CRAWL_ERROR, 0)),
    "moved twice": (replace(A, strikes=1), [MOVED], {}, (None, Code.REDIRECT, 2)),
    "gone in a failed run": (
        replace(A, strikes=1),
        [gone("/a")],
        {"error": "No."},
        ("/a", Code.STORED, 1),
    ),
    "absent from a whole delivery": (A, [], {"whole_site": True}, ("/a", Code.ABSENT, 1)),
    "linked no more": (A, [], {"every_link": True}, ("/a", Code.STORED, 0)),
    "noindex": (A, [other("/a", Outcome.NOINDEX, Code.NOINDEX)], {}, (None, Code.NOINDEX, 0)),
    "banned": (A, [], BANNED, (None, Code.BANNED, 0)),
    "now a duplicate": (A, [page("/a", "/h0")], {}, (None, Code.DUPLICATE, 0)),
}


@pytest.mark.parametrize(("entry", "seen", "run", "expected"), CASES.values(), ids=CASES)
def test_one_page(entry, seen, run, expected):
    after = plan([entry] if entry else [], *seen, **run).entries["/a"]
    assert (after.document and after.document.digest, after.reason.code, after.strikes) == expected


def test_an_address_with_no_text_is_forgotten_once_nothing_links_to_it():
    assert "/a" in plan([Entry("/a", Outcome.GONE)]).entries
    assert "/a" not in plan([Entry("/a", Outcome.GONE)], every_link=True).entries


@pytest.mark.parametrize(("failing", "fails"), [(4, False), (5, True), (9, True)])
def test_a_run_fails_when_most_stored_pages_do(failing, fails):
    assert bool(plan([], *map(failed, HEALTHY[:failing])).error) is fails


@pytest.mark.parametrize(("count", "action"), [(3, "remove"), (4, "hold")])
def test_too_many_removals_wait_for_approval(count, action):
    before = {url: stored(url, strikes=1) for url in HEALTHY}
    after = plan(before.values(), *map(gone, HEALTHY[:count])).entries
    assert [change.action for change in changes(before, after)] == [action] * count
    assert sum(entry.published for entry in approved(after, SITE).values()) == 9 - count


def test_a_partial_ingest_adds_and_edits_but_costs_no_page_its_document():
    before = {url: stored(url) for url in ("/a", "/b", "/c")} | {"/d": stored("/d", held=True)}
    after = partial_ingest(before, evidence(page("/a", "new"), page("/b", "/c"), page("/e")), SITE)
    assert [(c.action, c.url) for c in changes(before, after)] == [
        ("change", "/a"),
        ("hold", "/d"),
        ("add", "/e"),
    ]
