"""The order of a run's phases. The state machine and the command line both just call `advance`."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import uuid4

from shared.corpus.reports import Report
from shared.errors import SettingsError, SitekbError
from shared.run import commit, finish, forget, learn, lock, sync
from shared.run.chosen_pages import chosen_pages
from shared.run.request import Request
from shared.run.services import Services
from shared.run.site_settings import configured_in, effective_settings, saved_settings
from shared.run.state import Context, Phase, Run, load_run
from shared.run.turn import wait_for_turn
from shared.store import codec
from shared.store.keys import SiteKeys, new_run_id
from shared.urls import short_hash

SLICE_SECONDS = 420  # of a function's 900, so that the work in hand can end

_PHASES: dict[Phase, Callable[[Context], float | None]] = {
    Phase.PREPARE: commit.prepare,
    Phase.FORGET: forget.begin,
    Phase.READ_REMAINING: learn.read_remaining,
    Phase.LEARN: learn.learn,
    Phase.RECLEAN: learn.reclean,
    Phase.COMMIT: commit.commit,
    Phase.APPLY: commit.apply,
    Phase.SYNC: sync.sync,
    Phase.EVALUATE: sync.evaluate,
    Phase.FINISH: finish.finish,
}


@dataclass(frozen=True)
class Step:
    """What to call next, and when."""

    next: Literal["crawl", "reconcile", "done"]
    report: Report
    wait_seconds: float = 0


@dataclass(frozen=True)
class Execution:
    request: Request
    owner: str
    started: datetime

    @property
    def run_id(self) -> str:
        return self.request.run_id or new_run_id(self.started, short_hash(self.owner))


def advance(services: Services, execution: Execution, *, crawl_only: bool = False) -> Step:
    """Work on a run until it must wait, time is short, or the reconcile function takes over."""
    site = execution.request.site
    if not (run := load_run(services.store, site, execution.run_id)):
        if wait := wait_for_turn(services, execution.request, execution.owner, execution.started):
            return Step("crawl", Report(), wait)
        run = _begin(services, execution)
    if run.stop_because:
        return Step("done", abort(services, site, run.id, run.stop_because) or run.report)
    deadline = time.monotonic() + SLICE_SECONDS
    context = Context(services, run, lambda: bool(services.stack) and time.monotonic() > deadline)
    run.calls += bool(services.stack)
    wait = 0.0
    while run.phase.is_crawling or not (crawl_only or run.phase is Phase.DONE):
        if lock.holder(services.store, site) != run.id:
            raise SitekbError(f"A newer run of {site} has taken over from {run.id}.")
        wait = _perform(context)
        context.save()
        if wait or context.out_of_time():
            break
    if run.phase is Phase.DONE:
        lock.release(services.store, site, run.id)
        return Step("done", run.report)
    return Step("crawl" if run.phase.is_crawling else "reconcile", run.report, wait)


def abort(services: Services, site: str, run_id: str, cause: str) -> Report | None:
    """End a run that cannot go on: stop paying, say why, and unlock. The next run repairs."""
    run = load_run(services.store, site, run_id)
    if run and run.phase is not Phase.DONE:
        context = Context(services, run)
        _stop_fetching(context)
        run.report.fail(cause)
        finish.close(context)
        context.save()
    lock.release(services.store, site, run_id)
    return run.report if run else None


def run_here(services: Services, request: Request) -> Report:
    """Drive a run in this process, as the state machine does in a stack."""
    execution = Execution(request, uuid4().hex, services.now())
    with services.exclusively(request.site):
        try:
            while (step := advance(services, execution)).next != "done":
                time.sleep(step.wait_seconds)
        except KeyboardInterrupt:
            abort(services, request.site, execution.run_id, "The run was interrupted.")
            raise
    return step.report


def _begin(services: Services, execution: Execution) -> Run:
    request, run_id = execution.request, execution.run_id
    settings = saved_settings(services, request)
    report = Report(run_id=run_id, site=request.site, action=request.action)
    report.dry_run, report.configured_in = request.dry_run, configured_in(services, request.site)
    try:
        run = Run(
            report=report,
            saved_settings=settings,
            effective_settings=effective_settings(services, request, settings),
        )
    except SettingsError as error:
        if request.site in services.config().sites:  # it runs unattended, so `status` must tell
            report.fail(str(error))
            codec.save(services.store, SiteKeys(request.site).report(run_id), report)
        raise
    run.urls = chosen_pages(services.store, request, run.effective_settings, run.started)
    run.to_run, run.purge = request.to_run, request.purge
    claim = lock.Lock(run_id=run_id, owner=execution.owner)
    if dead := lock.acquire(services, request.site, claim):
        abort(services, request.site, dead, "The run was stopped before it ended.")
    Context(services, run).save()
    return run


def _perform(context: Context) -> float:
    run = context.run
    try:
        return (_PHASES.get(run.phase) or _fetching_phase(run.phase))(context) or 0
    except SitekbError as error:
        run.report.fail(str(error))
        _stop_fetching(context)
        if run.phase not in _PHASES:
            run.enter(Phase.READ_REMAINING)  # what has landed is still reconciled, removing nothing
        else:
            finish.close(context)
        return 0


def _fetching_phase(phase: Phase) -> Callable[[Context], float | None]:
    from shared.run.crawl import PHASES  # the HTTP stack is slow to import, and `ingest` needs none

    return PHASES[phase]


def _stop_fetching(context: Context) -> None:
    if context.run.phase is Phase.FETCH:
        from shared.run.fetch import cancel_wave

        cancel_wave(context)
