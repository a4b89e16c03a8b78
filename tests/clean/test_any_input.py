"""Properties of cleaning, checked with an independent Markdown parser."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from shared.clean.boilerplate import clean, learn
from shared.clean.markdown import with_heading
from shared.clean.model import Draft, Page
from tests.clean.cleaning import draft, drafts

TEXT = [
    *("```", "````", "~~~", "`", "\n", "\n\n", "\r", "# ", "word ", "\\", "!", "[", "](", ")", "|"),
    *("\x00", "\x1b", "\ud800", "© 2026", "javascript:x", "We use cookies."),
]
HTML = [
    *TEXT,
    *("<pre>", "</pre>", "<code>", "</code>", "<p>", "<li>", "<blockquote>", "<h1>", "<br>", "<b>"),
    *("<table><td>", "<td colspan=2>", "<tr>", "</table>", "<nav>", "<a href=/a>", "</a>", "<s>"),
    *("<a href=javascript:x>", "<img src=x alt='`]<b>'>", "&lt;script&gt;", "<a href=#x>¶</a>"),
]
MARKDOWN = [
    *TEXT,
    "\n```py\n",
    "\n```\n",
    "[a](/a)",
    "[](#x)",
    "<script>",
    "<",
    "\n---\n",
    "]: ",
    "> ",
    "- ",
]

PARSER = MarkdownIt("commonmark")
PARSER.validateLink = lambda url: True


def texts(pieces):
    return st.lists(st.sampled_from(pieces), max_size=14).map("".join)


@pytest.mark.parametrize(("source", "pieces"), [("html", HTML), ("markdown", MARKDOWN)])
@settings(max_examples=100)
@given(data=st.data())
def test_fences_balance_and_text_stays_text(source, pieces, data):
    head, tail, *middles = data.draw(st.lists(texts(pieces), min_size=5, max_size=5))
    found = drafts([head + middle + tail for middle in middles], source)
    assert all(isinstance(one, Draft) or one.code == "empty" for one in found)
    found = [one for one in found if isinstance(one, Draft)]
    boilerplate = learn(found, None)
    for page in (clean(one, boilerplate) for one in found):
        if isinstance(page, Page):
            document = with_heading(page)
            assert not re.search("[\x00-\x08\x0b-\x1f\ud800-\udfff]", document)
            blocks = PARSER.parse(f"{document}\nThe end")
            assert (blocks[-2].type, blocks[-2].content) == ("inline", "The end")
            for token in [*blocks, *(child for block in blocks for child in block.children or ())]:
                assert not token.type.startswith("html")
                assert not token.attrs.get("href", "").startswith("javascript")


@pytest.mark.parametrize(
    "unit", ["[", "[a](", "`` `", "<", "> ", "[`" + "a" * 201, "\\", "*", "1."]
)
def test_a_long_run_of_markup_loses_nothing_and_spares_what_follows(unit):
    run = "a " + unit * (20_000 // len(unit)) + "z"
    first, link = draft(markdown=f"{run}\n\n[Next](/next)").body.split("\n\n")
    assert re.sub(r"\\([(`<])", r"\1", first) == run
    assert link == "[Next](https://example.com/next)"
