"""Which addresses belong to a site."""

import re
from collections.abc import Collection, Sequence
from urllib.parse import unquote, urlsplit

from shared.codes import Code, Reason
from shared.site.action_addresses import acts_on
from shared.site.file_types import type_by_extension
from shared.site.patterns import Patterns, examples
from shared.site.seeds import Place, seed_folder
from shared.site.settings import Site
from shared.urls import identity, origin

HOME_SECTION = "home"
_DATE_FOLDERS = re.compile(r"(?:(?:19|20)\d\d/(?:\d\d?/){0,2})+")


class Scope:
    """A site's hosts, paths and patterns. Without seeds, only the patterns apply."""

    def __init__(
        self, site: Site, seeds: Sequence[str] | None = None, forgotten: Collection[str] = ()
    ) -> None:
        self._forgotten = forgotten  # addresses, and the fingerprints of their texts
        self._site = site
        self._seeds = tuple(site.seeds if seeds is None else seeds)
        self._roots = [(Place.of(seed), seed_folder(seed)) for seed in self._seeds]
        self._include = Patterns(site.include)
        self._exclude = Patterns(site.exclude)

    def refusal(self, url: str, *, is_file: bool = False) -> Reason | None:
        """Say why an address is out of scope, or return None if it is in."""
        if is_file or type_by_extension(url) in self._site.files:
            return self.file_refusal(url)
        return self.page_refusal(url)

    def file_refusal(self, url: str) -> Reason | None:
        """A file may be at any path, and `include` need not name it."""
        if url in self._forgotten:
            return Reason(Code.FORGOTTEN)
        if pattern := self._exclude.match(url):
            return Reason(Code.EXCLUDED, pattern)
        if not (self.is_near(url) or self.is_on_file_host(url)):
            return Reason(Code.FILE_HOST, Place.of(url).host)
        return Reason(Code.ACTION) if acts_on(self._site, url) else None

    def is_on_file_host(self, url: str) -> bool:
        return Place.of(url).host in self._site.file_hosts

    def page_refusal(self, url: str) -> Reason | None:
        if url in self._forgotten:
            return Reason(Code.FORGOTTEN)
        place = Place.of(url)
        if self._roots:
            folders = self._folders(place)
            if not folders:
                return Reason(Code.OTHER_HOST, place.host)
            if self._site.scope == "path" and not any(map(place.is_in, folders)):
                return Reason(Code.OTHER_PATH, folders[0])
        if pattern := self._exclude.match(url):
            return Reason(Code.EXCLUDED, pattern)
        if self._site.include and not (self._include.match(url) or self._is_seed(place)):
            return Reason(Code.NOT_INCLUDED)
        return Reason(Code.ACTION) if acts_on(self._site, url) else None

    def refuses_text(self, fingerprint: str) -> bool:
        """Is this the text of a forgotten page, under whatever address?"""
        return fingerprint in self._forgotten

    def is_near(self, url: str) -> bool:
        """Is the address on one of the site's hosts, whatever its path?"""
        return not self._roots or bool(self._folders(Place.of(url)))

    def section(self, url: str) -> str:
        """Name the first folder below the outermost seed, or below the root if none is above.

        The folders of a date are passed over.
        """
        place = Place.of(url)
        above = min(filter(place.is_in, self._folders(place)), key=len, default="/")
        path = place.path[len(above) :].lstrip("/")
        if dated := _DATE_FOLDERS.match(path):
            path = path[dated.end() :].rstrip("/")  # a post's own name is no section
        folder, slash, _ = path.partition("/")
        return (slash and unquote(folder).strip()) or HOME_SECTION

    def overlaps(self, other: "Scope") -> bool:
        """Would one site take the folder where the other starts, or a page that it includes?"""
        if self._takes_a_start_of(other) or other._takes_a_start_of(self):
            return True
        included = (*self._included(), *other._included()) if self._roots and other._roots else ()
        return any(not (self.page_refusal(url) or other.page_refusal(url)) for url in included)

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
