"""The attributes that `metadata_by_path` gives an address."""

from shared.site.patterns import Patterns
from shared.site.settings import Metadata, Site


class PathMetadata:
    def __init__(self, site: Site) -> None:
        self._rules = [(Patterns([path]), given) for path, given in site.metadata_by_path.items()]

    def of(self, url: str) -> Metadata:
        """Where two patterns set one attribute, the later wins."""
        matching = (given for path, given in self._rules if path.match(url))
        return {name: value for given in matching for name, value in given.items()}

    def group(self, url: str) -> str:
        """Only pages of one group can be duplicates, or a filter would lose one of them."""
        return str(sorted(self.of(url).items())) if self._rules else ""
