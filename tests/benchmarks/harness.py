"""Timing, and the lines of the results table."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

from reelsift.evaluation.ranking import means, measure
from reelsift.formats.trec import read_qrels
from reelsift.workflows.matching import MatchPlan
from tests.footage import SHARED

INSTANCES = SHARED / "data/instances"
COLLECTIONS = ("logos", "products", "buildings")
CORES = len(os.sched_getaffinity(0))
REELSIFT = Path(sys.executable).with_name("reelsift")


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # children included


def cost(work):
    before, start = sum(os.times()[:4]), time.perf_counter()
    work()
    return Cost(time.perf_counter() - start, sum(os.times()[:4]) - before)


def fastest(work, repeats=3):
    """Seconds, after a first call that loads and compiles."""
    work()
    return min(cost(work).seconds for _ in range(repeats))


@contextmanager
def on_cores(count):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def reelsift(*arguments):
    return subprocess.run([REELSIFT, *arguments], check=True, capture_output=True, text=True).stdout


def peak_megabytes(*arguments):
    """The most that the driver, or any task together with its decoder, held during a command.

    Mapped files are left out, since the system can take those pages back.
    """
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    driver, peak = psutil.Popen([REELSIFT, *arguments], **quiet), 0
    while driver.poll() is None:
        try:
            for group in [[driver], *([task, *task.children()] for task in driver.children())]:
                sizes = [each.memory_info() for each in group]
                peak = max(peak, sum(size.rss - size.shared for size in sizes))
        except psutil.Error:
            pass
        time.sleep(0.05)
    assert driver.returncode == 0
    return round(peak / 1e6)


def mean_ap(run, name):
    truth = read_qrels(INSTANCES / name / "qrels.txt")
    return means(measure({topic: run.get(topic, []) for topic in truth}, truth))["AP"]


def loaded_index(collection):
    """A one-channel store's searcher and its shards, for timing or altering a single step."""
    searcher = collection._searcher(None)
    plan = MatchPlan(searcher.scorer, searcher.stages, [], [{}], searcher.places.timeline)
    (parts,) = searcher.parts.values()
    return searcher, [piece for part in parts for piece in searcher.scanner.pieces(plan, part)]


def as_run(hits):
    run = {}
    for hit in hits:
        run.setdefault(hit.query, []).append(hit.shot)
    return run


def row(*cells):
    print(
        "|",
        " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def table(*columns):
    print()
    row(*columns)
    row(*["---"] * len(columns))


def ratio_table(unit):
    table("Task", f"reelsift ({unit})", "Peer", f"Peer ({unit})", "Ratio")


def versus(task, ours, peer, theirs):
    row(task, ours, peer, theirs, f"{theirs / ours:.1f}x")
