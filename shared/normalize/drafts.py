"""A file's pages, kept half-cleaned until their run knows the site's boilerplate.

Each is an observation's line, then a draft's line or a blank one. A draft's text follows as its
length and its bytes, because escaping it as JSON would cost as much as the rest of stage 2.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import IO

from shared.clean.model import Draft
from shared.corpus.receipt import Observation
from shared.normalize.observe import Drafted
from shared.store import codec
from shared.store.base import Store


def tee_drafts(out: IO[bytes], drafted: Iterable[Drafted]) -> Iterator[Drafted]:
    """Pass drafts on, writing each as it goes by."""
    for seen, draft in drafted:
        body = draft.body.encode() if draft else b""
        rest = (
            codec.encode(replace(draft, body="", links=(), file_links=(), cuts=()))
            if draft
            else b"\n"
        )
        out.write(b"%b%b%d\n%b" % (codec.encode(seen), rest, len(body), body))
        yield seen, draft


def read_drafts(
    store: Store, key: str, wanted: Callable[[Observation], bool] = lambda seen: True
) -> Iterator[Drafted]:
    with codec.reader(store.open(key), key) as file:
        for line in file:
            rest, body = next(file), file.read(int(next(file)))
            if wanted(seen := codec.decode(line, Observation)):
                draft = codec.decode(rest, Draft) if rest != b"\n" else None
                yield seen, draft and replace(draft, body=body.decode())
