"""What a handler runs against: its stack or, under `sitekb invoke`, a local corpus."""

import os
from contextvars import ContextVar
from functools import cache

import boto3

from shared.run.services import Services
from shared.runtime.aws import NormalizeEnvironment

invoked_locally: ContextVar[Services] = ContextVar("invoked_locally")  # set by `sitekb invoke`
_session = cache(boto3.Session)  # it keeps the parsed service models for warm starts


def services_from(model: type[NormalizeEnvironment]) -> Services:
    """Build them for every call, so that a new token or newly published settings apply at once."""
    if local := invoked_locally.get(None):
        return local
    values = {
        name.removeprefix("SITEKB_").lower(): value
        for name, value in os.environ.items()
        if name.startswith("SITEKB_")
    }
    return model.model_validate(values).services(_session())
