"""What goes wherever it stands, and the content that looks like it."""

import pytest

from shared.clean.boilerplate import Boilerplate, clean, learn
from tests.clean.cleaning import TOPICS, about, draft, drafts, page, site

URL = "https://example.com"
NAMES = ["Home", "Pricing", "Guides", "Contact"]
LINKS = [f"[{name}]({URL}/{name})" for name in NAMES]
MENU = "\n".join(f"* {link}" for link in LINKS)
WARNING = "**Warning:** Switch off the power before you open the case."
MORE = "It takes a minute, and you can undo it whenever you like afterwards."
TEXT = f"# Backups\n\n{about('Backups')}"


def bodies(pattern, source="markdown"):
    """Clean a site whose pages fill in one pattern."""
    texts = [
        pattern.format(
            t=t, text=about(t), more=f"{MORE} Ask {t}.", n=n, m=(n + 1) % 8, k=(n + 2) % 8
        )
        for n, t in enumerate(TOPICS)
    ]
    return [each.body for each in site(texts, source)]


def check(pattern):
    """In the pattern, ⟦this⟧ should go."""
    left = "".join(part.rpartition("⟧")[2] for part in pattern.split("⟦"))
    expected = left.format(
        t="Install", text=about("Install"), more=f"{MORE} Ask Install.", n=0, m=1, k=2
    )
    assert bodies(pattern.replace("⟦", "").replace("⟧", ""))[0] == expected


def table(cases):
    return pytest.mark.parametrize("pattern", cases.values(), ids=cases)


def among_text(part):
    return f"# {{t}}\n\n{{text}}\n\n{part}{{more}}"


@table(
    {
        "below the title": f"# {{t}}\n\n⟦{MENU}\n\n⟧{{text}}",
        "below the title and a date": f"# {{t}}\n\n1{{n}} May\n\n⟦{MENU}\n\n⟧{{text}}",
        "with a sidebar's other parts": (
            f"# {{t}}\n\n⟦{MENU}\n\nType here to search.\n\n* [{{t}} in brief](/b{{n}})\n\n"
            "[A](/a) [B](/b) [C](/c)\n\n⟧{text}"
        ),
        "on the text's line": f"# {{t}}\n\n⟦{' | '.join(LINKS)} ⟧{{text}}",
        "on the title's line": f"⟦{' '.join(LINKS)} ⟧# {{t}}\n\n{{text}}",
        "after the text on its line": f"# {{t}}\n\n{{text}}⟦ {' '.join(LINKS)}⟧",
        "at both ends of a page's one line": f"⟦{' '.join(LINKS)} ⟧{{text}}⟦ {' '.join(LINKS)}⟧",
        "between paragraphs": among_text(f"⟦{MENU}\n\n⟧"),
        "with a heading": among_text(f"⟦## Our site\n\n{MENU}\n\n⟧"),
        "with a label in it": among_text(f"⟦{LINKS[0]}\n\nMore\n\n{' '.join(LINKS[1:])}\n\n⟧"),
        "as a table": among_text(f"⟦| {LINKS[0]} |\n| --- |\n| {LINKS[1]} |\n| {LINKS[2]} |\n\n⟧"),
        "that lists this page": among_text(
            "⟦[A{n}](/a{n})\n[B{n}](/b{n})\n[{t}](/p{n})\n[C{n}](/c{n})\n\n⟧"
        ),
    }
)
def test_a_menu_goes(pattern):
    check(pattern)


def test_a_menu_of_one_section_goes_from_a_main_region():
    menu = "".join(f"<li><a href=/{name}>{name}</a>" for name in NAMES)
    texts = [
        f"<main><h1>{t}</h1><ul>{menu * (n < 3)}</ul><p>{about(t)}" for n, t in enumerate(TOPICS)
    ]
    assert [each.body for each in site(texts)] == [f"# {t}\n\n{about(t)}" for t in TOPICS]


@table(
    {
        "links that the author leads into": among_text(f"Read these first:\n\n{MENU}\n\n"),
        "see also": among_text(f"## See also\n\n{MENU}\n\n"),
        "links in a sentence": among_text(f"We keep {' '.join(LINKS)} up to date.\n\n"),
        "downloads": among_text("".join(f"* [{x}]({URL}/{x}.pdf)\n" for x in NAMES) + "\n"),
        "values under linked names": among_text("".join(f"{x}\n\n{{n}} kg\n\n" for x in LINKS)),
        "a table with linked names": "# {t}\n\n"
        + "".join(f"| {link} | yes |\n" for link in LINKS)
        + "\n{text}",
        "a list with longer items": among_text(f"{MENU}\n* {MORE}\n\n"),
        "a warning above the title": f"⟦{MENU}\n\n⟧{WARNING}\n\n# {{t}}\n\n{{text}}",
        "a warning under a rule": f"# {{t}}\n\n{{text}}\n\n---\n\n{WARNING}⟦\n\n{MENU}⟧",
        "a price between menus": f"# {{t}}\n\n{{text}}\n\n[Jobs]({URL}/j)\n\n${{n}}⟦\n\n{MENU}⟧",
        "code": among_text(f"```\n{MENU}\n```\n\n"),
    }
)
def test_shared_content_stays(pattern):
    check(pattern)


@pytest.mark.parametrize(
    ("url", "text"), [(f"{URL}/x", "# Guides"), (f"{URL}/g/", f"# Guides\n\n{about('Guides')}")]
)
def test_an_index_may_list_what_a_menu_lists(url, text):
    menu = MENU.replace(f"{URL}/", f"{URL}/g/")
    texts = [f"# {t}\n\n{about(t)}\n\n{menu}\n\n{MORE}" for t in TOPICS]
    boilerplate = learn(drafts(texts, "markdown"), None)
    html = "".join(f"<li><a href=/g/{name}>{name}</a>" for name in NAMES)
    heading, _, intro = text.partition("\n\n")
    index = draft(f"<main><h1>{heading[2:]}</h1><p>{intro}</p><ul>{html}", url=url)
    assert clean(index, boilerplate).body == f"{text}\n\n{menu.replace('* ', '- ')}"


def cards(pattern):
    return "".join(f"{pattern}\n\n".replace("@", f"{{{name}}}") for name in "mk")


PRODUCTS = cards(f"### [Item @]({URL}/p@)\n\n$@.50\n\nUnavailable")
POSTS = cards(f"### [Post @]({URL}/p@)\n\nThis is how post @ begins.")


@table(
    {
        "products under any heading": f"# {{t}}\n\n$1{{n}}⟦\n\n## Passt dazu\n\n{PRODUCTS}⟧",
        "products under none": f"# {{t}}\n\n$1{{n}}\n\n{{text}}⟦\n\n{PRODUCTS}⟧",
        "posts that quote their like": among_text(f"⟦## Hungry?\n\n{POSTS}⟧## Notes\n\n"),
        "between paragraphs": among_text(f"⟦## Related posts\n\n{POSTS}⟧"),
        "above a warning": f"# {{t}}\n\n{{text}}\n\n⟦## Passt dazu\n\n{PRODUCTS}⟧{WARNING}",
        "titles above their links": among_text(
            "⟦## Read next\n\n" + cards("### Post @\n\n[Read more](/p@)") + "⟧"
        ),
        "previous and next": among_text("⟦[← Post {m}](/p{m})\n\n[Post {k} →](/p{k})\n\n⟧"),
        "the same on one line": among_text("⟦[Previous Tapes](/p{m}) [Next Disks](/p{k})\n\n⟧"),
        "the same with captions": among_text("⟦Previous\n\n[A](/p{m})\n\nNext\n\n[B](/p{k})\n\n⟧"),
        "only the next post": among_text("⟦[Next post Disks](/p{k})\n\n⟧"),
    }
)
def test_teasers_go(pattern):
    check(pattern)


@table(
    {
        "a listing's items": f"# {{t}}\n\n## Latest products\n\n{PRODUCTS}".strip(),
        "a chapter's sections": among_text("## Sections\n\n" + POSTS.replace("/p", "/section")),
        "other firms' products": among_text(
            "## Related products\n\n" + PRODUCTS.replace(URL, "https://other.example")
        ),
        "see also": among_text(f"## See also\n\n{POSTS}"),
        "next steps": among_text(f"[Next steps]({URL}/n{{n}})\n\n[Learn more →]({URL}/m{{n}})\n\n"),
    }
)
def test_cards_that_are_content_stay(pattern):
    check(pattern)


FILES = f"* [Manual]({URL}/m.pdf)\n* [Drawing]({URL}/d.pdf)\n* [Driver]({URL}/d.zip)"


@table(
    {
        "a short sentence below a menu": f"# {{t}}\n\n{{text}}\n\n⟦{MENU}\n\n⟧Ask {{t}} for a key.",
        "shared files": f"# {{t}}\n\n{{text}}\n\n{FILES}⟦\n\n{' | '.join(LINKS)}⟧",
        "advice under a rule": f"# {{t}}\n\n{{text}}\n\n---\n\nUnplug it to clean it.⟦\n\n{MENU}⟧",
        "text around a row with the page's own links": among_text(
            f"⟦[Part {{m}}](/p{{m}}) or {' or '.join(LINKS)}\n\n⟧"
        ),
        "a warning between menus": f"# {{t}}\n\n{{text}}\n\n{LINKS[0]}\n\n{WARNING}⟦\n\n{MENU}⟧",
        "a title on the menu's line": f"# {{t}}⟦ {' '.join(LINKS)}⟧\n\n{{text}}",
    }
)
def test_what_stands_next_to_a_menu_stays(pattern):
    check(pattern)


def test_cards_on_one_page_stay():
    team = f"{TEXT}\n\n## Our team\n\n" + PRODUCTS.format(m=1, k=2).strip()
    assert site([team, *(f"# {t}\n\n{about(t)}" for t in TOPICS)], "markdown")[0].body == team


def test_a_categorys_first_price_is_not_its_own():
    sold = [
        f"# {t}\n\n$1{n}\n\n{about(t)}\n\n{PRODUCTS.format(m=n + 2, k=n + 3)}"
        for n, t in enumerate(TOPICS)
    ]
    item = "1. [![Item {0}]({1}/{0}.jpg)]({1}/i{0})\n\n   ### [Item {0}]({1}/i{0})\n\n   ${0}.50"
    items = "\n\n".join(item.format(n, URL) for n in range(4))
    category = f"# All\n\n{items}".replace("$0.50", "$0.50\n\n   In stock\n\n   New")
    assert site([category, *sold], "markdown")[0].body.count("###") == 4


def test_a_new_post_changes_no_other_document():
    def blog(newest):
        recent = "".join(f"* [Post {n}](/post{n})\n" for n in range(newest, newest - 4, -1))
        return drafts([f"# {t}\n\n{about(t)}\n\n## Fresh\n\n{recent}" for t in TOPICS], "markdown")

    boilerplate = learn(blog(5), None)
    for newest in range(5, 12):
        boilerplate = learn(blog(newest), boilerplate)
        assert clean(blog(newest)[2], boilerplate).body == TEXT


def test_a_template_of_format_1_is_learned_again():
    sample = drafts([f"# {t}\n\n{about(t)}\n\n{MENU}\n\n{MORE}" for t in TOPICS], "markdown")
    old = Boilerplate.model_validate({"templates": [{"host": "example.com", "pages": 9}]})
    assert learn(sample, old) == learn(sample, None)


FORM = "### Leave a Reply\n\nYour email address will not be published.\n\nName \\*\n\nWebsite"


@pytest.mark.parametrize(
    ("tail", "left"),
    [
        (f"## 2 comments\n\n1. Jo\n\n   {MORE}\n\n{FORM}", ""),
        (f"## Answers\n\n{MORE}\n\n{FORM}", f"## Answers\n\n{MORE}"),
        (f"## Comments\n\n{MORE}", None),
        (f"## Leave a comment\n\n{MORE}", None),
        (f"[Jump to navigation](#a) [Jump to search](#b)\n\n{MORE}", MORE),
        (f"## Tapes\\[[edit](/e)\\]\n\n{MORE}", f"## Tapes\n\n{MORE}"),
        (f"#### Re: Backups\n\n{MORE}", MORE),
        (f"#### Re: your letter\n\n{MORE}", None),
    ],
)
def test_comments_and_page_tools_go_from_markdown(tail, left):
    expected = f"{TEXT}\n\n{tail if left is None else left}".strip()
    assert page(markdown=f"{TEXT}\n\n{tail}").body == expected
