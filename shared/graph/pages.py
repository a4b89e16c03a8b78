"""Which of a site's pages the graph reads, and whose they are."""

from shared.corpus.document import DocumentFiles
from shared.corpus.manifest import Manifest
from shared.corpus.versions import Version, load_version
from shared.errors import SitekbError
from shared.site.patterns import Patterns
from shared.site.settings import Site
from shared.store.base import Store


def graph_pages(manifest: Manifest, site: Site) -> dict[str, Version]:
    if isinstance(site.graph, bool):
        return dict(manifest.documents()) if site.graph else {}
    patterns = Patterns(site.graph)
    return {url: version for url, version in manifest.documents() if patterns.match(url)}


def company_of(site: Site) -> str:
    """Without the setting, the site `acme.com` belongs to Acme."""
    return site.company or site.name.removeprefix("www.").partition(".")[0].capitalize()


def read_files(store: Store, site: str, url: str, version: Version) -> DocumentFiles:
    if files := load_version(store, site, version.name):
        return files
    raise SitekbError(f"The stored text of {url} is missing or damaged: `sitekb refresh` it.")
