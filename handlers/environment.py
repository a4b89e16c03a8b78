"""What a handler runs against: its stack or, under `sitekb invoke`, a local corpus."""

import os
from functools import cache
from pathlib import Path

import boto3

from shared.run.services import Services
from shared.runtime.aws import NormalizeEnvironment
from shared.runtime.local import local_services

_session = cache(boto3.Session)  # it keeps the parsed service models for warm starts


def services_from(model: type[NormalizeEnvironment]) -> Services:
    """Build them for every call, so that a new token or newly published settings apply at once."""
    if data := os.environ.get("SITEKB_DATA"):
        config = os.environ.get("SITEKB_CONFIG")
        return local_services(Path(data), Path(config) if config else None)
    values = {
        name.removeprefix("SITEKB_").lower(): value
        for name, value in os.environ.items()
        if name.startswith("SITEKB_")
    }
    return model.model_validate(values).services(_session())
