"""What the extension of an address says about it."""

import re
from urllib.parse import urlsplit

from shared.codes import Code, Reason

_BINARY_KINDS = {
    "an image": "apng avif bmp eps gif heic ico jpeg jpg png psd svg svgz tif tiff webp",
    "an archive": "7z bz2 gz jar rar tar tbz2 tgz txz war whl xz zip zst",
    "a program": "apk appimage bin deb dll dmg exe iso msi pkg rpm wasm",
    "a PDF": "pdf",
    "a document file": "chm doc docx epub mobi odp ods odt ppt pptx rtf xls xlsx",
    "audio or video": "aac avi flac flv m4a m4v mkv mov mp3 mp4 mpeg mpg ogg ogv wav webm wmv",
    "a font": "eot otf ttf woff woff2",
}
_TEXT_KINDS = {
    "a style sheet or script": "css js mjs",
    "a feed": "atom rdf rss",
    "a data file": "asc csv ics inv json jsonl ndjson parquet sha256 sig sql toml tsv xml yaml yml",
    "a source file": "c cpp diff h ipynb java patch py sh",
    "a text file": "md mdx rst txt",
}
_KINDS = {
    extension: kind
    for kind, extensions in (_BINARY_KINDS | _TEXT_KINDS).items()
    for extension in extensions.split()
}
# Pages named after their subject: any wiki article or tag, and the libraries that end in ".js".
_SUBJECT = re.compile(
    r"/(wiki|tags?|tagged|topics?|category|packages?)/[^/]+$"
    r"|/(alpine|angular|backbone|chart|d3|ember|express|nest|next|node|nuxt|react|three|vue)\.js$"
)


def non_page_reason(url: str, *, is_vouched_for: bool = False) -> Reason | None:
    """Say what an address is if its extension shows that it is not a page.

    If a sitemap vouches for `/docs/package.json`, that may be a page about the file.
    """
    path = urlsplit(url).path.lower()
    _, dot, extension = path.rpartition("/")[2].rpartition(".")
    kind = _KINDS.get(extension) if dot else None
    if kind is None or (kind in _TEXT_KINDS and (is_vouched_for or _SUBJECT.search(path))):
        return None
    return Reason(Code.FILE_EXTENSION, f"{kind} (.{extension})")


def page_of_twin(url: str) -> str:
    """Return the page that `<page>.md` is a copy of. Any other address is returned as it is."""
    return re.sub(r"((?<=/)index(\.html)?)?\.mdx?$", "", url)
