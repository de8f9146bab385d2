"""Every instance preset, on logos"""

import pickle
import time

from reelsift import Collection
from tests.benchmarks import peers
from tests.benchmarks.harness import INSTANCES, as_run, cost, mean_ap, row, table
from tests.footage import scene, write_image, write_shots

PRESETS = ("instances", "tno-ins", "nii-tree", "nii-tree-fusion", "nii-glocal", "nii-knn")
LOGOS = INSTANCES / "logos"


def compile_kernels(scratch):
    collection = Collection(scratch / "warm-up")
    collection.ingest(write_shots(scratch / "a.mp4", [scene(0), scene(1)]), PRESETS)
    for preset in PRESETS:
        collection.search(write_image(scratch / "a.png", scene(0)), preset=preset)


def run(scratch):
    compile_kernels(scratch)
    topics = len(list((LOGOS / "topics").iterdir()))
    table("Preset", "mAP", "Ingest (s)", "Search (s a topic)", "Searched (MB)", "Store (MB)")
    for preset in PRESETS:
        collection, hits = Collection(scratch / preset), []
        ingest = cost(
            lambda c=collection, p=preset: c.ingest(LOGOS / "videos", p, shots=LOGOS / "shots.csv")
        )
        search = cost(lambda c=collection, h=hits: h.extend(c.search_topics(LOGOS / "topics")))
        searched = sum(p.size for parts in collection._searcher(None).parts.values() for p in parts)
        stored = sum(path.stat().st_size for path in (scratch / preset).rglob("*.*"))
        figures = ingest.seconds, search.seconds / topics, searched / 1e6, stored / 1e6
        row(f"`{preset}`", mean_ap(as_run(hits), "logos"), *figures)
    start = time.perf_counter()
    asmk = peers.Asmk(peers.shot_descriptors("logos"))
    built = time.perf_counter()
    found = {topic: asmk.search(each) for topic, each in peers.example_descriptors("logos").items()}
    seconds = (time.perf_counter() - built) / topics
    size = len(pickle.dumps(asmk.index.inverted_file.state_dict())) / 1e6
    row("asmk", mean_ap(found, "logos"), built - start, seconds, size, size)
