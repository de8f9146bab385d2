"""The one place that starts mrjob runners."""

import json
import logging
import math
import sys
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import cached_property
from importlib import import_module, resources
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, Self

import cv2

from reelsift.errors import InputError, ReelsiftError
from reelsift.store.filesystem import scheme_of, task_environment
from reelsift.store.store import Store
from reelsift.workflows import wire
from reelsift.workflows.options import Options
from reelsift.workflows.progress import watch_tasks

CLUSTER_CORES = 4
FORKED_WAVES = 4  # Forks cost next to nothing, and small tasks keep every core busy to the end.


class Launcher:
    """Runs one workflow's jobs, and leaves neither scratch files nor a cluster behind."""

    def __init__(self, store: Store, options: Options) -> None:
        self.store, self.options = store, options
        self.run_id = f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:12]}"
        self.work = f"work/{self.run_id}"  # scratch space on the store
        self.locations = {store.uri}  # what tasks must be able to reach
        self._jobs = 0
        self._cleanup = ExitStack()
        local_cores = 1 if options.runner == "inline" else cv2.getNumberOfCPUs()
        self.cores: int = options.cores or (CLUSTER_CORES if options.is_cluster else local_cores)
        for path in options.conf:
            if not Path(path).is_file():
                raise InputError(f"{path}: no such mrjob conf file")
        if options.runner == "emr" and not (options.conf and scheme_of(store.uri) == "s3"):
            raise InputError("-r emr needs an s3:// store and -c conf/emr.conf")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._cleanup:
            if self._jobs or self.options.is_cluster:
                self.store.filesystem.delete(self.store.locate(self.work))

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
        self._jobs += 1
        folder = f"{self.work}/{self._jobs}-{name}"
        self.store.write(f"{folder}/plan", wire.to_bytes(plan))
        # mrjob's own runners read only local files, and a cluster only shared ones.
        exchange = self.store if self.options.is_cluster else Store(str(self._local_folder))
        lines = {f"{folder}/in/{n:06d}": wire.to_line(task) + b"\n" for n, task in enumerate(tasks)}
        with ThreadPoolExecutor(16) as pool:
            list(pool.map(exchange.write, lines, lines.values()))
        is_shared_mount = self.options.is_cluster and not self.stages_local_files
        root = f"file://{exchange.uri}" if is_shared_mount else exchange.uri
        arguments = [f"{root}/{folder}/in", "--output-dir", f"{root}/{folder}/out"]
        arguments += ["--store", self.store.uri, "--folder", folder]
        arguments += ["-D", f"mapreduce.job.reduces={min(reducers, 4 * self.cores)}"]
        arguments += ["--spark-tmp-dir", f"{root}/{folder}/spark"]
        arguments += [f"--conf-path={path}" for path in self._conf_paths()]
        arguments += ["-r", self.options.runner] if self.options.runner else []
        arguments += ["--mark-done"] if self.options.progress else []
        with self._explaining_failure(name, folder):
            if self.options.runner == "emr":
                arguments += ["--cluster-id", self._emr_cluster]
            job = import_module(f"reelsift_jobs.mr_{name}").JOB(arguments)
            bar = watch_tasks(self.store, folder, name, len(tasks), self.options.progress)
            with bar, job.make_runner() as runner:
                runner.run()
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

    def _conf_paths(self) -> list[str]:
        """Our defaults as conf files, so that the user's come later and win."""
        runner = self.options.runner or "inline"
        defaults: dict[str, Any] = {"cmdenv": task_environment(self.locations)}
        confs = []
        if runner in ("hadoop", "spark"):
            confs.append(str(resources.files("reelsift_conf") / f"{runner}.conf"))
        if runner in ("local", "hadoop", "spark"):
            defaults |= {"python_bin": [sys.executable], "bootstrap_mrjob": False}
        if runner == "spark" and not scheme_of(self.store.uri):
            defaults["spark_master"] = "local[*]"
        if not self.options.is_cluster:
            defaults["num_cores"] = self.cores
            defaults["cmdenv"] |= {"OPENCV_FOR_THREADS_NUM": "1", "OPENBLAS_NUM_THREADS": "1"}
        ours = self._local_folder / "defaults.conf"
        ours.write_text(json.dumps({"runners": {runner: defaults}}))
        return [*confs, str(ours), *self.options.conf]

    @cached_property
    def _emr_cluster(self) -> str:
        """The cluster named in the conf, or one of our own that ends with the workflow."""
        from mrjob.emr import EMRJobRunner

        owner = EMRJobRunner(conf_paths=self._conf_paths(), label="reelsift")
        self._cleanup.enter_context(owner)
        if not owner.get_cluster_id():
            cluster = owner.make_persistent_cluster()
            self._cleanup.callback(
                owner.make_emr_client().terminate_job_flows, JobFlowIds=[cluster]
            )
        return owner.get_cluster_id()

    @contextmanager
    def _explaining_failure(self, name: str, folder: str) -> Iterator[None]:
        """Runners say only that a step failed; the cause is in a task's note, or in their log."""
        logged, logger = BufferingHandler(10_000), logging.getLogger("mrjob")
        logged.setLevel(logging.ERROR)
        logger.addHandler(logged)
        try:
            yield
        except Exception as error:
            filesystem = self.store.filesystem
            notes = list(filesystem.walk(self.store.locate(f"{folder}/errors")))
            if notes:
                cause = filesystem.read(max(notes, key=lambda note: note.modified_ms).uri).decode()
            else:
                cause = "\n".join([*(record.getMessage() for record in logged.buffer), str(error)])
                cause += _NO_NOTE if self.options.is_cluster else ""
            raise ReelsiftError(f"the {name} job failed: {cause.strip()}") from error
        finally:
            logger.removeHandler(logged)


_NO_NOTE = (
    "\nNo task left a note. Check that python_bin has reelsift on every node, and that nodes "
    "can write to the store."
)
