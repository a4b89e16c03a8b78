"""Stage 1 of cleaning: everything that can be known from one page alone."""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import turbohtml
from turbohtml import Document
from w3lib.encoding import html_body_declared_encoding, resolve_encoding

from shared.clean import file_links, links
from shared.clean.action_links import unlink_actions, without_action_links
from shared.clean.assemble import assemble
from shared.clean.email_mask import unmask_markdown
from shared.clean.error_pages import detect_error
from shared.clean.from_file import draft_of_file
from shared.clean.from_html import to_markdown
from shared.clean.from_markdown import sanitize
from shared.clean.line_features import features
from shared.clean.linked_data import for_the_graph
from shared.clean.main_content import KEPT, find_content
from shared.clean.markdown import join_lines, visible, without_bare_marks
from shared.clean.markup import APP_ROOTS, CHALLENGE_SCRIPT
from shared.clean.model import Clues, Draft, FileLinks, Statements, summarize_cuts
from shared.clean.offers import Offer, read_offers, with_offers
from shared.clean.statements import read_statements
from shared.clean.text import words
from shared.clean.titles import choose_title
from shared.clean.toc import without_toc
from shared.codes import Code, Reason
from shared.records.record import Record
from shared.site.settings import Site

CLEANER_VERSION = 2  # raise it with any change that can alter a page's output

MAX_ELEMENTS = 1_000_000
MAX_LINK_CHARS = 50_000_000  # in all of a page's links, once they are absolute
MAX_REDIRECT_PAGE_CHARS = 300
HEAD_CHARS = 4096  # in which a page declares its character set

_ROBOTS = "meta:is([name=robots i], [name=sitekb i])"
_NOT_A_PAGE = re.compile(
    r"\W{0,9}(?:%PDF-\d|[^\0-\x7f]PNG\r?\n|PNG\r?\n\x1a|PK\x03\x04|.{0,9}JFIF\0"
    r"|GIF8[79]a(?s:.{0,6})[\0-\x08\ufffd])"
    r"|\s*+(?:<\?xml[^>]*+>\s*+)*+<(?:rss|feed|urlset|sitemapindex|svg xmlns)\b(?![\s\S]*<body)"
)
_SCRIPT_SLOTS = (*APP_ROOTS, "main:empty", "noscript:not(:empty, :has(img, iframe, link, style))")
_ON_EVERY_PAGE = "header, nav, aside, footer, dialog"
_TOO_COMPLEX = Reason(Code.TOO_COMPLEX)


class _Parsed(NamedTuple):
    """What is read from a page's HTML, or from its Markdown."""

    lines: list[str]
    links: tuple[str, ...]
    title: str = ""
    robots: Sequence[str] = ()
    removed: Sequence[tuple[str, str]] = ()  # rule and text
    kept: Sequence[str] = ()
    has_main: bool = False
    clues: Clues = Clues()
    stated: Statements = Statements()
    offers: Sequence[Offer] = ()
    linked_data: str = ""
    file_links: FileLinks = ()
    redirect: str = ""
    is_article: bool = False


def extract(record: Record, site: Site, *, crawling: bool = True) -> Draft | Reason:
    """Turn a record into a draft. The links of a rejected record are not to be followed.

    Resolving a page's menus is a tenth of the work, so only `crawling` gets all its links.
    """
    try:
        return _extract(record, site, crawling)
    except Exception as error:  # One odd page must not stop a crawl; it keeps its last good text.
        return Reason(Code.UNREADABLE, type(error).__name__)


def _extract(record: Record, site: Site, crawling: bool) -> Draft | Reason:
    if record.is_file:
        return draft_of_file(record)
    has_html = bool(record.html) and not record.html.isspace()
    if _NOT_A_PAGE.match(record.html if has_html else record.markdown):
        return Reason(Code.NOT_A_PAGE)
    page = _read_html(record, site, crawling) if has_html else _read_markdown(record, site)
    if isinstance(page, Reason):
        return page

    title = choose_title([page.title, record.title], page.lines, record.served)
    if page.redirect:
        return Draft(record.served, title, "", redirect=page.redirect, links=page.links)
    path = re.sub(r"(?:/index)?\.\w{3,4}$", "", urlsplit(record.requested).path).rstrip("/")
    clues = replace(page.clues, url_words=words(unquote(path.rpartition("/")[2])))
    kept = {features(line).words for line in page.kept} - {""}
    if isinstance(verdict := detect_error(title, page.lines, clues, kept), Reason):
        return verdict
    lines, lists = without_toc(page.lines, record.served, kept)
    body = join_lines(without_bare_marks(with_offers(lines, page.offers, title)))
    if not body and not page.links:
        return Reason(Code.EMPTY)
    directives = links.robots_directives([record.x_robots_tag, *page.robots])
    return Draft(
        url=record.served,
        title=title,
        body=body,
        noindex="noindex" in directives,
        links=() if "nofollow" in directives else page.links,
        file_links=() if "nofollow" in directives else page.file_links,
        cuts=summarize_cuts([*(("contents list", text) for text in lists), *page.removed]),
        has_main=page.has_main,
        is_article=page.is_article,
        kept=tuple(sorted(kept)),
        clues=clues,
        stated=page.stated,
        linked_data=page.linked_data,
        doubtful=verdict is not None,
    )


def _read_markdown(record: Record, site: Site) -> _Parsed | Reason:
    if record.markdown.count("](") * len(record.served) > MAX_LINK_CHARS:
        return _TOO_COMPLEX
    resolver = links.Resolver(record.served)
    markdown = without_action_links(record.markdown) if site.has_login else record.markdown
    lines, hrefs = sanitize(unmask_markdown(markdown), resolver)
    # Bright Data's converter lets the <title> of some pages through as a first line.
    first, *rest = [number for number, line in enumerate(lines) if line][:2] or [0]
    if rest and visible(lines[first]).split() == record.title.split():
        lines[first] = ""
    found = resolver.followable(hrefs)
    files = file_links.in_markdown("\n".join(lines), found, site.files)
    return _Parsed(lines, found, file_links=files)


def _read_html(record: Record, site: Site, crawling: bool) -> _Parsed | Reason:
    html = record.html.removeprefix("\ufeff")  # the parser would miss the doctype behind it
    document = turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)
    base = links.base_of(document, record.served)
    redirect = links.redirect_of(document)
    hrefs = chain(links.hrefs_in(document), [redirect])
    addresses = sum(len(document.select(tag)) for tag in ("a", "area", "img", "link", "iframe"))
    too_many = len(html) > MAX_ELEMENTS and document.xpath(f"count(//*) > {MAX_ELEMENTS}")
    if too_many or addresses * len(base) > MAX_LINK_CHARS:
        return _TOO_COMPLEX
    assemble(document, html)
    actions = unlink_actions(document) if site.has_login else ()
    charset = resolve_encoding(record.charset) or html_body_declared_encoding(html[:HEAD_CHARS])
    resolver = links.Resolver(base, charset or "utf-8")
    found = resolver.followable(hrefs) if crawling else resolver.first_followable(hrefs)
    named = document.select_one("title:not(svg *)")
    title = named.text if named else ""
    robots = [meta.attr("content") or "" for meta in document.select(_ROBOTS)]
    redirects = bool(redirect) and resolver.pages([redirect]) != resolver.pages([record.served])
    clues = _clues(document, has_links=bool(found))
    stated = read_statements(document, resolver, record.timestamp)
    offers = read_offers(document)
    linked_data = for_the_graph(document) if site.graph else ""
    if crawling:
        found += resolver.followable(links.translations_of(document))
        found += tuple(route for route in record.routes if route not in actions)
    files = file_links.in_html(document, html, resolver, found, site.files) if crawling else ()

    region = find_content(document, site, record.served)
    if region is None:
        return _TOO_COMPLEX
    protected = region.root.select(KEPT) if site.keep_selectors else []
    if site.keep_selectors and region.root.closest(KEPT):
        protected = [region.root]
    kept = [line for element in protected for line in to_markdown(deepcopy(element), resolver)]
    lines = to_markdown(region.root, resolver)
    if redirects and len(words(region.root.text[:9000])) < MAX_REDIRECT_PAGE_CHARS:
        return _Parsed([], found, title, robots, redirect=resolver.pages([redirect])[0])
    beside_text = region.has_main, clues, stated, offers, linked_data, files
    return _Parsed(
        lines,
        found,
        title,
        robots,
        region.removed,
        kept,
        *beside_text,
        is_article=region.is_article,
    )


def _clues(document: Document, has_links: bool) -> Clues:
    scripts = document.select("script")
    if len(document.select("p")) > 20:
        return Clues()  # they count only on a short page, and take time to find
    blank = not has_links and not document.select_one("h1")
    unfilled = blank or any(
        not element.text.strip() or "javascript" in element.text.lower()
        for selector in _SCRIPT_SLOTS
        for element in document.select(selector)[:3]
    )
    passwords = document.select("input[type=password i]")
    return Clues(
        challenge_script=any(CHALLENGE_SCRIPT.search(each.html[:2000]) for each in scripts[:9]),
        password_field=any(not box.closest(_ON_EVERY_PAGE) for box in passwords),
        awaits_script=unfilled and bool(scripts),
    )
