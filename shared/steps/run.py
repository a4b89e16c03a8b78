"""A run's state between steps. It lives in the store, so payloads stay small and steps repeat."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from pydantic import Field

from shared.corpus import rows
from shared.corpus.budget import Budget
from shared.corpus.converge import recover
from shared.corpus.layout import RunKeys, run_time
from shared.corpus.manifest import Manifest, load_manifest
from shared.corpus.observe import Recipe
from shared.corpus.reports import Report
from shared.corpus.store import Store
from shared.discovery.scope import Scope
from shared.fetch.wave import Progress, Via
from shared.pages.chrome import Chrome
from shared.settings import Site
from shared.steps.services import Services


class Phase(StrEnum):
    # The crawl function's.
    PREPARE = "prepare"
    SURVEY = "survey"
    FETCH = "fetch"
    COLLECT = "collect"
    GATHER = "gather"
    LEARN = "learn"
    SETTLE = "settle"
    # The reconcile function's.
    COMMIT = "commit"
    CONVERGE = "converge"
    SYNC = "sync"
    VERIFY = "verify"
    EVALUATE = "evaluate"
    FINISH = "finish"
    DONE = "done"

    @property
    def is_crawling(self) -> bool:
        return list(Phase).index(self) < list(Phase).index(Phase.COMMIT)


class Run(rows.Stored):
    report: Report
    settings: Site  # to remember
    site: Site  # to run with
    seeds: tuple[str, ...] = ()  # with the places that they redirect to
    chrome: Chrome | None = None

    phase: Phase = Phase.PREPARE
    calls: int = 0  # by the state machine
    polls: int = 0  # in this phase

    wave: int = 0
    via: Via = "direct"
    progress: Progress = Field(default_factory=Progress)
    refetched: bool = False
    reading: str = ""  # a file that a step is normalizing, and how often that has been tried
    read_attempts: int = 0

    converged: bool = False
    sync_token: str | None = None
    job_id: str = ""
    listing_checks: int = 0

    @property
    def id(self) -> str:
        return self.report.run_id

    @property
    def keys(self) -> RunKeys:
        return RunKeys(self.site.name, self.id)

    @property
    def date(self) -> int:
        return int(self.id[:8])

    @property
    def scope(self) -> Scope:
        return Scope(self.site, self.seeds or None)

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.site, self.scope, self.chrome or Chrome())

    def enter(self, phase: Phase) -> None:
        self.phase, self.polls = phase, 0


def load_run(store: Store, site: str, run_id: str) -> Run | None:
    return rows.load(store, RunKeys(site, run_id).state, Run)


@dataclass(frozen=True)
class Context:
    """One step's view of its run. A phase returns the seconds to wait before the next."""

    services: Services
    run: Run
    out_of_time: Callable[[], bool] = lambda: False

    @property
    def store(self) -> Store:
        return self.services.store

    @property
    def manifest(self) -> Manifest:
        # Only a dry run can find none here: it may not store the one that it recovers.
        stored = load_manifest(self.store, self.run.site.name)
        return stored or recover(self.store, self.run.settings, keep=False)

    @property
    def budget(self) -> Budget:
        return Budget(self.store, self.services.config().monthly_budget_usd, run_time(self.run.id))

    def save(self) -> None:
        rows.save(self.store, self.run.keys.state, self.run)

    def poll_again(self) -> float:
        self.run.polls += 1
        return self.services.backoff(self.run.polls - 1)
