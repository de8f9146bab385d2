"""Events"""

import csv
import shutil
from collections import defaultdict

import numpy as np
from sklearn.metrics import average_precision_score

from reelsift import Collection
from reelsift.presets import shipped_presets
from tests.benchmarks import peers
from tests.benchmarks.harness import cost, row, table
from tests.footage import SHARED

EVENTS = SHARED / "data/events"


def labels(name):
    with open(EVENTS / name) as file:
        return {str(EVENTS / line["clip"]): line["event"] for line in csv.DictReader(file)}


def average_precisions(hits, truth):
    """Of the labels that `truth` has; a file with no hit ranks last."""
    scores = defaultdict(dict)
    for hit in hits:
        scores[hit.query][hit.video] = hit.score
    return {
        label: average_precision_score(
            [own == label for own in truth.values()],
            [scores[label].get(path, -1) for path in truth],
        )
        for label in set(truth.values()) - {""}
    }


def mean_ap(hits, truth):
    return float(np.mean(list(average_precisions(hits, truth).values())))


def write_labels(path, truth):
    path.write_text("clip,event\n" + "".join(f"{clip},{event}\n" for clip, event in truth.items()))
    return path


def ten_examples(truth):
    """Each event's first ten clips, whose names are random, and all background clips."""
    clips = defaultdict(list)
    for clip, event in truth.items():
        clips[event].append(clip)
    return {clip: event for event, own in clips.items() for clip in (own[:10] if event else own)}


def tested(collection, table, preset, truth):
    collection.train(table, "model", preset=preset)
    return mean_ap(collection.detect("model"), truth)


def single_features(scratch, collection, train, test):
    """Each channel of tno-med as a preset of its own, on the features already stored."""
    _, *channels = shipped_presets()["tno-med"].read_text().split("[[channels]]")
    channels[-1], detector = channels[-1].split("[detector]")
    table("Feature of `tno-med` alone", "mAP")
    for channel in channels:
        name, preset = channel.split('"')[1], scratch / "single.toml"
        preset.write_text(f"[[channels]]{channel}[detector]{detector}")
        own_train, own_test = train, test
        if name == "MFCC":
            heard = {video.path for video in collection.status().videos if video.has_audio}
            own_train, own_test = (
                {c: e for c, e in own.items() if c in heard} for own in (train, test)
            )
        collection.train(write_labels(scratch / "own.csv", own_train), "model", preset=str(preset))
        hits = collection.detect("model")
        row(name, mean_ap(hits, test))
        if own_test is not test:
            row("MFCC, among the clips with sound", mean_ap(hits, own_test))


def run(scratch):
    train, test = labels("train.csv"), labels("test.csv")
    ten = write_labels(scratch / "ten.csv", ten_examples(train))
    clips = sorted((EVENTS / "clips").iterdir())
    plain = cost(lambda: peers.on_all_cores(peers.decode_and_sift, clips)).cpu_seconds
    table(
        "Preset",
        "mAP",
        "From 10 examples",
        "Ingest (CPU s)",
        "Times a decode-and-SIFT loop",
        "Train and detect (s)",
    )
    for preset in ("events", "nii-med", "tno-med-sift", "tno-med"):
        shutil.rmtree(scratch / "store", ignore_errors=True)
        collection, scores = Collection(scratch / "store"), []
        ingest = cost(lambda c=collection, p=preset: c.ingest(clips, p)).cpu_seconds
        rest = cost(
            lambda c=collection, p=preset, s=scores: s.append(
                tested(c, EVENTS / "train.csv", p, test)
            )
        )
        few = tested(collection, ten, preset, test)
        row(
            f"`{preset}`",
            scores[0],
            few,
            round(ingest),
            f"{ingest / plain:.1f}x",
            round(rest.seconds),
        )
    single_features(scratch, collection, train, test)
