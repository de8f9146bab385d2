"""`instances` beside asmk"""

import time

import numpy as np

from reelsift import Collection
from reelsift.workflows.queries import load_topics
from tests.benchmarks import peers
from tests.benchmarks.harness import (
    COLLECTIONS,
    INSTANCES,
    as_run,
    cost,
    fastest,
    loaded_index,
    mean_ap,
    ratio_table,
    reelsift,
    row,
    table,
    versus,
)


def seconds_to_vote(collection, topics):
    """For a topic, from its descriptors to every frame's votes; then with all re-ranking too."""
    searcher, pieces = loaded_index(collection)
    scorer = searcher.scorer
    views = [searcher.describe(name, examples) for name, examples in topics.items()]

    def vote():
        for each in views:
            (query,) = searcher.prepare(each, [{}])
            scorer.count(query, scorer.combine(query, [scorer.score(query, p) for p in pieces]))

    return fastest(vote) / len(views)


def in_ten_steps(name, scratch):
    """Starts from one video."""
    videos, folder = sorted((INSTANCES / name / "videos").iterdir()), INSTANCES / name
    collection = Collection(scratch / f"{name}-steps")
    for step in [videos[:1], *np.array_split(videos[1:], 9)]:
        collection.ingest(list(step), shots=folder / "shots.csv")
    return mean_ap(as_run(collection.search_topics(folder / "topics")), name)


def run(scratch):
    speeds, accuracy = [], []
    reelsift("demo", scratch / "demo")  # compiles
    for name in COLLECTIONS:
        folder, store = INSTANCES / name, scratch / name
        arguments = ("ingest", folder / "videos", "--store", store, "--shots", folder / "shots.csv")
        ours = cost(lambda arguments=arguments: reelsift(*arguments)).seconds
        start = time.perf_counter()
        asmk = peers.Asmk(peers.shot_descriptors(name))
        speeds.append((f"First ingest, {name}", ours, "SIFT + asmk", time.perf_counter() - start))

        collection, topics = Collection(store), load_topics(folder / "topics")
        examples = peers.example_descriptors(name)
        found = {topic: asmk.search(each) for topic, each in examples.items()}
        hits = collection.search_topics(topics)
        ours = seconds_to_vote(collection, topics)
        theirs = fastest(lambda a=asmk, e=examples: list(map(a.search, e.values())), 1) / len(
            topics
        )
        speeds.append((f"Score a topic, {name}", ours, "asmk", theirs))

        searcher = collection._searcher(None)
        (parts,), models = searcher.parts.values(), searcher.snapshot.vocabularies.values()
        descriptors = sum(sum(part.videos.values()) for part in parts)
        index = sum(part.size for part in parts) / descriptors
        vocabulary = sum(model.file.size for model in models) / descriptors
        scores = (mean_ap(as_run(hits), name), in_ten_steps(name, scratch), mean_ap(found, name))
        accuracy.append((name, *scores, index, vocabulary))
    ratio_table("s")
    for line in sorted(speeds):
        versus(*line)
    table("Collection", "mAP", "In ten steps", "asmk", "Index bytes a descriptor", "Vocabulary")
    for line in (*accuracy, ("mean", *np.mean([line[1:] for line in accuracy], axis=0))):
        row(*line)
