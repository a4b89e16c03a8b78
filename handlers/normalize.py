"""Called by S3 for every file under `landing/`."""

from dataclasses import asdict
from typing import Any
from urllib.parse import unquote_plus

from aws_lambda_powertools.utilities.data_classes import S3Event
from aws_lambda_powertools.utilities.typing import LambdaContext

from handlers.environment import services_from
from handlers.observability import emit, logger
from shared.run.on_landed import normalize_landed
from shared.runtime.aws import NormalizeEnvironment


@logger.inject_lambda_context(clear_state=True)
def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    if event.get("Event") == "s3:TestEvent":
        return {"files": []}
    keys = [unquote_plus(record.s3.get_object["key"]) for record in S3Event(event).records]
    services, files = services_from(NormalizeEnvironment), []
    for key in keys:
        result = normalize_landed(services, key)
        logger.append_keys(site=result.site, run=result.run_id)
        logger.info(
            "Skipped a file" if result.skipped else "Normalized a file", file=asdict(result)
        )
        emit(services.stack, {"RowsRead": result.rows}, result.site, result.run_id)
        files.append(asdict(result))
    return {"files": files}
