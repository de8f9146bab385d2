"""Intersection-kernel SVMs as lookup tables (after Maji, Berg and Malik, 2008).

Σ_j c_j Σ_i min(x_i, s_ji) is a sum over bins i of a function of x_i alone, so a table of each
bin's function replaces the support vectors s_j, however many there are. A function is flat past
the bin's largest support value. Below that its knots are spaced as squares, since most values of
a histogram lie near 0. With 64 segments, margins are within 0.005 of the exact ones.
"""

import numpy as np

from reelsift.arrays import Array, Columns, read_only
from reelsift.kernels import kernel
from reelsift.learning import summing

BLOCK = 512  # bins whose tables stay in the cache while the rows pass
SMALLEST_TOP = 1e-20  # keeps the scale of an empty bin finite


def tabulate(support: Array, coefficients: Array, segments: int) -> Columns:
    """`table` (bins, segments + 1), exact at knot k, which lies at k² / `scale` (bins,)."""
    scale = (segments**2 / np.maximum(support.max(axis=0), SMALLEST_TOP)).astype(np.float32)
    weights, moments = _sum_by_segment(read_only(support), coefficients, scale, segments)
    knots = np.arange(segments + 1) ** 2 / scale[:, None]
    # Support values below a knot count as themselves, and the others as the knot.
    table = moments.cumsum(axis=1) + knots * (coefficients.sum() - weights.cumsum(axis=1))
    return {"table": table.astype(np.float32), "scale": scale}


def look_up(model: Columns, vectors: Array) -> Array:
    return _look_up(read_only(model["table"]), read_only(model["scale"]), read_only(vectors))


@kernel
def _sum_by_segment(
    support: Array, coefficients: Array, scale: Array, segments: int
) -> tuple[Array, Array]:
    """Σ c and Σ c s over the support values s of each segment, filed under its upper knot."""
    weights = np.zeros((len(scale), segments + 1))
    moments = np.zeros_like(weights)
    for row, coefficient in enumerate(coefficients):
        for at, value in enumerate(support[row]):
            knot = min(int(np.sqrt(value * scale[at])) + 1, segments) if value > 0 else 0
            weights[at, knot] += coefficient
            moments[at, knot] += coefficient * value
    return weights, moments


@summing
def _look_up(table: Array, scale: Array, vectors: Array) -> Array:
    sums = np.zeros(len(vectors))
    width, zero, one = table.shape[1], np.float32(0), np.float32(1)
    last, top = np.float32(width - 2), np.float32((width - 1) ** 2)
    for first in range(0, len(scale), BLOCK):
        heights, scales = table[first : first + BLOCK].ravel(), scale[first : first + BLOCK]
        for row in range(len(vectors)):
            values, total = vectors[row, first : first + BLOCK], zero
            for i in range(len(scales)):
                x = values[i] * scales[i]
                x = x if x > zero else zero
                x = x if x < top else top
                knot = np.floor(np.sqrt(x))
                knot = knot if knot < last else last
                at = np.uint32(i * width + np.int32(knot))
                low, high = heights[at], heights[np.uint32(at + 1)]
                total += low + (high - low) * (x - knot * knot) / (knot + knot + one)
            sums[row] += total
    return sums
