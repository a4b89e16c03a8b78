"""Starting runs in a deployed stack."""

from contextlib import suppress
from typing import TYPE_CHECKING

from shared.run.request import Request

if TYPE_CHECKING:
    from mypy_boto3_stepfunctions import SFNClient


def start_execution(client: "SFNClient", state_machine_arn: str, request: Request) -> str:
    """Start a run and return its execution's ARN. Its run id makes a repeat start nothing."""
    name = f"{request.site.replace('.', '-')}-{request.run_id}"
    with suppress(client.exceptions.ExecutionAlreadyExists):
        client.start_execution(
            stateMachineArn=state_machine_arn,
            name=name,
            input=request.model_dump_json(exclude_defaults=True),
        )
    return f"{state_machine_arn.replace(':stateMachine:', ':execution:')}:{name}"
