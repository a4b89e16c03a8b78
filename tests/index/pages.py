"""Documents for an index to read."""

from shared.corpus.document import lay_out
from shared.urls import slug


def address(name):
    return f"https://example.com/{name}"


def write(store, name, body, *, title=None, site="docs", section="guide", date=20260101, **more):
    """Store the page `https://example.com/<name>` and return its key."""
    title, url = title or f"Page {name}", address(name)
    pair = lay_out(
        f"# {title}\n\n{body}",
        url=url,
        title=title,
        section=section,
        date=date,
        attributes={"site": site, **more},
    )
    key = f"docs/{site}/{slug(url)}.md"
    store.put(f"{key}.metadata.json", pair.sidecar)
    store.put(key, pair.document)
    return key


def names(hits):
    return [hit.source_url.removeprefix(address("")) for hit in hits]
