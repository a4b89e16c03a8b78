"""Content that looks like boilerplate, or that a plain conversion would garble."""

import pytest

from shared.clean.boilerplate import learn
from shared.clean.markdown import with_heading
from tests.clean.cleaning import TOPICS, about, drafts, page, site

URL = "https://example.com"
ARTICLE = f"<h1>Backups</h1><p>{about('Backups')}</p>"
FOOTER = "[Imprint](/imprint) [Jobs](/jobs)\n\n© 2026 Acme"
ENDINGS = [
    "Starts: 2026-03-1{0} 19:30",
    "Starts: 2026-03-1{0} 19:30:00",
    "Bids close on 1{0} March 2026, 23:59:59",
    "Built in 190{0}",
    "Made with 5{0}% wool.",
    "Open 09:00 - 1{0}:00",
    "Report generated on 2026-01-05",
    "This endpoint accepts a session cookie or a bearer token.",
]


def after_the_article(html):
    return page(f"<main>{ARTICLE}{html}</main>").body.split("\n\n", 2)[2]


@pytest.mark.parametrize(
    "ending",
    [
        *ENDINGS,
        f"[Download the datasheet]({URL}/f{{0}}.pdf)",
        "| Field | Meaning |\n| --- | --- |\n| next | A cursor |\n| previous | Another |",
        f"| Name | Type |\n| --- | --- |\n| id | [string]({URL}/string) |",
        "| Name | Note |\n| --- | --- |\n| sid | We use this cookie to log you in |",
        "* We use one cookie, for billing",
    ],
)
def test_the_end_of_an_article_stays_above_the_footer(ending):
    texts = [f"# {t}\n\n{about(t)}\n\n{ending.format(n)}" for n, t in enumerate(TOPICS)]
    assert [p.body for p in site([f"{text}\n\n{FOOTER}" for text in texts], "markdown")] == texts


@pytest.mark.parametrize("wrapper", ["main", "div"])
@pytest.mark.parametrize(
    "ending",
    [
        *ENDINGS,
        "<a href=/f{0}.pdf>Download the datasheet</a>",
        "<table><tr><th>Field<th>Meaning<tr><td>next<td>A cursor<tr><td>previous<td>Another",
    ],
)
def test_the_end_of_an_html_page_stays(wrapper, ending):
    texts = [f"<{wrapper}><h1>{t}</h1><p>{about(t)}<p>{ending}" for t in TOPICS]
    pages = site([text.format(n) for n, text in enumerate(texts)])
    assert [len(one.body.split("\n\n")) for one in pages] == [3] * len(TOPICS)


@pytest.mark.parametrize(
    "clock", ["2026-03-1{0} 19:30:0{0}", "Server time: 1{0} May 2026 19:30:0{0}"]
)
def test_a_clock_above_the_footer_goes(clock):
    texts = [f"# {t}\n\n{about(t)}" for t in TOPICS]
    pages = site([f"{t}\n\n{clock.format(n)}\n\n{FOOTER}" for n, t in enumerate(texts)], "markdown")
    assert [one.body for one in pages] == texts


def test_copies_whose_links_differ_teach_the_same_in_any_order():
    texts = [f"# {t}\n\n[Prices](/{folder}/prices)" for folder in "ab" for t in TOPICS]
    sample = drafts(texts, "markdown")
    assert learn(sample, None) == learn(reversed(sample), None)


@pytest.mark.parametrize("label", ["Edit this page", "View source", "Next"])
def test_a_page_tool_goes_although_its_address_varies(label):
    texts = [f"<main><h1>{t}</h1><p>{about(t)}<p><a href=/x/{t}>{label}</a>" for t in TOPICS]
    assert label not in site(texts)[0].body


@pytest.mark.parametrize(
    ("line", "stays"),
    [
        ("Built 2024-05-01 by the volunteers of the parish, it seats 300 people.", True),
        ("Last updated: 2026-01-02", True),
        ("Last updated: 2026-01-02 10:11:12", False),
        ("Built 2026-01-02 from 3fa9c1", False),
        ("Generated on Mon Jan 5 2026 10:11:12 for Acme by doxygen 1.9", False),
    ],
)
def test_only_a_build_time_goes_from_a_lone_page(line, stays):
    assert (line in page(markdown=f"# Hall\n\n{about('Hall')}\n\n{line}").body) == stays


def test_any_words_about_cookies_are_a_banner_above_an_accept_button():
    texts = [f"Cookies keep the lights on.\n\nAccept\n\n# {t}\n\n{about(t)}" for t in TOPICS[:3]]
    others = [f"# {t}\n\n{about(t)}" for t in TOPICS[3:]]
    assert site(texts + others, "markdown")[0].body.startswith("# Install")


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("10<sup>6</sup> and 2<sup>n - 1</sup>", "10^6 and 2^(n - 1)"),
        ("H<sub>2</sub>O and 101<sub>2</sub>", "H2O and 101_2"),
        ("1<sup>st</sup> Acme<sup>®</sup>", "1st Acme®"),
        ("So<sup><a href=/n>1</a></sup>", f"So[1]({URL}/n)"),
        ("<math><mn>3</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "3 1/2"),
        ("<math><msqrt><msup><mi>x</mi><mn>2</mn></msup></msqrt></math>", "√(x^2)"),
        ('<math alttext="\\frac{1}{2}"><mn>1</mn><mn>2</mn></math>', "`\\frac{1}{2}`"),
        ("<math><mn>23</mn><annotation encoding=application/x-tex>2^3</annotation>", "`2^3`"),
    ],
)
def test_numbers_keep_their_meaning(html, markdown):
    assert after_the_article(f"<p>{html}") == markdown


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<svg aria-label=Yes></svg>", "Yes"),
        ("<svg><title>No</title></svg>", "No"),
        ('<i class="fa fa-check"></i>', "✓"),
        ("<svg aria-label=Info></svg> 10 seats", "10 seats"),
        ("<span aria-hidden=true>✓</span><span class=sr-only>Included</span>", "✓ Included"),
    ],
)
def test_a_comparison_table_keeps_its_ticks(cell, text):
    html = f"<table><tr><th>Plan<th><h3>Pro</h3><tr><td>SSO<td>{cell}</table>"
    assert after_the_article(html) == f"| Plan | Pro |\n| --- | --- |\n| SSO | {text} |"


@pytest.mark.parametrize(
    "html",
    [
        "<ol><li>Press <button>Keep this</button> to finish.</ol>",
        "<div class=accordion><button>Keep this</button><div>3 days</div></div>",
        "<div><button aria-expanded=false>Keep this</button><div><p>3 days</div></div>",
        '<ul class="nav nav-tabs"><li><a href=#a>Keep this</a><li><a href=#b>B</a>'
        "<li><a href=#c>C</a></ul><div>Use apt.</div>",
        "<div><nav><button role=tab>Keep this</button></nav><div>Use apt.</div></div>",
        "<section class=social><h2>Social housing</h2><p>Keep this flat.</p></section>",
        "<div class=card><p>Pro</p><div class=card-footer>Keep this price</div></div>",
        "<footer class=footnotes><ol><li>Keep this note.</ol></footer>",
        '<p>See <a href="/f#a">Permalink settings: Keep this</a>',
    ],
)
def test_text_in_the_main_region_stays(html):
    assert "Keep this" in after_the_article(html)


def test_a_number_in_a_sentence_is_no_line_number():
    assert after_the_article("<p>See line <span class=ln>10</span>.") == "See line 10."


def test_a_hero_above_the_main_region_stays():
    html = f"<div>Sale</div><div><h1>Pro</h1><p>It costs $5.</div><main><p>{about('Pro')}</main>"
    assert page(html).body == f"# Pro\n\nIt costs $5.\n\n{about('Pro')}"


def test_the_sites_name_and_motto_are_no_hero():
    html = f"<header><h1>Acme</h1><p>We make tools.</header><main><p>{about('Pro')}</main>"
    assert page(html).body == about("Pro")


def test_a_section_after_the_article_stays():
    question = f"<article>{ARTICLE}{f'<p>{about(TOPICS[0])}' * 9}</article>"
    body = page(f"{question}<section><h2>Answers</h2><p>Use tapes.</section><p>Acme").body
    assert body.endswith("## Answers\n\nUse tapes.")


@pytest.mark.parametrize("suffix", [" | Acme", ""])
def test_a_title_keeps_a_remark_that_only_some_pages_have(suffix):
    titles = [f"{t} (deprecated)" if n < 3 else t for n, t in enumerate(TOPICS)]
    pages = site([f"<title>{t}{suffix}</title><p>{about(t)}" for t in titles])
    assert [one.title for one in pages] == titles


@pytest.mark.parametrize(
    "titles",
    [
        [f"{topic} - {system}" for topic in TOPICS[:3] for system in ("Linux", "Windows")],
        ["Setup"] * 3 + TOPICS[:5],
    ],
)
def test_a_title_loses_only_the_sites_name(titles):
    texts = [f"<title>{t} | Acme</title><h2>Steps</h2><p>{n}" for n, t in enumerate(titles)]
    assert [one.title for one in site(texts)] == titles


@pytest.mark.parametrize("code", ["# Comment\nls", "# list the files\n\nls"])
def test_a_comment_in_unfenced_code_is_not_the_heading(code):
    assert with_heading(page(markdown=f"Real\n\n{code}", title="Real")) == f"# Real\n\n{code}\n"


def test_a_comment_in_unfenced_code_is_not_the_title():
    assert page(markdown="# comment\nls\n\n## Real\n\nText").title == "Real"


def test_a_link_that_looks_like_a_closing_tag_stays_a_link():
    body = page(markdown="See </posts>, </div> and <item></item>").body
    assert body == f"See <{URL}/posts>, \\</div> and \\<item>\\</item>"


@pytest.mark.parametrize("wrapper", ["<div class=sidebar>", "<span aria-hidden=true>"])
def test_suspects_nested_in_one_another_lose_nothing(wrapper):
    assert page(f"<h1>T</h1>{wrapper * 390}{'<p>Some words' * 99}").body.count("Some words") == 99
