"""The state machine's first half: lock, survey, fetch in waves, and learn the boilerplate."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from handlers.environment import services_from
from handlers.observability import logger
from handlers.task import serve
from shared.runtime.aws import CrawlEnvironment


@logger.inject_lambda_context(clear_state=True)
def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    return serve(event, services_from(CrawlEnvironment), crawl_only=True)
