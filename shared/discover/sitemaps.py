"""Reading sitemaps, feeds and llms.txt as real sites write them.

Sitemaps are scanned and not parsed as XML: a bare `&`, a warning above the declaration or a cut-off
end would cost every entry, and a scan expands no entities.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

import ada_url

from shared.fetch.site_files import is_html
from shared.site.extensions import page_of_twin

MAX_LASTMOD_CHARS = 64

_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_TAG = re.compile(
    r"<(?!(?:image|video|news):)(?:\w{1,20}:)?(url|sitemap|loc|lastmod)(?:\s[^<>]*+)?>([^<]*+)(?=<)",
    re.IGNORECASE,
)
_XML = re.compile(r"<(?:\w{1,20}:)?(?:urlset|sitemapindex|loc)[\s/>]", re.IGNORECASE)
_FEED = re.compile(r"<(?:rss|(?:\w{1,20}:)?feed|rdf:rdf)[\s>]", re.IGNORECASE)
_FEED_TAG = re.compile(
    r"<(/?(?:item|entry|source)|link|guid|updated)(\s[^<>]*+)?>([^<]*+)", re.IGNORECASE
)
_TRANSLATION = re.compile(r"<(?:\w{1,20}:)?link(\s[^<>]*+)>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\s([\w:]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_SITEMAP_NAME = re.compile(r"sitemap[^?]{0,200}\.(xml|txt)(\.gz)?($|\?)", re.IGNORECASE)
_DATE = r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?"
_HINTS = r"(?:always|hourly|daily|weekly|monthly|yearly|never)?(?:[01]\.\d\d?)?"
_SPACED_ENTRY = re.compile(
    # An address holds spaces only if the rest of its line ends like a path.
    rf"(https?://[^\s<>\"]++(?: [^\t\r\n:#]{{1,200}}(?:\.html?|/)(?=[\r\n]|\Z))?)(?:\s+({_DATE}))?",
    re.IGNORECASE,
)
_GLUED_ENTRY = re.compile(rf"(https?://\S+?)(?:({_DATE}){_HINTS})?(?=https?://|\s|\Z)")
_GLUED = re.compile(r"[^\s=/]https?://")
_LINK = re.compile(
    r"\]\(\s*+<?((?:[^\s()<>]|\([^\s()]*+\)){1,2000}+)"
    r"|(https?://[^\s<>()\[\]\"'`]*[^\s<>()\[\]\"'`.,:;])"
)


@dataclass(frozen=True, slots=True)
class SitemapEntry:
    url: str  # absolute, in the file's own spelling
    lastmod: str = ""
    is_sitemap: bool = False


def is_xml_sitemap(text: str) -> bool:
    return bool(_XML.search(text)) or _is_feed(text)


def _is_feed(text: str) -> bool:
    return bool(_FEED.search(text[:4096])) and not is_html(text)


def read_sitemap(text: str, base: str) -> Iterator[SitemapEntry]:
    """Yield the entries of an XML sitemap, an index, a feed, a plain list or flattened XML."""
    if is_xml_sitemap(text):
        text = _HIDDEN.sub(lambda match: html.escape(match[1] or ""), text)
        found = _feed_entries(text) if _is_feed(text) else _xml_entries(text)
    elif is_html(text):
        return  # many sites answer every address with a page
    else:
        # XML that was flattened to text may have nothing between one value and the next.
        pattern = _GLUED_ENTRY if _GLUED.search(text) else _SPACED_ENTRY
        found = (SitemapEntry(match[1], match[2] or "") for match in pattern.finditer(text))
    for entry in found:
        if url := absolute(entry.url, base):
            is_sitemap = entry.is_sitemap or bool(_SITEMAP_NAME.search(url.split("/", 3)[-1]))
            yield SitemapEntry(url, entry.lastmod[:MAX_LASTMOD_CHARS], is_sitemap)


def _xml_entries(text: str) -> Iterator[SitemapEntry]:
    values: dict[str, str] = {}
    in_index = False
    for tag in _TAG.finditer(text):
        name = tag[1].lower()
        starts_entry = name in ("url", "sitemap")
        if starts_entry or (name == "loc" and name in values):
            yield SitemapEntry(values.get("loc", ""), values.get("lastmod", ""), in_index)
            values = {}
        if starts_entry:
            in_index = name == "sitemap"
        else:
            values[name] = _unescape(tag[2])
    yield SitemapEntry(values.get("loc", ""), values.get("lastmod", ""), in_index)
    for link in _TRANSLATION.finditer(text):
        if "hreflang" in (attributes := _attributes(link[1])):
            yield SitemapEntry(attributes.get("href", ""))


def _feed_entries(text: str) -> Iterator[SitemapEntry]:
    """RSS's `pubDate` does not follow edits, so only Atom's `updated` is taken as a lastmod."""
    values: dict[str, str] = {}
    in_source = False  # which describes the feed that an entry was copied from
    for tag in _FEED_TAG.finditer(text):
        name, attributes, value = tag[1].lower(), _attributes(tag[2] or ""), _unescape(tag[3])
        if name in ("item", "entry"):
            values, in_source = {}, False
        elif name in ("/item", "/entry"):
            guid = values.get("guid", "")
            url = values.get("link") or (guid if guid.startswith("http") else "")
            yield SitemapEntry(url, values.get("updated", ""))
        elif name in ("source", "/source"):
            in_source = name == "source" and not tag[0].partition(">")[0].endswith("/")
        elif not in_source and attributes.get("rel", "alternate") == "alternate":
            values.setdefault(name, attributes.get("href", value))


def _attributes(text: str) -> dict[str, str]:
    return {name.lower(): _unescape(one or other) for name, one, other in _ATTRIBUTE.findall(text)}


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).strip()


def read_llms_txt(text: str, base: str) -> Iterator[SitemapEntry]:
    """Yield the pages that an llms.txt links to. A link to `x.md` stands for the page `x`."""
    if is_html(text):
        return
    for link in _LINK.finditer(text):
        if url := absolute((link[1] or link[2]).partition("#")[0], base):
            yield SitemapEntry(page_of_twin(url))


def absolute(link: str, base: str) -> str | None:
    """Resolve a link in a site's file, which may lack its origin or only its scheme."""
    if not link:
        return None
    if link.startswith(("https://", "http://")):
        return link
    if link.removeprefix("www.").startswith(urlsplit(base).netloc.removeprefix("www.") + "/"):
        link = f"//{link}"
    try:
        return ada_url.join_url(base, link)
    except ValueError:
        return None
