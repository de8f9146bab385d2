"""Histograms of gradients, flow and motion boundaries in boxes of space and time.

Vectors are binned once, into small tiles of each frame, whose running sums give any cell.
"""

import math
from typing import Literal

import cv2
import numpy as np

from reelsift.arrays import Array, read_only
from reelsift.kernels import inlined, kernel

# Gradients, flow (Laptev et al. 2008), and the gradients of flow in x and y (Dalal et al. 2006).
Part = Literal["hog", "hof", "mbh"]

STILL = 0.25  # pixels a frame; slower flow goes to a bin of its own


def tile_histograms(
    part: Part, greys: Array, flow: Array, directions: int, tile: int
) -> list[Array]:
    """(frames of flow, rows, columns, bins) for each of a part's vector fields."""
    if part == "hof":
        return [_bin(_components(flow), directions, tile, STILL)]
    fields = [greys[: len(flow)]] if part == "hog" else _components(flow)
    return [_bin(_gradients(field), directions, tile, 0.0) for field in fields]


def describe(tiles: Array, boxes: Array, cells: tuple[int, int, int]) -> Array:
    """A row of bytes for each box: the roots of its cells' histograms, of length 255 together.

    `boxes` is (n, 3, 2): the start and end in frames, rows and columns of tiles. They may
    overhang. `cells` divides those three axes.
    """
    spans = boxes.transpose(1, 2, 0)
    edges = [
        np.rint(np.linspace(start, end, count + 1, axis=1)).clip(0, size)
        for (start, end), count, size in zip(spans, cells, tiles.shape[:3], strict=True)
    ]
    return _describe(_integrate(tiles), *(read_only(each.astype(np.uint64)) for each in edges))


def mirror_order(part: Part, directions: int, cells: tuple[int, int, int]) -> Array:
    """The order of a part's joined values that describes the box's mirror image."""
    turned = np.arange(directions)
    x_negated, y_negated = (directions // 2 - turned) % directions, -turned % directions
    bins = {
        "hog": [x_negated],
        "hof": [np.append(x_negated, directions)],
        # Flow in x changes sign along with x, so its slope across stays and its slope down flips.
        "mbh": [y_negated, x_negated],
    }[part]
    places = np.arange(math.prod(cells) * np.size(bins)).reshape(len(bins), *cells, -1)
    return np.ravel([field[:, :, ::-1, order] for field, order in zip(places, bins, strict=True)])


def _components(flow: Array) -> list[Array]:
    return [np.ascontiguousarray(flow[..., axis]) for axis in range(2)]


def _gradients(frames: Array) -> list[Array]:
    across, down = np.empty((2, *frames.shape), np.float32)
    for frame, dx, dy in zip(frames, across, down, strict=True):
        cv2.Sobel(frame, cv2.CV_32F, 1, 0, dx, ksize=1)
        cv2.Sobel(frame, cv2.CV_32F, 0, 1, dy, ksize=1)
    return [across, down]


def _bin(vectors: list[Array], directions: int, tile: int, still: float) -> Array:
    across, down = vectors
    count, height, width = across.shape
    shape = count, -(-height // tile), -(-width // tile), directions + (still > 0)
    tiles, columns = np.zeros(shape, np.float32), np.arange(width, dtype=np.uint32) // tile
    for dx, dy, out in zip(across, down, tiles, strict=True):
        _vote(*cv2.cartToPolar(dx, dy), columns, tile, directions, still, out)
    return tiles


@kernel
def _vote(
    lengths: Array,
    angles: Array,
    columns: Array,
    tile: int,
    directions: int,
    still: float,
    out: Array,
) -> None:
    """Share each vector's length between the two directions on either side of it."""
    per_radian, last = np.float32(directions / (2 * math.pi)), np.uint32(directions - 1)
    for y in range(lengths.shape[0]):
        row = out[y // tile]
        for x in range(lengths.shape[1]):
            length, place = lengths[y, x], angles[y, x] * per_radian
            if length < still:
                row[columns[x], directions] += np.float32(still)
                continue
            before = min(np.uint32(place), last)
            share = length * (place - np.float32(before))
            row[columns[x], before] += length - share
            row[columns[x], np.uint32(before + 1 if before < last else 0)] += share


@kernel
def _integrate(tiles: Array) -> Array:
    """At each corner, the sum of the tiles before it on all three axes."""
    count, height, width, bins = tiles.shape
    corners, line = np.zeros((count + 1, height + 1, width + 1, bins)), np.empty(bins)
    for t, y in np.ndindex(count, height):
        line[:] = 0
        earlier, above, both = corners[t, y + 1], corners[t + 1, y], corners[t, y]
        row, out = tiles[t, y], corners[t + 1, y + 1]
        for x in range(1, width + 1):
            for at in range(bins):
                line[at] += row[x - 1, at]
                out[x, at] = line[at] + earlier[x, at] + above[x, at] - both[x, at]
    return corners


@kernel
def _describe(corners: Array, times: Array, rows: Array, columns: Array) -> Array:
    shape = times.shape[1] - 1, rows.shape[1] - 1, columns.shape[1] - 1, corners.shape[3]
    sums = np.empty(shape, np.float32)
    flat, descriptors = sums.ravel(), np.empty((len(times), sums.size), np.uint8)
    for box in range(len(times)):
        for t, i, j in np.ndindex(shape[:3]):
            start, end = corners[times[box, t]], corners[times[box, t + 1]]
            top, bottom = rows[box, i], rows[box, i + 1]
            left, right = columns[box, j], columns[box, j + 1]
            for at in range(shape[3]):
                total = _area(end, top, bottom, left, right, at)
                sums[t, i, j, at] = max(total - _area(start, top, bottom, left, right, at), 0)
        gain = np.float32(255**2 / max(flat.sum(), 1e-3))
        for at in range(len(flat)):
            descriptors[box, at] = np.int32(np.sqrt(flat[at] * gain) + np.float32(0.5))
    return descriptors


@inlined
def _area(plane: Array, top: int, bottom: int, left: int, right: int, at: int) -> float:
    upper = plane[top, right, at] - plane[top, left, at]
    return plane[bottom, right, at] - plane[bottom, left, at] - upper
