"""Which pages of a site are content."""

import re
from functools import cache

import pytest

from shared.clean.boilerplate import Boilerplate
from shared.clean.model import Draft, Page
from shared.codes import Code
from shared.corpus.manifest import Entry
from shared.normalize.listings import listing_signs
from shared.normalize.observe import Recipe, observe
from shared.reconcile.duplicates import elect
from shared.records.record import Record
from shared.site.scope import Scope
from shared.site.settings import Site
from tests.standins.blog import archive, cards, document, post, text_of

BASE = "https://example.com"
NAMES = ["ash", "elm", "oak"]
SITE = Site(name="s", seeds=[f"{BASE}/", f"{BASE}/tag/start/"], scope="host")
GUIDE = (
    "<p>Choose a tree by the room that it will need in fifty years, and not by its size in the pot."
    " Keep it five metres from drains, stake it low, and water it weekly for two summers.</p>"
)
REMARKS = {
    "ash": "Ours lost all of its leaves after one dry summer near the coast.",
    "elm": "Try a resistant kind, since the beetle is back in our valley.",
    "oak": "Squirrels plant them for free if you leave the lawn alone.",
}
LINKS = "<ul>" + "".join(f'<li><a href="/{n}">Growing {n}</a></li>' for n in NAMES) + "</ul>"
FORM = "<form><label>Words to look for <input></label></form><p>Search the whole site.</p>"
FORMATS = '<h3>Other formats</h3><ul><li><a href="?days=90&format=rss">Feed</a></li></ul>'
RELATED = f"<h2>Related posts</h2>{cards(NAMES).replace('h2', 'h3')}"


def rows(form, before=""):
    """A page with one row for each post."""
    each = (form.format(name=n, text=text_of(n), remark=REMARKS[n]) for n in NAMES)
    return document(f"<h1>Trees</h1>{before}{''.join(each)}")


TITLE = '<h2><a href="/{name}">Growing {name}</a></h2>'
LOG = (
    '<p><a href="/{name}?version=2">10:05 {name} edited by Jo</a></p><p>{remark}</p>'
    + '<p><a href="/{name}?version=2#c1">10:15 {name} answered</a></p><p>{remark} {remark}</p>' * 4
)


@cache
def entry(path, page):
    record = Record(requested=BASE + path, served=BASE + path, html=page)
    [(seen, draft)] = observe(record, SITE, Scope(SITE), "file", crawling=False)
    seen, _ = Recipe(SITE, Scope(SITE), Boilerplate()).finish(seen, draft, 20260101)
    return Entry(seen.url, seen.outcome, seen.reason, seen.version)


def codes(pages):
    pages = {f"/{name}": post(name) for name in NAMES} | pages
    entries = {each.url: each for each in map(entry, pages, pages.values())}
    return {url.removeprefix(BASE): e.reason.code for url, e in elect({}, entries, SITE).items()}


def canonical(path):
    return f'<link rel="canonical" href="{path}">'


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("/tag/trees/", archive("Trees", NAMES)),
        ("/author/jo/", archive("Jo", NAMES, before="<p>Jo writes about trees for the shop.</p>")),
        ("/2024/05/", archive("May", NAMES[:1])),
        ("/page/2/", archive("Blog", NAMES, summary=REMARKS.get)),
        ("/shop?sort=price", document(f"<h1>Shop</h1>{LINKS}")),
        ("/?s=tree", archive("Results", NAMES)),
        ("/wiki/Category:Trees", document(f"<h1>Category:Trees</h1>{LINKS}")),
        ("/garden-diary/", archive("Diary", NAMES)),
        ("/themen/", document(f"<h1>Bäume</h1>{LINKS}", body='class="archive"')),
        ("/blog/", re.sub("</?a[^>]*>", "", archive("Cards that a script links", NAMES))),
        ("/category/trees", archive("Trees", NAMES, before="<p>Price: $5 - $50</p>")),
        ("/category/trees", document("<h1>Trees</h1>" + LINKS.replace("<li>", "<li><p>$5</p>"))),
        ("/topics/trees", re.sub("<p>May.*?</p>", "", archive("Undated", NAMES))),
        ("/archive", document(f"<h1>Archive</h1>{LINKS}")),
        ("/projects/park/issues", archive("Issues", NAMES, summary=lambda name: "Open")),
        ("/viewforum.php?f=2", archive("Trees", NAMES, summary=lambda name: "3 replies")),
        ("/topic/active/?page=2", archive("Active", NAMES)),
        ("/blog/2024/may/", archive("May", NAMES[:1])),
        ("/blog/", archive("Blog", NAMES, summary=REMARKS.get, after=f"<h3>New</h3>{LINKS}")),
        ("/categories/", rows("<p>May 1, 2024</p>" + TITLE)),
        ("/tag/a", rows(TITLE + '<p><a href="/login?next=/{name}">Log in</a> to reply</p>' * 2)),
        ("/news/", rows('<h2>{name}, 2024</h2><p>{remark}</p><a href="/{name}">Read more</a>')),
        ("/archives/", rows("<h3>Growing {name}</h3><p>May 1, 2024</p>", "<h2>2024</h2>")),
        ("/boards/7", rows('<p><a href="/{name}">{name}</a> <a href="/c/7">Trees</a> {text}</p>')),
        ("/timeline?days=30&from=2024-05-01", rows(LOG)),
    ],
)
def test_a_listing_of_stored_pages_is_left_out(path, page):
    assert codes({path: page})[path] is Code.LISTING


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("/tag/start/", archive("A seed", NAMES)),
        ("/category/trees/", archive("Trees", NAMES, before=GUIDE)),
        ("/category/trees/", archive("Trees", NAMES, after=GUIDE)),
        ("/category/trees/", archive("Trees", [*NAMES, "unfetched"])),
        ("/category/tools/", archive("Others' tools", NAMES, link="https://{}.example.org/")),
        ("/team/", archive("Our team", NAMES)),
        ("/trees/", document(f"<h1>Chapter 2</h1>{LINKS}")),
        ("/search/", document(f"<h1>Chapter 3: Search</h1>{LINKS}")),
        ("/docs/category/trees", archive("Chapter 2", NAMES)),
        ("/best-trees/", archive("Our favourites", NAMES, summary=REMARKS.get)),
        ("/best-trees/page/2/", archive("Our favourites", NAMES, summary=REMARKS.get)),
        ("/forum/7-which-tree?page=2", archive("Which tree?", NAMES, summary=REMARKS.get)),
        ("/threads/which.7/page-2", archive("Which tree?", NAMES, summary=lambda name: "Yes")),
        ("/tag/manager/", document("<h1>Tag manager</h1><p>Tags cost $5.</p>")),
        (
            "/tag/manager/",
            document(
                '<h1>Tags</h1><p>Each tag you add is billed monthly.</p><a href="/ash">Prices</a>'
            ),
        ),
        (
            "/news-in-brief",
            archive("4.2 is out", NAMES, before="<p>June 1, 2024</p><p>Faster.</p>"),
        ),
        (
            "/brands/spade",
            document(f"<h1>Spade</h1>{LINKS}", '<meta property="og:type" content="product">'),
        ),
        ("/shop?cat=3&item=4", document(f"<h1>Spade</h1><p>Steel.</p>{LINKS}")),
        ("/issues/2015", document(f"<h1>Leaves fall</h1><p>Fixed.</p>{LINKS}")),
        ("/authors/jo", document(f'<h1>Jo</h1><p><a href="/ash">Latest</a></p>{GUIDE}')),
        ("/register", document(f"<h1>Open day</h1><p>12 May, $15.</p>{FORM}")),
        ("/docs/search", document(f"<h1>Search</h1>{FORM}")),
        ("/contact", document(f"<h1>Contact</h1>{FORM}")),
        ("/ash/history", document("<h1>Growing ash</h1><p>The Romans made spears of it.</p>")),
        ("/fir?print=1", post("fir")),
        ("/ash?print=floral", post("ash", "<p>In a floral pot.</p>")),
        ("/ash?diff=easy", post("ash", "<p>Buy a sapling.</p>")),
        ("/category/spade", document(f"<h1>Spade</h1><p>$15.00</p><p>Steel.</p>{LINKS}")),
        ("/collections/sale", document("<h1>Sale</h1><p>No items can be returned.</p>")),
        ("/help/reset-password", document(f"<h1>Reset it</h1><p>Ask your admin.</p>{FORM}")),
        ("/help/cart", document("<h1>Carts</h1><p>If your cart is empty, sign in.</p>")),
        (
            "/search",
            document("<h1>Search</h1><p>It is fast.</p>").replace("<main>", FORM + "<main>"),
        ),
        ("/our-team/", archive("Our team", NAMES)),
        ("/timeline", archive("Our story", NAMES, summary=REMARKS.get)),
        ("/timeline?lang=de", archive("Our story", NAMES, summary=REMARKS.get)),
        ("/topic/which-tree/", archive("Which tree?", NAMES, summary=REMARKS.get)),
        ("/topic/which-tree/", document("<h1>Which tree?</h1><p>No results found.</p>")),
        ("/timeline?era=1", document(f"<h1>Our story</h1><p>We began in Leeds.</p>{FORMATS}")),
        ("/timeline?era=1", document(f"<h1>Our story</h1><h2>We began in Leeds</h2>{FORMATS}")),
        ("/timeline", document('<h1>Our story</h1><p>We began <a href="?era=1">here</a>.</p>')),
        ("/timeline", document('<h1>Our story</h1><a href="https://example.org/">The film</a>')),
        ("/prices", document('<h1>Prices</h1><a href="?sort=price">Cheapest first</a>')),
        ("/careers", document("<h1>Jobs</h1><p>There are no open positions at the moment.</p>")),
        ("/allergens", document("<h1>Nuts</h1><p>No products in this range contain nuts.</p>")),
        ("/members/acme", document(f"<h1>Acme</h1><p>Call 555 0100.</p>{RELATED}")),
        ("/collections/spade", document(f"<h1>Spade</h1><p>$15.00</p>{RELATED}")),
        ("/news", document(f"<h1>News</h1>{GUIDE}{RELATED}")),
        (
            "/category/tools/",
            rows('<p><a href="https://{name}.example.org/">{name} Ltd</a></p>', LINKS),
        ),
    ],
)
def test_content_is_stored(path, page):
    assert codes({path: page})[path] is Code.STORED


@pytest.mark.parametrize(
    ("path", "links"),
    [
        ("/timeline", FORMATS),
        ("/timeline?days=30&from=2024-05-01", FORMATS),
        ("/activity?from=2024-05-01", '<p>« <a href="?from=2024-04-01">Earlier</a></p>'),
    ],
)
def test_a_listing_that_links_only_to_more_of_itself_is_empty(path, links):
    assert codes({path: document(f"<h1>Changes</h1>{links}")})[path] is Code.TOOL


def test_a_forums_lists_of_threads_are_left_out_with_the_rules_that_they_share():
    verbs = ["post", "reply to", "edit", "delete", "lock"]
    rules = "".join(f"<p>You cannot {verb} topics in this forum</p>" for verb in verbs)
    threads = {f"/d/{number}-{name}": post(f"an {name}") for number, name in enumerate(NAMES)}
    links = "".join(f'<p><a href="{path}">A question</a></p>' for path in threads)
    lists = {
        f"/{name}": document(f"<h1>{name}</h1>{links}{rules}") for name in ("all", "hot", "top")
    }
    found = codes(threads | lists)
    assert {path for path in found if found[path] is not Code.STORED} == set(lists)


def test_pages_that_only_list_each_other_are_stored():
    pages = {
        f"/series/{name}": document(f"<h1>{name}</h1><p>It is {name}.</p>{LINKS}").replace(
            'href="/', 'href="/series/'
        )
        for name in NAMES
    }
    assert set(codes(pages).values()) == {Code.STORED}


def test_a_list_of_listings_is_left_out():
    pages = {f"/series/{name}": archive(name, NAMES) for name in NAMES}
    pages["/series"] = archive("Series", NAMES, summary=lambda name: "3 posts", link="/series/{}")
    assert [codes(pages)[path] for path in pages] == [Code.LISTING] * 4


@pytest.mark.parametrize(
    ("below", "code"),
    [(lambda name: archive(name, NAMES), Code.LISTING), (lambda n: post(f"an {n}"), Code.STORED)],
)
def test_a_page_of_subforums_is_left_out_and_one_of_chapters_is_not(below, code):
    pages = {f"/topics/{name}": below(name) for name in NAMES}
    pages["/topics/trees"] = rows('<h2><a href="/topics/{name}">{name}</a></h2><p>{remark}</p>')
    assert codes(pages)["/topics/trees"] is code


def test_an_item_counts_though_cleaning_has_cut_its_title():
    url, titles = f"{BASE}/tag/trees", [f"## [{name}]({BASE}/{name})" for name in NAMES]
    body = "\n\n".join(f"{t}\n\n{text_of(n)}" for t, n in zip(titles, NAMES, strict=True))
    cleaned = Page("Trees", body.replace(f"{titles[1]}\n\n", ""))
    [sign] = listing_signs(url, cleaned, Draft(url, "Trees", body), SITE)
    assert len(sign.items) == 3


def test_a_grid_of_people_is_stored():
    people = {f"/members/{name}": post(f"an {name}") for name in NAMES}
    card = '<h2><a href="{0}">Dr {0}</a></h2><img src="{0}.jpg" alt="A portrait"><p>Gardener</p>'
    grid = document("<h1>Members</h1>" + "".join(map(card.format, people)))
    assert codes(people | {"/members/": grid})["/members/"] is Code.STORED


@pytest.mark.parametrize(
    ("path", "above"), [("/index.php?action=history", "/index.php"), ("/docs/_source", "/docs/")]
)
def test_a_views_word_alone_removes_no_page(path, above):
    assert codes({path: post("fir"), above: post("yew")})[path] is Code.STORED


def test_a_short_thread_is_no_listing_of_its_own_permalinks():
    thread = archive("Which tree?", NAMES, summary=lambda name: "This one.", link="/post/{}")
    pages = dict.fromkeys(["/forum/which", *(f"/post/{name}" for name in NAMES)], thread)
    assert codes(pages)["/forum/which"] is not Code.LISTING


def test_later_pages_that_repeat_a_categorys_own_text_are_left_out():
    pages = {
        "/category/trees/": archive("Trees", NAMES[:2], before=GUIDE),
        "/category/trees/page/2/": archive("Trees", NAMES[2:], before=GUIDE),
    }
    assert [codes(pages)[path] for path in pages] == [Code.STORED, Code.LISTING]


@pytest.mark.parametrize(
    ("path", "page", "code"),
    [
        ("/ash?oldid=7", post("ash", "<p>It costs $3.</p>"), Code.VIEW),
        ("/ash?do=revisions", document("<h1>Old revisions</h1><p>Jo, May</p>"), Code.VIEW),
        ("/ash/reviews/add/", post("ash", "<p>Write a review.</p>"), Code.VIEW),
        ("/wiki/Talk:Ash", document("<h1>Talk:Ash</h1><p>Is it free?</p>"), Code.TOOL),
        ("/search", document(f"<h1>Search</h1>{FORM}"), Code.TOOL),
        ("/tags", document("<h1>Tags</h1>" + LINKS.replace('"/', '"/tag/')), Code.TOOL),
        ("/cart", document("<h1>Cart</h1><p>Your cart is empty.</p>"), Code.TOOL),
        ("/blog/", document(f"<h1>Blog</h1><p>Notes from our garden</p>{RELATED}"), Code.TOOL),
        ("/deals", document("<h1>Deals</h1><p>There are no offers at the moment.</p>"), Code.TOOL),
        ("/query?owner=jo", document(f"<h1>Query (0 matches)</h1>{FORM}"), Code.TOOL),
        ("/report/4", document(f"<h1>Mine</h1>{GUIDE}<p>No matches found.</p>"), Code.TOOL),
        ("/shop?filter=red", document("<h1>Shop</h1><p>No products found.</p>"), Code.TOOL),
        (
            "/ash/leaf/",
            document("<h1>leaf</h1><p>By Jo</p>", body='class="single-attachment"'),
            Code.TOOL,
        ),
    ],
)
def test_views_and_tools_are_left_out(path, page, code):
    assert codes({path: page})[path] is code


@pytest.mark.parametrize(
    ("page", "code"),
    [
        (post("ash", "<p>(Redirected from SLA)</p>"), Code.CANONICAL),
        (post("ash").replace("<p>Sow in May.</p>", ""), Code.CANONICAL),
        (post("ash"), Code.DUPLICATE),
        (post("ash", "<p>Not sold in Canada.</p>"), Code.STORED),
        (post("ash").replace("May", "June"), Code.STORED),
        (post("fir"), Code.STORED),
    ],
)
def test_a_page_goes_for_its_canonical_only_if_that_says_all_that_it_does(page, code):
    found = codes({"/a": page.replace("<head>", f"<head>{canonical('/ash')}")})
    assert (found["/a"], found["/ash"]) == (code, Code.STORED)


def test_a_number_far_down_a_long_page_keeps_it_apart_from_its_canonical():
    long = "".join(f"<p>Step {number} is to wait.</p>" for number in range(60))
    pages = {
        "/fir": post("fir", f"{long}<p>12.50</p>"),
        "/fir-2": post("fir", f"{long}<p>12.60</p>", canonical("/fir")),
        "/abies": post("fir", f"{long}<p>12.50</p><p>Redirected from Abies</p>", canonical("/fir")),
    }
    assert [codes(pages)[path] for path in pages] == [Code.STORED, Code.STORED, Code.CANONICAL]


def test_canonicals_that_all_name_the_home_page_or_each_other_lose_nothing():
    pages = {f"/{name}": post(name, head=canonical("/")) for name in NAMES}
    pages["/"] = document(f"<h1>Blog</h1>{cards(NAMES)}", canonical("/"))
    assert set(codes(pages).values()) == {Code.STORED}
    pages = {
        f"/{one}": post("fir", f"<p>Redirected from {one}</p>", canonical(f"/{other}"))
        for one, other in ("ab", "ba")
    }
    assert {codes(pages)[path] for path in pages} == {Code.STORED, Code.CANONICAL}
