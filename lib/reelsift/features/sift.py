"""SIFT's orientations and descriptors (Lowe 2004, sections 5 and 6), for any detector's points.

Keypoints are (n, 4) float32: x, y, diameter, and angle in degrees clockwise, as in OpenCV.
"""

import math
from typing import Any

import numpy as np

from reelsift.arrays import Array
from reelsift.features.scale_space import ScaleSpace, locate
from reelsift.kernels import inlined, kernel
from reelsift.kernels.simd import add_lanes, load, maximum, minimum, splat, sqrt, store, where

LANES = 16
DIRECTIONS = 36
MOST_PEAKS = 4
CELL = 3.0  # A descriptor cell's side, in keypoint radii.
REACH = 2.5  # Cells from the centre at which a pixel stops counting.

_RAMP = np.arange(LANES, dtype=np.float32)
_CELL_ROWS, _CELL_COLUMNS = _RAMP // 4 - 1.5, _RAMP % 4 - 1.5


def orient(space: ScaleSpace, points: Array) -> Array:
    """Keypoints from the x, y and diameter of `points`: one for each dominant gradient."""
    keypoints = np.empty((MOST_PEAKS * len(points), 4), np.float32)
    return keypoints[: _orient(*space, np.ascontiguousarray(points, np.float32), keypoints)]


def gradient_histograms(space: ScaleSpace, keypoints: Array, step: int = 1) -> Array:
    """(n, 4 rows, 4 columns, 8 directions) float32, not yet normalised.

    A `step` of 2 reads every other row and column, which the blur has made nearly redundant.
    """
    histograms = np.empty((len(keypoints), 8, 4, 4), np.float32)
    _accumulate(*space, np.ascontiguousarray(keypoints, np.float32), step, histograms)
    return histograms.transpose(0, 2, 3, 1)


def to_bytes(histograms: Array) -> Array:
    """Normalise, cap at 0.2, normalise again and scale by 512: one uint8 row a keypoint."""
    flat = np.ascontiguousarray(histograms).reshape(-1, math.prod(histograms.shape[1:]))
    descriptors = np.empty(flat.shape, np.uint8)
    _normalise(flat, descriptors)
    return descriptors


def mirror(keypoints: Array, descriptors: Array, width: int) -> tuple[Array, Array]:
    """The oriented features that the picture would have if flipped left to right."""
    flipped = (keypoints * (-1, 1, 1, -1) + (width - 1, 0, 0, 180)).astype(np.float32)
    order = np.arange(128).reshape(4, 4, 8)[::-1, :, -np.arange(8)].ravel()
    return flipped, descriptors.take(order, axis=1)


@inlined
def _place(
    octaves: Array, pitch: float, point: Array
) -> tuple[int, int, int, int, int, int, float]:
    """Where a point lies: its pixel's index, x and y; the layer's shape; its radius there."""
    octave, layer = locate(point[2] / pitch, len(octaves))
    start, height, width, stride = octaves[octave]
    pitch *= 2**octave
    x, y = round(point[0] / pitch), round(point[1] / pitch)
    return (
        start + (layer * height + y) * stride + x,
        x,
        y,
        height,
        width,
        stride,
        point[2] / pitch / 2,
    )


@inlined
def _fill_bell(bell: Array, sigma: float, radius: int) -> None:
    """A Gaussian's values out to `radius`, about the middle of `bell`."""
    value, factor, middle = 1.0, math.exp(-0.5 / sigma**2), len(bell) // 2
    decay = factor * factor
    for offset in range(min(radius + 1, middle)):
        bell[middle - offset] = bell[middle + offset] = value
        value, factor = value * factor, factor * decay


@inlined
def gradients(pixels: Array, at: int, stride: int) -> tuple[Any, Any]:
    """Magnitudes of consecutive pixels' gradients, and their directions in turns anticlockwise."""
    dx = load(pixels, at + 1, LANES) - load(pixels, at - 1, LANES)
    dy = load(pixels, at - stride, LANES) - load(pixels, at + stride, LANES)
    across, up = maximum(dx, 0 - dx), maximum(dy, 0 - dy)
    ratio = minimum(across, up) / maximum(maximum(across, up), 1e-20)
    square = ratio * ratio
    # The arctangent on [0, 1], good to 1e-5 radians.
    series = ((square * 0.0208351 - 0.085133) * square + 0.180141) * square - 0.3302995
    turns = (series * square + 0.999866) * ratio * (0.5 / math.pi)
    turns = where(up > across, 0.25 - turns, turns)
    turns = where(dx < 0, 0.5 - turns, turns)
    return sqrt(dx * dx + dy * dy), where(dy < 0, 1 - turns, turns)


@inlined
def _tent(offset: Any) -> Any:
    """The weight that linear interpolation gives to a bin `offset` away."""
    return maximum(minimum(1 - offset, 1 + offset), 0)


@inlined
def share_out(magnitude: Any, turns: Any, shares: Array, at: int) -> None:
    """Store eight vectors: what each lane's gradient gives to each direction."""
    direction = turns * 8
    store(shares, at, magnitude * _tent(minimum(direction, 8 - direction)))
    for bin_ in range(1, 8):
        store(shares, at + bin_ * LANES, magnitude * _tent(direction - bin_))


@kernel
def _orient(pixels: Array, octaves: Array, pitch: float, points: Array, keypoints: Array) -> int:
    side = max(octaves[0, 1], octaves[0, 2]) + LANES
    bell, block = np.zeros(2 * side, np.float32), np.empty((2, LANES), np.float32)
    votes, smooth = np.empty(DIRECTIONS + 1, np.float32), np.empty(DIRECTIONS, np.float32)
    count = 0
    for point in points:
        centre, x, y, height, width, stride, scale = _place(octaves, pitch, point)
        radius = round(4.5 * scale)
        _fill_bell(bell, 1.5 * scale, radius)
        votes[:] = 0
        left, right = max(-radius, 1 - x), min(radius + 1, width - 1 - x)
        for i in range(max(-radius, 1 - y), min(radius + 1, height - 1 - y)):
            for j in range(left, right, LANES):
                magnitude, turns = gradients(pixels, centre + i * stride + j, stride)
                store(block, 0, turns * DIRECTIONS + 0.5)
                store(block, LANES, magnitude * load(bell, side + j, LANES) * bell[side + i])
                for lane in range(min(LANES, right - j)):
                    votes[np.uint32(block[0, lane])] += block[1, lane]
        votes[0] += votes[DIRECTIONS]
        highest = 0.0
        for at in range(DIRECTIONS):
            near = votes[(at - 1) % DIRECTIONS] + votes[(at + 1) % DIRECTIONS]
            far = votes[(at - 2) % DIRECTIONS] + votes[(at + 2) % DIRECTIONS]
            smooth[at] = 6 * votes[at] + 4 * near + far
            highest = max(highest, smooth[at])
        limit = count + MOST_PEAKS
        for at in range(DIRECTIONS):
            before, peak, after = smooth[at - 1], smooth[at], smooth[(at + 1) % DIRECTIONS]
            if before < peak > after and peak >= 0.8 * highest and count < limit:
                direction = at + (before - after) / (before - 2 * peak + after) / 2
                for axis in range(3):
                    keypoints[count, axis] = point[axis]
                keypoints[count, 3] = -direction * 360 / DIRECTIONS % 360
                count += 1
    return count


@inlined
def _crossing(slope: float, offset: float, left: int, right: int) -> tuple[int, int]:
    """Narrow left..right to the j for which |slope j + offset| < REACH."""
    middle, half = -offset / slope, REACH / abs(slope)
    return math.ceil(max(left, min(right, middle - half))), min(
        right, math.floor(max(left - 1, min(right, middle + half))) + 1
    )


@kernel
def _accumulate(
    pixels: Array, octaves: Array, pitch: float, keypoints: Array, step: int, out: Array
) -> None:
    """Each direction's 16 cells are one vector, so a pixel is spread with no scattered writes."""
    side = max(octaves[0, 1], octaves[0, 2]) + LANES
    bell, shares = np.zeros(2 * side, np.float32), np.empty(8 * side, np.float32)
    cell_rows, cell_columns = load(_CELL_ROWS, 0, LANES), load(_CELL_COLUMNS, 0, LANES)
    for index in range(len(keypoints)):
        centre, x, y, height, width, stride, scale = _place(octaves, pitch, keypoints[index])
        cell, facing = CELL * scale, -keypoints[index, 3] / 360 % 1
        # The tiny term keeps an upright patch's slopes from being zero.
        cos = math.cos(2 * math.pi * facing) / cell + 1e-12
        sin = math.sin(2 * math.pi * facing) / cell + 1e-12
        radius = round(cell * REACH * math.sqrt(2))
        _fill_bell(bell, 2 * cell, radius)
        h0 = h1 = h2 = h3 = h4 = h5 = h6 = h7 = splat(np.float32(0), LANES)
        top = max(-radius, 1 - y)
        for i in range(top + top % step, min(radius + 1, height - 1 - y), step):
            left, right = max(-radius, 1 - x), min(radius + 1, width - 1 - x)
            left, right = _crossing(sin, i * cos, left, right)
            left, right = _crossing(cos, -i * sin, left, right)
            left += left & step - 1
            for j in range(left, right, LANES):
                magnitude, turns = gradients(pixels, centre + i * stride + j, stride)
                magnitude *= load(bell, side + j, LANES) * bell[side + i]
                turns -= facing
                share_out(magnitude, where(turns < 0, turns + 1, turns), shares, (j - left) * 8)
            down = (left * sin + i * cos) - cell_rows
            across = (left * cos - i * sin) - cell_columns
            for j in range(0, right - left, step):
                cells, at = _tent(down) * _tent(across), j + j // LANES * 7 * LANES
                h0 += cells * shares[np.uintp(at)]
                h1 += cells * shares[np.uintp(at + LANES)]
                h2 += cells * shares[np.uintp(at + 2 * LANES)]
                h3 += cells * shares[np.uintp(at + 3 * LANES)]
                h4 += cells * shares[np.uintp(at + 4 * LANES)]
                h5 += cells * shares[np.uintp(at + 5 * LANES)]
                h6 += cells * shares[np.uintp(at + 6 * LANES)]
                h7 += cells * shares[np.uintp(at + 7 * LANES)]
                down, across = down + step * sin, across + step * cos
        for bin_, total in enumerate((h0, h1, h2, h3, h4, h5, h6, h7)):
            store(out, (8 * index + bin_) * LANES, total)


@inlined
def _length(values: Array, row: int, cap: float) -> float:
    """The norm of a row whose values are capped."""
    squares = splat(np.float32(0), LANES)
    for at in range(row * values.shape[1], (row + 1) * values.shape[1], LANES):
        capped = minimum(load(values, at, LANES), cap)
        squares += capped * capped
    return math.sqrt(add_lanes(squares))


@kernel
def _normalise(histograms: Array, descriptors: Array) -> None:
    for row in range(len(histograms)):
        cap = np.float32(0.2 * _length(histograms, row, np.float32(np.inf)))
        gain = np.float32(512 / max(_length(histograms, row, cap), 1e-7))
        for at in range(histograms.shape[1]):
            value = min(min(histograms[row, at], cap) * gain, np.float32(255))
            descriptors[row, at] = np.int32(value + np.float32(0.5))
