"""What every classifier does."""

import numpy as np

from reelsift.arrays import Array, Columns
from reelsift.settings import Choice


class Classifier(Choice, frozen=True):
    """Tells one label from the rest by one feature. Vectors are (n, d) float32, contiguous."""

    def fit(
        self, vectors: Array, positive: Array, folds: Array, rng: np.random.Generator
    ) -> tuple[Columns, Array]:
        """The model of all rows, and each row's score by a model that never saw its fold."""
        raise NotImplementedError

    def apply(self, model: Columns, vectors: Array) -> Array:
        """(n,) float64 margins. A row's does not depend on the other rows."""
        raise NotImplementedError


def deal_folds(groups: Array, positive: Array, count: int, rng: np.random.Generator) -> Array:
    """Each row's fold. Whole groups are dealt like cards, those with a positive first."""
    names, group = np.unique(groups, return_inverse=True)
    has_positive = np.bincount(group, positive, len(names)) > 0
    order = np.lexsort((rng.random(len(names)), ~has_positive))
    # A fold without positives would be scored by a better model than the others.
    return (np.argsort(order) % np.clip(has_positive.sum(), 1, count))[group]


def balancing_weights(positive: Array) -> Array:
    """Weights with mean 1 that give both classes the same total."""
    share = positive.mean()
    return 0.5 / np.where(positive, share, 1 - share)
