"""The plain programs and packages that we are measured against, each used as its docs advise."""

import csv
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
from asmk import ASMKMethod

from reelsift.formats.topics import read_topics
from tests.benchmarks.harness import CORES, INSTANCES

NO_DESCRIPTORS = np.zeros((0, 128), np.float32)


def on_all_cores(work, items):
    """OpenCV releases the GIL, and is faster with a thread an item than with its own pool."""
    cv2.setNumThreads(1)
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(work, items))


def sift(picture):
    keypoints, descriptors = cv2.SIFT_create().detectAndCompute(picture, None)
    return keypoints, NO_DESCRIPTORS if descriptors is None else descriptors


def decode_and_sift(path):
    """OpenCV's SIFT on one frame a second. The other frames are decoded but not converted."""
    capture, frames = cv2.VideoCapture(str(path), cv2.CAP_ANY, [cv2.CAP_PROP_N_THREADS, 1]), []
    while capture.grab():
        if capture.get(cv2.CAP_PROP_POS_MSEC) >= 1000 * len(frames) - 1:
            frames.append(sift(cv2.cvtColor(capture.retrieve()[1], cv2.COLOR_BGR2GRAY))[1])
    return frames


def shot_descriptors(name):
    """By shot id. Each shot of these collections lasts one second."""
    with open(INSTANCES / name / "shots.csv") as file:
        shots = list(csv.DictReader(file))
    videos = sorted((INSTANCES / name / "videos").iterdir())
    frames = dict(zip((v.name for v in videos), on_all_cores(decode_and_sift, videos), strict=True))
    return {shot["shot_id"]: frames[shot["video"]][round(float(shot["start_s"]))] for shot in shots}


def example_descriptors(name):
    """For each topic, each example's descriptors and their distances from its mask."""

    def describe(files):
        keypoints, descriptors = sift(cv2.imread(str(files.image), cv2.IMREAD_GRAYSCALE))
        outside = np.uint8(cv2.imread(str(files.mask), cv2.IMREAD_GRAYSCALE) < 128)
        distances = cv2.distanceTransform(outside, cv2.DIST_L2, 5) / np.hypot(*outside.shape)
        return descriptors, np.array([distances[int(k.pt[1]), int(k.pt[0])] for k in keypoints])

    topics = read_topics(INSTANCES / name / "topics")
    return {topic: on_all_cores(describe, files) for topic, files in topics.items()}


def ranked(shots, scores):
    return [shots[at] for at in np.argsort(-np.asarray(scores), kind="stable")]


def bfmatcher_search(frames, topics):
    """TNO's method, written plainly."""
    run = {}
    for topic, examples in topics.items():
        descriptors, distances = map(np.concatenate, zip(*examples, strict=True))
        weights = np.array([1, 0.1, 0.01, 0.001, 0])[
            np.searchsorted([0, 0.05, 0.1, 0.2], distances)
        ]

        def score(frame, query=descriptors[weights > 0], weights=weights[weights > 0]):
            pairs = cv2.BFMatcher().knnMatch(query, frame, k=2) if len(frame) > 1 else []
            return sum(weights[a.queryIdx] for a, b in pairs if a.distance < 0.8 * b.distance)

        run[topic] = ranked(list(frames), on_all_cores(score, frames.values()))
    return run


def root(descriptors):
    return np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))


class Asmk:
    """Binary ASMK on RootSIFT, with 8,192 words and five query assignments."""

    def __init__(self, frames):
        settings = {
            "index": {"gpu_id": None},
            "train_codebook": {"codebook": {"size": 8192}},
            "build_ivf": {
                "kernel": {"binary": True},
                "ivf": {"use_idf": True},
                "quantize": {"multiple_assignment": 1},
                "aggregate": {},
            },
            "query_ivf": {
                "quantize": {"multiple_assignment": 5},
                "aggregate": {},
                "search": {"topk": None},
                "similarity": {"similarity_threshold": 0.0, "alpha": 3.0},
            },
        }
        self.shots = list(frames)
        vectors = root(np.concatenate(list(frames.values())))
        owners = np.repeat(np.arange(len(frames)), [len(each) for each in frames.values()])
        sample = vectors[np.random.default_rng(0).permutation(len(vectors))[: 40 * 8192]]
        trained = ASMKMethod.initialize_untrained(settings).train_codebook(sample)
        self.index = trained.build_ivf(vectors, owners)

    def search(self, examples):
        """Examples' scores summed, from the descriptors inside their masks."""
        inside = [descriptors[distances == 0] for descriptors, distances in examples]
        owners = np.repeat(np.arange(len(inside)), [len(each) for each in inside])
        *_, ranks, scores = self.index.query_ivf(root(np.concatenate(inside)), owners)
        totals = np.bincount(ranks.ravel(), np.nan_to_num(scores).ravel(), len(self.shots))
        return ranked(self.shots, totals)
