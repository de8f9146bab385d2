"""SIFT histograms on a regular grid, several times faster than point by point.

For an upright keypoint, a cell's weight (a tent times the Gaussian window) is a product of a row's
and a column's. So gradients are binned once, and filtered down and then across.
"""

import numpy as np

from reelsift.arrays import Array
from reelsift.features.scale_space import ScaleSpace, locate
from reelsift.features.sift import CELL, LANES, REACH, gradients, share_out
from reelsift.kernels import kernel
from reelsift.kernels.simd import load, splat, store

TILE = 8 * LANES  # every direction of a few pixels


def grid_histograms(space: ScaleSpace, keypoints: Array) -> Array:
    """As `sift.gradient_histograms`, for upright keypoints that share few x, y and diameters."""
    histograms = np.empty((len(keypoints), 4, 4, 8), np.float32)
    for diameter in np.unique(keypoints[:, 2]).tolist():
        chosen = np.flatnonzero(keypoints[:, 2] == diameter)
        octave, layer = locate.py_func(diameter / space.pitch, len(space.octaves))
        pitch = space.pitch * 2**octave
        places = np.rint(keypoints[chosen, :2] / pitch).astype(np.int64)
        (xs, columns), (ys, rows) = (np.unique(axis, return_inverse=True) for axis in places.T)
        slots = np.full((len(ys), len(xs)), -1)
        slots[rows, columns] = chosen
        taps = _taps(CELL * diameter / pitch / 2)
        _filter(space.pixels, space.octaves[octave], layer, xs, ys, slots, taps, histograms)
        # A fine grid on a coarse octave puts several keypoints on one pixel.
        if len(twins := np.flatnonzero(slots[rows, columns] != chosen)):
            histograms[chosen[twins]] = histograms[slots[rows, columns][twins]]
    return histograms


def _taps(cell: float) -> Array:
    """(4, taps): what each pixel along one axis gives to each of the four cells."""
    offsets = np.arange(-int(REACH * cell), int(REACH * cell) + 1) / cell
    tents = (1 - np.abs(offsets - (np.arange(4)[:, None] - 1.5))).clip(0)
    return (tents * np.exp(-(offsets**2) / 8)).astype(np.float32)


@kernel
def _filter(
    pixels: Array,
    octave: Array,
    layer: int,
    xs: Array,
    ys: Array,
    slots: Array,
    taps: Array,
    out: Array,
) -> None:
    start, height, width, stride = octave
    size, radius, blocks = taps.shape[1], taps.shape[1] // 2, -(-(width - 2) // LANES)
    binned = np.empty((size, blocks, 8, LANES), np.float32)  # a ring of the rows in reach
    tile, banded = np.empty((8, LANES), np.float32), np.empty((blocks * LANES + 1, 32), np.float32)
    cells, ready = np.empty(32, np.float32), 1
    for row, y in enumerate(ys):
        top, bottom = max(y - radius, 1), min(y + radius + 1, height - 1)
        for line in range(max(ready, top), bottom):
            for block in range(blocks):
                at = start + (layer * height + line) * stride + 1 + block * LANES
                magnitude, turns = gradients(pixels, at, stride)
                share_out(magnitude, turns, binned, (line % size * blocks + block) * TILE)
        ready = bottom
        for band in range(4):
            weights = taps[band]
            for block in range(blocks):
                total = splat(np.float32(0), TILE)
                for line in range(top, bottom):
                    if weights[line - y + radius]:
                        at = (line % size * blocks + block) * TILE
                        total += load(binned, at, TILE) * weights[line - y + radius]
                store(tile, 0, total)
                for lane in range(LANES):
                    for direction in range(8):
                        banded[
                            np.uintp(1 + block * LANES + lane), np.uintp(8 * band + direction)
                        ] = tile[direction, lane]
        for column, x in enumerate(xs):
            for strip in range(4 if slots[row, column] >= 0 else 0):
                total_across = splat(np.float32(0), 32)
                for at in range(max(x - radius, 1), min(x + radius + 1, width - 1)):
                    total_across += (
                        load(banded, 32 * at, 32) * taps[strip, np.uintp(at - x + radius)]
                    )
                store(cells, 0, total_across)
                for band in range(4):
                    store(
                        out,
                        slots[row, column] * 128 + band * 32 + strip * 8,
                        load(cells, 8 * band, 8),
                    )
