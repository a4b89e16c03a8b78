"""Called by the schedules: start the sites that are due, and report those that have stalled."""

from typing import Any, Literal

from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import AwareDatetime, BaseModel

from handlers.environment import environment
from handlers.observability import emit, logger
from shared.run.schedule import check_freshness, due_requests


class Tick(BaseModel):
    trigger: Literal["schedule", "hourly"]
    time: AwareDatetime


@logger.inject_lambda_context(clear_state=True)
def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    tick, place = Tick.model_validate(event), environment()
    requests = due_requests(place.services, tick.time, hourly=tick.trigger == "hourly")
    for request in requests:
        place.start(request)
        logger.info("Started a run", site=request.site, run=request.run_id)
    if tick.trigger == "hourly":
        emit(
            place.name, {"OverdueSites": 0, "LongStalePages": 0}
        )  # a sign of life, even with no site
        for site, found in check_freshness(place.services, tick.time).items():
            counts = {"OverdueSites": int(found.overdue), "LongStalePages": found.long_stale_pages}
            emit(place.name, counts, site)
    return {"started": [request.site for request in requests]}
