"""Events with no examples"""

from collections import Counter
from itertools import permutations, product
from pathlib import Path

import av
import numpy as np

from reelsift import Collection
from reelsift.formats.kits import Kit
from reelsift.workflows.filters import Filter
from reelsift.workflows.gathering import gather
from tests.benchmarks.bench_concepts import CONCEPTS
from tests.benchmarks.bench_events import EVENTS, average_precisions, labels
from tests.benchmarks.harness import row, table
from tests.events import write_clip

PRESET = "tno-med-zero"
# The events whose own subject or setting is a concept: three that a picture shows, and the dog.
SHOWN = {"basketball_shooting": "basketball", "diving": "swimming", "surfing": "coast"}
COVERED = [*SHOWN, "walking_with_dog"]
SHUFFLES = 10_000


def by_chance(positives, clips):
    """The AP of many random orders."""
    rng = np.random.default_rng(0)
    ranks = np.sort(rng.random((SHUFFLES, clips)).argsort(axis=1)[:, :positives] + 1, axis=1)
    return (np.arange(1, positives + 1) / ranks).mean(axis=1)


def per_event(scratch, collection, truth):
    zero = average_precisions(collection.detect_kits(EVENTS / "kits", concepts="bank"), truth)
    gather(EVENTS / "kits", scratch / "gathered", library=CONCEPTS)
    collection.train(scratch / "gathered", "gathered", preset=PRESET)
    trained = average_precisions(collection.detect("gathered"), truth)
    counts = Counter(truth.values())
    chance = {event: by_chance(counts[event], len(truth)) for event in zero}
    table("Event", "Chance", f"`{PRESET}`", "p", "Trained on gathered examples", "p")
    groups = {event: [event] for event in sorted(zero)} | {"Covered": COVERED, "All": zero}
    for name, events in groups.items():
        rng = np.random.default_rng(0)
        luck, cells = np.mean([rng.permutation(chance[event]) for event in events], axis=0), []
        for result in (zero, trained):
            mean = float(np.mean([result[event] for event in events]))
            cells += [mean, f"{(1 + np.sum(luck >= mean)) / (1 + SHUFFLES):.4f}"]
        row(name, float(luck.mean()), *cells)


def pictures(path):
    """One a second, for four seconds."""
    with av.open(path) as container:
        rate = round(float(container.streams.video[0].average_rate))
        frames = list(container.decode(video=0))[::rate][:4]
        return [frame.to_ndarray(format="rgb24", width=320, height=240) for frame in frames]


def negation(scratch, collection, truth, each=10):
    """Real clips are joined end to end: X then X, and X then Y, so that lengths are alike."""
    clips = {
        concept: [pictures(clip) for clip in truth if truth[clip] == event][: 2 * each]
        for event, concept in SHOWN.items()
    }
    for x, y, n in product(clips, clips, range(each)):
        frames = [frame for frame in clips[x][n] + clips[y][each + n] for _ in range(12)]
        write_clip(scratch / f"joined/{x}-{y}-{n}.mkv", frames)
    collection.ingest(scratch / "joined", PRESET)
    kits = {x: Kit(x) for x in clips}
    kits |= {f"{x} without {y}": Kit(f"{x} without {y}") for x, y in permutations(clips, 2)}
    table("Bank", "Query", "Pairs with only X above both", "The same for the query X")
    for bank, name in (("bank", "still pictures"), ("clips", "training clips")):
        hits = collection.detect_kits(kits, concepts=bank, within=Filter(scratch / "joined"))
        scores = {(hit.query, hit.shot): hit.score for hit in hits}
        for x, y in permutations(clips, 2):
            shares = []
            for query in (f"{x} without {y}", x):
                only, both = ([scores[query, f"{x}-{z}-{n}"] for n in range(each)] for z in (x, y))
                shares.append(float(np.greater.outer(only, both).mean()))
            row(name, f"{x} without {y}", *shares)


def bank_of_clips(scratch, collection):
    """The same three concepts from the training clips, to test the query apart from the bank."""
    for clip, event in labels("train.csv").items():
        if event in SHOWN or not event:
            folder = scratch / "clips" / SHOWN.get(event, "background")
            folder.mkdir(parents=True, exist_ok=True)
            (folder / Path(clip).name).symlink_to(clip)
    collection.train(scratch / "clips", "clips", preset=PRESET)


def run(scratch):
    truth, collection = labels("test.csv"), Collection(scratch / "store")
    collection.ingest(list(truth), PRESET)
    collection.train(CONCEPTS, "bank", preset=PRESET)
    per_event(scratch, collection, truth)
    bank_of_clips(scratch, collection)
    negation(scratch, collection, truth)
