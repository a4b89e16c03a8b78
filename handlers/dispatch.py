"""Called by the schedules: start the sites that are due, and report those that have stalled."""

from typing import Any, Literal

from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import AwareDatetime, BaseModel

from handlers.environment import services_from
from handlers.observability import emit, logger
from shared.run.schedule import check_freshness, due_requests
from shared.runtime.aws import DispatchEnvironment


class Tick(BaseModel):
    trigger: Literal["schedule", "hourly"]
    time: AwareDatetime


@logger.inject_lambda_context(clear_state=True)
def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    tick, services = Tick.model_validate(event), services_from(DispatchEnvironment)
    requests = due_requests(services, tick.time, hourly=tick.trigger == "hourly")
    for request in requests:
        services.start_run(request)
        logger.info("Started a run", site=request.site, run=request.run_id)
    if tick.trigger == "hourly":
        # A sign of life, even with no site.
        emit(services.stack, {"OverdueSites": 0, "LongStalePages": 0})
        for site, found in check_freshness(services, tick.time).items():
            counts = {"OverdueSites": int(found.overdue), "LongStalePages": found.long_stale_pages}
            emit(services.stack, counts, site)
    return {"started": [request.site for request in requests]}
