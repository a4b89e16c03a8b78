"""The order of a run's phases. The state machine and the command line both just call `advance`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal
from uuid import uuid4

from shared.corpus.pause import paused_because
from shared.corpus.reports import Report
from shared.errors import SettingsError, SiteBusy, SitekbError
from shared.run import commit, finish, forget, learn, lock, sync
from shared.run.chosen_pages import chosen_pages
from shared.run.fence import Superseded
from shared.run.position import Position
from shared.run.repair import ask_for_repair, start_repair
from shared.run.request import Request
from shared.run.services import Services
from shared.run.site_settings import configured_in, effective_settings, saved_settings
from shared.run.state import Context, Phase, Run, is_halted, load_run, open_run
from shared.run.turn import wait_for_turn
from shared.store import codec
from shared.store.keys import SiteKeys, new_run_id
from shared.urls import short_hash

SLICE_SECONDS = 420  # of a function's 900, so that the work in hand can end
HALT_CHECK_SECONDS = 0.5  # between two checks of whether a run must stop
_MAX_TRIES_TO_ABORT = 50
PAUSED = "The run was stopped, because the site was paused."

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
    is_news: bool = True  # false if another function announces the end


@dataclass(frozen=True)
class Execution:
    request: Request
    owner: str
    started: datetime
    # Told of each phase that ends: where the run was, where it is, and the seconds in between.
    on_transition: Callable[[Position, Position, float], None] = lambda *transition: None

    @property
    def run_id(self) -> str:
        return self.request.run_id or new_run_id(self.started, short_hash(self.owner))


def advance(services: Services, execution: Execution, *, crawl_only: bool = False) -> Step:
    """Work on a run until it must wait, time is short, or the reconcile function takes over."""
    site, run_id = execution.request.site, execution.run_id
    if not (context := open_run(services, site, run_id)):
        try:
            _begin(services, execution)
        except (Superseded, SitekbError) as error:
            if begun := load_run(services.store, site, run_id):
                _check_owner(begun, execution)
                return _give_way(services, begun)
            is_busy = isinstance(error, SiteBusy)
            if is_busy and (wait := wait_for_turn(services, execution.request, execution.started)):
                return Step("crawl", Report(), wait)
            raise
        context = open_run(services, site, run_id)
        assert context
    run = context.run
    _check_owner(run, execution)
    if run.stop_because:
        return Step("done", abort(services, site, run_id, run.stop_because) or run.report)
    try:
        cause, wait = _work(services, context, execution, crawl_only)
    except Exception:  # what goes wrong for a superseded function is no fault of the run's
        if not context.is_superseded() or not (now := load_run(services.store, site, run_id)):
            raise
        return _give_way(services, now)
    if cause:
        return Step("done", abort(services, site, run_id, cause) or run.report)
    if run.phase is Phase.DONE:
        lock.release(services.store, site, run_id)
        if not crawl_only:
            start_repair(services, site)
    return _next_step(run, wait)


def abort(
    services: Services, site: str, run_id: str, cause: str, *, cancel: bool = True
) -> Report | None:
    """End a run that cannot go on: stop paying, say why, and unlock. The next run repairs."""
    for _ in range(_MAX_TRIES_TO_ABORT):
        if not (context := open_run(services, site, run_id)) or context.run.phase is Phase.DONE:
            break
        run = context.run
        with suppress(Superseded):  # by a function that is still at work: start from what it saved
            if not run.stop_because:
                run.stop_because = PAUSED if is_halted(services.store, run) else cause
                run.cancels = cancel or run.stop_because == PAUSED
                context.save()
            _stop_fetching(context, cancel=run.cancels)
            _free_next_wave(context)
            run.report.fail(run.stop_because)
            if run.report.error == PAUSED:
                del run.report.alerts["RunsFailed"]  # whoever paused the site knows
            finish.close(context)
            context.save()
    else:
        raise SitekbError(f"The run {run_id} could not be stopped, as it keeps saving its state.")
    lock.release(services.store, site, run_id)
    return context.run.report if context else None


def give_up(services: Services, execution: Execution, cause: str) -> Report | None:
    """End an execution's run, after one of its steps has kept failing."""
    site = execution.request.site
    if run := load_run(services.store, site, execution.run_id):
        _check_owner(run, execution)
    return abort(services, site, execution.run_id, cause, cancel=False)


def run_here(services: Services, request: Request) -> Report:
    """Drive a run in this process, as the state machine does in a stack."""
    execution = Execution(request, request.run_id or uuid4().hex, services.now())
    with services.exclusively(request.site):
        try:
            while (step := advance(services, execution)).next != "done":
                _wait(services, execution, step.wait_seconds)
        except KeyboardInterrupt:
            abort(services, request.site, execution.run_id, "The run was interrupted.")
            raise
    return step.report


def _wait(services: Services, execution: Execution, seconds: float) -> None:
    run = load_run(services.store, execution.request.site, execution.run_id)
    while seconds > 0 and not (run and is_halted(services.store, run)):
        time.sleep(min(seconds, HALT_CHECK_SECONDS))
        seconds -= HALT_CHECK_SECONDS


def _work(
    services: Services, context: Context, execution: Execution, crawl_only: bool
) -> tuple[str, float]:
    """Go through the phases. Return why the run must be ended, if it must, and the wait."""
    run, wait = context.run, 0.0
    if run.phase is not Phase.DONE and context.services.stack:
        run.calls += 1
        context.claim()
    context.out_of_time = _must_return(context)
    while run.phase.is_crawling or not (crawl_only or run.phase is Phase.DONE):
        if is_halted(context.store, run):
            return PAUSED, 0
        if lock.holder(context.store, run.site) != run.id:
            return f"A newer run of {run.site} has taken over from {run.id}.", 0
        before, began = Position.of(run), run.phase_began or execution.started.timestamp()
        with _repairing(services, context) if run.phase is Phase.APPLY else nullcontext():
            wait = _perform(context)
            if run.phase is not before.phase:
                run.phase_began = services.now().timestamp()
            _save(context)
        if run.phase is not before.phase:
            execution.on_transition(before, Position.of(run), max(0, run.phase_began - began))
        if wait or context.out_of_time():
            break
    return "", wait


def _must_return(context: Context) -> Callable[[], bool]:
    """Return what long work asks between two pages or files, to learn that its step must end."""
    if not context.services.stack:
        return lambda: is_halted(context.store, context.run)
    checked = time.monotonic()
    deadline, must_stop = checked + SLICE_SECONDS, False

    def must_return() -> bool:
        nonlocal checked, must_stop
        if not must_stop and time.monotonic() >= checked + HALT_CHECK_SECONDS:
            must_stop = context.is_superseded() or is_halted(context.store, context.run)
            checked = time.monotonic()
        return must_stop or time.monotonic() > deadline

    return must_return


def _next_step(run: Run, wait: float) -> Step:
    if run.phase is Phase.DONE:
        return Step("done", run.report)
    return Step("crawl" if run.phase.is_crawling else "reconcile", run.report, wait)


def _give_way(services: Services, run: Run) -> Step:
    """Say how the run stands in another function's hands, in case anyone awaits this reply."""
    if run.phase is Phase.DONE:
        lock.release(services.store, run.site, run.id)  # which a slow `_begin` has taken again
    return replace(_next_step(run, services.poll_seconds), is_news=False)


@contextmanager
def _repairing(services: Services, context: Context) -> Iterator[None]:
    """No condition can stop a late delete of a document that a rollback has left in place."""
    try:
        yield
    except Exception:
        if context.is_superseded():
            ask_for_repair(services, context.run.site)
        raise


def _save(context: Context) -> None:
    run = context.run
    try:
        context.save()
    except Superseded:
        now = load_run(context.store, run.site, run.id)
        if now and now.stop_because and now.cancels and run.phase is Phase.FETCH:
            from shared.run.fetch import wave_fetcher

            with suppress(SitekbError):  # whoever ended the run may have checked before the trigger
                wave_fetcher(context).cancel(run.progress)
        raise


def _check_owner(run: Run, execution: Execution) -> None:
    if run.owner and run.owner != execution.owner:
        raise _id_taken(run.id)


def _id_taken(run_id: str) -> SitekbError:
    return SitekbError(
        f"The run {run_id} belongs to an earlier execution: to run again, leave out run_id."
    )


def _begin(services: Services, execution: Execution) -> None:
    request, run_id = execution.request, execution.run_id
    if services.store.get(SiteKeys(request.site).report(run_id)):  # it outlives the run's state
        raise _id_taken(run_id)
    # Read before the settings refuse a paused site, so that a pause in between halts the run.
    began_paused = bool(paused_because(services.store, request.site))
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
    run.owner, run.began_paused = execution.owner, began_paused
    if run.action == "forget":
        forget.put_on_record(services.store, run)
    claim = lock.Lock(run_id=run_id, owner=execution.owner)
    if dead := lock.acquire(services, request.site, claim):
        # In a stack, only a stop in the console leaves a lock behind. Elsewhere a kill does.
        cause = "The run was stopped before it ended."
        abort(services, request.site, dead, cause, cancel=bool(services.stack))
    Context(services, run).save()


def _perform(context: Context) -> float:
    run = context.run
    try:
        return (_PHASES.get(run.phase) or _fetching_phase(run.phase))(context) or 0
    except SitekbError as error:
        if context.is_superseded():
            raise Superseded from error  # before it settles a wave that its successor is fetching
        run.report.fail(str(error))
        _stop_fetching(context, cancel=False)
        if run.phase not in _PHASES:
            run.enter(Phase.READ_REMAINING)  # what has landed is still reconciled, removing nothing
        else:
            finish.close(context)
        return 0


def _fetching_phase(phase: Phase) -> Callable[[Context], float | None]:
    from shared.run.crawl import PHASES  # the HTTP stack is slow to import, and `ingest` needs none

    return PHASES[phase]


def _stop_fetching(context: Context, *, cancel: bool) -> None:
    if context.run.phase is Phase.FETCH:
        from shared.run.fetch import cancel_wave, leave_wave

        (cancel_wave if cancel else leave_wave)(context)


def _free_next_wave(context: Context) -> None:
    """A wave is reserved before the run enters it, so a step may have stopped in between."""
    run = context.run
    if run.fetches and run.phase in (Phase.SURVEY, Phase.AWAIT_RECEIPTS, Phase.REFETCH):
        with suppress(SitekbError):
            context.services.budget(run.started).settle(f"{run.site}/{run.id}/{run.wave + 1}", 0)
