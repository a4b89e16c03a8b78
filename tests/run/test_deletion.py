"""When a page is removed, and when it must not be."""

import pytest

from shared.errors import SitekbError
from tests.standins.corpus import BASE, error, page, pages
from tests.standins.website import html

CHALLENGE = "<title>Just a moment...</title><p>Enable JavaScript and cookies to continue</p>"


def dead(count):
    return [error(f"/p{number}", "dead_page") for number in range(count)]


def notices(count):
    text = "We are rearranging the shelves this evening and will open again shortly."
    return [page(f"/p{number}", text, "A short break") for number in range(count)]


def test_an_unchanged_site_costs_no_write_and_no_job(either):
    either.ingest(pages(5))
    report = either.ingest(pages(5, first=2), pages(2))
    assert (report.unchanged, report.sync) == (5, "not needed")
    assert either.document_writes == []
    assert len(either.index.jobs) == 1


def test_the_sidecar_is_written_first_and_deleted_last(corpus):
    corpus.ingest(pages(2))
    assert [key.endswith(".json") for key in corpus.document_writes] == [True, False] * 2
    corpus.ingest(pages(1))
    corpus.ingest(pages(1))
    assert [key.endswith(".json") for key in corpus.document_writes] == [False, True]


def test_an_empty_delivery_fails_and_advances_no_countdown(either):
    either.ingest(pages(20))
    assert [either.ingest([]).status for _ in range(2)] == ["failed", "failed"]
    either.ingest(pages(19))
    assert len(either.texts()) == 20


@pytest.mark.parametrize("bad", [error("/p0", "timeout"), page("/p0", page_html=CHALLENGE)])
def test_a_page_that_keeps_failing_keeps_its_text_and_is_stale(either, bad):
    either.ingest(pages(5))
    before = either.files()
    for _ in range(3):
        report = either.ingest([bad, *pages(5, first=1)])
        assert (report.status, report.stale) == ("ok", 1)
    assert either.files() == before


def test_a_page_dead_twice_goes_with_its_sidecar(either):
    either.ingest(pages(20))
    reports = [either.ingest([*dead(1), *pages(20, first=1)]) for _ in range(2)]
    assert [(report.removed, report.pending_removal) for report in reports] == [(0, 1), (1, 0)]
    assert len(either.files()) == 38
    assert either.is_indexed


@pytest.mark.parametrize("between", [page("/p0"), error("/p0", "timeout")])
def test_the_two_runs_must_be_in_a_row(corpus, between):
    corpus.ingest(pages(5))
    for record in (*dead(1), between, *dead(1)):
        corpus.ingest([record, *pages(5, first=1)])
    assert "/p0" in corpus.texts()


def test_absence_from_an_incomplete_delivery_is_no_evidence(corpus):
    corpus.ingest(pages(5))
    for _ in range(3):
        report = corpus.ingest([*pages(4), '{"url": "https://example.com/p4", "page_ht'])
    assert report.incomplete
    assert "line 5" in report.problems[0].lower()
    assert len(corpus.texts()) == 5


def test_a_redirect_to_good_content_removes_and_one_to_junk_does_not(corpus):
    corpus.ingest(pages(5))
    to_good = page("/p4") | {"input": {"url": f"{BASE}/p0"}}
    to_junk = page("/wait", page_html=CHALLENGE) | {"input": {"url": f"{BASE}/p1"}}
    for _ in range(2):
        corpus.ingest([to_good, to_junk, *pages(5, first=2)])
    assert sorted(corpus.texts()) == ["/p1", "/p2", "/p3", "/p4"]


def test_noindex_and_a_narrowed_scope_act_at_once(corpus):
    corpus.ingest(pages(6))
    corpus.configure(exclude=["/p1$"])
    corpus.ingest([page("/p0", x_robots_tag="noindex"), *pages(6, first=2)])
    assert sorted(corpus.texts()) == ["/p2", "/p3", "/p4", "/p5"]


def test_noindex_on_a_challenge_page_removes_nothing(corpus):
    corpus.ingest(pages(3))
    corpus.ingest([page("/p0", page_html=CHALLENGE, x_robots_tag="noindex"), *pages(3, first=1)])
    assert "/p0" in corpus.texts()


def test_pages_replaced_by_one_notice_keep_their_text(either):
    either.ingest(pages(10))
    before = either.files()
    for broken in (8, 8, 8):
        report = either.ingest(notices(broken), [*pages(10, first=broken)])
        assert (report.stale, either.files()) == (broken, before)
    assert either.ingest(pages(10)).stale == 0


def test_a_mass_removal_is_held_while_the_rest_is_applied_until_approved(either):
    either.ingest(pages(20))
    either.ingest([*dead(15), *pages(20, first=15)])
    report = either.ingest([*dead(15), *pages(21, first=15)])
    assert (report.status, report.removed, report.added) == ("held", 0, 1)
    assert "sitekb approve site" in report.advised_alerts("")["RunsHeld"]
    assert either.is_indexed
    assert either.run("approve").removed == 15
    assert len(either.texts()) == 6
    assert either.is_indexed


@pytest.mark.parametrize(
    ("stored", "gone", "settings", "status"),
    [
        (5, 3, {}, "ok"),
        (20, 4, {}, "ok"),
        (20, 5, {}, "held"),
        (2, 2, {}, "held"),
        (20, 15, {"max_removal_share": 0.8}, "ok"),
        (20, 5, {"grace_runs": 3}, "ok"),
    ],
)
def test_the_guard_and_the_grace_period(corpus, stored, gone, settings, status):
    corpus.configure(**settings)
    corpus.ingest(pages(stored))
    corpus.ingest([*dead(gone), *pages(stored, first=gone)])
    assert corpus.ingest([*dead(gone), *pages(stored, first=gone)]).status == status


@pytest.mark.parametrize("later", [pages(20), []])
def test_approval_never_acts_on_old_evidence(corpus, later):
    corpus.ingest(pages(20))
    for _ in range(2):
        corpus.ingest([*dead(15), *pages(20, first=15)])
    corpus.ingest(later)
    assert corpus.run("approve").error == "Nothing is held for site."
    assert len(corpus.texts()) == 20


def test_a_run_touches_neither_another_site_nor_a_file_of_someone_else(either):
    either.ingest(pages(3), site="site2")
    either.ingest(pages(2))
    document, sidecar = either.files("docs/site/").copy().popitem()[0].partition(".metadata")[::2]
    foreign = {
        "docs/site/notes.md": b"# Mine",
        "docs/site/look-alike-0123456789abcdef.md": b"# Mine too",
        "docs/site/copy-0123456789abcdef.md": either.store.get(document),
        f"docs/site/copy-0123456789abcdef.md.metadata{sidecar}": either.store.get(
            f"{document}.metadata.json"
        ),
    }
    for key, data in foreign.items():
        either.store.put(key, data)
    other = either.files("docs/site2/")
    assert either.run("retire").removed == 2
    assert either.files() == other | foreign


def test_a_dry_run_changes_nothing_but_tells_the_plan(either):
    either.ingest(pages(5))
    either.ingest(pages(4))
    before = either.files() | either.files("state/sites/site/versions/")
    manifest = either.store.get("state/sites/site/manifest.jsonl.gz")
    report = either.ingest(
        [page("/p0", "New words."), *pages(4, first=1), page("/new")], dry_run=True
    )
    assert (report.added, report.changed, report.removed) == (1, 1, 1)
    assert either.files() | either.files("state/sites/site/versions/") == before
    assert either.store.get("state/sites/site/manifest.jsonl.gz") == manifest


def test_a_paused_site_is_not_crawled(corpus):
    corpus.configure(seeds=["http://127.0.0.1:1/"])
    corpus.run("retire")
    with pytest.raises(SitekbError, match="sitekb resume site"):
        corpus.run()


def redirected(source, record):
    return record | {"input": {"url": BASE + source}}


def test_a_page_reached_by_a_redirect_is_stale_when_that_fails(corpus):
    corpus.ingest([*pages(5), redirected("/post", page("/post/"))])
    for _ in range(3):
        report = corpus.ingest([*pages(5), error("/post", "timeout")])
    assert (report.stale, report.documents) == (1, 6)


@pytest.mark.parametrize("target", ["/p9", "/merged"])
def test_pages_merged_by_redirects_are_no_notice(corpus, target):
    corpus.ingest(pages(20))
    merged = page(target, "Three pages in one.")
    for _ in range(2):
        corpus.ingest(
            [
                *(redirected(f"/p{n}", merged) for n in range(3)),
                *pages(9, 3),
                merged,
                *pages(20, 10),
            ]
        )
    assert "Three pages in one." in corpus.texts()[target]
    assert not {"/p0", "/p1", "/p2"} & corpus.texts().keys()


def test_most_pages_redirecting_to_a_new_one_are_held(corpus):
    corpus.ingest(pages(10))
    before = corpus.files()
    for _ in range(3):
        report = corpus.ingest(
            [*(redirected(f"/p{n}", page("/soon")) for n in range(8)), *pages(10, 8)]
        )
        assert corpus.files() == before
    assert report.held == 8


def test_a_notice_that_names_its_request_and_path_is_still_one(corpus):
    corpus.ingest(pages(10))
    before = corpus.files()
    for night, broken in enumerate((8, 1)):
        text = "We are rearranging the shelves. Reference 8f{night}a{n} for /p{n}."
        shown = [page(f"/p{n}", text.format(night=night, n=n), "Acme") for n in range(broken)]
        assert corpus.ingest([*shown, *pages(10, broken)]).stale == broken
    assert corpus.files() == before


def test_many_pages_that_each_change_are_no_notice(corpus):
    for edition in range(2):
        report = corpus.ingest([page(f"/p{n}", f"It costs {n}{edition} euros.") for n in range(10)])
    assert report.changed == 10


def test_a_notice_that_was_once_stored_does_not_remove_the_pages_that_it_replaces(corpus):
    corpus.ingest(pages(20))
    corpus.ingest([*notices(1), *pages(20, 1)])
    report = corpus.ingest([*notices(4), *pages(20, 4)])
    assert (report.removed, report.stale) == (0, 3)


def test_addresses_that_never_had_content_do_not_fail_later_runs(corpus):
    locked = [error(f"/members/{n}", "blocked") for n in range(8)]
    corpus.ingest(pages(6))
    reports = [corpus.ingest([*dead(1), *pages(6, 1), *locked]) for _ in range(2)]
    assert [(report.status, report.removed) for report in reports] == [("ok", 0), ("ok", 1)]


def test_a_wipe_is_held_even_when_each_run_sees_only_a_slice_of_it(corpus, web):
    web.pages = {f"/p{n}": html(f"Page {n}") for n in range(29)}
    web.pages["/"] = html("Home", links=list(web.pages))
    corpus.configure(seeds=[web.url])
    corpus.run()
    web.pages = {}
    reports = [corpus.run(max_pages=3) for _ in range(8)]
    assert (reports[-1].status, reports[-1].documents) == ("held", 24)


def doubtful(path, **fields):
    return page(path, "Write to your hosting provider.", "Account suspended", **fields)


@pytest.mark.parametrize(
    "bad",
    [
        doubtful("/p0"),
        doubtful("/p0", x_robots_tag="noindex"),
        redirected("/p0", doubtful("/help")),
        redirected("/p0", doubtful("/elsewhere") | {"url": "https://host.example/"}),
    ],
)
def test_a_doubtful_page_is_believed_only_when_seen_again(corpus, bad):
    corpus.configure(seeds=[BASE])
    corpus.ingest([*pages(5), doubtful("/help")])
    before = corpus.files()
    assert corpus.ingest([bad, *pages(5, 1), doubtful("/help")]).stale == 1
    assert corpus.files() == before
    assert "not certain" in str(corpus.entry("/p0").reason)
    corpus.ingest([bad, *pages(5, 1), doubtful("/help")])
    assert "/p0" not in corpus.texts()


def test_a_doubtful_page_is_stored_when_new_and_changes_under_its_heading(corpus):
    for month in ("May", "June"):
        corpus.ingest([page("/care", f"Oil the chain in {month}.", "Maintenance")])
        assert month in corpus.texts()["/care"]
    assert corpus.ingest([*pages(3), doubtful("/p3")]).added == 4


@pytest.mark.parametrize("junk", ["# Page not found", "# Log in\n\nEmail\n\nPassword", "Loading…"])
def test_a_footer_does_not_shield_junk_that_has_no_html(corpus, junk):
    def record(path, text):
        footer = "[Terms](/terms) [Jobs](/jobs)\n\nAcme makes tools for people who build things."
        return {"url": BASE + path, "markdown": f"[Home](/) [Shop](/shop)\n\n{text}\n\n{footer}"}

    good = [record(f"/p{n}", f"# Part {n}\n\nAll that there is to say of {n}.") for n in range(9)]
    corpus.ingest(good)
    before = corpus.files()
    assert corpus.ingest([record("/p0", junk), record("/new", junk), *good[1:]]).rejected == 2
    assert corpus.files() == before


def test_a_notice_under_each_pages_own_title_is_still_one(corpus):
    corpus.ingest(pages(10))
    before = corpus.files()
    for broken in (8, 8):
        text = "<title>Part {}</title><p>We are rearranging the shelves this evening."
        shown = [page(f"/p{n}", page_html=text.format("abcdefgh"[n])) for n in range(broken)]
        assert corpus.ingest([*shown, *pages(10, broken)]).stale == broken
    assert corpus.files() == before
