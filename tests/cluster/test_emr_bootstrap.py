"""The bootstrap script, run for real. It needs a package index, and so runs outside Hadoop."""

import importlib.metadata
import re
import shutil
import subprocess
import sys
from pathlib import Path

import boto3
from mrjob.emr import EMRJobRunner

from reelsift.store.filesystem import filesystem_for
from tests.cluster.mr_probe import Probe
from tests.store.filesystem_servers import moto_server, use_fake_aws

CHECKOUT = Path(__file__).parents[2]


def bootstrap(*arguments):
    command = ["bash", CHECKOUT / "deploy/emr/bootstrap.sh", *arguments]
    return subprocess.run(command, capture_output=True, text=True, umask=0o077)


def test_it_installs_the_wheel_at_the_given_versions_for_all_users(tmp_path):
    source, dist, prefix = tmp_path / "source", tmp_path / "dist", tmp_path / "node"
    unneeded = shutil.ignore_patterns(".*", "build", "*.egg-info")
    shutil.copytree(CHECKOUT, source, ignore=unneeded)  # A build leaves files behind.
    subprocess.check_call([sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", dist, source])
    assert importlib.metadata.version("tenacity") != "9.0.0"
    (dist / "constraints.txt").write_text("tenacity==9.0.0\n")

    result = bootstrap(dist, prefix)
    assert result.returncode == 0, result.stderr
    script = (
        "import importlib.metadata as m, reelsift as r; print(m.version('tenacity'), r.__file__)"
    )
    version, path = subprocess.check_output(
        [prefix / "bin/python", "-c", script], text=True
    ).split()
    assert version == "9.0.0"
    assert Path(path).is_relative_to(prefix)
    assert Path(path).stat().st_mode & 0o004
    shutil.rmtree(prefix)


def test_without_a_wheel_it_says_how_to_build_one(tmp_path):
    result = bootstrap(tmp_path, tmp_path / "node")
    assert result.returncode == 2
    assert "pip wheel" in result.stderr


def test_emr_conf_ships_the_script_and_runs_the_python_that_it_installs(tmp_path, monkeypatch):
    (tmp_path / "deploy").symlink_to(CHECKOUT / "deploy")
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/reelsift-0-py3-none-any.whl").touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(EMRJobRunner, "_finish_run", lambda _: None)  # moto's steps never end.

    with moto_server() as address:
        use_fake_aws(monkeypatch, url := f"http://{address}")
        s3, emr = map(boto3.Session().client, ("s3", "emr"))
        s3.create_bucket(Bucket="store")
        s3.put_object(Bucket="store", Key="in/0")
        options = ["-r", "emr", "-c", str(CHECKOUT / "conf/emr.conf"), "s3://store/in"]
        options += ["--region=us-east-1", "--cloud-tmp-dir=s3://store/tmp", "--cleanup=NONE"]
        options += ["--cloud-fs-sync-secs=0"]
        options += [f"--{service}-endpoint={url}" for service in ("ec2", "emr", "iam", "s3")]
        with Probe(options).make_runner() as runner:
            runner.run()
            cluster = {"ClusterId": runner.get_cluster_id()}
            [step] = emr.list_steps(**cluster)["Steps"]
            [action] = emr.list_bootstrap_actions(**cluster)["BootstrapActions"]
            script = filesystem_for("s3://").read(action["ScriptPath"]).decode()
            tags = emr.describe_cluster(**cluster)["Cluster"]["Tags"]

    assert re.search(r"bash \S+/bootstrap.sh \S+/dist/?\n", script), script
    assert "/mnt/reelsift/bin/python mr_probe.py --step-num=0 --mapper" in step["Config"]["Args"]
    assert {"Key": "for-use-with-amazon-emr-managed-policies", "Value": "true"} in tags
