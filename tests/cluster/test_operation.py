"""What an operator meets at the terminal: the doctor, failures and interruptions."""

import json
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from reelsift import Collection
from reelsift.store.store import Store
from tests.cluster.checks import CHECKOUT, applications, chunks, files
from tests.store.filesystem_servers import wait_until

ON_YARN = ["-r", "hadoop", "--cores", "1"]
ONE_ATTEMPT = {"mapreduce.map.maxattempts": 1}


@pytest.fixture
def bare_python(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    return f"{tmp_path}/bare/bin/python"


def test_a_failed_tasks_cause_is_shown(archive, cli, hdfs_folder, write_conf):
    Collection(hdfs_folder, runner="inline").ingest(archive.videos, "tno-ins")
    store = Store(hdfs_folder)
    store.filesystem.delete(lost := store.locate(chunks(hdfs_folder)[0].file.name))
    options = ["--store", hdfs_folder, *ON_YARN, "-c", write_conf("hadoop", jobconf=ONE_ATTEMPT)]
    shown = cli("search", archive.image, *options, status=1).stderr
    assert f"the match job failed: {lost} is damaged or out of reach" in shown
    assert "Traceback" not in shown


def test_a_python_without_reelsift_is_explained(cli, hdfs_folder, bare_python, write_conf):
    conf = write_conf("hadoop", python_bin=bare_python, jobconf=ONE_ATTEMPT)
    shown = cli("doctor", "--store", hdfs_folder, *ON_YARN, "-c", conf, status=1).stderr
    assert "ModuleNotFoundError: No module named 'reelsift'" in shown
    assert f"yarn logs -applicationId {applications()[-1]['id']}" in shown
    assert "at org.apache" not in shown


def test_a_job_that_cannot_be_submitted_is_explained(cli, hdfs_folder, write_conf):
    conf = write_conf("hadoop", jobconf={"mapreduce.job.cache.archives": "hdfs:///no such.tgz"})
    shown = cli("doctor", "--store", hdfs_folder, *ON_YARN, "-c", conf, status=1).stderr
    assert "URISyntaxException" in shown


def test_a_store_that_hadoop_would_misread_is_refused(cli, hdfs_folder):
    assert "','" in cli("doctor", "--store", f"{hdfs_folder}/a,b", *ON_YARN, status=2).stderr


def test_spark_runs_without_hadoop_and_shows_why_an_executor_failed(
    cli, bare_python, write_conf, tmp_path
):
    plain = {name: value for name, value in os.environ.items() if not name.startswith("HADOOP")}
    plain["PATH"] = os.defpath
    command = ["doctor", "--store", tmp_path / "store", "-r", "spark", "--cores", 1]
    assert " ok" in cli(*command, env=plain).stdout
    command += ["-c", write_conf("spark", task_python_bin=bare_python)]
    assert "No module named 'reelsift'" in cli(*command, env=plain, status=1).stderr


def test_an_interrupted_driver_ends_its_job(hdfs_folder, write_conf, tmp_path):
    stuck = ["sh", "-c", f"touch {tmp_path}/started; sleep 600"]
    command = [Path(sys.executable).with_name("reelsift"), "doctor", "--store", hdfs_folder]
    command += [*ON_YARN, "-c", write_conf("hadoop", python_bin=stuck)]
    with subprocess.Popen(command) as driver:
        try:
            wait_until(lambda: (tmp_path / "started").exists() or driver.poll(), 300)
        finally:
            driver.terminate()
    assert driver.returncode == 1
    assert applications()[-1]["state"] == "KILLED"
    assert files(hdfs_folder) == set()


def test_a_packed_environment_works_and_compiles_once(
    cli, hdfs_videos, hdfs_folder, write_conf, tmp_path
):
    packed, store = tmp_path / "environment.tar.gz", Store(hdfs_folder)
    subprocess.check_call([sys.executable, CHECKOUT / "deploy/pack_environment.py", packed])
    with packed.open("rb") as file:
        store.filesystem.create(store.locate(packed.name), file)
    packed.unlink()
    conf = write_conf(
        "hadoop",
        python_bin="environment/bin/python",
        jobconf={"mapreduce.job.cache.archives": f"{store.locate(packed.name)}#environment"},
        # YARN unpacks read-only, which would not stop numba when the tests are run by root.
        cmdenv={"NUMBA_CACHE_LOCATOR_CLASSES": "UserWideCacheLocator"},
    )
    users = Path(os.environ["REELSIFT_HADOOP_STATE"], "data/nm-local-dir/usercache")
    cache = users / os.environ["HADOOP_USER_NAME"] / "reelsift-cache"
    shutil.rmtree(cache, ignore_errors=True)

    def kernels_after_a_checkup():
        options = ["--store", hdfs_folder, *ON_YARN, "-c", conf, "--format", "json"]
        assert json.loads(cli("doctor", hdfs_videos, *options).stdout)["verdict"] == "ok"
        return {file: file.stat().st_mtime_ns for file in cache.rglob("*.nb[ci]")}

    assert (compiled := kernels_after_a_checkup())
    # A compiled kernel names its source file, which shows whose code the task ran.
    assert any(b"/environment.tar.gz/" in file.read_bytes() for file in compiled)
    assert kernels_after_a_checkup() == compiled
