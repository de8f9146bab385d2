"""What `-r emr` asks of AWS, against moto. moto runs no steps, so `run_step` does."""

import io
import os
import re
import shlex
import time
import uuid
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import boto3
import pytest
from botocore.client import BaseClient
from botocore.exceptions import ClientError
from moto.emr.models import emr_backends

from reelsift import Collection, ReelsiftError
from reelsift.store.filesystem import filesystem_for
from tests.store.filesystem_contract import put
from tests.store.filesystem_servers import moto_server, use_fake_aws

CHECKOUT = Path(__file__).parents[2]
ACCOUNT, REGION = "123456789012", "us-east-1"


def files(folder):
    return sorted(entry.uri for entry in filesystem_for(folder).walk(folder))


def read(uri):
    return filesystem_for(uri).read(uri)


def values(arguments, option):
    return [arguments[at + 1] for at, name in enumerate(arguments) if name == option]


def run_step(arguments):
    """Run a step's own commands on its own files in S3: each mapper, a sort, and one reducer."""

    def run(command, lines):
        _, script, *options = shlex.split(*values(arguments, command))
        assert any(uri.endswith(f"#{script}") for uri in values(arguments, "-files"))
        job = import_module(f"reelsift_jobs.{Path(script).stem}").JOB(options)
        job.sandbox(stdin=io.BytesIO(lines)).execute()
        return job.stdout.getvalue().splitlines(keepends=True)

    [source], [target] = values(arguments, "-input"), values(arguments, "-output")
    mapped = sorted(line for uri in files(source) for line in run("-mapper", read(uri)))
    put(f"{target.rstrip('/')}/part-00000", b"".join(run("-reducer", b"".join(mapped))))


@pytest.fixture(scope="module")
def endpoint():
    with moto_server() as address:
        yield f"http://{address}"


@pytest.fixture
def bucket(endpoint, monkeypatch):
    use_fake_aws(monkeypatch, endpoint)
    boto3.Session().client("s3").create_bucket(Bucket=(name := uuid.uuid4().hex))
    return f"s3://{name}"


@pytest.fixture
def aws(endpoint, bucket, tmp_path, monkeypatch):
    """An account whose steps end when they are asked about, as `aws.work` makes them."""
    (tmp_path / "deploy").symlink_to(CHECKOUT / "deploy")
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist/reelsift-0-py3-none-any.whl").touch()
    monkeypatch.chdir(tmp_path)
    clusters = emr_backends[ACCOUNT][REGION].clusters
    clusters.clear()
    aws = SimpleNamespace(calls=[], work=run_step, store=f"{bucket}/store")
    aws.emr = boto3.Session().client("emr")
    aws.states = lambda: [cluster.state for cluster in clusters.values()]
    aws.asked = lambda wanted: [given for name, given in aws.calls if name == wanted]

    def collection(**settings):
        settings |= {f"{name}_endpoint": endpoint for name in ("ec2", "emr", "iam", "s3")}
        settings |= {"region": REGION, "check_cluster_every": 0}
        (tmp_path / "account.conf").write_text(repr({"runners": {"emr": settings}}))
        confs = [CHECKOUT / "conf/emr.conf", "account.conf"]
        return Collection(aws.store, runner="emr", conf=confs, cores=2)

    def call(client, name, given, original=BaseClient._make_api_call):
        aws.calls.append((name, given))
        reply = original(client, name, given)
        if name == "DescribeStep":
            try:
                aws.work(reply["Step"]["Config"]["Args"])
                reply["Step"]["Status"]["State"] = "COMPLETED"
            except Exception:
                reply["Step"]["Status"]["State"] = "FAILED"
        return reply

    def sleep(seconds):
        assert not seconds, "mrjob is waiting for nothing"

    aws.collection = collection
    monkeypatch.setattr(BaseClient, "_make_api_call", call)
    monkeypatch.setattr("mrjob.emr.time", SimpleNamespace(sleep=sleep, time=time.time))
    return aws


def ranking(collection, archive):
    hits = collection.search_topics(archive.topics)
    return [replace(hit, video=os.path.basename(hit.video)) for hit in hits]


@pytest.fixture(scope="module")
def expected(archive, tmp_path_factory):
    collection = Collection(tmp_path_factory.mktemp("store"), runner="inline")
    collection.ingest(archive.videos)
    return ranking(collection, archive)


def test_the_default_runner_works_with_store_and_videos_on_s3(archive, bucket, expected):
    for video in archive.videos.iterdir():
        put(f"{bucket}/videos/{video.name}", video.read_bytes())
    collection = Collection(f"{bucket}/store")
    collection.ingest(f"{bucket}/videos")
    assert ranking(collection, archive) == expected


def test_one_cluster_serves_a_whole_workflow_and_ends(archive, aws, expected):
    aws.collection().ingest(archive.videos)

    assert aws.states() == ["TERMINATED"]
    steps = [
        step["HadoopJarStep"] for call in aws.asked("AddJobFlowSteps") for step in call["Steps"]
    ]
    assert [values(step["Args"], "-mapper")[0].split()[:2] for step in steps] == [
        ["/mnt/reelsift/bin/python", f"mr_{name}.py"] for name in ("extract", "codebook", "encode")
    ]
    assert ranking(Collection(aws.store), archive) == expected
    assert files(f"{aws.store}/work") == []

    uploads = [Path(call["Key"]).name for call in aws.asked("PutObject")]
    assert uploads.count("bootstrap.sh") == uploads.count("dist.tar.gz") == 1
    assert not {"CreateBucket", "ListBuckets", "CreateRole"} & {name for name, _ in aws.calls}


def test_the_cluster_bootstrap_and_step_are_as_emr_conf_says(aws):
    uploaded = {}

    def look_then_run(arguments):
        uploaded.update({uri: read(uri) for uri in files(aws.store)})
        run_step(arguments)

    aws.work = look_then_run
    [checkup] = aws.collection().doctor()
    assert checkup.problems == []

    [cluster] = aws.asked("RunJobFlow")
    assert cluster["ReleaseLabel"].startswith("emr-7.")
    assert cluster["Instances"]["KeepJobFlowAliveWhenNoSteps"]
    assert cluster["AutoTerminationPolicy"]["IdleTimeout"] > 0
    assert {"Key": "for-use-with-amazon-emr-managed-policies", "Value": "true"} in cluster["Tags"]
    assert cluster["LogUri"] == f"{aws.store}/emr-logs/"
    script = uploaded[cluster["BootstrapActions"][0]["ScriptBootstrapAction"]["Path"]].decode()
    assert re.search(r"bash \S+/bootstrap.sh \S+/dist/?\n", script), script
    assert (CHECKOUT / "deploy/emr/bootstrap.sh").read_bytes() in uploaded.values()

    [[step]] = [call["Steps"] for call in aws.asked("AddJobFlowSteps")]
    arguments = step["HadoopJarStep"]["Args"]
    assert values(arguments, "-files")[0].partition("#")[0] in uploaded
    assert "mapreduce.job.reduces=1" in values(arguments, "-D")
    assert "XDG_CACHE_HOME=../../../reelsift-cache" in values(arguments, "-cmdenv")
    assert "fake-secret" not in repr([cluster, step, script])


def test_a_failed_task_is_explained_and_the_cluster_ends(archive, aws):
    Collection(aws.store).ingest(archive.videos, "tno-ins")
    filesystem_for(aws.store).delete(f"{aws.store}/data")
    with pytest.raises(ReelsiftError, match=r"match job failed: \S+parquet is damaged"):
        aws.collection().search_topics(archive.topics)
    assert aws.states() == ["TERMINATED"]


def test_a_step_that_never_reached_our_code_points_to_the_logs(aws):
    def fail(_):
        raise RuntimeError

    aws.work = fail
    with pytest.raises(ReelsiftError, match=f"logs will be in {aws.store}/emr-logs"):
        aws.collection().doctor()
    assert aws.states() == ["TERMINATED"]


def interrupt(_):
    raise KeyboardInterrupt


def test_ctrl_c_ends_the_cluster(aws):
    aws.work = interrupt
    with pytest.raises(KeyboardInterrupt):
        aws.collection().doctor()
    assert aws.states() == ["TERMINATED"]
    assert files(aws.store) == []


def test_a_cluster_that_cannot_be_ended_is_named(aws, monkeypatch):
    def refuse(client, name, given, original=BaseClient._make_api_call):
        if name == "TerminateJobFlows":
            raise ClientError({"Error": {"Code": "AccessDeniedException"}}, name)
        return original(client, name, given)

    monkeypatch.setattr(BaseClient, "_make_api_call", refuse)
    with pytest.raises(ReelsiftError, match="aws emr terminate-clusters --cluster-ids j-"):
        aws.collection().doctor()


def test_a_users_own_cluster_is_left_running(aws):
    machines = {"MasterInstanceType": "m6i.xlarge", "SlaveInstanceType": "m6i.xlarge"}
    own = aws.emr.run_job_flow(
        Name="own",
        ReleaseLabel="emr-7.13.0",
        Applications=[{"Name": "Hadoop"}],
        Instances=machines | {"InstanceCount": 2, "KeepJobFlowAliveWhenNoSteps": True},
        JobFlowRole="EMR_EC2_DefaultRole",
        ServiceRole="EMR_DefaultRole_V2",
    )["JobFlowId"]
    collection = aws.collection(cluster_id=own)
    collection.doctor()
    aws.work = interrupt
    with pytest.raises(KeyboardInterrupt):
        collection.doctor()
    assert [call["JobFlowId"] for call in aws.asked("AddJobFlowSteps")] == [own, own]
    assert len(aws.states()) == 1
    assert not aws.asked("TerminateJobFlows")
