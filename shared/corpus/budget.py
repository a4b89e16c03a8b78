"""The monthly budget for paid requests, shared by every site of a corpus."""

import random
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from shared.errors import SitekbError
from shared.store import codec
from shared.store.base import Conflict, Store

_MAX_ATTEMPTS = 20
_MAX_PAUSE_SECONDS = 0.2


class Ledger(codec.Stored):
    usd: dict[str, float] = {}  # by purpose, so that a repeated step reserves nothing more
    revision: int = 0  # so that every write changes the ETag, and fails a late one


@dataclass(frozen=True)
class Budget:
    store: Store
    monthly_usd: float
    now: datetime

    def reserve(self, purpose: str, requests: int, usd_each: float) -> int:
        """Set money aside for as many of `requests` as the budget allows, and return how many."""

        def affordable(spent_on_others: float) -> float:
            allowed = int((self.monthly_usd - spent_on_others) / usd_each + 1e-6)
            return max(0, min(requests, allowed)) * usd_each

        return round(self._record(purpose, affordable) / usd_each)

    def settle(self, purpose: str, usd: float) -> None:
        """Replace a reservation with what was really billed."""
        self._record(purpose, lambda _: usd)

    def spent_usd(self) -> float:
        ledger = codec.load_or_new(self.store, self._key, Ledger)
        return round(sum(ledger.usd.values(), 0.0), 6)

    @property
    def exhausted_message(self) -> str:
        return (
            f"The monthly budget of ${self.monthly_usd:g} is used up, so paid fetching has "
            "stopped: raise monthly_budget_usd or wait for next month."
        )

    @property
    def _key(self) -> str:
        return f"state/spend/{self.now:%Y-%m}.json"

    def _record(self, purpose: str, decide: Callable[[float], float]) -> float:
        for _ in range(_MAX_ATTEMPTS):
            data, etag = self.store.get_with_etag(self._key)
            ledger = codec.parse(data, self._key, Ledger) if data else Ledger()
            ledger.revision += 1
            ledger.usd.pop(purpose, None)
            if usd := round(decide(sum(ledger.usd.values())), 9):
                ledger.usd[purpose] = usd
            with suppress(Conflict):  # another site's run wrote first
                self.store.put(self._key, ledger.model_dump_json().encode(), expect=etag)
                return usd
            time.sleep(random.uniform(0, _MAX_PAUSE_SECONDS))
        raise SitekbError(f"Other runs keep writing {self._key}, so nothing could be paid for.")
