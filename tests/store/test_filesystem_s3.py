import io
import os
import sys
import uuid

import boto3
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from reelsift.errors import InputError
from reelsift.store import s3
from reelsift.store.filesystem import filesystem_for, task_environment
from reelsift.store.remote import Unavailable
from tests.store.filesystem_contract import NOISE, Contract, put, wins
from tests.store.filesystem_servers import Relay, moto_server, use_fake_aws

LARGE = NOISE * 40


@pytest.fixture(scope="module")
def server():
    # The relay's one request at a time makes moto's conditional put atomic, as S3's is.
    with moto_server() as moto, Relay(moto) as relay, pytest.MonkeyPatch.context() as patch:
        use_fake_aws(patch, relay.url)
        patch.setattr(s3, "PART_BYTES", 5 << 20)
        boto3.Session().client("s3").create_bucket(Bucket="videos")
        yield relay


@pytest.fixture
def relay(server):
    yield server
    unmade, server.faults = server.faults, []
    assert not unmade


@pytest.fixture
def root(server):
    return f"s3://videos/{uuid.uuid4().hex}"


@pytest.fixture
def fs(root):
    return filesystem_for(root)


class TestS3(Contract):
    pass


def test_a_large_file_goes_in_parts_and_a_loser_leaves_none(fs, root, relay):
    relay.fail("partNumber=3", (500, b""))
    assert wins(f"{root}/large", LARGE)
    assert not wins(f"{root}/large", LARGE[::-1])
    assert fs.read(f"{root}/large") == LARGE
    assert "Uploads" not in boto3.Session().client("s3").list_multipart_uploads(Bucket="videos")


@pytest.mark.parametrize(
    ("last_request", "data"),
    [("PUT /{}", b"small"), ("POST /{}?uploadId", LARGE)],
    ids=["whole", "parts"],
)
def test_a_lost_reply_hides_neither_a_win_nor_a_loss(fs, root, relay, last_request, data):
    uri = f"{root}/file"
    for expected in (True, False):
        relay.fail(last_request.format(uri.removeprefix("s3://")), "lose reply")
        assert wins(uri, data) == expected
    assert fs.read(uri) == data


@pytest.mark.parametrize("fault", ["hang", "cut body", (503, b"")])
def test_a_read_outlasts_a_fault(fs, root, relay, monkeypatch, fault):
    put(f"{root}/file", NOISE)
    monkeypatch.setenv("REELSIFT_STORE_TIMEOUT", "0.5")
    relay.fail("GET", fault)
    assert fs.read(f"{root}/file") == NOISE


def test_a_write_that_met_another_in_flight_is_repeated(root, relay):
    relay.fail("PUT", (409, b"<Error><Code>ConditionalRequestConflict</Code></Error>"))
    assert wins(f"{root}/file", b"data")


def test_patience_ends(fs, root, relay, monkeypatch):
    monkeypatch.setenv("REELSIFT_STORE_PATIENCE", "0.000001")
    relay.fail("HEAD", (503, b""), times=2)
    with pytest.raises(Unavailable, match=root):
        fs.stat(root)


def test_a_refusal_is_not_retried_or_taken_for_absence(fs, root, relay):
    relay.fail("HEAD", (403, b""))
    with pytest.raises(PermissionError, match=root):
        fs.stat(root)


def test_a_missing_bucket_is_an_error(fs):
    with pytest.raises(FileNotFoundError, match=r"s3://misspelt/a: .*NoSuchBucket"):
        fs.stat("s3://misspelt/a")


def test_listing_and_deleting_span_pages_and_skip_folder_markers(fs, root, monkeypatch):
    monkeypatch.setenv("MOTO_S3_DEFAULT_MAX_KEYS", "2")
    client, prefix = boto3.Session().client("s3"), root.removeprefix("s3://videos/")
    for name in ("", "a/", "a/1", "b_$folder$", "b/2", "c"):
        client.put_object(Bucket="videos", Key=f"{prefix}/{name}")
    assert [entry.uri.removeprefix(root) for entry in fs.walk(root)] == ["/a/1", "/b/2", "/c"]
    fs.delete(root)
    assert fs.stat(root) is None


def test_parquet_fetches_only_the_column_and_row_group_asked_for(fs, root, relay):
    values, stream = np.random.default_rng(0).random((2, 400_000)), io.BytesIO()
    pq.write_table(pa.table({"a": values[0], "b": values[1]}), stream, row_group_size=100_000)
    fs.create(f"{root}/table", stream)
    with fs.open(f"{root}/table") as file:
        parquet = pq.ParquetFile(file)
        relay.bytes_served = 0
        parquet.read_row_group(2, ["a"])
    assert relay.bytes_served == parquet.metadata.row_group(2).column(0).total_compressed_size


def test_a_forked_child_makes_its_own_connection(fs, root, relay):
    put(f"{root}/file")
    if (child := os.fork()) == 0:
        try:
            fs.stat(f"{root}/file")
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    fs.stat(f"{root}/file")
    before, in_child, after = relay.client_ports[-3:]
    assert before == after != in_child


def test_tasks_get_the_endpoint_but_no_keys(root, relay):
    expected = {"AWS_DEFAULT_REGION": "us-east-1", "AWS_ENDPOINT_URL": relay.url}
    assert task_environment([root]) == expected


def test_without_boto3_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    monkeypatch.delitem(sys.modules, "reelsift.store.s3")
    with pytest.raises(InputError, match=r"pip install '\.\[emr\]'"):
        filesystem_for("s3://videos")
