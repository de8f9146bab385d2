"""Faults during a nightly run"""

import logging
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from reelsift import ReelsiftError
from reelsift.collection.nightly import nightly
from reelsift.store import cleaning, history
from reelsift.workflows.children import Child
from tests.benchmarks.harness import cost, row, table
from tests.upkeep import Site

KILLS = 100
VIDEOS = 4  # a night
QUERY = '[[queries]]\ntopics = "topics"\n'
SETTINGS = {"keep_days": 0, "publish_minutes": 0.005}  # Two rounds, and clean-up with work to do.


def run(scratch):
    logging.getLogger("reelsift").addHandler(logging.NullHandler())
    cleaning.SETTLE, history.CHECKPOINT_EVERY = 0, 3
    table("Fault", "Times", "Outcome")
    kill_at_random(scratch)
    flip_bytes(Site(scratch / "flipped"))
    # A real file system, small enough to fill, that only this process tree can see.
    subprocess.run(["unshare", "-rm", sys.executable, "-m", __name__, scratch], check=True)


def kill_at_random(scratch):
    rng, calm, kills = random.Random(0), Site(scratch / "calm"), Counter()
    calm.configure(QUERY, **SETTINGS)
    calm.fill(VIDEOS)
    calm.night()
    calm.fill(2 * VIDEOS)
    seconds = cost(calm.night).seconds
    rows, ranking, hits = calm.rows(), calm.ranking(), Counter(h["shot"] for h in calm.hits())
    while kills.total() < KILLS:
        site = Site(scratch / f"{rng.random()}")
        site.configure(QUERY, **SETTINGS)
        for night in (1, 2):
            site.fill(night * VIDEOS)
            for _ in range(min(3, KILLS - kills.total())):
                published = site.rows()
                kills.update(killed_night(site, rng, rng.uniform(0, seconds)))
                assert rows.items() >= site.rows().items() >= published.items()
            site.night()
        assert (site.rows(), site.ranking()) == (rows, ranking)
        assert Counter(hit["shot"] for hit in site.hits()) == hits
        assert not (left := site.files() - site.store.latest().files.keys() | site.files("work")), (
            left
        )
    for victim, count in sorted(kills.items()):
        row(f"SIGKILL of {victim}", count, "nothing lost or doubled; same ranking and hits")


def killed_night(site, rng, delay):
    """Who was killed, unless the run ended first."""

    def work(send):
        os.setpgid(0, 0)
        send(os.getpid())
        nightly(site.config)

    child, victims = Child(work), []
    driver = psutil.Process(child.receive())
    time.sleep(delay)
    wants_task = rng.random() < 0.6
    while driver.status() != psutil.STATUS_ZOMBIE and not victims:
        with suppress(psutil.Error):
            choices = driver.children(recursive=True) if wants_task else [driver]
            if choices := [each for each in choices if each.status() != psutil.STATUS_ZOMBIE]:
                rng.choice(choices).kill()
                victims.append("a task or its decoder" if wants_task else "the driver")
    os.waitid(os.P_PID, driver.pid, os.WEXITED | os.WNOWAIT)
    os.killpg(driver.pid, signal.SIGKILL)  # its orphans
    with suppress(EOFError):
        child.receive()
    child.wait()
    return victims


def flip_bytes(site):
    site.fill(VIDEOS)
    site.night()
    rng, ranking, outcomes = random.Random(0), site.ranking(), Counter()
    for _ in range(20):
        site.flip(name := rng.choice(sorted(site.store.latest().files)), rng.random())
        try:
            assert site.ranking() == ranking
            outcomes["search reads no such byte; verify repairs it; same ranking"] += 1
        except ReelsiftError as error:
            outcomes["search names the file; verify repairs it; same ranking"] += name in str(error)
        assert [(d.file, d.repaired) for d in site.collection.verify(repair=True)] == [(name, True)]
        assert site.ranking() == ranking
    assert outcomes.total() == 20
    for outcome, count in outcomes.items():
        row("A flipped byte in a chunk", count, outcome)


def fill_disk(scratch):
    (disk := scratch / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], check=True)
    site, calm, failures = Site(scratch / "full", disk / "store"), Site(scratch / "roomy"), 0
    site.fill(1)
    site.night()
    for count, pages in enumerate((0, 1, 2, 4, 5, 6, 8, 12), 2):
        published, free = site.rows(), os.statvfs(disk)
        site.fill(count)
        (disk / "ballast").write_bytes(bytes((free.f_bavail - pages) * free.f_bsize))
        problems = nightly(site.config).problems
        assert all("No space left" in problem for problem in problems), problems
        failures += bool(problems)
        assert site.rows().items() >= published.items()
        (disk / "ballast").unlink()
        site.night()
    calm.fill(count)
    calm.night()
    assert (site.rows(), site.ranking(), failures > 0) == (calm.rows(), calm.ranking(), True)
    row("A full disk", failures, "reported; nothing lost or doubled; same ranking")


if __name__ == "__main__":
    logging.disable(logging.ERROR)
    cleaning.SETTLE = 0
    fill_disk(Path(sys.argv[1]))
