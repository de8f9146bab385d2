"""Classifiers, on one core"""

import multiprocessing
import re
from pathlib import Path

import numpy as np

from reelsift.learning.detector import Detector
from reelsift.learning.linear import Linear
from reelsift.learning.svm import BaggedSvm, Svm
from tests.benchmarks.harness import cost, fastest, on_cores, ratio_table, row, table, versus
from tests.learning.examples import Ensemble, histograms, unit_vectors

POSITIVE = np.arange(5100) < 100
CLIPS, BINS = 32_000, 6300
PEER_CLIPS = 500  # The peer would take minutes on all, and its time is linear in their number.


def bag_of_words(positive, seed):
    return histograms(positive, BINS, 20_000, seed)


def soft_grid(positive, seed):
    return histograms(positive, 1500, 20_000, seed)


def vlad(positive, seed):
    return unit_vectors(positive, 20, 32_768, seed)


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


def training(classifier, make):
    vectors, rows = examples(make), np.arange(len(POSITIVE))
    model = {}
    spent = cost(
        lambda: model.update(Detector(classifier).fit([(vectors, rows)], POSITIVE, rows, 0)[0])
    )
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    size = sum(array.nbytes for array in model.values())
    row(
        type(classifier).__name__,
        f"{vectors.shape[1]:,}",
        spent.seconds,
        round(peak / 1e6),
        size / 1e6,
    )


def run(scratch):
    with on_cores(1):
        ratio_table("s")
        applying()
        table("Train on 100 + 5,000", "Values", "Seconds", "Peak (MB)", "Model (MB)")
        for case in ((BaggedSvm(), bag_of_words), (Svm(), soft_grid), (Linear(), vlad)):
            process = multiprocessing.get_context("spawn").Process(target=training, args=case)
            process.start()
            process.join()
            assert process.exitcode == 0
