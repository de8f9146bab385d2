"""The Gaussian pyramid of Lowe (2004), with OpenCV's conventions, in one reused buffer."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from reelsift.arrays import Array
from reelsift.kernels import inlined, kernel
from reelsift.kernels.simd import load, store

SIGMA = 1.6  # Blur of each octave's first layer, in that octave's pixels.
STEPS = 3  # Layers in which the blur doubles.
LAYERS = STEPS + 3  # Extrema in scale need neighbours on both sides.
CAMERA_BLUR = 0.5
SMALLEST_OCTAVE = 11  # pixels a side
LANES = 32
BAND = 8  # rows blurred together, which share most of what they read

_spare_buffers: list[Array] = []  # Fresh memory costs more in page faults than the blurring does.


class ScaleSpace(NamedTuple):
    pixels: Array  # float32: each octave's layers in turn, rows padded to whole vectors
    octaves: Array  # (n, 4) int64: start in `pixels`, height, width, row stride
    pitch: float  # picture pixels to one pixel of the first octave

    def layers(self, octave: int) -> Array:
        """A (LAYERS, height, width) view."""
        start, height, width, stride = self.octaves[octave].tolist()
        block = self.pixels[start : start + LAYERS * height * stride]
        return block.reshape(LAYERS, height, stride)[..., :width]


@contextmanager
def scale_space(grey: Array, doubled: bool, largest: float = math.inf) -> Iterator[ScaleSpace]:
    """The pyramid of a picture, valid inside the block.

    `doubled` starts at twice the picture's size. Layers are built only as far as keypoints of
    diameter `largest` need.
    """
    zoom = 2 if doubled else 1
    octaves, size = _lay_out(zoom * grey.shape[0], zoom * grey.shape[1])
    try:
        buffer = _spare_buffers.pop()
    except IndexError:
        buffer = np.empty(0, np.float32)
    if len(buffer) < size + 2 * LANES:  # Kernels read a whole vector past a row's end.
        buffer = np.zeros(size + 2 * LANES, np.float32)
    space = ScaleSpace(buffer[-buffer.ctypes.data % 64 // 4 :], octaves, 1 / zoom)
    source = space.layers(0)[1]
    cv2.resize(grey.astype(np.float32), source.shape[::-1], dst=source)
    _build(space.pixels, octaves, _filters(zoom), largest * zoom)
    try:
        yield space
    finally:
        _spare_buffers.append(buffer)


def _lay_out(height: int, width: int) -> tuple[Array, int]:
    octaves: list[tuple[int, int, int, int]] = []
    start = 0
    while not octaves or min(height, width) >= SMALLEST_OCTAVE:
        stride = (-(-width // LANES) | 1) * LANES  # Odd, so that rows do not collide in the cache.
        octaves.append((start, height, width, stride))
        start, height, width = start + LAYERS * height * stride, height // 2, width // 2
    return np.array(octaves), start


@cache
def _filters(zoom: int) -> Array:
    """For each layer, the centre and right half of the filter that makes it from the last."""
    blurs = [zoom * CAMERA_BLUR, *SIGMA * 2 ** (np.arange(LAYERS) / STEPS)]
    filters = np.zeros((LAYERS, LANES), np.float32)
    for taps, sigma in zip(filters, np.sqrt(np.diff(np.square(blurs))), strict=True):
        radius = round(8 * sigma + 1) // 2
        taps[: radius + 1] = cv2.getGaussianKernel(2 * radius + 1, sigma)[radius:, 0]
    return filters


@inlined
def locate(diameter: float, octaves: int) -> tuple[int, int]:
    """The octave and layer whose blur suits a keypoint, measured in first-octave pixels."""
    level = round(STEPS * math.log2(min(diameter, 1e6) / (2 * SIGMA)))
    octave = min(max(level - 1, 0) // STEPS, octaves - 1)
    return octave, min(max(level - STEPS * octave, 0), LAYERS - 1)


@inlined
def _reflect(index: int, size: int) -> int:
    if 0 <= index < size:
        return index
    index %= max(2 * size - 2, 1)
    return min(index, 2 * size - 2 - index)


@inlined
def _blur(pixels: Array, source: int, target: int, shape: Array, taps: Array) -> None:
    _, height, width, stride = shape
    radius = 0
    while taps[radius + 1]:
        radius += 1
    pitch = stride + 2 * LANES
    lines, rows = np.zeros(BAND * pitch, np.float32), np.empty(BAND + 2 * radius, np.int64)
    for top in range(0, height, BAND):
        band = min(BAND, height - top)
        for row in range(len(rows)):
            rows[row] = source + stride * _reflect(top + row - radius, height)
        for x in range(0, width, LANES):
            for y in range(band):
                total = load(pixels, rows[y + radius] + x, LANES) * taps[0]
                for tap in range(1, radius + 1):
                    above, below = (
                        rows[np.uintp(y + radius - tap)],
                        rows[np.uintp(y + radius + tap)],
                    )
                    pair = load(pixels, above + x, LANES) + load(pixels, below + x, LANES)
                    total += pair * taps[tap]
                store(lines, y * pitch + LANES + x, total)
        for y in range(band):
            left = y * pitch + LANES
            for tap in range(1, radius + 1):
                lines[left - tap] = lines[left + _reflect(-tap, width)]
                lines[left + width - 1 + tap] = lines[left + _reflect(width - 1 + tap, width)]
            for x in range(left, left + width, LANES):
                total = load(lines, x, LANES) * taps[0]
                for tap in range(1, radius + 1):
                    total += (load(lines, x - tap, LANES) + load(lines, x + tap, LANES)) * taps[tap]
                store(pixels, target + (top + y) * stride + x - left, total)


@kernel
def _build(pixels: Array, octaves: Array, filters: Array, largest: float) -> None:
    """Fill the pyramid from the picture, which waits in the first octave's second layer."""
    last_octave, last_layer = locate(largest, len(octaves))
    for octave in range(last_octave + 1):
        start, height, width, stride = octaves[octave]
        plane = height * stride
        if octave:
            before, rows, _, pitch = octaves[octave - 1]
            for y in range(height):
                row = pixels[before + (STEPS * rows + 2 * y) * pitch :]
                halved = pixels[start + y * stride :]
                for x in range(width):
                    halved[x] = row[2 * x]
        for layer in range(min(octave, 1), LAYERS if octave < last_octave else last_layer + 1):
            source = start + abs(layer - 1) * plane
            _blur(pixels, source, start + layer * plane, octaves[octave], filters[layer])
