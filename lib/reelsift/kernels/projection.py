"""Random projections in whole numbers, so that every machine and batch size gives the same bits."""

import hashlib
from functools import cache

import numpy as np

from reelsift.arrays import Array, read_only
from reelsift.kernels import kernel
from reelsift.kernels.simd import load, splat, store

WIDTH = 128


def rotate(vectors: Array) -> Array:
    """(n, WIDTH) int16: byte vectors along random axes, each of length sqrt(their size)."""
    return _project(read_only(vectors), _axes(vectors.shape[1]))


@cache
def _axes(size: int) -> Array:
    """Columns of a Hadamard matrix whose rows are negated at random: orthogonal, and all ±1.

    The signs come from a hash, since stored codes depend on them and NumPy does not promise the
    same random numbers in every release.
    """
    signs = np.frombuffer(hashlib.shake_128(b"reelsift").digest(size), np.uint8)
    parity = np.bitwise_count(np.arange(size)[:, None] & np.arange(WIDTH)) + signs[:, None]
    return 1 - 2 * (parity % 2).astype(np.int16)


@kernel
def _project(values: Array, matrix: Array) -> Array:
    product = np.empty((len(values), WIDTH), np.int16)
    for row in range(len(values)):
        total = splat(np.int16(0), WIDTH)
        for inner in range(values.shape[1]):
            total += load(matrix, inner * WIDTH, WIDTH) * values[row, inner]
        store(product, row * WIDTH, total)
    return product
