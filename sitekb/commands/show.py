"""`sitekb show`: a page's document."""

from shlex import quote
from typing import Annotated

from typer import Argument

from shared.corpus.document import read_sidecar
from shared.corpus.lookup import Lookup
from shared.corpus.versions import load_version
from shared.errors import SitekbError
from shared.site.seeds import parse_seed
from shared.store.keys import SiteKeys
from sitekb.corpus import Corpus
from sitekb.options import Json, OnlySite
from sitekb.output import print_json, say, warn


def show(
    corpus: Corpus,
    url: Annotated[str, Argument(metavar="URL", help="A page's address, in any spelling.")],
    site: OnlySite = None,
    as_json: Json = False,
) -> None:
    """Print a page's document."""
    if not corpus.select_sites(site):
        raise SitekbError(corpus.empty_message)
    lookup = Lookup(corpus.store, site)
    asked = lookup.find(url) or lookup.find(url := parse_seed(url))
    address = lookup.resolve(url)
    owners = ((m.site, e) for m in lookup.manifests if (e := m.entries.get(address)))
    name, entry = next(((name, e) for name, e in owners if e.published), ("", None))
    if not (entry and entry.document):
        why = f"{asked[1].outcome} ({asked[1].reason})" if asked else "no run has it on record"
        raise SitekbError(
            f"{url} has no document: {why}. `sitekb explain {quote(url)}{corpus.flags}` says more."
        )
    key = SiteKeys(name).document(entry.url)
    if (data := corpus.store.get(key)) is None:
        raise SitekbError(f"{key} is missing: the next run of {name} writes it again.")

    if asked and asked[1].url != entry.url:
        warn(f"{asked[1].url}: {asked[1].reason}. This is the document of {entry.url}.")
    if entry.stale or entry.pending_removal:
        warn(f"This is the last good text. Since then: {entry.reason}")
    text = data.decode(errors="replace")
    if not as_json:
        say(text.removesuffix("\n"))
        return
    files = load_version(corpus.store, name, entry.document.name)
    metadata = (files and read_sidecar(files.sidecar)) or {}
    print_json(
        {
            "url": entry.url,
            "site": name,
            "title": metadata.get("title"),
            "document": key,
            "stale": entry.stale,
            "metadata": metadata,
            "text": text,
        }
    )
