"""Reading sitemaps and llms.txt as real sites write them.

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
    return bool(_XML.search(text))


def read_sitemap(text: str, base: str) -> Iterator[SitemapEntry]:
    """Yield the entries of an XML sitemap, an index, a list of addresses or flattened XML."""
    if is_xml_sitemap(text):
        found = _xml_entries(text)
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
    text = _HIDDEN.sub(lambda match: html.escape(match[1] or ""), text)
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
            values[name] = _ENTITY.sub(lambda entity: html.unescape(entity[0]), tag[2]).strip()
    yield SitemapEntry(values.get("loc", ""), values.get("lastmod", ""), in_index)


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
