"""Finding a page in a corpus by any spelling of its address."""

import re
from collections.abc import Iterator
from functools import cached_property

from shared.corpus.manifest import Entry, Manifest, load_manifest
from shared.store.base import Store
from shared.store.keys import SITES, SiteKeys
from shared.urls import identity

_MAX_HOPS = 4


class Lookup:
    def __init__(self, store: Store, site: str | None = None) -> None:
        self.store = store
        self.site = site

    @cached_property
    def manifests(self) -> list[Manifest]:
        names = [self.site] if self.site else self.store.folders(SITES)
        return [manifest for name in names if (manifest := load_manifest(self.store, name))]

    def find(self, url: str) -> tuple[Manifest, Entry] | None:
        """Return the entry for an address or, failing that, for a look-alike of it."""
        # One site's page may be in another's manifest too, as a link out of scope.
        best = min(self._matches(url), key=lambda m: (m[0] > 0, not m[2].fetched_at), default=None)
        return best and best[1:]

    def resolve(self, url: str) -> str:
        """Return the address whose document stands for `url`."""
        found = self._document(url)
        return found[1].url if found else identity(url) or url

    def read(self, url: str) -> str | None:
        """Return the document that stands for `url`."""
        if not (found := self._document(url)):
            return None
        data = self.store.get(SiteKeys(found[0].site).document(found[1].url))
        return None if data is None else data.decode(errors="replace")

    def _document(self, url: str) -> tuple[Manifest, Entry] | None:
        for _ in range(_MAX_HOPS):
            matches = sorted(self._matches(url), key=lambda match: match[0])
            found = next((m for m in matches if m[2].published or m[2].stands_for), None)
            if not found or found[2].published:
                return found and found[1:]
            url = found[2].stands_for
        return None

    def _matches(self, url: str) -> Iterator[tuple[int, Manifest, Entry]]:
        """Yield each entry with how far its spelling is from `url`."""
        for manifest in self.manifests:
            for distance, spelling in enumerate(spellings(url, manifest.header.site.drop_params)):
                if entry := manifest.entries.get(spelling):
                    yield distance, manifest, entry


def spellings(url: str, drop_params: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield an address's identity, and then its look-alikes."""
    url = url.strip()
    if not (exact := identity(url if "://" in url else f"https://{url}", drop_params)):
        return
    yield exact
    address, mark, query = exact.partition("?")
    bare = re.sub(r"^https?://(www\.)?|/(index\.html?)?$", "", address)
    for start in ("https://", "https://www.", "http://", "http://www."):
        for end in ("", "/", "/index.html"):
            yield f"{start}{bare}{end}{mark}{query}"
