"""Starting up"""

import subprocess
import sys

from reelsift import Collection
from tests.benchmarks.harness import INSTANCES, fastest, reelsift, row, table

FIRST_CALL = """
import sys, time
from reelsift import Collection
start = time.perf_counter()
Collection(sys.argv[1]).search(sys.argv[2], top=20)
print(time.perf_counter() - start)
"""


def python(*arguments):
    done = subprocess.run([sys.executable, "-c", *arguments], check=True, capture_output=True)
    return done.stdout


def run(scratch):
    logos, store = INSTANCES / "logos", scratch / "store"
    reelsift("ingest", logos / "videos", "--shots", logos / "shots.csv", "--store", store)
    image, collection = min((logos / "topics").glob("*/1.src.jpg")), Collection(store)
    floor = fastest(lambda: python("import numpy, pyarrow"), 9)
    times = {
        "Importing NumPy and pyarrow": floor,
        "`--help`": fastest(lambda: reelsift("--help"), 9),
        "`status`": fastest(lambda: reelsift("status", "--store", store), 9),
        "`search`, one image": fastest(lambda: reelsift("search", image, "--store", store), 9),
        "The API's first call": min(float(python(FIRST_CALL, store, image)) for _ in range(9)),
        "The API's later calls": fastest(lambda: collection.search(image, top=20), 9),
    }
    table("", "Milliseconds", "Times that import")
    for name, seconds in times.items():
        row(name, round(1000 * seconds), seconds / floor)
