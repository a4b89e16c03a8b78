"""Making one wave of a chain of pages, since a wave costs several times as much as a page.

A few pages at a time are read for their links, which join the same wave. The HTTP client keeps each
reply, so the fetcher lands it without asking the site again.
"""

from dataclasses import replace
from time import monotonic

from shared.corpus.receipt import Link
from shared.discover.frontier import Frontier
from shared.fetch.base import PutOff
from shared.fetch.direct import PAGE
from shared.fetch.http.client import HttpError
from shared.fetch.registry import FetcherKind
from shared.records.record import Record
from shared.run.fetch import fetchers_for
from shared.run.run_files import normalizer_for
from shared.run.state import Context

_AFTER_WAVES = 8  # most sites are done by then
_NARROW = 3  # more pages than this are better fetched side by side
_MAX_PAGES = 100
_MAX_PAGE_BYTES = 2**20
_MAX_SECONDS = 30
_KEPT = replace(PAGE, keep_reply=True)


def submit_wave(
    context: Context, frontier: Frontier, kind: FetcherKind, urls: list[str]
) -> list[str]:
    """Submit a wave, with the pages that it leads to if it is narrow, and return all of them."""
    frontier.submit(urls)
    is_plain = kind is frontier.fetcher and not (kind.is_paid or kind.renders)
    if not is_plain or frontier.state.is_partial or context.run.wave < _AFTER_WAVES:
        return urls
    http, scope = fetchers_for(context, frontier.state.robots).http, context.run.scope
    normalizer = normalizer_for(context, None)

    def links_of(url: str) -> dict[str, Link] | None:
        """Return None for all but a new, ordinary page. The rest is left to the fetcher."""
        entry = frontier.entries[url]
        if entry.fetched_at or entry.retried:
            return None
        try:
            with http.in_wave(context.out_of_time):
                reply = next(http.hops(url, _KEPT, entry.spelling))
        except (HttpError, PutOff):
            return None
        is_page = reply.ok and reply.media_type == "text/html" and len(reply.body) < _MAX_PAGE_BYTES
        if not is_page or "X-Robots-Tag" in reply.headers:
            return None
        record = Record(
            requested=url, served=url, has_final_url=True, html=reply.text, charset=reply.charset
        )
        links = normalizer.links_of(record, frontier.depth(url))
        return {each: link for each, link in links.items() if scope.is_near(each)}

    wave, deadline = list(urls), monotonic() + _MAX_SECONDS
    while 0 < len(urls) <= _NARROW and len(wave) < _MAX_PAGES:
        for url in urls:
            if monotonic() > deadline or context.out_of_time() or (links := links_of(url)) is None:
                return wave
            frontier.follow(links)
        frontier.review()
        next_kind, urls = frontier.next_wave()
        if next_kind is not kind:
            break
        frontier.submit(urls)
        wave += urls
    return wave
