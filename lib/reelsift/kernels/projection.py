"""Random projections in whole numbers, so that every machine and batch size gives the same bits."""

import hashlib
from functools import cache

import numpy as np

from reelsift.arrays import Array
from reelsift.kernels import kernel


@cache
def random_rotation(size: int) -> Array:
    """Orthogonal columns of ±1: a Hadamard matrix with rows negated at random.

    `size` is a power of two. The signs come from a hash, since stored codes depend on them and
    NumPy does not promise the same random numbers in every release.
    """
    signs = np.frombuffer(hashlib.shake_128(b"reelsift").digest(size), np.uint8) % 2
    order = np.arange(size)
    parity = (np.bitwise_count(order[:, None] & order) + signs[:, None]) % 2
    return 1 - 2 * parity.astype(np.int16)


@kernel
def project(values: Array, matrix: Array) -> Array:
    """The product of two int16 matrices, which must fit in int16."""
    product = np.zeros((len(values), matrix.shape[1]), np.int16)
    for row in range(len(values)):
        for inner in range(matrix.shape[0]):
            value = values[row, inner]
            for column in range(matrix.shape[1]):
                product[row, column] += value * matrix[inner, column]
    return product
