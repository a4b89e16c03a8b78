"""What a run needs from the place where it happens. `shared.runtime` supplies it."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime

from shared.corpus.budget import Budget
from shared.corpus.change_feed import Consumer
from shared.fetch.registry import Accounts, FetcherKind
from shared.index.base import Index
from shared.models.base import Model
from shared.models.choice import choose_model
from shared.run.request import Request
from shared.site.settings import Config
from shared.store.base import Store

DEFAULT_POLL_SECONDS = 10.0
_MAX_BACKOFF = 30  # times the first wait


@dataclass(frozen=True)
class Services:
    store: Store
    config: Callable[[], Config]
    index: Index | None = None  # for searching
    consumers: Sequence[Consumer] = ()
    model: Callable[[str | None], Model] = choose_model  # of this name, or the one that is set up
    graph_model: str = ""  # the name of the one that extracts facts
    accounts: Accounts = field(default_factory=Accounts)
    poll_seconds: float = DEFAULT_POLL_SECONDS

    # In a stack, S3 calls the normalizer and expires `landing/`, and every step has a time limit.
    stack: str = ""
    flags: str = ""  # that select this corpus, for the commands that a message suggests
    schedule: str = ""  # the stack's, as an EventBridge expression
    settings_source: str = "stack"  # or a local file's whole path, or empty if there is none
    # A stack asks whether a lock's holder is alive. On a laptop, only a dead one lets another in.
    exclusively: Callable[[str], AbstractContextManager[object]] = nullcontext
    is_running: Callable[[str], bool] = lambda owner: False

    preflight: Callable[[FetcherKind], None] = lambda kind: None  # before a run's first payment
    delete_noncurrent: Callable[[str], None] = lambda prefix: None  # a bucket's own old versions
    start_run: Callable[[Request], object] = lambda request: None
    notify: Callable[[str, str], object] = print  # with a subject and a message
    on_progress: Callable[[str, int, int], None] = lambda activity, done, total: None
    now: Callable[[], datetime] = lambda: datetime.now(UTC)

    def budget(self, when: datetime | None = None) -> Budget:
        return Budget(self.store, self.config().monthly_budget_usd, when or self.now())

    def backoff(self, polls: int) -> float:
        return self.poll_seconds * min(1.5 ** min(polls, _MAX_BACKOFF), _MAX_BACKOFF)
