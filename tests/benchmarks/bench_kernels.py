"""Kernels, on one core"""

import cv2
import faiss
import numpy as np

from reelsift.codebooks import kmeans
from reelsift.codebooks.tree import VocabularyTree
from reelsift.features.detectors import Grid
from reelsift.features.local import LocalFeatures
from reelsift.features.scale_space import scale_space
from reelsift.kernels.nearest import nearest
from reelsift.presets import load_preset
from tests.benchmarks import peers
from tests.benchmarks.harness import INSTANCES, fastest, on_cores, ratio_table, versus

INSIDE = (slice(0, None), slice(0, None))


def pictures(count):
    for video in sorted((INSTANCES / "logos/videos").iterdir()):
        capture = cv2.VideoCapture(str(video))
        while count and capture.grab() and capture.grab():
            count -= 1
            yield cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2RGB)


def grey(picture):
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def milliseconds(work):
    return 1000 * fastest(work)


def matching(descriptors):
    queries, rows = descriptors[:4000], descriptors[-1500:]
    floats = queries.astype("f4"), rows.astype("f4")
    ours, task = milliseconds(lambda: nearest(queries, rows, 2)), "Two nearest, 4,000 x 1,500"
    versus(task, ours, "cv2.BFMatcher", milliseconds(lambda: cv2.BFMatcher().knnMatch(*floats, 2)))
    versus(task, ours, "faiss.knn", milliseconds(lambda: faiss.knn(*floats, 2)))


def sparse_sift(frames):
    ours = milliseconds(lambda: [LocalFeatures().extract(frame, INSIDE) for frame in frames])
    theirs = milliseconds(lambda: [peers.sift(grey(frame)) for frame in frames])
    versus("SIFT, 768x576", ours / len(frames), "OpenCV", theirs / len(frames))


def dense_sift(frame):
    frame, grid = cv2.resize(frame, (352, 288)), Grid()
    extractor = LocalFeatures((grid,), doubled=False)
    with scale_space(grey(frame), False) as space:
        points = [cv2.KeyPoint(*map(float, each)) for each in grid.find(space, frame, 10**6)]
    ours = milliseconds(lambda: extractor.extract(frame, INSIDE))
    theirs = milliseconds(lambda: cv2.SIFT_create().compute(grey(frame), points))
    versus(f"Dense SIFT, 352x288, {len(points):,} points", ours, "OpenCV compute", theirs)


def assignment(descriptors):
    codebook = load_preset("instances").channels[0].index.codebook
    vectors = codebook.embed(descriptors[np.argsort(kmeans.lots(descriptors))])
    unseen, sample = vectors[:20_000], vectors[20_000:]
    nodes, root = np.zeros(len(sample), np.int32), np.zeros((1, 128), np.uint8)
    tree = VocabularyTree(kmeans.grow(sample, nodes, root, (90, 90), 8), codebook.beam)
    flat, floats = faiss.IndexFlatL2(128), unseen.astype("f4")
    flat.add(tree.levels[-1].astype("f4"))
    same = (flat.search(floats, 1)[1][:, 0] == tree.assign(unseen)).mean()
    task = f"Assign 20,000 to 8,100 words ({same:.1%} the same)"
    ours = milliseconds(lambda: tree.assign(unseen))
    versus(task, ours, "faiss flat", milliseconds(lambda: flat.search(floats, 1)))


def run(scratch):
    cv2.setNumThreads(1)
    faiss.omp_set_num_threads(1)
    frames = list(pictures(250))
    descriptors = np.vstack(
        [LocalFeatures().extract(f, INSIDE).items["descriptors"] for f in frames]
    )
    ratio_table("ms")
    with on_cores(1):
        matching(descriptors)
        sparse_sift(frames[:10])
        dense_sift(frames[1])
        assignment(descriptors)
    faiss.omp_set_num_threads(cv2.getNumberOfCPUs())
