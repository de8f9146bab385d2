"""Uniform, rotation-invariant local binary patterns (Ojala et al. 2002)."""

import math
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

from reelsift.arrays import Array, Ragged, read_only
from reelsift.features.extractor import PictureExtractor
from reelsift.features.rows import View, as_row, upright
from reelsift.kernels import inlined, kernel

POINTS = 16
RADIUS = 2
CELL = 16  # pixels a side
CODES = POINTS + 2  # 0 to POINTS bright neighbours in one arc, and all other patterns

_ANGLES = 2 * np.pi * np.arange(POINTS) / POINTS
_CIRCLE = np.round(RADIUS * np.column_stack([-np.sin(_ANGLES), np.cos(_ANGLES)]), 5)


class BinaryPatterns(PictureExtractor, frozen=True, tag="lbp"):
    """A histogram of codes for each whole cell of a grid (TNO 2013, section 2.1)."""

    longest_side: Annotated[int, Meta(ge=16, le=4096)] = 640  # Larger pictures are shrunk.

    def extract(self, picture: Array, inside: tuple[slice, slice], zoom: float = 1) -> Ragged:
        view = View.of(picture, inside, zoom, self.longest_side)
        counts = _count(pattern_codes(cv2.cvtColor(view.pixels, cv2.COLOR_RGB2GRAY)))
        y, x = (np.indices(counts.shape[:2]).reshape(2, -1) + 0.5) * CELL - 0.5
        descriptors = counts.reshape(-1, CODES).clip(max=255).astype(np.uint8)
        return as_row(view.put_back(upright(x, y, CELL)), descriptors, picture.shape)


def pattern_codes(grey: Array) -> Array:
    """Each pixel's code, as scikit-image's method "uniform" gives it. Outside is black."""
    return _codes(read_only(np.pad(grey, (RADIUS, RADIUS + 1)).astype(np.float64)), _CIRCLE)


@kernel
def _codes(padded: Array, circle: Array) -> Array:
    """One neighbour of a whole row at a time, which vectorises.

    On flat ground a neighbour ties with the centre, and rounding decides. So the interpolation
    keeps scikit-image's precision and order, down to fractions that vary with the place.
    """
    height, width = padded.shape[0] - 2 * RADIUS - 1, padded.shape[1] - 2 * RADIUS - 1
    fractions = (np.arange(width) + circle[:, 1:]) % 1
    codes, patterns = np.empty((height, width), np.uint8), np.empty(width, np.uint32)
    for y in range(height):
        centres = padded[y + RADIUS, RADIUS:]
        patterns[:] = 0
        for point in range(POINTS):
            row, left = y + circle[point, 0], RADIUS + math.floor(circle[point, 1])
            top, down, across = RADIUS + math.floor(row), row % 1, fractions[point]
            above, below, bit = padded[top, left:], padded[top + 1, left:], np.uint32(1 << point)
            for x in range(width):
                upper = (1 - across[x]) * above[x] + across[x] * above[x + 1]
                lower = (1 - across[x]) * below[x] + across[x] * below[x + 1]
                is_bright = (1 - down) * upper + down * lower >= centres[x]
                patterns[x] |= bit if is_bright else np.uint32(0)
        for x in range(width):
            turned = patterns[x] >> 1 | (patterns[x] & 1) << POINTS - 1
            codes[y, x] = _ones(patterns[x]) if _ones(patterns[x] ^ turned) <= 2 else CODES - 1
    return codes


@inlined
def _ones(bits: int) -> int:
    """The set bits among 16, in a way that vectorises on any CPU."""
    bits = (bits & 0x5555) + (bits >> 1 & 0x5555)
    bits = (bits & 0x3333) + (bits >> 2 & 0x3333)
    bits = (bits + (bits >> 4)) & 0x0F0F
    return (bits + (bits >> 8)) & 0x1F


@kernel
def _count(codes: Array) -> Array:
    rows, columns = codes.shape[0] // CELL, codes.shape[1] // CELL
    counts = np.zeros((rows, columns, CODES), np.int32)
    for y in range(rows * CELL):
        for x in range(columns * CELL):
            counts[y // CELL, x // CELL, codes[y, x]] += 1
    return counts
