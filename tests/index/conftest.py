import boto3
import pytest
from moto import mock_aws

from shared.index.bedrock import BedrockIndex
from shared.store.s3 import S3Store
from tests.standins.bedrock import BedrockStandIn


@pytest.fixture(scope="module")
def session():
    with mock_aws():
        yield boto3.Session()


@pytest.fixture
def bucket(session):
    store = S3Store(session.client("s3"), "corpus")
    store.client.create_bucket(Bucket=store.bucket)
    yield store
    store.delete(list(store.keys("")))


@pytest.fixture
def bedrock(bucket, monkeypatch):
    with BedrockStandIn(bucket.client, bucket.bucket) as stand_in:
        for name, value in (stand_in.environ | {"AWS_MAX_ATTEMPTS": "1"}).items():
            monkeypatch.setenv(name, value)
        yield stand_in


@pytest.fixture
def knowledge_base(session, bucket, bedrock):
    return BedrockIndex(session, bucket, bedrock.knowledge_base_id, bedrock.data_source_id)
