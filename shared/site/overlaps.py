"""Find the sites whose scopes overlap, without comparing each of a thousand with all the rest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from shared.site.scope import Scope
from shared.site.seeds import Place
from shared.site.settings import Site


def overlapping(sites: Mapping[str, Site]) -> Iterator[tuple[str, str]]:
    """Yield pairs of names, in the sites' order. Only sites on one host, or below it, can meet."""
    names = list(sites)
    hosts = [(n, Place.of(seed).host) for n, name in enumerate(names) for seed in sites[name].seeds]
    on_host = defaultdict(list)
    for number, host in hosts:
        on_host[host].append(number)
    pairs = {
        (min(number, other), max(number, other))
        for number, host in hosts
        for dots in range(host.count(".") + 1)
        for other in on_host.get(host.split(".", dots)[-1], ())
        if other != number
    }
    scopes = {number: Scope(sites[names[number]]) for number in set().union(*pairs)}
    for one, other in sorted(pairs):
        if scopes[one].overlaps(scopes[other]):
            yield names[one], names[other]
