"""A file's pages, kept half-cleaned until their run knows the site's chrome.

Each is an observation's line, then a draft's line or a blank one. A draft's text follows as its
length and its bytes, because escaping it as JSON would cost as much as the rest of stage 2.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import IO

from shared.corpus import rows
from shared.corpus.observe import Drafted
from shared.corpus.receipt import Observation
from shared.corpus.store import Store
from shared.pages.model import Draft


def kept_in(out: IO[bytes], drafted: Iterable[Drafted]) -> Iterator[Drafted]:
    """Pass drafts on, writing each as it goes by."""
    for seen, draft in drafted:
        body = draft.body.encode() if draft else b""
        rest = rows.encode(replace(draft, body="", links=(), cuts=())) if draft else b"\n"
        out.write(b"%b%b%d\n%b" % (rows.encode(seen), rest, len(body), body))
        yield seen, draft


def read_drafts(
    store: Store, key: str, wanted: Callable[[Observation], bool] = lambda seen: True
) -> Iterator[Drafted]:
    with rows.lines(store.open(key), key) as file:
        for line in file:
            rest, body = next(file), file.read(int(next(file)))
            if wanted(seen := rows.decode(line, Observation)):
                draft = rows.decode(rest, Draft) if rest != b"\n" else None
                yield seen, draft and replace(draft, body=body.decode())
