"""Reading how a Knowledge Base holds some documents: in few requests, slowly, and in slices."""

import time
from collections import deque
from collections.abc import Collection
from typing import Protocol

from shared.errors import Busy, SitekbError
from shared.index.knowledge_base import (
    DOCUMENTS_PER_LOOKUP,
    DOCUMENTS_PER_PAGE,
    Documents,
    KnowledgeBase,
)
from shared.store import codec

REQUESTS_PER_SECOND = 4  # of the account's five, so that a person can still look
SLICE_SECONDS = 100


class Clock(Protocol):
    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


class Inspection(codec.Stored):
    """What has been read after one job. It is stored whenever it has to wait."""

    job_id: str = ""
    seen: Documents = {}
    unread: list[str] = []
    is_listing: bool = False
    cursor: str = ""

    def ask_about(self, keys: Collection[str], *, among: int) -> None:
        """Choose between looking these up, and listing all that the index holds."""
        self.unread = sorted(keys)
        for key in keys:
            self.seen.pop(key, None)
        lookups, pages = -(-len(keys) // DOCUMENTS_PER_LOOKUP), -(-among // DOCUMENTS_PER_PAGE)
        self.is_listing = pages < lookups

    def read(self, knowledge_base: KnowledgeBase, prefix: str, clock: Clock = time) -> None:
        """Raise Busy, with nothing lost, at a throttle or when the slice is over."""
        deadline = clock.monotonic() + SLICE_SECONDS
        answered_at: deque[float] = deque(maxlen=REQUESTS_PER_SECOND)
        while self.unread or self.is_listing:
            if clock.monotonic() > deadline:
                raise Busy("its documents are still being checked")
            if len(answered_at) == REQUESTS_PER_SECOND:
                clock.sleep(max(0, answered_at[0] + 1 - clock.monotonic()))
            if self.is_listing:
                self._list_page(knowledge_base, prefix)
            else:
                self._look_up(knowledge_base)
            answered_at.append(clock.monotonic())

    def _list_page(self, knowledge_base: KnowledgeBase, prefix: str) -> None:
        page, self.cursor = knowledge_base.list_page(self.cursor)
        self.seen |= {key: state for key, state in page.items() if key.startswith(prefix)}
        if not self.cursor:
            self.unread, self.is_listing = [], False

    def _look_up(self, knowledge_base: KnowledgeBase) -> None:
        try:
            self.seen |= knowledge_base.look_up(self.unread[-DOCUMENTS_PER_LOOKUP:])
        except Busy:
            raise
        except SitekbError:  # such as an address past its 128 characters, which a listing shows
            self.is_listing = True
        else:
            del self.unread[-DOCUMENTS_PER_LOOKUP:]
