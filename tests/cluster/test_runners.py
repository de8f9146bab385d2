"""The files in conf/ and deploy/, tried with a small job on YARN."""

import json
import subprocess
import sys
from pathlib import Path

import pyspark
import pytest

from reelsift.store.filesystem import filesystem_for, task_environment
from tests.store.filesystem_contract import put

CHECKOUT = Path(__file__).parents[2]


def probe(folder, runner, numbers, *options):
    for task, number in enumerate(numbers):
        put(f"{folder}/número #{task}", str(number).encode())
        put(f"{folder}/in/{task}", f"{folder}/número #{task}\n".encode())
    command = [sys.executable, Path(__file__).with_name("mr_probe.py"), f"{folder}/in"]
    command += ["-r", runner, "-c", CHECKOUT / f"conf/{runner}.conf", "-o", f"{folder}/out"]
    command += ["--python-bin", sys.executable, "-D", "mapreduce.job.reduces=2", *options]
    for name, value in task_environment([folder]).items():
        command += ["--cmdenv", f"{name}={value}"]
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def output(folder):
    fs = filesystem_for(folder)
    parts = [entry.uri for entry in fs.walk(f"{folder}/out") if "/part-" in entry.uri]
    assert len(parts) == 2
    lines = [line for part in parts for line in fs.read(part).splitlines()]
    return dict(map(json.loads, line.split(b"\t")) for line in lines)


@pytest.mark.parametrize("runner", ["hadoop", "spark"])
def test_a_job_runs(hdfs_folder, runner):
    # Spark's jars are on the node already, so they need not be uploaded.
    jars = Path(pyspark.__file__).with_name("jars")
    job = probe(hdfs_folder, runner, [2, 3], "-D", f"spark.yarn.jars=local:{jars}/*")
    assert job.returncode == 0, job.stderr
    results = output(hdfs_folder)
    assert (results["square of 2"], results["square of 3"]) == ([4], [9])


def test_a_packed_environment_is_all_that_a_task_uses(hdfs_folder, tmp_path):
    archive, uri = tmp_path / "environment.tar.gz", f"{hdfs_folder}/environment.tar.gz"
    subprocess.check_call([sys.executable, CHECKOUT / "deploy/pack_environment.py", archive])
    with archive.open("rb") as file:
        filesystem_for(uri).create(uri, file)
    archive.unlink()

    options = ["--python-bin", "environment/bin/python"]
    options += ["-D", f"mapreduce.job.cache.archives={uri}#environment"]
    job = probe(hdfs_folder, "hadoop", [5], *options)
    assert job.returncode == 0, job.stderr
    results = output(hdfs_folder)
    assert results["square of 5"] == [25]
    assert [path for path in results["modules"] if "/environment.tar.gz/" not in path] == []
