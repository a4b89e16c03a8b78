"""Every test runs offline, with keys that open nothing."""

import gc
import os

import boto3
import pytest
from hypothesis import settings

from shared.store.folder import FolderStore
from shared.store.s3 import S3Store
from tests.stack.aws import emulated
from tests.standins.chat import ChatStandIn
from tests.standins.memory import MemoryStore

for name in list(os.environ):
    is_ours = name.startswith(("AWS_", "BRIGHTDATA_", "CRAWLBASE_", "NEO4J_", "SITEKB_"))
    if is_ours or name.lower().endswith("_proxy"):
        del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    SAM_CLI_TELEMETRY="0",
    SITEKB_CHROMIUM="off",
    SITEKB_POLL_SECONDS="0.01",
)

gc.set_threshold(50_000)  # as the command does, since tests make many objects and few cycles
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=["folder", "memory", pytest.param("s3", marks=pytest.mark.slow)])
def either_store(request, tmp_path):
    if request.param == "folder":
        yield FolderStore(tmp_path)
        return
    if request.param == "memory":
        yield MemoryStore()
        return
    with emulated():
        client = boto3.Session().client("s3")
        client.create_bucket(Bucket="corpus")
        yield S3Store(client, "corpus")


@pytest.fixture
def chat(monkeypatch):
    """A language model that the SITEKB_MODEL variables name."""
    with ChatStandIn() as stand_in:
        for name, value in stand_in.environ.items():
            monkeypatch.setenv(name, value)
        yield stand_in
