import numpy as np
import pytest
from scipy.spatial.distance import cdist

from reelsift.codebooks.greedy_rsc import clusters, seeds, significances


def blobs(count, each):
    random = np.random.default_rng(0)
    centres, labels = (
        random.integers(30, 226, (count, 16)),
        random.permutation(count * each) % count,
    )
    return centres, labels, random.normal(centres[labels], 4).round().astype(np.uint8)


def test_significance_is_the_scaled_mean_correlation_of_members_sets():
    points = np.random.default_rng(0).random((40, 3))
    neighbours = cdist(points, points).argsort(axis=1)[:, :8].astype(np.int32)
    found = significances(neighbours)
    for size in range(1, 9):
        sets = np.zeros((40, 40))
        np.put_along_axis(sets, neighbours[:, :size], 1, axis=1)
        expected = (np.corrcoef(sets) * sets).sum(axis=1) / size * np.sqrt(size * 39)
        assert found[:, size - 1] == pytest.approx(expected)


def test_planted_clusters_are_found_whole():
    _, labels, vectors = blobs(20, 20)
    expected = [np.flatnonzero(labels == label).tolist() for label in range(20)]
    assert sorted(sorted(members.tolist()) for members in clusters(vectors)) == sorted(expected)


def test_seeds_are_the_clusters_means_and_then_other_vectors():
    centres, _, vectors = blobs(20, 20)
    found = seeds(vectors, 30)
    assert cdist(centres, found[:20]).min(axis=1).max() < 8  # A member is about 16 away.
    assert cdist(found[20:], vectors).min(axis=1).max() == 0
    assert len(np.unique(found, axis=0)) == 30
    assert np.array_equal(found, seeds(vectors, 30))


@pytest.mark.parametrize("count", [0, 1, 2, 7])
def test_too_few_vectors_are_all_used(count):
    vectors = blobs(7, 1)[2][:count]
    found = seeds(vectors, 10)
    assert (found.shape, found.dtype) == ((10, 16), np.uint8)
    assert set(map(bytes, vectors)) <= set(map(bytes, found))
