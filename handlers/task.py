"""A state machine task: its payload, and what both of the functions that serve one do."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

from pydantic import AwareDatetime, BaseModel

from handlers.observability import announce, logger
from shared.corpus.reports import Report
from shared.errors import SitekbError
from shared.run.position import Position
from shared.run.request import Request
from shared.run.services import Services
from shared.run.state import Phase, load_run
from shared.run.workflow import PAUSED, Execution, Step, advance, give_up

_MAX_MESSAGE_CHARS = 1000


class CaughtError(BaseModel):
    Error: str = ""
    Cause: str = ""


class Task(BaseModel):
    request: Request
    execution: str
    started: AwareDatetime
    failure: CaughtError | None = None  # what the state machine caught


def serve(event: dict[str, Any], services: Services, *, crawl_only: bool) -> dict[str, Any]:
    task = Task.model_validate(event)
    execution = Execution(task.request, task.execution, task.started, _log_transition)
    site = task.request.site
    logger.append_keys(site=site, run=execution.run_id)
    logger.info("A step began", action=task.request.action)
    try:
        if task.failure:
            cause = f"A step kept failing with {task.failure.Error}: {task.failure.Cause:.300}"
            report = give_up(services, execution, cause)
            step = Step("done", report or Report.of_failure(site, cause))
        else:
            step = advance(services, execution, crawl_only=crawl_only)
    except SitekbError as error:  # any other error is raised, so that the step is tried again
        step = Step("done", Report.of_failure(site, str(error)))
    if step.next == "done" and step.is_news:
        announce(services, step.report)
    position = asdict(_position(services, execution, step))
    logger.info("A step ended", next=step.next, wait_seconds=step.wait_seconds, **position)
    status = "paused" if step.report.error == PAUSED else step.report.status
    return {
        "next": step.next,
        "wait_seconds": int(step.wait_seconds + 0.5),
        "status": status if step.next == "done" else "running",
        "message": step.report.error[:_MAX_MESSAGE_CHARS],
        **position,
    }


def _position(services: Services, execution: Execution, step: Step) -> Position:
    with suppress(SitekbError):  # damaged state, which the step has reported
        run = load_run(services.store, execution.request.site, execution.run_id)
        if run and run.owner == execution.owner:
            return Position.of(run)
    return Position(Phase.DONE if step.next == "done" else Phase.PREPARE)


def _log_transition(before: Position, after: Position, seconds: float) -> None:
    ended: dict[str, Any] = asdict(before) | {"counts": after.counts}
    logger.info("A phase ended", **ended, seconds=round(seconds, 1), next_phase=after.phase)
