"""Collecting the addresses that a site lists in its sitemaps and llms.txt."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic
from urllib.parse import urlsplit

from shared.discover import sitemaps
from shared.discover.frontier_entry import Listing
from shared.errors import SitekbError
from shared.fetch.fetchers import Fetchers
from shared.fetch.http.client import HttpError, RequestOptions
from shared.fetch.site_files import MAX_FILE_BYTES, file_text, unblocked_text
from shared.records.memory import count_of
from shared.site.scope import Scope
from shared.site.seeds import seed_folder
from shared.urls import as_sent, identity, origin, spelling_of

MAX_FILES = 1000
MAX_LISTED = count_of(200_000, per_mb=100)
MAX_LISTED_CHARS = 200 * MAX_LISTED
MAX_OUT_OF_SCOPE = 20_000  # the rest of a large host must not crowd out the site's own pages
MAX_SECONDS = 240
OTHER_NAMES = ("sitemap_index.xml", "sitemap-index.xml", "sitemap.xml.gz", "sitemap.txt")

_WHOLE_FILE = RequestOptions(max_bytes=MAX_FILE_BYTES)
_FILE_PATH = re.compile(r"sitemap|\.(xml|txt|gz)$", re.IGNORECASE)


@dataclass(frozen=True)
class _File:
    url: str
    is_guess: bool = False  # nothing says that it exists
    fallback_for: str = ""  # it is tried only if that other file listed nothing


class _Missing(HttpError):
    """The file is not there to be read, which is no problem if its name was a guess."""


class SitemapWalk:
    """After `collect`, `listed` holds what the files say of each address."""

    def __init__(self, fetchers: Fetchers) -> None:
        self.listed: dict[str, Listing] = {}
        self.problems: list[str] = []
        self.has_failed = False  # a file that may exist was not read
        self._fetchers = fetchers
        self._queue: deque[_File] = deque()
        self._queued: set[str] = set()
        self._not_empty: set[str] = set()  # the files that listed something
        self._out_of_scope = 0
        self._chars = 0
        self._files_read = 0
        self._deadline = monotonic() + MAX_SECONDS

    def read_seed(self, url: str, scope: Scope) -> list[str]:
        """Read a seed that is itself a sitemap or a feed, and return the addresses that it adds."""
        before = len(self.listed)
        self._enqueue(_File(url))
        self._read_queue(scope)
        return list(self.listed)[before:]

    def collect(self, seeds: Sequence[str], scope: Scope, already_read: Sequence[str] = ()) -> None:
        """`already_read` names seeds whose files were read earlier in the run."""
        self._queued.update(filter(None, (identity(f.url) for f in self._files_of(already_read))))
        for file in self._files_of(seeds):
            self._enqueue(file)
        self._read_queue(scope)
        if self._is_full() or not all(file.is_guess for file in self._queue):
            self.has_failed = True
            self.problems.append(
                "The sitemaps are too many or too large to read in full "
                f"({len(self.listed):,} addresses taken), so other pages are found by links only."
            )

    def _read_queue(self, scope: Scope) -> None:
        while self._queue and self._files_read < MAX_FILES:
            if self._is_full() or monotonic() > self._deadline:
                break
            file = self._queue.popleft()
            self._files_read += 1
            try:
                if file.fallback_for not in self._not_empty:
                    self._read(file, scope)
            except (HttpError, SitekbError) as error:
                is_wrong_guess = file.is_guess and isinstance(error, _Missing)
                if not (is_wrong_guess or file.fallback_for):
                    self.problems.append(f"{file.url} was not read: {str(error).rstrip('.')}.")
                    self.has_failed |= not isinstance(error, _Missing)

    def _files_of(self, seeds: Sequence[str]) -> Iterator[_File]:
        for seed in seeds:
            for link in self._fetchers.robots.sitemaps(seed):
                if url := sitemaps.absolute(link, f"{origin(seed)}/"):
                    yield _File(url)
        folders = [origin(seed) + path for seed in seeds for path in (seed_folder(seed), "/")]
        for folder in folders:
            yield _File(f"{folder}sitemap.xml", is_guess=True)
            yield _File(f"{folder}llms.txt", is_guess=True)
        for folder in folders:
            for name in OTHER_NAMES:
                yield _File(folder + name, is_guess=True, fallback_for=f"{folder}sitemap.xml")

    def _enqueue(self, file: _File) -> None:
        url = identity(file.url)
        # Queue one file over the limit, so that `collect` sees that some were left unread.
        if url and url not in self._queued and len(self._queued) <= MAX_FILES:
            self._queued.add(url)
            self._queue.append(replace(file, url=as_sent(file.url)))

    def _read(self, file: _File, scope: Scope) -> None:
        served, text = self._download(file)
        in_sitemap = not file.url.endswith("/llms.txt")
        read = sitemaps.read_sitemap if in_sitemap else sitemaps.read_llms_txt
        for entry in read(text, served):
            self._not_empty.add(file.url)
            if entry.is_sitemap:
                self._enqueue(_File(entry.url))
            elif self._is_full():
                return
            else:
                self._add(entry, scope, in_sitemap)
        if not (file.is_guess or file.url in self._not_empty or sitemaps.is_xml_sitemap(text)):
            raise HttpError("it is not a sitemap")

    def _download(self, file: _File) -> tuple[str, str]:
        """Return the address that served a file, and its text."""
        if not self._fetchers.robots.allows(file.url):
            raise _Missing("robots.txt bans it")
        reply = self._fetchers.http.get(file.url, _WHOLE_FILE, partial(self._may_follow, file))
        if reply.location:
            raise _Missing(f"it redirects to {reply.location}, which may not be read")
        if reply.withholds_file:
            # Each try through Bright Data is paid for, so the rarer names get none.
            if self._fetchers.unblock is None or file.fallback_for:
                raise HttpError("the site blocks it")
            text = unblocked_text(self._fetchers.unblock, file.url)
            if text is None:
                raise _Missing("it does not exist")
            return file.url, text
        if reply.status == 429 or reply.status >= 500:
            raise HttpError(f"HTTP {reply.status}")
        if not reply.ok:
            raise _Missing(f"HTTP {reply.status}")
        if reply.is_cut:
            self.problems.append(
                f"Only the first {MAX_FILE_BYTES >> 20} MB of {file.url} were read."
            )
        return reply.url, self._fetchers.http.login.mask_text(
            file_text(reply.body)
        )  # once unzipped

    def _may_follow(self, file: _File, url: str) -> bool:
        # Many sites send every unknown address to their front page or a login.
        is_file = _FILE_PATH.search(urlsplit(url).path)
        return bool(is_file or not file.is_guess) and self._fetchers.robots.allows(url)

    def _add(self, entry: sitemaps.SitemapEntry, scope: Scope, in_sitemap: bool) -> None:
        drop_params = self._fetchers.site.drop_params
        url = identity(entry.url, drop_params)
        if url is None:
            return
        if url not in self.listed:
            if scope.page_refusal(url):
                if self._out_of_scope >= MAX_OUT_OF_SCOPE or not scope.is_near(url):
                    return
                self._out_of_scope += 1
            self._chars += len(url)
        spelling = "" if entry.url == url else spelling_of(entry.url, drop_params)
        first = self.listed.get(url) or Listing(spelling=spelling)
        # The greatest, so that the order of the files does not matter.
        lastmod = max(entry.lastmod, first.lastmod)
        self.listed[url] = Listing(lastmod, first.spelling, in_sitemap or first.in_sitemap)

    def _is_full(self) -> bool:
        return len(self.listed) >= MAX_LISTED or self._chars >= MAX_LISTED_CHARS
