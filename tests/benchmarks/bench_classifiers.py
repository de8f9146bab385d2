"""Classifiers, on one core"""

import multiprocessing
import re
from pathlib import Path

import numpy as np

from reelsift.learning.svm import BaggedSvm
from reelsift.presets import load_preset
from reelsift.store.records import Trained
from reelsift.store.store import Store
from reelsift.store.timeline import TIME_BITS, Timeline
from reelsift.workflows.fitting import Gathered, TrainPlan, fit
from reelsift.workflows.parcels import post_parcels
from tests.benchmarks.harness import cost, fastest, on_cores, ratio_table, row, table, versus
from tests.learning.examples import Ensemble, histograms, unit_vectors

POSITIVE = np.arange(5100) < 100
CLIPS, BINS = 32_000, 6300
PEER_CLIPS = 500  # The peer would take minutes on all, and its time is linear in their number.


def bag_of_words(positive, seed):
    return histograms(positive, BINS, 20_000, seed)


def vlad(positive, seed):
    return np.abs(unit_vectors(positive, 20, 32_768, seed))  # One channel reads them as counts.


def examples(make):
    """Made in parts, so that making them does not set the peak of memory."""
    vectors = np.empty((len(POSITIVE), make(POSITIVE[:1], 0).shape[1]), np.float32)
    for first in range(0, len(vectors), 100):
        vectors[first : first + 100] = make(POSITIVE[first : first + 100], first)
    return vectors


def applying():
    svm, vectors = BaggedSvm(), examples(bag_of_words)
    model, _ = svm.fit(vectors, POSITIVE, np.arange(len(vectors)) % 2, np.random.default_rng(0))
    peer, chunk = Ensemble(svm, vectors, POSITIVE, 0), bag_of_words(np.arange(4000) % 50 == 0, 1)
    ours = fastest(lambda: [svm.apply(model, chunk) for _ in range(CLIPS // len(chunk))])
    expected = []
    seconds = cost(lambda: expected.extend(peer.margins(chunk[:PEER_CLIPS]))).seconds
    error = np.abs(svm.apply(model, chunk[:PEER_CLIPS]) - expected).max()
    task = f"{svm.bags} intersection SVMs on {CLIPS:,} x {BINS:,} (margins within {error:.1e})"
    name = f"scikit-learn, precomputed kernel, scaled from {PEER_CLIPS} rows"
    versus(task, ours, name, seconds * CLIPS / PEER_CLIPS)


def training(scratch, name, make):
    """The train job's own reducer, with every channel as wide as the preset's widest."""
    store, preset = Store(str(scratch)), load_preset(name)
    firsts, channels = range(0, len(POSITIVE), 300), range(len(preset.channels))
    parcels = post_parcels(
        store, "work", ((at, make(POSITIVE[at : at + 300], at)) for at in firsts)
    )
    keys = np.arange(len(POSITIVE)) << TIME_BITS
    shares = [
        Gathered(channel, keys[at : at + 300], parcel)
        for channel in channels
        for at, parcel in parcels
    ]
    model = Trained(name, preset.as_stored(), ("",) * len(channels), (), (128,) * len(channels), {})
    plan, fitted = TrainPlan(model, "data", Timeline(keys, keys), {"event": POSITIVE}), []
    spent = cost(lambda: fitted.append(fit(store, plan, "event", shares)))
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    row(f"`{name}`", spent.seconds, round(peak / 1e6), fitted[0].classifiers.size / 1e6)


def run(scratch):
    with on_cores(1):
        ratio_table("s")
        applying()
        table("One event from 100 + 5,000 synthetic clips", "Seconds", "Peak (MB)", "Model (MB)")
        for case in (("tno-med", bag_of_words), ("events", vlad)):
            spawn = multiprocessing.get_context("spawn")
            process = spawn.Process(target=training, args=(scratch, *case))
            process.start()
            process.join()
            assert process.exitcode == 0
