"""Features for events, on one core"""

import cv2
import numpy as np
from skimage.feature import local_binary_pattern

from reelsift.features.lbp import POINTS, RADIUS, pattern_codes
from tests.benchmarks.bench_kernels import grey, milliseconds, pictures
from tests.benchmarks.harness import on_cores, ratio_table, versus


def binary_patterns(greys):
    def ours():
        return [pattern_codes(each) for each in greys]

    def theirs():
        return [local_binary_pattern(each, POINTS, RADIUS, "uniform") for each in greys]

    height, width = greys[0].shape
    task = f"LBP codes, {width}x{height} ({np.mean(np.equal(ours(), theirs())):.2%} the same)"
    versus(task, milliseconds(ours) / len(greys), "scikit-image", milliseconds(theirs) / len(greys))


def run(scratch):
    greys = [grey(picture) for picture in pictures(20)]
    ratio_table("ms")
    with on_cores(1):
        for size in (320, 240), (768, 576):
            binary_patterns([cv2.resize(each, size) for each in greys])
