"""`tno-ins` beside a BFMatcher loop"""

import time

from reelsift import Collection
from tests.benchmarks import peers
from tests.benchmarks.harness import (
    COLLECTIONS,
    INSTANCES,
    as_run,
    fastest,
    mean_ap,
    ratio_table,
    reelsift,
    row,
    table,
    versus,
)


def run(scratch):
    table("Collection", "mAP")
    for name in COLLECTIONS:
        folder, collection = INSTANCES / name, Collection(scratch / name)
        collection.ingest(folder / "videos", "tno-ins", shots=folder / "shots.csv")
        row(name, mean_ap(as_run(collection.search_topics(folder / "topics")), name))
    frames, topics = peers.shot_descriptors("products"), INSTANCES / "products/topics"
    start = time.perf_counter()
    found = peers.bfmatcher_search(frames, peers.example_descriptors("products"))
    theirs = time.perf_counter() - start
    ours = fastest(
        lambda: reelsift("search", "--store", scratch / "products", "--topics", topics), 1
    )
    ratio_table("s")
    peer = f"BFMatcher loop (mAP {mean_ap(found, 'products'):.3f})"
    versus("`search --topics` on products", ours, peer, theirs)
