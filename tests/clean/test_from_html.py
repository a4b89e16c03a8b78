import pytest

from shared.clean.markdown import with_heading
from tests.clean.cleaning import page, site


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        (
            '<p>Read the <a href="/s" title="tip">setup guide</a>, then press <b>Save</b>.',
            "Read the [setup guide](https://example.com/s), then press **Save**.",
        ),
        (
            '<p>Go <a href="../a b(1).html#x y">on</a>',
            "Go [on](https://example.com/a%20b%281%29.html#x%20y)",
        ),
        ('<base href="/v2/"><p>Go <a href="a">on</a>', "Go [on](https://example.com/v2/a)"),
        ('<p>Go <a href="?p=2">on</a>', "Go [on](https://example.com/docs/page?p=2)"),
        ('<p>Go <a href=" JaVa\tScript:alert(1)">on</a>', "Go on"),
        ("<p>Use &lt;script&gt; and snake_case", "Use \\<script> and snake_case"),
        ("<p>追加<em>「しません」</em>。<br><br>次", "追加「しません」。  \n\n次"),
        ('<p>A <img src="c.png" alt="chart">', "A ![chart](https://example.com/docs/c.png)"),
        (f'<p>A <img src="data:image/png;base64,{"A" * 10**6}" alt="chart"> b', "A chart b"),
        ('<h2>Use<a class="headerlink" href="#use">¶</a></h2><p>it', "## Use\n\nit"),
        ('<h2><a href="#use">Use</a> <a href="#use">#</a></h2><p>it', "## Use\n\nit"),
        ("<ol start=3><li>a<ul><li>b</ul><li>c</ol>", "3. a\n   - b\n4. c"),
        ('<a href="/a"><h2>Card</h2><p>Text</p></a>', "## [Card](https://example.com/a)\n\nText"),
        ("<p>a\x01b&#2;c\ud800d\x85e", "abcd e"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_html_becomes_markdown(html, markdown):
    assert page(html).body == markdown


@pytest.mark.parametrize(
    ("rows", "table"),
    [
        ("<tr><th>a<th>b<tr><td>1|2<td><p>x<p>y", ["| a | b |", "| 1\\|2 | x y |"]),
        ("<tr><th colspan=2>a<th>b<tr><td>1<td>2<td>3", ["| a | a | b |", "| 1 | 2 | 3 |"]),
        ("<tr><td rowspan=2>a<td>b<tr><td>c", ["| a | b |", "| a | c |"]),
        ("<tr><td>a<tr><td>b<td onclick=x()>c", ["| a |  |", "| b | c |"]),
    ],
)
def test_cells_stay_in_their_columns(rows, table):
    header, _, *body = page(f"<table>{rows}</table>").body.split("\n")
    assert [header, *body] == table


def test_a_table_that_lays_out_the_page_is_not_a_table():
    html = "<table><tr><td><h1>T</h1><td><pre>a\n  b</pre></table>"
    assert page(html).body == "# T\n\n```\na\n  b\n```"


@pytest.mark.parametrize(
    "html",
    [
        '<pre><code class="hljs language-python">a\n  b</code></pre>',
        '<pre data-lang="python">a<br>  b</pre>',
        '<div class="highlight-python"><div class="highlight"><pre>a\n  b</pre></div></div>',
        '<pre class="sourceCode python"><span class="linenos">1</span>a\n'
        '<span class="linenos">2</span>  b</pre>',
        '<table><tr><td class="gutter"><pre>1\n2</pre><td><pre class="lang-python">a\n  b</pre>',
        '<div><button>Copy</button><pre class="brush: python">a\n  b<button>Copy</button></pre>',
        '<code><pre class="language-python">a\n  b</pre></code>',
        '<pre><code class="hljs python">a\n  b</code></pre>',
        '<pre lang="python">a\n  b</pre><a class=copy href=#>Copy</a><i class=copy-btn>Copy</i>',
        "<div class=highlight-python><div><table class=highlighttable><tr><td class=linenos>"
        "<pre>1\n2</pre><td><div><pre>a\n  b</pre></div></table>",
        '<table><tr><td><pre><span style="user-select:none">1\n</span></pre>'
        "<td><pre data-lang=python>a\n  b</pre></table>",
        '<pre data-lang=python><span style="user-select:none">1</span>a\n  b</pre>',
        "<table data-tagsearch-lang=Python><tr><td class=blob-num><td class=blob-code>a"
        "<tr><td class=blob-num><td class=blob-code>  b</table>",
        "<div class=language-python><span class=lang>python</span><pre>a\n  b</pre></div>",
        "<div class=code-toolbar><pre class=lang-python>a\n  b</pre><div class=toolbar>Python",
    ],
)
def test_code_keeps_its_language_and_loses_gutters_and_buttons(html):
    assert page(html).body == "```python\na\n  b\n```"


def test_code_that_holds_a_fence_gets_a_longer_one():
    assert page("<pre>```\nx\n```</pre>").body == "````\n```\nx\n```\n````"


@pytest.mark.parametrize(
    ("source", "template"),
    [("html", "<h1>T{}</h1><pre>{}</pre>"), ("markdown", "# T{}\n\n```\n{}\n```")],
)
def test_code_that_pages_share_is_byte_identical(source, template):
    blocks = ["import os\n" + "\n" * n + " " * n + "run(<a>, [b](c))  \n\tend" for n in range(5)]
    written = [block.replace("<", "&lt;") for block in blocks] if source == "html" else blocks
    pages = site([template.format(n, block) for n, block in enumerate(written)], source)
    assert [one.body for one in pages] == [f"# T{n}\n\n```\n{b}\n```" for n, b in enumerate(blocks)]


@pytest.mark.parametrize(
    ("given", "tidied"),
    [
        (
            "See [the guide](/s%5Fx), then **Save**.",
            "See [the guide](https://example.com/s_x), then **Save**.",
        ),
        ('An ![icon](i.png "tip") here', "An ![icon](https://example.com/docs/i.png) here"),
        (f"A ![chart](data:image/png;base64,{'A' * 10**6}) b", "A chart b"),
        ('## Use [¶](#use "Permalink")\n\nit', "## Use\n\nit"),
        ("## [Use](#use)\n\nit", "## Use\n\nit"),
        ("Do [this](javascript:alert(1)) now", "Do this now"),
        ("Do [this][1]\n\n[1]: javascript:x", "Do [this][1]\n\n[1]\\: javascript:x"),
        ("Do [this][1]\n\n[1]: /a", "Do [this][1]\n\n[1]: https://example.com/a"),
        ("A <script>x</script> `<b>[a](b)`", "A \\<script>x\\</script> `<b>[a](b)`"),
        ("A <[](/x)script> tag", "A \\<script> tag"),
        ('Go [up](/a "to "Basics"") now', "Go [up](https://example.com/a) now"),
        ("Set max\\_pages", "Set max_pages"),
        ("| a    | b |\n| ------ | --- |", "| a | b |\n| --- | --- |"),
        ("---\ntitle: x\n---\nText\r\nmore", "Text\nmore"),
        ("Text\n\n```sh\nls", "Text\n\n```sh\nls\n```"),
        ("> ```\n<script>\n```", "```\n<script>\n```"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_delivered_markdown_is_tidied(given, tidied):
    assert page(markdown=given).body == tidied


@pytest.mark.parametrize(
    ("markdown", "opening"),
    [
        ("# Own heading\n\nText", "# Own heading\n"),
        ("## Deploy\n\nText", "## Deploy\n"),
        ("## Overview\n\nText", "# Deploy\n\n## Overview\n"),
        ("#!/bin/sh\nls", "# Deploy\n\n#!/bin/sh\n"),
        ("```sh\n# a comment\n```", "# Deploy\n\n```sh\n"),
    ],
)
def test_a_document_opens_with_its_real_title(markdown, opening):
    assert with_heading(page(markdown=markdown, title="Deploy")).startswith(opening)


def test_a_title_stays_text():
    document = with_heading(page(markdown="Text", title="<img src=x> [a](b)"))
    assert document == "# \\<img src=x> \\[a\\](b)\n\nText\n"
