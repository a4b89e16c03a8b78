"""Which addresses belong to a site, and which are not pages at all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from shared.discovery.patterns import Patterns, examples
from shared.settings import Site
from shared.urls import identity, origin

HOME_SECTION = "home"
OUTSIDE_PATH = "outside the site's path"

_PAGE_FILE = re.compile(r"\.([sx]?html?|php\d?|aspx?|jspx?|cfm|cgi)$", re.IGNORECASE)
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


def non_page_reason(url: str) -> str | None:
    """Say what an address is if its extension shows that it is not a page."""
    path = urlsplit(url).path.lower()
    _, dot, extension = path.rpartition("/")[2].rpartition(".")
    kind = _KINDS.get(extension) if dot else None
    if kind is None or (kind in _TEXT_KINDS and _SUBJECT.search(path)):
        return None
    return f"{kind} (.{extension}), not a page"


def page_of_twin(url: str) -> str:
    """Return the page that `<page>.md` is a copy of. Any other address is returned as it is."""
    return re.sub(r"((?<=/)index(\.html)?)?\.mdx?$", "", url)


@dataclass(frozen=True, slots=True)
class Place:
    """An address without what does not matter to scope: its scheme and a leading `www.`."""

    host: str  # with its port, unless that is the default
    path: str
    query: str

    @classmethod
    def of(cls, url: str) -> "Place":
        parts = urlsplit(url)
        return cls(parts.netloc.removeprefix("www."), parts.path, parts.query)

    def is_in(self, folder: str) -> bool:
        return f"{self.path}/".startswith(folder)


def seed_folder(seed: str) -> str:
    """Return the folder that a seed stands for, with a slash at both ends."""
    path = urlsplit(seed).path
    if _PAGE_FILE.search(path) or non_page_reason(seed):
        path = path.rpartition("/")[0]
    return path.rstrip("/") + "/"


class Scope:
    """A site's hosts, paths and patterns. Without seeds, only the patterns apply."""

    def __init__(self, site: Site, seeds: Sequence[str] | None = None) -> None:
        self._site = site
        self._seeds = tuple(site.seeds if seeds is None else seeds)
        self._roots = [(Place.of(seed), seed_folder(seed)) for seed in self._seeds]
        self._include = Patterns(site.include)
        self._exclude = Patterns(site.exclude)

    def refusal(self, url: str) -> str | None:
        """Say why an address is out of scope, or return None if it is in."""
        place = Place.of(url)
        if self._roots:
            folders = self._folders(place)
            if not folders:
                return f"outside the site's hosts ({place.host})"
            if self._site.scope == "path" and not any(map(place.is_in, folders)):
                return f"{OUTSIDE_PATH} ({folders[0]})"
        if pattern := self._exclude.match(url):
            return f"excluded by the pattern '{pattern}'"
        if self._site.include and not (self._include.match(url) or self._is_seed(place)):
            return "not included by any pattern"
        return None

    def is_near(self, url: str) -> bool:
        """Is the address on one of the site's hosts, whatever its path?"""
        return not self._roots or bool(self._folders(Place.of(url)))

    def section(self, url: str) -> str:
        """Name the first folder below the outermost seed, or below the root if none is above."""
        place = Place.of(url)
        above = min(filter(place.is_in, self._folders(place)), key=len, default="/")
        folder, slash, _ = place.path[len(above) :].lstrip("/").partition("/")
        return (slash and unquote(folder).strip()) or HOME_SECTION

    def overlaps(self, other: "Scope") -> bool:
        """Would one site take the folder where the other starts, or a page that it includes?"""
        if self._takes_a_start_of(other) or other._takes_a_start_of(self):
            return True
        included = (*self._included(), *other._included()) if self._roots and other._roots else ()
        return any(not (self.refusal(url) or other.refusal(url)) for url in included)

    def _included(self) -> list[str]:
        """Return addresses that the include patterns spell out."""
        texts = [text for pattern in self._site.include for text in examples(pattern)]
        rooted = [f"{origin(seed)}/{text.lstrip('/')}" for seed in self._seeds for text in texts]
        return list(filter(None, map(identity, texts + rooted)))

    def _takes_a_start_of(self, other: "Scope") -> bool:
        starts = (urlsplit(s)._replace(path=seed_folder(s)).geturl() for s in other._seeds)
        return bool(self._roots) and any(self.refusal(start) is None for start in starts)

    def _folders(self, place: Place) -> list[str]:
        """Return the folders of the seeds whose host covers this place."""
        subdomains = self._site.scope == "subdomains"
        return [
            folder
            for seed, folder in self._roots
            if place.host == seed.host or (subdomains and place.host.endswith(f".{seed.host}"))
        ]

    def _is_seed(self, place: Place) -> bool:
        return any(
            (place.host, place.path.rstrip("/"), place.query)
            == (seed.host, seed.path.rstrip("/"), seed.query)
            for seed, _ in self._roots
        )
