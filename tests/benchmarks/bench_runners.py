"""The fixed cost of a job"""

import os
import subprocess
import sys
import uuid
from pathlib import Path

from reelsift import Collection
from tests.benchmarks.harness import cost, fastest, row, table

CHECKOUT = Path(__file__).parents[2]
CLUSTER = CHECKOUT / "deploy/hadoop/cluster"


def checkup(store, runner):
    """The doctor job: two mappers and a reducer, which import all that real ones do."""
    return lambda: Collection(store, runner=runner, cores=2).doctor()


def run(scratch):
    table("Runner", "Store", "Two mappers and a reducer with next to no work (s)")
    for runner in (None, "inline", "local"):
        row(runner or "default", "local disk", fastest(checkup(scratch, runner)))
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"  # Or Spark listens on every interface.
    row("spark, `local[*]`", "local disk", cost(checkup(scratch, "spark")).seconds)

    was_running = subprocess.run([CLUSTER, "status"], capture_output=True).returncode == 0
    try:
        subprocess.run([CLUSTER, "start"], check=True)
        inside = [sys.executable, "-m", "tests.benchmarks.bench_runners"]
        subprocess.run([CLUSTER, "run", *inside], check=True, cwd=CHECKOUT)
    finally:
        if not was_running:
            subprocess.run([CLUSTER, "stop"], check=True)


def run_on_yarn():
    store = f"hdfs:///tmp/{uuid.uuid4().hex}"
    row("hadoop", "HDFS", fastest(checkup(store, "hadoop"), repeats=1))
    row("spark, on YARN", "HDFS", cost(checkup(store, "spark")).seconds)


if __name__ == "__main__":  # in the cluster's network
    run_on_yarn()
