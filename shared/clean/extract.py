"""Stage 1: everything that can be known from one page alone."""

import re
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import chain

import turbohtml
from turbohtml import Document

from shared.clean import links
from shared.clean.error_pages import screen, subject_of
from shared.clean.from_html import to_markdown
from shared.clean.from_markdown import tidy
from shared.clean.line_features import read
from shared.clean.main_content import KEPT, find_content
from shared.clean.markdown import join_lines, visible, without_husks
from shared.clean.model import Draft, Signs, summarize_cuts
from shared.clean.text import words
from shared.clean.titles import choose_title
from shared.clean.toc import without_contents
from shared.codes import Code, Reason
from shared.records.record import Record
from shared.site.settings import Site

CLEANER_VERSION = 1  # raise it with any change that can alter a page's output

MAX_ELEMENTS = 1_000_000
MAX_LINK_CHARS = 50_000_000  # in all of a page's links, once they are absolute
MAX_STUB_CHARS = 300

_ROBOTS = "meta:is([name=robots i], [name=sitekb i])"
_NOT_A_PAGE = re.compile(
    r"\W{0,9}(?:PDF-\d|PNG\r?\n|GIF8[79]a|PK\x03\x04|.{0,9}JFIF\0)"
    r"|\s*+(?:<\?xml[^>]*+>\s*+)*+<(?:rss|feed|urlset|sitemapindex|svg xmlns)\b(?![\s\S]*<body)"
)
_CHALLENGE_SCRIPT = re.compile(
    r"_cf_chl_opt|_pxCaptcha|px-captcha|captcha-delivery|_Incapsula_Resource\?CWU|awswaf"
)
_MOUNT_POINTS = (
    "div:is(#root, #app, #__next, #__nuxt, #___gatsby, #svelte, [ng-app])",
    "app-root",
    "main:empty",
    "noscript:not(:empty, :has(img, iframe, link, style))",
)
_TOO_COMPLEX = Reason(Code.TOO_COMPLEX)


@dataclass(frozen=True)
class _Reading:
    """What either source gives."""

    lines: list[str]
    links: tuple[str, ...]
    title: str = ""
    robots: list[str] = field(default_factory=list)
    removed: list[tuple[str, str]] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    delimited: bool = False
    signs: Signs = field(default_factory=Signs)


def extract(record: Record, site: Site, *, crawling: bool = True) -> Draft | Reason:
    """Turn a record into a draft. The links of a rejected record are not to be followed.

    Resolving a page's menus is a tenth of the work, so without `crawling` only one link comes.
    """
    try:
        return _extract(record, site, crawling)
    except Exception as error:  # One odd page must not stop a crawl; it keeps its last good text.
        return Reason(Code.UNREADABLE, type(error).__name__)


def _extract(record: Record, site: Site, crawling: bool) -> Draft | Reason:
    has_html = bool(record.html) and not record.html.isspace()
    if _NOT_A_PAGE.match(record.html if has_html else record.markdown):
        return Reason(Code.NOT_A_PAGE)
    page = _read_html(record, site, crawling) if has_html else _read_markdown(record)
    if isinstance(page, Reason):
        return page

    title = choose_title([page.title, record.title], page.lines, record.served)
    signs = replace(page.signs, subject=subject_of(record.requested))
    kept = {read(line).words for line in page.kept} - {""}
    if isinstance(verdict := screen(title, page.lines, signs, kept), Reason):
        return verdict
    lines, lists = without_contents(page.lines, record.served, kept)
    body = join_lines(without_husks(lines))
    if not body and not page.links:
        return Reason(Code.EMPTY)
    directives = links.robots_directives([record.x_robots_tag, *page.robots])
    return Draft(
        url=record.served,
        title=title,
        body=body,
        noindex="noindex" in directives,
        links=() if "nofollow" in directives else page.links,
        cuts=summarize_cuts([*(("contents list", text) for text in lists), *page.removed]),
        delimited=page.delimited,
        kept=tuple(sorted(kept)),
        signs=signs,
        doubtful=verdict is not None,
    )


def _read_markdown(record: Record) -> _Reading | Reason:
    if record.markdown.count("](") * len(record.served) > MAX_LINK_CHARS:
        return _TOO_COMPLEX
    resolver = links.Resolver(record.served)
    lines, hrefs = tidy(record.markdown, resolver)
    # Bright Data's converter lets the <title> of some pages through as a first line.
    first, *rest = [number for number, line in enumerate(lines) if line][:2] or [0]
    if rest and visible(lines[first]).split() == record.title.split():
        lines[first] = ""
    return _Reading(lines, resolver.followable(hrefs))


def _read_html(record: Record, site: Site, crawling: bool) -> _Reading | Reason:
    document = turbohtml.parse(
        record.html.removeprefix("\ufeff"), positions=False, allow_declarative_shadow_roots=False
    )
    base = links.base_of(document, record.served)
    redirect = links.redirect_of(document)
    hrefs = chain(links.hrefs_in(document), [redirect])
    addresses = sum(len(document.select(tag)) for tag in ("a", "area", "img", "link", "iframe"))
    if addresses * len(base) > MAX_LINK_CHARS or (
        len(record.html) > MAX_ELEMENTS and document.xpath(f"count(//*) > {MAX_ELEMENTS}")
    ):
        return _TOO_COMPLEX
    resolver = links.Resolver(base)
    found = resolver.followable(hrefs) if crawling else resolver.first_followable(hrefs)
    named = document.select_one("title:not(svg *)")
    title = named.text if named else ""
    robots = [meta.attr("content") or "" for meta in document.select(_ROBOTS)]
    redirects = bool(redirect) and resolver.pages([redirect]) != resolver.pages([record.served])
    signs = _signs(document, has_links=bool(found))

    region = find_content(document, site)
    if region is None:
        return _TOO_COMPLEX
    protected = region.root.select(KEPT) if site.keep_selectors else []
    if site.keep_selectors and region.root.closest(KEPT):
        protected = [region.root]
    kept = [line for element in protected for line in to_markdown(deepcopy(element), resolver)]
    lines = to_markdown(region.root, resolver)
    if redirects and len(words(region.root.text[:9000])) < MAX_STUB_CHARS:
        return _Reading([], found, title, robots)  # it only says where the page has gone
    return _Reading(lines, found, title, robots, region.removed, kept, region.delimited, signs)


def _signs(document: Document, has_links: bool) -> Signs:
    scripts = document.select("script")
    if len(document.select("p")) > 20:
        return Signs()  # they count only on a short page, and take time to find
    blank = not has_links and not document.select_one("h1")
    awaited = blank or any(
        not element.text.strip() or "javascript" in element.text.lower()
        for selector in _MOUNT_POINTS
        for element in document.select(selector)[:3]
    )
    return Signs(
        challenge_script=any(
            _CHALLENGE_SCRIPT.search(script.html[:2000]) for script in scripts[:9]
        ),
        password_field=any(
            not box.closest("header, nav, aside, footer, dialog")  # where every page may have one
            for box in document.select("input[type=password i]")
        ),
        mount_point=awaited and bool(scripts),
    )
