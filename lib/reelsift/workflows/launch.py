"""The one place that starts mrjob runners.

mrjob is imported only once a job runs, since a search in one process needs none.
"""

import logging
import math
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cached_property
from importlib import import_module, resources
from pathlib import Path
from typing import Any, Self

import cv2
lazy from mrjob.conf import ClearedValue, dump_mrjob_conf
lazy from mrjob.emr import EMRJobRunner
lazy from mrjob.step import StepFailedException

from reelsift.errors import InputError, ReelsiftError
from reelsift.store.filesystem import scheme_of, task_environment
from reelsift.store.leases import Lease, new_run
from reelsift.store.store import Store
from reelsift.workflows import failures, wire
from reelsift.workflows.options import Options
from reelsift.workflows.progress import watch_tasks

CLUSTER_CORES = 4
FORKED_WAVES = 4  # Forks cost next to nothing, and small tasks keep every core busy to the end.


class Launcher:
    """Runs one workflow's jobs, and leaves neither scratch files nor a cluster behind."""

    def __init__(self, store: Store, options: Options) -> None:
        self.store, self.options = store, options
        self.run_id = new_run()
        self.lease = Lease(store, self.run_id)
        self.seconds = defaultdict[str, float](float)  # spent on the jobs of each name
        self.work = f"work/{self.run_id}"  # scratch space on the store
        self.locations = {store.uri}  # what tasks must be able to reach
        self._jobs = 0
        self._unswept: list[str] = []
        self._yarn: failures.YarnJob | None = None  # the latest
        self._cleanup = ExitStack()
        local_cores = 1 if options.runner == "inline" else cv2.getNumberOfCPUs()
        self.cores: int = options.cores or (CLUSTER_CORES if options.is_cluster else local_cores)
        for path in options.conf:
            if not Path(path).is_file():
                raise InputError(f"{path}: no such mrjob conf file")
        if options.runner == "emr" and not (options.conf and scheme_of(store.uri) == "s3"):
            raise InputError("-r emr needs an s3:// store and -c conf/emr.conf")
        if options.is_cluster and (odd := re.search(r"[\s,#?%*{}\[\]]", store.uri)):
            raise InputError(
                f"{store.uri}: -r {options.runner} would misread the {odd[0]!r} in this path; "
                "give the store a plainer one"
            )

    def __enter__(self) -> Self:
        self.lease.start()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self._cleanup.close()  # First, since a cluster costs money and may still be writing.
        finally:
            self.lease.stop()
            if self.lease.is_taken or self.options.is_cluster:
                self.store.filesystem.delete(self.store.locate(self.work))

    def sweep(self) -> None:
        """Free the scratch space of the jobs so far, whose results must have been used."""
        if self.stages_local_files:
            self._unswept.append(f"{self.work}/sources")
        while self._unswept:
            self.store.filesystem.delete(self.store.locate(self._unswept.pop()))

    @property
    def stages_local_files(self) -> bool:
        """With a local store, a cluster's nodes are taken to share this machine's mounts."""
        return self.options.is_cluster and bool(scheme_of(self.store.uri))

    def task_count(self, needed: float, useful: float = math.inf) -> int:
        """Whole waves of tasks: at least `needed`, but no more than are `useful`."""
        waves = 1 if self.options.runner else FORKED_WAVES
        count = self.cores * max(math.ceil(needed / self.cores), waves)
        return max(math.ceil(min(count, useful)), 1)

    def run(
        self, name: str, plan: object, tasks: Sequence[object], reducers: int = 1
    ) -> list[tuple[Any, Any]]:
        """Run `reelsift_jobs.mr_<name>` with one mapper for each task, and return its records."""
        started = time.monotonic()
        self.lease.hold()
        self._jobs += 1
        folder = f"{self.work}/{self._jobs}-{name}"
        self._unswept.append(folder)
        self.store.write(f"{folder}/plan", wire.to_bytes(plan))
        # mrjob's own runners read only local files, and a cluster only shared ones.
        exchange = self.store if self.options.is_cluster else Store(str(self._local_folder))
        lines = {f"{folder}/in/{n:06d}": wire.to_line(task) + b"\n" for n, task in enumerate(tasks)}
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(exchange.write, lines, lines.values()))
        is_shared_mount = self.options.is_cluster and not self.stages_local_files
        root = f"{'file://' if is_shared_mount else ''}{exchange.locate(folder)}"
        arguments = [f"{root}/in", "--output-dir", f"{root}/out"]
        arguments += ["--store", self.store.uri, "--folder", folder]
        arguments += ["-D", f"mapreduce.job.reduces={min(reducers, 4 * self.cores)}"]
        arguments += [f"--conf-path={path}" for path in self._conf_paths(f"{root}/tmp")]
        arguments += ["-r", self.options.runner] if self.options.runner else []
        arguments += ["--mark-done"] if self.options.progress else []
        with self._explaining_failure(name, folder):
            arguments += self._cluster_arguments()
            job = import_module(f"reelsift_jobs.mr_{name}").JOB(arguments)
            bar = watch_tasks(self.store, folder, name, len(tasks), self.options.progress)
            with bar, job.make_runner() as runner:
                if self.options.runner == "hadoop":
                    self._yarn = failures.YarnJob(runner.get_hadoop_bin(), self._tag)
                runner.run()
        self.seconds[name] += time.monotonic() - started
        outputs = sorted(
            entry.uri for entry in exchange.filesystem.walk(exchange.locate(f"{folder}/out"))
        )
        return [
            job.output_protocol().read(line)
            for uri in outputs
            if uri.rpartition("/")[2].startswith("part-")
            for line in exchange.filesystem.read(uri).splitlines()
        ]

    @cached_property
    def _local_folder(self) -> Path:
        return Path(self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="reelsift-")))

    @property
    def _tag(self) -> str:
        return f"reelsift-{self.run_id}-{self._jobs}".lower()

    def _conf_paths(self, scratch: str) -> list[str]:
        """Our defaults as conf files, so that the user's come later and win."""
        runner = self.options.runner or "inline"
        defaults: dict[str, Any] = {"cmdenv": task_environment(self.locations)}
        confs = []
        if runner in ("hadoop", "spark"):
            confs.append(str(resources.files("reelsift_conf") / f"{runner}.conf"))
        if runner in ("local", "hadoop", "spark"):
            defaults |= {"python_bin": [sys.executable], "bootstrap_mrjob": False}
        if runner == "spark" and not scheme_of(self.store.uri):
            defaults |= {"spark_master": "local[*]", "hadoop_bin": []}  # Hadoop may be missing.
            defaults["jobconf"] = {"spark.executorEnv.XDG_CACHE_HOME": None}  # It suits only YARN.
        if runner == "emr":
            defaults["cloud_log_dir"] = self.store.locate("emr-logs")
        if self.options.is_cluster:
            # mrjob's uploads go with the rest of our scratch space, which saves it a JVM a job.
            defaults[f"{'cloud' if runner == 'emr' else runner}_tmp_dir"] = scratch
            defaults["cleanup"] = defaults["cleanup_on_failure"] = ["LOCAL_TMP"]
        else:
            defaults["num_cores"] = self.cores
            defaults["cmdenv"] |= {"OPENCV_FOR_THREADS_NUM": "1", "OPENBLAS_NUM_THREADS": "1"}
        return [*confs, self._write_conf("defaults", defaults), *self.options.conf]

    def _write_conf(self, name: str, settings: dict[str, Any]) -> str:
        with (self._local_folder / f"{name}.conf").open("w") as file:
            dump_mrjob_conf({"runners": {self.options.runner or "inline": settings}}, file)
        return file.name

    def _cluster_arguments(self) -> list[str]:
        if self.options.runner == "hadoop":
            return ["-D", f"mapreduce.job.tags={self._tag}"]
        if self.options.runner == "emr":
            # mrjob would upload the bootstrap's files again for every job.
            booted = self._write_conf("booted", {"bootstrap": ClearedValue([])})
            return ["--cluster-id", self._emr.get_cluster_id(), f"--conf-path={booted}"]
        return []

    @cached_property
    def _emr(self) -> Any:
        """A runner that holds the conf's cluster, or one of our own that ends with the workflow."""
        confs = self._conf_paths(self.store.locate(f"{self.work}/cluster"))
        owner = self._cleanup.enter_context(EMRJobRunner(conf_paths=confs, label="reelsift"))
        if not owner.get_cluster_id():
            owner._create_dir_archives()  # mrjob forgets this when there is no job.
            cluster = owner.make_persistent_cluster()
            # The owner would end it too, but would say nothing if that failed.
            self._cleanup.callback(_terminate, owner.make_emr_client(), cluster)
        return owner

    @contextmanager
    def _explaining_failure(self, name: str, folder: str) -> Iterator[None]:
        """Runners say only that a step failed; the cause is in a task's note, or in their log."""
        with failures.runner_log() as records:
            try:
                yield
            except KeyboardInterrupt:
                if self._yarn:
                    self._yarn.kill()  # It would outlive its client.
                raise
            except Exception as error:
                cause = failures.last_note(self.store, folder) or self._cause_without_note(
                    records, error
                )
                raise ReelsiftError(f"the {name} job failed: {cause.strip()}") from error

    def _cause_without_note(self, records: Sequence[logging.LogRecord], error: Exception) -> str:
        if not (self.options.is_cluster and isinstance(error, StepFailedException)):
            return f"{failures.errors_in(records)}\n{error}"
        if self.options.runner == "emr":
            cause = failures.emr_state(self._emr.make_emr_client(), self._emr.get_cluster_id())
        else:
            cause = failures.client_cause(records, self._yarn)
        return cause + failures.NO_NOTE


def _terminate(client: Any, cluster: str) -> None:
    try:
        client.terminate_job_flows(JobFlowIds=[cluster])
    except Exception as error:
        raise ReelsiftError(
            f"the cluster {cluster} may still be running ({error}); "
            f"run: aws emr terminate-clusters --cluster-ids {cluster}"
        ) from error
