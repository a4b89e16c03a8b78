"""moto, with what is slow in it and in botocore done once per process or cut short.

A run makes hundreds of S3 calls and dozens of clients, and nearly all of their cost is HTTP that
nobody reads. Only clients and parsed definitions outlive a test. moto's data never does.
"""

import io
import os
import threading
import uuid
from contextlib import contextmanager
from datetime import UTC
from functools import cache
from unittest import mock

import boto3
import botocore.session
import moto.s3.urls
from botocore.response import StreamingBody
from botocore.validate import validate_parameters
from moto import mock_aws
from moto.s3.models import FakeKey, S3Backend, s3_backends
from moto.stepfunctions.parser.asl.parse.asl_parser import AmazonStateLanguageParser
from moto.stepfunctions.parser.asl.parse.preprocessor import Preprocessor

from tests.stack.template import ACCOUNT, REGION

_MAX_KEYS = 1000
_new_client = boto3.Session.client
_parse = cache(AmazonStateLanguageParser.parse)
_session = boto3.Session(aws_access_key_id="testing", aws_secret_access_key="testing")
_clients = {}
_objects_lock = threading.Lock()


@contextmanager
def emulated():
    """An empty AWS, in which state machines run."""
    with (
        mock.patch("botocore.session.get_session", _bare_session),
        mock.patch.object(boto3.Session, "client", _shared_client),
        mock.patch.object(AmazonStateLanguageParser, "parse", _program),
        mock.patch.object(S3Backend, "_url_module", moto.s3.urls),  # else reloaded for each request
        mock_aws(config={"stepfunctions": {"execute_state_machine": True}}),
    ):
        yield
    for key in [key for key in _clients if key[1]]:  # whose stand-in has gone
        del _clients[key]


def random_etags():
    """Under a KMS key, each write gets an ETag that has nothing to do with its bytes."""
    etag = property(lambda key: vars(key).setdefault("random_etag", f'"{uuid.uuid4().hex}"'))
    return mock.patch.object(FakeKey, "etag", etag)


@cache
def own_client(owner, service):
    """Return a client that nobody else is given, so that its calls can be told from others'."""
    return _new_client(_session, service, REGION)


def _bare_session():
    """A session that only holds settings, as all clients come from `_session`."""
    return botocore.session.Session(include_builtin_handlers=False)


def _shared_client(session, service_name, region_name=None, *, config=None, **options):
    options["region_name"] = region_name or (config and config.region_name) or session.region_name
    endpoint = os.environ.get(f"AWS_ENDPOINT_URL_{service_name.upper().replace('-', '_')}")
    key = service_name, endpoint, repr([options, config and config._user_provided_options])
    if key not in _clients:
        _clients[key] = _new_client(_session, service_name, config=config, **options)
    return _clients[key]


def _program(definition):
    _, tree = _parse(definition)
    return Preprocessor().visit(tree), tree  # a program may hold an execution's state


def s3_shortcut(client, operation, params):
    """Answer a plain read, write or listing from moto's own objects, without HTTP.

    Return None for any other call, and for any that S3 would refuse, except a read of a missing
    key. The caller then sends it. test_rig.py holds the two routes to the same answers.
    """
    answer, understood = _SHORTCUTS.get(operation, (None, set()))
    if not answer or params.keys() - understood:
        return None
    validate_parameters(params, client.meta.service_model.operation_model(operation).input_shape)
    s3 = s3_backends[ACCOUNT]["aws"]
    if params["Bucket"] not in s3.buckets or len(params.get("Key", "").encode()) > 1024:
        return None
    with _objects_lock:
        return answer(client, s3, **params)


def _get(client, s3, Bucket, Key):
    if not (found := s3.get_object(Bucket, Key)):
        error = {"Code": "NoSuchKey", "Message": "The specified key does not exist.", "Key": Key}
        reply = {"Error": error, "ResponseMetadata": {"HTTPStatusCode": 404}}
        raise client.exceptions.NoSuchKey(reply, "GetObject")
    return {
        "Body": StreamingBody(io.BytesIO(found.value), found.size),
        "ContentLength": found.size,
        "ContentType": found.metadata.get("Content-Type", "binary/octet-stream"),
        **_version(found),
    }


def _put(client, s3, Bucket, Key, Body=b"", ContentType=None, IfMatch=None, IfNoneMatch=None):
    old = s3.get_object(Bucket, Key)
    if (IfNoneMatch and old) or (IfMatch and not (old and old.etag == IfMatch)):
        return None
    if not isinstance(Body, bytes):
        return None
    new = s3.put_object(Bucket, Key, Body)
    new.set_metadata({"Content-Type": ContentType} if ContentType else {})
    return {"ETag": new.etag}


def _delete_if(client, s3, Bucket, Delete):
    """moto's own route ignores the condition."""
    [first, *others] = Delete["Objects"]
    if others or "ETag" not in first:
        return None
    found = s3.get_object(Bucket, first["Key"])
    if not found or found.etag != first["ETag"]:
        return {"Errors": [{"Key": first["Key"], "Code": "PreconditionFailed"}]}
    s3.delete_object(Bucket, first["Key"])
    return {"Deleted": []}


def _list(client, s3, Bucket, Prefix=""):
    found, more, _ = s3.list_objects_v2(s3.get_bucket(Bucket), Prefix, None, None, None, _MAX_KEYS)
    if more:
        return None
    contents = [{"Key": each.name, "Size": each.size, **_version(each)} for each in found]
    page = {"IsTruncated": False, "KeyCount": len(contents)}
    return page | {"Contents": contents} if contents else page


def _version(found):
    modified = found.last_modified.replace(microsecond=0, tzinfo=UTC)
    return {"ETag": found.etag, "LastModified": modified}


_SHORTCUTS = {
    "GetObject": (_get, {"Bucket", "Key"}),
    "PutObject": (_put, {"Bucket", "Key", "Body", "ContentType", "IfMatch", "IfNoneMatch"}),
    "DeleteObjects": (_delete_if, {"Bucket", "Delete"}),
    "ListObjectsV2": (_list, {"Bucket", "Prefix"}),
}
