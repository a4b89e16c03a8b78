"""The first stage on blogs, shops, wikis and forums: what goes, and which facts stay."""

import pytest

from shared.clean.markdown import with_heading
from tests.clean.cleaning import URL, about, page

TEXT = about("Kettles")
POST = f"<h1>Kettles</h1><p>{TEXT}</p>"
CLEAN_POST = f"# Kettles\n\n{TEXT}"
PRODUCT = f"<h1>Kettles</h1><p>$49.00</p><p>{TEXT}</p>"
CLEAN_PRODUCT = f"# Kettles\n\n$49.00\n\n{TEXT}"
PROSE = "".join(f"<p>{about(f'part {number}')}</p>" for number in range(12))
RUMOUR = "I was told by a friend that refunds are given for a whole year. " * 9
OTHERS = ["Toaster", "Teapot", "Whisk"]
LAYOUTS = ["<main>{}</main>", "<main><article>{}</article></main>", "<div>{}</div>"]


def json_ld(kind):
    return f'<script type="application/ld+json">{{"@type": "{kind}"}}</script>'


def each(card):
    return "".join(card.format(name, 10 + number) for number, name in enumerate(OTHERS))


CARDS = each('<li><a href="/{0}"><img src=/{0}.jpg><h3>{0}</h3></a><p>${1}.00<p>Unavailable</li>')


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("name", "fact"),
    [
        ("gdpr-text", "We erase your data when you close your account."),
        ("share-price", "412.5p <button>Refresh</button>"),
        ("subscribe-plans", "<p>Sign up for $9 a month.</p><a href=/join>Subscribe</a>"),
        ("promo-terms", "The offer ends on 30 June. <a href=/terms>Terms</a>"),
        ("promo-terms", "Sign up in May for 20% off."),
        ("promo-terms", "Sale items are excluded. <a href=/terms>Terms</a><img src=/i.png>"),
        ("promo", "Sign up before 31 March to get two months free."),
        ("gdpr-text", "We use cookies to keep you signed in. They expire after 30 days."),
        ("share-price", "<a href=/quote>ACME 412.50</a>"),
        ("subscribe", "<label><input type=radio> Yearly, 10 seats</label>"),
        ("social-security", "<p>The rate is 6.2% of wages.</p><input name=wage>"),
        ("menu", "<a href=/soup>Tomato soup £5</a> <a href=/pie>Steak pie £12</a>"),
        ("filters", "<p>Change it often.</p><input type=checkbox disabled> HEPA"),
        ("social-policy", "Staff do not post"),
        ("ad-specs", "<ul><li>Full page<li>Half page</ul>"),
        ("related-party", "The director lent the firm her van."),
        ("comments-policy", "We remove abuse."),
        ("product-sidebar", "Ships from Leeds"),
        ("modal", "<table><tr><th>Size<td>Small</table><button>Close</button>"),
    ],
)
def test_a_class_alone_removes_no_fact(layout, name, fact):
    with_class = page(layout.format(f"{POST}<div class={name}>{fact}</div>"))
    assert with_class.body == page(layout.format(f"{POST}<div>{fact}</div>")).body != CLEAN_POST


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "box",
    [
        "<div class=share>Share: <a href=//x.example>Post</a> <a href=//f.example>Like</a></div>",
        "<div class=share-buttons>Share<button>Copy link</button></div>",
        "<div class=newsletter><p>Tips for 9,000 readers.</p><input type=email></div>",
        "<div class=gdpr><p>Wij plaatsen koekjes.</p><button>Prima</button></div>",
        "<div class=ad>Advertisement</div>",
        "<div class=promo><img src=/a.png><p>Sleep better.</p><a href=/p>Go</a></div>",
        "<div class=filters><p>Colour</p><input type=checkbox> Red</div>",
        "<p>Tags: <a rel=tag href=/tag/tea>tea</a>, <a rel=tag href=/tag/home>home</a></p>",
        "<p><a href=/kettle/reviews/add>Write a review</a></p>",
        "<p><a href=/cart?add=4>Add to cart</a></p>",
        "<p><a href=#top>Back to top</a></p>",
        "<noscript>Please enable JavaScript to see the map.</noscript>",
        "<div><button>Share this page with all of your friends</button></div>",
        "<span class=sr-only>End of article</span>",
        f"<div id=onetrust-consent-sdk><h2>Your privacy</h2>{PROSE}</div>",
    ],
)
def test_a_prompt_goes(layout, box):
    assert page(layout.format(POST + box)).body == CLEAN_POST


@pytest.mark.parametrize(
    "html",
    [
        "<main>{}<form action=/cart/add><p>$49</p><input><button>Add</button></form></main>",
        "<div>{}</div><form class=cart><span>$49</span><input name=qty></form>",
        "<main><div>{}</div><div class=product-sidebar>$49 <button>Buy</button></div></main>",
        "<main>{}</main><div class=product-sidebar>$49</div>",
        "<main><article>{}</article><aside><span class=price>$49</span></aside></main>",
        "<div class=sidebar><span itemprop=price>$49</span></div><div>{}</div>",
        "<main>{}<form><input name=qty><button>Buy for $49</button></form></main>",
        "<main>{}</main><aside><p>$49</p><button>Add to basket</button></aside>",
        "<main>{}<div class=product-sidebar>$49 <a href=/like>Compare with others</a></div></main>",
        "<main>{}<form><select><option>Small, $49<option>Large, $59</select></form></main>",
    ],
)
def test_the_price_stays_wherever_it_stands(html):
    assert "$49" in page(html.format(POST + PROSE)).body


def test_the_visitors_cart_is_not_the_price():
    cart = "<aside class=mini-cart>Subtotal <span class=price>$0.00</span></aside>"
    assert page(f"<main>{PRODUCT}</main>{cart}").body == CLEAN_PRODUCT


COMMENTS = {
    "wordpress": "<div id=comments class=comments-area><h2>One thought on “Kettles”</h2>"
    "<ol class=comment-list><li id=comment-1><article><p>{}<pre>code</pre></article></ol></div>"
    "<div id=respond><h3>Leave a Reply</h3><form><p>Your address stays private.<textarea>",
    "drupal": "<section class=comment-wrapper><h2>Comments</h2><article class=comment>{}</article>"
    "<h2>Add new comment</h2><form><textarea></textarea></form></section>",
    "blogger": "<div class=comments><h4>2 comments:</h4><p>{}</p></div>",
    "no names": "<h2>Comments</h2><div><time>4 May</time><p>{0}</div><div><time>5 May</time>{0}",
    "counted": "<section><h3>2 Responses</h3><div><b>Jo</b><p>{}</p></div></section>",
    "says": "<div id=comments><p>Jo says:</p><p>{}</p></div>",
    "by their form": "<div class=comments><p>{}</div><form><textarea></textarea></form>",
    "no list": "<div class=comment><time>4 May</time>{0}</div><p class=comment><time>5 May</time>",
    "numbered": "<h2>3 comments</h2><ol><li>{}</ol>",
    "German": "<h3>2 Kommentare</h3><ul><li><span class=author>Jo</span><p>{}</ul>",
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("platform", COMMENTS)
def test_comments_go_from_a_short_post(layout, platform):
    assert page(layout.format(POST + COMMENTS[platform].format(RUMOUR))).body == CLEAN_POST


@pytest.mark.parametrize(
    "section",
    [
        "<section id=comments><h2>Comments</h2><p>Keep this.<pre><b class=comment># a</b></pre>",
        "<div class=comments><h2>Comments</h2><p>Keep this: they start with #.</div>",
        "<h2>Leave a comment</h2><p>Keep this: select a line, then press C.",
        "<h2>3 Comments</h2><p>Keep this.</p><h2>4. Comments</h2><ul><li>Too</ul>",
        "<h2>200 Response</h2><ul><li class=date>Keep this</ul>",
        "<h2>Reviews</h2><p>Keep this: two people review each change.",
        "<h2>Related topics</h2><ul><li><a href=/a>Keep this</a><li><a href=/b>B</a></ul>",
        "<h2><a href=/edit>Edit</a></h2><p>Keep this. Click <a href=/x/edit>edit</a>.",
    ],
)
def test_a_manual_keeps_its_sections_about_such_things(section):
    body = page(f"<main>{POST}{PROSE}{section}</main>").body
    assert "Keep this" in body
    assert "## " in body


REPLIES = "<div class=comments><div class=comment><time>4 May</time><p>Descale it.</div></div>"


@pytest.mark.parametrize(
    ("head", "url"),
    [
        (json_ld("DiscussionForumPosting"), URL),
        ("<div itemscope itemtype=https://schema.org/QAPage></div>", URL),
        ("<body class=page-node-type-forum>", URL),
        ("<title>Kettles - Acme Forum</title>", URL),
        ("", "https://example.com/discussion/12/kettles"),
        (json_ld("Article"), "https://example.com/forums/kettles"),
        ("", "https://community.example.com/kettles"),
        (json_ld("Article"), "https://example.com/discussion/12/kettles"),
        ("", "https://example.com/show_bug.cgi?id=4"),
        ("", "https://example.com/browse/TEA-4"),
        ("", "https://example.com/ticket/4"),
    ],
)
def test_a_forums_replies_stay(head, url):
    html = f"{head}<main><article>{POST}{PROSE}</article>{REPLIES}</main>"
    assert page(html, url=url).body.endswith("Descale it.")


@pytest.mark.parametrize(
    "post",
    [
        f"<h1>Kettles</h1><div class=ItemDiscussion><p>{TEXT}</p></div>",
        f"<h1>Kettles</h1><div class=question>{TEXT}</div>",
        f"<h1>Kettles</h1><div class=issue-description><p>{TEXT}</p></div>",
        f"<h1>Why is my kettle slow?</h1><p>{TEXT}</p>",
        "<h1>Kettles</h1><p>Opened by Al, status: open, priority: high</p>",
    ],
)
def test_replies_stay_on_a_forum_that_does_not_say_so(post):
    assert page(f"<main>{post}{REPLIES}</main>").body.endswith("Descale it.")


@pytest.mark.parametrize("path", ["community/tea-day", "blog/economic-forum", "forum-2026/agenda"])
def test_a_blog_is_no_forum_for_its_address_or_a_question(path):
    html = f"<main><h1>Why tea?</h1><p>{TEXT}</p>{COMMENTS['wordpress'].format(RUMOUR)}</main>"
    assert page(html, url=f"https://example.com/{path}").body == f"# Why tea?\n\n{TEXT}"


@pytest.mark.parametrize(
    "html",
    [
        f"<head><template><main><h1>Ghost</h1><p>Boo</p></main></template></head>{POST}",
        f"<body><template><main><h1>Ghost</h1><p>Boo</p></main></template>{POST}",
        f"<body><template><article><h1>Ghost</h1>{PROSE}</article></template>{POST}",
    ],
)
def test_a_template_is_never_the_main_region(html):
    assert page(html).body == CLEAN_POST


def test_tags_take_their_caption_with_them():
    tags = "<div><p>4 May</p><p>in</p><div><a rel=tag href=/category/tea>Tea</a></div></div>"
    assert page(f"<main>{POST}{tags}</main>").body == f"{CLEAN_POST}\n\n4 May"


def test_featured_teasers_go_from_any_page_and_featured_products_stay():
    teasers = each("<li><a href=/{0}><img src=/{0}.jpg><h3>{0}</h3></a><p>All about it")
    assert page(f"<main>{POST}<h2>Featured insights</h2><ul>{teasers}</ul>").body == CLEAN_POST
    assert "Whisk" in page(f"<main>{POST}<h2>Featured products</h2><ul>{CARDS}</ul>").body


def test_comments_that_follow_no_post_are_the_page():
    html = f"<p>Welcome to Acme.</p><h1>Kettles</h1><a href=/jo>Started by Jo</a>{REPLIES}"
    assert "Descale it." in page(html).body


@pytest.mark.parametrize(
    "html",
    [
        f"<main><article>{POST}{PROSE}</article><article><p>Descale it.</article></main>",
        f"<div><article>{POST}{PROSE}</article></div><div><article>Descale it.</article></div>",
        "<main><h1>Kettles</h1><noscript><p>Why?</p><p>Descale it.</p></noscript></main>",
        f"<main><h1>Kettles</h1><p>Ask us</main><noscript>{PROSE}<p>Descale it.</p></noscript>",
        f"<main><article>{POST}{PROSE}</article>"
        "<article><h3><a href=/u/jo>Jo</a></h3><p>Descale it.</article></main>",
        f"<main>{POST}<h2>2 replies</h2>{REPLIES}</main>",
        f"<main><h1>Kettles</h1><p class=comment><time>3 May</time>{TEXT}</p>"
        "<p class=comment><time>4 May</time>Descale it.</p></main>",
        f"<div id=app></div><noscript>{POST}<p>Descale it.</p></noscript><script></script>",
    ],
)
def test_a_short_answer_stays(html):
    assert "Descale it." in page(html).body


@pytest.mark.parametrize(
    "post",
    [
        # phpBB
        "<dl class=postprofile><dt><a href=/memberlist.php?u=2>Jo</a><dd>Posts: 54</dl><div>"
        "<h3><a href=#p2>Re: Kettles</a></h3><ul class=post-buttons><li>Quote</ul>"
        "<p class=author>by <a href=/memberlist.php?u=2>Jo</a> » Mon May 04, 2026 10:30 am</p>"
        "<div class=content>Descale it.</div><div class=signature>Tea is life.</div></div>",
        # XenForo
        "<section class=message-user><h4><a href=/memberlist.php?u=2>Jo</a></h4><h5>Member</h5>"
        "</section><article>Descale it.</article><aside class=message-signature>Tea.</aside>"
        "<div class=reactionsBar>Liked by Sam</div>",
    ],
)
def test_a_post_keeps_its_author_and_loses_its_trimmings(post):
    body = page(f"<body id=phpbb>{POST}<div>{post}</div>").body.replace("#### ", "")
    assert body == f"{CLEAN_POST}\n\n[Jo](https://example.com/memberlist.php?u=2)\n\nDescale it."


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "others",
    [
        f"<section class='related products'><h2>Related products</h2><ul>{CARDS}</ul></section>",
        f"<div><h2>Katso myös</h2></div><ul>{CARDS}</ul>",
        "<h2>You may also like</h2>" + each("<div><h2><a href=/{0}>{0}</a></h2>${1}</div>"),
        "<h2>Customers who bought this also bought</h2><ul>" + each("<li>{0}, ${1}") + "</ul>",
        each("<div><a href=/{0}>{0}</a> <span>${1}</span> <span>Unavailable</span></div>"),
        f"<div id=reviews><h2>Customer reviews</h2><p>{RUMOUR}</p></div>",
    ],
)
def test_other_products_and_reviews_go(layout, others):
    assert page(layout.format(PRODUCT + others)).body == CLEAN_PRODUCT


def test_other_products_go_from_the_middle_of_a_declared_product():
    html = f"{json_ld('Product')}<main>{POST}<ul>{CARDS}</ul>{PROSE}</main>"
    assert page(html).body == page(f"<main>{POST}{PROSE}</main>").body


@pytest.mark.parametrize(
    "html",
    [
        f"<h1>Kitchen</h1><p>Free delivery on orders that come to more than $50.<ul>{CARDS}</ul>",
        f"<h1>Kitchen</h1><p>{TEXT}<div>$0 - $50</div><ul>{CARDS}</ul>",
        f"<h1>Kitchen</h1><div>From $10</div><ul>{CARDS}</ul>",
        f"{PRODUCT}<ul>{CARDS * 5}</ul>",
        f"{PRODUCT}<h2>Sizes</h2><ul>" + each("<li><a href=/{0}>{0}</a> ${1}") + "</ul>",
        PRODUCT + each("<div><h3>{0}</h3><p>${1}</p><a href=/join/{0}>Choose</a></div>"),
        f"{POST}<div class=search>" + each("<a href=/{0}>{0}, for only ${1}.00 today</a>"),
        f"<h1>Gifts</h1><h2>Recommended products</h2><ul>{CARDS}</ul>",
        f"{PRODUCT}<ul>" + each("<li><a href=?variant={1}>{0}</a> ${1}") + "</ul>",
        f"{PRODUCT}<ul>" + each("<li><a href=//{0}.example><h3>{0}</h3></a> ${1}") + "</ul>",
        f"{POST}<div>{PROSE}</div>" + each("<div><h3><a href=/team/{0}>{0}</a></h3>Cook</div>"),
        f"{json_ld('Article')}{POST}<div>{PROSE}<ul>{CARDS}</ul></div>",
        f"{POST}<div class=search-results>" + each(f"<a href=/{{0}}>{{0}}: {TEXT}</a>"),
    ],
    ids=lambda html: "",
)
def test_a_list_that_is_the_content_stays(html):
    body = page(f"<main>{html}</main>").body
    assert all(name in body for name in OTHERS)


@pytest.mark.parametrize(
    "margin",
    [
        each(f"<div><h3><a href=/{{0}}>{{0}}</a></h3><p>{TEXT}<time>4 May</time></div>"),
        "<div><p>Our kettles boil faster than the rest.</p><a href=/demo>Try</a></div>",
        f"<div class=author-bio><p>Jo lives in Leeds. {TEXT}</div>",
        f"<h2>About the author</h2><p>Jo lives in Leeds. {TEXT}",
        "<div><p>Hear from us.</p><input type=email></div>",
        "<div>" + each("<a href=/{0}>{0}</a> $1 ") + "</div>",
    ],
)
@pytest.mark.parametrize(
    ("head", "url"),
    [
        (json_ld("BlogPosting"), URL),
        ("<body class=single-post>", URL),
        ("", "https://example.com/blog/our-forum-on-kettles"),
        ("", "https://example.com/all-there-is-to-kettles"),
    ],
)
def test_what_stands_beside_an_article_goes(margin, head, url):
    article = f"<div><h1>Kettles</h1>{PROSE}</div>"
    assert page(f"{head}{article}{margin}", url=url).body == page(article).body


def test_an_articles_date_and_price_stay_beside_it():
    facts = "<div>By <a href=/jo>Jo</a>, <time>4 May 2026</time></div>"
    facts += "<div>Tickets cost $12. <a href=/book>Book</a></div>"
    body = page(f"{json_ld('Article')}<h1>Kettles</h1><div>{PROSE}</div>{facts}").body
    assert "4 May 2026" in body
    assert "$12" in body


def test_further_reading_goes_from_an_article():
    more = "<h2>Latest articles</h2><ul>" + each("<li><a href=/{0}>{0}</a>") + "</ul>"
    assert page(f"{json_ld('Article')}<main>{POST}{more}</main>").body == CLEAN_POST


@pytest.mark.parametrize(
    "heading",
    [
        "<h2>Care<span class=mw-editsection>[<a href=?action=edit>muokkaa</a>]</span></h2>",
        "<div><h2>Care</h2><span>[<a href=?veaction=edit>edit</a> | "
        "<a href=?action=edit>edit source</a>]</span></div>",
        "<h2>Care [<a href=/edit/2>edit</a>]</h2>",
        "<h2>Care</h2><div class=secedit><form><p>Change</p></form></div>",
    ],
)
def test_a_heading_loses_its_edit_link(heading):
    assert page(f"{POST}{heading}<p>Descale it.").body == f"{CLEAN_POST}\n\n## Care\n\nDescale it."


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "html",
    [
        f"<img src=/k.jpg alt='A kettle'>{POST}",
        f"<figure><a href=/k.jpg><img src=/k.jpg alt=Kettle></a></figure><div>{POST}</div>",
        f"<p><a href=/>Home</a> › <a href=/shop>Shop</a></p>{POST}",
        f"<h1>Kettles</h1><a href=#nav>Jump to navigation</a><p>{TEXT}",
        f"<h1>Kettles</h1><a class=mw-jump-link href=#nav>Siirry hakuun</a><p>{TEXT}",
    ],
)
def test_the_title_comes_first(layout, html):
    assert page(layout.format(html)).body == CLEAN_POST


@pytest.mark.parametrize(
    "record",
    [
        {"html": f"<main><p>4 May 2026</p>{POST}</main>"},
        {"markdown": f"4 May 2026\n\n{CLEAN_POST}"},
    ],
)
def test_the_title_stands_once(record):
    document = with_heading(page(**record, title="Kettles | Acme"))
    assert document == f"# Kettles\n\n4 May 2026\n\n{TEXT}\n"


def test_a_heading_stays_with_its_text_below_a_long_passage():
    found = page(f"<main><p>{RUMOUR}</p>{POST}</main>", title="Kettles")
    assert with_heading(found).endswith(f"{CLEAN_POST}\n")


@pytest.mark.parametrize(
    ("above", "stays"),
    [
        ("<div style='display: none'>Searches may have wildcards in them.</div>", False),
        ("<div hidden>There is a newer version of this page.</div>", False),
        ("<div hidden>This week it costs only $20.</div>", True),
        ("<p>Who is it for?</p><div hidden>It is for those who make tea.</div>", True),
        ("<div class='hidden md:block'>It is for those who make tea.</div>", True),
    ],
)
def test_hidden_text_above_the_title_goes_unless_it_unfolds_or_is_a_fact(above, stays):
    assert (page(f"<main>{above}{POST}</main>").body != CLEAN_POST) is stays


def test_links_in_the_text_above_the_first_section_stay():
    intro = "<p>It boils.</p><p>See also:</p><ul><li><a href=/teapots>Teapots</a></ul>"
    assert "Teapots" in page(f"<main>{intro}{POST}<h1>Care</h1>{PROSE}</main>").body


def test_a_masthead_goes_from_a_page_with_no_landmarks():
    menu = "".join(f"<a href=/{n}>Shop</a> for all of it. " for n in range(10))
    clean = page(POST + PROSE).body
    assert page(f"<div>We moved house.</div><div>{POST}{PROSE}</div>").body == clean
    assert page(f"<div>{menu}</div>{POST}{PROSE}").body == clean


def test_text_above_one_of_several_top_headings_stays():
    html = f"<p>Keep this.</p><div>{POST}{PROSE}<h1>Teapots</h1></div>"
    assert "Keep this." in page(html).body


@pytest.mark.parametrize(
    "copies",
    [
        "<div class=intro-mobile>{0}</div><div class=intro-desktop>{0}</div>",
        "<div class=md:hidden>{0}</div><div>{0}</div>",
        "<div>{0}</div><noscript>{0}</noscript>",
    ],
)
def test_text_for_two_layouts_stands_once(copies):
    assert page(f"<main>{POST}{copies.format(PROSE)}</main>").body == page(POST + PROSE).body


def test_a_kept_element_survives_every_rule():
    html = f"<main>{POST}{COMMENTS['wordpress'].format(RUMOUR)}</main>"
    assert "refunds" in page(html, keep_selectors=("#comments",)).body


def test_other_products_go_after_a_cart_button():
    product = f"{POST}<form><button>Add to cart</button></form>"
    assert page(f"<main>{product}<ul>{CARDS}</ul></main>").body == CLEAN_POST


@pytest.mark.parametrize(
    "html",
    [
        f"<main>{POST}<footer>Keep this until 4 May.</footer></main>",
        f"<main>{POST}<div class=footer>Keep this $5 <a href=/a>A</a> <a href=/b>B</a></main>",
        f"<main>{POST}</main><aside><h2>Event details</h2><p>Keep this hall.</aside>",
        f"<main>{POST}</main><aside><dl><dt>Venue<dd>Keep this hall</dl></aside>",
        f"<main>{POST}<form><p>Keep this until 30 June.</p><input type=email></form></main>",
        f"<main>{POST}<aside role=alert><a href=/recall>Keep this recall</a></aside></main>",
        f"<main>{POST}<button aria-expanded=false>Keep this</button><div hidden>Free</div></main>",
        f"<h1>Keep this</h1><main>{PROSE}</main>",
        f"<header class=hero><h1>Keep this</h1><p>{TEXT}</p></header><main>{PROSE}</main>",
        f"<form><input name=q>{PROSE}<p>Keep this</form>",
        f"<main>{POST}<pre><div class=header><a href=/a>Keep this</a></div></pre></main>",
        f"<main>{POST}<div><button>Add to cart for $49. Keep this price</button></div></main>",
        f"<main>{POST}<div class=cookies><p>We use cookies to know you.<h2>Keep this</h2></main>",
        f"<body class=single-post>{POST}<p class=author>{TEXT} <time>Keep this</time>",
    ],
)
def test_a_tag_or_a_place_alone_removes_nothing(html):
    assert "Keep this" in page(html).body


@pytest.mark.parametrize(
    "other",
    [
        "<article><h2><a href=/a>Teapots</a></h2><p>How to pour without a drip.</article>",
        "<article><a href=/a>Teapots</a></article>",
        "<div><h2>Write to us</h2><p>We read it all.</p><form></form></div>",
    ],
)
def test_a_teaser_or_a_form_does_not_continue_an_article(other):
    assert page(f"<article>{POST}{PROSE * 2}</article>{other}").body == page(POST + PROSE * 2).body


def test_a_forums_list_of_topics_stays():
    topics = each(f"<li><a href=/t/{{0}}>{{0}}: {TEXT}</a>")
    html = f"<main><h1>Help</h1><p>Ask here.<h2>Latest topics</h2><ul>{topics}</ul></main>"
    assert "Whisk" in page(html, url="https://example.com/forum/help").body
