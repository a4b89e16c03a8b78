"""What a page says that it is. Replies are the content of a thread, and noise under an article."""

import re
from collections import Counter
from enum import Enum, auto
from urllib.parse import urlsplit

from turbohtml import Document

from shared.clean import markup
from shared.clean.statements import json_ld_subjects

MAX_OF_ONE_TYPE = 2  # more products or articles than this are a list of them
MAX_ADDRESS_CHARS = 300


class PageKind(Enum):
    THREAD = auto()
    PRODUCT = auto()
    ARTICLE = auto()
    OTHER = auto()


# The types of schema.org, and a selector for <body> or <meta>. The first kind that fits wins.
_DECLARATIONS = {
    PageKind.THREAD: ({"DiscussionForumPosting", "QAPage"}, markup.THREAD_PAGE),
    PageKind.PRODUCT: ({"Product", "ProductGroup"}, markup.PRODUCT_PAGE),
    PageKind.ARTICLE: ({"Article", "BlogPosting", "NewsArticle", "Recipe"}, markup.ARTICLE_PAGE),
}
_DECLARING_META = f"meta:is({', '.join(selector for _, selector in _DECLARATIONS.values())})"
_FORUM_ADDRESS = re.compile(
    r"(?<!-)forum(?!-)|forums?[/.]|viewtopic|showthread|/threads?/|^(?:community|discuss)\w*\."
    r"|/(?:discussions?|questions?)/\d+/"
)
_THREAD_PATH = re.compile(
    r"/(?:discuss(?:ions?)?|questions?|answers?|boards?|comments|community|t5?|talk)/."
    r"|/topic/.|/(?:issues?|topics?|d|q|tickets?|bugs?|pulls?|merge_requests)/\d|/item$"
    r"|/show_bug\.cgi|/browse/[A-Z]+-\d|/T\d+$"
)
_FORUM_TITLE = re.compile(r" [-|–—•·] .*\b(?:forums?|community|q&a)\b", re.IGNORECASE)
_SLUG = re.compile(r"/[^/]*-[^/]*-[^/]*")
# Under a blog's folder, or ending in a headline.
_ARTICLE_PATH = re.compile(
    r"/(?:blogs?|news|articles?|posts?|20\d\d/\d\d?)/.*\w-\w+-\w|^(?!.*/docs?/).*\w(?:-\w+){4}"
)


def kind_of(document: Document, url: str) -> PageKind:
    address = urlsplit(url[:MAX_ADDRESS_CHARS])
    # Some forums call a thread an article, but a post about a forum has the word only in its slug.
    if _FORUM_ADDRESS.search(_SLUG.sub("", address.netloc + address.path)):
        return PageKind.THREAD
    types = _schema_types(document)
    # A query for one tag uses the parser's index.
    marks = [*document.select("body"), *document.select(_DECLARING_META)]
    for kind, (names, selector) in _DECLARATIONS.items():
        if types & names or any(mark.matches(selector) for mark in marks):
            return kind
    titles = [title.text[:MAX_ADDRESS_CHARS] for title in document.select("title")[:1]]
    if _THREAD_PATH.search(address.path) or any(map(_FORUM_TITLE.search, titles)):
        return PageKind.ARTICLE if document.select_one(markup.BLOG_COMMENTS) else PageKind.THREAD
    return PageKind.ARTICLE if _ARTICLE_PATH.search(address.path) else PageKind.OTHER


def _schema_types(document: Document) -> set[str]:
    """Return the types of the page itself, in JSON-LD or microdata."""
    types = [str(subject.get("@type")) for subject in json_ld_subjects(document)]
    for tag in ("html", "body", "main", "article", "div"):
        items = document.select(f"{tag}[itemtype]")
        types += [item.attr("itemtype") or "" for item in items if not item.attr("itemprop")]
    names = Counter(name for each in types for name in re.findall(r"[A-Z]\w+", each))
    return {name for name, count in names.items() if count <= MAX_OF_ONE_TYPE}
