"""Called by the schedules: start the sites that are due, and report those that have stalled."""

from typing import Any, Literal

from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import AwareDatetime, BaseModel

from handlers.environment import services_from
from handlers.observability import emit, logger
from shared.run.attempts import note_start
from shared.run.repair import repair_requests
from shared.run.schedule import due_requests
from shared.run.tidy import tidy_requests
from shared.run.watch import check_freshness, dropped_message, newly_dropped
from shared.runtime.aws import DispatchEnvironment
from shared.store.keys import new_run_id
from shared.urls import short_hash


class Tick(BaseModel):
    trigger: Literal["schedule", "hourly", "stopped"]
    time: AwareDatetime


@logger.inject_lambda_context(clear_state=True)
def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    if event.get("source") == "aws.states":  # an execution was stopped, or timed out
        event = event | {"trigger": "stopped"}
    tick, services = Tick.model_validate(event), services_from(DispatchEnvironment)
    requests = [] if tick.trigger == "stopped" else due_requests(services, tick.time, tick.trigger)
    if tick.trigger == "hourly":
        # Tidying takes a site's turn, or a site that is due every hour would never get any.
        tidying = tidy_requests(services, tick.time)
        requests = list({each.site: each for each in (*requests, *tidying)}.values())
    # Cleaning up goes first, except on the schedule: that tick does not come again soon.
    repairs = [] if tick.trigger == "schedule" else list(repair_requests(services, tick.time))
    requests = [each for each in requests if each.site not in {repair.site for repair in repairs}]
    for place, request in enumerate(requests):
        # The id follows from the tick, so a repeated tick starts nothing new.
        run_id = new_run_id(tick.time, short_hash(request.site + request.action))
        requests[place] = request.model_copy(update={"run_id": run_id})
        note_start(services, requests[place])
    requests += repairs
    for request in requests:
        services.start_run(request)
        logger.info("Started a run", site=request.site, run=request.run_id)
    if tick.trigger == "hourly":
        # A sign of life, even with no site.
        emit(services.stack, {"OverdueSites": 0, "LongStalePages": 0})
        for site, found in check_freshness(services, tick.time).items():
            counts = {"OverdueSites": int(found.overdue), "LongStalePages": found.expiring_pages}
            emit(services.stack, counts, site)
        for site in newly_dropped(services, tick.time):
            message = dropped_message(site, services.flags)
            services.notify(f"sitekb: {site} needs attention", message)
    return {"started": [request.site for request in requests]}
