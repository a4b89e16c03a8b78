"""Each trap rule on its own, as the frontier calls it."""

from dataclasses import replace
from itertools import pairwise

import pytest

from shared.codes import Code, Reason
from shared.corpus.receipt import Link
from shared.discover.frontier_entry import FrontierEntry
from shared.discover.traps import Traps, calendar_family, describe_links, is_paging

BASE = "https://example.com"


def months(template, count, first_year=1900):
    return [template.format(y=first_year + n // 12, m=n % 12 + 1) for n in range(count)]


def thin(path):
    return f"Nothing at {path}"


def prose(path):
    return path.translate(str.maketrans("0123456789", "qwxzkvbhgt")) + " otter" * 100


def first_refusal(paths, text, *, also_links_to=lambda number: None):
    """Walk pages that each link to the next. Return how many were admitted, and why no more."""
    traps, parent = Traps({}, 2027), FrontierEntry()
    traps.count(BASE + paths[0])
    for admitted, (page, url) in enumerate(pairwise(BASE + path for path in paths), 1):
        if other := also_links_to(admitted):
            traps.count(BASE + other)
            traps.restart_count(page, BASE + other)
        link, entry = describe_links(page, 0, text(page), [url])[url], FrontierEntry()
        if code := traps.judge(url, entry, link, parent):
            return admitted, code
        traps.count(url)
        parent = entry
    return None


CHAINS = {
    "the same text": ([f"/p{n}" for n in range(9)], lambda _: "Same", (3, Code.REPEATED_TEXT)),
    "no text at all": ([f"/p{n}" for n in range(9)], lambda _: "", None),
    "numbered pages": ([f"/list?page={n}" for n in range(40)], thin, None),
    "a repeated segment": (["/a" * n for n in range(1, 9)], thin, (3, Code.REPEATING_PATH)),
    "a repeated number": (["/1" * n for n in range(1, 9)], thin, None),
    "too many segments": (["/1" * n for n in range(1, 30)], thin, (20, Code.REPEATING_PATH)),
    "a repeated parameter": (
        ["/?" + "a=1&" * n for n in range(1, 30)],
        thin,
        (20, Code.REPEATING_PATH),
    ),
    "thin months": (months("/{y}/{m}", 40), lambda p: prose(p)[:99], (24, Code.CALENDAR)),
    "months of one wording": (
        months("/{y}/{m}", 40),
        lambda path: path + " otter" * 100,
        (24, Code.CALENDAR),
    ),
    "months named a calendar": (months("/calendar/{y}/{m}", 40), prose, (24, Code.CALENDAR)),
    "months far ahead": (months("/{y}/{m}", 40, 2029), prose, (24, Code.CALENDAR)),
    "an archive": (months("/{y}/{m}", 1010), prose, (1000, Code.CALENDAR)),
}


@pytest.mark.parametrize(("paths", "text", "expected"), CHAINS.values(), ids=CHAINS)
def test_where_a_chain_of_pages_is_cut_off(paths, text, expected):
    assert first_refusal(paths, text) == expected


@pytest.mark.parametrize(
    ("first_year", "other", "is_cut"),
    [(1900, "/post-{}", False), (2029, "/post-{}", True), (1900, "/day/1900-01-{}", True)],
)
def test_only_a_new_page_from_a_plausible_month_restarts_the_count(first_year, other, is_cut):
    paths = months("/{y}/{m}", 30, first_year)
    assert bool(first_refusal(paths, thin, also_links_to=other.format)) == is_cut


@pytest.mark.parametrize(("parent_branches", "admitted"), [("same", 36), ("other", 50)])
def test_folders_with_their_parents_subfolders_are_limited(parent_branches, admitted):
    traps, parent = Traps({}, 2027), FrontierEntry(parent_branches=parent_branches)
    link = Link(f"{BASE}/shop/", 1, branches="same")
    codes = [traps.judge(f"{BASE}/shop/{n}/", FrontierEntry(), link, parent) for n in range(50)]
    assert codes == [None] * admitted + [Code.REPEATING_PATH] * (50 - admitted)


def test_only_named_subfolders_are_branches():
    urls = [BASE + path for path in ("/shop/hats/", "/shop/v2/", "/shop/page", "/other/a/")]
    links = describe_links(f"{BASE}/shop/", 0, "Shop", urls)
    assert [url for url, link in links.items() if link.branches] == urls[:1]


@pytest.mark.parametrize("code", [Code.REPEATING_PATH, Code.CALENDAR])
def test_what_an_earlier_run_refused_stays_refused(code):
    url, link = f"{BASE}/2020/2", Link(f"{BASE}/2020/1", 1, wording="new", branches="some")
    traps, entry = Traps({calendar_family(url): 24}, 2027), FrontierEntry()
    assert traps.judge(url, replace(entry), link, FrontierEntry()) is None
    assert traps.judge(url, replace(entry, reason=Reason(code)), link, FrontierEntry()) is code


@pytest.mark.parametrize(("via_paging", "code"), [(True, Code.CALENDAR), (False, None)])
def test_days_are_limited_only_below_a_month_that_was_paged_to(via_paging, code):
    url, link = f"{BASE}/2020/1/5", Link(f"{BASE}/2020/1", 1, thin=True)
    traps = Traps({calendar_family(url): 24}, 2027)
    assert traps.judge(url, FrontierEntry(), link, FrontierEntry(via_paging=via_paging)) is code


@pytest.mark.parametrize(
    ("parent", "path", "expected"),
    [
        ("/2026/01", "/2026/02", True),
        ("/2026/jan", "/2026/feb", True),
        ("/?m=1&y=2026", "/?m=2&y=2026", True),
        ("/?start=1767225600", "/?start=1767830400", True),
        ("/calendar/7", "/calendar/8", True),
        ("/calendar/2026/1/5", "/calendar/2026/2", True),
        ("/calendar/2026/1", "/calendar/2026/1/5", False),
        ("/calendar/lesson-7", "/calendar/lesson-8", False),
        ("/agenda/item/7", "/agenda/item/8", False),
        ("/2026/01/otters", "/2026/02/voles", False),
    ],
)
def test_which_links_page_through_a_calendar(parent, path, expected):
    assert is_paging(BASE + path, BASE + parent) == expected
