"""Every histogram of one set against every histogram of another."""

from typing import Literal, get_args

import numpy as np

from reelsift.arrays import Array, read_only
from reelsift.learning import summing

Kernel = Literal["intersection", "rbf", "chi-squared"]

INTERSECTION, RBF, CHI_SQUARED = range(3)
BLOCK = 16  # rows that stay in the cache while the other set passes
TINY = np.float32(1e-30)  # spares an empty bin 0 / 0


def compare(kernel: Kernel, left: Array, right: Array) -> Array:
    """(left, right) float32: Σ min(a, b), Σ (a - b)² or Σ (a - b)² / (a + b)."""
    return _compare(get_args(Kernel).index(kernel), read_only(left), read_only(right))


@summing
def _compare(kernel: int, left: Array, right: Array) -> Array:
    sums = np.empty((len(left), len(right)), np.float32)
    for first in range(0, len(right), BLOCK):
        for row in range(len(left)):
            for column in range(first, min(first + BLOCK, len(right))):
                a, b, total = left[row], right[column], np.float32(0)
                if kernel == INTERSECTION:
                    for i in range(len(a)):
                        total += a[i] if a[i] < b[i] else b[i]
                elif kernel == RBF:
                    for i in range(len(a)):
                        total += (a[i] - b[i]) * (a[i] - b[i])
                else:
                    for i in range(len(a)):
                        total += (a[i] - b[i]) * (a[i] - b[i]) / (a[i] + b[i] + TINY)
                sums[row, column] = total
    return sums


@summing
def dot(a: Array, b: Array) -> float:
    total = a.dtype.type(0)
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@summing
def weighted_sums(rows: Array, weights: Array) -> Array:
    """`rows @ weights`, with the same bits for a row in any batch."""
    sums = np.empty(len(rows))
    for row in range(len(rows)):
        sums[row] = dot(rows[row], weights)
    return sums
