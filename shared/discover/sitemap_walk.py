"""Collecting the addresses that a site lists in its sitemaps and llms.txt."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from time import monotonic
from urllib.parse import urlsplit

from shared.discover.sitemaps import (
    SitemapEntry,
    absolute,
    is_xml_sitemap,
    read_llms_txt,
    read_sitemap,
)
from shared.errors import SitekbError
from shared.fetch.http.client import HttpClient, HttpError, RequestOptions
from shared.fetch.robots import Robots
from shared.fetch.site_files import MAX_FILE_BYTES, Unblock, file_text, unblocked_text
from shared.site.scope import Scope
from shared.site.seeds import seed_folder
from shared.site.settings import Site
from shared.urls import identity, origin

MAX_FILES = 1000
MAX_LISTED = 200_000
MAX_LISTED_CHARS = 40_000_000
MAX_OUT_OF_SCOPE = 20_000  # the rest of a large host must not crowd out the site's own pages
MAX_SECONDS = 240
OTHER_NAMES = ("sitemap_index.xml", "sitemap-index.xml", "sitemap.xml.gz", "sitemap.txt")

_WHOLE_FILE = RequestOptions(max_bytes=MAX_FILE_BYTES)
_FILE_PATH = re.compile(r"sitemap|\.(xml|txt|gz)$", re.IGNORECASE)


@dataclass(frozen=True)
class _File:
    url: str
    is_guess: bool = False  # nothing says that it exists
    stands_in_for: str = ""  # a rarer name, tried only if this file listed nothing


class SitemapWalk:
    """After `collect`, `listed` maps addresses to their lastmod, or to ""."""

    def __init__(
        self, site: Site, web: HttpClient, robots: Robots, unblock: Unblock | None
    ) -> None:
        self.listed: dict[str, str] = {}
        self.problems: list[str] = []
        self._site = site
        self._web = web
        self._robots = robots
        self._unblock = unblock
        self._queue: deque[_File] = deque()
        self._queued: set[str] = set()
        self._fruitful: set[str] = set()
        self._out_of_scope = 0
        self._chars = 0

    def pass_over(self, seeds: Sequence[str]) -> None:
        """Leave out the files that were read for these seeds earlier in the run."""
        self._queued.update(filter(None, (identity(f.url) for f in self._first_files(seeds))))

    def collect(self, seeds: Sequence[str], scope: Scope) -> None:
        deadline = monotonic() + MAX_SECONDS
        for file in self._first_files(seeds):
            self._enqueue(file)
        for _ in range(MAX_FILES):
            if not self._queue or self._is_full() or monotonic() > deadline:
                break
            file = self._queue.popleft()
            try:
                if file.stands_in_for not in self._fruitful:
                    self._read(file, scope)
            except (HttpError, SitekbError) as error:
                if not file.stands_in_for:
                    self.problems.append(f"{file.url} was not read: {str(error).rstrip('.')}.")
        if self._is_full() or not all(file.is_guess for file in self._queue):
            self.problems.append(
                "The sitemaps are too many or too large to read in full "
                f"({len(self.listed):,} addresses taken), so other pages are found by links only."
            )

    def _first_files(self, seeds: Sequence[str]) -> Iterator[_File]:
        for seed in seeds:
            for link in self._robots.sitemaps(seed):
                if url := absolute(link, f"{origin(seed)}/"):
                    yield _File(url)
        folders = [origin(seed) + path for seed in seeds for path in (seed_folder(seed), "/")]
        for folder in folders:
            yield _File(f"{folder}sitemap.xml", is_guess=True)
            yield _File(f"{folder}llms.txt", is_guess=True)
        for folder in folders:
            for name in OTHER_NAMES:
                yield _File(folder + name, is_guess=True, stands_in_for=f"{folder}sitemap.xml")

    def _enqueue(self, file: _File) -> None:
        url = identity(file.url)
        # One more than can be read is enough to show that some were left.
        if url and url not in self._queued and len(self._queued) <= MAX_FILES:
            self._queued.add(url)
            self._queue.append(_File(url, file.is_guess, file.stands_in_for))

    def _read(self, file: _File, scope: Scope) -> None:
        served, text = self._download(file)
        read = read_llms_txt if file.url.endswith("/llms.txt") else read_sitemap
        for entry in read(text, served):
            self._fruitful.add(file.url)
            if entry.is_sitemap:
                self._enqueue(_File(entry.url))
            elif self._is_full():
                return
            else:
                self._add(entry, scope)
        if not (file.is_guess or file.url in self._fruitful or is_xml_sitemap(text)):
            raise HttpError("it is not a sitemap")

    def _download(self, file: _File) -> tuple[str, str]:
        """Return the address that served a file and its text, which is empty for a wrong guess."""
        if not self._robots.allows(file.url):
            return self._missing(file, "robots.txt bans it")
        reply = self._web.get(file.url, _WHOLE_FILE, partial(self._may_follow, file))
        if reply.location:
            return self._missing(file, f"it redirects to {reply.location}, which may not be read")
        if reply.withholds_file:
            # Each try through Bright Data is paid for, so the rarer names get none.
            if self._unblock is None or file.stands_in_for:
                raise HttpError("the site blocks it")
            text = unblocked_text(self._unblock, file.url)
            return self._missing(file, "it does not exist") if text is None else (file.url, text)
        if reply.status == 429 or reply.status >= 500:
            raise HttpError(f"HTTP {reply.status}")
        if not reply.ok:
            return self._missing(file, f"HTTP {reply.status}")
        if reply.is_cut:
            self.problems.append(
                f"Only the first {MAX_FILE_BYTES >> 20} MB of {file.url} were read."
            )
        return reply.url, file_text(reply.body)

    def _may_follow(self, file: _File, url: str) -> bool:
        # Many sites send every unknown address to their front page or a login.
        is_file = _FILE_PATH.search(urlsplit(url).path)
        return bool(is_file or not file.is_guess) and self._robots.allows(url)

    @staticmethod
    def _missing(file: _File, cause: str) -> tuple[str, str]:
        if not file.is_guess:
            raise HttpError(cause)
        return file.url, ""

    def _add(self, entry: SitemapEntry, scope: Scope) -> None:
        url = identity(entry.url, self._site.drop_params)
        if url is None:
            return
        if url not in self.listed:
            if scope.refusal(url):
                if self._out_of_scope >= MAX_OUT_OF_SCOPE or not scope.is_near(url):
                    return
                self._out_of_scope += 1
            self._chars += len(url)
        # The greatest, so that the order of the files does not matter.
        self.listed[url] = max(entry.lastmod, self.listed.get(url, ""))

    def _is_full(self) -> bool:
        return len(self.listed) >= MAX_LISTED or self._chars >= MAX_LISTED_CHARS
