import base64
import hashlib
import json
import random
import shutil
from html import escape

import pytest
import turbohtml

from shared.codes import Code, Reason
from shared.corpus.document import lay_out
from shared.corpus.reports import Report
from shared.store.keys import SiteKeys
from sitekb.report import page as report_page
from sitekb.report.changes import LISTED_PER_ACTION, MAX_COMPARED_BYTES
from sitekb.report.charts import draw_charts
from sitekb.report.diffs import MAX_EDITS, MAX_ROWS, compare
from sitekb.report.reasons import MAX_EXAMPLES, MAX_GROUPS, Case, group_by_reason
from tests.cli.history import BASE, History, failure, gone, page, pages

HOSTILE = '</title></style><script>alert(1)</script><img src=x onerror="alert(2)">{{ 7*7 }}'


@pytest.fixture
def corpus(tmp_path):
    corpus = History(tmp_path)
    corpus.ingest(pages(otters=page("otters", "Otters sleep for nine hours a day.")), days_ago=3)
    return corpus


def report(corpus, *options):
    result = corpus.cli("report", "--output", "-", *options)
    assert result.code == 0, result.err
    return turbohtml.parse(result.out)


def texts(document, selector):
    return [" ".join(element.text.split()) for element in document.select(selector)]


def addresses(document):
    return json.loads(document.select_one("script.addresses").text)


def fates(document):
    data = addresses(document)
    return {url: tuple(data["fates"][fate][::2]) for url, fate, *_ in data["rows"]}


def listed(document, button):
    data = addresses(document)
    rows = data["lists"][document.select_one(button).attrs["data-list"]]
    return {data["rows"][row][0] for row in rows}


@pytest.mark.slow
def test_every_address_can_be_found_with_its_fate(corpus):
    failed = {f"p{n}": failure(f"p{n}") for n in range(150)}
    corpus.ingest(pages(otters=failure("otters"), voles=gone("voles"), **failed))
    document = report(corpus)
    found = fates(document)
    assert len(found) == 158
    assert found[f"{BASE}/eels"] == ("stored", "")
    assert found[f"{BASE}/p149"] == ("failed", "The fetch failed: timed out (crawl_error)")
    assert found[f"{BASE}/otters"][1].startswith("stale; The fetch failed")
    assert found[f"{BASE}/voles"] == (
        "stored",
        "pending removal; The page is gone: HTTP 404 (dead_page); "
        "removed after 1 more run like this",
    )
    assert listed(document, "li button") == {f"{BASE}/{name}" for name in [*failed, "otters"]}


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_search_works_on_a_phone(corpus):
    playwright = pytest.importorskip("playwright.sync_api")
    names = [f"{'long' * 30}-{number}" for number in range(60)]
    corpus.ingest(pages(**{name: gone(name) for name in names}))
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 360, "height": 740}, offline=True)
        tab.set_content(corpus.cli("report", "--output", "-").out)
        results = tab.locator("#results li")

        tab.fill("#query", f"{BASE}/EELS/?utm_source=mail")
        assert [text.split() for text in results.all_inner_texts()] == [["stored", f"{BASE}/eels"]]
        tab.fill("#query", "long 404")
        assert results.count() == 50
        tab.click("#more")
        assert results.count() == 60
        assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_it_shows_runs_changes_and_failures(corpus):
    edited = page("otters", "Otters sleep for eleven hours a day.")
    corpus.ingest(pages(otters=failure("otters"), voles=gone("voles")), days_ago=2)
    corpus.ingest(
        pages(otters=edited, voles=gone("voles"), eels=failure("eels"), newts=failure("newts"))
    )
    document = report(corpus)
    assert texts(document, "h2") == ["river stale"]
    assert texts(document, "dd")[:3] == ["7", "2", "0"]
    assert len(document.select("svg g")) == 4 * 3
    assert texts(document, ".old mark, .new mark") == ["nine", "eleven"]
    assert f"removed {BASE}/voles The page is gone: HTTP 404 (dead_page)" in texts(document, "li")
    assert any(
        "timed out (crawl_error) 2 stale" in summary for summary in texts(document, "summary")
    )


def test_a_page_that_is_counting_down_is_pending_and_not_yet_left_out(corpus):
    moved = page("toads") | {"input": {"url": f"{BASE}/eels"}}
    corpus.ingest(pages(eels=moved))
    document = report(corpus)
    assert "Left out" not in texts(document, "h3")
    assert texts(document, "summary .tag")[0] == "removed after 1 more run like this"


def test_a_dead_link_is_left_out_and_no_failure(corpus):
    corpus.ingest(pages(minks=gone("minks")))
    document = report(corpus)
    assert fates(document)[f"{BASE}/minks"][0] == "left-out"
    assert texts(document, "summary .info") == ["gone"]
    assert not document.select("summary .bad")


def test_crawled_text_stays_text(corpus):
    attack = page("otters", escape(HOSTILE), title=escape(HOSTILE))
    broken = failure("\"'><script>?a='onclick=alert(3)//", error=f"{HOSTILE}\x1b\u202e")
    corpus.ingest(pages(otters=attack, broken=broken))
    document = report(corpus)
    assert HOSTILE in texts(document, "li bdi")
    assert any(HOSTILE in summary for summary in texts(document, "summary"))
    assert not document.select("img, link, iframe, [src], [style], [onerror], [onclick]")
    assert len(document.select("script")) == 2
    assert not set("<>&") & set(document.select_one("script.addresses").text)
    assert any(HOSTILE + "\ufffd\ufffd" in why for _, why in fates(document).values())
    assert not document.select('[href]:not([href^="https://example.com/"])')
    assert not {"\x1b", "\u202e"} & set(document.select_one("body").text)


def test_the_policy_allows_its_own_style_and_script_and_nothing_else(corpus):
    document = report(corpus)
    style, script = (
        base64.b64encode(hashlib.sha256(document.select_one(own).text.encode()).digest()).decode()
        for own in ("style", "script:not([type])")
    )
    policy = f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}';"
    assert document.select(f'meta[http-equiv="Content-Security-Policy"][content^="{policy}"]')


def test_lists_and_diffs_are_bounded(corpus, monkeypatch):
    monkeypatch.setattr(report_page, "MAX_DIFFS", 3)
    for days_ago, word in ((1, "Before"), (0, "After")):
        more = {f"p{n}": page(f"p{n}", f"{word} {n}.") for n in range(LISTED_PER_ACTION + 7)}
        corpus.ingest(pages(otters=page("otters"), **more), days_ago)
    document = report(corpus)
    assert len(document.select(".diff")) == 3
    assert texts(document, "details[open] li")[LISTED_PER_ACTION:] == [
        "And 7 more. List all 47 changed"
    ]
    assert listed(document, "details[open] button") == {f"{BASE}/{name}" for name in more}


def test_a_huge_page_is_listed_without_a_diff(corpus):
    corpus.ingest(pages(otters=page("otters", "otter " * (MAX_COMPARED_BYTES // 5))))
    assert "its text changed; it is too large to compare" in texts(report(corpus), "li bdi")


def test_what_has_expired_is_said_to_have(tmp_path):
    corpus = History(tmp_path)
    for days_ago in (40, 20, 10, 0):
        corpus.ingest(pages(otters=page("otters", f"Seen {days_ago} days ago.")), days_ago)
    assert texts(report(corpus), "mark") == ["10", "0", "20", "10", "40", "20"]
    corpus.store.delete(list(corpus.store.keys(SiteKeys("river").undo))[:-1])
    corpus.run(action="sync")
    document = report(corpus)
    assert texts(document, "mark") == ["10", "0"]
    assert sum("no longer kept" in item for item in texts(document, "li")) == 2
    assert "The list of this run's changes has expired." in texts(document, "li")


def test_every_site_shows_whatever_its_state(corpus):
    corpus.config.write_text('[sites.brook]\nseeds = "brook.example"\n')
    for site in ("lake", "pond"):
        corpus.ingest(pages(), site=site)
    shutil.rmtree(corpus.data / "state/sites/lake")
    corpus.store.put(SiteKeys("pond").manifest, b"damaged")
    assert texts(report(corpus), "nav .tag") == ["never run", "state lost", "unreadable", "healthy"]
    assert texts(report(corpus, "--site", "river"), "h2") == ["river healthy"]


def test_it_writes_a_file_and_names_it(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert corpus.cli("report").out == "Wrote sitekb-report.html\n"
    assert corpus.cli("report", "--output", "new/folder/a.html").code == 0
    assert (tmp_path / "new/folder/a.html").read_text().startswith("<!doctype html>")
    assert corpus.cli("report", "--output", "new").err == "new: Is a directory.\n"


def test_an_empty_corpus_has_no_report(tmp_path):
    result = History(tmp_path).cli("report", "--output", tmp_path / "a.html")
    assert result.code == 2
    assert not (tmp_path / "a.html").exists()


@pytest.mark.parametrize(
    ("code", "detail", "grouped"),
    [
        (Code.REDIRECT, "https://a.example/{0}?q={0}", "redirects to …"),
        (Code.OTHER_HOST, "{0}.example:8080", "outside the site's hosts (…)"),
        (Code.CRAWL_ERROR, "HTTP 503 from https://a.example/{0}", "The fetch failed: HTTP 503"),
        (Code.CRAWL_ERROR, "request 9f{0}-77 timed out", "The fetch failed: request … timed out"),
    ],
)
def test_reasons_that_differ_only_in_particulars_are_one_group(code, detail, grouped):
    (group,) = group_by_reason(Case("failed", n, Reason(code, detail.format(n))) for n in "abc")
    assert (group.reason, group.total) == (grouped, 3)


def test_statuses_stay_apart_and_a_shared_reason_stays_whole():
    reasons = ["HTTP 500", "HTTP 503", "HTTP 503", "larger than 16 MB"]
    groups = group_by_reason(Case("failed", BASE, Reason(Code.OTHER, text)) for text in reasons)
    assert [group.reason for group in groups] == ["HTTP 503", "HTTP 500", "larger than 16 MB"]


def test_different_causes_of_a_failed_fetch_stay_apart():
    causes = ["it did not answer in time", "its TLS certificate is not valid"] * 2
    groups = group_by_reason(Case("failed", BASE, Reason(Code.CRAWL_ERROR, c)) for c in causes)
    assert [group.total for group in groups] == [2, 2]


def test_endless_reasons_are_bounded_and_all_counted():
    reasons = (Reason(Code.EXCLUDED, "x" * (n % 100)) for n in range(3000))
    groups = group_by_reason(Case("skipped", BASE, reason) for reason in reasons)
    assert (len(groups), sum(group.total for group in groups)) == (MAX_GROUPS, 3000)
    assert {len(group.examples) for group in groups} == {MAX_EXAMPLES}


def version(lines, title="T"):
    text = "\n\n".join(lines)
    return lay_out(text, url=BASE, title=title, section="home", date=1, attributes={"site": "s"})


def shown(diff):
    return [(row.kind, "".join(row.parts)) for row in diff.rows]


def marks(diff):
    return [row.parts[1::2] for row in diff.rows if row.kind != "gap"]


@pytest.mark.parametrize(
    "middle",
    [" pad" * 5000, "".join(f" w{n}" for n in range(300)), "水獺" * 900],
    ids=["repeats", "words", "chinese"],
)
def test_an_edit_at_each_end_of_a_long_paragraph_is_shown(middle):
    diff = compare(version([f"Nine{middle} früh."]), version([f"Ten{middle} spät."]))
    assert marks(diff) == [("Nine", "früh"), ("Ten", "spät")]
    assert all(len(text) < 200 for _, text in shown(diff))


def test_the_last_of_very_many_edits_in_a_paragraph_is_shown():
    old, new = (" ".join(f"{word}{n} is as it was" for n in range(500)) for word in ("old", "new"))
    (_, marked) = marks(compare(version([old]), version([new])))
    assert (len(marked), marked[0], marked[-1][-6:]) == (MAX_EDITS, "new0", "new499")


def test_what_is_not_marked_is_the_same_on_both_sides():
    chance = random.Random(1)
    for _ in range(100):
        old, new = (
            "x" + "".join(chance.choices("ab .", k=chance.randrange(60))) + end for end in "yz"
        )
        was, now = compare(version([old]), version([new])).rows
        assert ("".join(was.parts), "".join(now.parts)) == (old, new)
        assert was.parts[::2] == now.parts[::2]


def test_a_diff_has_a_line_of_context_around_each_edit():
    diff = compare(version("abcdefghij"), version("abXdefgij"))
    assert [f"{kind} {text}".strip() for kind, text in shown(diff)] == [
        *("same b", "old c", "new X", "same d", "gap", "same g", "old h", "same i")
    ]
    assert not diff.is_partial


def test_a_change_of_metadata_alone_is_shown():
    diff = compare(version("ab", title="Old"), version("ab", title="New"))
    assert shown(diff) == [("old", "title: Old"), ("new", "title: New")]


def test_an_edit_deep_in_a_long_page_or_line_is_found():
    lines = [f"line {number}" for number in range(5000)]
    old, new = ([*lines, f"{'pad ' * 9000}{word}{' pad' * 9000}"] for word in ("cold", "bold"))
    diff = compare(version(old), version(new))
    assert marks(diff) == [(), ("cold",), ("bold",)]
    assert all(len(text) < 400 for _, text in shown(diff))


def test_cutting_a_long_comparison_invents_no_removal():
    lines = [f"line {number}" for number in range(5000)]
    diff = compare(version(lines), version(["first", *lines, "last"]))
    assert [row for row in shown(diff) if row[0] != "same"] == [("new", "first")]
    assert diff.is_partial


def test_a_rewrite_of_repeated_lines_is_cut():
    diff = compare(version(["a", "b"] * 20_000), version(["b", "c"] * 20_000))
    assert (len(diff.rows), diff.is_partial) == (MAX_ROWS, True)


def test_the_chart_of_failures_has_no_page_that_was_rightly_left_out():
    run = Report(run_id="20270104T030000123-9f2c", gone=9, rejected=7, unusable=2, failed=1)
    [bar] = draw_charts([run])[2].bars
    assert bar.description.endswith(": 1 not fetched, 2 unusable")


def test_a_first_crawl_does_not_flatten_the_later_bars():
    runs = [Report(run_id="20270104T030000123-9f2c", added=added) for added in (5000, 15, 18)]
    chart = draw_charts(runs)[1]
    assert chart.ticks == ("30", "15", "0")
    assert [bar.segments[0].height for bar in chart.bars] == [100, 50, 60]
    assert [bar.overflow for bar in chart.bars] == ["5,000", "", ""]
