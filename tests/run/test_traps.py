"""Endless sites stop, and long ones that look like them do not."""

import random
import re
from itertools import count, product

import pytest

from tests.standins.corpus import Corpus
from tests.standins.memory import MemoryStore
from tests.standins.website import Reply, chain, fetched, filtered_shop, html


@pytest.fixture
def corpus():
    return Corpus(MemoryStore())


def month_page(request, *text, more=()):
    year, month = map(int, re.findall(r"\d+", request.path))
    around = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
    links = [re.sub(r"\d+(\D+)\d+", rf"{y}\g<1>{m + 1}", request.path) for y, m in around]
    return html(f"Month {month} of {year}", *text, links=[*links, *more])


def month_with_days(request):
    if request.path.count("/") > 3:
        return html(f"Day {request.path}")
    return month_page(request, more=[f"{request.path}/{day}" for day in range(1, 29)])


def counting(step, text=lambda path: "No events."):
    def page(request):
        link = re.sub(r"\d+$", lambda number: str(int(number[0]) + step), request.path)
        return html(f"At {request.path}", text(request.path), links=[link])

    return page


def prose(seed):
    return " ".join(random.Random(seed).choices(["otter", "vole", "heron", "pike"], k=150))


@pytest.mark.parametrize(
    ("start", "generate"),
    [
        ("/calendar/2026/5", month_page),
        ("/events?year=2026&month=5", month_page),
        ("/2026-5/", month_page),
        ("/events/2026/1", month_with_days),
        ("/events?m=1&y=2026", counting(1)),
        ("/events/2026-1", lambda request: month_page(request, prose("the same"))),
        ("/events/1-2026", counting(1, prose)),
        ("/events?start=1767225600", counting(604800)),
        ("/calendar/1", counting(1, prose)),
        ("/calendar?month=1", counting(1)),
        ("/shop/", lambda request: html(request.path, links=["shoes/", "hats/", "bags/"])),
        ("/loop/", lambda request: html(f"Loop {request.path}", links=["loop/"])),
        ("/a/", lambda request: html("The same", links=["a/", "b/", "c/"])),
        ("/list?n=1", lambda request: html("Empty", links=[f"?n={int(request.path[8:]) + 1}"])),
    ],
)
def test_an_endless_site_stops_within_a_few_dozen_fetches_and_stays_stopped(
    corpus, quick_web, start, generate
):
    quick_web.pages = {"/": html("Home", links=[start])}
    quick_web.fallback = lambda r: (
        Reply("", 404) if re.search(r"\.(txt|xml)", r.path) else generate(r)
    )
    corpus.configure(seeds=[quick_web.url], max_pages=200)
    corpus.run()
    first = fetched(quick_web)
    corpus.run()
    assert len(first) <= 54
    assert set(fetched(quick_web)) <= set(first)


def test_dated_posts_and_long_pagination_are_no_trap(corpus, quick_web):
    posts = [f"/2024/01/15/{number}.html" for number in range(30)]
    days = [f"/notes/2024-03-{day:02}" for day in range(1, 31)]
    quick_web.pages = chain(30) | {path: html(path) for path in posts + days}
    quick_web.pages |= {
        "/": html("Home", links=["/1", "/2024/01/", *days]),
        "/2024/01/": html("January", links=posts),
    }
    corpus.configure(seeds=[quick_web.url])
    assert corpus.run().documents == len(quick_web.pages)


def lists(paths, leaves=lambda number: []):
    """Short pages that each lead to the next, and to leaves of their own."""
    pages = {}
    for number, path in enumerate(paths):
        pages[path] = html(path, links=[*paths[number + 1 : number + 2], *leaves(number)])
        pages |= {leaf: html(leaf) for leaf in leaves(number)}
    return pages


AGENDA = [f"/agenda/?page={number}" for number in range(30)]
LESSONS = [f"/v2/calendar/lesson-{number}" for number in range(30)]
MONTHS = [f"/blog/{year}/{month:02}/" for year in (2021, 2022, 2023) for month in range(1, 13)]
TREE = ["/t/" + "".join(path) for n in range(4) for path in product(["a/", "b/", "c/"], repeat=n)]
FINITE = {
    "lists of items": lists(AGENDA, lambda n: [f"/agenda/item/{n}", f"/agenda/{n}"]),
    "lists of days": lists(AGENDA, lambda n: [f"/agenda/2020-01-{n + 1:02}"]),
    "an index of lessons": lists(["/v2/calendar/"], lambda _: LESSONS),
    "a chain of lessons": lists(LESSONS),
    "numbered pages": lists([f"/list?page={number}" for number in range(40)]),
    "an archive of posts": lists(MONTHS, lambda n: [f"{MONTHS[n]}05/post-{n}"]),
    "an archive of text": {
        path: html(path, prose(path), links=MONTHS[n + 1 : n + 2]) for n, path in enumerate(MONTHS)
    },
    "repeated folders": lists(["/docs/api/v1/api/docs/"[:end] for end in (6, 10, 13, 17, 22)]),
    "a regular tree": {p: html(p, links=["a/", "b/", "c/"] if len(p) < 9 else []) for p in TREE},
}


@pytest.mark.parametrize("name", FINITE)
def test_a_finite_site_that_looks_endless_is_covered(corpus, quick_web, name):
    quick_web.pages = FINITE[name] | {"/": html("Home", links=[next(iter(FINITE[name]))])}
    corpus.configure(seeds=[quick_web.url])
    corpus.run()
    assert sorted(corpus.texts()) == sorted(quick_web.pages)


def test_filters_that_look_like_folders_starve_no_page_near_the_seed(corpus, quick_web):
    shop = filtered_shop("/shop/", "/")
    quick_web.pages, quick_web.fallback = {"/": html("Home", links=["/shop", "/price"])}, shop
    corpus.configure(seeds=[quick_web.url], max_pages=16)
    for price in range(6):
        quick_web.pages["/price"] = html("Price", f"It costs ${price}.")
        corpus.run()
        assert f"${price}" in corpus.texts()["/price"]


@pytest.mark.parametrize("max_pages", [16, 100])
def test_a_fresh_token_on_every_link_soon_stops(corpus, quick_web, max_pages):
    tokens = count()

    def page(request):
        path = request.path.partition("?")[0]
        links = [f"{each}?token={next(tokens)}" for each in texts]
        return html("Shop", texts[path], links=links) if path in texts else Reply("", 404)

    quick_web.fallback = page
    corpus.configure(seeds=[quick_web.url], max_pages=max_pages)
    for colour in ("red", "green", "blue", "black"):
        texts = {"/": "Welcome.", "/a": f"It is {colour}.", "/b": "Call us."}
        assert not corpus.run().incomplete
        assert len(fetched(quick_web)) < 20
        assert sorted(text.split("\n")[2] for text in corpus.texts().values()) == sorted(
            texts.values()
        )
