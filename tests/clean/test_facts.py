"""What a page says by style, role or control, which a score that counts words cannot see."""

import json

import pytest

from shared.clean import icons, tables
from tests.clean.cleaning import about, page

URL = "https://example.com"
BEFORE, AFTER = about("Backups"), about("Quotas")


def cases(*rows):
    return pytest.mark.parametrize(("html", "markdown"), rows, ids=lambda text: ascii(text[:40]))


def converted(html, after_main=""):
    """Return what becomes of markup that stands among ordinary paragraphs."""
    body = page(f"<main><h1>T</h1><p>{BEFORE}</p>{html}<p>{AFTER}</p></main>{after_main}").body
    return body.removeprefix("# T").replace(BEFORE, "", 1).removesuffix(AFTER).strip()


def radio(name, group="g"):
    return f"<input type=radio name={group} id={name}>"


def label(name):
    return f"<label for={name}>{name}</label>"


PANELS = "<div>$29</div><div>$24</div>"
RADIOS = radio("Monthly") + radio("Yearly")
LABELS = label("Monthly") + label("Yearly")


@pytest.mark.parametrize(
    "html",
    [
        "<div role=tablist><button role=tab aria-controls=a>Monthly</button><button role=tab"
        " aria-controls=b>Yearly</button></div><div id=a>$29</div><div id=b hidden>$24</div>",
        "<div><button role=tab id=a>Monthly</button><button role=tab id=b>Yearly</button></div>"
        "<div aria-labelledby=a>$29</div><div aria-labelledby=b aria-hidden=true>$24</div>",
        "<div><ul role=tablist class=tabs><li role=tab>Monthly<li role=tab>Yearly</ul>"
        "<div><div role=tabpanel>$29</div><div role=tabpanel hidden>$24</div></div></div>",
        f"<div>{RADIOS}<div>{LABELS}</div><div>{PANELS}</div></div>",
        f"<div><div class=tabs>{RADIOS}{LABELS}</div><div class=blocks>{PANELS}</div></div>",
        f"<div>{RADIOS}{label('Monthly')}<div>$29</div>{label('Yearly')}<div>$24</div></div>",
        f"{radio('Monthly')}{label('Monthly')}{radio('Yearly')}{label('Yearly')}{PANELS}",
        f"<div><label>{radio('a')}Monthly</label><label>{radio('b')}Yearly</label></div>{PANELS}",
        "<ul class='nav nav-tabs'><li><a href=#a>Monthly</a><li><a href=#b>Yearly</a></ul>"
        "<div class=tab-content><div id=a>$29</div><div id=b>$24</div></div>",
        f"<div class=tabs>{RADIOS}{LABELS}<p>$29<p>$24</div>",
        f"<div class=tabs><div>Monthly</div><div>Yearly</div></div>{PANELS}",
        "<div class=tab><button>Monthly</button><button>Yearly</button></div>"
        "<div class=tabcontent>$29</div><div class=tabcontent style=display:none>$24</div>",
    ],
)
def test_each_tabs_name_stands_before_its_panel(html):
    assert converted(html) == "**Monthly**\n\n$29\n\n**Yearly**\n\n$24"


def test_tabs_within_tabs():
    def tabs(**panels):
        names = "".join(f"<li role=tab>{name}" for name in panels)
        blocks = "".join(f"<div role=tabpanel>{text}</div>" for text in panels.values())
        return f"<div><ul role=tablist>{names}</ul><div>{blocks}</div></div>"

    lines = converted(tabs(Linux=tabs(apt="one", dnf="two"), Mac="one")).replace("*", "").split()
    assert lines == ["Linux", "apt", "one", "dnf", "two", "Mac", "one"]


@pytest.mark.parametrize("empty", ["", "<div role=tabpanel hidden></div>"])
def test_a_tab_whose_panel_was_not_sent_names_no_other(empty):
    tabs = "<b role=tab>Monthly</b><b role=tab aria-selected=true>Yearly</b>"
    html = f"<div role=tablist>{tabs}</div>{empty}<div role=tabpanel>$24</div>"
    assert converted(html) == "**Yearly**\n\n$24"


@pytest.mark.parametrize(
    "item",
    [
        "<div role=tab id=a><h3>Why</h3><div role=tabpanel aria-labelledby=a>So</div></div>",
        "<div role=tab id=a><h3>Why</h3></div><div role=tabpanel aria-labelledby=a>So</div>",
    ],
)
def test_an_accordion_with_the_roles_of_tabs_stays_as_it_is(item):
    assert converted(f"<div role=tablist>{item}</div>") == "### Why\n\nSo"


def test_the_choices_of_a_form_are_no_tabs():
    assert "**" not in converted(f"<fieldset>{RADIOS}{LABELS}{PANELS}</fieldset>")


@cases(
    ("<tr><td>SSO<td colspan=2>Included", "| SSO | Included | Included |"),
    ("<tr><td>a<td rowspan=0>$5<td>b<tr><td>c<td>d", "| a | $5 | b |\n| c | $5 | d |"),
    ("<tr><td colspan=3>Free", "| Free | Free | Free |"),
    ("<tr><th colspan=99>Security", "| Security |  |  |"),
    ("<tr><td>a<td colspan=2><a href=/x>x</a>", f"| a | [x]({URL}/x) | [x]({URL}/x) |"),
    ("<tr><td>a<td><ul><li>x</ul>y<td>b", "| a | * x y | b |"),
    ("<tr><td>a<td><input type=checkbox checked><td><input type=checkbox>", "| a | [x] | [ ] |"),
    ("<tr><td>a<td><i class='bi bi-x-lg'></i><td><i title=Yes></i>", "| a | ✗ | Yes |"),
    ("<tr><td>a<td><svg><use href=#icon-check /></svg><td class=no>", "| a | ✓ | ✗ |"),
    ("<tr><td>a<td><i class=material-icons>close</i><td aria-label=No>", "| a | ✗ | No |"),
)
def test_cells(html, markdown):
    table = converted(f"<table><tr><th>Plan<th>Starter<th>Team{html}</table>")
    assert table.split("\n", 2)[2] == markdown


def test_a_cell_across_unnamed_columns_stands_once():
    table = converted("<table><tr><td colspan=2>Takes<tr><td>a<td>b<tr><td colspan=2>Fast</table>")
    assert table == "| Takes |  |\n| --- | --- |\n| a | b |\n| Fast |  |"


def test_spans_copy_only_so_much(monkeypatch):
    monkeypatch.setattr(tables, "MAX_COPIED_CHARS", 10)
    table = converted(f"<table><tr><td rowspan=3>Included{'<td>a<tr>' * 3}</table>")
    assert (table.count("Included"), table.count("〃")) == (2, 1)


def test_a_cell_is_read_once_however_many_icons_it_has(monkeypatch):
    read = []
    monkeypatch.setattr(icons, "text_of", lambda node: read.append(node.tag) or node.text)
    table = converted(f"<table><tr><td>a<td>{'<i title=Yes></i>' * 200}</table>")
    assert (table.count("Yes"), read.count("td")) == (200, 1)


@cases(
    ("<input type=checkbox disabled> Solaris is supported", "- [ ] Solaris is supported"),
    ("<ul><li><label><input type=checkbox disabled checked></label> Linux</ul>", "- [x] Linux"),
    ("<ul><li><input type=checkbox id=a><label for=a>BSD</label></ul>", "- [ ] BSD"),
    ("<p><span role=checkbox aria-checked=true>Linux</span>", "- [x] Linux"),
    ("<p>Backups <input type=checkbox disabled>(off)", "Backups [ ] (off)"),
    ("<ul><li><i class='fa fa-check'></i>A<li><i class='fa fa-times'></i>B</ul>", "- ✓ A\n- ✗ B"),
    ("<ul><li><span aria-hidden=true>✗</span>SSO</ul>", "- ✗ SSO"),
    ("<ul><li><svg aria-label='Not included'></svg>SSO</ul>", "- Not included: SSO"),
    ("<ul><li><svg class=translate-x-1></svg>SSO</ul>", "- SSO"),
    ("<p><span role=img aria-label='4 out of 5 stars'>★★★★★</span>", "4 out of 5 stars"),
)
def test_boxes_and_icons(html, markdown):
    assert converted(html) == markdown


def test_a_box_that_works_a_style_is_no_fact():
    assert "[" not in converted(
        f"<div><input type=checkbox id=Why>{label('Why')}<div>So</div></div>"
    )


@cases(
    (
        "<span class=sr-only>12.50</span>"
        "<span aria-hidden=true>12<span aria-hidden=true>.</span>50</span>",
        "12.50",
    ),
    ("<span class=a-offscreen>$12.50</span><span aria-hidden=true>$<b>12</b>50</span>", "$12.50"),
    ("<b aria-hidden=true>12</b><b aria-hidden=true>50</b><i class=sr-only>$12.50</i>", "$12.50"),
    ("<span aria-label=$12.50><b aria-hidden=true>12</b>50</span>", "$12.50"),
    ("<p class=sr-only>4 out of 5 stars", "4 out of 5 stars"),
    ("<span aria-hidden=true>−</span>5 °C", "−5 °C"),
    ("<span aria-hidden=true>−</span><span class=sr-only>minus</span>$5", "−$5"),
    ("<span class=visually-hidden>Was</span>$20", "Was $20"),
    ("<sup>$</sup>12<sup>50</sup>, 1.299<sup>00</sup> €", "$12.50, 1.299,00 €"),
    ("$<span>12</span><span class=price__cents>50</span>", "$12.50"),
    ("10<sup>12</sup> and $29<sup>1</sup>", "10^12 and $29^1"),
    ("<span style='text-decoration: line-through'>$20</span> $15", "~~$20~~ $15"),
    ("<span class=old-price>$20</span> <s class=line-through>$18</s>", "~~$20~~ ~~$18~~"),
    ("<ruby>図<rt>と</rt>書<rp>(<rt>しょ<rp>)</ruby>館", "図書館"),
)
def test_what_a_style_says_about_a_value_survives(html, markdown):
    assert converted(f"<p>{html}</p>") == markdown


@cases(
    (
        "<div style='display: flex'><span>order 1</span><span>15 items</span></div>",
        "order 1 15 items",
    ),
    ("<p class='grid'><span>size</span><span>large</span>", "size large"),
    ("<p>size<span style=display:block>large</span>", "size large"),
    ("<div class=row><span>Order 1042</span><span>15 items</span></div>", "Order 1042 15 items"),
    ("<div><span>W</span><span>elcome</span></div>", "Welcome"),
    ("<div class=flex><span>$</span><span>12</span><span>.50</span></div>", "$12.50"),
)
def test_what_css_sets_apart_stays_apart(html, markdown):
    assert converted(html) == markdown


@cases(
    ("<p><span>In stock</span><span hidden>Sold out</span>", "In stock"),
    ("<p style='display:none'>Sold out<p>In stock", "In stock"),
    ("<div><b>In stock</b> <b class=d-none>Sold out</b><b hidden>Soon</b></div>", "**In stock**"),
    (f"<hr><p>Plans<div hidden><p>{AFTER}</div>", "---\n\nPlans"),
    ("<div>Is it free?</div><div hidden>Yes</div>", "Is it free?\n\nYes"),
    ("<h3>Delivery</h3><div hidden>Three days</div>", "### Delivery\n\nThree days"),
    ("<div>Delivery</div><div class=answer hidden>Three days</div>", "Delivery\n\nThree days"),
    ("<p>It is <span id=more hidden>quite long.</span>", "It is quite long."),
    ("<h2>Stock</h2><p hidden>Sold out<p>In stock", "## Stock\n\nIn stock"),
    ("<div>Can I cancel</div><div hidden>At any time.</div>", "Can I cancel\n\nAt any time."),
    ("<p><b>Refunds</b><p hidden>Within 30 days", "**Refunds**\n\nWithin 30 days"),
    ("<ul><li>One<li hidden>Two</ul>", "- One\n- Two"),
    (
        "<p><span class=monthly>$29</span><span class=yearly hidden>$24</span>",
        "Monthly: $29 Yearly: $24",
    ),
)
def test_hidden_text_goes_only_as_a_copy_or_an_alternative(html, markdown):
    assert converted(html) == markdown


def test_a_keep_selector_spares_hidden_text():
    html = f"<p>{BEFORE}<p>In stock<p hidden class=k>Sold out"
    assert "Sold out" in page(html, keep_selectors=(".k",)).body


def rows(row, *lines):
    return "".join(row.format(number, line) for number, line in enumerate(lines, 1))


@cases(
    (rows("<div style=display:flex><span>{}</span><span>{}</span></div>", "a", " b"), "a\n b"),
    (rows("<div class=flex><span>{}</span><span>{}</span></div>\n", "a", "", "b"), "a\n\nb"),
    (rows("<span class=flex><span>{}</span><span>{}</span></span>", "a", "2"), "a\n2"),
    (rows("<span><span class=select-none>{}</span>{}</span>\n", "a"), "a"),
    (rows("<span class=line><span>{}</span> {}</span>\n", "a", "b"), "1 a\n2 b"),
    (
        "<span class=line>a:</span>\n<span class='line diff remove'>- b</span>\n"
        "<span class='line diff add'>- c</span>",
        " a:\n-- b\n+- c",
    ),
    ("<span class='diff remove'>-a</span>\n<span class='diff add'>+b</span>", "-a\n+b"),
    ("<div class='ec-line ins'><div class=code>a</div></div>", "+a"),
)
def test_lines_of_code(html, markdown):
    assert converted(f"<pre><code>{html}</code></pre>") == f"```\n{markdown}\n```"


def katex(html):
    return f"<span class=katex><span class=katex-html aria-hidden=true>{html}</span></span>"


def stack(kind, *parts, depth=""):
    inner = "".join(f"<span>{part}</span>" for part in parts)
    return (
        f"<span class={kind}><span class='vlist-t {depth}'><span class=vlist>{inner}{'</span>' * 3}"
    )


def glyphs(code):
    return f"<mjx-mn><mjx-c class=mjx-c{code}></mjx-c></mjx-mn>"


@cases(
    ("<span class=MathJax_Preview>a2</span><script type=math/tex>a^2</script>", "`a^2`"),
    (r"$$\frac{a}{b}$$", r"`$$\frac{a}{b}$$`"),
    (r"\(a_1 * b\) or \[x \\ y\] or $\pi$", r"`\(a_1 * b\)` or `\[x \\ y\]` or `$\pi$`"),
    (
        r"\begin{align}\begin{split}a\end{split}\end{align}",
        r"`\begin{align}\begin{split}a\end{split}\end{align}`",
    ),
    ("$5 or $$ or $$$", "$5 or $$ or $$$"),
    (katex("3" + stack("mfrac", "2", "", "1")), "3 1/2"),
    (
        katex("10" + stack("msupsub", "6") + "x" + stack("msupsub", "1", depth="vlist-t2")),
        "10^6x_1",
    ),
    (katex(stack("sqrt", "x+1", "<svg></svg>")), "√(x+1)"),
    ("<span class=katex><math alttext=2^3></math><span aria-hidden=true>23</span></span>", "`2^3`"),
    (
        f"<mjx-container><mjx-mfrac><mjx-num>{glyphs(31)}</mjx-num>{glyphs(32)}</mjx-mfrac>"
        "</mjx-container>",
        "1/2",
    ),
    (
        "<mjx-container><svg><g data-mml-node=msup><g data-mml-node=mi><use data-c=1D465 /></g>"
        "<g data-mml-node=mn><use data-c=32 /></g></g></svg></mjx-container>",
        "x^2",
    ),
    ("<math><mroot><mn>8</mn><mn>3</mn></mroot></math>", "8^(1/3)"),
    ("<math><mtable><mtr><mtd>1</mtd><mtd>2</mtd></mtr><mtr>3</mtr></mtable></math>", "1, 2; 3"),
)
def test_a_formula_leaves_no_hole(html, markdown):
    assert converted(f"<p>So {html} holds.") == f"So {markdown} holds."


@pytest.mark.parametrize(
    "html",
    [
        "<img src=/blank.gif data-lazy-src=/fuse.png alt=F>",
        "<img src='data:,' data-srcset='/s.png 300w, /fuse.png 900w' alt=F>",
        "<picture><source srcset=/fuse.png><img alt=F></picture>",
        "<img src=/spacer.gif alt=F><noscript><img src=/fuse.png alt=F></noscript>",
        "<img data-src=/fuse.png alt=F><noscript><img src=/fuse.png alt=F></noscript>",
        "<noscript><img src=/fuse.png alt=F></noscript><noscript><img src=/count></noscript>",
        "<img src=/fuse.png srcset='/big.png 2x' alt=F>",
    ],
)
def test_a_lazy_image_has_its_real_address(html):
    assert converted(f"<p>{html}</p>") == f"![F]({URL}/fuse.png)"


NEEDED = [
    "می\u200cخواهم",
    "क्\u200dष",
    "👩🏽\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3",
    "葛\U000e0100",
    "🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
]


@pytest.mark.parametrize("source", ["html", "markdown"])
@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("hy\xadphen\u202e zero\u200bwi\u200dd\u2060th\u2066", "hyphen zerowidth"),
        ("a\U000e0049\U000e0067\ufe01b 😀\ufe0f\ufe01\ufe02", "ab 😀\ufe0f"),
        *zip(NEEDED, NEEDED, strict=True),
    ],
    ids=ascii,
)
def test_only_what_a_script_needs_is_invisible(source, given, kept):
    cleaned = page(**{source: f"So {given} it is."}, title=given)
    assert (cleaned.title, cleaned.body) == (kept, f"So {kept} it is.")


def test_an_invisible_character_hides_no_markup():
    html = "<p>&lt;\u200bb></p><pre>`\u200b``\n&lt;b></pre>"
    assert converted(html) == "\\<b>\n\n````\n```\n<b>\n````"


def boundary(number, fallback="<p>One moment</p>"):
    return f"<!--$?--><template id=B:{number}></template>{fallback}<!--/$-->"


@pytest.mark.parametrize(
    ("html", "streamed"),
    [
        (boundary(0), "<div hidden id=S:0><p>Text</p></div>"),
        (boundary(0), '<div hidden id=S:7>Text</div><script>$RC("B:0","S:7")</script>'),
        (boundary(0), f"<div hidden id=S:0>{boundary(1)}</div><div hidden id=S:1>Text</div>"),
        (boundary(0, boundary(1) + "<p>Wait</p>"), "<div hidden id=S:0>Text</div>"),
        ("<template id=P:1></template>", "<div hidden id=S:1>Text</div>"),
        ("<template id=B:0></template><p>Loading…</p>", "<div hidden id=S:0>Text</div>"),
    ],
)
def test_streamed_text_takes_the_place_of_its_fallback(html, streamed):
    assert converted(html, streamed) == "Text"


def test_streamed_text_with_no_place_ends_the_main_region():
    html = f"<main><h1>T</h1><p>Loading</p></main><div hidden id=S:0><p>{BEFORE}</div>"
    assert page(html).body == f"# T\n\n{BEFORE}"


@cases(
    ("<template shadowrootmode=open><p>Text</template><template><p>No</template>", "Text"),
    (
        "<template shadowrootmode=closed><h2><slot name=t>No</slot></h2><slot></slot> "
        "<slot name=u>Default</slot></template>Text<span slot=t>Title</span>",
        "## Title\n\nText Default",
    ),
    (
        "<template shadowrootmode=open><x-b><template shadowrootmode=open>a <slot></slot> c"
        "</template><slot></slot></x-b></template>b",
        "a b c",
    ),
)
def test_a_shadow_root_is_read(html, markdown):
    assert converted(f"<x-a>{html}</x-a>") == markdown


@cases(
    (
        "<label for=s>Size</label><select id=s><option value=''>Choose<option>S – $10"
        "<option data-price='12 €'>L</select>",
        "Size\n\n- S – $10\n- L: 12 €",
    ),
    ("<select><option>English<option>USD $</select>", ""),
    ("<select name=price_filter><option>Under $50</select>", ""),
)
def test_options_stay_if_they_have_prices(html, markdown):
    assert converted(f"<div>{html}</div>") == markdown


def product(**offer):
    return {"@type": "Product", "name": "Pump", "offers": {"priceCurrency": "EUR", **offer}}


@pytest.mark.parametrize(
    ("data", "shown", "added"),
    [
        (product(price=12.5, availability="https://schema.org/InStock"), "", "12.50 EUR, in stock"),
        ({"@graph": [product(lowPrice="5", highPrice="9")]}, "5 to 9 cm", "5 to 9 EUR"),
        ([product(priceSpecification=[{"price": "1,299.00"}])], "", "1299.00 EUR"),
        (product(price="1299.00"), "1.299 €", ""),
        (product(price="12.5"), "12,50", ""),
        (product(price=0), "", ""),
        (product(price={"a": []}), "", ""),
        ({"@type": "ItemList", "itemListElement": [product(price=5)]}, "", ""),
        (product(price=5) | {"@type": "SoftwareApplication"}, "", ""),  # on each of a site's pages
    ],
)
def test_a_price_that_only_json_ld_has_is_added(data, shown, added):
    script = f"<script type=application/ld+json>{json.dumps(data)}</script>"
    assert converted(f"<p>{shown}</p>", script).removesuffix(shown).strip() == (
        added and f"Price: {added}"
    )


@pytest.mark.parametrize("key", [0x21, 0xC4])
def test_a_masked_address_is_the_same_at_every_load(key):
    mask = bytes([key, *(byte ^ key for byte in b"jo@example.com")]).hex()
    href = f"/cdn-cgi/l/email-protection#{mask}"
    shown = f"data-cfemail={mask}>[email&#160;protected]"
    link = "[jo@example.com](mailto:jo@example.com)"
    assert converted(f"<p><a href={href.split('#')[0]} {shown}</a>") == "jo@example.com"
    assert converted(f"<p><a href={href}><span {shown}</span></a>") == link
    assert page(markdown=f"Ask [\\[email\xa0protected\\]]({href})").body == f"Ask {link}"


@cases(
    ("<div><a href=/a>tea</a><a href=/b>milk</a></div>", f"[tea]({URL}/a) [milk]({URL}/b)"),
    ("<div><b>Weight</b><span>12 kg</span></div>", "**Weight** 12 kg"),
    ("<h2><span>Acme Agent</span><span>Patch it</span></h2>", "## Acme Agent Patch it"),
    ("<p>It is <span class=sr-only>not </span>safe.</p>", "It is not safe."),
    ("<ol reversed><li>Silver<li>Gold</ol>", "2. Silver\n1. Gold"),
    ("<pre><del>a = 1</del>\n<ins>a = 2</ins></pre>", "```\n-a = 1\n+a = 2\n```"),
    ("<pre>port <del>80</del><ins>443</ins></pre>", "```\nport [-80-]443\n```"),
    (f"<h2>Care</h2><p>Oil it.</p><div><div hidden>{BEFORE}</div></div>", "## Care\n\nOil it."),
    ("<div class=fragment><div class=line>a();</div><p class=ttc>Tip</div>", "```\na();\n```"),
    ("<table><tr><td class=blob-num>1<td class=blob-code>a()</table>", "```\na()\n```"),
    ("<form><input name=qty><button disabled>Sold out</button></form>", "Sold out"),
)
def test_what_layout_or_a_control_says_survives(html, markdown):
    assert converted(html) == markdown
