"""These tests run inside the single-node Hadoop: deploy/hadoop/cluster run pytest tests/cluster

A job takes many seconds there, so tests share stores, and only one job runs where one will do.
"""

import json
import os
import uuid

import pytest

from reelsift import Collection
from reelsift.store.filesystem import filesystem_for
from reelsift.workflows.launch import Launcher
from tests.cluster.checks import PRESETS
from tests.store.filesystem_contract import put

INSIDE = "REELSIFT_HADOOP_NAMESPACE" in os.environ

# It installs packages, and no index can be reached from inside. Run it with plain pytest.
collect_ignore = ["test_emr_bootstrap.py"] if INSIDE else []


@pytest.fixture(scope="session")
def hadoop():
    """The hdfs:/// URI of a folder that lasts for the session."""
    if not INSIDE:
        pytest.fail(
            "no Hadoop: run `deploy/hadoop/cluster start`, then "
            "`deploy/hadoop/cluster run pytest tests/cluster`",
            pytrace=False,
        )
    folder = f"hdfs:///tests/{uuid.uuid4().hex}"
    yield folder
    filesystem_for(folder).delete(folder)


@pytest.fixture(scope="session", autouse=True)
def one_mapper_a_core():
    """So little video would otherwise be left to one."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Launcher, "task_count", lambda launcher, *_: launcher.cores)
        yield


@pytest.fixture
def hdfs_folder(hadoop):
    """The hdfs:/// URI of an unused folder."""
    return f"{hadoop}/{uuid.uuid4().hex}"


@pytest.fixture(scope="session")
def hdfs_videos(hadoop, archive):
    """The archive's videos, in a folder whose name a shell or a URL would spoil."""
    folder = f"{hadoop}/vidéos #1"
    for video in archive.videos.iterdir():
        put(f"{folder}/{video.name}", video.read_bytes())
    return folder


@pytest.fixture(scope="session")
def inline_store(archive, tmp_path_factory):
    """The archive as the inline runner ingests it on local disk: what clusters must equal."""
    store = tmp_path_factory.mktemp("inline")
    Collection(store, runner="inline").ingest(archive.videos, PRESETS)
    return str(store)


@pytest.fixture
def write_conf(tmp_path):
    """Makes an mrjob conf file of some settings."""

    def write(runner, **settings):
        path = tmp_path / f"{uuid.uuid4().hex}.conf"
        path.write_text(json.dumps({"runners": {runner: settings}}))
        return path

    return write
