"""What a run learns before it fetches a page: the rules, where the seeds lead, what is listed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from shared.discover.sitemap_walk import SitemapWalk
from shared.fetch.direct import PAGE
from shared.fetch.fetchers import Fetchers
from shared.fetch.http.client import DeadEnd, HttpError, RequestOptions
from shared.site.scope import Scope
from shared.site.seeds import may_adopt, not_adopted
from shared.urls import identity, origin

_PROBES = (RequestOptions(method="HEAD"), replace(PAGE, keep_reply=True))


@dataclass(frozen=True)
class Survey:
    seeds: tuple[str, ...]  # as given, where they lead now, and where they led before
    listed: dict[str, str]  # address -> lastmod as the sitemap spells it, or ""
    problems: tuple[str, ...]


def survey(fetchers: Fetchers, known_seeds: Sequence[str] = ()) -> Survey:
    """Raises RobotsUnreachable if the rules of a seed's host cannot be read."""
    site, walk = fetchers.site, SitemapWalk(fetchers)
    given = [identity(seed, site.drop_params) or seed for seed in site.seeds]
    probed = [_follow(fetchers, seed) for seed in given]
    adopted = [url for each in probed for url in each.adopted]
    # Earlier runs' seeds stay, so that a night on which a redirect fails never narrows the scope.
    seeds = tuple(dict.fromkeys([*given, *adopted, *known_seeds]))
    sitemap_seeds = [url for each in probed for url in each.on_last_origin()]
    if any(each.is_blocked for each in probed):
        sitemap_seeds += known_seeds  # only a fetched record has shown where such a seed leads
    walk.collect(sitemap_seeds, Scope(site, seeds))
    problems = [each.problem for each in probed if each.problem] + walk.problems
    return Survey(seeds, walk.listed, tuple(problems))


@dataclass(frozen=True)
class _ProbedSeed:
    seed: str
    adopted: Sequence[str] = ()  # the targets of its redirects that become seeds too
    problem: str = ""
    is_blocked: bool = False

    def on_last_origin(self) -> list[str]:
        """Where to look for sitemaps: an origin that was left would only redirect again."""
        urls = [self.seed, *self.adopted]
        return [url for url in urls if origin(url) == origin(urls[-1])]


def _follow(fetchers: Fetchers, seed: str) -> _ProbedSeed:
    if fetchers.robots.allows(seed):
        for probe in _PROBES:
            try:
                if probed := _probe(fetchers, seed, probe):
                    return probed
            except DeadEnd as error:
                return _ProbedSeed(seed, problem=f"{seed} was not followed: {error}.")
            except HttpError:
                continue  # some servers hang up on HEAD; the page's own fetch reports the rest
    return _ProbedSeed(seed)


def _probe(fetchers: Fetchers, seed: str, probe: RequestOptions) -> _ProbedSeed | None:
    """Follow a seed's redirects, or return None if the server refuses this kind of request."""
    moved: list[str] = []  # reached by permanent redirects alone
    temporary: list[str] = []  # reached after a temporary one: adopted only if a page answers there
    for reply in fetchers.http.hops(seed, probe):
        if not (target := reply.location):
            break
        permanent = reply.is_permanent and not temporary
        source = moved[-1] if moved else seed
        if not may_adopt(source, target, permanent=permanent):
            return _ProbedSeed(seed, moved, not_adopted(seed, target))
        (moved if permanent else temporary).append(target)
        if Scope(fetchers.site, [target]).refusal(target) or fetchers.ban(target):
            return _ProbedSeed(seed, moved)
    if probe.method == "HEAD" and reply.status >= 400:
        return None
    adopted = moved + temporary if reply.ok else moved
    return _ProbedSeed(seed, adopted, is_blocked=reply.withholds_file)
