"""The frontier's rules, with no HTTP. Addresses are written as paths."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from shared.codes import Code, Reason
from shared.corpus.doubt import Answer, Doubt
from shared.corpus.manifest import Entry, Outcome
from shared.corpus.receipt import Link, Observation
from shared.discover.frontier import Frontier, FrontierState
from shared.discover.frontier_entry import Listing
from shared.errors import SitekbError
from shared.fetch.registry import CRAWL_API, DIRECT, RENDER, TWIN, UNLOCKER
from shared.site.settings import Site

BASE = "https://example.com"
DAY = 86400
NOW = 20_000 * DAY


def stored(path, outcome=Outcome.PAGE, **fields):
    page = {
        "version": SimpleNamespace(digest="old", fingerprint="old", signs=()),
        "published": True,
        "fetched_at": NOW - DAY,
    }
    return Entry(BASE + path, outcome, **page | fields)


def refusal(url):
    if "unknown" in url:
        raise SitekbError("Cannot read robots.txt.")
    return Reason(Code.BANNED) if "banned" in url else None


def opened(known=(), listed=(), fetcher=DIRECT, fallbacks=(), **settings):
    site = Site(name="s", seeds=(f"{BASE}/",), **settings)
    entries = {entry.url: entry for entry in known}
    frontier = Frontier(
        FrontierState(), site, entries, lambda _: None, fetcher, list(fallbacks), NOW, refusal
    )
    frontier.open(site.seeds, {BASE + path: Listing("2020") for path in listed})
    return frontier


def wave(frontier, **options):
    return [url.removeprefix(BASE) for url in frontier.next_wave(**options)[1]]


def answer(frontier, *seen, is_cut_short=False):
    """Fetch the next wave, and return the name of its fetcher."""
    kind, urls = frontier.next_wave()
    frontier.submit(urls)
    frontier.absorb(kind, urls, seen, is_cut_short=is_cut_short)
    return kind.name


def ok(path, **fields):
    return Observation(BASE + path, Outcome.PAGE, **fields)


def failed(path, code):
    return Observation(BASE + path, Outcome.FAILED, Reason(code))


GONE = Doubt(NOW - DAY, 1, Answer.GONE, NOW - DAY, 1)
FILE = stored("/file", Outcome.SKIPPED, reason=Reason(Code.NOT_A_PAGE), version=None)
MIXED = [stored("/recent"), stored("/old", fetched_at=1), stored("/going", doubt=GONE)]
DATED = [stored(f"/{name}", lastmod="2020", fetched_at=at) for at, name in enumerate("abc", 1)]
CHANGED = {"known": DATED, "listed": ["/a", "/b", "/c"], "refresh": "changed"}
FIRST_WAVES = {
    "in order of need": (
        {"known": MIXED, "listed": ["/new"]},
        ["/going", "/", "/new", "/old", "/recent"],
    ),
    "known pages wait if not all fit": ({"known": MIXED, "max_pages": 3}, ["/going", "/"]),
    "max_pages": ({"listed": ["/a", "/b"], "max_pages": 2}, ["/", "/a"]),
    "a redirect's target waits": (
        {"known": [stored("/a", Outcome.REDIRECT, stands_for=f"{BASE}/b"), stored("/b")]},
        ["/", "/a"],
    ),
    "a file is not paid for again": ({"known": [FILE], "fetcher": CRAWL_API}, ["/"]),
    "a file is fetched again for free": ({"known": [FILE]}, ["/", "/file"]),
    "a file is paid for after 90 days": (
        {"known": [replace(FILE, fetched_at=NOW - 91 * DAY)], "fetcher": CRAWL_API},
        ["/", "/file"],
    ),
    "a known trap": ({"known": [stored("/t", reason=Reason(Code.CALENDAR))]}, ["/"]),
    "a sitemap overrides a trap": (
        {"known": [stored("/t", reason=Reason(Code.CALENDAR))], "listed": ["/t"]},
        ["/", "/t"],
    ),
    "of unchanged pages only the oldest": (CHANGED, ["/", "/a"]),
    "unchanged pages if all are refreshed": (CHANGED | {"refresh": "all"}, ["/", "/a", "/b", "/c"]),
    **{
        f"not unchanged with {fields}": (
            CHANGED | {"known": [*DATED[:2], replace(DATED[2], **fields)]},
            expected,
        )
        for fields, expected in [
            ({"lastmod": "2019"}, ["/", "/a", "/c"]),
            ({"outcome": Outcome.FAILED}, ["/c", "/", "/a"]),
            ({"doubt": GONE}, ["/c", "/", "/a"]),
        ]
    },
}


@pytest.mark.parametrize(("given", "expected"), FIRST_WAVES.values(), ids=FIRST_WAVES)
def test_the_first_wave(given, expected):
    assert wave(opened(**given)) == expected


@pytest.mark.parametrize(
    ("path", "depth", "state", "code"),
    [
        ("/a", 2, "queued", Code.QUEUED),
        ("/a", 3, "refused", Code.TOO_DEEP),
        ("/a?sort=1", 1, "refused", Code.DROPPED_PARAMETER),
        ("/banned", 1, "refused", Code.BANNED),
        ("/a/a/a/a", 1, "refused", Code.REPEATING_PATH),
        ("/unknown", 1, "unreachable", Code.ROBOTS_UNREACHABLE),
    ],
)
def test_what_becomes_of_a_link(path, depth, state, code):
    frontier = opened(depth=2, drop_params=("sort",))
    frontier.follow({BASE + path: Link(f"{BASE}/", depth)})
    entry = frontier.entries[BASE + path]
    assert (entry.state, entry.reason.code) == (state, code)


def test_a_shorter_way_brings_a_page_within_the_depth():
    frontier = opened(depth=1)
    for depth in (2, 1):
        frontier.follow({f"{BASE}/a": Link(f"{BASE}/", depth)})
    assert wave(frontier) == ["/", "/a"]


def test_an_adopted_seed_brings_refused_links_into_scope():
    frontier = opened()
    frontier.refusal = lambda url: Reason(Code.OTHER_PATH)
    frontier.follow({f"{BASE}/a": Link(f"{BASE}/", 1)})
    frontier.refusal = refusal
    frontier.widen({f"{BASE}/b": Listing()})
    assert wave(frontier) == ["/", "/a", "/b"]


@pytest.mark.parametrize(
    ("code", "fallbacks", "tries"),
    [
        (Code.CRAWL_ERROR, [], ["direct", "direct"]),
        (None, [], ["direct", "direct"]),  # no record at all
        (Code.BAD_INPUT, [UNLOCKER], ["direct"]),
        (Code.BLOCKED, [], ["direct"]),
        (Code.BLOCKED, [UNLOCKER, RENDER], ["direct", "unlocker"]),
        (Code.CHALLENGE, [UNLOCKER, RENDER], ["direct", "unlocker"]),
        (Code.SHELL, [UNLOCKER, RENDER], ["direct", "render"]),
    ],
)
def test_how_often_a_failing_page_is_tried(code, fallbacks, tries):
    frontier, seen = opened(fallbacks=fallbacks), [failed("/", code)] if code else []
    assert [answer(frontier, *seen) for _ in range(5) if wave(frontier)] == tries


def test_a_wave_that_is_cut_short_uses_up_no_retry():
    frontier = opened()
    for _ in range(3):
        answer(frontier, is_cut_short=True)
    assert wave(frontier) == ["/"]


def test_a_page_that_needed_a_stronger_fetcher_tries_the_free_one_and_then_waits_for_money():
    frontier = opened([stored("/a", escalated_to="render")], fallbacks=[UNLOCKER, RENDER])
    assert answer(frontier, ok("/"), failed("/a", Code.BLOCKED)) == "direct"
    assert (frontier.next_wave(), frontier.state.fetches) == ((RENDER, [f"{BASE}/a"]), 1)
    assert wave(frontier, can_pay=False) == []


@pytest.mark.parametrize(("days", "kind"), [(1, UNLOCKER), (91, CRAWL_API)])
def test_a_paid_fetcher_is_tried_again_only_now_and_then(days, kind):
    page = stored("/", escalated_to="unlocker", fetched_at=NOW - days * DAY)
    assert opened([page], fetcher=CRAWL_API, fallbacks=[UNLOCKER]).next_wave()[0] is kind


def test_a_twin_is_tried_first_and_a_miss_is_not_counted():
    frontier = opened(listed=["/a"], fetcher=CRAWL_API, markdown_twins=True, max_pages=2)
    tries = [answer(frontier, seen) for seen in (ok("/"), failed("/a", Code.NO_TWIN), ok("/a"))]
    assert (tries, frontier.state.fetches) == ([CRAWL_API.name, TWIN.name, CRAWL_API.name], 2)


def test_a_page_that_a_redirect_brought_is_not_fetched_again():
    frontier = opened()
    answer(frontier, Observation(f"{BASE}/", Outcome.REDIRECT, target=f"{BASE}/a"), ok("/a"))
    assert (wave(frontier), frontier.depth(f"{BASE}/a")) == ([], 0)


@pytest.mark.parametrize(("digest", "expected"), [("old", []), ("new", ["/b", "/c"])])
def test_an_audit_that_finds_a_change_fetches_everything(digest, expected):
    frontier = opened(**CHANGED)
    answer(
        frontier,
        ok("/"),
        ok("/a", version=SimpleNamespace(digest=digest, fingerprint=digest, signs=())),
    )
    assert wave(frontier) == expected


@pytest.mark.parametrize(("dead", "expected"), [("", []), ("a", []), ("ab", ["/guide/"])])
def test_a_folder_is_fetched_if_half_of_the_relative_links_are_dead(dead, expected):
    urls = {name: f"{BASE}/{name}" for name in "abcd"}
    frontier, link = opened(), Link(f"{BASE}/guide", 1)
    guess = replace(link, unless_found=tuple(urls.values()))
    frontier.follow(dict.fromkeys(urls.values(), link) | {f"{BASE}/guide/": guess})
    frontier.check_guesses()
    seen = (Observation(u, Outcome.GONE if n in dead else Outcome.PAGE) for n, u in urls.items())
    answer(frontier, ok("/"), *seen)
    frontier.check_guesses()
    assert (wave(frontier), frontier.state.guesses) == (expected, {})


def test_a_folder_is_fetched_if_its_relative_links_are_error_pages_or_out_of_scope():
    for seen in ([failed("/a", Code.NOT_FOUND)], []):
        frontier, link = opened(), Link(f"{BASE}/guide", 1)
        frontier.refusal = refusal if seen else {f"{BASE}/a": Reason(Code.OTHER_PATH)}.get
        guess = replace(link, unless_found=(f"{BASE}/a",))
        frontier.follow({f"{BASE}/a": link, f"{BASE}/guide/": guess})
        answer(frontier, ok("/"), *seen)
        frontier.check_guesses()
        assert wave(frontier) == ["/guide/"]


@pytest.mark.parametrize(("also", "state"), [([], "refused"), (["/post"], "queued")])
def test_a_full_calendar_goes_on_only_if_the_same_wave_found_a_new_page(also, state):
    frontier = opened(listed=[f"/{year}/01" for year in range(1990, 2014)])
    link = Link(f"{BASE}/2013/01", 2, thin=True)
    frontier.follow({BASE + path: link for path in ["/2013/02", *also]})
    assert frontier.entries[f"{BASE}/2013/02"].state == state


@pytest.mark.parametrize(
    ("parent", "state"), [(Outcome.DUPLICATE, "refused"), (Outcome.PAGE, "queued")]
)
def test_a_link_from_repeated_text_stays_refused_while_its_parent_is_a_duplicate(parent, state):
    frontier = opened([stored("/a", parent), stored("/b", reason=Reason(Code.REPEATED_TEXT))])
    frontier.follow({f"{BASE}/b": Link(f"{BASE}/a", 2)})
    assert frontier.entries[f"{BASE}/b"].state == state


@pytest.mark.parametrize(
    ("given", "path", "state"),
    [
        ({"known": [replace(FILE, url=f"{BASE}/")], "fetcher": CRAWL_API}, "/", "queued"),
        ({"known": [replace(FILE, escalated_to="unlocker")]}, "/file", "refused"),
    ],
)
def test_a_file_is_spared_if_it_needed_a_paid_fetcher_but_never_as_a_seed(given, path, state):
    assert opened(**given).entries[BASE + path].state == state


def test_an_adopted_seed_is_fetched_through_the_seed_that_redirects_to_it():
    frontier = opened()
    frontier.open([f"{BASE}/moved"], {})
    assert wave(frontier) == ["/"]


@pytest.mark.parametrize(
    "given",
    [
        {"fetcher": DIRECT, "markdown_twins": True},
        {"fetcher": RENDER, "fallbacks": [UNLOCKER]},
    ],
)
def test_a_free_fetcher_needs_no_twin_and_a_rendering_one_no_fallback(given):
    assert wave(opened([stored("/a", escalated_to="unlocker")], **given)) == ["/", "/a"]


def test_a_redirects_target_inherits_its_lastmod():
    frontier = opened(
        [stored("/a", Outcome.REDIRECT, stands_for=f"{BASE}/b"), stored("/b")], ["/a", "/c"]
    )
    answer(frontier, Observation(f"{BASE}/c", Outcome.REDIRECT, target=f"{BASE}/d"))
    assert [frontier.entries[BASE + path].lastmod for path in ("/b", "/d")] == ["2020", "2020"]
