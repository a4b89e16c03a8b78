"""A stored site, and then what its pages go on answering."""

import pytest

from shared.codes import Code
from shared.store.folder import FolderStore
from tests.standins.answers import BAD, FAILING, GONE, HOLLOW, LOGIN, REFUSED, article, heading_and
from tests.standins.corpus import Corpus, page, pages
from tests.standins.memory import MemoryStore
from tests.standins.website import Reply, html, redirect

NAMES = ["ash", "beech", "cedar", "elm", "fir", "hazel", "larch", "oak", "pine", "yew"]


@pytest.fixture
def web(quick_web):
    quick_web.pages = {f"/{name}": article(name) for name in NAMES}
    quick_web.pages["/"] = html("Trees", links=list(quick_web.pages))
    quick_web.pages |= {f"/login?next=/{name}": LOGIN for name in NAMES}
    return quick_web


def stored(corpus, web):
    corpus.configure(seeds=[web.url])
    corpus.normalize_on_landing()
    assert corpus.run().documents == len(web.pages) - len(NAMES)
    return corpus


@pytest.fixture(params=["memory", pytest.param("folder", marks=pytest.mark.slow)])
def site(request, web, tmp_path):
    return stored(
        Corpus(MemoryStore() if request.param == "memory" else FolderStore(tmp_path)), web
    )


def answer(web, kind, names=("ash",)):
    web.pages |= {f"/{name}": BAD[kind](name) for name in names}


def says(site, words):
    return any(words in text for text in site.texts().values())


@pytest.mark.parametrize("kind", GONE)
def test_a_page_that_is_gone_or_locked_goes_in_the_second_run_and_returns_by_itself(
    site, web, kind
):
    before = site.files()
    answer(web, kind)
    report = site.run()
    assert (site.files(), site.document_writes, report.problems) == (before, [], [])
    assert report.pending_removal == 1
    assert site.run().removed == 1
    assert (len(site.texts()), says(site, "ash model"), site.is_indexed) == (10, False, True)
    web.pages["/ash"] = article("ash")
    assert site.run().added == 1


@pytest.mark.parametrize("kind", REFUSED)
def test_a_403_or_a_temporary_redirect_must_also_last_a_week(site, web, kind):
    answer(web, kind)
    assert [site.run(days_later=days).removed for days in (1, 1, 5, 1)] == [0, 0, 0, 1]


@pytest.mark.parametrize("kind", FAILING)
def test_a_page_that_keeps_failing_goes_after_max_stale_days(site, web, kind):
    answer(web, kind)
    assert [site.run(days_later=days).removed for days in (1, 1, 28, 1)] == [0, 0, 0, 1]


def test_one_failure_after_a_long_gap_is_not_enough(site, web):
    answer(web, "500")
    assert site.run(days_later=400).stale == 1


@pytest.mark.parametrize(
    "text",
    ["Sold out", "Advice withdrawn. This page has been removed because the advice was unsafe."],
)
def test_a_short_text_that_stays_becomes_the_pages_text(corpus, web, text):
    site = stored(corpus, web)
    web.pages["/ash"] = heading_and("ash", f"<p>{text}</p>")
    assert (site.run().stale, site.document_writes) == (1, [])
    assert (site.run().changed, site.texts()["/ash"]) == (1, f"# ash\n\n{text}\n")
    assert (site.run().unchanged, site.document_writes) == (11, [])


@pytest.mark.parametrize("frames", [12, 400])
@pytest.mark.parametrize(
    "crash",
    [
        "<br><b>Fatal error</b>: Uncaught PDOException: SQLSTATE[HY000] [2002] refused {}",
        "<pre>Traceback (most recent call last):\n{}</pre>",
        "<p>java.lang.NullPointerException</p><pre>{}</pre>",
    ],
)
def test_a_long_crash_report_under_the_pages_heading_replaces_nothing(corpus, crash, frames):
    def ingest(html):
        return corpus.ingest([*pages(5), page("/ash", page_html=html)])

    trace = "\n".join(f"#{n} /srv/shop/src/Database.php({n}): connect()" for n in range(frames))
    ingest(article("ash"))
    assert (ingest(heading_and("ash", crash.format(trace))).stale, corpus.document_writes) == (
        1,
        [],
    )
    assert ingest(article("ash", price=5)).changed == 1


def test_an_article_that_opens_with_a_crash_report_is_stored_and_edited_like_any(corpus):
    for advice in ("Raise the limit.", "Raise the limit to 256 MB."):
        html = heading_and("Memory", f"<p>Fatal error: Allowed memory size exhausted<p>{advice}")
        corpus.ingest([*pages(5), page("/memory", page_html=html)])
        assert says(corpus, advice)


def test_suspect_text_that_keeps_changing_is_never_stored_in_the_pages_place(site, web):
    for night, days in enumerate((1, 1, 1, 28)):
        assert says(site, "ash model")
        web.pages["/ash"] = heading_and("ash", f"<p>Failed. Reference 8f{night}.</p>")
        site.run(days_later=days)
    assert "/ash" not in site.texts()


@pytest.mark.parametrize("kind", HOLLOW)
def test_mass_hollowing_is_held_until_it_ends(site, web, kind):
    before, good = site.files(), dict(web.pages)
    answer(web, kind, NAMES)
    web.pages["/"] = BAD[kind]("Trees")
    for days in (1, 1, 40):
        assert (site.run(days_later=days).status, site.document_writes) == ("held", [])
    web.pages = good
    assert (site.run().status, site.files()) == ("ok", before)


@pytest.mark.parametrize("body", ["", "<p>Content could not be loaded</p>"])
def test_so_it_is_when_the_pages_were_short_to_begin_with(corpus, body):
    corpus.ingest(pages(10))
    hollow = [page(f"/p{n}", page_html=heading_and(f"Page /p{n}", body)) for n in range(10)]
    assert (corpus.ingest(hollow).status, corpus.document_writes) == ("held", [])


def test_approval_takes_the_hollow_text_even_after_days(site, web):
    web.pages |= {f"/{name}": heading_and(name, "<p>Sold out</p>") for name in NAMES[:6]}
    assert [site.run(days_later=3).held for _ in range(2)] == [6, 6]
    assert site.run("approve").changed == 6
    assert (site.run().status, site.texts()["/ash"]) == ("ok", "# ash\n\nSold out\n")


@pytest.mark.parametrize("target", ["/guides/sso", "/docs/status"])
def test_a_move_to_real_content_is_believed_whatever_its_address(site, web, target):
    web.pages |= {"/ash": redirect(target), target: article("rowan")}
    site.run()
    site.run()
    assert (says(site, "ash model"), "rowan model" in site.texts()[target]) == (False, True)


@pytest.mark.parametrize("how", [redirect, '<meta http-equiv="refresh" content="0;url={}">'.format])
@pytest.mark.parametrize("folder", ["/trees", "/account"])
def test_every_page_moving_with_its_text_is_a_rename(site, web, how, folder):
    for name in NAMES:
        web.pages |= {f"/{name}": how(f"{folder}/{name}"), f"{folder}/{name}": article(name)}
    report = site.run()
    assert (report.status, report.added, report.removed) == ("ok", 10, 10)
    assert sorted(site.texts()) == ["/", *(f"{folder}/{name}" for name in NAMES)]


@pytest.mark.parametrize("size", [400, 12_000])
def test_a_reply_that_breaks_off_with_no_length_replaces_nothing(site, web, size):
    whole = html("ash", *(f"Fact {number} about the ash model." for number in range(400)))
    web.pages["/ash"] = whole
    site.run()
    web.pages["/ash"] = Reply(whole[:size], headers={"Content-Length": None})
    assert (site.run().stale, site.document_writes) == (1, [])


def test_most_pages_failing_for_good_wait_for_approval_while_other_evidence_acts(site, web):
    answer(web, "403", NAMES[:6])
    web.pages["/oak"] = Reply("", 410)
    web.pages["/yew"] = Reply(article("yew"), headers={"X-Robots-Tag": "noindex"})
    assert (site.run().status, len(site.texts())) == ("failed", 11)
    report = site.run()
    assert (report.status, report.held, report.removed) == ("held", 6, 2)
    assert (site.run(days_later=40).held, site.run("approve").documents) == (6, 3)


@pytest.mark.parametrize("kind", ["500", "403", "401", "login page", "challenge"])
def test_a_site_that_fails_as_a_whole_loses_nothing(site, web, kind):
    before = site.files()
    answer(web, kind, ["", *NAMES])
    assert [site.run(days_later=days).status for days in (1, 1, 40)] == ["failed"] * 3
    assert site.files() == before


def test_removals_that_trickle_in_over_a_week_are_held(site, web):
    statuses = []
    for start in (0, 2):
        answer(web, "404", NAMES[start : start + 2])
        statuses += [site.run().status, site.run().status]
    assert statuses == ["ok", "ok", "ok", "held"]


def test_a_partial_file_removes_nothing_from_a_site_that_is_crawled(site, web):
    for _ in range(2):
        report = site.ingest([{"url": f"{web.url}/ash", "page_html": article("ash", 5)}])
    assert (report.documents, report.pending_removal, says(site, "$5")) == (11, 0, True)


@pytest.mark.parametrize(
    ("first", "second", "replaces"),
    [
        ("2026-06-02T00:00:00Z", "2026-06-01T00:00:00.000Z", False),
        ("2026-06-02T00:00:00Z", "2026-06-02T02:00:00+02:00", True),
        ("2031-01-01T00:00:00Z", "2026-06-01T00:00:00Z", True),
        ("2026-06-02T00:00:00Z", "", True),
    ],
    ids=["older", "a tie", "after one from the future", "undated"],
)
@pytest.mark.parametrize("is_loose", [False, True])
def test_an_older_record_does_not_replace_newer_text(first, second, replaces, is_loose):
    corpus = Corpus(MemoryStore())
    corpus.ingest([page("/a", "It costs five.", timestamp=first)])
    records = [page("/a", "It costs nine.", timestamp=second)]
    if is_loose:
        corpus.drop_loose("a.jsonl", records)
        assert ("nine" in corpus.texts()["/a"]) is replaces
    assert (corpus.run("sync") if is_loose else corpus.ingest(records)).status == "ok"
    assert ("nine" in corpus.texts()["/a"]) is replaces


def test_an_old_record_replaces_no_crawled_text_and_raises_no_doubt(site, web):
    old = {"timestamp": "2026-06-01T00:00:00Z"}
    records = [
        {"url": f"{web.url}/ash", "page_html": article("ash", 5), **old},
        {"url": f"{web.url}/elm", "error_code": "dead_page", **old},
    ]
    report = site.ingest(records)
    assert (report.status, report.pending_removal, site.document_writes) == ("ok", 0, [])
    assert "newer: 2" in report.problems[0]


def test_an_ordinary_edit_is_published_before_the_commit_and_nothing_doubtful_is(site, web):
    web.pages["/robots.txt"] = "User-agent: *\nDisallow: /private"
    web.pages |= {"/ash": article("ash", 5), "/elm": redirect("/private"), "/private": article("x")}
    notice = "We are rearranging the shelves. Reference 8f{}."
    web.pages |= {f"/{n}": html("Acme", notice.format(n)) for n in ("oak", "pine", "yew", "new")}
    web.pages["/"] = html("Trees", links=["/new", *(f"/{name}" for name in NAMES)])
    site.run()
    commit = site.store.writes.index("state/sites/site/manifest.jsonl.gz")
    early = [key for key in site.store.writes[:commit] if key.endswith(".md")]
    assert [key.split("/")[2][:3] for key in early] == ["ash"]
    assert (says(site, "shelves"), site.entry(f"{web.url}/oak").reason.code) == (False, Code.NOTICE)


@pytest.mark.parametrize("new", [article("ash", 5), Reply("", 410)], ids=["edited", "gone"])
def test_a_refresh_leaves_no_duplicate_to_bring_the_old_text_back(web, new):
    web.pages |= {"/ash/": article("ash"), "/": html("Trees", links=["/ash", "/ash/", "/oak"])}
    site = Corpus(MemoryStore())
    site.configure(seeds=[web.url])
    site.run()
    web.pages |= {"/ash": new, "/ash/": new}
    site.run("refresh", urls=[f"{web.url}/ash"])
    assert not any("ash model" in text and "$99" in text for text in site.texts().values())


def test_removals_that_a_wrong_clock_dated_ahead_count_for_a_week(site, web):
    answer(web, "404", NAMES[:3])
    assert [site.run(days_later=days).removed for days in (365, 1, -365)] == [0, 3, 0]
    answer(web, "404", NAMES[3:5])
    assert [site.run(days_later=days).removed for days in (8, 1)] == [0, 2]


def test_a_crawl_that_was_dated_ahead_keeps_out_no_later_record(site, web):
    site.run(days_later=365)
    site.run("sync", days_later=-365)
    record = {"url": f"{web.url}/ash", "page_html": article("ash", 5)}
    assert site.ingest([record | {"timestamp": site.now.isoformat()}]).changed == 1


def test_a_duplicate_that_a_run_did_not_reach_brings_no_old_text_back(web):
    copies = ["/ash", *(f"/ash?from={number}" for number in range(4))]
    web.pages = {"/": html("Trees", links=copies)} | dict.fromkeys(copies, article("ash"))
    site = Corpus(MemoryStore())
    site.configure(seeds=[web.url])
    site.run()
    web.pages |= dict.fromkeys(copies[:-1], article("ash", 5))
    site.run(max_pages=3)
    assert (says(site, "$5"), says(site, "$99")) == (True, False)
    site.run()
    assert "$99" in site.texts()[copies[-1]]


def test_prices_that_are_made_equal_are_no_notice():
    site = Corpus(MemoryStore())
    site.ingest([page(f"/p{number}", f"Price: ${number}") for number in range(6)])
    report = site.ingest([page(f"/p{number}", "Price: $9") for number in range(6)])
    assert (report.status, report.changed) == ("ok", 6)


def test_a_password_form_ends_the_text_even_if_its_page_keeps_changing(site, web):
    kept = []
    for night in range(2):
        form = f"<p>For members. Visit {night}.</p><form><input type=password></form>"
        web.pages["/ash"] = heading_and("ash", form)
        site.run()
        kept.append(says(site, "ash model"))
    assert kept == [True, False]
