"""Logos among 8 and 80 million synthetic descriptors"""

import shutil
import time

from reelsift import Collection
from reelsift.presets import shipped_presets
from reelsift.workflows.queries import load_topics
from tests.benchmarks import distractors
from tests.benchmarks.harness import (
    INSTANCES,
    as_run,
    cost,
    fastest,
    mean_ap,
    peak_megabytes,
    row,
    table,
)

LOGOS = INSTANCES / "logos"
INGEST = "ingest", LOGOS / "videos", "--shots", LOGOS / "shots.csv"


def exhaustive_preset(scratch):
    """The ratio test on the very descriptors that `instances` stores."""
    channel = (
        shipped_presets()["instances"]
        .read_text()
        .split("[channels.index]")[0]
        .replace("mirrored = true, ", "")
    )
    (scratch / "exhaustive.toml").write_text(f'{channel}[scorer]\nkind = "ratio-test"')
    return str(scratch / "exhaustive.toml")


def measure(store):
    start = time.perf_counter()
    build_peak = peak_megabytes(*INGEST, "--store", store)
    build = time.perf_counter() - start
    collection, topics, hits = Collection(store), load_topics(LOGOS / "topics"), []

    def one_by_one():
        hits[:] = [
            h for n in topics for h in collection.search_topics({n: topics[n]}, preset="instances")
        ]

    warm = fastest(one_by_one) / len(topics)
    search = "search", "--store", store, "--topics", LOGOS / "topics"
    search_peak, searcher = peak_megabytes(*search), collection._searcher("instances")
    (shards,) = searcher.parts.values()
    descriptors = sum(sum(shard.videos.values()) for shard in shards)
    stored = sum(path.stat().st_size for path in store.rglob("*.*"))
    some = dict(list(topics.items())[::7])
    exhaustive = cost(
        lambda: [collection.search_topics({n: some[n]}, preset="exhaustive") for n in some]
    )
    indexed = fastest(
        lambda: [collection.search_topics({n: some[n]}, preset="instances") for n in some]
    )
    row(
        f"{descriptors:,}",
        f"{len(searcher.places.timeline.shot_keys):,}",
        mean_ap(as_run(hits), "logos"),
        build,
        build_peak,
        warm,
        search_peak,
        f"{exhaustive.seconds / indexed:.0f}x",
        sum(shard.size for shard in shards) / descriptors,
        stored / 1e9,
    )


def run(scratch):
    pool = distractors.real_frames(scratch)
    table(
        "Descriptors",
        "Shots",
        "mAP",
        "Index build (s)",
        "Its peak (MB)",
        "Warm topic (s)",
        "Search's peak (MB)",
        "Against exhaustive",
        "Index bytes a descriptor",
        "Store (GB)",
    )
    for count in (0, 8_000_000, 80_000_000):
        store = scratch / "store"
        # Descriptors come first, so that the ingestion that is timed only builds the index.
        Collection(store).ingest(LOGOS / "videos", exhaustive_preset(scratch), shots=INGEST[-1])
        if count:
            distractors.add_distractors(store, pool, count)
        measure(store)
        shutil.rmtree(store)
