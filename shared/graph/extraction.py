"""The graph's consumer of the change feed: it has a model read each passage that is new.

A run first lists the passages of the changed pages, which needs no model and gives the estimate.
Then it asks. Both go in slices, each of which ends with the step that passes `SLICE_SECONDS`.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from shared.corpus.change_feed import Digests, SyncJob, SyncProgress, SyncResult, digests
from shared.corpus.sync_state import Refusal
from shared.graph.asking import Asker
from shared.graph.backlog import PAGES_AT_ONCE, Backlog, Estimate
from shared.graph.prompt import Questioner
from shared.graph.spending import PaidModel, Price
from shared.graph.state import Attempt, UsedSettings, save_state
from shared.site.settings import Site
from shared.store.base import Store

SLICE_SECONDS = 20
NO_MODEL = "No model is set, so new facts come from JSON-LD alone: see docs/graph.md."


@dataclass
class Extraction:
    """One site's. Without a model it still follows removals, and JSON-LD needs nothing of it."""

    name = "graph"
    keeps_traces = True

    store: Store
    site: Site
    questioner: Questioner
    connect: Callable[[Price], PaidModel]
    now: Callable[[], datetime]

    def identity(self) -> str:
        return self.name  # `applied` shows a change of model

    def applied(self, site: str) -> Digests:
        backlog = self._backlog()
        amiss = {*backlog.outdated(), *backlog.gone()}
        return {**digests(backlog.manifest), **dict.fromkeys(amiss, "")}

    def estimate(self) -> Estimate:
        backlog = self._backlog()
        return backlog.list_passages(backlog.outdated())

    def apply(self, site: str, wanted: Digests, job: SyncJob, run_id: str) -> SyncResult:
        backlog = self._backlog()
        state, is_new = backlog.state, backlog.state.attempt.run_id != run_id
        if is_new:
            self._begin(backlog, run_id)
        attempt = state.attempt
        try:
            if is_new or attempt.to_list:  # a slice of its own, so the estimate is shown first
                self._list(backlog, purge=job.purge)
            elif attempt.to_ask:
                asker = Asker(backlog, self.connect(backlog.price), self.now)
                _for_a_slice(asker.take_step, attempt.to_ask)
            if self.questioner.model and not backlog.outdated():
                state.questioners = [self.questioner.name]
        finally:
            save_state(self.store, site, state)
        progress = _progress(attempt, len(backlog.versions))
        return SyncResult(unfinished=progress) if progress else self._result(backlog)

    def _backlog(self) -> Backlog:
        return Backlog(self.store, self.site, self.questioner)

    def _begin(self, backlog: Backlog, run_id: str) -> None:
        state, outdated = backlog.state, backlog.outdated()
        state.attempt = Attempt(run_id=run_id, to_list=outdated)
        state.settings = UsedSettings(
            table=self.questioner.settings, graph=self.site.graph, company=self.site.company
        )
        for key in backlog.gone():
            del state.pages[key]
        unfinished = {name for key in outdated for name in state.passages_of(key)}
        state.times_failed = {
            name: times
            for name, times in state.times_failed.items()
            if name.partition("-")[0] in unfinished
        }
        if self.questioner.model:
            state.attempt.to_ask = list(outdated)
            state.questioners = list(dict.fromkeys([self.questioner.name, *state.questioners]))

    def _list(self, backlog: Backlog, *, purge: bool) -> None:
        attempt = backlog.state.attempt

        def list_some() -> None:
            attempt.estimate_usd += backlog.list_passages(attempt.to_list[:PAGES_AT_ONCE]).usd
            del attempt.to_list[:PAGES_AT_ONCE]

        _for_a_slice(list_some, attempt.to_list)
        if not attempt.to_list:  # only now is it known which replies are still of use
            backlog.replies.delete_unused(backlog.state, self.now().timestamp(), purge=purge)

    def _result(self, backlog: Backlog) -> SyncResult:
        """A bad reply is reported. An error of the service also fails the sync."""
        state, attempt = backlog.state, backlog.state.attempt
        refused, owed = {}, []
        worst_last = sorted(attempt.failures.items(), key=lambda item: item[1].is_error)
        by_whole = {name.partition("-")[0]: failure for name, failure in worst_last}
        for key in backlog.outdated():
            failures = [by_whole[name] for name in state.pages[key].passages if name in by_whole]
            if failure := max(failures, key=lambda each: each.is_error, default=None):
                refused[key] = Refusal(
                    digest=backlog.versions[key].digest,
                    first_run=attempt.run_id,
                    reason=f"Some of its facts were not extracted: {failure.reason}",
                )
                owed += [key] if failure.is_error else []
        note = NO_MODEL if self.site.graph and not self.questioner.model else ""
        return SyncResult(refused, still_owed=owed, note=note, model_usd=attempt.spent_usd)


def _for_a_slice(step: Callable[[], None], waiting: list[str]) -> None:
    deadline = time.monotonic() + SLICE_SECONDS
    while waiting:
        step()
        if time.monotonic() >= deadline:
            break


def _progress(attempt: Attempt, pages: int) -> SyncProgress | None:
    if attempt.to_list:
        return SyncProgress("Finding passages for the graph", pages - len(attempt.to_list), pages)
    if attempt.to_ask:
        activity = f"Extracting facts from pages, for about ${attempt.estimate_usd:.4f}"
        return SyncProgress(activity, pages - len(attempt.to_ask), pages)
    return None
