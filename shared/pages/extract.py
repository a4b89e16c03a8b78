"""Stage 1: everything that can be known from one page alone."""

from urllib.parse import unquote, urlsplit

import turbohtml
from turbohtml import Element

from shared.fetch.record import Record
from shared.pages import links
from shared.pages.markdown import heading_text, printable, split_lines
from shared.pages.model import Draft, Rejection
from shared.pages.render import to_markdown
from shared.pages.tidy import tidy
from shared.settings import Site

CLEANER_VERSION = 1


def extract(record: Record, site: Site) -> Draft | Rejection:
    """Turn a record into a draft. A rejected record's links are not to be followed."""
    resolver = links.Resolver(record.served)
    if record.html:
        document = turbohtml.parse(printable(record.html))
        hrefs = links.hrefs_in(document)
        root = document.select_one("main") or document.select_one("body") or Element("body")
        body = to_markdown(root.remove("nav, footer, script, style"), resolver)
        named = document.select_one("title")
        title = named.text if named else record.title
    else:
        body, hrefs = tidy(record.markdown, resolver)
        title = record.title
    return Draft(
        record.served,
        _title(title, body, record.served),
        body,
        links=links.followable(hrefs, resolver),
    )


def check_selector(css: str) -> None:
    """Raise ValueError if `css` is not a CSS selector."""
    Element("div").select(css)


def _title(declared: str, body: str, url: str) -> str:
    title = " ".join(printable(declared).split())
    title = title or next(filter(None, map(heading_text, split_lines(body))), "")
    return title or unquote(urlsplit(url).path).strip("/") or url
