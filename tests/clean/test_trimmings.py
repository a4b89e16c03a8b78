"""What a platform puts around a post or an article, in markup that the cleaner does not know."""

import pytest

from shared.clean.boilerplate import clean, learn
from tests.clean.cleaning import TOPICS, about, draft, page, site

SITE = "https://example.com"
TEXT = about("Kettles")
POST = f"<h1>Kettles</h1><p>{TEXT}</p>"
CLEAN_POST = f"# Kettles\n\n{TEXT}"
POSTS = [("ann", TEXT), ("bob", "Me too"), ("eve", about("Limescale"))]


def thread(layout, posts=POSTS):
    html = "".join(
        layout.format(
            name=f"<a href=/user/{name}>{name}</a>",
            initial=name[0].upper(),
            n=number + 1,
            text=f"<div class=x><p>{text}</p></div>",
        )
        for number, (name, text) in enumerate(posts)
    )
    return page(f"<h1>Kettles</h1><div>{html}</div>", url=f"{SITE}/topic/1/kettles").body


def clean_thread(posts=POSTS):
    return "# Kettles" + "".join(f"\n\n[{by}]({SITE}/user/{by})\n\n{text}" for by, text in posts)


@pytest.mark.parametrize(
    "layout",
    [
        "<div><i>{initial}</i><div class=b>{name}<ul><li>{n} May '24</ul></div>{text}</div>",
        "<div><div class=a>{name}<p>Rank {initial}<p>Posts: {n}</div><div>{text}</div></div>",
        "<div><p>{name}</p>{text}<p class=z>{n} likes <a href=/q/{n}>Quote</a></p></div>",
    ],
)
def test_what_every_post_repeats_goes(layout):
    assert thread(layout) == clean_thread()


def test_a_lone_post_loses_only_its_date_and_avatar():
    layout = (
        "<div><i>{initial}</i><div>{name} on 4 May 2024</div>{text}<div class=z>Open</div></div>"
    )
    assert thread(layout, POSTS[:1]) == f"{clean_thread(POSTS[:1])}\n\nOpen"


@pytest.mark.parametrize(
    ("layout", "fact"),
    [
        ("<div>{name} <span>Accepted answer</span></div>{text}", "Accepted answer"),
        ("<div>{name} <a href=/f/{n}>log-{initial}.txt</a></div>{text}", "log-B.txt"),
        ("<div><h3>Step {initial}</h3>{name}</div>{text}", "Step B"),
        ("<b>{name}</b><div class=y>Priority set to {initial}</div>{text}", "Priority set to B"),
        ("<div>{name} asks $1{n}</div>{text}", "asks $12"),
        ("<b>{name}</b>{text}<div><img src=/shot-{n}.png></div>", "shot-2.png"),
        ("<b>{name}</b>{text}<pre>exit {n}</pre>", "exit 2"),
        ("<b>{name}</b>{text}<p>Always unplug the kettle before you open its base.", "unplug"),
    ],
)
def test_what_a_post_says_beside_its_text_stays(layout, fact):
    assert fact in thread(f"<div>{layout}</div>")


def test_a_tickets_status_stays():
    status = "<h2><a href=/ticket/7>No. 7</a> <span class=status><a href=/q>closed</a></span></h2>"
    body = page(f"<main>{status}{POST}</main>", url=f"{SITE}/ticket/7").body
    assert body == f"# Kettles\n\nNo. 7 closed\n\n{TEXT}"


@pytest.mark.parametrize(
    "html",
    [
        "<a href='https://birds.example/new?u=https%3A//example.com/docs/page'>Chirp</a>",
        "<p>In <a href=/category/tea>Tea</a>.",
        "<p>tags: <a href=/tag/tea>tea</a>, <a href=/tag/water>water</a>",
        "<div id=comments><h3>Comments</h3>None<h3>Your turn</h3><textarea></textarea></div>",
        "<div><h3>Drop us a line</h3><form><input type=email></form></div>",
    ],
)
def test_tools_go_from_between_paragraphs(html):
    assert page(f"<main>{POST}{html}<p>{TEXT}!").body == f"{CLEAN_POST}\n\n{TEXT}!"


@pytest.mark.parametrize(
    "html",
    [
        "<a href='https://check.example/?u=https://example.com/other'>Keep this</a>",
        "<p>Keep this <a href='https://check.example/?u=https://example.com/docs/page'>test</a>",
        "<p>In <a href=/category/tea>Keep this</a> the prices are lower.",
        "<a href='https://ad.example/?to=https://b.example/x&r=https://example.com/docs/page'>"
        "Keep this</a>",
        "<a href='https://shop.example/?r=https://example.com/docs/page'>Keep this for $9</a>",
        "<a href='https://pin.example/?u=https://example.com/docs/page'>Pin</a>"
        " <a href=/big.png><img src=/small.png alt='Keep this'></a>",
        "<p>In <a href=/shops/leeds>Keep this</a>",
        "<a href='?format=csv'>Keep this</a>",
        "<section id=comments><h2>Comments</h2><p>Keep this, after a hash.</section>",
    ],
)
def test_what_looks_like_them_stays(html):
    assert "Keep this" in page(f"<main>{POST}{html}<p>{TEXT}!").body


@pytest.mark.parametrize(
    ("html", "stays"),
    [
        ("<h3>Other formats:</h3><ul><li><a href=?format=txt>As {0}</a></ul>", False),
        ("<a href=?do=edit>Change</a> | <a href=?do=history>Past</a>", False),
        ("<p>Last modified on 05/04/24 09:07:0{0}", False),
        ("<p><a href=/login>Log in</a> to post comments", False),
        ("<ul><li><a href=?format=paperback>Paperback</a></ul>", True),
    ],
)
def test_a_repeated_tool_goes_from_a_main_region(html, stays):
    texts = [f"<main><h1>{t}</h1><p>{about(t)}</p>{html.format(n)}" for n, t in enumerate(TOPICS)]
    assert (site(texts)[0].body != f"# Install\n\n{about('Install')}") == stays


def test_links_that_only_articles_repeat_go_and_their_shared_sentence_stays():
    warning = "Unplug the kettle before you clean it."
    months = "".join(f"<li><a href=/{name}>{name}</a> (3)" for name in ("May", "June", "July"))
    ending = f"<p><a href=/feed>Feed</a><p>{warning}<h3>Archive</h3><ul>{months}</ul>"
    posts = [
        draft(f"<h1>{t}</h1><p>{about(t)}{ending}", url=f"{SITE}/blog/all-about-{t}")
        for t in TOPICS
    ]
    others = [draft(f"<h1>{n}</h1><p>{about(str(n))}", url=f"{SITE}/{n}") for n in range(12)]
    assert clean(posts[0], learn(posts + others, None)).body.endswith(warning)


def test_a_time_stamp_with_a_link_goes_although_the_sample_lacks_it():
    stamp = "<p><a href=?action=diff>Last modified</a> on 05/04/24 09:07:00"
    assert page(f"<main>{POST}{stamp}</main>").body == CLEAN_POST
