"""What a handler runs against: its stack or, under `sitekb invoke`, a local corpus."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import boto3

from shared.run.request import Request
from shared.run.services import Services, local_services
from shared.run.workflow import run_here
from shared.runtime.aws import CLIENTS, Stack, hosted_services, read_secret
from shared.runtime.executions import start_execution
from shared.site.config import load_config
from shared.site.settings import Config

_MAX_SUBJECT_CHARS = 99


@dataclass(frozen=True)
class Environment:
    name: str
    services: Services
    start: Callable[[Request], object]
    notify: Callable[[str, str], object]  # with a subject and a message


def environment() -> Environment:
    """Read for every call, so that a new token or newly published settings apply at once."""
    if data := os.environ.get("SITEKB_DATA"):
        return _local(Path(data), os.environ.get("SITEKB_CONFIG"))
    values = {name.removeprefix("SITEKB_").lower(): value for name, value in os.environ.items()}
    zone = os.environ.get("BRIGHTDATA_UNLOCKER_ZONE", "")
    return _hosted(Stack.model_validate(values | {"unlocker_zone": zone}))


def _hosted(stack: Stack) -> Environment:
    session = _session(stack)
    return Environment(
        name=stack.stack,
        services=hosted_services(session, stack, lambda: read_secret(session, stack.secret_arn)),
        start=lambda request: start_execution(
            session.client("stepfunctions", config=CLIENTS), stack.state_machine_arn, request
        ),
        notify=lambda subject, message: session.client("sns", config=CLIENTS).publish(
            TopicArn=stack.alert_topic_arn, Subject=subject[:_MAX_SUBJECT_CHARS], Message=message
        ),
    )


@cache
def _session(stack: Stack) -> boto3.Session:
    return boto3.Session()  # it keeps the parsed service models for warm starts


def _local(data: Path, config: str | None) -> Environment:
    services = local_services(data, lambda: load_config(Path(config)) if config else Config())
    return Environment("local", services, lambda request: run_here(services, request), print)
