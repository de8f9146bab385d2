import math

import numpy as np
import pytest
from sklearn.cluster import KMeans

from reelsift.codebooks import kmeans
from reelsift.codebooks.codebook import Codebook
from reelsift.codebooks.tree import VocabularyTree


def blobs(seed, count=3000):
    rng = np.random.default_rng(seed)
    centres = rng.uniform(40, 215, (30, 16))
    return rng.normal(centres[rng.integers(30, size=count)], 12).clip(0, 255).astype(np.uint8)


def grow(vectors, shape, iterations=10):
    root = np.zeros((1, vectors.shape[1]), np.uint8)
    return kmeans.grow(vectors, np.zeros(len(vectors), np.int32), root, shape, iterations)


def distances(vectors, centres):
    return ((vectors[:, None].astype(float) - centres) ** 2).sum(axis=2)


@pytest.mark.parametrize("seed", range(3))
def test_flat_kmeans_is_as_good_as_scikit_learns_from_the_same_start(seed):
    vectors = blobs(seed)
    reference = KMeans(20, init=vectors[:20].astype(float), max_iter=10).fit(vectors.astype(float))
    assert distances(vectors, grow(vectors, [20])[0]).min(axis=1).sum() < 1.02 * reference.inertia_


def test_descent_is_greedy_and_a_full_beam_is_exact():
    vectors = blobs(0)
    levels, nodes = grow(vectors, [5, 4, 3]), np.zeros(len(vectors), int)
    paths = []
    for level, branching, first in zip(levels, [5, 4, 3], [0, 5, 25], strict=True):
        children = nodes[:, None] * branching + np.arange(branching)
        nearest = np.take_along_axis(distances(vectors, level), children, 1).argmin(axis=1)
        nodes = nodes * branching + nearest
        paths.append(first + nodes)
    tree = VocabularyTree(levels)
    assert (tree.paths(tree.assign(vectors)) == np.transpose(paths)).all()
    exact = np.sort(distances(vectors, levels[-1]))[:, :3]
    assert (VocabularyTree(levels, beam=20).nearest(vectors, 3).distances == exact).all()


@pytest.mark.parametrize(
    ("branching", "descriptors", "shape"),
    [
        (10, 10**9, (10,) * 6),
        (100, 10**9, (100,) * 3),
        (100, 1_200_000, (100, 100, 12)),
        (10, 35, (3,)),
        (10, 0, (1,)),
        (None, 10**9, (1000, 1000)),
    ],
)
def test_vocabularies_are_sized_to_the_data(branching, descriptors, shape):
    assert Codebook(10**6, depth=2, branching=branching).shape(descriptors) == shape


def test_lots_are_even_and_follow_content():
    vectors = blobs(1, 20_000)
    lots = kmeans.lots(vectors)
    assert np.abs(np.histogram(lots, 10, (0, 1))[0] - 2000).max() < 4 * math.sqrt(2000)
    assert (kmeans.lots(vectors[::-1])[::-1] == lots).all()


def test_root_space_follows_the_formula():
    descriptors = np.random.default_rng(0).integers(0, 120, (50, 128), np.uint8)
    expected = 512 * np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True))
    assert np.abs(Codebook(1, space="root").embed(descriptors) - expected).max() < 0.501
