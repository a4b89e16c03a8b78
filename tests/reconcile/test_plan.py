"""The plan, case by case: an entry, what a run saw of it, and the entry that follows."""

from dataclasses import replace

import pytest

from shared.codes import Code, Reason
from shared.corpus.doubt import Answer, Doubt
from shared.corpus.manifest import Entry, Outcome
from shared.corpus.receipt import Observation
from shared.corpus.versions import Version
from shared.discover.frontier_entry import FrontierEntry
from shared.reconcile.evidence import Evidence, Observations
from shared.reconcile.plan import approved, changes, make_plan, partial_ingest
from shared.site.settings import Site

SITE = Site(name="site")
NOW, DAY = 1_800_000_000, 86400


def version(text, **fields):
    return Version(text, 20270101, text, text, 5000, heading=text, **fields)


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


def evidence(*seen, action="crawl", **fields):
    return Evidence(Observations({each.url: each for each in seen}), action, NOW, **fields)


def plan(entries, *seen, **fields):
    """Plan among healthy pages, unless `seen` speaks of those."""
    before = {entry.url: entry for entry in [*map(stored, HEALTHY), *entries]}
    return make_plan(before, evidence(*map(page, HEALTHY), *seen, **fields), SITE)


def doubted(answer, *, days=1, runs=1, answer_runs=None, text="", url="/a"):
    since = NOW - days * DAY
    return stored(url, doubt=Doubt(since, runs, answer, since, answer_runs or runs, text))


def short(text):
    return replace(page("/a", text), version=replace(version(text), size_bytes=40))


A = stored("/a")
LOCKED = other("/a", Outcome.REJECTED, Code.LOCKED)
BLOCKED = other("/a", Outcome.FAILED, Code.BLOCKED)
OUTAGE = other("/a", Outcome.REJECTED, Code.MAINTENANCE, text_hash="soon")
MOVED = other("/a", Outcome.REDIRECT, Code.REDIRECT, target="/h0")
LENT = replace(MOVED, is_temporary=True)
BANNED = {"frontier": {"/a": FrontierEntry("refused", Reason(Code.BANNED))}}
REFRESH = {"action": "refresh"}
GONE, REFUSED, SUSPECT, FAILED = Answer.GONE, Answer.REFUSED, Answer.SUSPECT, Answer.FAILED
# The entry, what was seen, the run; then the document's text, and its doubt's answer and runs.
CASES = {
    "a new page": (None, [page("/a")], {}, ("/a", None, 0)),
    "an edit": (A, [page("/a", "new")], {}, ("new", None, 0)),
    "not modified": (doubted(FAILED), [Observation("/a", Outcome.PAGE)], {}, ("/a", None, 0)),
    "304 with no text": (None, [Observation("/a", Outcome.PAGE)], {}, (None, None, 0)),
    "not fetched": (doubted(GONE, days=99), [], {}, ("/a", GONE, 1)),
    "noindex": (A, [other("/a", Outcome.NOINDEX, Code.NOINDEX)], {}, (None, None, 0)),
    "banned": (A, [], BANNED, (None, None, 0)),
    "now a duplicate": (A, [page("/a", "/h0")], {}, (None, None, 0)),
    "linked no more": (A, [], {"every_link": True}, ("/a", None, 0)),
    "absent from a whole delivery": (A, [], {"whole_site": True}, ("/a", GONE, 1)),
    "gone once": (A, [gone("/a")], {}, ("/a", GONE, 1)),
    "gone twice": (doubted(GONE), [gone("/a")], {}, (None, None, 0)),
    "gone, then locked": (doubted(GONE), [LOCKED], {}, (None, None, 0)),
    "gone, then back": (doubted(GONE), [page("/a")], {}, ("/a", None, 0)),
    "gone, then failing": (doubted(GONE), [failed("/a")], {}, ("/a", FAILED, 1)),
    "failing, then gone": (doubted(FAILED), [gone("/a")], {}, ("/a", GONE, 1)),
    "gone in a failed run": (doubted(GONE), [gone("/a")], {"error": "No."}, ("/a", GONE, 1)),
    "moved once": (A, [MOVED], {}, ("/a", GONE, 1)),
    "moved twice": (doubted(GONE), [MOVED], {}, (None, None, 0)),
    "renamed": (A, [replace(MOVED, target="/b"), page("/b", "/a")], {}, (None, None, 0)),
    "moved for now": (A, [replace(LENT, target="/b"), page("/b", "/a")], {}, ("/a", REFUSED, 1)),
    "sent to a login": (A, [replace(LENT, target="https://a.example/login")], {}, ("/a", GONE, 1)),
    "403 for six days": (doubted(REFUSED, days=6), [BLOCKED], {}, ("/a", REFUSED, 2)),
    "403 for a week": (doubted(REFUSED, days=7), [BLOCKED], {}, (None, None, 0)),
    "hollow once": (A, [short("sold")], {}, ("/a", SUSPECT, 1)),
    "hollow twice": (doubted(SUSPECT, text="sold"), [short("sold")], {}, ("sold", None, 0)),
    "hollow anew": (doubted(SUSPECT, text="sold"), [short("oops")], {}, ("/a", SUSPECT, 1)),
    "hollow anew for a month": (doubted(SUSPECT, days=30), [short("oops")], {}, (None, None, 0)),
    "one error page twice": (doubted(SUSPECT, text="soon"), [OUTAGE], {}, (None, None, 0)),
    "failing for 29 days": (
        doubted(FAILED, days=29, runs=9),
        [failed("/a")],
        {},
        ("/a", FAILED, 10),
    ),
    "failing for 30 days": (doubted(FAILED, days=30), [failed("/a")], {}, (None, None, 0)),
    "refreshed, and gone": (A, [gone("/a")], REFRESH, (None, None, 0)),
    "refreshed, and locked": (A, [LOCKED], REFRESH, ("/a", GONE, 1)),
    "refreshed, and locked again": (doubted(GONE), [LOCKED], REFRESH, ("/a", GONE, 1)),
}


@pytest.mark.parametrize(("entry", "seen", "run", "expected"), CASES.values(), ids=CASES)
def test_one_page(entry, seen, run, expected):
    after = plan([entry] if entry else [], *seen, **run).entries["/a"]
    doubt = (after.doubt.answer, after.doubt.answer_runs) if after.doubt else (None, 0)
    assert (after.document and after.document.digest, *doubt) == expected


@pytest.mark.parametrize(("failing", "removed"), [(1, True), (2, False)])
def test_a_second_look_is_judged_by_the_healthy_pages(failing, removed):
    before = {url: stored(url) for url in HEALTHY} | {"/a": doubted(GONE)}
    seen = [*map(failed, HEALTHY[:failing]), *map(page, HEALTHY[failing:3]), gone("/a")]
    decided = make_plan(before, evidence(*seen, action="second-look"), SITE)
    assert (not decided.entries["/a"].published, not decided.error) == (removed, removed)


@pytest.mark.parametrize(("days", "held"), [(6, True), (7, False)])
def test_the_removals_of_seven_days_count_together(days, held):
    lost = [Entry(f"/x{n}", Outcome.GONE, lost_at=NOW - days * DAY) for n in range(3)]
    assert plan([*lost, doubted(GONE)], gone("/a")).entries["/a"].held is held


def test_an_address_with_no_text_is_forgotten_once_nothing_links_to_it():
    assert "/a" in plan([Entry("/a", Outcome.GONE)]).entries
    assert "/a" not in plan([Entry("/a", Outcome.GONE)], every_link=True).entries


@pytest.mark.parametrize(("failing", "fails"), [(4, False), (5, True), (9, True)])
def test_a_run_fails_when_most_stored_pages_do(failing, fails):
    assert bool(plan([], *map(failed, HEALTHY[:failing])).error) is fails


@pytest.mark.parametrize(("count", "action"), [(3, "remove"), (4, "hold")])
def test_too_many_removals_wait_for_approval(count, action):
    before = {url: doubted(GONE, url=url) for url in HEALTHY}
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
