"""SIFT's detector: extrema of the difference of Gaussians (Lowe 2004, sections 3 and 4)."""

from typing import Any

import numpy as np

from reelsift.arrays import Array
from reelsift.features.scale_space import LAYERS, SIGMA, STEPS, ScaleSpace
from reelsift.kernels import inlined, kernel
from reelsift.kernels.simd import bits, load, maximum, minimum, popcount, store

BORDER = 5  # pixels
EDGE_RATIO = 10.0  # The most that the two principal curvatures may differ.
LANES = 16


def find_extrema(space: ScaleSpace, contrast: float) -> Array:
    """(n, 4) float32: x, y, diameter and strength. `contrast` is OpenCV's contrastThreshold."""
    points = np.empty((space.octaves[0, 1] * space.octaves[0, 2] // 8 + 64, 4), np.float32)
    count = _scan(space.pixels, space.octaves, space.pitch, 255 * contrast / STEPS, points)
    points = points[:count]
    # Two candidates can settle on one extremum.
    return points[np.unique(points[:, 1] + 1j * points[:, 0], return_index=True)[1]]


@inlined
def _range_around(ring: Array, above: int, middle: int, below: int) -> tuple[Any, Any]:
    """The least and greatest of the 3x3 values around each lane."""
    low = high = load(ring, middle, LANES)
    for shift in range(-1, 2):
        a = load(ring, above + shift, LANES)
        b = load(ring, middle + shift, LANES)
        c = load(ring, below + shift, LANES)
        low = minimum(low, minimum(a, minimum(b, c)))
        high = maximum(high, maximum(a, maximum(b, c)))
    return low, high


@kernel
def _scan(pixels: Array, octaves: Array, pitch: float, contrast: float, points: Array) -> int:
    count, floor = 0, np.float32(contrast / 2)
    cube = np.empty((3, 3, 3))
    # The last three rows of each difference, with room to read past either end.
    ring = np.zeros(3 * LAYERS * octaves[0, 3] + LANES, np.float32)[LANES:]
    for octave in range(len(octaves)):
        start, height, width, stride = octaves[octave]
        for y in range(BORDER - 1, height - BORDER + 1):
            above, middle, below = (y - 2) % 3 * stride, (y - 1) % 3 * stride, y % 3 * stride
            for x in range(0, width, LANES):
                sharper = load(pixels, start + y * stride + x, LANES)
                for layer in range(1, LAYERS):
                    blurrier = load(pixels, start + (layer * height + y) * stride + x, LANES)
                    store(ring, 3 * (layer - 1) * stride + below + x, blurrier - sharper)
                    sharper = blurrier
            for layer in range(1, STEPS + 1 if y > BORDER else 0):
                for x in range(0, width - BORDER, LANES):
                    at = 3 * layer * stride + x
                    value = load(ring, at + middle, LANES)
                    peaks, pits = bits(value > floor), bits(value < -floor)
                    for other in (at, at - 3 * stride, at + 3 * stride):
                        if not peaks | pits:
                            break
                        low, high = _range_around(
                            ring, other + above, other + middle, other + below
                        )
                        peaks &= bits(value >= high)
                        pits &= bits(value <= low)
                    found = peaks | pits
                    while found and count < len(points):
                        column = x + popcount(~found & (found - 1))
                        found &= found - 1
                        point = _settle(pixels, octaves[octave], layer, y - 1, column, cube)
                        if point[3] >= contrast:
                            for axis in range(3):
                                points[count, axis] = point[axis] * pitch * 2**octave
                            points[count, 3] = point[3]
                            count += 1
    return count


@inlined
def _settle(
    pixels: Array, octave: Array, s: int, y: int, x: int, d: Array
) -> tuple[float, float, float, float]:
    """Fit a quadratic around a candidate: x, y, diameter and strength, or zeros to reject it."""
    start, height, width, stride = octave
    for _ in range(5):
        if not (1 <= s <= STEPS and BORDER <= y < height - BORDER and BORDER <= x < width - BORDER):
            break
        for layer in range(3):
            for row in range(3):
                at = start + ((s + layer - 1) * height + y + row - 1) * stride + x - 1
                for column in range(3):
                    d[layer, row, column] = (
                        pixels[at + height * stride + column] - pixels[at + column]
                    )
        value = d[1, 1, 1]
        dx, xx = (d[1, 1, 2] - d[1, 1, 0]) / 2, d[1, 1, 2] + d[1, 1, 0] - 2 * value
        dy, yy = (d[1, 2, 1] - d[1, 0, 1]) / 2, d[1, 2, 1] + d[1, 0, 1] - 2 * value
        ds, ss = (d[2, 1, 1] - d[0, 1, 1]) / 2, d[2, 1, 1] + d[0, 1, 1] - 2 * value
        xy = (d[1, 2, 2] - d[1, 2, 0] - d[1, 0, 2] + d[1, 0, 0]) / 4
        xs = (d[2, 1, 2] - d[2, 1, 0] - d[0, 1, 2] + d[0, 1, 0]) / 4
        ys = (d[2, 2, 1] - d[2, 0, 1] - d[0, 2, 1] + d[0, 0, 1]) / 4
        # The Newton step, from the cofactors of the symmetric Hessian.
        cxx, cyy, css = yy * ss - ys * ys, xx * ss - xs * xs, xx * yy - xy * xy
        cxy, cxs, cys = xs * ys - xy * ss, xy * ys - xs * yy, xy * xs - xx * ys
        scale = -1 / (xx * cxx + xy * cxy + xs * cxs)
        step_x = scale * (cxx * dx + cxy * dy + cxs * ds)
        step_y = scale * (cxy * dx + cyy * dy + cys * ds)
        step_s = scale * (cxs * dx + cys * dy + css * ds)
        if abs(step_x) < 0.5 and abs(step_y) < 0.5 and abs(step_s) < 0.5:
            if (xx + yy) ** 2 * EDGE_RATIO >= (EDGE_RATIO + 1) ** 2 * css:
                break
            strength = abs(value + (dx * step_x + dy * step_y + ds * step_s) / 2)
            return x + step_x, y + step_y, 2 * SIGMA * 2 ** ((s + step_s) / STEPS), strength
        if not abs(step_x) + abs(step_y) + abs(step_s) < 1e6:
            break
        x, y, s = x + round(step_x), y + round(step_y), s + round(step_s)
    return 0.0, 0.0, 0.0, 0.0
