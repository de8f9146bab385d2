"""Seeds for k-means from GreedyRSC, the relevant-set correlation clustering of Houle (2008).

A neighbourhood is a good cluster if its members' own neighbourhoods agree with it. NII 2011 names
the method without details; members are not reshaped here, since k-means follows.
"""

import numpy as np

from reelsift.arrays import Array
from reelsift.kernels import kernel
from reelsift.kernels.nearest import nearest

VECTORS_PER_SEED = 24  # Neighbours cost the square of the sample, so only a prefix is read.
MOST_VECTORS = 50_000
SMALLEST, LARGEST = 3, 24  # members of a cluster
LEAST_SIGNIFICANCE = 4.0  # standard deviations above chance
MOST_OVERLAP = 0.1  # the share of a cluster's members that better ones may hold


def seeds(vectors: Array, count: int) -> Array:
    """(count, d) bytes from vectors in random order: the best clusters' means, then k-means++."""
    sample = vectors[: max(min(VECTORS_PER_SEED * count, MOST_VECTORS), count)]
    if not len(sample):
        return np.zeros((count, vectors.shape[1]), np.uint8)
    means = [np.rint(sample[members].mean(axis=0)) for members in clusters(sample)[:count]]
    return _top_up(np.array(means or sample[:1], np.uint8), sample, count)


def clusters(vectors: Array) -> list[Array]:
    """The members of each cluster, most significant first."""
    if len(vectors) < 2 * SMALLEST:
        return []
    neighbours = nearest(vectors, vectors, min(LARGEST, len(vectors) // 2)).indices
    scores = significances(neighbours)[:, SMALLEST - 1 :]
    best, sizes = scores.max(axis=1), scores.argmax(axis=1) + SMALLEST
    accepted, is_taken = [], np.zeros(len(vectors), bool)
    for item in np.argsort(-best, kind="stable")[: np.count_nonzero(best >= LEAST_SIGNIFICANCE)]:
        members = neighbours[item, : sizes[item]]
        if np.count_nonzero(is_taken[members]) <= MOST_OVERLAP * len(members):
            is_taken[members] = True
            accepted.append(members)
    return accepted


def significances(neighbours: Array) -> Array:
    """For each item and size from 1 up, the z-score of its neighbourhood's self-correlation."""
    total, sizes = len(neighbours), np.arange(1, neighbours.shape[1] + 1)
    shared = _shared_neighbours(neighbours).cumsum(axis=1) / sizes
    correlations = (total * shared - sizes**2) / (sizes * (total - sizes))
    return correlations * np.sqrt(sizes * (total - 1))


@kernel
def _shared_neighbours(neighbours: Array) -> Array:
    """What each further rank adds to the overlaps of an item's neighbourhood with its members'."""
    total, size = neighbours.shape
    gains, ranks = np.zeros((total, size + 1), np.int64), np.full(total, size)
    for item, members in enumerate(neighbours):
        ranks[members] = np.arange(size)
        for rank, member in enumerate(members):
            for own_rank, other in enumerate(neighbours[member]):
                gains[item, max(rank, own_rank, ranks[other])] += 1
        ranks[members] = size
    return gains[:, :size]


def _top_up(centres: Array, vectors: Array, count: int) -> Array:
    """k-means++: draw each further centre by its squared distance from the nearest so far."""
    gaps, picks = nearest(vectors, centres).distances[:, 0], []
    for draw in np.random.default_rng(0).random(count - len(centres)):
        reach = gaps.cumsum(dtype=np.int64)
        picks.append(min(int(reach.searchsorted(draw * reach[-1], "right")), len(vectors) - 1))
        gaps = np.minimum(gaps, nearest(vectors, vectors[picks[-1:]]).distances[:, 0])
    return np.concatenate([centres, vectors[picks]])
