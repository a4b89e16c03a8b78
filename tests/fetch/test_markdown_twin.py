import pytest

from shared.clean.mdx import plain_markdown
from shared.fetch.base import Target
from shared.fetch.http.client import HttpClient
from shared.fetch.markdown_twin import fetch_twin
from shared.site.settings import Site
from tests.standins.website import Reply, Website, html, redirect


def markdown(text):
    return Reply(text, headers={"Content-Type": "text/plain", "X-Robots-Tag": "noindex"})


def fetch(pages, path):
    with Website(pages) as site:
        web = HttpClient(Site(name="s", seeds=(site.url,), rate=1000))
        row = fetch_twin(web, lambda url: "banned" * ("/ban" in url), Target(site.url + path))
    assert row["input"]["url"] == row.get("final_url", site.url + path) == site.url + path
    return row


@pytest.mark.parametrize(
    ("path", "twin"),
    [("/a", "/a.md"), ("/a/", "/a.md"), ("/", "/index.md"), ("/a.html", "/a.html.md")],
)
def test_a_twin_is_a_row_for_its_page(path, twin):
    row = fetch({twin: markdown('\ufeff---\r\ntitle: "Über"\r\n---\r\n\r\nText\r\n')}, path)
    assert (row["page_title"], row["markdown"], row.get("x_robots_tag")) == ("Über", "Text", None)


@pytest.mark.parametrize(
    ("path", "reply"),
    [
        ("/a", Reply("Not found", 404)),
        ("/a", html("Home")),
        ("/a", markdown(html("Home"))),
        ("/a", markdown("<Landing />")),
        ("/a", markdown("---\nnoindex: true\n---\nText")),
        ("/a", redirect("/ban.md")),
        ("/a?page=2", markdown("Text")),
        ("/ban", None),
    ],
)
def test_anything_else_is_no_twin(path, reply):
    assert fetch({"/a.md": reply, "/ban.md": markdown("Text")}, path)["error_code"] == "no_twin"


@pytest.mark.parametrize(
    ("mdx", "plain"),
    [
        ("import {\n  A,\n  B } from './a';\nimport './a.css'\n\nText", "Text"),
        ("export const a = {\n  b: 1,\n};\n\nText {/* to do */}", "Text"),
        ("<Note>Mind **this**.</Note>", "Mind **this**."),
        ('<Card title="Set-up" on={() => a > {b: 1}} href="/a>b">Go</Card>', "Set-up: Go"),
        ('A <Icon\n  kind="x" /> B', "A  B"),
        (
            '<Tabs>\n  <Tab title="Py">\n'
            "    ```py\n    if a:\n        <B/>\n    ```\n  </Tab>\n</Tabs>",
            "Py\n\n```py\nif a:\n    <B/>\n```",
        ),
    ],
)
def test_components_go_and_their_text_stays(mdx, plain):
    assert plain_markdown(mdx) == plain


@pytest.mark.parametrize(
    "text",
    [
        "````mdx\n```js\nimport A from 'a'\n```\n<A>b</A>\n````",
        "Use `<Tabs>` and ``</Tabs>`` for a List<String> with <YOUR_KEY>.",
        "import duties are due\n\nexport the file",
        "Code:\n\n    <App />",
        "~~~\n<A />",
    ],
)
def test_code_and_prose_are_untouched(text):
    assert plain_markdown(text) == text
