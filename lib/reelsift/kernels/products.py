"""Exact dot products with byte vectors, so that no score depends on how rows are batched."""

import numpy as np

from reelsift.arrays import Array, read_only
from reelsift.kernels import kernel

ZERO = 128  # the byte that stands for 0


def products(rows: Array, vectors: Array) -> Array:
    """(rows, vectors) int32, of uint8 rows less ZERO and whole vectors no longer than 2**15."""
    whole = read_only(vectors.astype(np.int16))
    return _products(read_only(rows), whole) - ZERO * whole.sum(axis=1, dtype=np.int32)


@kernel
def _products(rows: Array, vectors: Array) -> Array:
    found = np.empty((len(rows), len(vectors)), np.int32)
    for row in range(len(rows)):
        for vector in range(len(vectors)):
            total = np.int32(0)
            for at in range(rows.shape[1]):
                total = np.int32(total + np.int32(rows[row, at]) * np.int32(vectors[vector, at]))
            found[row, vector] = total
    return found


@kernel
def squared_distances(rows: Array, centre: Array) -> Array:
    found = np.empty(len(rows), np.int32)
    for row in range(len(rows)):
        total = np.int32(0)
        for at in range(rows.shape[1]):
            gap = np.int16(np.int16(rows[row, at]) - np.int16(centre[at]))
            total = np.int32(total + np.int32(gap) * np.int32(gap))
        found[row] = total
    return found
