"""Whatever fails, a store ends up with each frame exactly once."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from reelsift import Collection
from reelsift.store.store import Store
from tests.cluster.checks import (
    CLUSTER,
    applications,
    chunks,
    datanode_is_down,
    files,
    frames,
    ranking,
)
from tests.store.filesystem_servers import wait_until

HDFS = "hdfs://localhost:8020"
FINISHED_JOBS = "/tmp/hadoop-yarn/staging/history/done_intermediate"
DOOMED_DRIVER = """
import os, signal, sys
from reelsift import Collection
from reelsift.store.store import Store

Store.publish = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
Collection(sys.argv[1], runner="hadoop", cores=1).ingest(sys.argv[2], "tno-ins")
"""


def published(store):
    return {Path(chunk.file.name).name for chunk in chunks(store)}


def test_a_killed_attempt_a_duplicate_and_a_datanode_restart(
    archive, hdfs_videos, hdfs_folder, inline_store, write_conf, tmp_path
):
    python = [sys.executable, str(Path(__file__).with_name("faulty_python.py")), str(tmp_path)]
    # Hadoop's own open files would survive on other replicas. We have none, so they go on disk.
    jobconf = {
        "fs.defaultFS": "file:///",
        "yarn.app.mapreduce.am.staging-dir": f"file://{tmp_path}/staging",
        "mapreduce.jobhistory.intermediate-done-dir": f"{HDFS}{FINISHED_JOBS}",
        "mapreduce.map.maxattempts": 6,  # The outage may cost some too.
    }
    conf = write_conf("hadoop", python_bin=python, jobconf=jobconf)
    store = hdfs_folder.replace("hdfs://", HDFS)
    collection = Collection(store, runner="hadoop", conf=conf, cores=2)
    with ThreadPoolExecutor() as pool:
        ingestion = pool.submit(collection.ingest, hdfs_videos, "tno-ins")
        try:
            marks = [tmp_path / name for name in ("ready", "discarded")]
            wait_until(lambda: ingestion.done() or all(map(Path.exists, marks)), 600)
            restart = pool.submit(subprocess.check_call, [CLUSTER, "restart-datanode", "2"])
            wait_until(datanode_is_down)
        finally:
            (tmp_path / "down").touch()
        restart.result()
        assert not ingestion.result().refused

    unpublished = files(f"{store}/data") - published(store)
    assert {(tmp_path / fault).read_text() for fault in ("killed", "discarded")} <= unpublished
    assert (tmp_path / "delayed").read_text() in published(store)
    assert frames(hdfs_folder) == frames(inline_store)
    assert ranking(hdfs_folder, archive.topics) == ranking(inline_store, archive.topics)


def test_a_killed_driver_and_then_two_that_race(
    archive, hdfs_videos, hdfs_folder, inline_store, monkeypatch
):
    driver = subprocess.run([sys.executable, "-c", DOOMED_DRIVER, hdfs_folder, hdfs_videos])
    assert driver.returncode == -signal.SIGKILL
    assert (orphans := files(f"{hdfs_folder}/data"))
    assert Store(hdfs_folder).latest().number == 0

    start, publish, outcomes = threading.Barrier(2), Store.publish, []

    def publish_together(store, parent, *arguments):
        if parent.number == 0:
            start.wait(600)
        outcomes.append(won := publish(store, parent, *arguments))
        return won

    def ingest(names):
        videos = [f"{hdfs_videos}/{name}.mp4" for name in names]
        return Collection(hdfs_folder, runner="hadoop", cores=1).ingest(videos, "tno-ins").snapshot

    monkeypatch.setattr(Store, "publish", publish_together)
    before = len(applications())
    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(ingest, ["ab", "bc"])) == [1, 2]

    assert sorted(map(bool, outcomes)) == [False, True, True]
    assert len(applications()) == before + 2  # The loser did not decode again.
    assert not orphans & published(hdfs_folder)
    assert frames(hdfs_folder) == frames(inline_store)
    assert ranking(hdfs_folder, archive.topics) == ranking(inline_store, archive.topics)
