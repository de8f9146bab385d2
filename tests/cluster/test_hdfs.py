import io
import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from reelsift.store.filesystem import filesystem_for
from tests.cluster.checks import CLUSTER, datanode_is_down
from tests.store.filesystem_contract import AWKWARD_NAMES, NOISE, Contract, put, wins
from tests.store.filesystem_servers import Relay, refusing_url, wait_until

NAMENODE = "localhost:9870"


def remote_exception(name):
    return 403, json.dumps({"RemoteException": {"exception": name, "message": name}}).encode()


def names_in(folder):
    """Hidden ones too."""
    url = f"http://{NAMENODE}/webhdfs/v1{folder.removeprefix('hdfs://')}?op=LISTSTATUS"
    return [item["pathSuffix"] for item in requests.get(url).json()["FileStatuses"]["FileStatus"]]


@pytest.fixture
def root(hdfs_folder):
    return hdfs_folder


@pytest.fixture
def fs(root):
    return filesystem_for(root)


@pytest.fixture
def relay(root, monkeypatch):
    with Relay(NAMENODE) as relay:
        monkeypatch.setenv("REELSIFT_WEBHDFS", relay.url)
        yield relay
        monkeypatch.undo()
        assert not relay.faults


class TestHdfs(Contract):
    pass


@pytest.mark.parametrize("prefix", ["hdfs://localhost:8020", f"webhdfs://{NAMENODE}"])
def test_other_spellings_reach_the_same_files(fs, root, prefix):
    put(f"{root}/file")
    folder = root.replace("hdfs://", prefix)
    assert [entry.uri for entry in fs.walk(folder)] == [f"{folder}/file"]


def test_hadoops_own_client_sees_the_same_names(root):
    for name in AWKWARD_NAMES:
        put(f"{root}/{name}")
    listing = subprocess.check_output(
        ["hadoop", "fs", "-ls", "-C", root], env=os.environ | {"LC_ALL": "C.UTF-8"}, text=True
    )
    assert {line.rpartition("/")[2] for line in listing.splitlines()} == set(AWKWARD_NAMES)


def test_permissions_apply_to_the_named_user(root, monkeypatch):
    put(f"{root}/file")
    with monkeypatch.context() as patch:
        patch.setenv("HADOOP_USER_NAME", "guest")
        with pytest.raises(PermissionError, match="user=guest"):
            put(f"{root}/other")


@pytest.mark.parametrize("name", ["file/below", "12:30"])
def test_an_impossible_name_fails_at_once_and_not_as_a_lost_race(root, name):
    put(f"{root}/file")
    with pytest.raises(OSError, match=name) as caught:
        put(f"{root}/{name}")
    assert not isinstance(caught.value, FileExistsError | ConnectionError)
    assert names_in(root) == ["file"]


@pytest.mark.parametrize("fault", [remote_exception("StandbyException"), "hang", (503, b"")])
def test_the_active_namenode_is_found_and_remembered(fs, root, monkeypatch, fault):
    with refusing_url() as dead, Relay() as other, monkeypatch.context() as patch:
        other.fail("", fault, times=100)
        patch.setenv("REELSIFT_WEBHDFS", f"{dead};{other.url};http://{NAMENODE}")
        patch.setenv("REELSIFT_STORE_TIMEOUT", "3")
        put(f"{root}/file")
        assert fs.read(f"{root}/file") == b"data"
        assert len(other.requests) == 1


@pytest.mark.parametrize("name", ["StandbyException", "SafeModeException"])
def test_a_spell_without_an_active_namenode_is_waited_out(fs, root, relay, name):
    for operation in ("CREATE", "RENAME", "OPEN"):
        relay.fail(f"op={operation}", remote_exception(name), times=2)
    put(f"{root}/file")
    assert fs.read(f"{root}/file") == b"data"


def test_a_lost_reply_does_not_hide_a_win(fs, root, relay):
    relay.fail("op=RENAME", "lose reply")
    assert wins(f"{root}/file", b"data")
    assert names_in(root) == ["file"]


def test_a_lost_reply_does_not_hide_a_loss(fs, root, relay):
    class Overtaken(io.BytesIO):
        def read(self, size=-1):
            if self.tell() == 0:
                put(f"{root}/file", b"data")
                relay.fail("op=RENAME", "lose reply")
            return super().read(size)

    with pytest.raises(FileExistsError):
        fs.create(f"{root}/file", Overtaken(b"data"))
    assert names_in(root) == ["file"]


def test_a_read_asks_for_just_its_range(fs, root, relay):
    put(f"{root}/file", NOISE)
    with fs.open(f"{root}/file") as file:
        relay.requests.clear()
        file.seek(1234)
        assert file.read(56) == NOISE[1234:1290]
    [request] = relay.requests
    assert "offset=1234&length=56&" in request


def test_a_read_and_a_write_span_a_datanode_restart(fs, root):
    data = NOISE * 40
    put(f"{root}/old", data)
    old = fs.open(f"{root}/old")
    start = old.read(1000)

    class Interrupted(io.BytesIO):
        """Has the DataNode killed while it holds part of this upload."""

        restart = rest = None
        passes = 0

        def read(self, size=-1):
            self.passes += self.tell() == 0
            if self.tell() and not self.restart:
                wait_until(lambda: len(names_in(root)) == 2)
                self.restart = pool.submit(
                    subprocess.check_call, [CLUSTER, "restart-datanode", "2"]
                )
                wait_until(datanode_is_down)
                self.rest = pool.submit(old.read)
            return super().read(size)

    with old, ThreadPoolExecutor() as pool:
        fs.create(f"{root}/new", source := Interrupted(data))
        source.restart.result()
        assert start + source.rest.result() == data
    assert source.passes > 1
    assert fs.read(f"{root}/new") == data
    assert names_in(root) == ["new", "old"]
