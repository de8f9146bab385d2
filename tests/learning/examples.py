"""Made-up features, and scikit-learn's way of classifying them."""

import numpy as np
from sklearn.metrics.pairwise import manhattan_distances
from sklearn.svm import SVC


def histograms(positive, bins=200, words=2000, seed=0):
    """L1-normalised counts of bursty words, a tenth of which are commoner in positives."""
    rng = np.random.default_rng(seed)
    usual = np.random.default_rng(bins).lognormal(size=bins)
    rates = rng.standard_exponential((len(positive), bins)) * usual
    rates[positive, : bins // 10] *= 2.5
    counts = rng.poisson(words * rates / rates.sum(axis=1, keepdims=True)).astype(np.float32)
    return counts / counts.sum(axis=1, keepdims=True)


def unit_vectors(positive, separation, size=100, seed=0):
    vectors = np.random.default_rng(seed).standard_normal((len(positive), size), np.float32)
    vectors[positive, 0] += separation
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def intersections(left, right):
    """min(a, b) = (a + b - |a - b|) / 2, which is the fastest form that scikit-learn has."""
    totals = left.sum(axis=1, dtype=float)[:, None] + right.sum(axis=1, dtype=float)
    return (totals - manhattan_distances(left, right)) / 2


class Ensemble:
    """An SVC for each bag that `settings.fit` draws from the same seed."""

    def __init__(self, settings, vectors, positive, seed, kernel=intersections):
        positives, negatives = np.flatnonzero(positive), np.flatnonzero(~positive)
        drawn = settings.draw_bags(negatives, len(positives), np.random.default_rng(seed))
        bags = [np.union1d(positives, bag) for bag in drawn]
        pool = np.unique(bags)
        self.kernel, self.pool = kernel, vectors[pool]
        self.bags = [np.searchsorted(pool, bag) for bag in bags]
        self.svms = [
            SVC(C=settings.cost, kernel="precomputed", class_weight="balanced").fit(
                kernel(vectors[bag], vectors[bag]), positive[bag]
            )
            for bag in bags
        ]

    def margins(self, vectors):
        matrix = self.kernel(vectors, self.pool)  # once for all bags
        pairs = zip(self.svms, self.bags, strict=True)
        return np.mean([svm.decision_function(matrix[:, bag]) for svm, bag in pairs], axis=0)
