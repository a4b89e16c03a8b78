"""What a page states about itself in its markup: its language, its date, what kind it is."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta

from turbohtml import Document, Element

from shared.clean import markup
from shared.clean.linked_data import blocks_in
from shared.clean.links import Resolver
from shared.clean.model import PageKind, Statements

_LANGUAGE = re.compile(r"\s*([a-z]{2,3})(?![a-z0-9])", re.IGNORECASE)
_NO_LANGUAGE = ("und", "mul", "zxx")
_LANGUAGE_METAS = ("content-language", "og:locale", "dc.language")
_DATE = re.compile(r"\s*((?:19|20)\d\d)[-/]?(\d\d?)[-/]?(\d\d?)(?!\d)")
_DATE_METAS = (
    *("article:published_time", "og:article:published_time", "og:published_time", "datepublished"),
    *("dcterms.issued", "dc.date.issued", "citation_publication_date", "pubdate", "publish_date"),
)
_PUBLISHED_TIME = "[pubdate], [itemprop~=datePublished], .published, .dt-published"
_OTHER_TIME = re.compile(r"updat|modif|edit|event|start|\bend", re.IGNORECASE)
_NOT_THE_ARTICLES = "nav, aside, li, td, [class*=comment]:not(html, body, article), article article"
_NOT_THE_PAGE = {"WebSite", "Comment", "Review", "Answer"}  # types in JSON-LD
_ON_EVERY_PAGE = "header, nav, aside, footer, dialog, #header, #sidebar, #footer, .header, .footer"
_BODIES: dict[PageKind, str] = {
    "wiki tool": markup.WIKI_TOOL_BODY,
    "attachment": markup.ATTACHMENT_BODY,
    "listing": markup.LISTING_BODY,
}
_SAME_MOMENT = timedelta(minutes=10)


def read_statements(document: Document, resolver: Resolver, fetched: str) -> Statements:
    """`fetched` is the record's timestamp, if it has one."""
    metas: dict[str, str] = {}
    for meta in document.select("meta"):
        name = meta.attr("property") or meta.attr("name") or meta.attr("http-equiv")
        if name or (meta.parent and not meta.closest(_NOT_THE_ARTICLES)):
            key = name or meta.attr("itemprop") or ""
            metas.setdefault(key.lower(), meta.attr("content") or "")
    subjects = list(json_ld_subjects(document))
    dates = (_number(text, fetched) for text in _dates(document, metas, subjects))
    canonicals = (link.attr("href") or "" for link in document.select("link[rel~=canonical i]"))
    return Statements(
        language=next(filter(None, map(_language, _languages(document, metas, subjects))), ""),
        published_date=next(filter(None, dates), 0),
        canonical=next(iter(resolver.followable(canonicals)), ""),
        kind=_kind(document, metas, subjects),
        has_form=_has_form(document),
    )


def _has_form(document: Document) -> bool:
    forms = [form for form in document.select("form")[:9] if not form.closest(_ON_EVERY_PAGE)]
    if forms and document.select("main"):
        return any(form.closest("main") for form in forms)
    return bool(forms)


def _kind(document: Document, metas: dict[str, str], subjects: list[dict[str, object]]) -> PageKind:
    for kind, selector in _BODIES.items():
        if any(body.matches(selector) for body in document.select("body")):
            return kind
    types = [str(subject.get("@type")) for subject in subjects]
    if "CollectionPage" in types or "SearchResultsPage" in types:
        return "listing"
    return "product" if types.count("Product") == 1 or metas.get("og:type") == "product" else ""


def json_ld_subjects(document: Document) -> Iterator[dict[str, object]]:
    """Yield what the page's JSON-LD describes at its top level."""
    for data in blocks_in(document):
        nodes = data.get("@graph", [data]) if isinstance(data, dict) else data
        for node in nodes if isinstance(nodes, list) else [nodes]:
            if isinstance(node, dict) and str(node.get("@type")) not in _NOT_THE_PAGE:
                yield node


def _languages(
    document: Document, metas: dict[str, str], subjects: list[dict[str, object]]
) -> Iterator[str]:
    for html in document.select("html")[:1]:
        yield html.attr("lang") or html.attr("xml:lang") or ""
    yield from (metas.get(name, "") for name in _LANGUAGE_METAS)
    yield from (str(subject.get("inLanguage", "")) for subject in subjects)


def _language(tag: str) -> str:
    language = match[1].lower() if (match := _LANGUAGE.match(tag)) else ""
    return "" if language in _NO_LANGUAGE else language


def _dates(
    document: Document, metas: dict[str, str], subjects: list[dict[str, object]]
) -> Iterator[str]:
    yield from (metas.get(name, "") for name in _DATE_METAS)
    yield from (str(subject.get("datePublished", "")) for subject in subjects)
    times = [time for time in document.select("time")[:50] if not time.closest(_NOT_THE_ARTICLES)]
    marked = [time for time in times if time.matches(_PUBLISHED_TIME)]
    bylines = marked or [time for time in times if _is_byline(time)]
    if len({time.attr("datetime") for time in bylines}) == 1:  # several belong to a list's items
        yield bylines[0].attr("datetime") or bylines[0].text


def _is_byline(time: Element) -> bool:
    """Tell whether a time stands by itself in the article, and not in one of its sentences."""
    line = time.closest("p, div, header, footer, article")
    if not line or not time.closest("article, [class*=post-date], [class*=entry-date]"):
        return False
    before = line.text.partition(time.text)[0] if time.text else ""
    is_apart = line.tag != "p" or len(line.text.split()) - len(time.text.split()) <= 6
    marks = f"{time.attr('class')} {time.attr('itemprop')} {before.strip()[-20:]}"
    return is_apart and not _OTHER_TIME.search(marks)


def _number(text: str, fetched: str) -> int:
    """Return a date as YYYYMMDD, or 0 if it is none, or may just be the time of the request."""
    if not (match := _DATE.match(text)):
        return 0
    try:
        day = date(*map(int, match.groups()))
    except ValueError:
        return 0
    return 0 if _may_be_now(text.strip(), day, fetched) else int(f"{day:%Y%m%d}")


def _may_be_now(text: str, day: date, fetched: str) -> bool:
    try:
        now = datetime.fromisoformat(fetched)
    except ValueError:
        return False
    try:
        return now - datetime.fromisoformat(text) < _SAME_MOMENT
    except (ValueError, TypeError):  # it has no time zone, so it may be today's in any of them
        return day >= (now - timedelta(hours=12)).date()
