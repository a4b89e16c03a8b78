"""What a run learns before it fetches a page: the rules, where the seeds lead, what is listed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from posixpath import commonpath
from urllib.parse import urlsplit

from shared.clean.extract import extract
from shared.clean.model import Draft
from shared.discover.adoption import Adoption
from shared.discover.frontier_entry import Listing
from shared.discover.sitemap_walk import SitemapWalk
from shared.fetch.direct import PAGE
from shared.fetch.fetchers import Fetchers
from shared.fetch.http.client import MAX_REDIRECTS, DeadEnd, HttpError, RequestOptions
from shared.fetch.http.reply import Reply
from shared.fetch.robots import RobotsUnreachable
from shared.records.record import Record
from shared.site.scope import Scope
from shared.site.seeds import changes_host, seed_folder
from shared.urls import as_sent, identity, origin

_HEAD, _GET = RequestOptions(method="HEAD"), replace(PAGE, keep_reply=True)
_LIST_NAME = re.compile(r"(\.(xml|rss|atom|rdf)|(sitemap[^/]*|/llms)\.txt)(\.gz)?$", re.IGNORECASE)
_LIST_TYPE = re.compile(r"(text|application)/((rss|atom|rdf)\+)?xml")


@dataclass(frozen=True)
class Survey:
    seeds: tuple[str, ...]  # as given, where they lead now, and where they may still lead
    listed: dict[str, Listing]
    problems: tuple[str, ...]
    sitemap_failed: bool = False  # so `listed` may lack addresses


@dataclass(frozen=True)
class _ProbedSeed:
    seed: str
    adopted: Sequence[str] = ()  # the targets of its redirects that become seeds too
    problem: str = ""
    is_blocked: bool = False
    is_page: bool = False  # it was read, and ends in real content
    list_url: str = ""  # set if it is a sitemap or a feed

    def on_last_origin(self) -> list[str]:
        """Where to look for sitemaps: an origin that was left would only redirect again."""
        urls = [self.seed, *self.adopted]
        return [url for url in urls if origin(url) == origin(urls[-1])]


def survey(fetchers: Fetchers, adoption: Adoption | None = None) -> Survey:
    """Raises RobotsUnreachable if the rules of a seed's host cannot be read."""
    site, walk, adoption = fetchers.site, SitemapWalk(fetchers), adoption or Adoption()
    probed = [_follow(fetchers, adoption, seed, _HEAD, _GET) for seed in site.seeds]
    if set(adoption.known).difference(_seeds_of(probed), site.seeds):
        # Only a page's text shows whether a redirect has ended, or the site has a bad night.
        probed = [_follow(fetchers, adoption, seed, _GET) for seed in site.seeds]
    seeds = _seeds_of(probed)
    for each in probed:
        if each.list_url:
            listed = walk.read_seed(each.list_url, Scope(site, seeds))
            seeds += _folder_around(each.list_url, listed)
    answered = {each.seed: each.is_page for each in probed}
    seeds += [
        url
        for url in adoption.known
        if url not in (*seeds, *site.seeds)
        if not adoption.has_ended(url, answered) or _has_moved_too(fetchers, url, seeds)
    ]
    sitemap_seeds = [url for each in probed for url in each.on_last_origin()]
    if any(each.is_blocked for each in probed):
        sitemap_seeds += adoption.known  # only a fetched record has shown where such a seed leads
    walk.collect(sitemap_seeds, Scope(site, seeds))
    problems = [*(each.problem for each in probed if each.problem), *adoption.notes, *walk.problems]
    return Survey(tuple(dict.fromkeys(seeds)), walk.listed, tuple(problems), walk.has_failed)


def _seeds_of(probed: list[_ProbedSeed]) -> list[str]:
    return [each.seed for each in probed] + [url for each in probed for url in each.adopted]


def _folder_around(list_url: str, listed: list[str]) -> list[str]:
    """`/blog/feed/` lists pages beside it, so the nearest folder that holds them becomes a seed."""
    paths = [urlsplit(url).path for url in listed if not changes_host(list_url, url)]
    folder = commonpath([seed_folder(list_url), *paths]).rstrip("/") + "/"
    return [] if folder == seed_folder(list_url) else [origin(list_url) + folder]


def _has_moved_too(fetchers: Fetchers, url: str, seeds: list[str]) -> bool:
    """A former seed that redirects to a present one stays, so that its pages are seen to move."""
    if all(changes_host(seed, url) for seed in seeds):
        return False
    try:
        return bool(set(_follow(fetchers, Adoption(), url, _HEAD, _GET).adopted) & set(seeds))
    except RobotsUnreachable:
        return False


def _follow(
    fetchers: Fetchers, adoption: Adoption, given: str, *probes: RequestOptions
) -> _ProbedSeed:
    address = as_sent(given, fetchers.site.drop_params)
    seed = identity(address) or given
    if fetchers.robots.allows(address):
        for probe in probes:
            try:
                if probed := _probe(fetchers, adoption, seed, address, probe):
                    return probed
            except DeadEnd as error:
                return _ProbedSeed(seed, problem=f"{seed} was not followed: {error}.")
            except HttpError:
                continue  # some servers hang up on HEAD; the page's own fetch reports the rest
    return _ProbedSeed(seed)


def _probe(
    fetchers: Fetchers, adoption: Adoption, seed: str, address: str, probe: RequestOptions
) -> _ProbedSeed | None:
    """Follow a seed's redirects, or return None if the server refuses this kind of request."""
    moved: list[str] = []  # reached by permanent redirects alone
    temporary: list[str] = []  # reached after a temporary one: adopted only if a page answers there
    for reply, draft in _hops(fetchers, address, probe):
        is_page = bool(draft and not draft.doubtful)
        if not (target := reply.location):
            break
        permanent = reply.is_permanent and not temporary
        if not adoption.accepts(seed, moved[-1] if moved else seed, target, permanent=permanent):
            return _ProbedSeed(seed, moved)
        (moved if permanent else temporary).append(target)
        sent = reply.location_spelling or target
        if Scope(fetchers.site, [target]).refusal(target) or fetchers.ban(sent):
            return _ProbedSeed(seed, moved)
    if probe.method == "HEAD" and reply.status >= 400:
        return None
    is_list = _LIST_TYPE.fullmatch(reply.media_type) and reply.ok
    return _ProbedSeed(
        seed,
        moved + temporary if reply.ok else moved,
        is_blocked=reply.withholds_file,
        is_page=is_page,
        list_url=reply.url if is_list or _LIST_NAME.search(urlsplit(reply.url).path) else "",
    )


def _hops(
    fetchers: Fetchers, address: str, probe: RequestOptions
) -> Iterator[tuple[Reply, Draft | None]]:
    """Yield each reply, with its page if it has one. A meta refresh counts as a 301."""
    for _ in range(MAX_REDIRECTS):
        for reply in fetchers.http.hops(address, probe):
            if reply.location:
                yield reply, None
        record = Record(requested=address, served=reply.url, html=reply.text)
        page = extract(record, fetchers.site, crawling=False) if reply.ok and reply.body else None
        draft = page if isinstance(page, Draft) else None
        if not (draft and (target := identity(draft.redirect, fetchers.site.drop_params))):
            yield reply, draft
            return
        yield replace(reply, status=301, location=target), None
        address = as_sent(draft.redirect, fetchers.site.drop_params)
    raise DeadEnd("it redirects in a loop")
