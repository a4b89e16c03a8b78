"""A site's raw replies, kept by passage, model, prompt and schema.

A reply is stored as `PASSAGE.QUESTIONER`. One that was cut off leaves an empty file with `.cut`
added, and its passage's halves are `PASSAGE-0` and `PASSAGE-1`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from shared.corpus.versions import RETENTION_DAYS
from shared.graph.passages import Passage, passages
from shared.graph.prompt import message
from shared.graph.state import ExtractionState
from shared.store import codec
from shared.store.base import Store
from shared.store.keys import SiteKeys
from shared.urls import short_hash

_CUT = ".cut"


class StoredReply(codec.Stored):
    text: str
    model: str
    extracted_at: str


@dataclass(frozen=True)
class NamedPassage:
    name: str
    passage: Passage

    def halves(self) -> list["NamedPassage"]:
        return [
            NamedPassage(f"{self.name}-{n}", half) for n, half in enumerate(self.passage.halves())
        ]


def named_passages(company: str, document: bytes) -> list[NamedPassage]:
    found = passages(document.decode(errors="replace"))
    return [NamedPassage(short_hash(message(company, each), 24), each) for each in found]


class Replies:
    def __init__(self, store: Store, site: str) -> None:
        self._store, self._keys = store, SiteKeys(site)
        self._files = {key.rpartition("/")[2] for key in store.keys(self._keys.replies)}

    def parts(self, whole: NamedPassage, questioner: str) -> Iterator[NamedPassage]:
        """Yield the passage itself, or the parts into which replies that were cut off split it."""
        if f"{whole.name}.{questioner}{_CUT}" not in self._files:
            yield whole
            return
        for half in whole.halves():
            yield from self.parts(half, questioner)

    def has(self, part: NamedPassage, questioner: str) -> bool:
        return f"{part.name}.{questioner}" in self._files

    def missing(self, wholes: list[NamedPassage], questioner: str) -> list[NamedPassage]:
        parts = {part.name: part for whole in wholes for part in self.parts(whole, questioner)}
        return [part for part in parts.values() if not self.has(part, questioner)]

    def load(self, part: NamedPassage, questioner: str) -> StoredReply | None:
        key = f"{self._keys.replies}{part.name}.{questioner}"
        return codec.load(self._store, key, StoredReply) if self.has(part, questioner) else None

    def save(self, part: NamedPassage, questioner: str, reply: StoredReply) -> None:
        codec.save(self._store, f"{self._keys.replies}{part.name}.{questioner}", reply)
        self._files.add(f"{part.name}.{questioner}")

    def mark_cut_off(self, part: NamedPassage, questioner: str) -> None:
        self._store.put(f"{self._keys.replies}{part.name}.{questioner}{_CUT}", b"")
        self._files.add(f"{part.name}.{questioner}{_CUT}")

    def delete_unused(self, state: ExtractionState, now: float, *, purge: bool) -> None:
        """Keep a reply for as long as a rollback may want it, unless its page was purged."""
        used = {name for page in state.pages.values() for name in page.passages}

        def is_used(file: str) -> bool:
            name, questioner = file.split(".")[:2]
            return name.partition("-")[0] in used and questioner in state.questioners

        since = {f: state.unused_since.get(f, now) for f in self._files if not is_used(f)}
        oldest = now - RETENTION_DAYS * 86400
        expired = {file for file, time in since.items() if purge or time < oldest}
        self._store.delete([self._keys.replies + file for file in sorted(expired)])
        self._files -= expired
        state.unused_since = {file: time for file, time in since.items() if file not in expired}
