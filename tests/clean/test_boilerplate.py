import random
from dataclasses import replace

import pytest

from shared.clean.boilerplate import Boilerplate, clean, learn
from tests.clean.cleaning import TOPICS, about, draft, drafts, site

MENU = "".join(f"* [{topic}](/{topic})\n" for topic in TOPICS)
FOOTER = "[Imprint](/imprint) | [Jobs](/jobs)\n\nAcme GmbH, Hauptstraße 1"
COOKIES = "We use cookies to improve your experience."
MANY = [f"{first} {second}" for first in TOPICS for second in TOPICS]


def article(topic):
    return f"# {topic}\n\n{about(topic)}"


def wrapped(topics, footer=FOOTER):
    return [f"Acme Docs\n\n{MENU}\n{article(topic)}\n\n{footer}" for topic in topics]


def as_html(markdown):
    blocks = markdown.split("\n\n")
    return "".join(f"<h1>{b[2:]}</h1>" if b.startswith("# ") else f"<p>{b}</p>" for b in blocks)


@pytest.fixture(params=["html", "markdown"])
def clean_site(request):
    convert = as_html if request.param == "html" else str
    return lambda texts: site([convert(text) for text in texts], request.param)


@pytest.mark.parametrize("topics", [TOPICS[:3], MANY])
def test_menus_and_footers_go_without_html(topics):
    pages = site(wrapped(topics), "markdown")
    assert [page.body for page in pages] == [article(topic) for topic in topics]
    assert [cut.rule for cut in pages[0].cuts] == ["above the content", "below the content"]


def test_a_pager_goes_although_it_names_other_pages():
    bar = "Next: [{}](/n), Up: [Manual](/) [Index](/i)"
    texts = [f"{bar.format(t * 2)}\n\n#{article(t)}\n\n{bar.format(t * 2)}" for t in TOPICS]
    assert [p.body for p in site(texts, "markdown")] == [f"#{article(t)}" for t in TOPICS]


def test_a_menu_goes_from_under_a_title_that_is_shown_twice():
    texts = [f"# {topic}\n\n{MENU}\n{article(topic)}" for topic in TOPICS]
    assert [page.body for page in site(texts, "markdown")] == [*map(article, TOPICS)]


def test_a_row_of_links_goes_from_between_sections_too():
    bar = "| [Up](/) | [Contents](/c) | [Index](/i) |\n| --- | --- | --- |"
    texts = [f"{bar}\n\n{article(t)}\n\n{bar}\n\n{about(t * 2)}" for t in TOPICS]
    assert site(texts, "markdown")[0].body == f"{article('Install')}\n\n{about('Install' * 2)}"


@pytest.mark.parametrize("others", [0, 30])
def test_a_cookie_banner_goes_and_a_page_of_nothing_else_is_rejected(clean_site, others):
    texts = [f"{COOKIES}\n\nAccept all\n\n{article(topic)}" for topic in TOPICS[:4]]
    pages = clean_site([*texts, f"{COOKIES}\n\nAccept all", *map(article, MANY[:others])])
    assert [page.body for page in pages[:4]] == [article(topic) for topic in TOPICS[:4]]
    assert pages[4].code == "empty"


def test_a_request_for_feedback_goes_even_from_the_main_region():
    texts = [f"<main>{as_html(article(t))}<p>Was this helpful?<p>Yes No</main>" for t in TOPICS]
    assert site(texts)[0].body == article(TOPICS[0])


@pytest.mark.parametrize(
    ("pages", "footer"),
    [
        (1, "Built at 2026-03-0{0} 10:0{0}"),
        (2, "© 2026 Acme. Build {0}f3a"),
        (5, "Acme Docs, generated on Mon, {0} Mar 2026"),
        (5, "Erstellt: 0{0}.03.2026, 10:0{0}"),
        (5, "© Acme\n\nLast updated: March {0}, 2026"),
    ],
)
def test_a_build_time_in_the_footer_is_no_change(clean_site, pages, footer):
    def crawl(day):
        return clean_site([f"{article(t)}\n\n{footer.format(day)}" for t in TOPICS[:pages]])

    assert (
        [p.body for p in crawl(1)] == [p.body for p in crawl(2)] == [*map(article, TOPICS[:pages])]
    )


@pytest.mark.parametrize(
    "shared",
    [
        "Last updated: 2026-03-0{}",
        "This is page {} of the handbook.",
        "Every plan includes support by mail, and you can cancel it whenever you like.",
        "Parameters\n\nNone",
    ],
)
@pytest.mark.parametrize("pages", [3, 20])
def test_content_that_pages_share_stays(clean_site, shared, pages):
    texts = [f"# {t}\n\n{shared.format(n % 9)}" for n, t in enumerate(MANY[:pages])]
    assert [page.body for page in clean_site([f"{text}\n\n© 2026 Acme" for text in texts])] == texts


@pytest.mark.parametrize(
    "ending",
    [
        "For more help, see the [support page](https://example.com/s).",
        "Step {}: [next steps](https://example.com/s)",
        "## See also\n\n* [Part {0}](https://example.com/{0})",
        "| Name | Type |\n| --- | --- |\n| id | int |",
    ],
)
def test_a_shared_ending_stays_above_the_footer(ending):
    texts = [f"{article(t)}\n\n{ending.format(n)}" for n, t in enumerate(MANY)]
    pages = site([f"{MENU}\n{text}\n\n{FOOTER}" for text in texts], "markdown")
    assert [page.body for page in pages] == texts


def test_a_landing_page_may_list_what_the_menu_lists():
    landing = f"Acme Docs\n\n{MENU}\n# Guides\n\n{MENU}\n{FOOTER}"
    body = site([landing, *wrapped(TOPICS)], "markdown")[0].body
    assert body == "# Guides\n\n" + MENU.replace("(/", "(https://example.com/").strip()


@pytest.mark.parametrize(
    "pattern",
    ["{} | Acme", "{} — Guides — Acme 2.1", "Acme: {}", "{} (Acme (v2))", "{}｜アクメ", "Acme"],
)
def test_titles_lose_what_the_site_repeats(pattern):
    topics = ["Billing - VAT", *TOPICS]
    texts = [f"<title>{pattern.format(t)}</title>{as_html(article(t))}" for t in topics]
    assert [page.title for page in site(texts)] == topics


def test_copies_of_one_page_teach_nothing():
    assert learn(drafts(wrapped(["Install"] * 9), "markdown"), None) == Boilerplate()


def test_each_host_is_learned_on_its_own():
    few = drafts(wrapped(TOPICS[:3]), "markdown", host="a.example")
    boilerplate = learn([*few, *drafts(map(article, MANY), "markdown")], None)
    assert clean(few[0], boilerplate).body == article(TOPICS[0])
    assert "Imprint" in clean(replace(few[0], url="https://b.example/"), boilerplate).body


def test_learning_is_repeatable_in_any_order():
    sample = drafts(wrapped([*MANY, *MANY[:9]]), "markdown")
    boilerplate = learn(sample, None)
    random.Random(1).shuffle(sample)
    assert learn(iter(sample), None).model_dump_json() == boilerplate.model_dump_json()
    assert (
        learn(sample, boilerplate)
        == boilerplate
        == Boilerplate.model_validate_json(boilerplate.model_dump_json())
    )


@pytest.mark.parametrize(
    "texts",
    [
        wrapped(MANY[:45]),
        wrapped(MANY[:5], footer="[Blog](/blog)"),
        wrapped(MANY[:14]) + wrapped(MANY[14:40], footer=f"{FOOTER}\n\n[Sale](/sale)"),
        [f"# Closed today\n\n[Status](/status)\n\nReference {n}" for n in range(40)],
        [],
    ],
    ids=["a few more pages", "a small sample", "a link on more pages", "an error page", "nothing"],
)
def test_weak_evidence_changes_nothing(texts):
    boilerplate = learn(drafts(wrapped(MANY[:40]), "markdown"), None)
    assert learn(drafts(texts, "markdown"), boilerplate) == boilerplate


def test_a_redesign_is_learned():
    boilerplate = learn(drafts(wrapped(TOPICS), "markdown"), None)
    redesigned = drafts(wrapped(TOPICS, footer="[Press](/press) [Legal](/legal)"), "markdown")
    assert clean(redesigned[0], learn(redesigned, boilerplate)).body == article(TOPICS[0])


def test_a_much_larger_sample_replaces_a_small_one():
    early = learn(drafts(wrapped(TOPICS[:3], footer="[Blog](/blog)"), "markdown"), None)
    sample = drafts(wrapped(MANY), "markdown")
    assert learn(sample, early) == learn(sample, None)


def test_a_menu_above_the_title_goes_before_anything_is_learned():
    found = draft(markdown=f"{MENU}\n5 March 2026\n\n{article('Backups')}")
    assert clean(found, Boilerplate()).body == f"5 March 2026\n\n{article('Backups')}"


def test_the_stored_form_keeps_its_field_names_and_their_order():
    stored = (
        '{"templates":[{"host":"a.example","pages":3,"phrases":[1,1,2],"notices":[3],'
        '"prefixes":["Acme: "],"suffixes":[" | Acme"],"menus":[4],"captions":[5]}]}'
    )
    assert Boilerplate.model_validate_json(stored).model_dump_json() == stored


def test_the_menu_goes_from_a_home_page_whose_title_is_the_sites_name():
    sample = drafts(wrapped(TOPICS), "markdown")
    home = replace(sample[0], title="Acme Docs")
    assert clean(home, learn(sample, None)).body == article(TOPICS[0])
