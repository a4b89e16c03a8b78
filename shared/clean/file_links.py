"""A page's links to files, and the text of each, which becomes the file's title."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from turbohtml import Document, Element

from shared import lazy_re
from shared.clean.links import Resolver
from shared.clean.markdown import LINK, visible
from shared.clean.model import FileLinks
from shared.clean.text import printable
from shared.site.extensions import non_page_reason
from shared.site.file_types import BINARY_TYPES, MEDIA_TYPES, NAMES, type_by_extension

MAX_LINK_TEXT_CHARS = 200

_TYPE = "|".join(MEDIA_TYPES)
_SIZE = r"\d[\d.,]* ?[kmg]i?[bo]"
_SAYS_FILE = lazy_re.compile(
    rf"(?i)[(\[] ?({'|'.join(BINARY_TYPES)})\b|\.({'|'.join(BINARY_TYPES)})$"
)
# As in `/download/17`, `/getfile.php?id=17` and `/view?file=prices.pdf`.
_SERVES_FILE = lazy_re.compile(
    r"(?i)/(download|attachments?|getfile)(\.\w+)?(/\d+/?$|\?\w*id=)"
    rf"|\.({'|'.join(BINARY_TYPES)})(/[\w-]+(\?.*)?)?$"
)
_ABOUT_THE_FILE = lazy_re.compile(
    rf"(?i)[(\[][^()\[\]]*\b({_TYPE}|{_SIZE}|opens in)\b[^()\[\]]*[)\]]|[,–|-]? \b{_SIZE}$"
    r"|^(click here (to|for) )?download\b(:| the\b| our\b)?"
    r"|^click here (to (view|read|open|see)|for)( the\b| our\b)?"
    r"|\b(picture_as_pdf|file_download|cloud_download|get_app|open_in_new|attach_file)\b"  # icons
)
_SAYS_NOTHING = lazy_re.compile(
    rf"(?i)(\W|\b({_TYPE}|word|excel|click|here|this|the|an?|as|in|link|file|document|version"
    r"|format|download|view|open|read|more|now|get|it|save|print|to|for|learn|see|full|details"
    r"|information|info|icon|page|attachment|free|herunterladen|hier|mehr|erfahren|ici"
    r"|télécharger|descargar|aquí|ダウンロード|こちら|下载)\b)*+|https?://\S+"
)


def in_html(
    document: Document, html: str, resolver: Resolver, found: Iterable[str], types: tuple[str, ...]
) -> FileLinks:
    """`found` are the page's addresses, which spare most pages a second look at their links."""
    may_have_one = bool(types) and (
        any(_is_file_address(url, types) for url in found)
        or "(PDF" in html
        or document.select_one("a[download]")
        or document.select_one("a[type]")
    )
    return _chosen(_anchors(document, resolver, types), types) if may_have_one else ()


def in_markdown(body: str, found: Iterable[str], types: tuple[str, ...]) -> FileLinks:
    files = (url for url in found if types and _is_file_address(url, types))
    return _chosen(((url, text_of_link(body, url)) for url in files), types)


def text_of_link(markdown: str, url: str) -> str:
    """Return what the first link to an address says, if that could be a title."""
    for end in (")", "#"):
        if (at := markdown.find(f"]({url}{end}")) >= 0:
            start = markdown.rfind("[", max(0, at - 2 * MAX_LINK_TEXT_CHARS), at)
            link = LINK.match(markdown, start) if start >= 0 else None
            return as_title(visible(link["label"])) if link else ""
    return ""


def as_title(text: str) -> str:
    """Make "Price list" of "Download the price list (PDF, 2 MB)", and nothing of "here"."""
    text = " ".join(printable(text[: 4 * MAX_LINK_TEXT_CHARS]).split())
    title = " ".join(_ABOUT_THE_FILE.sub(" ", text).split())[:MAX_LINK_TEXT_CHARS].strip(" :,|")
    if _SAYS_NOTHING.fullmatch(title):
        return ""
    return title if text.startswith(title) else title[0].upper() + title[1:]


def _anchors(
    document: Document, resolver: Resolver, types: tuple[str, ...]
) -> Iterator[tuple[str, str]]:
    """Yield the address and text of each link that looks like a file's, or says that it is one."""
    for element in document.select("a[href]:not([rel~=nofollow i]), iframe[src]"):
        for url in resolver.followable([element.attr("href") or element.attr("src") or ""]):
            is_called_one = (
                element.attr("download") is not None
                or NAMES.get((element.attr("type") or "").lower()) in types
                or bool(_SAYS_FILE.search(element.text.strip()[-80:]))
            )
            if is_called_one or _is_file_address(url, types):
                yield url, _text_of(element)


def _text_of(element: Element) -> str:
    image = element.select_one("img[alt]")
    icon = element.select_one('[aria-hidden="true"], svg')  # its text is a glyph's name
    text = element.text.replace(icon.text, "", 1) if icon else element.text
    texts = (text, element.attr("aria-label"), element.attr("title"))
    return next(
        filter(None, (as_title(t or "") for t in (*texts, image and image.attr("alt")))), ""
    )


def _chosen(links: Iterable[tuple[str, str]], types: tuple[str, ...]) -> FileLinks:
    texts: dict[str, str] = {}
    for url, text in links:
        if type_by_extension(url) in types or not _is_something_else(url):
            texts[url] = texts.get(url) or text
    return tuple(texts.items())


def _is_something_else(url: str) -> bool:
    return bool(non_page_reason(url)) or url.endswith((".html", ".htm"))


@lru_cache(maxsize=20_000)  # a site's menu is on every page
def _is_file_address(url: str, types: tuple[str, ...]) -> bool:
    return type_by_extension(url) in types or bool(_SERVES_FILE.search(url))
