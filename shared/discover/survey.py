"""What a run learns before it fetches a page: the rules, where the seeds lead, what is listed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from time import sleep

from shared.discover.sitemap_walk import SitemapWalk
from shared.errors import SitekbError
from shared.fetch.direct import PAGE
from shared.fetch.http.client import BadRedirect, DeadEnd, HttpClient, HttpError, RequestOptions
from shared.fetch.robots import Robots, RobotsUnreachable
from shared.fetch.site_files import Unblock, file_text, unblocked_text, unwrap
from shared.site.scope import Scope
from shared.site.seeds import may_adopt, not_adopted
from shared.site.settings import Site
from shared.urls import identity, origin

__all__ = ["Survey", "Unblock", "robots_reader", "survey"]

MAX_ROBOTS_BYTES = 500 * 1024
RETRY_SECONDS = 0.5

_ROBOTS = RequestOptions(max_bytes=MAX_ROBOTS_BYTES, max_wait_seconds=5, obeys_crawl_delay=False)
_PROBES = (RequestOptions(method="HEAD"), replace(PAGE, is_early=True))
_DIRECTIVE = re.compile(r"(?<!\S)(user-agent|disallow|allow|crawl-delay|sitemap):", re.IGNORECASE)


@dataclass(frozen=True)
class Survey:
    seeds: tuple[str, ...]  # as given, where they lead now, and where they led before
    robots: dict[str, str]  # origin -> robots.txt
    listed: dict[str, str]  # address -> lastmod as the sitemap spells it, or ""
    problems: tuple[str, ...]


def survey(
    site: Site, web: HttpClient, unblock: Unblock | None, known_seeds: Sequence[str] = ()
) -> Survey:
    """Raises RobotsUnreachable if the rules of a seed's host cannot be read."""
    texts: dict[str, str] = {}
    robots = Robots(texts, robots_reader(web, unblock))
    web.obey(robots.crawl_delay)
    given = [identity(seed, site.drop_params) or seed for seed in site.seeds]
    trails = [_follow(site, seed, web, robots) for seed in given]
    adopted = [url for trail in trails for url in trail.adopted]
    # Earlier runs' seeds stay, so that a night on which a redirect fails never narrows the scope.
    seeds = tuple(dict.fromkeys([*given, *adopted, *known_seeds]))
    listing = SitemapWalk(site, web, robots, unblock)
    ends = [url for trail in trails for url in trail.ends]
    if any(trail.is_blocked for trail in trails):
        ends += known_seeds  # only a fetched record has shown where such a seed leads
    listing.collect(ends, Scope(site, seeds))
    problems = [trail.problem for trail in trails if trail.problem] + listing.problems
    return Survey(seeds, texts, listing.listed, tuple(problems))


@dataclass(frozen=True)
class _Trail:
    seed: str
    adopted: Sequence[str] = ()
    problem: str = ""
    is_blocked: bool = False

    @property
    def ends(self) -> Sequence[str]:
        """Where to look for sitemaps: an origin that was left would only redirect again."""
        trail = [self.seed, *self.adopted]
        return [url for url in trail if origin(url) == origin(trail[-1])]


def _follow(site: Site, seed: str, web: HttpClient, robots: Robots) -> _Trail:
    if robots.allows(seed):
        for probe in _PROBES:
            try:
                if trail := _probe(site, seed, probe, web, robots):
                    return trail
            except DeadEnd as error:
                return _Trail(seed, problem=f"{seed} was not followed: {error}.")
            except HttpError:
                continue  # some servers hang up on HEAD; the page's own fetch reports the rest
    return _Trail(seed)


def _probe(
    site: Site, seed: str, probe: RequestOptions, web: HttpClient, robots: Robots
) -> _Trail | None:
    """Follow a seed's redirects, or return None if the server refuses this kind of request."""
    moved: list[str] = []  # reached by permanent redirects alone
    lent: list[str] = []  # reached after a temporary one: adopted only if a page answers there
    for reply in web.hops(seed, probe):
        if not (target := reply.location):
            break
        permanent = reply.is_permanent and not lent
        source = moved[-1] if moved else seed
        if not may_adopt(source, target, permanent=permanent):
            return _Trail(seed, moved, not_adopted(seed, target))
        (moved if permanent else lent).append(target)
        if Scope(site, [target]).refusal(target) or not robots.allows(target):
            return _Trail(seed, moved)
    if probe.method == "HEAD" and reply.status >= 400:
        return None
    return _Trail(seed, moved + lent if reply.ok else moved, is_blocked=reply.withholds_file)


def robots_reader(web: HttpClient, unblock: Unblock | None) -> Callable[[str], str]:
    """Return a function from an origin to its robots.txt, which is empty if it has no rules."""
    return partial(_read_robots, web, unblock)


def _read_robots(web: HttpClient, unblock: Unblock | None, place: str) -> str:
    url = f"{place}/robots.txt"
    try:
        try:
            return _download_robots(web, unblock, url)
        except HttpError:
            sleep(RETRY_SECONDS)
            return _download_robots(web, unblock, url)
    except (HttpError, SitekbError) as error:
        cause = str(error).rstrip(".")
        if url.startswith("https:") and re.search("was refused|in HTTPS", cause):
            cause += " (if the site has no HTTPS, start its address with http://)"
        raise RobotsUnreachable(f"Cannot read {url}: {cause}.") from error


def _download_robots(web: HttpClient, unblock: Unblock | None, url: str) -> str:
    try:
        reply = web.get(url, _ROBOTS)
    except BadRedirect:
        return ""  # RFC 9309, 2.3.1.2: as if there were no file
    if unblock and reply.withholds_file:
        text = unblocked_text(unblock, url) or ""
        # A file that was read as a page may have lost its line breaks.
        return _rules_only(text if "\n" in text.strip() else _DIRECTIVE.sub(r"\n\g<0>", text))
    if reply.status == 429 or reply.status >= 500:
        raise HttpError(f"the server answered HTTP {reply.status}")
    text = unwrap(file_text(reply.body)) if reply.ok else ""
    return _rules_only(text, is_cut=reply.is_cut)


def _rules_only(text: str, *, is_cut: bool = False) -> str:
    if is_cut or len(text) > MAX_ROBOTS_BYTES:
        # Half a line would be another rule: "Disallow: /" of "Disallow: /private".
        text = "\n".join(text[:MAX_ROBOTS_BYTES].splitlines()[:-1])
    return text if re.search(r"(?i)user.?agent|site-?map", text) else ""
