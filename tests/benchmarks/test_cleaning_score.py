import pytest

from benchmarks.cleaning_score import (
    Scores,
    average,
    read_html,
    read_markdown,
    score_site,
    words_kept,
)

CONTENT = "<h1>Install it</h1><p>Run this command once.</p><pre>if ok:\n  go()</pre>"
PAGE = f"<title>Acme</title><nav>Home Pricing Blog</nav>{CONTENT}<footer>Legal</footer>"
CLEAN = "# Install it\n\nRun this command once.\n\n```py\nif ok:\n  go()\n```\n"


def score(markdown):
    return score_site({"a": PAGE}, {"a": CONTENT}, {"a": markdown})


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        (CLEAN, Scores(1, 1, 1, 1)),
        (f"Home Pricing Blog\n\n{CLEAN}\nLegal", Scores(1, 0, 18 / 22, 1)),
        (f"{CLEAN}\nLegal", Scores(1, 3 / 4, 18 / 19, 1)),
        ("# Install it\n\nRun this command once.", Scores(6 / 9, 1, 12 / 15, 0)),
        (CLEAN.replace("```py", "").replace("```", ""), Scores(1, 1, 1, 0)),
        (CLEAN.replace("  go", "go"), Scores(1, 1, 1, 0)),
        ("", Scores(0, 1, 0, 0)),
    ],
    ids=["perfect", "uncleaned", "footer left", "code lost", "unfenced", "dedented", "empty"],
)
def test_each_fault_lowers_its_own_figure(markdown, expected):
    assert score(markdown) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<a href=/x>the guide</a><img alt=logo>", "[the guide](/a/b 'tip') ![icon](c.png)"),
        ("<ol><li>one<li>two</ol>", "1. one\n2. two"),
        ("<table><tr><td>a<td>b</table>", "| a | b |\n|---|---|"),
        ("un<b>break</b>able<br>line<script>hidden()</script>", "un**break**able line"),
        ("vector&lt;int&gt;", "vector<int>"),
        ("<ul><li>Run<pre>a<br> b </pre></ul>", "- Run\n  ~~~\n  a\n   b\n  ~~~"),
    ],
)
def test_only_what_a_reader_sees_is_compared(html, markdown):
    assert read_html(html) == read_markdown(markdown)


def test_unspaced_scripts_count_by_character():
    assert read_html("設定 of Apache2").words == ["設", "定", "of", "apache2"]


@pytest.mark.parametrize(
    ("truth", "document", "kept"),
    [
        ("a b c d", "d c b a", 0),
        ("a b c d e f", "a b c menu d e f", 6),
        ("a b c x a b c", "a b c x", 4),
        ("a b", "a b", 2),
        ("", "a", 0),
    ],
)
def test_a_word_is_kept_only_in_its_context(truth, document, kept):
    assert words_kept(truth.split(), document.split()) == kept


def test_a_page_without_a_document_is_lost_unless_it_is_a_duplicate():
    truths = {"stored": CONTENT, "duplicate": CONTENT, "lost": "<p>Some other page</p>"}
    assert score_site(truths, truths, {"stored": CLEAN}) == Scores(0.5, None, 0.5, 1)


def test_a_site_without_code_stays_out_of_that_mean():
    assert average([Scores(1, 1, 1, None), Scores(0, 1, 0.5, 0.5)]) == Scores(0.5, 1, 0.75, 0.5)
