"""Random projections in whole numbers, so that every machine and batch size gives the same bits."""

import hashlib
from functools import cache

import numpy as np

from reelsift.arrays import Array, read_only
from reelsift.kernels import kernel
from reelsift.kernels.simd import bits, load, splat, store

WIDTH, HALF = 128, 64


def rotate(vectors: Array) -> Array:
    """(n, WIDTH) int16: byte vectors along random axes, each of length sqrt(their size)."""
    return _project(read_only(vectors), _axes(vectors.shape[1]))


def offset_signs(vectors: Array, centres: Array, chosen: Array) -> Array:
    """(n, k x WIDTH / 8) bytes: where `rotate` puts each vector beyond its k `chosen` centres."""
    axes = _axes(vectors.shape[1])
    return _signs(read_only(vectors), read_only(centres), read_only(chosen), axes).view(np.uint8)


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


@kernel
def _signs(vectors: Array, centres: Array, chosen: Array, matrix: Array) -> Array:
    signs, offset = (
        np.empty((len(vectors), 2 * chosen.shape[1]), np.int64),
        np.empty(len(matrix), np.int16),
    )
    for row in range(len(vectors)):
        for rank in range(chosen.shape[1]):
            centre = np.uintp(chosen[row, rank])
            for inner in range(len(offset)):
                offset[inner] = np.int16(vectors[row, inner]) - np.int16(centres[centre, inner])
            low = high = zero = splat(np.int16(0), HALF)
            for inner in range(len(offset)):
                low += load(matrix, inner * WIDTH, HALF) * offset[inner]
                high += load(matrix, inner * WIDTH + HALF, HALF) * offset[inner]
            signs[row, 2 * rank], signs[row, 2 * rank + 1] = bits(low > zero), bits(high > zero)
    return signs
