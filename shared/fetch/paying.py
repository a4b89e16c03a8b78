"""Every paid request goes through here: reserve the money, make the request, settle the bill."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from uuid import uuid4

from shared.corpus.budget import Budget
from shared.corpus.reports import Report
from shared.fetch.base import NotBilled
from shared.fetch.registry import FetcherKind
from shared.site.settings import Site


@dataclass
class Bill:
    requests: int  # as many as were reserved, until the caller knows better


@dataclass(frozen=True)
class Payer:
    budget: Budget
    purpose: str  # what the ledger files the money under
    report: Report = field(default_factory=Report)  # which counts what was paid
    preflight: Callable[[FetcherKind], None] = lambda kind: None  # before the first payment
    site: Site | None = None  # which may set a price of its own

    def reserve(self, item: str, kind: FetcherKind, requests: int) -> int:
        """Return how many of the requests may be made. A repeat for one item adds nothing."""
        if not kind.is_paid:
            return requests
        if not self.report.paid_requests:
            self.preflight(kind)
        allowed = self.budget.reserve(f"{self.purpose}/{item}", requests, kind.usd_each(self.site))
        if allowed < requests:
            self.report.alerts["BudgetReached"] = self.budget.exhausted_message
        return allowed

    def settle(self, item: str, kind: FetcherKind, billed: int, *, counted: int = 0) -> None:
        """`counted` is what an earlier settlement of this item has put in the report."""
        if kind.is_paid:
            self.budget.settle(f"{self.purpose}/{item}", kind.price(billed, self.site))
            more = billed - counted
            self.report.paid_requests += more
            usd = self.report.fetching_usd + kind.price(more, self.site)
            self.report.fetching_usd = round(usd, 6)

    @contextmanager
    def paying(self, kind: FetcherKind, requests: int = 1, *, at_least: int = 1) -> Iterator[Bill]:
        """Do both around requests that end within the block."""
        item = uuid4().hex[:12]
        bill = Bill(self.reserve(item, kind, requests))
        try:
            if bill.requests < at_least:
                raise NotBilled(self.budget.exhausted_message)
            yield bill
        except NotBilled:
            bill.requests = 0
            raise
        finally:
            self.settle(item, kind, bill.requests)
