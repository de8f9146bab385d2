"""Exact nearest neighbours among byte vectors, by squared Euclidean distance.

|q - r|² = |q|² + (|r|² - 256 Σr) - 2 (q - 128)·r, and the last term is the unsigned-by-signed
byte product that CPUs do fastest. Each lane holds one query and keeps its own nearest rows as
they pass, so no matrix of distances is ever stored. Of equally near rows the first wins.
"""

from typing import Any, NamedTuple

import numpy as np

from reelsift.arrays import Array, read_only
from reelsift.kernels import inlined, kernel
from reelsift.kernels.grouping import group_by
from reelsift.kernels.simd import HAS_AVX512, bits, dot4, load, splat, store, where

LANES = 64 if HAS_AVX512 else 16  # Four rows of sums then fill half of the registers.
FAR = 2**30  # The distance of a neighbour that does not exist; its index is -1.


class Neighbours(NamedTuple):
    distances: Array  # (queries, k) int32, ascending
    indices: Array  # (queries, k) int32


def nearest(queries: Array, rows: Array, k: int = 1) -> Neighbours:
    """The `k` nearest rows of each query. Both are uint8, (n, a multiple of 4)."""
    return nearest_in_groups(queries, rows, np.zeros((len(queries), 1), np.int32), len(rows), k)


def nearest_in_groups(
    queries: Array, rows: Array, groups: Array, group_size: int, k: int = 1
) -> Neighbours:
    """As `nearest`, where query i looks only in the groups of consecutive rows `groups[i]`."""
    if queries.shape[1] != rows.shape[1] or len(groups) != len(queries):
        raise ValueError(f"shapes {queries.shape}, {rows.shape} and {groups.shape} do not fit")
    shape = (len(queries), k)
    found = Neighbours(np.full(shape, FAR, np.int32), np.full(shape, -1, np.int32))
    if len(rows):
        order, bounds = group_by(groups.ravel(), len(rows) // group_size)
        visitors = order // groups.shape[1]
        _search(as_words(queries), as_words(rows), visitors, bounds, group_size, *found)
    return found


def as_words(vectors: Array) -> Array:
    """Byte vectors as the kernels read them: four bytes to an int32."""
    if vectors.dtype != np.uint8 or vectors.shape[1] % 4:
        raise ValueError("vectors must be uint8, with a multiple of 4 columns")
    return read_only(vectors).view(np.int32)


@inlined
def row_terms(rows: Array) -> Array:
    """|r|² - 256 Σr for each row."""
    terms = np.empty(len(rows), np.int32)
    values = rows.view(np.uint8)
    for row in range(len(rows)):
        total = np.int32(0)
        for column in range(values.shape[1]):
            value = np.int32(values[row, column])
            total = np.int32(total + value * (value - 256))
        terms[row] = total
    return terms


@inlined
def pack(queries: Array, chosen: Array, packed: Array, norms: Array) -> None:
    """Put up to LANES queries side by side as signed bytes, (words, LANES), and note |q|²."""
    values = queries.view(np.uint8)
    for lane in range(len(chosen)):
        query, total = chosen[lane], np.int32(0)
        for word in range(queries.shape[1]):
            packed[word, lane] = queries[query, word] ^ -0x7F7F7F80
        for column in range(values.shape[1]):
            value = np.int32(values[query, column])
            total = np.int32(total + value * value)
        norms[lane] = total


@inlined
def _offer(distances: Any, row: int, best: Array, indices: Array) -> None:
    """Insert a row into the sorted list of each lane that it is near enough for."""
    if bits(distances < load(best, best.size - LANES, LANES)):
        moving, moving_row = distances, splat(np.int32(row), LANES)
        for at in range(0, best.size, LANES):
            held, held_row = load(best, at, LANES), load(indices, at, LANES)
            nearer = distances < held
            store(best, at, where(nearer, moving, held))
            store(indices, at, where(nearer, moving_row, held_row))
            moving, moving_row = where(nearer, held, moving), where(nearer, held_row, moving_row)


@inlined
def scan(
    packed: Array, rows: Array, terms: Array, first: int, end: int, best: Array, indices: Array
) -> None:
    """Offer rows first..end to packed queries. `best` is (k, LANES) and leaves out |q|²."""
    for a in range(first, end, 4):
        b, c, d = min(a + 1, end - 1), min(a + 2, end - 1), min(a + 3, end - 1)
        dot_a = dot_b = dot_c = dot_d = splat(np.int32(0), LANES)
        for word in range(rows.shape[1]):
            lanes = load(packed, word * LANES, LANES)
            dot_a = dot4(dot_a, splat(rows[np.uintp(a), word], LANES), lanes)
            dot_b = dot4(dot_b, splat(rows[np.uintp(b), word], LANES), lanes)
            dot_c = dot4(dot_c, splat(rows[np.uintp(c), word], LANES), lanes)
            dot_d = dot4(dot_d, splat(rows[np.uintp(d), word], LANES), lanes)
        _offer(terms[a] - (dot_a + dot_a), a, best, indices)
        if b > a:
            _offer(terms[b] - (dot_b + dot_b), b, best, indices)
        if c > b:
            _offer(terms[c] - (dot_c + dot_c), c, best, indices)
        if d > c:
            _offer(terms[d] - (dot_d + dot_d), d, best, indices)


@inlined
def lanes_of(count: int) -> Array:
    """A (count, LANES) scratch array that starts on a cache line."""
    spare = np.zeros(count * LANES + 16, np.int32)
    skip = -np.intp(spare.ctypes.data) % 64 // 4
    return spare[skip : skip + count * LANES].reshape(count, LANES)


@kernel
def _search(
    queries: Array,
    rows: Array,
    visitors: Array,
    bounds: Array,
    size: int,
    distances: Array,
    indices: Array,
) -> None:
    k, terms = distances.shape[1], row_terms(rows)
    packed, norms = lanes_of(rows.shape[1]), np.zeros(LANES, np.int32)
    best, best_rows = lanes_of(k), lanes_of(k)
    for group in range(len(bounds) - 1):
        for start in range(bounds[group], bounds[group + 1], LANES):
            chosen = visitors[start : min(start + LANES, bounds[group + 1])]
            pack(queries, chosen, packed, norms)
            for lane in range(len(chosen)):
                for rank in range(k):
                    best[rank, lane] = distances[chosen[lane], rank] - norms[lane]
                    best_rows[rank, lane] = indices[chosen[lane], rank]
            scan(packed, rows, terms, group * size, (group + 1) * size, best, best_rows)
            for lane in range(len(chosen)):
                for rank in range(k):
                    distances[chosen[lane], rank] = best[rank, lane] + norms[lane]
                    indices[chosen[lane], rank] = best_rows[rank, lane]
