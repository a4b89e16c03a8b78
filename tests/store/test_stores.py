"""Every store keeps the same promises."""

from datetime import UTC, datetime
from io import BytesIO

import boto3
import pytest
from botocore.stub import Stubber

from shared.corpus.budget import Budget
from shared.errors import SitekbError
from shared.store.base import ABSENT, Conflict
from shared.store.folder import FolderStore
from shared.store.s3 import DeleteFailed, S3Store
from tests.standins.memory import MemoryStore


def test_objects_are_written_listed_and_deleted(either_store):
    etag = either_store.put("state/a/1", b"one")
    either_store.upload("state/ab/2", BytesIO(b"two"))
    assert either_store.etags("state/a/") == {"state/a/1": etag}
    assert either_store.get_with_etag("state/a/1") == (b"one", etag)
    assert either_store.get_with_etag("state/a/absent") == (None, ABSENT)
    assert {"a", "ab"} <= set(either_store.folders("state/"))
    either_store.delete(["state/a/1", "state/a/absent"])
    assert (either_store.get("state/a/1"), either_store.get("state/ab/2")) == (None, b"two")
    assert "a" not in either_store.folders("state/")


def test_a_conditional_write_replaces_only_what_it_expects(either_store):
    with pytest.raises(Conflict):
        either_store.put("state/x", b"first", expect='"0123"')
    first = either_store.put("state/x", b"first", expect=ABSENT)
    either_store.put("state/x", b"second", expect=first)
    for stale in (ABSENT, first):
        with pytest.raises(Conflict):
            either_store.put("state/x", b"third", expect=stale)
    assert either_store.get("state/x") == b"second"


def test_a_key_cannot_leave_the_folder(tmp_path):
    with pytest.raises(SitekbError, match="outside the corpus"):
        FolderStore(tmp_path).get("landing/site/../../../secret")


def test_a_second_process_is_kept_from_a_site_but_not_from_others(tmp_path):
    store = FolderStore(tmp_path)
    with store.exclusively("a"), store.exclusively("b"), pytest.raises(SitekbError, match="of a"):
        store.exclusively("a").__enter__()


def test_objects_that_s3_kept_despite_a_200_are_deleted_again_or_reported():
    client = boto3.Session().client("s3")
    kept = {"Errors": [{"Key": "b", "Code": "InternalError"}]}
    with Stubber(client) as stub:
        stub.add_response("delete_objects", kept)
        only_b = {"Bucket": "corpus", "Delete": {"Objects": [{"Key": "b"}], "Quiet": True}}
        stub.add_response("delete_objects", {}, only_b)
        S3Store(client, "corpus").delete(["a", "b"])
        for _ in range(4):
            stub.add_response("delete_objects", kept)
        with pytest.raises(DeleteFailed):
            S3Store(client, "corpus").delete(["b"])


def test_the_budget_is_shared_and_a_repeated_reservation_costs_nothing(either_store):
    budget = Budget(either_store, 0.15, datetime(2027, 1, 1, tzinfo=UTC))
    assert [budget.reserve(purpose, 70, 0.0015) for purpose in ("a", "a", "b", "c")] == [
        70,
        70,
        30,
        0,
    ]
    budget.settle("a", 0.09)
    assert (budget.reserve("c", 70, 0.0015), budget.spent_usd()) == (10, 0.15)


def test_fetchers_with_different_prices_share_one_budget():
    budget = Budget(MemoryStore(), 1, datetime(2027, 1, 1, tzinfo=UTC))
    assert [budget.reserve("a", 3, 0.25), budget.reserve("b", 9, 0.1)] == [3, 2]
    assert budget.spent_usd() == 0.95


def test_a_ledger_that_can_never_be_written_is_given_up_on(monkeypatch):
    def refuse(key, data, expect):
        raise Conflict(key)

    store = MemoryStore()
    monkeypatch.setattr(store, "put", refuse)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with pytest.raises(SitekbError, match="keep writing"):
        Budget(store, 1, datetime(2027, 1, 1, tzinfo=UTC)).reserve("a", 1, 0.1)


def test_the_sweep_leaves_a_file_that_another_sites_run_is_writing(tmp_path):
    store, blocks = FolderStore(tmp_path), [b"", b"b", b"a" * 2**16]

    class Download:
        def read(self, size):
            with store.exclusively("other"):
                return blocks.pop()

    store.upload("landing/site/file", Download())
    assert store.get("landing/site/file") == b"a" * 2**16 + b"b"
