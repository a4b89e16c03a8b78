"""A blog's listings over time: they are followed, and stored only in place of their pages."""

import pytest

from shared.codes import Code
from shared.corpus.fates import Fate, fate
from shared.corpus.manifest import Outcome
from shared.normalize import observe
from tests.standins.blog import archive, post
from tests.standins.corpus import Corpus
from tests.standins.memory import MemoryStore
from tests.standins.website import Reply, html

pytestmark = pytest.mark.slow

TAGS = {"hard": ["ash", "oak"], "soft": ["fir", "pine"], "tall": ["ash", "fir"], "old": ["yew"]}
POSTS = {"/ash", "/oak", "/fir", "/pine", "/yew"}


@pytest.fixture
def web(quick_web):
    quick_web.pages = {f"/tag/{tag}/": archive(tag, names) for tag, names in TAGS.items()}
    quick_web.pages["/"] = html("Trees", links=list(quick_web.pages))
    quick_web.pages |= {path: post(path[1:]) for path in POSTS}
    return quick_web


@pytest.fixture
def site(web):
    corpus = Corpus(MemoryStore())
    corpus.configure(seeds=[web.url])
    corpus.normalize_on_landing()
    return corpus


def stored(site):
    return set(site.texts()) - {"/"}


def test_a_listing_is_followed_and_left_out_in_every_run(site, web):
    report = site.run()
    entry = site.entry(f"{web.url}/tag/hard/")
    assert (stored(site), report.listings) == (POSTS, 4)
    assert (entry.outcome, fate(entry)) == (Outcome.LISTING, Fate.LEFT_OUT)
    for action in ("crawl", "reprocess", "crawl"):
        assert (site.run(action).status, site.document_writes) == ("ok", [])
    site.run("refresh", urls=[entry.url])
    assert stored(site) == POSTS


def test_it_stays_out_when_it_answers_304(site, web):
    def cached(page):
        headers = {"ETag": '"1"'}
        return lambda r: (
            Reply("", 304) if r.headers.get("If-None-Match") else Reply(page, 200, headers)
        )

    web.pages = {path: cached(page) for path, page in web.pages.items()}
    site.run()
    assert (site.run().listings, site.document_writes, stored(site)) == (4, [], POSTS)


def test_the_normalizer_never_publishes_a_new_listing(site, web):
    site.run()
    web.pages |= {"/tag/new/": archive("new", ["elm", "oak"]), "/elm": post("elm")}
    web.pages["/"] = html("Trees", links=[path for path in web.pages if "tag" in path])
    site.run()
    assert stored(site) == POSTS | {"/elm"}
    assert not [key for key in site.store.writes if key.startswith("docs/") and "tag" in key]


def test_it_comes_back_when_its_pages_go_and_a_rollback_undoes_that(site, web):
    site.run()
    web.pages["/yew"] = Reply("", 410)
    site.run()
    assert stored(site) == POSTS
    site.run()
    fresh = Corpus(MemoryStore())
    fresh.configure(seeds=[web.url])
    fresh.run()
    assert stored(site) == stored(fresh) == POSTS - {"/yew"} | {"/tag/old/"}
    site.run("rollback")
    assert stored(site) == POSTS


def test_an_old_copy_of_it_does_not_bring_back_a_removed_page(site, web):
    site.run()
    web.pages["/yew"] = Reply("", 410)
    site.run("refresh", urls=[f"{web.url}/yew"])
    assert stored(site) == POSTS - {"/yew"}


def test_it_does_not_come_back_while_its_pages_are_held(site, web):
    site.run()
    web.pages |= dict.fromkeys(POSTS, Reply("", 410))
    assert [site.run().status for _ in range(2)] == ["ok", "held"]
    assert stored(site) == POSTS


def test_it_stands_in_for_pages_that_max_pages_cut_and_then_goes_without_a_hold(site, web):
    site.configure(seeds=[web.url], max_pages=5)
    site.run()
    assert stored(site) == {f"/tag/{tag}/" for tag in TAGS}
    site.configure(seeds=[web.url])
    assert (site.run().status, stored(site)) == ("ok", POSTS)


def test_listings_that_were_stored_as_pages_go_through_the_removal_limit(site, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(observe, "with_signs", lambda version, *_: version)
        assert site.run().documents == 10
    assert [site.run().held for _ in range(2)] == [4, 4]
    site.run("approve")
    assert (stored(site), site.run().status, stored(site)) == (POSTS, "ok", POSTS)


def test_the_settings_have_the_last_word(site, web):
    site.run()
    site.configure(seeds=[web.url], follow_only=["/oak", "/tag/"], always_store=["/tag/soft"])
    site.run()
    assert stored(site) == POSTS - {"/oak"} | {"/tag/soft/"}
    assert site.entry(f"{web.url}/oak").reason.code is Code.FOLLOW_ONLY
    site.configure(seeds=[web.url])
    site.run()
    assert stored(site) == POSTS
