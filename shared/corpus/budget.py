"""The monthly budget for paid requests, shared by every site of a corpus."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from shared.prices import USD_PER_PAID_REQUEST, fetching_usd
from shared.store import codec
from shared.store.base import Conflict, Store, tag_of


class Ledger(codec.Stored):
    requests: dict[str, int] = {}  # by purpose, so that a repeated step reserves nothing more


@dataclass(frozen=True)
class Budget:
    store: Store
    monthly_usd: float
    now: datetime

    def reserve(self, purpose: str, requests: int) -> int:
        """Set aside as many of `requests` as the budget allows, before any is made."""
        allowed = int(self.monthly_usd / USD_PER_PAID_REQUEST + 1e-6)
        return self._record(purpose, lambda others: max(0, min(requests, allowed - others)))

    def settle(self, purpose: str, requests: int) -> None:
        """Replace a reservation with what was really billed."""
        self._record(purpose, lambda _: requests)

    def spent_usd(self) -> float:
        ledger = codec.load(self.store, self._key, Ledger) or Ledger()
        return fetching_usd(sum(ledger.requests.values()))

    @property
    def exhausted_message(self) -> str:
        return (
            f"The monthly budget of ${self.monthly_usd:g} is used up, so paid fetching has "
            "stopped: raise monthly_budget_usd or wait for next month."
        )

    @property
    def _key(self) -> str:
        return f"state/spend/{self.now:%Y-%m}.json"

    def _record(self, purpose: str, decide: Callable[[int], int]) -> int:
        while True:
            data = self.store.get(self._key)
            ledger = codec.parse(data or b"{}", self._key, Ledger)
            ledger.requests.pop(purpose, None)
            if requests := decide(sum(ledger.requests.values())):
                ledger.requests[purpose] = requests
            try:
                self.store.put(self._key, ledger.model_dump_json().encode(), expect=tag_of(data))
            except Conflict:
                continue  # another site's run wrote first
            return requests
