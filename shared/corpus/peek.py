"""Reading a little of a manifest. Decoding all of a large one takes a second."""

import json
import re
from collections.abc import Collection

from shared.corpus.manifest import Entries, Entry, Header, Manifest
from shared.store import codec
from shared.store.base import Store
from shared.store.keys import SiteKeys

_URL = re.compile(rb'"url": ?("[^"]*")')


def peek(store: Store, site: str, urls: Collection[str] = ()) -> Manifest | None:
    """Return a site's manifest with only these addresses in it. It is not for saving."""
    key = SiteKeys(site).manifest
    if (file := store.open(key)) is None:
        return None
    wanted = {json.dumps(url).encode() for url in urls}
    entries: Entries = {}
    with codec.lines(file, key) as lines:
        header = codec.decode(next(lines), Header)
        while len(entries) < len(wanted) and (line := next(lines, None)):
            if (url := _URL.search(line)) and url[1] in wanted:
                entry = codec.decode(line, Entry)
                entries[entry.url] = entry
    return Manifest(header, entries)
