"""A run's state between steps. It lives in the store, so payloads stay small and steps repeat."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum, auto
from typing import Any
from uuid import uuid4

from pydantic import Field

from shared.clean.boilerplate import Boilerplate
from shared.corpus.change_feed import SyncJob
from shared.corpus.forgotten import Pages
from shared.corpus.manifest import Manifest, load_manifest, save_manifest
from shared.corpus.pause import paused_because
from shared.corpus.reports import FETCHING, Action, Report
from shared.fetch.base import Progress, UnfinishedWave
from shared.normalize.observe import Recipe
from shared.reconcile.recover import recover
from shared.run.fence import FencedStore, Superseded
from shared.run.services import Services
from shared.site.scope import Scope
from shared.site.settings import Site
from shared.store import codec
from shared.store.base import ABSENT, Conflict, Store
from shared.store.keys import RunKeys, run_time


class Phase(StrEnum):
    # The crawl function's.
    PREPARE = auto()
    FORGET = auto()
    SURVEY = auto()
    FETCH = auto()
    AWAIT_RECEIPTS = auto()
    READ_REMAINING = auto()
    LEARN = auto()
    REFETCH = auto()
    RECLEAN = auto()
    CHECK_LOGIN = auto()
    # The reconcile function's.
    COMMIT = auto()
    APPLY = auto()
    SYNC = auto()
    EVALUATE = auto()
    FINISH = auto()
    DONE = auto()

    @property
    def is_crawling(self) -> bool:
        return list(Phase).index(self) < list(Phase).index(Phase.COMMIT)


class Run(codec.Stored):
    report: Report
    saved_settings: Site  # what the manifest remembers
    effective_settings: Site  # the same, with this run's one-off options
    seeds: tuple[str, ...] = ()  # with the places that they redirect to
    boilerplate: Boilerplate | None = None
    forgotten: frozenset[str] = frozenset()
    # As in the request.
    urls: tuple[str, ...] = ()
    to_run: str | None = None
    purge: bool = False

    phase: Phase = Phase.PREPARE
    phase_began: float = 0  # 0 in the first phase
    calls: int = 0  # by the state machine
    polls: int = 0  # in this phase
    owner: str = ""  # the execution
    claim: str = ""  # new for every step, which so supersedes any that is still at work
    began_paused: bool = False
    stop_because: str = ""  # set to make the next step end the run
    cancels: bool = True  # whether that also cancels its snapshot

    wave: int = 0
    fetcher: str = ""  # of this wave
    progress: Progress = Field(default_factory=Progress)
    fetches_so_far: int = 0  # in all waves
    fetches_expected: int = 0  # going by the addresses met so far
    first_job: dict[str, Any] = {}  # the fetcher's state as the first wave ended, for `doctor`
    pauses: list[int] = []  # seconds that the site has asked for, with no answer in between
    turned_away: bool = False  # it asked for too many, so nothing more is fetched
    takes_over: bool = False  # earlier runs have left records that this one can use
    unfinished: UnfinishedWave | None = None  # for a later run to take over
    ended_in: Phase = Phase.DONE
    refetched: bool = False
    login_works: bool = False  # a private page answered after the last fetch
    reading: str = ""  # a file that a step is normalizing, and how often that has been tried
    read_attempts: int = 0

    forgetting: Pages = {}  # those that this run removes
    purging: frozenset[str] = frozenset()  # their addresses and fingerprints
    purging_in: dict[str, set[str]] = {}  # by landed file, other addresses that had their text
    purged_to: str = ""  # the last file that is done
    unread_loose: dict[str, str] = {}  # the receipts owed to the loose files that it discards
    left: str = ""  # the manifest's `changed_by`, as this run leaves it

    applied: bool = False  # `docs/` matches its manifest
    syncs: dict[str, SyncJob] = {}  # by consumer

    @property
    def id(self) -> str:
        return self.report.run_id

    @property
    def site(self) -> str:
        return self.report.site

    @property
    def action(self) -> Action:
        return self.report.action

    @property
    def fetches(self) -> bool:
        return self.action in FETCHING

    @property
    def logs_in(self) -> bool:
        return self.fetches and self.effective_settings.has_login

    @property
    def keys(self) -> RunKeys:
        return RunKeys(self.site, self.id)

    @property
    def started(self) -> datetime:
        return run_time(self.id)

    @property
    def scope(self) -> Scope:
        return Scope(self.effective_settings, self.seeds or None, self.forgotten)

    @property
    def recipe(self) -> Recipe:
        return Recipe(self.effective_settings, self.scope, self.boilerplate or Boilerplate())

    def enter(self, phase: Phase) -> None:
        if phase is Phase.DONE:
            self.ended_in = self.phase
        self.phase, self.polls = phase, 0


def load_run(store: Store, site: str, run_id: str) -> Run | None:
    return codec.load(store, RunKeys(site, run_id).state, Run)


def is_halted(store: Store, run: Run) -> bool:
    """Tell whether a pause ends this run. One that has committed goes on to apply and sync."""
    if not run.fetches or run.began_paused or not paused_because(store, run.site):
        return False
    if run.phase is not Phase.COMMIT:
        return run.phase.is_crawling
    manifest = load_manifest(store, run.site)
    return not manifest or manifest.header.run_id != run.id


@dataclass
class Context:
    """One step's view of its run. A phase returns the seconds to wait before the next."""

    services: Services
    run: Run
    out_of_time: Callable[[], bool] = lambda: False
    etag: str = ABSENT  # of the run's state, as this step last read or wrote it
    _manifest: Manifest | None = None
    _saving: threading.Lock = field(default_factory=threading.Lock)  # a fetcher has threads

    @property
    def store(self) -> Store:
        return self.services.store

    def load_manifest(self) -> Manifest:
        """Read it once a step: only the run that holds the site's lock changes it."""
        self._manifest = self._manifest or load_manifest(self.store, self.run.site)
        # Only a dry run can find none here: it may not store the one that it recovers.
        self._manifest = self._manifest or recover(self.store, self.run.saved_settings, keep=False)
        return self._manifest

    def save_manifest(self, manifest: Manifest) -> None:
        self._manifest = save_manifest(self.store, manifest)

    def save(self) -> None:
        """Raises Superseded if anyone else has saved the run since this step did."""
        with self._saving:
            data = self.run.model_dump_json().encode()
            try:
                self.etag = self.store.put(self.run.keys.state, data, expect=self.etag)
            except Conflict:
                raise Superseded from None

    def claim(self) -> None:
        """Take the run from any other function that is still working on it."""
        self.run.claim = uuid4().hex
        self.save()

    def is_superseded(self) -> bool:
        with self._saving:
            return self.store.get_with_etag(self.run.keys.state)[1] != self.etag

    def poll_again(self) -> float:
        self.run.polls += 1
        return self.services.backoff(self.run.polls - 1)


def open_run(services: Services, site: str, run_id: str) -> Context | None:
    """Load a run in order to change it."""
    key = RunKeys(site, run_id).state
    data, etag = services.store.get_with_etag(key)
    if data is None:
        return None
    context = Context(services, codec.parse(data, key, Run), etag=etag)
    if services.stack:  # elsewhere, a site has one process at a time
        store = FencedStore(services.store, site, run_id, context.is_superseded)
        context.services = replace(services, store=store)
    return context
