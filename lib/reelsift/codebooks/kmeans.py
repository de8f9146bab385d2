"""Lloyd's k-means on bytes, for all nodes of a tree's level at once.

Sums are whole numbers and samples are picked by their content, so the result does not depend on
how the descriptors were split over files or tasks.
"""

from collections.abc import Sequence

import numpy as np

from reelsift.arrays import Array, read_only
from reelsift.kernels import kernel
from reelsift.kernels.grouping import group_by
from reelsift.kernels.nearest import as_words, nearest_in_groups


def lots(descriptors: Array) -> Array:
    """A number in [0, 1) for each descriptor, as good as random, that only its bytes decide."""
    return _hash(as_words(descriptors))


def grow(
    vectors: Array,
    nodes: Array,
    parents: Array,
    shape: Sequence[int],
    iterations: int,
    seeds: Array | None = None,
) -> list[Array]:
    """The levels below `parents`, from vectors in random order and the parent of each.

    `seeds` are where the first level's centres start.
    """
    levels: list[Array] = []
    for branching in shape:
        centres = _seed(vectors, nodes, parents, branching) if levels or seeds is None else seeds
        for _ in range(iterations):
            children = nearest_in_groups(vectors, centres, nodes[:, None], branching).indices[:, 0]
            centres = means(*sums(vectors, children, len(centres)), centres)
        nodes = nearest_in_groups(vectors, centres, nodes[:, None], branching).indices[:, 0]
        levels.append(parents := centres)
    return levels


def sums(vectors: Array, labels: Array, count: int) -> tuple[Array, Array]:
    """The sum and the number of the vectors with each label."""
    return _add_up(read_only(vectors), read_only(labels), count), np.bincount(labels, None, count)


def means(totals: Array, counts: Array, previous: Array) -> Array:
    """Rounded to bytes. A centre that nothing chose stays where it was."""
    rounded = np.rint(totals / np.maximum(counts, 1)[:, None]).astype(np.uint8)
    return np.where(counts[:, None] > 0, rounded, previous)


def _seed(vectors: Array, nodes: Array, parents: Array, branching: int) -> Array:
    """Each node's first vectors. Where it has too few, copies of itself fill the places."""
    order, offsets = group_by(nodes, len(parents))
    picks = (offsets[:-1, None] + np.arange(branching)).ravel()
    exists = picks < np.repeat(offsets[1:], branching)
    centres = np.repeat(parents, branching, axis=0)
    centres[exists] = vectors[order[picks[exists]]]
    return centres


@kernel
def _add_up(vectors: Array, labels: Array, count: int) -> Array:
    totals = np.zeros((count, vectors.shape[1]), np.int64)
    for row, label in enumerate(labels):
        for column in range(vectors.shape[1]):
            totals[label, column] += vectors[row, column]
    return totals


@kernel
def _hash(words: Array) -> Array:
    result = np.empty(len(words))
    for row in range(len(words)):
        state = np.uint64(1)
        for column in range(words.shape[1]):
            state = (state ^ np.uint32(words[row, column])) * np.uint64(0x9E3779B97F4A7C15)
            state ^= state >> np.uint64(29)
        result[row] = (state * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(11)) / 2**53
    return result
