"""What a site's documents can be filtered by, read from its manifest."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from shared.corpus.manifest import Manifest
from shared.site.path_metadata import PathMetadata
from shared.site.scope import Scope

MAX_VALUES = 50  # of one attribute


@dataclass(frozen=True)
class SiteFilters:
    site: str
    seeds: list[str]
    pages: int
    values: dict[str, dict[str, int]]  # for each attribute, its commonest values and their pages


def filters_of(manifest: Manifest) -> SiteFilters:
    site, documents = manifest.header.site, list(manifest.documents())
    scope, by_path = Scope(site, manifest.header.seeds_for(site)), PathMetadata(site)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for url, version in documents:
        stated = {"section": scope.section(url), "language": version.language}
        for name, value in {**stated, **site.metadata, **by_path.of(url)}.items():
            members = value if isinstance(value, tuple) else [value]
            counts[name].update(as_typed(member) for member in members if member != "")
    values = {name: dict(count.most_common(MAX_VALUES)) for name, count in counts.items() if count}
    return SiteFilters(site.name, list(site.seeds), len(documents), values)


def as_typed(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
