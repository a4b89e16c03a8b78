"""The rig's ways of saving time change no answer, skip no check and leak nothing."""

import boto3
import pytest
from botocore.exceptions import ClientError, ParamValidationError

from tests.stack.aws import s3_shortcut
from tests.stack.iam import OPERATOR
from tests.stack.rig import Stack
from tests.stack.scenes import PATHS, counts, indexed, run, stored

ONE = '"f97c5d29941bfb1b2fdab0874906ab82"'  # the ETag of b"one"
KEY = "state/a b+ü%2F.json"
CALLS = [
    ("get_object", {"Key": KEY}),
    ("list_objects_v2", {"Prefix": "state/"}),
    ("put_object", {"Key": KEY, "Body": b"none", "IfMatch": ONE}),
    ("put_object", {"Key": KEY, "Body": b"one", "IfNoneMatch": "*", "ContentType": "text/plain"}),
    ("put_object", {"Key": KEY, "Body": b"two", "IfNoneMatch": "*"}),
    ("get_object", {"Key": KEY}),
    ("put_object", {"Key": KEY, "Body": b"three", "IfMatch": ONE}),
    ("put_object", {"Key": KEY, "Body": b"four", "IfMatch": ONE}),
    ("get_object", {"Key": KEY}),
    ("get_object", {"Key": KEY, "Range": "bytes=1-2"}),
    ("put_object", {"Key": "state/empty", "Body": b""}),
    ("get_object", {"Key": "state/empty"}),
    ("put_object", {"Key": "landing/site/one.json", "Body": b"{}"}),
    ("list_objects_v2", {"Prefix": "state/"}),
    ("list_objects_v2", {}),
]


def answer(stack, method, params):
    try:
        reply = getattr(stack.s3, method)(Bucket=stack.bucket, **params)
    except ClientError as error:
        return type(error).__name__, error.response["Error"]["Code"]
    fields = ("ETag", "ContentType", "ContentLength", "KeyCount", "IsTruncated")
    return (
        [reply.get(name) for name in fields],
        "Body" in reply and reply["Body"].read(),
        "Contents" in reply and [(o["Key"], o["ETag"], o["Size"]) for o in reply["Contents"]],
    )


def test_the_shortcut_gives_the_answers_and_events_that_http_gives():
    def transcript(shortcut):
        with Stack(Seeds="example.com") as stack:
            stack.shortcut, events = shortcut, []
            stack.route = lambda new: events.extend(new) or []
            answers = [answer(stack, *call) for call in CALLS]
            assert s3_shortcut(stack.s3, "GetObject", {"Bucket": stack.bucket, "Key": KEY})
            with pytest.raises(ParamValidationError):
                stack.s3.get_object(Bucket=stack.bucket, Key="")
            stack.step()
        [[record]] = [event["Records"] for event in events]
        return answers, record["eventName"], record["s3"]["object"]

    assert transcript(shortcut=True) == transcript(shortcut=False)


def test_a_call_that_no_policy_allows_is_refused_and_fails_the_test():
    stack = Stack(Seeds="example.com").__enter__()
    try:
        with stack._acting_as(OPERATOR), pytest.raises(ClientError, match="AccessDenied"):
            boto3.client("s3").put_object(Bucket=stack.bucket, Key="elsewhere", Body=b"")
        assert stack.objects() == {}
    finally:
        with pytest.raises(AssertionError, match=r"denied.*elsewhere"):
            stack.close()


@pytest.mark.slow
def test_a_run_needs_no_shortcut(stack):
    stack.shortcut = False

    assert counts(run(stack)) == ("ok", {"added": 8})
    assert stored(stack) == indexed(stack) == PATHS
