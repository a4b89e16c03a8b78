"""What a run learns before it fetches a page: the rules, where the seeds lead, what is listed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from shared.discover.sitemap_walk import SitemapWalk
from shared.fetch.direct import PAGE
from shared.fetch.http.client import DeadEnd, HttpClient, HttpError, RequestOptions
from shared.fetch.robots import Robots, robots_reader
from shared.fetch.site_files import Unblock
from shared.site.scope import Scope
from shared.site.seeds import may_adopt, not_adopted
from shared.site.settings import Site
from shared.urls import identity, origin

_PROBES = (RequestOptions(method="HEAD"), replace(PAGE, is_early=True))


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
