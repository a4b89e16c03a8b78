"""What S3 does now and then, and botocore does not try again."""

import io

import boto3
import pytest
from botocore.exceptions import IncompleteReadError
from botocore.response import StreamingBody
from botocore.stub import Stubber

from shared.store.base import ABSENT
from shared.store.s3 import S3Store

DATA, OBJECT = b"0123456789", {"Bucket": "corpus", "Key": "a"}


@pytest.fixture(scope="module")
def client():
    return boto3.Session().client(
        "s3", "us-east-1", aws_access_key_id="a", aws_secret_access_key="b"
    )


@pytest.fixture
def stub(client):
    with Stubber(client) as stubber:
        yield stubber
        stubber.assert_no_pending_responses()


def reply(start, end):
    size = len(DATA) - start
    body = StreamingBody(io.BytesIO(DATA[start:end]), size)
    return {"Body": body, "ContentLength": size, "ETag": "e"}


def test_a_read_that_breaks_off_is_made_again(client, stub):
    for end in (3, 7, 10):
        stub.add_response("get_object", reply(0, end), OBJECT)

    assert S3Store(client, "corpus").get("a") == DATA


def test_a_stream_that_breaks_off_goes_on_from_there_in_the_same_object(client, stub):
    stub.add_response("get_object", reply(0, 3), OBJECT)
    for start, end in ((3, 7), (7, 10)):
        rest = {"Range": f"bytes={start}-", "IfMatch": "e"}
        stub.add_response("get_object", reply(start, end), OBJECT | rest)

    assert S3Store(client, "corpus").open("a").read() == DATA


def test_a_stream_that_gets_nowhere_is_an_error_and_not_a_short_file(client, stub):
    for _ in range(4):
        stub.add_response("get_object", reply(0, 0))

    with pytest.raises(IncompleteReadError):
        S3Store(client, "corpus").open("a").read()


def test_a_409_is_tried_again(client, stub, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    stub.add_client_error("put_object", "ConditionalRequestConflict", http_status_code=409)
    stub.add_response("put_object", {"ETag": "e"})

    assert S3Store(client, "corpus").put("a", DATA, expect=ABSENT) == "e"


def test_a_conditional_delete_of_what_has_changed_is_no_error(client, stub):
    request = {
        "Bucket": "corpus",
        "Delete": {"Objects": [{"Key": "a", "ETag": "e"}], "Quiet": True},
    }
    refused = {"Errors": [{"Key": "a", "Code": "PreconditionFailed"}]}
    stub.add_response("delete_objects", refused, request)

    S3Store(client, "corpus").delete_if("a", "e")
