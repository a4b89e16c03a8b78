"""Addresses that give nothing stop being fetched, and no page is lost by it."""

import re

import pytest

from shared.codes import Code
from shared.corpus.fates import Fate, fate
from tests.standins.answers import BAD, LOGIN
from tests.standins.blog import archive, post
from tests.standins.corpus import Corpus
from tests.standins.memory import MemoryStore
from tests.standins.website import Reply, fetched, html, sitemap

NAMES = [f"/{name}" for name in ("ash", "beech", "cedar", "elm", "fir", "oak", "pine", "yew")]
EDITS = [f"{name}?edit=1" for name in NAMES]


def noindex(title, **options):
    return html(title, head='<meta name="robots" content="noindex">', **options)


@pytest.fixture
def corpus(quick_web):
    corpus = Corpus(MemoryStore())
    corpus.configure(seeds=[quick_web.url])
    return corpus


@pytest.fixture
def wiki(quick_web):
    quick_web.pages = {"/": html("Home", links=NAMES)}
    for name, edit in zip(NAMES, EDITS, strict=True):
        quick_web.pages[name] = html(name, links=[edit, f"/login?next={name}"])
        quick_web.pages |= {edit: noindex(edit, links=[name]), f"/login?next={name}": LOGIN}
    return quick_web


def views(web):
    return [path for path in fetched(web) if "?" in path]


def test_a_shape_is_sampled_and_then_audited_in_turn(corpus, wiki):
    report = corpus.run()
    sample = views(wiki)
    assert (report.documents, report.queued, report.incomplete, len(sample)) == (9, 0, False, 6)
    skipped = corpus.entry(wiki.url + next(edit for edit in EDITS if edit not in sample))
    assert (skipped.reason.code, fate(skipped)) == (Code.BARREN_SHAPE, Fate.LEFT_OUT)

    audited = []
    for _ in range(5):
        assert not corpus.run().incomplete
        audited += views(wiki)
    assert len(audited) == 10
    assert sorted(sample + audited) == sorted(path for path in wiki.pages if "?" in path)


@pytest.mark.slow
def test_an_audit_that_finds_a_page_brings_back_its_whole_shape(corpus, wiki):
    corpus.run()
    wiki.pages |= {edit: html(f"Notes on {edit}") for edit in EDITS}
    assert corpus.run().added == len(EDITS)


@pytest.mark.slow
@pytest.mark.parametrize("override", ["include", "always_store", "seed", "sitemap", "refresh"])
def test_what_is_asked_for_is_fetched(corpus, wiki, override):
    corpus.run()
    sample = views(wiki)
    path = [edit for edit in EDITS if edit not in sample][-1]
    wiki.pages[path] = html("Worth having")
    if override in ("include", "always_store"):
        corpus.configure(seeds=[wiki.url], **{override: [".*"]})
    elif override == "seed":
        corpus.configure(seeds=[wiki.url, wiki.url + path])
    elif override == "sitemap":
        wiki.pages["/sitemap.xml"] = sitemap(wiki, {path: "2026-01-01"})
    else:
        corpus.run("refresh", urls=[wiki.url + path])
    corpus.run()
    assert path in corpus.texts()


@pytest.mark.slow
def test_a_change_of_settings_takes_a_new_sample(corpus, wiki):
    corpus.run()
    fetched(wiki)
    corpus.configure(seeds=[wiki.url], user_agent_suffix="ops")
    corpus.run()
    assert len(views(wiki)) == 6


@pytest.mark.slow
def test_views_that_are_the_only_way_to_pages_are_fetched_in_every_run(corpus, quick_web):
    lists = {f"/list?filter={name[1:]}": name for name in NAMES}
    quick_web.pages = {path: noindex(path, links=[name]) for path, name in lists.items()}
    quick_web.pages |= {name: html(name) for name in NAMES} | {"/": html("Home", links=lists)}
    assert corpus.run().documents == 9
    quick_web.pages["/list?filter=elm"] = noindex("Elms", links=["/elm", "/new"])
    quick_web.pages["/new"] = html("New")
    assert corpus.run().added == 1


@pytest.mark.slow
@pytest.mark.parametrize("form", ["/de/page-{}", "/item?key={}"])
@pytest.mark.parametrize("answer", [Reply("", 404), Reply("", 401), html("Seven")])
def test_no_address_rests_in_a_shape_that_has_a_page(corpus, quick_web, form, answer):
    paths = [form.format(number) for number in range(10)]
    quick_web.pages = {"/": html("Home", links=paths)} | dict.fromkeys(paths, answer)
    quick_web.pages[paths[7]] = html("Seven")
    assert corpus.run().documents == 2
    quick_web.pages |= {path: html(path) for path in paths}
    fetched(quick_web)
    corpus.run()
    assert sorted(fetched(quick_web)) == sorted(quick_web.pages)


@pytest.mark.slow
def test_dead_links_rest_for_a_month_at_most(corpus, quick_web):
    paths = [f"/de/page-{number}" for number in range(20)]
    quick_web.pages = {"/": html("Home", links=[*paths, *NAMES])} | {n: html(n) for n in NAMES}
    corpus.run()
    fetched(quick_web)
    corpus.run()
    assert len(fetched(quick_web)) == 9 + 2
    quick_web.pages[paths[11]] = html("Eleven")
    corpus.run(days_later=30)
    assert paths[11] in corpus.texts()


@pytest.mark.slow
def test_a_page_that_was_stored_returns_at_once(corpus, wiki):
    corpus.run()
    page, wiki.pages["/elm"] = wiki.pages["/elm"], Reply("", 401)
    for _ in range(3):
        corpus.run()
    assert "/elm" not in corpus.texts()
    wiki.pages["/elm"] = page
    assert corpus.run().added == 1


@pytest.mark.slow
def test_resting_duplicates_never_bring_back_an_old_text(corpus, quick_web):
    copies = [f"/topic?post={number}" for number in range(8)]
    for price in (5, 6):
        quick_web.pages = dict.fromkeys(["/topic", *copies], html("Topic", f"It costs ${price}."))
        quick_web.pages["/"] = html("Home", links=list(quick_web.pages))
        corpus.run()
        assert sorted(corpus.texts()) == ["/", "/topic"]
        assert f"${price}" in corpus.texts()["/topic"]


@pytest.mark.slow
def test_a_copy_in_another_folder_is_fetched_in_every_run(corpus, quick_web):
    quick_web.pages = {
        f"/{edition}{name}": html(name) for edition in ("v1", "v2") for name in NAMES
    }
    quick_web.pages["/"] = html("Home", links=list(quick_web.pages))
    corpus.run()
    fetched(quick_web)
    corpus.run()
    assert sorted(fetched(quick_web)) == sorted(quick_web.pages)


@pytest.mark.slow
def test_filters_in_a_path_stop_after_a_sample(corpus, quick_web):
    def shop(request):
        chosen = set(re.findall(r"f\d+", request.path))
        links = ["/shop/" + "/".join(sorted(chosen | {f"f{n}"})) for n in range(20)]
        is_shop = request.path.startswith("/shop")
        return noindex(request.path, links=[*links, *NAMES]) if is_shop else Reply("", 404)

    quick_web.pages = {"/": html("Home", links=["/shop"])} | {name: html(name) for name in NAMES}
    quick_web.fallback = shop
    for _ in range(2):
        report = corpus.run()
        assert (report.documents, report.incomplete) == (9, False)
        assert len(fetched(quick_web)) <= 9 + 21 + 3 + 2


@pytest.mark.slow
@pytest.mark.parametrize("refresh", ["all", "changed"])
def test_a_new_page_on_any_one_listing_is_found_in_the_next_run(corpus, quick_web, refresh):
    forms = ("/tag/{}", "/author/{}", "/users/{}", "/2024/0{}/", "/blog/page/{}", "/blog?page={}")
    forms += ("/blog?tag={}", "/blog?limit=5&offset={}", "/blog?category={}")
    listings = [form.format(number) for form in forms for number in (2, 3, 4)]
    listings += ["/blog", "/tag/history", "/category/new", "/category/print"]
    quick_web.pages = {name: post(name[1:]) for name in NAMES}
    quick_web.pages |= {path: archive(path, ["ash", "elm", "oak"]) for path in listings}
    quick_web.pages["/"] = html("Home", links=[*NAMES, *listings, "/tag/empty"])
    quick_web.pages["/sitemap.xml"] = sitemap(quick_web, dict.fromkeys(["/", *NAMES], "2026"))
    corpus.configure(seeds=[quick_web.url], refresh=refresh)
    assert corpus.run().documents == 9

    quick_web.pages["/tag/empty"] = archive("No longer empty", ["lime"])
    quick_web.pages["/lime"] = post("lime")
    fetched(quick_web)
    assert corpus.run().added == 1
    assert set(listings) <= set(fetched(quick_web)[: 9 + len(listings) + 1])  # in the first wave


@pytest.mark.slow
@pytest.mark.parametrize(("on_page_1", "rests"), [(["ash", "elm"], True), (["fir", "oak"], False)])
def test_page_1_rests_only_if_it_repeats_the_first_page(corpus, quick_web, on_page_1, rests):
    tags = [f"/tag/{number}" for number in range(6)]
    pages = {name: post(name[1:]) for name in NAMES}
    for tag in tags:
        pages |= {tag: archive(tag, ["ash", "elm"]), f"{tag}?page=1": archive(tag, on_page_1)}
        pages[f"{tag}?page=2"] = archive(tag, ["pine", "yew"])
    quick_web.pages = pages | {"/": html("Home", links=list(pages))}
    corpus.run()
    fetched(quick_web)
    corpus.run()
    numbers = [path[-1] for path in views(quick_web)]
    assert (numbers.count("1"), numbers.count("2")) == (2 if rests else 6, 6)  # two are audits


@pytest.mark.slow
def test_the_spans_of_a_log_stop_after_a_sample(corpus, quick_web):
    spans = {f"/timeline?from=2024-05-{day}": archive(day, ["ash", "elm"]) for day in range(1, 30)}
    quick_web.pages = spans | {name: post(name[1:]) for name in NAMES}
    quick_web.pages["/"] = html("Home", links=list(quick_web.pages))
    assert (corpus.run().documents, len(views(quick_web))) == (9, 12)


@pytest.mark.slow
def test_an_empty_span_of_a_log_wakes_no_shape(corpus, quick_web):
    empty = html("Timeline", '<a href="/timeline?format=rss" rel="nofollow">Feed</a>')
    pages = {name: post(name[1:]) for name in NAMES}
    quick_web.pages = {}
    for day in range(1, 30):
        earlier = f"/timeline?days=30&from=2024-04-{day}"
        link = f'<nav><a href="{earlier}">Earlier</a></nav>'
        pages[f"/timeline?from=2024-05-{day}"] = archive(day, ["ash", "elm"], after=link)
        quick_web.pages[earlier] = empty
    quick_web.pages |= pages | {"/": html("Home", links=list(pages))}
    assert (corpus.run().documents, len(views(quick_web))) == (9, 12 + 12)
    assert (corpus.run().documents, len(views(quick_web))) == (9, 2)  # the audits


@pytest.mark.slow
def test_the_lists_of_a_forums_members_rest(corpus, quick_web):
    threads, members = ([f"/{kind}/{number}" for number in range(8)] for kind in ("t", "u"))
    quick_web.pages = {path: html(path) for path in threads}
    quick_web.pages |= {path: noindex(path, links=threads) for path in members}
    quick_web.pages["/"] = html("Home", links=list(quick_web.pages))
    corpus.run()
    fetched(quick_web)
    corpus.run()
    assert len(fetched(quick_web)) == 9 + 2


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["404", "soft 404", "challenge"])
def test_errors_say_nothing_of_the_other_pages_that_a_query_picks(corpus, quick_web, kind):
    items = [f"/item?key={number}" for number in range(30)]
    quick_web.pages = {"/": html("Home", links=[*items, *NAMES])} | dict.fromkeys(
        items, BAD[kind]("")
    )
    corpus.run()
    assert set(items) <= set(fetched(quick_web))
