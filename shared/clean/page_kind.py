"""What a page says that it is. Replies are the content of a thread, and noise under an article."""

import re
from collections import Counter
from enum import Enum, auto
from urllib.parse import urlsplit

from turbohtml import Document

from shared.clean import markup
from shared.clean.statements import json_ld_subjects

MAX_OF_ONE_TYPE = 2  # more products or articles than this are a list of them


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
_THREAD_ADDRESS = re.compile(
    r"^(?:forums?|community|discuss|answers)\.|viewtopic|showthread"
    r"|/(?:forums?|threads?|discussions?|questions?|boards?|t|(?:issues?|topic)(?=/\d))/."
)
_THREAD_TITLE = re.compile(r" [-|–—•·] .*\b(?:forums?|community|q&a)\W*$", re.IGNORECASE)
_ARTICLE_ADDRESS = re.compile(r"/(?:blogs?|news|articles?|posts?|20\d\d/\d\d?)/.*\w-\w+-\w")


def kind_of(document: Document, url: str) -> PageKind:
    types = _schema_types(document)
    for kind, (names, selector) in _DECLARATIONS.items():
        # A query for one tag uses the parser's index.
        if types & names or any(
            document.select(f"{tag}:is({selector})") for tag in ("body", "meta")
        ):
            return kind
    address = urlsplit(url)
    if _THREAD_ADDRESS.search(address.netloc + address.path):
        return PageKind.THREAD
    if _ARTICLE_ADDRESS.search(address.path):
        return PageKind.ARTICLE
    is_forum = any(_THREAD_TITLE.search(e.text[:200]) for e in document.select("title")[:1])
    return PageKind.THREAD if is_forum else PageKind.OTHER


def _schema_types(document: Document) -> set[str]:
    """Return the types of the page itself, in JSON-LD or microdata."""
    types = [str(subject.get("@type")) for subject in json_ld_subjects(document)]
    for tag in ("html", "body", "main", "article", "div"):
        items = document.select(f"{tag}[itemtype]")
        types += [item.attr("itemtype") or "" for item in items if not item.attr("itemprop")]
    names = Counter(name for each in types for name in re.findall(r"[A-Z]\w+", each))
    return {name for name, count in names.items() if count <= MAX_OF_ONE_TYPE}
